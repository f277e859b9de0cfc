"""Weighs a group of like elements: a main list has many records, each with the same several values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import mean

from ...content.markup import HIDDEN, Element
from .columns import spread
from .names import markup_name
from .repeats import Group, Repeats
from .tables import is_bold

_SAMPLE = 20
_MOST_ELEMENTS = 150  # No more than these are read in a row.
_LOOKS = frozenset("font b strong i em u small big center nobr".split())
_ITEMS = frozenset("li tr a article dt dd option".split())
_SKIPPED = HIDDEN | {"svg", "select", "button"}
_LINK, _IMAGE = "@href", "@src"
Slot = tuple[object, ...]  # This is a place in a record, by the tags that lead to it.


@dataclass
class Candidate:
    group: Group
    worth: float
    values: float  # A record has so many values that vary.
    prominence: float
    has_parts: bool  # A record goes on in the siblings of its row.
    is_labelled: bool  # Each row is a label and its value, so that together they are one record.
    has_links_or_items: bool  # The rows are more than paragraphs.

    def elements(self, repeats: Repeats) -> list[Element]:
        """Gives the rows and their parts."""
        members = frozenset(self.group.rows)
        parts = [part for row in members for part in repeats.parts(row, members)] if self.has_parts else []
        return [repeats.document.elements[number] for number in (*self.group.rows, *parts)]


class _Reader:
    """Reads the slots of one record. Of a list inside it, only the first item counts."""

    def __init__(self, repeats: Repeats) -> None:
        self._repeats = repeats
        self._left = _MOST_ELEMENTS
        self.slots: dict[Slot, str] = {}

    def read(self, element: Element, path: Slot) -> None:
        self._left -= 1
        if self._left < 0 or element.tag in _SKIPPED:
            return
        if label := _label_of(element):
            path = (*path, label)
        if element.tag == "a" and element.get("href", "#")[:1] != "#":
            self.slots.setdefault((*path, _LINK), element.get("href"))
        elif element.tag == "img":
            self.slots.setdefault((*path, _IMAGE), element.get("data-src") or element.get("src", ""))
        texts = [
            text
            for text in (element.text, *(child.tail for child in element[:30]))
            if text and not text.isspace()
        ]
        for place, text in enumerate(filter(re.compile(r"\w").search, texts[:3])):
            self.slots.setdefault((*path, place), text.strip())
        seen: Counter[str] = Counter()
        for child in element[:40]:
            if isinstance(child.tag, str):
                self.read(
                    child, path if child.tag in _LOOKS and not texts else (*path, self.step(child, seen))
                )

    def step(self, element: Element, seen: Counter[str]) -> object:
        """Cells and plain values are told apart by their order, and the items of a list are not."""
        tag = "td" if element.tag == "th" else element.tag
        count = self._repeats.piece_counts[self._repeats.document.numbers[element]]
        if tag == "td" or (count == 1 and tag not in _ITEMS and element.find(".//a") is None):
            seen[tag] += 1
            return tag, min(seen[tag], 30 if tag == "td" else 6)
        return tag


def _label_of(element: Element) -> str | None:
    """Gives the label of a table's row that has only a label and a value."""
    if element.tag != "tr" or len(cells := element.findall("*")) != 2 or cells[0].find(".//a") is not None:
        return None
    text = "".join(cells[0].itertext()).strip()
    is_label = 0 < len(text) < 40 and not re.search(r"\d", text) and (text.endswith(":") or is_bold(cells[0]))
    return text if is_label else None


def _weight(slot: Slot, values: list[str], count: int) -> float:
    if len(values) < 0.3 * count:
        return 0.0
    distinct = len(set(values))
    variety = (
        1.0 if distinct > 0.4 * len(values) and (distinct > 1 or count == 1) else 0.5 if distinct > 1 else 0.1
    )
    return variety * (0.5 if slot[-1] == _LINK else 0.3 if slot[-1] == _IMAGE else 1.0)


def _are_cells(repeats: Repeats, group: Group, values: float) -> bool:
    """Tells whether the rows are single values of which each parent has equally many, as in a grid's rows."""
    document = repeats.document
    sizes = Counter(Counter(document.parents[row] for row in group.rows).values())
    size, parents = sizes.most_common(1)[0]
    if document.elements[group.rows[0]].tag == "td":
        return values < 2.5 or size == 1
    return values < 1.7 and size > 1 and parents > 2 and parents > 0.6 * sizes.total()


