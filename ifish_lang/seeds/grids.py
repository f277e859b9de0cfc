"""Finds the header of a table, and the seeds under it: one column, or for a type with a key, whole rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, repeat, zip_longest
from typing import NamedTuple

from ..core.columns import TOTAL_ROW, Convention, distinct_names, is_code_name, number_in
from ..core.errors import UsageError
from ..core.spool import Spool
from ..core.values import Json, as_text, batches
from .totals import total_lines

HEADER_WITHIN = 20  # The header is looked for in so many rows.
_EXACT = 2**53  # A sheet cannot tell larger numbers from their neighbours.
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[12]\d")  # Excel writes a long number to CSV in this way.
_RULE = re.compile(r"[-:+=]*---[-:+=]*")  # Markdown and database shells draw this under a header.
# Text that is copied from a page or an address book may have these around it.
_INVISIBLE = " \u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_ESCAPED = re.compile(r"\n['=]")
# A row has its line and its cells. An empty cell is "", and a blank row has none.
Row = tuple[int, list[Json]]
Grid = Spool[Row]
Seed = tuple[Json, list[Json] | None]  # It comes with the cells of its row, if they say more than it does.


def _words(text: Json) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", as_text(text).casefold())]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


class Wanted(NamedTuple):
    """Says what is looked for in a file of seeds."""

    type: str
    key: Sequence[str] = ()
    fields: Collection[str] = ()  # Rules read these of such a record.
    file: str = ""
    column: str | None = None  # The user has named it, as in FILE:COLUMN.
    takes_any_header: bool = False  # The header is found without a name, and `column` is one of its own.
    has_header: bool = True  # If not, the row that was taken for the header has a seed too.
    # A plug-in's reader may set the rest.
    identifies_record: Callable[[str], bool] | None = (
        None  # It tells other columns that count as the key's do.
    )
    usual_column: str | None = None  # An error names it in place of the type.
    finds_json_by_content: bool = False  # Otherwise the file's ending tells.

    def names(self, cell: Json) -> bool:
        return _words(cell) == _words(self.column or self.type)

    def place_among(self, titles: Sequence[Json]) -> int | None:
        """Returns the index of the title that names the column. An exact one goes before one that is alike."""
        if (name := self.column or self.type) in titles:
            return titles.index(name)
        return next((index for index, title in enumerate(titles) if self.names(title)), None)

    def is_key(self, cell: Json) -> bool:
        if self.column:
            return False
        if _words(cell) in map(_words, self.key):
            return True
        return self.identifies_record is not None and self.identifies_record(as_text(cell))

    def is_near(self, cell: Json) -> bool:
        """Tells whether a header holds the name of the type, as "Phone number" holds `number`."""
        return {*_words(self.type)} <= {*_words(cell)} and not re.search(r"[\d/@]", as_text(cell))

    def doubt_about(self, first: str) -> str:
        return (
            f"{self.file}: its first row, '{first[:60]}', was read as a seed; "
            f"if it is a header, write --seeds '{self.type}={self.file}:{first[:60]}'"
        )


class Listed(NamedTuple):
    """Holds the seeds of a file.

    Each row is a seed with its cells under `columns`, or with None if it has no others.
    """

    columns: list[str]
    rows: Sequence[Seed] | Spool[Seed]  # A row without a seed has null in its place.
    doubt: str | None = None  # The user is told this of how the file was read.
    problems: Iterable[str | None] = ()  # Each says why its row gave no seed, or only a part of one.

    def doubting(self, doubt: str | None) -> Listed:
        return self._replace(doubt="\n".join(filter(None, (doubt, self.doubt))) or None)


def _filled(row: Sequence[Json]) -> int:
    return sum(cell != "" for cell in row)


def header_of(rows: Sequence[list[Json]], wanted: Wanted) -> int | None:
    """Returns the number of the fullest of the first rows that names the column, or a field of the key."""
    opening = rows[:HEADER_WITHIN]
    if wanted.takes_any_header:
        widest = max(map(_filled, opening), default=0)
        return next((number for number, row in enumerate(opening) if 2 * _filled(row) > widest), None)
    is_wide = any(_filled(row) > 1 for row in opening)
    found = [
        (-_filled(row), (wanted.column or wanted.type) not in row, number)
        for number, row in enumerate(opening)
        if any(wanted.names(cell) or wanted.is_key(cell) for cell in row)
        and not (is_wide and len(row) > 1 and _filled(row) == 1 and _has_header_below(opening[number + 1 :]))
    ]
    return min(found)[2] if found else None


def _has_header_below(rows: Sequence[list[Json]]) -> bool:
    """Tells whether a full row follows. Then a row with one cell, padded as Excel does, is a title."""
    return any(_filled(row) > 1 for row in rows[:3])


def trimmed(rows: Iterable[Row]) -> Iterator[Row]:
    """Keeps only the blank rows between the others, so that `table` lines up with the user's sheet."""
    blanks = None
    for line, row in rows:
        cells = ["" if type(cell) is str and cell.isspace() else cell for cell in row]
        if cells.count("") < len(cells):
            if blanks:
                yield from ((blank, []) for blank in range(line - blanks, line))
            blanks = 0
            yield line, cells
        elif blanks is not None:
            blanks += 1


