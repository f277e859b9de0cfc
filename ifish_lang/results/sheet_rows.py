"""Spells a table as the rows of a workbook's sheet, in XML. A text is always a text there, and never a formula."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from html import escape

from xlsxwriter.utility import xl_col_to_name

from ..core.columns import DATE, INTEGER, TIME, Table, joined, typed
from ..core.values import Json, as_text

CELL_CHARACTERS = 32_767  # This is Excel's limit, in units of UTF-16.
NUMBER_FORMATS = {DATE: "yyyy-mm-dd", TIME: "yyyy-mm-dd hh:mm:ss", INTEGER: "0"}
_EXACT = 10**15  # Excel keeps 15 digits.
_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_DAY = datetime(1900, 3, 1)  # Excel counts earlier days wrongly, or not at all.
_LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59)  # A later time is rounded to a day that Excel lacks.
# A workbook spells what XML cannot hold as _x0001_, and so must spell the start of such a text in that way too.
_UNSPELLABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}[_\x00-\x1f\ufffe\uffff])"
)


class SheetRows:
    """Spells the rows of one table. Each style is the attribute that gives it to a cell."""

    def __init__(self, table: Table, header_style: str, styles: Mapping[str, str]) -> None:
        self._table = table
        self._header_style = header_style
        self._styles = styles
        self._letters = {name: xl_col_to_name(number) for number, name in enumerate(table.types)}
        self.cut = Counter[str]()  # So many cells of each column did not fit.

    def __iter__(self) -> Iterator[str]:
        """Yields the header, and then the rows in batches."""
        names = self._table.types
        yield self._rows({name: [self._header_style + _inline(_fitted(name))] for name in names}, 1)
        first = 2
        for batch in self._table.batches():
            yield self._rows({name: self._contents(name, column) for name, column in batch.items()}, first)
            first += max(map(len, batch.values()), default=0)

    def _rows(self, contents: Mapping[str, Sequence[str]], first: int) -> str:
        numbers = list(map(str, range(first, first + max(map(len, contents.values()), default=0))))
        cells = [
            [
                content and f'<c r="{letter}{n}"{content}</c>'
                for n, content in zip(numbers, column, strict=True)
            ]
            for letter, column in zip(self._letters.values(), contents.values(), strict=True)
        ]
        rows = map("".join, zip(*cells, strict=True))
        return "".join([f'<row r="{n}">{row}</row>' for n, row in zip(numbers, rows, strict=True)])

    def _contents(self, name: str, column: Sequence[Json]) -> list[str]:
        """Returns what follows the address in the element of each cell, or nothing for an empty one."""
        kind = self._table.types[name].removesuffix("[]")

        def content(value: Json) -> str:
            if value is None:
                return ""
            if type(value) is float:
                return f"><v>{value!r}</v>"
            if type(value) is int and abs(value) < _EXACT:
                return f"{self._styles[INTEGER]}><v>{value}</v>"
            if type(value) is bool:
                return f' t="b"><v>{value:d}</v>'
            if type(value) is not str:
                value = as_text(joined(value))
            elif kind in (DATE, TIME) and (days := _days(value)):
                return f"{self._styles[kind]}><v>{days:.16G}</v>"
            kept = _fitted(value)
            if len(kept) < len(value):
                self.cut[name] += 1
            return _inline(kept)

        return list(map(content, column))


def _days(text: str) -> float | None:
    """Returns the number by which Excel knows a date or a time, if it has one."""
    moment = typed(text, TIME)
    assert isinstance(moment, datetime)
    return (moment - _DAY_ZERO) / timedelta(days=1) if _FIRST_DAY <= moment <= _LAST_SECOND else None


def _fitted(text: str) -> str:
    if 2 * len(text) <= CELL_CHARACTERS:
        return text
    return text.encode("utf-16-le")[: 2 * CELL_CHARACTERS].decode("utf-16-le", "ignore")


def _inline(text: str) -> str:
    space = "" if text == text.strip() else ' xml:space="preserve"'
    text = escape(text, quote=False)
    if "_x" in text or not text.isprintable():
        text = _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        text = text.replace("\r", "&#13;")  # A reader would take it for a line feed.
    return f' t="inlineStr"><is><t{space}>{text}</t></is>'
