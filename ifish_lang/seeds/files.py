"""Reads a file of seeds: lines, a table, a workbook, JSON, bookmarks, or a format of a plug-in."""

from __future__ import annotations

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO

from w3lib.encoding import read_bom

from ..content import tables
from ..core.errors import InvalidValue, UsageError
from ..core.plugins import missing, switched_off
from ..core.spool import Spool
from ..core.values import Json
from .bookmarks import is_bookmark_file, web_bookmarks
from .grids import HEADER_WITHIN, Listed, Wanted, from_grid, grid_of, header_of, line_as_seed, trimmed
from .readers import SeedReader, seed_readers
from .texts import CHUNK, Text, decoded
from .workbooks import from_workbook

MAX_SEED_FILE = 256 * 2**20
_NO_SEPARATOR = "\x1f"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Workbooks begin with these bytes.
_SHEETS = (".xls", ".xlsx", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_KNOWN_ENDINGS = ("", ".txt", ".csv", ".tsv", ".html", ".htm", *_SHEETS, *_JSON)
_JSON_OPENING = re.compile(r'\s*(\{|\[\s*[{"\]\d])')


class RowsWithProblems:
    """Gives each row of a list as it is stored: its seed, its cells, and what went wrong in reading it."""

    def __init__(self, listed: Listed) -> None:
        self._rows = listed.rows
        self._problems = Spool(listed.problems)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[tuple[Json, list[Json] | None, str | None]]:
        rows = zip(self._rows, chain(self._problems, repeat(None)), strict=False)
        return ((value, cells, problem) for (value, cells), problem in rows)


def read_seeds(wanted: Wanted, reference: str, encoding: str | None) -> tuple[str, Listed]:
    """Reads FILE or FILE:COLUMN, and returns the file's name with its seeds.

    The whole file is read and checked here, so that a bad line in it adds nothing to the fish.
    """
    file = reference
    column = wanted.column
    if column is None and ":" in reference and not Path(reference).exists():
        file, _, column = reference.rpartition(":")
    wanted = wanted._replace(file=file, column=column)
    readers = [reader for reader in seed_readers() if reader.types is None or wanted.type in reader.types]
    for reader in readers:
        wanted = reader.prepare(wanted)
    suffix = Path(file).suffix.lower()
    doubt = None if readers else _doubt_without_readers(wanted, suffix)
    if suffix == ".numbers":
        raise UsageError(f"{file} is in the own format of Numbers; export it as Excel or CSV")
    if suffix == ".jsonlz4" or Path(file).name in ("places.sqlite", "Bookmarks.plist"):
        raise UsageError(f"{file} is in the browser's own format; export the bookmarks as HTML")
    with tempfile.TemporaryFile() as content:  # A pipe can be read only once.
        content.writelines(_chunks(file))
        try:
            listed = _from_content(content, wanted, encoding, readers)
        except (csv.Error, InvalidValue) as error:
            raise UsageError(f"{file} cannot be read: {error}") from None
    if all(value is None for value, _ in listed.rows):
        cause = next(filter(None, listed.problems), None)
        raise UsageError(f"{file} holds no seeds{f' ({cause})' if cause else ''}")
    return file, listed.doubting(doubt)


def _doubt_without_readers(wanted: Wanted, suffix: str) -> str | None:
    """Keeps a file that needs a plug-in that is switched off from passing for a plain list in silence."""
    is_known = suffix in _KNOWN_ENDINGS
    if not switched_off() or (is_known and not wanted.key):
        return None
    if wanted.key and not is_known:
        raise UsageError(f"{wanted.file} cannot be read as records: {missing(f'a reader of {suffix} files')}")
    return f"{wanted.file} was read as a plain list or table: {missing('a reader of seed files')}"


def _chunks(file: str) -> Iterator[bytes]:
    size = 0
    try:
        with Path("/dev/stdin" if file == "-" else file).open("rb") as stream:
            for chunk in iter(partial(stream.read, CHUNK), b""):
                if (size := size + len(chunk)) > MAX_SEED_FILE:
                    raise UsageError(f"{file} is larger than {MAX_SEED_FILE // 2**20} MB")
                yield chunk
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def _from_content(
    content: IO[bytes], wanted: Wanted, encoding: str | None, readers: list[SeedReader]
) -> Listed:
    content.seek(0)
    start = content.read(4)
    content.seek(0)
    if start.startswith(_WORKBOOKS):
        return _refined(from_workbook(content, wanted), wanted, readers)
    with ExitStack() as files:

        def text_of(parts: Iterable[str]) -> Text:
            stream = files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))
            stream.writelines(parts)
            return Text(stream, wanted.file)

        text = text_of(decoded(content, wanted.file, encoding or read_bom(start)[0] or "UTF-8"))
        if text.is_fenced:
            text = text_of(text.unfenced())
        for reader in readers:
            if (listed := reader.read_text(text, wanted)) is not None:
                return listed
        return _refined(_from_text(text, wanted), wanted, readers)