def grid_of(rows: Iterable[Row]) -> Grid:
    return Spool(trimmed(rows))


def _stripped(row: list[Json]) -> list[Json]:
    return [cell.strip() if isinstance(cell, str) else cell for cell in row]


def opening_of(grid: Grid) -> list[Row]:
    """Returns the rows among which the header must be."""
    return list(islice(((line, _stripped(row)) for line, row in grid if row), HEADER_WITHIN))


class _Body:
    """Gives the rows under a header, which a long table may repeat."""

    def __init__(self, grid: Grid, header: Row = (0, [])) -> None:
        self._grid = grid
        self._line, self.header = header
        line, row = next((row for row in grid if row[0] > self._line), (0, []))
        if self.header and _RULE.fullmatch("".join(map(as_text, _stripped(row)))):
            self._line = line

    def __iter__(self) -> Iterator[Row]:
        first = as_text(self.header[0]) if self.header else None
        for line, row in self._grid:
            is_header = row and first is not None and first in str(row[0]) and _stripped(row) == self.header
            if line > self._line and not is_header:
                yield line, row


def from_grid(grid: Grid, wanted: Wanted) -> Listed:
    opening = opening_of(grid)
    rows = [row for _, row in opening]
    number = header_of(rows, wanted)
    if wanted.column and wanted.takes_any_header and number is not None:
        return _column_of_whole(grid, opening[number], wanted)
    if wanted.column and wanted.column.isdecimal() and int(wanted.column) > 0:
        return _column(_Body(grid), int(wanted.column) - 1, wanted)
    if number is not None:
        body = _Body(grid, opening[number])
        index = wanted.place_among(body.header)
        return _records(body, wanted) if index is None else _column(body, index, wanted)
    filled = {index for _, row in grid for index, cell in enumerate(row) if cell != ""}
    line, header = max(opening, key=lambda row: _filled(row[1]), default=(0, []))
    near = [index for index, cell in enumerate(header) if wanted.is_near(cell)]
    if len(near) == 1 and not (wanted.column or wanted.key) and (len(filled) > 1 or _stands_apart(rows)):
        return _column(_Body(grid, (line, header)), near[0], wanted)
    if wanted.column or len(filled) > 1:
        last = wanted.usual_column or wanted.type
        missing = "' or '".join([wanted.column] if wanted.column else [*wanted.key, last])
        raise UsageError(
            f"{wanted.file} has no column '{missing}' (its first full row: {' | '.join(map(as_text, header))[:200]}); "
            f"name one as in --seeds {wanted.type}={wanted.file}:COLUMN, or by its number if there is no header"
        )
    index = min(filled, default=0)
    listed = _column(_Body(grid), index, wanted)
    first = as_text(rows[0][index]) if rows else ""
    if _stands_apart(rows):
        raise UsageError(
            f"{wanted.file}:1: '{first[:60]}' looks like a header, but is not '{wanted.type}'; write "
            f"--seeds '{wanted.type}={wanted.file}:{first[:60]}' if it is one, or {wanted.file}:1 if it is a value"
        )
    return listed.doubting(None if re.search(r"[\d/@]", first) else wanted.doubt_about(first))


def _stands_apart(rows: Sequence[list[Json]]) -> bool:
    """Tells whether the first row is plain words above values that are not."""
    plain = [not re.search(r"[\d/@]", "".join(map(as_text, row))) for row in rows[:HEADER_WITHIN]]
    return len(plain) > 1 and plain[0] and not any(plain[1:])


def line_as_seed(line: str, file: str) -> str:
    """Returns the text without what stands unseen around it. It refuses a number that a sheet has rounded."""
    text = line.strip() if line.isascii() else line.strip().strip(_INVISIBLE)
    if "E+" in text and _ROUNDED.fullmatch(text):
        raise UsageError(
            f"{file}: a spreadsheet has rounded a number to {text}; give the workbook itself, "
            "or format the column as a number without decimals and save it again"
        )
    return text


