"""Reads a file of seeds: lines, a table, a workbook, JSON, citations or bookmarks."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path

from ..content import tables
from ..core.errors import InvalidValue, UsageError
from ..core.values import Json, plain
from ..lang.spec.library import decoded, read_bytes
from .bookmarks import bookmark_seeds, is_bookmark_file
from .grids import HEADER_WITHIN, Grid, Listed, Wanted, from_grid, grid_of, header_of
from .papers import as_papers, from_citations

MAX_SEED_FILE = 256 * 2**20
_NO_SEPARATOR = "\x1f"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how they begin
_SHEETS = (".xls", ".xlsx", ".ods")
_JSON_OPENING = re.compile(r'\s*(\{|\[\s*[{"\]\d])')
_REMEDY = 'save it as UTF-8 ("CSV UTF-8" in Excel), or name its encoding as in --encoding cp1252'


def read_seeds(wanted: Wanted, reference: str, encoding: str | None) -> tuple[str, Listed]:
    """The reference is FILE or FILE:COLUMN. Gives the file, and its list."""
    file, column = reference, None
    if ":" in reference and not Path(reference).exists():
        file, _, column = reference.rpartition(":")
    wanted, suffix = wanted._replace(file=file, column=column), Path(file).suffix.lower()
    if suffix == ".numbers":
        raise UsageError(f"{file} is in the own format of Numbers; export it as Excel or CSV")
    if suffix == ".jsonlz4" or Path(file).name in ("places.sqlite", "Bookmarks.plist"):
        raise UsageError(f"{file} is in the browser's own format; export the bookmarks as HTML")
    content = read_bytes(Path("/dev/stdin" if file == "-" else file), file, MAX_SEED_FILE)
    cited = None
    try:
        if content.startswith(_WORKBOOKS):
            listed = _from_workbook(content, wanted)
        elif "\0" in (text := decoded(content, file, encoding or "UTF-8", _REMEDY)):
            raise UsageError(
                f"{file} is not {encoding or 'UTF-8'} text; {_REMEDY.replace('cp1252', 'utf-16')}"
            )
        elif cited := from_citations(text, wanted):
            listed = cited
        elif is_bookmark_file(text):
            listed = Listed([], [(value, None) for value in bookmark_seeds(wanted.type, text, file)])
        elif suffix in _SHEETS and text.lstrip().startswith("<"):  # as many web shops export
            raise UsageError(
                f"{file} is HTML or XML by another name; open it in a spreadsheet, and save it as .xlsx"
            )
        elif _JSON_OPENING.match(text) if wanted.is_paper else suffix in (".json", ".jsonl", ".ndjson"):
            listed = _from_json(text, wanted)
        else:
            listed = _from_text(text, wanted, suffix in (".csv", ".tsv", ".xls") or column is not None)
    except (csv.Error, InvalidValue) as error:
        raise UsageError(f"{file} cannot be read: {error}") from None
    listed = cited or as_papers(listed, wanted)
    if all(value is None for value, _ in listed.rows):
        cause = next(filter(None, listed.problems), None)
        raise UsageError(f"{file} holds no seeds{f' ({cause})' if cause else ''}")
    return file, listed


def _from_text(text: str, wanted: Wanted, is_table: bool) -> Listed:
    hinted, text = tables.split_hint(text)
    separators = [hinted] if hinted else tables.SEPARATORS
    openings = {separator: tables.read_rows(text, separator, HEADER_WITHIN) for separator in separators}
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
        lines = [line.strip() for line in text.strip().split("\n")]
        header = lines.pop(0) if separator else None
        doubt = (
            wanted.doubt_about(lines[0])
            if lines and lines[0] and not header and wanted.is_near(lines[0])
            else None
        )
        return Listed(
            [header] if header else [], [(line, None) if line else (None, []) for line in lines], doubt
        )
    if separator and headers[separator][0] == 1 and not wanted.key:
        separator = _NO_SEPARATOR
    separator = separator or hinted or tables.likely_separator(text)
    _insist_on_closed_quotes(text, separator, wanted.file)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return from_grid(grid_of([cell.strip() for cell in row] for row in reader), wanted)


def _insist_on_closed_quotes(text: str, separator: str, file: str) -> None:
    """The reader takes all that follows an open quote for one cell, and so a last line that is added here."""
    if '"' in text:
        reader = csv.reader(
            io.StringIO(f"{text}\nend", newline=""), delimiter=separator, skipinitialspace=True
        )
        line, last, following = 0, [], 1
        for row in reader:
            line, last, following = following, row, reader.line_num + 1
        if last != ["end"]:
            raise UsageError(f"{file}:{line}: a quote is left open in this row; close it, or remove it")


def _cell(value: object) -> Json:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, (date, time)):
        return value.isoformat()
    return plain(value) if isinstance(value, (int, float)) else str(value).strip()


def _from_workbook(content: bytes, wanted: Wanted) -> Listed:
    """From the first sheet that has the column."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise UsageError(f"{wanted.file} cannot be read as a workbook: {error}") from None
    grids: dict[str, Grid] = {}
    for name, rows in sheets.items():
        if grid := grid_of(list(map(_cell, cells)) for cells in rows):
            grids[name] = grid
    name = min(grids, key=lambda name: header_of(list(filter(None, grids[name])), wanted) is None, default="")
    listed = from_grid(grids.get(name, []), wanted)
    several = f"{wanted.file} has several sheets; only '{name}' was read" if len(grids) > 1 else None
    padded = _pads_with_zeros(content) and (
        f"{wanted.file} shows some numbers with leading zeros, which are not read; if they count, save it as CSV"
    )
    return listed._replace(doubt="\n".join(filter(None, (several, padded or None, listed.doubt))) or None)


def _pads_with_zeros(workbook: bytes) -> bool:
    """Whether it has a format such as 00000, as for postcodes."""
    with contextlib.suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        return bool(re.search(rb'formatCode="00+[-\\ 0]*"', archive.open("xl/styles.xml").read(2**20)))
    return False


def _json_values(text: str, file: str) -> Iterator[Json]:
    """One value, or one on each line."""
    decoder, position = json.JSONDecoder(), 0
    while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            line, reason = (
                getattr(error, "lineno", 1),
                getattr(error, "msg", "it nests too deeply, or a number is too long"),
            )
            raise UsageError(f"{file}:{line}: this is not JSON: {reason}") from None
        yield plain(value)


def _from_json(text: str, wanted: Wanted) -> Listed:
    values = list(_json_values(text, wanted.file))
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
        values = lists if len(lists) == 1 else values
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    names = list({name: None for value in values if isinstance(value, dict) for name in value})
    column = next(filter(wanted.names, names), None)
    if column is None and wanted.column:
        raise UsageError(
            f"{wanted.file} has no field '{wanted.column}'; it has: {', '.join(names)[:200] or 'none'}"
        )
    if column is None:
        return Listed([], [(None if value == "" else value, None) for value in values])
    records = [value if isinstance(value, dict) else {column: value} for value in values]
    return Listed(
        names,
        [(None if r.get(column) == "" else r.get(column), [r.get(name) for name in names]) for r in records],
    )
