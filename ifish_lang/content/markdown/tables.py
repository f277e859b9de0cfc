"""Tells tables of data from those that lay out a page, and writes the former with pipes."""

from __future__ import annotations

from collections.abc import Callable

from .nodes import HEADINGS, Node

_LONGEST_CELL = 1500  # A table without a header that has a longer cell holds a page, and not data.
_LONGEST_REPEATED = 200  # A longer cell stands only in the first of the rows that it spans.
_SPANNED_PER_CELL = 20  # With more places for each cell than this, spans are ignored.


def rows_of(table: Node) -> list[list[Node]]:
    groups = [table, *(child for child in table.elements() if child.tag in ("thead", "tbody", "tfoot"))]
    rows = (row for group in groups for row in group.elements() if row.tag == "tr")
    cells = ([cell for cell in row.elements() if cell.tag in ("td", "th")] for row in rows)
    return [row for row in cells if row]


def _has_header(table: Node, rows: list[list[Node]]) -> bool:
    has_head = any(child.tag == "thead" and child.elements() for child in table.elements())
    return has_head or all(cell.tag == "th" or not cell.children for cell in rows[0])


def holds_data(table: Node) -> bool:
    rows = rows_of(table)
    cells = [cell for row in rows for cell in row]
    if not cells or table.get("role") in ("presentation", "none"):
        return False
    if len(rows) > 1 and any(cell.tag == "th" for cell in rows[0]):
        return True
    if sum(cell.size > 0 for cell in cells) < 2 or any(cell.size > _LONGEST_CELL for cell in cells):
        return False
    if len(rows) == 1 and table.has_code:
        return False
    return not any(node.tag == "table" or node.tag in HEADINGS for cell in cells for node in cell.walk())


def _span(cell: Node, name: str) -> int:
    written = cell.get(name).strip()
    return max(1, int(written)) if written.isdecimal() and len(written) < 5 else 1


def _laid_out(rows: list[list[Node]], text_of: Callable[[Node], str]) -> list[dict[int, str]]:
    """Gives each row's texts by column. Markdown has no spans, so a cell is repeated downward."""
    cells = [cell for row in rows for cell in row]
    places = sum(_span(cell, "colspan") * min(_span(cell, "rowspan"), len(rows)) for cell in cells)
    if places > _SPANNED_PER_CELL * len(cells) + 1000:
        return [dict(enumerate(map(text_of, row))) for row in rows]
    layout: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in layout[top]:
                left += 1
            text = text_of(cell)
            columns = range(left, left + _span(cell, "colspan"))
            for spanned in layout[top : top + _span(cell, "rowspan")]:
                spanned.update(dict.fromkeys(columns, ""))
                spanned[left] = text if len(text) <= _LONGEST_REPEATED else ""
            layout[top][left] = text
            left = columns.stop
    return layout


def _line(texts: list[str]) -> str:
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def table_text(table: Node, text_of: Callable[[Node], str]) -> str:
    rows = rows_of(table)
    layout = _laid_out(rows, text_of)
    if not any(text for row in layout for text in row.values()):
        return ""
    width = 1 + max(max(row) for row in layout)
    header = layout.pop(0) if _has_header(table, rows) else {}
    lines = [_line([header.get(column, "") for column in range(width)]), _line(["---"] * width)]
    # A parser fills up a short row by itself, and one very wide row must not make all rows as wide.
    for row in layout:
        if width <= _SPANNED_PER_CELL * len(row):
            lines.append(_line([row.get(column, "") for column in range(width)]))
        else:
            lines.append(_line([row[column] for column in sorted(row)]))
    return "\n".join(lines)
