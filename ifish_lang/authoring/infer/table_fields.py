"""Makes the fields of a table's rows, one for each column, link and image, and for each named part of a cell."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...content import sales
from ...content.grids import Grid, grid_of, table_of
from ...content.markup import Element, visible_text
from ...lang.templates.selectors import Match
from .columns import Column
from .leaves import CAPTIONS
from .names import field_name, markup_name
from .row_fields import FieldFinder, Found, Part, Record
from .selector import Selector
from .tables import Table
from .xpaths import literal

# A cell without text may show its value by a form's field or an icon.
_WORDLESS = (
    "input[not(@type='hidden' or @type='checkbox' or @type='radio' or @type='submit')]/@value",
    "*/@alt[normalize-space()]",
    "*/@aria-label",
    "*/@title",
    "*[self::i or self::span or self::svg][not(ancestor::a or ancestor::button)]/@class",
)


def _column_path(table: Table, column: int, grids: Sequence[Grid]) -> str:
    """Returns a column's path, by its header if each table of the list has that, since columns may move."""
    header = table.grid.headers.get(column, "")
    is_worded = re.search(r"[^\W\d]", header) and not re.search(r"\d", header)
    if is_worded and all(grid.column_under(header) for grid in grids):
        without_arrow = re.sub(r"[^\w%$€£¥#.)]+$", "", header)
        return f"column({literal(without_arrow)})"
    return f"column({column})"


def _has_current_prices(cells: Sequence[Element]) -> bool:
    """Tells whether these are prices, and not all of them old ones."""
    for cell in cells:
        text = visible_text(cell, True)
        olds = [visible_text(old, True) for old in sales.old_prices(cell)] if len(text) < 40 else []
        if (olds or sales.is_money(text)) and text not in olds:
            return True
    return False


def _wordless_value(path: str, rows: Sequence[Match]) -> Selector | None:
    """Gives the selector of what tells the cells of a column apart, where they have no text."""
    for step in _WORDLESS:
        selector = Selector("xpath", f"{path}//{step}", 0)
        if len({tuple(selector.texts(row, False)) for row in rows}) > 1:
            return selector
    return None


def _after_header(header: str, cells: Sequence[Element]) -> str | None:
    """Returns the pattern for what follows the header, where a table for narrow screens repeats it in each cell."""
    openings = {
        visible_text(cell[0], True) if len(cell) and not (cell.text or "").strip() else "" for cell in cells
    }
    label = openings.pop() if len(openings) == 1 else ""
    is_header = header and field_name(label) == header
    has_more = any(visible_text(cell, True) != label for cell in cells)
    return f"^{re.escape(label)} ?(.*)" if is_header and has_more else None


def _column_fields(path: str, header: str, fallback: str, rows: Sequence[Match]) -> list[Found | Column]:
    whole = Selector("xpath", path, 0)
    records = [Record(row, [Part(cell.element, path)]) for row in rows for cell in whole.matches(row)]
    cells = [record.parts[0].root for record in records]
    name = header or (markup_name(cells[0]) if cells else "")
    has_markup = any(map(len, cells))
    inner = FieldFinder(records).fields() if has_markup else []
    inner = [
        field for field in inner if field.leaf.attribute not in CAPTIONS or field.leaf.element.tag == "a"
    ]
    parts = [field for field in inner if not field.leaf.attribute]
    named = [
        field for field in parts if field.leaf.label or (field.is_named and field.leaf.element not in cells)
    ]
    is_split = not header and named and len(named) == len(parts)
    is_price = _has_current_prices(cells)
    is_blank = not any(visible_text(cell, True) for cell in cells) and (has_markup or not header)
    fields: list[Found | Column] = []
    if header and cells and all(cell.find(".//select") is not None for cell in cells):
        return [Column(header, Selector("xpath", f"{path}//option[@selected]", 0))]
    if is_blank and header and (wordless := _wordless_value(path, rows)):
        fields.append(Column(header, wordless))
    elif not is_split and not is_blank:
        pattern = _after_header(header, cells)
        unnamed = "price" if is_price else fallback
        fields.append(Column(name or unnamed, Selector("xpath", path, 0, current=is_price, pattern=pattern)))
    for field in inner:
        if field.leaf.attribute and name and not field.leaf.label:
            field.column.name = f"{name}_{field.column.name.rpartition('_')[2]}"
        if field.leaf.attribute or (field in named and (is_split or (len(parts) > 1 and not is_price))):
            fields.append(field)
    return fields


def table_fields(table: Table, rows: Sequence[Match]) -> list[Found | Column]:
    grids = [grid_of(table_of(row.element)) for row in rows]
    layouts = [grid.rows.get(row.element, {}) for grid, row in zip(grids, rows, strict=True)]
    fields: list[Found | Column] = []
    for column in sorted({column for cells in layouts for column in cells}):
        # A column that is merged with the one before it in every row has nothing of its own.
        if any(cells[column] is not cells.get(column - 1) for cells in layouts if column in cells):
            path = _column_path(table, column, grids)
            fields += _column_fields(path, field_name(table.name_of(column)), f"column_{column}", rows)
    return fields