def _refined(listed: Listed, wanted: Wanted, readers: list[SeedReader]) -> Listed:
    for reader in readers:
        listed = reader.refine(listed, wanted)
    return listed


def _from_text(text: Text, wanted: Wanted) -> Listed:
    suffix = Path(wanted.file).suffix.lower()
    if is_bookmark_file(text.opening):
        addresses = dict.fromkeys(url for _, url in web_bookmarks(text.lines().read(), wanted.file))
        return Listed([], [(url, None) for url in addresses])
    # Many web shops export HTML under such a name.
    if suffix in _SHEETS and text.opening.lstrip().startswith("<"):
        raise UsageError(
            f"{wanted.file} is HTML or XML by another name; open it in a spreadsheet, and save it as .xlsx"
        )
    is_json = _JSON_OPENING.match(text.opening) if wanted.finds_json_by_content else suffix in _JSON
    if is_json or (suffix not in (".csv", ".tsv") and text.begins_as_json):
        return _from_json(text.json_values(), wanted)
    is_known_by_column = wanted.column is not None and not wanted.takes_any_header
    return _from_table(text, wanted, suffix in (".csv", ".tsv", ".xls") or is_known_by_column)


def _from_table(text: Text, wanted: Wanted, is_table: bool) -> Listed:
    hinted, opening = tables.split_hint(text.opening)
    separators = [hinted] if hinted else tables.SEPARATORS
    openings = {separator: tables.read_rows(opening, separator, HEADER_WITHIN) for separator in separators}
    headers = {
        separator: (len(rows[found]), found)
        for separator, rows in openings.items()
        if (found := header_of(rows, wanted)) is not None and (is_table or found == 0 or len(rows[found]) > 1)
    }
    separator = max(headers, key=lambda separator: headers[separator][0], default=None)
    has_tabs = len(tabbed := openings.get("\t", ())) > 1 and all(
        sum(map(bool, row)) > 1 for row in tabbed[:2]
    )
    if not (is_table or has_tabs or (separator and headers[separator][0] > 1)):
        lines = islice(text.lines(), 1 if hinted else 0, None)
        return _from_lines(lines, bool(separator) and wanted.has_header, wanted)
    if separator and headers[separator][0] == 1 and not wanted.key:
        separator = _NO_SEPARATOR
    separator = separator or hinted or tables.likely_separator(opening)
    return from_grid(grid_of(text.rows(separator, 1 if hinted else 0)), wanted)


def _from_lines(lines: Iterable[str], has_header: bool, wanted: Wanted) -> Listed:
    def seeds(rows: Iterable[list[Json]]) -> Iterator[tuple[Json, list[Json] | None]]:
        for row in rows:
            seed = line_as_seed(row[0], wanted.file) if row else None
            yield seed, None if row == [seed] else row

    rows = (row for _, row in trimmed(enumerate([line.removesuffix("\n")] for line in lines)))
    if (first := next(rows, None)) is None:
        return Listed([], [])
    name = first[0].strip()
    if has_header:
        return Listed([name], Spool(seeds(rows)))
    doubt = wanted.doubt_about(name) if wanted.is_near(name) else None
    return Listed([], Spool(seeds(chain([first], rows))), doubt)


def _unwrapped(values: list[Json], wanted: Wanted) -> list[Json]:
    """Returns the seeds of a file. One with a single value may hold them as a list."""
    if (
        len(values) == 1
        and isinstance(whole := values[0], dict)
        and not any(name in wanted.key or wanted.is_key(name) for name in whole)
    ):
        # A list under a name, as an API would give it.
        lists = [
            held
            for name, held in whole.items()
            if isinstance(held, list)
            and (len(whole) == 1 or wanted.names(name) or all(isinstance(item, dict) for item in held or [0]))
        ]
        named = [held for name, held in whole.items() if isinstance(held, list) and wanted.names(name)]
        values = next((found for found in (named, lists) if len(found) == 1), values)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _from_json(read: Iterator[Json], wanted: Wanted) -> Listed:
    values = Spool(chain(_unwrapped(list(islice(read, 2)), wanted), read))
    names = list({name: None for value in values if isinstance(value, dict) for name in value})
    place = wanted.place_among(names)
    column = None if place is None else names[place]
    if column is None and wanted.column:
        raise UsageError(
            f"{wanted.file} has no field '{wanted.column}'; it has: {', '.join(names)[:200] or 'none'}"
        )
    if column is None:
        return Listed(
            names * wanted.takes_any_header, Spool((None if value == "" else value, None) for value in values)
        )
    records = (value if isinstance(value, dict) else {column: value} for value in values)
    return Listed(
        names,
        Spool((None if r.get(column) == "" else r.get(column), list(map(r.get, names))) for r in records),
    )
