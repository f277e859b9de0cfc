"""Finds the further columns of a layout's rows, of which the fish knows nothing yet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ...content.grids import grid_of, table_of
from ...core.values import Json
from ...lang.templates.selectors import Match, Reply
from .document import Document, Spot
from .json_lists import lists_in, step
from .known_layouts import Column, Layout, Probe, column_of, compare
from .names import field_name, markup_name
from .selector import Selector
from .texts import key

_MOST_COLUMNS = 30
_MOST_ROWS = 8
_DEEPEST = 3
_LONGEST_LABEL = 30
_LABEL = re.compile(r"([^\W\d][\w -]{0,28}):\s*(\S.*)")


def other_columns(layout: Layout, probes: Sequence[Probe]) -> dict[str, Column]:
    """Returns the new columns by their names. One that agrees with the fish after all joins the layout."""
    own = [(probe.subject, layout.own_rows(probe)) for probe in probes]
    rows = [(probe, row) for probe in probes for row in layout.own_rows(probe)][:_MOST_ROWS]
    taken = [each.column for each in layout.agreements] + ([layout.echo] if layout.echo else [])
    found: dict[str, Column] = {}
    for probe, row in rows:
        for label, selector in islice(_cells(probe, row), 2 * _MOST_COLUMNS):
            column = column_of(selector, own)
            name = field_name(label)
            if column in taken or not re.match(r"[^\W\d]", name) or _repeats(column, taken, row):
                continue
            taken.append(column)
            values = {tuple(column.texts(each)) for _, each in rows}
            if evident := [each for each in compare(column, own) if each.is_evident]:
                layout.agreements += evident
            elif len(found) < _MOST_COLUMNS and (len(values) > 1 or len(rows) < 3 or label != "text"):
                found[name if name not in found else f"{name}_{len(found) + 1}"] = column
    return found


def _repeats(column: Column, taken: Sequence[Column], row: Any) -> bool:
    """Tells whether another column has this text already, or the part of it that is no label."""
    own = [key(text) for text in column.texts(row)]
    others = [key(text) for other in taken for text in other.texts(row)]
    return any(text == other or (len(other) > 6 and other in text) for text in own for other in others)


def _cells(probe: Probe, row: Any) -> Iterator[tuple[str, Selector]]:
    """Yields a label and a selector for each value in the row."""
    document = probe.search.document
    if isinstance(row, Match) and document:
        yield from _in_element(probe, document, document.numbers[row.element])
    elif isinstance(row, list):
        headers = _headers_of(probe, row)
        for place, cell in enumerate(row):
            if not isinstance(cell, dict | list):
                yield headers.get(place) or f"column_{place + 1}", Selector("json", f"[{place}]", 0)
    elif not document or isinstance(row, dict):
        yield from _in_json(row.data() if isinstance(row, Reply) else row, ())


def _headers_of(probe: Probe, row: list[Json]) -> dict[int, str]:
    """Returns the names that the reply gives to the columns of an array."""
    lists = (found for data in probe.search.data for value in data.values for found in lists_in(value))
    return dict(enumerate(next((found.headers for found in lists if row in found.rows), ())))


def _in_json(data: Json, path: tuple[str, ...]) -> Iterator[tuple[str, Selector]]:
    if isinstance(data, dict):
        for name, value in data.items() if len(path) < _DEEPEST else ():
            yield from _in_json(value, (*path, name))
    elif (
        path and data is not None and not (isinstance(data, list) and any(isinstance(x, dict) for x in data))
    ):
        yield "_".join(path), Selector("json", ".".join(map(step, path)), 0)


def _in_element(probe: Probe, document: Document, row: int) -> Iterator[tuple[str, Selector]]:
    holders = dict.fromkeys(piece.element for piece in document.pieces if document.holds(row, piece.element))
    for number in holders:
        element = document.elements[number]
        text = document.text_at(number)
        is_label = element.tag in ("th", "dt", "label", "button") or text.endswith(":")
        if (
            is_label
            or number == row
            or next(element.iterancestors("nav", "footer", "form"), None) is not None
        ):
            continue
        label = _label_of(document, row, number)
        spots = [(label or "text", Spot(number), text)]
        if labelled := _LABEL.fullmatch(text):
            spots = [(labelled[1], Spot(number, "", r":\s*(.+)", 0, f"{labelled[1]}: "), labelled[2])]
        elif element.tag == "a" and not element.get("href", "#").startswith(("#", "mailto:", "tel:")):
            spots.append(("url", Spot(number, "::attr(href)"), document.text_at(number, "::attr(href)")))
        for name, spot, value in spots:
            selectors = (selector for selector, _ in probe.search._within(row, spot, [key(value)]))
            if best := min(selectors, key=lambda selector: selector.cost, default=None):
                yield name, best


def _label_of(document: Document, row: int, number: int) -> str | None:
    """Returns the label before the element or its cell, the header of its column, or its class."""
    around = [each for each in (number, *document.ancestors(number)) if each > row][:3]
    for each in around:
        before = document.previous[each]
        text = document.text_at(before) if before >= 0 else ""
        is_label = before >= 0 and (
            document.elements[before].tag in ("th", "dt", "label") or text.endswith(":")
        )
        if header := _header_of(document, each):
            return header
        if is_label and 0 < len(text) <= _LONGEST_LABEL:
            return text
    return next(filter(None, (markup_name(document.elements[each]) for each in around)), None)


def _header_of(document: Document, number: int) -> str | None:
    cell = document.elements[number]
    table = table_of(cell) if cell.tag == "td" else None
    if table is None:
        return None
    grid = grid_of(table)
    columns = (column for column, each in grid.rows.get(cell.getparent(), {}).items() if each is cell)
    return grid.headers.get(next(columns, 0))
