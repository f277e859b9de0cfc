"""Learns which values stand side by side with nothing but their order to tell them apart, and which may be missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ...content.markup import Element
from ...content.sorts import (
    FIGURES,
    LINK,
    OPTIONAL,
    TEXT,
    Line,
    are_marked,
    placed,
    sort_of,
    text_of,
    traits_by_place,
)
from ...lang.templates.selectors import Match
from .columns import Column
from .leaf_selectors import below, like_step
from .selector import Selector
from .steps import POSITION

_MOST_PLACES = 12
_WORDED = (TEXT, FIGURES, LINK)


@dataclass
class Lineup:
    sorts: list[str]
    optional: set[int]
    is_marked: bool  # A unit or an icon tells each place from the others.

    def path(self, elements: str, place: int) -> str:
        sorts = (sort + OPTIONAL if each in self.optional else sort for each, sort in enumerate(self.sorts))
        return f"nth-value({elements}, {place + 1}, '{' '.join(sorts)}')"

    @property
    def is_unsure(self) -> bool:
        """Tells whether a value may be missing beside one that is of the same sort."""
        return not self.is_marked and any(
            self.sorts[place] == self.sorts[place + 1] and self.optional & {place, place + 1}
            for place in range(len(self.sorts) - 1)
        )


class Lineups:
    """Writes paths within these rows."""

    def __init__(self, rows: Sequence[Match]) -> None:
        self._rows = rows
        self._known: dict[str, Lineup | None] = {}
        self.unsure: set[Selector] = set()

    def selector(self, row: Match, root: Element, scope: str, element: Element) -> Selector | None:
        """Gives the path from the row to the element, if a lineup decides one of its steps."""
        path = scope
        used = []
        for each in below(root, element)[::-1]:
            path = "/".join(filter(None, [path, like_step(each)]))
            lineup = None if each.tag in ("td", "tr") else self._lineup(path)
            if lineup:
                paths = [lineup.path(path, place) for place in range(len(lineup.sorts))]
                used.append(lineup)
            else:
                count = len(_elements(path, row))
                paths = [f"{path}[{place + 1}]" for place in range(count)] if count > 1 else [path]
            path = next((way for way in paths if _elements(way, row) == [each]), "")
            if not path:
                return None
        selector = Selector("xpath", path, POSITION - 1)
        if any(lineup.is_unsure for lineup in used):
            self.unsure.add(selector)
        return selector if used else None

    def _lineup(self, path: str) -> Lineup | None:
        if path not in self._known:
            self._known[path] = _lineup_of([_elements(path, row) for row in self._rows])
        return self._known[path]


def line_columns(path: str, rows: Sequence[Match]) -> list[Column]:
    """Gives a column for each line between the breaks of an element, such as a street, a number and a town."""
    texts = f"{path}[br]/text()[normalize-space()]".replace(".[br]", "self::*[br]")
    lines = [Selector("xpath", texts, 0).texts(row, True) for row in rows]
    lineup = _lineup_of(lines)
    are_lines = 2 * sum(map(bool, lines)) > len(rows) and all(
        len(text) < 100 for each in lines for text in each
    )
    if not (lineup and are_lines):
        return []
    return [
        Column(
            name_of_sort(sort), Selector("xpath", lineup.path(texts, place), 0), is_unsure=lineup.is_unsure
        )
        for place, sort in enumerate(lineup.sorts)
    ]


def name_of_sort(sort: str) -> str:
    return sort if sort in ("email", "phone", "date") else ""


def _elements(path: str, row: Match) -> list[Element]:
    return [match.element for match in Selector("xpath", path, 0).matches(row)]


def _lineup_of(lines: Sequence[Line]) -> Lineup | None:
    """Gives None where a position does as well, and for like items, such as tags or paragraphs."""
    lines = [line for line in lines if line]
    counts = set(map(len, lines))
    if not lines or not 1 < max(counts) <= _MOST_PLACES:
        return None
    full = [line for line in lines if len(line) == max(counts)]
    sorts = _sorts_in([tuple(map(sort_of, line)) for line in full])
    known = traits_by_place(full) if len(sorts) == max(counts) else []
    is_marked = are_marked(known, len(full)) and getattr(lines[0][0], "tag", "") != "a"
    if not is_marked and _are_like_items(sorts, max(counts) - min(counts), lines[0][0]):
        return None
    lacking: Counter[int] = Counter()
    for line in lines:
        if len(line) < len(sorts):
            lacking.update(set(range(len(sorts))) - set(placed(line, sorts, known)))
    # A few odd values must not make it seem that any place may be empty.
    most = max(lacking.values(), default=0)
    return Lineup(sorts, {place for place, count in lacking.items() if 3 * count >= most}, is_marked)


def _are_like_items(sorts: Sequence[str], most_missing: int, first: Element | str) -> bool:
    """Tells whether values are like items.

    Of other plain texts, a single one may be missing, if only on a later page.
    """
    if len(set(sorts)) > 1:
        return set(sorts) <= {TEXT, FIGURES} and most_missing > 2
    is_item = getattr(first, "tag", "") in ("a", "li") or not (most_missing or text_of(first))
    return most_missing > 1 or sorts[0] != TEXT or is_item


def _sorts_in(lines: Sequence[tuple[str, ...]]) -> list[str]:
    """Gives the sort of each place. If two values never come together, no line has all places."""
    usual, *others = [line for line, _ in Counter(lines).most_common(4)]
    for other in others:
        steps = SequenceMatcher(None, usual, other, autojunk=False).get_opcodes()
        moved = [sort for step, a, b, c, _ in steps if step == "equal" and a != c for sort in usual[a:b]]
        if set(moved) - set(_WORDED):
            return [
                sort
                for step, a, b, c, d in steps
                for sort in (usual[a:b] if step == "equal" else usual[a:b] + other[c:d])
            ]
    commonest = (Counter(column).most_common(1)[0] for column in zip(*lines, strict=True))
    return [sort if count >= 0.6 * len(lines) else TEXT for sort, count in commonest]