def _identifier(cell: Json, file: str) -> str | None:
    """Returns the cell as text, so that a sheet's 17 and a CSV file's are the same seed."""
    if type(cell) is str and cell.isalnum():  # Most are, and nothing below concerns them.
        return cell
    if isinstance(cell, (int, float)) and abs(cell) >= _EXACT:
        raise UsageError(
            f"{file}: a sheet keeps only 15 digits of {cell}; format its column as text, and enter it again"
        )
    text = line_as_seed(as_text(cell), file)
    if text.count("\n") > 1:
        raise UsageError(
            f"{file}: the cell '{text.splitlines()[0][:60]}' runs over several lines; is a quote left open?"
        )
    return _unescaped(" ".join(text.split("\n"))) or None


def _unescaped(cell: Json) -> Json:
    """Removes the apostrophe that keeps a text from being a formula, or the ="…" that keeps its zeros."""
    if isinstance(cell, str) and cell[:1] in "'=":
        return re.sub(r"""^'(?=[=+\-@])|^="([^"]*)"$""", r"\1", cell)
    return cell


class _Survey:
    """Finds what must be known of all rows before the first one is read."""

    def __init__(self, body: _Body, seed_columns: Sequence[int], file: str, has_numbers: bool) -> None:
        self._body = body
        self._file = file
        self._doubt: str | None = None
        self._totals = total_lines(body, seed_columns)
        self._named = max((index + 1 for index, cell in enumerate(body.header) if cell != ""), default=0)
        self._width = len(body.header) or next((len(row) for _, row in body), 0)
        self._widths: set[int] = set()
        self.conventions: dict[int, Convention] = defaultdict(Convention)
        used = {index for index, cell in enumerate(body.header) if cell != ""}
        for batch in batches(row for row in body if row[1]):
            self._check_widths(batch)
            if seed_columns:  # Without them, the first row is only guessed to be a header.
                self._check_headers(batch)
            rows = [row for line, row in batch if line not in self._totals]
            for index, cells in enumerate(zip_longest(*rows, fillvalue="")):
                if cells.count("") < len(cells):
                    used.add(index)
                    if has_numbers and index not in seed_columns:
                        self._add(index, cells)
        titles = dict(enumerate(map(as_text, body.header)))
        names = distinct_names(titles.get(index) or f"column {index + 1}" for index in sorted(used))
        self.columns = dict(zip(sorted(used), names, strict=True))

    def _add(self, index: int, cells: Sequence[Json]) -> None:
        texts = [cell.strip() for cell in cells if type(cell) is str]
        bare = texts if _are_plain_texts(texts) else map(_unescaped, texts)
        self.conventions[index].add(bare, numbers=len(cells) - len(texts))

    def decimal_mark(self, index: int) -> str | None:
        """Returns None if the column stays text. A number keeps a code as it is written only if that is all digits."""
        convention = self.conventions[index]
        if is_code_name(self.columns[index]) and not convention.has_only_digits:
            return None
        return convention.mark

    def _check_widths(self, rows: Sequence[Row]) -> None:
        """Refuses a row that is too wide, since a separator in a cell without quotes moves all cells after it."""
        for line, row in rows:
            self._widths.add(len(row))
            if len(row) <= self._width:
                continue
            if self._named and _filled(row[self._named :]):
                raise UsageError(
                    f"{self._file}:{line}: this row has {len(row)} cells, but the header has {self._width}; "
                    "put quotes around a cell that holds the separator, or give the header a name for each column"
                )
            self._doubt = self._doubt or (
                f"{self._file}:{line}: this row has more cells than others; "
                "if one of them holds the separator, put quotes around it"
            )

    def _check_headers(self, rows: Sequence[Row]) -> None:
        """Refuses a second table with other columns, whose cells would get the names of the first one's."""
        names = {*self._body.header} - {""}
        for line, row in rows if len(names) > 1 else ():
            if row[0] in names and names <= {*row}:
                raise UsageError(
                    f"{self._file}:{line}: another header begins here, and its columns differ from the first; "
                    "give each table in a file of its own"
                )

    def listed(self, read: Callable[[list[list[Json]]], Iterable[Seed]]) -> Listed:
        """Returns the list. `read` gets many filled rows at once, and gives the seed of each."""

        def seeds() -> Iterator[Seed]:
            for batch in batches(self._body):
                filled = [row for line, row in batch if row and line not in self._totals]
                found = iter(read(filled) if filled else ())
                for line, row in batch:
                    if line in self._totals:
                        yield None, _cells(row, self.columns)
                    else:
                        yield next(found) if row else (None, [])

        listed = Listed(
            list(self.columns.values()), Spool(seeds()), self._doubt if len(self._widths) > 1 else None
        )
        if not self._totals:
            return listed
        more = f" and {len(self._totals) - 1:,} more are totals" if len(self._totals) > 1 else " is a total"
        problems = Spool(TOTAL_ROW if line in self._totals else None for line, _ in self._body)
        return listed._replace(problems=problems).doubting(
            f"{self._file}:{min(self._totals)}: this row{more}, which is no seed"
        )


