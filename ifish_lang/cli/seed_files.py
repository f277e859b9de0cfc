"""Seeds from a text file, one a line, from a column of a table, or from bookmarks."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from ..content import tables
from ..core.errors import UsageError
from ..core.values import Json
from ..lang.spec.library import read_text
from .bookmarks import bookmark_seeds, is_bookmark_file

MAX_SEED_FILE = 256 * 2**20
_HEADER_WITHIN = 20  # rows
_NO_SEPARATOR = "\x1f"
_WORKBOOKS = (".xls", ".xlsx", ".ods", ".numbers")


def read_seeds(type_name: str, reference: str) -> list[Json]:
    file, column = reference, None
    if ":" in reference and not Path(reference).exists():
        file, _, column = reference.rpartition(":")
    suffix = Path(file).suffix.lower()
    if suffix in _WORKBOOKS:
        raise UsageError(f'{file} is a workbook; save the sheet as "CSV UTF-8"')
    if suffix == ".jsonlz4" or Path(file).name in ("places.sqlite", "Bookmarks.plist"):
        raise UsageError(f"{file} is in the browser's own format; export the bookmarks as HTML")
    text = read_text(Path("/dev/stdin" if file == "-" else file), file, MAX_SEED_FILE)
    if "\0" in text:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8")
    if is_bookmark_file(text):
        return bookmark_seeds(type_name, text, file)
    try:
        values = _values(
            text, type_name, column, file, is_table=suffix in (".csv", ".tsv") or column is not None
        )
    except csv.Error as error:
        raise UsageError(f"{file} is not valid CSV: {error}") from None
    if not values:
        raise UsageError(f"{file} holds no seeds")
    return values


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())]


def _values(text: str, type_name: str, column: str | None, file: str, is_table: bool) -> list[str]:
    hinted, text = tables.split_hint(text)
    if column and column.isdecimal() and int(column) > 0:
        return _cells(
            tables.read_rows(text, hinted or tables.likely_separator(text)), int(column) - 1, None, file
        )
    wanted = _words(column or type_name)
    openings = {
        separator: tables.read_rows(text, separator, _HEADER_WITHIN)
        for separator in ([hinted] if hinted else tables.SEPARATORS)
    }
    headers = [
        (len(row), separator, number, index)
        for separator, rows in openings.items()
        for number, row in enumerate(rows)
        for index, cell in enumerate(row)
        if _words(cell) == wanted and (is_table or number == 0 or len(row) > 1)
    ]
    if headers:
        width, separator, number, index = max(headers, key=lambda header: header[0])
        if is_table or width > 1:
            rows = tables.read_rows(text, separator if width > 1 else _NO_SEPARATOR)
            return _cells(rows[number + 1 :], index, rows[number][index], file)
    if not is_table:
        return [line.strip() for line in text.split("\n") if line.strip()][bool(headers) :]
    rows = tables.read_rows(text, hinted or tables.likely_separator(text))
    filled = {index for row in rows for index, cell in enumerate(row) if cell}
    header = max(rows[:_HEADER_WITHIN], key=lambda row: sum(map(bool, row)), default=[])
    near = [
        i
        for i, cell in enumerate(header)
        if set(wanted) <= set(_words(cell)) and not re.search(r"[\d/@]", cell)
    ]
    if (
        len(near) == 1 and not column and (len(filled) > 1 or _stands_apart(rows))
    ):  # "Phone number" for `number`
        return _cells(rows[rows.index(header) + 1 :], near[0], header[near[0]], file)
    if column or len(filled) > 1:
        raise UsageError(
            f"{file} has no column '{column or type_name}' (its first full row: {' | '.join(header)[:200]}); "
            f"name one as in --seeds {type_name}={file}:COLUMN, or by its number if there is no header"
        )
    if _stands_apart(rows):
        raise UsageError(
            f"{file}:1: '{max(rows[0])[:60]}' looks like a header, but is not '{type_name}'; "
            f"write --seeds '{type_name}={file}:{max(rows[0])[:60]}' if it is one, or {file}:1 if it is a value"
        )
    return _cells(rows, min(filled, default=0), None, file)


def _stands_apart(rows: list[list[str]]) -> bool:
    """Whether the first row is plain words above values that are not."""
    plain = [not re.search(r"[\d/@]", "".join(row)) for row in rows[:_HEADER_WITHIN]]
    return len(plain) > 1 and plain[0] and not any(plain[1:])


def _cells(rows: list[list[str]], index: int, header: str | None, file: str) -> list[str]:
    cells = [row[index] for row in rows if index < len(row) and row[index] not in ("", header)]
    if runaway := next((cell for cell in cells if cell.count("\n") > 1), None):
        raise UsageError(
            f"{file}: the cell '{runaway.splitlines()[0][:60]}' runs over several lines; is a quote left open?"
        )
    return [re.sub(r"^'(?=[=+\-@])", "", " ".join(cell.split("\n"))) for cell in cells]
