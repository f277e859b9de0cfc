"""Indexes a page or an XML document, so that finding a text or trying a selector takes no walk over it."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...content import urls
from ...content.markup import HIDDEN, Tree, fold, visible_text
from ...content.sales import is_money
from .steps import steps_of
from .texts import key, patterns_for

Path = tuple[str, ...]  # It has steps with a combinator between each two.
ASIDE = 3.0  # It is the cost of a place that only repeats a value.
MOST_SPOTS = 24  # One value has at most so many.
_OCCURRENCES = 2000
_ATTRIBUTES = {
    "content": 1.5,
    "href": 0.0,
    "src": 0.0,
    "datetime": 0.0,
    "value": 2.0,
    "alt": 4.0,
    "title": 4.0,
}
_ASIDE = ("nav", "footer", "aside", "noscript", "option", "button", "svg")


class Spot(NamedTuple):
    """Holds where a value is."""

    element: int
    suffix: str = ""  # `::text` or `::attr(name)`
    pattern: str | None = None  # It is set for a value that is only a part of that text.
    cost: float = 0.0
    before: str = ""  # It is the text before such a part.


class Piece(NamedTuple):
    """Holds a text between two tags."""

    start: int
    key: str
    element: int


class Document:
    """Elements go by their numbers in document order. `flat` is the key of all visible text."""

    def __init__(self, tree: Tree) -> None:
        from lxml import etree

        self.tree = tree
        self.elements = list(tree.root.iter(etree.Element))
        self.numbers = {element: number for number, element in enumerate(self.elements)}
        count = len(self.elements)
        self.parents = [-1] * count
        self.previous = [-1] * count
        self.last = [0] * count
        self.starts = [0] * count
        self.ends = [0] * count
        self.pieces: list[Piece] = []
        self._read()
        self.flat = "".join(piece.key for piece in self.pieces)
        self._piece_starts = [piece.start for piece in self.pieces]
        self._matches: dict[Path, list[int]] = {}
        self._texts: dict[tuple[int, str], str] = {}

    def _read(self) -> None:
        from lxml import etree

        length = 0
        latest = -1
        closed = -1
        hidden = 0
        open_now = [-1]
        for event, node in etree.iterwalk(self.tree.root, events=("start", "end", "comment", "pi")):
            is_hidden = (
                self.tree.is_html and event in ("start", "end") and node.tag in HIDDEN and node.tag != "head"
            )
            if event == "start":
                latest += 1
                self.parents[latest] = open_now[-1]
                self.previous[latest] = closed
                self.starts[latest] = length
                open_now.append(latest)
                closed = -1
                if is_hidden:
                    hidden += 1
            elif event == "end":
                closed = open_now.pop()
                if is_hidden:
                    hidden -= 1
                self.last[closed] = latest
                self.ends[closed] = length
            text = node.text if event == "start" else node.tail
            if text and not hidden and not text.isspace() and (piece := key(text)):
                self.pieces.append(Piece(length, piece, open_now[-1]))
                length += len(piece)

    @cached_property
    def steps(self) -> list[dict[str, float]]:
        known: dict[object, dict[str, float]] = {}
        found = []
        for element in self.elements:
            if (shape := (element.tag, *element.items())) not in known:
                known[shape] = steps_of(element, self.tree.is_html)
            found.append(known[shape])
        return found

    @cached_property
    def _by_step(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, steps in enumerate(self.steps):
            for step in steps:
                index[step].append(number)
        return index

    @cached_property
    def positions(self) -> list[int]:
        """Returns each element's position, as `:nth-child` counts."""
        positions: list[int] = []
        for previous in self.previous:
            positions.append(1 if previous < 0 else positions[previous] + 1)
        return positions

    def ancestors(self, number: int) -> Iterator[int]:
        while (number := self.parents[number]) >= 0:
            yield number

    def holds(self, outer: int, inner: int) -> bool:
        return outer <= inner <= self.last[outer]

    def length(self, number: int) -> int:
        """Counts the characters of its text, without spaces."""
        return self.ends[number] - self.starts[number]

    def following(self, number: int) -> int | None:
        """Returns the element's next sibling."""
        after = self.last[number] + 1
        return after if after < len(self.elements) and self.previous[after] == number else None

    def matches(self, path: Path) -> list[int]:
        if path not in self._matches:
            self._matches[path] = self._match(path)
        return self._matches[path]

    def _match(self, path: Path) -> list[int]:
        if len(path) == 1:
            step, _, position = path[0].partition(":nth-child(")
            found = self._by_step.get(step, [])
            return [n for n in found if self.positions[n] == int(position[:-1])] if position else found
        outer = self.matches(path[:-2])
        inner = self.matches(path[-1:])
        if path[-2] != " ":
            wanted = set(outer)
            relatives = self.parents if path[-2] == " > " else self.previous
            return [number for number in inner if relatives[number] in wanted]
        found = []
        reached = -1
        for number in outer:
            if number > reached:
                reached = self.last[number]
                found += inner[bisect_right(inner, number) : bisect_right(inner, reached)]
        return found

    def key_at(self, number: int, suffix: str = "") -> str:
        return (
            key(self.text_at(number, suffix))
            if suffix
            else self.flat[self.starts[number] : self.ends[number]]
        )

    def text_at(self, number: int, suffix: str = "") -> str:
        if (number, suffix) not in self._texts:
            element = self.elements[number]
            name = suffix[len("::attr(") : -1]
            if not suffix:
                text = visible_text(element, self.tree.is_html)
            elif suffix == "::text":
                text = next(filter(None, map(fold, element.xpath("text()"))), "")
            else:
                text = fold(element.get(name, ""))
                if text and name in ("href", "src") and self.tree.base:
                    text = urls.resolve(text, self.tree.base) or text
            self._texts[number, suffix] = text
        return self._texts[number, suffix]

    def piece_at(self, offset: int) -> int:
        return bisect_right(self._piece_starts, offset) - 1

    def _aside_cost(self, number: int) -> float:
        """Returns the extra cost of a menu, a teaser or the title, where a page only repeats its values."""
        for each in (number, *self.ancestors(number)) if self.tree.is_html else ():
            element = self.elements[each]
            names = f"{element.get('class')} {element.get('id')}".lower() if element.tag != "body" else ""
            if element.tag in (*_ASIDE, "title") or "crumb" in names or element.get("hidden") is not None:
                return ASIDE
        return 0.0

    def spots(self, wanted: str, in_part: bool = False) -> list[Spot]:
        """Returns where the value with this key is.

        A part of a text counts only if no whole text is it, or `in_part`.
        """
        whole = []
        holders = []
        at = -1
        for _ in range(_OCCURRENCES):
            if (at := self.flat.find(wanted, at + 1)) < 0:
                break
            number = self.pieces[self.piece_at(at)].element
            end = at + len(wanted)
            while self.ends[number] < end:
                number = self.parents[number]
            if (self.starts[number], self.ends[number]) != (at, end):
                holders.append(number)
            while number >= 0 and (self.starts[number], self.ends[number]) == (at, end):
                whole.append(Spot(number, cost=self._aside_cost(number)))
                number = self.parents[number]
        found = whole + self._in_attributes(wanted)
        if in_part or not any(spot.cost == 0 for spot in found):
            parts = (spot for number in dict.fromkeys(holders) for spot in self._parts_of(number, wanted))
            found += islice(parts, 3 * MOST_SPOTS)
        return sorted(found, key=lambda spot: spot.cost)

    def _parts_of(self, number: int, wanted: str) -> Iterator[Spot]:
        cost = self._aside_cost(number) + 0.5
        rest = self.ends[number] - self.starts[number] - len(wanted)
        # A price is taken from its element, whose markup shows what is struck out.
        if key(self.elements[number].text or "") == wanted and not is_money(wanted):
            yield Spot(number, "::text", None, cost)
        elif rest < 2000:
            before, patterns = patterns_for(self.text_at(number), wanted)
            for rank, pattern in enumerate(patterns):
                yield Spot(number, "", pattern, cost + 0.5 + min(rest / 25, 4) + rank / 10, before)

    @cached_property
    def _attributes(self) -> dict[str, list[tuple[int, str]]]:
        index = defaultdict(list)
        for number, element in enumerate(self.elements):
            for name, value in element.items():
                is_data = name.startswith("data-") or not self.tree.is_html
                if (name in _ATTRIBUTES or is_data) and len(value) < 2000 and name[0] != "{":
                    index[key(value)].append((number, name))
        return index

    def _in_attributes(self, wanted: str) -> list[Spot]:
        found = self._attributes.get(wanted, [])
        if "://" in wanted:  # The value may be a link as the browser shows it, however the page writes it.
            links = (
                (n, name) for n, e in enumerate(self.elements) for name in ("href", "src") if e.get(name)
            )
            found = found + [(n, name) for n, name in links if self.key_at(n, f"::attr({name})") == wanted]
        return [
            Spot(number, f"::attr({name})", None, _ATTRIBUTES.get(name, 2.5 if self.tree.is_html else 0.5))
            for number, name in dict.fromkeys(found)
        ]