def _has_parts(repeats: Repeats, group: Group, parts: list[list[int]]) -> bool:
    """Tells whether most rows are followed by siblings that belong to them, as `dd` follows `dt`."""
    document = repeats.document
    first = document.elements[group.rows[0]]
    filled = [[part for part in each if repeats.piece_counts[part]] for each in parts]
    if first.tag in ("td", "dd") or sum(map(bool, filled)) < max(2, 0.5 * len(parts)):
        return False
    if len({document.parents[row] for row in group.rows}) == len(group.rows):
        return False  # Each has a parent of its own, which is the record.
    if re.fullmatch(r"h\d|dt", first.tag) or len(filled[-1]) >= max(len(filled[0]), 1):
        return True
    # If the list opens with what seems to close a record, then that is what starts one.
    before = document.previous[group.rows[0]]
    while before >= 0 and not repeats.piece_counts[before]:
        before = document.previous[before]
    closing = {_sort(document.elements[each[-1]]) for each in filled if each}
    return before < 0 or _sort(document.elements[before]) not in closing


def _sort(element: Element) -> object:
    return element.tag, element.get("class"), tuple(child.tag for child in element[:3])


def _record(repeats: Repeats, row: int, parts: list[int]) -> dict[Slot, str]:
    elements = repeats.document.elements
    reader = _Reader(repeats)
    reader.read(elements[row], ())
    seen: Counter[str] = Counter()
    for part in parts:
        reader.read(elements[part], ("beside", reader.step(elements[part], seen)))
    if (elements[row].tail or "").strip():
        reader.slots["beside", 0] = elements[row].tail.strip()
    return reader.slots


def weigh(repeats: Repeats, group: Group) -> Candidate:
    document = repeats.document
    sample = spread(group.rows, _SAMPLE)
    members = frozenset(group.rows)
    parts = [repeats.parts(row, members) for row in sample]
    has_parts = _has_parts(repeats, group, parts)
    records = [
        _record(repeats, row, each if has_parts else []) for row, each in zip(sample, parts, strict=True)
    ]
    first = document.elements[group.rows[0]]
    table = repeats.tables.get(first)
    has_headers = bool(table and len(table.headers) > 1)
    labelled = sum(bool(_label_of(document.elements[row])) for row in sample) > 0.7 * len(sample)
    if labelled and has_headers:
        records = [{slot[1:]: value for slot, value in record.items()} for record in records]
    columns = defaultdict(list)
    for record in records:
        for slot, value in record.items():
            columns[slot].append(value)
    weights = {slot: _weight(slot, values, len(records)) for slot, values in columns.items()}
    usual = sum(weight * len(columns[slot]) / len(records) for slot, weight in weights.items())
    widths = Counter(len(document.elements[row].findall("*")) for row in sample)
    width = table.width if table and table.headers else widths.most_common(1)[0][0]
    worths = []
    for row, record in zip(sample, records, strict=True):
        is_row = table and not has_parts and _is_full_row(repeats, row, width)
        worths.append(_worth(record, weights, 0 if is_row else usual))
    prominence = mean(repeats.prominence[row] for row in sample)
    worth = len(group.rows) * mean(worths) * prominence
    worth *= 1.5 if has_headers else 1.1 if table else 1
    worth *= 0.98 if group.test else 1
    if _are_cells(repeats, group, usual):
        worth *= 0.2
    if any(map(document.holds, group.rows, group.rows[1:])):
        worth *= 0.4
    is_term = first.tag == "dt" and usual < 2.3 and len(group.rows) < 25
    is_labelled = (labelled and not has_headers) or is_term
    has_links = any(
        slot[-1] == _LINK and len(values) > 0.7 * len(records) for slot, values in columns.items()
    )
    is_listed = has_links or first.tag in ("li", "tr") or bool(markup_name(first))
    if first.tag == "p" and not is_listed:
        worth *= 0.3
    return Candidate(group, worth, usual, prominence, has_parts, is_labelled, is_listed)


def _is_full_row(repeats: Repeats, row: int, width: int) -> bool:
    """A row with all the cells of a table belongs to it, however many of them are empty."""
    element = repeats.document.elements[row]
    table = repeats.tables.get(element)
    cells = set(table.grid.rows[element].values()) if table else set()
    return len(cells) == width > 2 or bool(table and table.headers and len(cells) == width)


def _worth(record: dict[Slot, str], weights: dict[Slot, float], usual: float) -> float:
    """A record that lacks most of the usual values is a stranger, and counts against the group."""
    values = sum(weights[slot] for slot in record)
    if values < 0.4 * usual:
        return -0.25 * float(min(usual, 8) ** 0.75)
    length = sum(
        len(text) for slot, text in record.items() if weights[slot] >= 0.5 and slot[-1] not in (_LINK, _IMAGE)
    )
    shape = max(min(values, 10) - 0.9, 0.1) ** 0.75
    return float(shape * min(max(length, 5), 80) ** 0.5 / 6)
