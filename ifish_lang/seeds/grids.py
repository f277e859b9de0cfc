"""Finds the header of a table, and the seeds under it: one column, or for a type with a key, whole rows."""

from __future__ import annotations

import operator
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import dropwhile
from typing import NamedTuple

from ..citations.columns import identifies_paper
from ..core.columns import distinct_names
from ..core.errors import UsageError
from ..core.values import Json, as_text, plain

HEADER_WITHIN = 20  # rows
_EXACT = 2**53  # a sheet cannot tell larger numbers from their neighbours
_NUMBER = re.compile(r"-?(0|[1-9]\d*)([.,](\d\d|\d*[1-9]|0))?", re.ASCII)
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[12]\d")  # how Excel writes a long number to CSV
Grid = list[list[Json]]  # An empty cell is "", and a blank row has no cells.


def _words(text: Json) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", as_text(text).casefold())]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


class Wanted(NamedTuple):
    type: str
    key: Sequence[str] = ()
    fields: Collection[str] = ()  # that rules read of such a record
    file: str = ""
    column: str | None = None

    @property
    def is_paper(self) -> bool:
        """Whether it is the bundled `paper`, or has the same key."""
        return {"doi", "pmid"} <= {*self.key}

    def names(self, cell: Json) -> bool:
        return _words(cell) == _words(self.column or self.type)

    def is_key(self, cell: Json) -> bool:
        return not self.column and (
            _words(cell) in map(_words, self.key) or (self.is_paper and identifies_paper(as_text(cell)))
        )

    def is_near(self, cell: Json) -> bool:
        """As "Phone number" is to `number`."""
        return {*_words(self.type)} <= {*_words(cell)} and not re.search(r"[\d/@]", as_text(cell))

    def doubt_about(self, first: str) -> str:
        return (
            f"{self.file}: its first row, '{first[:60]}', was read as a seed; "
            f"if it is a header, write --seeds '{self.type}={self.file}:{first[:60]}'"
        )


class Listed(NamedTuple):
    columns: list[str]
    rows: list[
        tuple[Json, list[Json] | None]
    ]  # each seed, or null, with the cells of its row if there are others; a blank row has none
    doubt: str | None = None  # what the user should know of how it was read
    problems: Sequence[str | None] = ()  # for each row, why it gave no seed, or only a part of one


def _filled(row: Sequence[Json]) -> int:
    return sum(cell != "" for cell in row)


def header_of(rows: Grid, wanted: Wanted) -> int | None:
    """The fullest of the first rows that names the column, or a field of the key."""
    opening = rows[:HEADER_WITHIN]
    is_wide = any(_filled(row) > 1 for row in opening)
    found = [
        (-_filled(row), (wanted.column or wanted.type) not in row, number)
        for number, row in enumerate(opening)
        if any(wanted.names(cell) or wanted.is_key(cell) for cell in row)
        and not (is_wide and len(row) > 1 and _filled(row) == 1 and _has_header_below(opening[number + 1 :]))
    ]
    return min(found)[2] if found else None


def _has_header_below(rows: Grid) -> bool:
    """Then a row with one cell, padded as Excel does, is a title."""
    return any(_filled(row) > 1 for row in rows[:3])


def grid_of(rows: Iterable[list[Json]]) -> Grid:
    """Keeps the blank rows between the others, so that `table` lines up with the user's sheet."""
    grid = [row if _filled(row) else [] for row in rows]
    while grid and not grid[-1]:
        grid.pop()
    return list(dropwhile(operator.not_, grid))


def _below(grid: Grid, header: list[Json]) -> Grid:
    number = next(number for number, row in enumerate(grid) if row is header)
    return grid[number + 1 :]


def from_grid(grid: Grid, wanted: Wanted) -> Listed:
    rows = [row for row in grid if row]
    if wanted.column and wanted.column.isdecimal() and int(wanted.column) > 0:
        return _column([], grid, int(wanted.column) - 1, wanted)
    if (number := header_of(rows, wanted)) is not None:
        header = rows[number]
        index = next((i for i, cell in enumerate(header) if wanted.names(cell)), None)
        body = [row for row in _below(grid, header) if row != header]
        return _records(header, body, wanted) if index is None else _column(header, body, index, wanted)
    filled = {index for row in rows for index, cell in enumerate(row) if cell != ""}
    header = max(rows[:HEADER_WITHIN], key=_filled, default=[])
    near = [index for index, cell in enumerate(header) if wanted.is_near(cell)]
    if len(near) == 1 and not (wanted.column or wanted.key) and (len(filled) > 1 or _stands_apart(rows)):
        return _column(header, _below(grid, header), near[0], wanted)
    if wanted.column or len(filled) > 1:
        last = "title" if wanted.is_paper else wanted.type
        missing = "' or '".join([wanted.column] if wanted.column else [*wanted.key, last])
        raise UsageError(
            f"{wanted.file} has no column '{missing}' (its first full row: {' | '.join(map(as_text, header))[:200]}); "
            f"name one as in --seeds {wanted.type}={wanted.file}:COLUMN, or by its number if there is no header"
        )
    listed = _column([], [[row[min(filled)]] if row else [] for row in grid], 0, wanted)
    first = as_text(listed.rows[0][0]) if rows else ""
    if _stands_apart(rows):
        raise UsageError(
            f"{wanted.file}:1: '{first[:60]}' looks like a header, but is not '{wanted.type}'; write "
            f"--seeds '{wanted.type}={wanted.file}:{first[:60]}' if it is one, or {wanted.file}:1 if it is a value"
        )
    return listed._replace(doubt=None if re.search(r"[\d/@]", first) else wanted.doubt_about(first))


