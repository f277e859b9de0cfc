"""Reads an HTML table as a list, with its headers, however they are marked, and its rows of data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...content.grids import Grid
from ...content.markup import Element, visible_text
from .xpaths import tag_test, text_test

_LONGEST_HEADER = 60


@dataclass
class Table:
    grid: Grid
    headers: dict[int, str]
    rows: list[Element]
    width: int
    header_cell: Element | None  # This is the first header that has words.
    has_plain_header: bool  # The header is a row of `td`, which the language takes for data.

    def name_of(self, column: int) -> str:
        """Returns a column's name.

        A header that stands twice also gets the one that spans it, as in `Men` and `Count`.
        """
        header = self.headers.get(column, "")
        is_repeated = list(self.headers.values()).count(header) > 1
        return f"{self.grid.upper_headers.get(column, '')} {header}" if is_repeated else header

    def row_test(self) -> str:
        """Gives the XPath predicate that leaves a plain header out."""
        if not self.has_plain_header:
            return ""
        return f"[not({tag_test(self.header_cell)}[{text_test(self.header_cell)}])]"


def is_bold(cell: Element) -> bool:
    text = visible_text(cell, True)
    return cell.tag == "th" or any(visible_text(inner, True) == text for inner in cell.iter("b", "strong"))


def _is_header(row: Element, grid: Grid, others: list[Element]) -> bool:
    """Tells whether a first row of `td` names the columns: it is set apart, or has words above figures."""
    texts = {column: visible_text(cell, True) for column, cell in grid.rows[row].items()}
    worded = {column: text for column, text in texts.items() if text}
    if len(worded) < 2 or not others or any(len(text) > _LONGEST_HEADER for text in worded.values()):
        return False

    def is_set_apart(candidate: Element) -> bool:
        cells = [cell for column, cell in grid.rows[candidate].items() if column in worded]
        classes = " ".join(each.get("class", "") for each in (candidate, *cells))
        return "head" in classes.lower() or all(map(is_bold, cells))

    if is_set_apart(row) and not is_set_apart(others[0]):
        return True
    if any(re.search(r"\d", text) for text in worded.values()):
        return False
    for column in worded:
        below = [grid.rows[other][column] for other in others if column in grid.rows[other]]
        if len(below) > 1 and all(re.search(r"\d", visible_text(cell, True)) for cell in below):
            return len(worded) > 2 or not worded[min(worded)].endswith(":")
    return False


def is_header_of(element: Element, rows: Sequence[Element]) -> bool:
    """Tells whether an element outside a table names the cells of these rows: it has a few words above each."""
    if element.tag != "tr" and element.find("*[@role='columnheader']") is not None:
        return True
    texts = [visible_text(cell, True) for cell in element.iterchildren("*")]
    if (
        element.tag == "tr"
        or sum(map(bool, texts)) < 2
        or any(re.search(r"\d|.{30}", text) for text in texts)
    ):
        return False
    if len(rows) < 2 or 2 * sum(len(row.findall("*")) == len(texts) for row in rows) <= len(rows):
        return False
    if re.search("(?i)head|title", f"{element.get('class')} {element.getparent().get('class')}"):
        return element.get("class") != rows[0].get("class") or element.getparent() is not rows[0].getparent()
    has_no_link = element.find(".//a") is None
    return has_no_link and all(re.search(r"\d", visible_text(row, True)) for row in rows)


def read_table(element: Element) -> Table:
    grid = Grid(element)
    rows = [row for row in grid.rows if row.getparent().tag != "tfoot"]
    widths = Counter(len(set(grid.rows[row].values())) for row in rows)
    width = max(widths, key=lambda width: widths[width] * min(width, 3), default=0)
    headers = grid.headers
    cells = element.xpath("thead/tr/* | (*/tr[th][not(td)])[1]/th") if headers else []
    first = next((row for row in rows[:4] if len(set(grid.rows[row].values())) == width), None)
    is_plain = (
        not headers and first is not None and _is_header(first, grid, rows[rows.index(first) + 1 :][:8])
    )
    if is_plain:
        headers = {column: visible_text(cell, True) for column, cell in grid.rows[first].items()}
        cells = list(grid.rows[first].values())
        rows = rows[rows.index(first) + 1 :]
    worded = [cell for cell in cells if re.search(r"[^\W\d]", visible_text(cell, True))]
    # The header of the sorted column may have an arrow, and a header with figures may be a date.
    worded.sort(key=lambda cell: not re.fullmatch(r"(?:[^\W\d]|[\s.#])+", "".join(cell.itertext())))
    table = Table(grid, headers, rows, width, next(iter(worded), None), is_plain and bool(worded))
    if table.has_plain_header:
        repeats = set(element.xpath(f"*/tr[not(self::*{table.row_test()})]"))
        table.rows = [row for row in rows if row not in repeats]
    return table