def _cells(row: Sequence[Json], columns: Collection[int]) -> list[Json]:
    return [cell for (cell,) in _by_column([row], columns)]


def _by_column(rows: Sequence[Sequence[Json]], columns: Collection[int]) -> list[list[Json]]:
    """Returns the cells of the rows in each of these columns, with None for the empty ones."""
    given = dict(enumerate(zip_longest(*rows, fillvalue="")))
    empty = [""] * len(rows)
    return [_tidied(given.get(index, empty)) for index in columns]


def _tidied(cells: Sequence[Json]) -> list[Json]:
    if "" in cells or not _are_plain_texts(cells):
        return [None if cell == "" else _unescaped(cell) for cell in cells]
    return list(cells)


def _are_plain_texts(cells: Sequence[Json]) -> bool:
    """Tells at once, for most columns, that all cells are texts and that none is escaped."""
    try:
        return not _ESCAPED.search("\n" + "\n".join(cells))
    except TypeError:
        return False


def _column(body: _Body, index: int, wanted: Wanted) -> Listed:
    survey = _Survey(body, [index], wanted.file, has_numbers=False)
    is_alone = len(survey.columns) == 1
    if is_alone and not body.header:
        survey.columns = dict.fromkeys(survey.columns, wanted.type)

    def read(rows: list[list[Json]]) -> Iterator[Seed]:
        for row, *cells in zip(rows, *_by_column(rows, survey.columns), strict=True):
            seed = _identifier(row[index], wanted.file) if index < len(row) else None
            yield seed, None if is_alone and (cells == [seed] or not isinstance(cells[0], str)) else cells

    return survey.listed(read)


def _column_of_whole(grid: Grid, header: Row, wanted: Wanted) -> Listed:
    """Reads a column by the name that it has in the whole table, where blank and repeated titles get their own."""
    body = _Body(grid, header)
    columns = _Survey(body, [], wanted.file, has_numbers=False).columns
    for index, name in columns.items():
        if name == wanted.column:
            return _column(body if wanted.has_header else _Body(grid), index, wanted)
    names = " | ".join(columns.values())
    raise UsageError(f"{wanted.file} has no column '{wanted.column}'; it has: {names[:200]}")


def field_names(columns: Collection[str], wanted: Wanted) -> list[str]:
    """Returns the names as the specs spell them. Where they do not, a header in capitals is put in lower case."""
    spelt = {_letters(name): name for name in (*sorted(wanted.fields), *wanted.key)}
    is_recased = any(wanted.is_key(name) and name not in wanted.key for name in columns)

    def field(name: str) -> str:
        own = next((key for key in wanted.key if _words(key) == _words(name)), None)
        known = name if name in (*wanted.fields, *wanted.key) else own or spelt.get(_letters(name))
        return known or (name.lower() if is_recased else name)

    return distinct_names(map(field, columns))


def _records(body: _Body, wanted: Wanted) -> Listed:
    keys = [index for index, cell in enumerate(body.header) if wanted.is_key(cell)]
    survey = _Survey(body, keys, wanted.file, has_numbers=True)
    columns = survey.columns
    fields = field_names(columns.values(), wanted)
    marks = {
        name: mark
        for name, index in zip(fields, columns, strict=True)
        if name not in wanted.key and (mark := survey.decimal_mark(index))
    }

    def values(field: str, cells: list[Json]) -> list[Json]:
        stripped = _stripped(cells)
        if field in wanted.key:
            return [None if cell is None else _identifier(cell, wanted.file) for cell in stripped]
        return _as_numbers(stripped, marks[field]) if field in marks else stripped

    def read(rows: list[list[Json]]) -> Iterable[Seed]:
        cells = _by_column(rows, columns)
        by_row = zip(*map(values, fields, cells), strict=True)
        records = map(dict, map(zip, repeat(fields), by_row))
        return zip(records, map(list, zip(*cells, strict=True)), strict=True)

    return survey.listed(read)


def _as_numbers(cells: list[Json], mark: str) -> list[Json]:
    """Returns the cells with a number for each text that spells one."""
    numbers = {text: number_in(text, mark) for text in set(cells) if type(text) is str}
    return [cell if (number := numbers.get(cell)) is None else number for cell in cells]
