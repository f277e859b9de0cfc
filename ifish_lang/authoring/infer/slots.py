"""Reads a record roughly, as the values at its places, so that groups of elements can be compared quickly."""

from __future__ import annotations

import re
from collections import Counter

from ...content.markup import HIDDEN, Element
from .leaves import is_title_button
from .names import markup_name
from .repeats import Repeats
from .tables import is_bold

_MOST_ELEMENTS = 150  # No more than these are read in a row.
_LOOKS = frozenset("font b strong i em u small big center nobr".split())
_ITEMS = frozenset("li tr a article dt dd option".split())
_SKIPPED = HIDDEN | {"svg", "select", "button"}
LINK = "@href"
IMAGE = "@src"
Slot = tuple[object, ...]  # This is a place in a record, by the tags that lead to it.


class _Reader:
    """Reads the slots of one record. Of a list inside it, only the first item counts."""

    def __init__(self, repeats: Repeats) -> None:
        self._repeats = repeats
        self._left = _MOST_ELEMENTS
        self.slots: dict[Slot, str] = {}

    def read(self, element: Element, path: Slot) -> None:
        self._left -= 1
        if self._left < 0 or (element.tag in _SKIPPED and not is_title_button(element)):
            return
        if label := label_of(element):
            path = (*path, label)
        if element.tag == "a" and element.get("href", "#")[:1] != "#":
            self.slots.setdefault((*path, LINK), element.get("href"))
        elif element.tag == "img":
            self.slots.setdefault((*path, IMAGE), element.get("data-src") or element.get("src", ""))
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
        if tag == "li" and (name := markup_name(element)):
            return tag, name
        if tag == "td" and self._is_card(element):
            return tag
        if tag == "td" or (count == 1 and tag not in _ITEMS and element.find(".//a") is None):
            seen[tag] += 1
            return tag, min(seen[tag], 30 if tag == "td" else 6)
        return tag

    def _is_card(self, cell: Element) -> bool:
        """Tells whether a table only lays out like records, one in each cell."""
        repeats = self._repeats
        table = repeats.tables.get(cell.getparent())
        if table is None or table.headers or cell.find(".//a") is None:
            return False
        counts = {
            each: repeats.piece_counts[repeats.document.numbers[each]]
            for each in cell.getparent().findall("td")
        }
        filled = [each for each, count in counts.items() if count]
        are_rich = all(counts[each] > 1 and each.find(".//a") is not None for each in filled)
        return are_rich and len({(each[0].tag, each.get("class")) for each in filled}) == 1


def label_of(element: Element) -> str | None:
    """Gives the label of a table's row that has only a label and a value."""
    if element.tag != "tr" or len(cells := element.findall("*")) != 2 or cells[0].find(".//a") is not None:
        return None
    text = "".join(cells[0].itertext()).strip()
    is_label = 0 < len(text) < 40 and not re.search(r"\d", text) and (text.endswith(":") or is_bold(cells[0]))
    return text if is_label else None


def slots_of(repeats: Repeats, row: int, parts: list[int]) -> dict[Slot, str]:
    elements = repeats.document.elements
    reader = _Reader(repeats)
    reader.read(elements[row], ())
    seen: Counter[str] = Counter()
    for part in parts:
        reader.read(elements[part], ("beside", reader.step(elements[part], seen)))
    tails = [tail for number in (row, *parts) if re.search(r"\w", tail := elements[number].tail or "")]
    reader.slots |= {("beside", place): tail.strip() for place, tail in enumerate(tails[:3])}
    return reader.slots
