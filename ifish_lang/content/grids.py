"""Reads an HTML table as a reader sees it: a cell stands in every row and column that it spans."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from lxml import etree

from .markup import Element, visible_text

MAX_COLUMNS = 1000
_ROW_GROUPS = ("thead", "tbody", "tfoot")


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(name, ""))
    return int(digits[1]) if digits else 1


def _words(text: str) -> list[str]:
    """Returns the words of a header, which stay the same when an arrow shows the order of the rows."""
    return re.findall(r"[\w%$€£¥#]+", text.casefold())


def _laid_out(rows: list[Element]) -> list[dict[int, Element]]:
    """Gives the cells of each row by their columns, which count from 1."""
    layout: list[dict[int, Element]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 1
        for cell in row.iterchildren("td", "th"):
            while left in layout[top]:
                left += 1
            right = min(left + (_span(cell, "colspan") or 1), MAX_COLUMNS + 1)
            # A rowspan of 0 reaches to the end of the group.
            bottom = top + (_span(cell, "rowspan") or len(rows))
            for cells in layout[top:bottom]:
                cells.update(dict.fromkeys(range(left, right), cell))
            left = right
    return layout


class Grid:
    """Holds a table. `rows` has the cells of each row of data, and `headers` the lowest header of each column."""

    def __init__(self, table: Element) -> None:
        self.rows: dict[Element, dict[int, Element]] = {}
        self.headers: dict[int, str] = {}
        self.upper_headers: dict[int, str] = {}  # These stand above the lowest.
        self.has_spans = False
        self._columns: dict[str, int | None] = {}
        for group in (table, *table.iterchildren(*_ROW_GROUPS)):
            rows = list(group.iterchildren("tr"))
            for row, cells in zip(rows, _laid_out(rows), strict=True):
                self._add(row, cells, group.tag == "thead")

    def _add(self, row: Element, cells: dict[int, Element], is_in_head: bool) -> None:
        distinct = set(cells.values())
        if len(distinct) == 1 < len(cells):
            return  # One cell across the table is a heading or an advert.
        if not is_in_head and any(cell.tag == "td" for cell in distinct):
            self.rows[row] = cells
            self.has_spans |= len(row.xpath("td | th")) != len(cells)
        elif not self.rows:
            texts = {column: visible_text(cell, True) for column, cell in cells.items()}
            self.upper_headers |= {
                column: above
                for column, above in self.headers.items()
                if texts.get(column) not in (None, "", above)
            }
            self.headers |= {column: text for column, text in texts.items() if text}

    def column_under(self, header: str) -> int | None:
        """Gives the only column that has this header."""
        if header not in self._columns:
            found = [column for column, text in self.headers.items() if _words(text) == _words(header)]
            self._columns[header] = found[0] if len(found) == 1 else None
        return self._columns[header]


@lru_cache(4)
def grid_of(table: Element) -> Grid:
    return Grid(table)


def table_of(element: Element) -> Element | None:
    return next(element.iterancestors("table"), None)


def column_cells(context: Any, *arguments: Any) -> list[Element]:
    """This is XPath's `column`. In a row it gives one cell, and elsewhere the column of each table inside."""
    if len(arguments) != 1 or not isinstance(arguments[0], str | float):
        raise etree.XPathEvalError("column takes a header or a number, as in column('Price') or column(2)")
    wanted = arguments[0]
    node = context.context_node
    is_row = node.tag == "tr"
    found: list[Element | None] = []
    for table in [table_of(node)] if is_row else node.iter("table"):
        if table is not None:
            grid = grid_of(table)
            column: Any = grid.column_under(wanted) if isinstance(wanted, str) else wanted
            rows = [grid.rows.get(node, {})] if is_row else list(grid.rows.values())
            found += [cells.get(column) for cells in rows]
    return [cell for cell in dict.fromkeys(found) if cell is not None]