def _stands_apart(rows: Grid) -> bool:
    """Whether the first row is plain words above values that are not."""
    plain = [not re.search(r"[\d/@]", "".join(map(as_text, row))) for row in rows[:HEADER_WITHIN]]
    return len(plain) > 1 and plain[0] and not any(plain[1:])


def _identifier(cell: Json, file: str) -> str | None:
    """As text, so that a sheet's 17 and a CSV file's are the same seed."""
    if isinstance(cell, int) and abs(cell) >= _EXACT:
        raise UsageError(
            f"{file}: a sheet keeps only 15 digits of {cell}; format its column as text, and enter it again"
        )
    text = as_text(cell)
    if _ROUNDED.fullmatch(text):
        raise UsageError(
            f"{file}: a spreadsheet has rounded a number to {text}; give the workbook itself, "
            "or format the column as a number without decimals and save it again"
        )
    if text.count("\n") > 1:
        raise UsageError(
            f"{file}: the cell '{text.splitlines()[0][:60]}' runs over several lines; is a quote left open?"
        )
    return _unescaped(" ".join(text.split("\n"))) or None


def _unescaped(cell: Json) -> Json:
    """Without the apostrophe that keeps a text from being a formula, or the ="…" that keeps its zeros."""
    if isinstance(cell, str) and cell[:1] in "'=":
        return re.sub(r"""^'(?=[=+\-@])|^="([^"]*)"$""", r"\1", cell)
    return cell


def _used_columns(header: Sequence[Json], rows: Grid) -> dict[int, str]:
    used = sorted({index for row in (header, *rows) for index, cell in enumerate(row) if cell != ""})
    names = (as_text(header[i]) if i < len(header) and header[i] != "" else f"column {i + 1}" for i in used)
    return dict(zip(used, distinct_names(names), strict=True))


def _cells(row: Sequence[Json], columns: Collection[int]) -> list[Json]:
    return [_unescaped(row[index]) if index < len(row) and row[index] != "" else None for index in columns]


def _column(header: Sequence[Json], rows: Grid, index: int, wanted: Wanted) -> Listed:
    columns = _used_columns(header, rows)
    if len(columns) == 1 and not header:
        columns = dict.fromkeys(columns, wanted.type)
    seeds = (_identifier(row[index], wanted.file) if index < len(row) else None for row in rows)

    def cells(row: list[Json]) -> list[Json] | None:
        if not row:
            return []
        return _cells(row, columns) if len(columns) > 1 else None

    return Listed(list(columns.values()), list(zip(seeds, map(cells, rows), strict=True)))


def _are_numbers(cells: Sequence[Json]) -> bool:
    """Whether a column's texts are numbers, but for a few words such as "n/a".

    Codes such as 007 are not, and 1.299 may be either 1299 or 1.299.
    """
    filled = [cell for cell in cells if cell is not None]
    written = [cell for cell in filled if isinstance(cell, str)]
    texts = [text for text in written if re.search(r"\d", text)]
    if 2 * (len(written) - len(texts)) >= len(filled):
        return False
    if not all(_NUMBER.fullmatch(text) and len(text) <= 15 for text in texts):
        return False
    fractions = [text for text in texts if not text.lstrip("-").isdigit()]
    return not fractions or not all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text) for text in fractions)


def _number(text: str) -> Json:
    return plain(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text


def _records(header: Sequence[Json], rows: Grid, wanted: Wanted) -> Listed:
    """A field is spelt as the specs spell it. Where they do not, a header in capitals is put in lower case."""
    columns = _used_columns(header, rows)
    spelt = {_letters(name): name for name in (*sorted(wanted.fields), *wanted.key)}
    is_recased = any(wanted.is_key(name) and name not in wanted.key for name in columns.values())

    def field(name: str) -> str:
        own = next((key for key in wanted.key if _words(key) == _words(name)), None)
        known = name if name in (*wanted.fields, *wanted.key) else own or spelt.get(_letters(name))
        return known or (name.lower() if is_recased else name)

    fields = distinct_names(map(field, columns.values()))
    listed: list[tuple[Json, list[Json] | None]] = []
    table = [_cells(row, columns) for row in rows]
    numeric = [
        name
        for n, name in enumerate(fields)
        if name not in wanted.key and _are_numbers([cells[n] for cells in table])
    ]
    for row, cells in zip(rows, table, strict=True):
        if not row:
            listed.append((None, []))
            continue
        record = dict(zip(fields, cells, strict=True))
        record |= {name: _number(record[name]) for name in numeric if isinstance(record[name], str)}
        record |= {
            key: _identifier(record[key], wanted.file) for key in wanted.key if record.get(key) is not None
        }
        listed.append((record, cells))
    return Listed(list(columns.values()), listed)
