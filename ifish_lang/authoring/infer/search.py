"""Searches a reply for the selectors that give example values. It does no I/O.

It lists the selectors that lead to each place of a value, keeps those that give all the examples, and ranks
them by cost. Where two examples stand for a list, the selectors also vote on what else belongs to it.
"""

from __future__ import annotations

import difflib
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from operator import itemgetter

from ...lang.templates.selectors import Match, Reply, xpath_selector
from .document import ASIDE, MOST_SPOTS, Document, Spot
from .elements import cells_of, column_paths, has_spans, labelled_paths, name_of, paths_to, rows_below
from .paths import Data, data_in
from .selector import Rows, Selector
from .texts import key, keys_of

_PLAUSIBLE = 4.0  # It is the cost of a selector that needs no second opinion.
_VOTERS = 12  # So many different results have a say.
_ROW_LEVELS = 8
_ROW_SELECTORS = 6
_ROW_SAMPLE = 40
_NEXT_SIBLINGS = 3  # So many may hold fields of a row, as `dd` does for `dt`.


class Search:
    def __init__(self, reply: Reply, margin: float = 3.0) -> None:
        """Raises Failure for an unreadable reply. Selectors that cost `margin` more than the best are left out."""
        self._margin = margin
        looks_like_json = reply.format == "text" and reply.text.lstrip()[:1] in ("{", "[")
        tree = None if looks_like_json else reply.tree()
        self.document = Document(tree) if tree else None
        self._own = [Data([reply.data()])] if reply.structured or looks_like_json else []
        self._spots: dict[str, list[Spot]] = {}

    @cached_property
    def data(self) -> list[Data]:
        return data_in(self.document) if self.document else self._own

    def spots(self, wanted: str) -> list[Spot]:
        if wanted not in self._spots:
            self._spots[wanted] = self.document.spots(wanted) if self.document else []
        return self._spots[wanted]

    def find(self, value: str) -> str | None:
        """Returns the key under which the reply has the value."""
        return next(filter(self.has, keys_of(value)), None)

    def has(self, wanted: str) -> bool:
        return bool(self.spots(wanted) or any(data.places(wanted, True) for data in self.data))

    def closest(self, value: str) -> str | None:
        texts: dict[str, Callable[[], str]] = {}
        for data in self.data:
            for text, routes in data.leaves.items():
                texts[text] = lambda data=data, route=routes[0]: data.text(data.at(route))  # type: ignore[misc]
        if document := self.document:
            for number in dict.fromkeys(piece.element for piece in document.pieces):
                if document.ends[number] - document.starts[number] < 3 * len(value) + 20:
                    texts[document.key_at(number)] = lambda number=number: document.text_at(number)  # type: ignore[misc]
        close = difflib.get_close_matches(key(value)[:500], list(texts), 1, 0.6)
        return texts[close[0]]() if close else None

    # Values

    def selectors(
        self, wanted: Sequence[str], many: bool, at: Sequence[Spot] | None = None
    ) -> list[Selector]:
        """Returns the selectors for the values with these keys, the best first.

        A single value must be the first match.
        """
        spots = self.spots(wanted[0])[:MOST_SPOTS] if at is None else at
        fitting = self._in_tree(spots, many, wanted)
        for selector in (s for data in self.data for s in data.selectors(wanted[0], many, in_part=not spots)):
            if set(wanted) <= set(selector.found[: None if many else 1]):
                fitting.append(
                    selector if many else replace(selector, cost=selector.cost + _doubt(selector.found))
                )
        return (
            _voted(_cheapest(fitting + self._unions(wanted, fitting)), wanted) if many else _cheapest(fitting)
        )

    def _unions(self, wanted: Sequence[str], fitting: Sequence[Selector]) -> list[Selector]:
        """Returns unions for examples of several sorts, such as headings and items, with a selector for each sort."""
        document = self.document
        places = [self.spots(value)[:MOST_SPOTS] for value in wanted]
        if not (document and all(places)) or any(selector.cost < _PLAUSIBLE for selector in fitting):
            return []
        blocks = [
            next(
                n
                for n in document.ancestors(spot.element)
                if all(_has(document, n, other) for other in places)
            )
            for spot in places[0]
            if spot.element
        ]
        block = max(
            blocks, key=lambda number: (sum(1 for _ in document.ancestors(number)), -number), default=0
        )
        parts: list[Selector] = []
        for value, spots in zip(wanted, places, strict=True):
            if not any(value in part.found for part in parts):
                inside = [spot for spot in spots if document.holds(block, spot.element) and not spot.pattern]
                found = self._in_tree(inside, True, [value], block)
                parts += _cheapest(each for each in found if each.language == "css")[:1]
        keys = tuple(text for part in parts for text in part.found)
        if len(parts) < 2 or not set(wanted) <= set(keys):
            return []
        cost = sum(part.cost for part in parts) / len(parts) + 2 * (len(parts) - 1)
        return [Selector("css", ", ".join(part.expression for part in parts), cost, keys)]

    def _keys(self, numbers: Sequence[int], spot: Spot) -> tuple[str, ...]:
        document = self.document
        assert document
        if spot.pattern:
            found = (re.search(spot.pattern, document.text_at(number, spot.suffix)) for number in numbers)
            return tuple(key(match[1]) if match else "" for match in found)
        if spot.suffix:  # An element without it gives no match.
            return tuple(filter(None, (document.key_at(number, spot.suffix) for number in numbers)))
        return tuple(document.key_at(number) for number in numbers)

    def _by_xpath(self, path: str, within: int = -1) -> list[int]:
        document = self.document
        assert document
        subject = Match(document.elements[max(within, 0)], document.tree)
        return [document.numbers[match.element] for match in xpath_selector(path, {})(subject)]

    def _routes(
        self, spot: Spot, many: bool, limit: Callable[[], float] = lambda: math.inf
    ) -> Iterator[tuple[Selector, list[int]]]:
        """Yields each selector that leads to the spot within a cost, with the elements that it matches."""
        document = self.document
        assert document
        if spot.cost > limit():
            return
        for xpath, cost in labelled_paths(document, spot, many):
            yield _xpath(xpath, cost, spot), self._by_xpath(xpath)
        for path, cost in sorted(paths_to(document, spot.element), key=itemgetter(1)):
            if cost + spot.cost > limit():
                return
            yield _css("".join(path), cost, spot), document.matches(path)

    def _in_tree(
        self, spots: Sequence[Spot], many: bool, wanted: Sequence[str], block: int = 0
    ) -> list[Selector]:
        """Returns the selectors that fit, and cost not much more than the best."""
        best = math.inf
        fitting = []
        for spot in spots:
            for selector in self._at(spot, many, wanted, block, lambda: best + self._margin):  # noqa: B023
                best = min(best, selector.cost)
                fitting.append(selector)
        return fitting

    def _at(
        self, spot: Spot, many: bool, wanted: Sequence[str], block: int, limit: Callable[[], float]
    ) -> Iterator[Selector]:
        examples = [spot.element, *(other.element for value in wanted[1:] for other in self.spots(value))]
        results: dict[tuple[int, ...], tuple[tuple[str, ...], float | None]] = {}
        for selector, numbers in self._routes(spot, many, limit):
            if (matched := tuple(numbers if many else numbers[:20])) not in results:
                found = self._keys(matched, spot)
                more = None
                if many and set(wanted) <= set(found):
                    more = self._unlikeness(matched, examples) + self._distance(matched, block)
                elif not many and found[:1] == (wanted[0],):
                    more = _doubt(found)
                results[matched] = found, more
            found, more = results[matched]
            if more is not None:
                yield replace(selector, found=found, cost=selector.cost + more)

    @cached_property
    def _kinds(self) -> list[int]:
        """Returns numbers that are equal for elements with the same tags and main classes from the root down."""
        document = self.document
        assert document
        names: dict[object, int] = {}
        kinds: list[int] = []
        for element, parent, steps in zip(document.elements, document.parents, document.steps, strict=True):
            name = next((step for step, cost in steps.items() if step[0] == "." and cost < 2), None)
            header = "".join(element.xpath("*/tr[1]/th//text()")) if element.tag == "table" else None
            kinds.append(
                names.setdefault(
                    (kinds[parent] if parent >= 0 else -1, element.tag, name, header), len(names)
                )
            )
        return kinds

    def _distance(self, numbers: Sequence[int], block: int) -> float:
        """Returns the steps up from the block to an element that holds them all."""
        document = self.document
        assert document
        around = enumerate((block, *document.ancestors(block)))
        return next(
            n for n, each in around if document.holds(each, numbers[0]) and document.holds(each, numbers[-1])
        )

    def _unlikeness(self, numbers: Sequence[int], examples: Sequence[int]) -> float:
        """Returns how unlike a list the elements are, whose items stand in like places and hold no other."""
        assert self.document
        kinds = self._kinds
        holds = self.document.holds
        known = {kinds[example] for example in examples}
        strangers = sum(kinds[number] not in known for number in numbers)
        is_nested = any(map(holds, numbers, numbers[1:]))
        return 1.0 * (strangers > 0) + 5 * strangers / len(numbers) + 2.0 * is_nested

    # Records

    def rows(self, record: Mapping[str, Sequence[str]], several: bool = True) -> list[Rows]:
        """Returns selectors for records like this one, the best first. A field that has more than one key is a list."""
        in_tree = list(self._rows_in_tree(record, several, False)) if self.document else []
        if self.document and several and all(len(rows.selector.found) < 3 for rows in in_tree):
            in_tree += self._rows_in_tree(record, several, True)
        found = in_tree + [rows for data in self.data for rows in data.rows(record, several, not in_tree)]
        most = max((len(rows.selector.found) for rows in found), default=0)
        for rows in found:
            count = len(rows.selector.found)
            rows.cost += (2.5 * (1 - count / most) + 20 * (count < 2)) if several else 2.0 * (count > 1)
        return sorted(found, key=lambda rows: rows.cost)

    def _rows_in_tree(
        self, record: Mapping[str, Sequence[str]], several: bool, in_part: bool
    ) -> Iterator[Rows]:
        document = self.document
        assert document
        spots = {
            name: sorted(document.spots(values[0], in_part), key=lambda spot: spot.element)
            for name, values in record.items()
        }
        rarest = min(spots.values(), key=len)[:MOST_SPOTS]
        holders = (islice((spot.element, *document.ancestors(spot.element)), _ROW_LEVELS) for spot in rarest)
        candidates = dict.fromkeys(number for chain in holders for number in chain)
        candidates |= dict.fromkeys(p for number in candidates if (p := document.previous[number]) >= 0)
        candidates |= dict.fromkeys(row for number in candidates for row in rows_below(document, number))
        for row in candidates:
            parts = self._parts(row)
            ranges = [(cell, document.last[cell]) for cell in cells_of(document, row).values() if cell < row]
            ranges.append((row, document.last[parts[-1]]))
            near = {
                name: [spot for first, last in ranges for spot in _between(found, first, last)][:4]
                for name, found in spots.items()
            }
            if all(near.values()) and any(document.holds(row, found[0].element) for found in near.values()):
                yield from self._rows_like(row, near, record, several)

    def _parts(self, row: int) -> list[int]:
        """Returns the row, and the siblings after it that are of another sort."""
        document = self.document
        assert document
        parts = [row]
        sort = (document.elements[row].tag, document.elements[row].get("class"))
        while len(parts) <= _NEXT_SIBLINGS and (after := document.following(parts[-1])):
            if (document.elements[after].tag, document.elements[after].get("class")) == sort:
                break
            parts.append(after)
        return parts

    def _rows_like(
        self,
        row: int,
        spots: Mapping[str, Sequence[Spot]],
        record: Mapping[str, Sequence[str]],
        several: bool,
    ) -> Iterator[Rows]:
        choices = {
            name: [choice for spot in found for choice in self._within(row, spot, record[name])]
            for name, found in spots.items()
        }
        if not all(choices.values()):
            return
        by_result: dict[tuple[int, ...], list[Selector]] = defaultdict(list)
        for selector, numbers in self._routes(Spot(row), several):
            if row in numbers:
                by_result[tuple(numbers)].append(selector)
        best = [
            (min(found, key=lambda selector: selector.cost), list(numbers), self._unlikeness(numbers, [row]))
            for numbers, found in by_result.items()
            if len(numbers) > 1 or not several or len(by_result) == 1
        ]
        for selector, numbers, unlikeness in sorted(best, key=lambda each: each[0].cost + each[2])[
            :_ROW_SELECTORS
        ]:
            sample = numbers[:: len(numbers) // _ROW_SAMPLE + 1]
            fields = {name: _filling(found, sample, len(record[name]) > 1) for name, found in choices.items()}
            complete = sum(map(all, zip(*(found[0].found for found in fields.values()), strict=True)))
            alike = sum(self._kinds[number] == self._kinds[row] for number in numbers)
            counted = replace(selector, found=("",) * max(1, alike * complete // len(sample)))
            cost = selector.cost + unlikeness + sum(found[0].cost for found in fields.values()) / len(fields)
            yield Rows(counted, fields, cost)

    def fields_like(self, row: Match, sample: Sequence[Match], wanted: Sequence[str]) -> list[Selector]:
        """Gives the selectors for the values with these keys in a row, by how well they do in a sample of rows."""
        document = self.document
        assert document
        number = document.numbers[row.element]
        last = document.last[self._parts(number)[-1]]
        spots = [spot for spot in self.spots(wanted[0]) if number <= spot.element <= last]
        choices = [choice for spot in spots[:4] for choice in self._within(number, spot, wanted)]
        return _filling(choices, [document.numbers[each.element] for each in sample], len(wanted) > 1)

    def _within(self, row: int, spot: Spot, wanted: Sequence[str]) -> Iterator[tuple[Selector, Reader]]:
        """Yields the selectors that give a field of this row, each with a way to apply it to another row."""
        document = self.document
        assert document

        def by_css(numbers: list[int]) -> Reader:
            return lambda other: self._keys(
                numbers[bisect_left(numbers, other) : bisect_left(numbers, document.last[other] + 1)], spot
            )

        def by_xpath(path: str) -> Reader:
            return lambda other: self._keys(self._by_xpath(path, other), spot)

        found: list[tuple[Selector, Reader]] = []
        columns = list(column_paths(document, row, spot.element))
        xpaths: Iterable[tuple[str, float]]
        if spot.element < row or (columns and has_spans(document, row)):
            xpaths = []
        elif document.holds(row, spot.element):
            for path, cost in paths_to(document, spot.element, row):
                found.append((_css("".join(path), cost, spot), by_css(document.matches(path))))
            xpaths = [(".", 1.0)] if spot.element == row else labelled_paths(document, spot, False, row)
        else:
            xpaths = self._beside(row, spot.element)
        found += [(_xpath(path, cost, spot), by_xpath(path)) for path, cost in (*columns, *xpaths)]
        for selector, read in found:
            if set(wanted) <= set(read(row)[: None if len(wanted) > 1 else 1]):
                yield selector, read

    def _beside(self, row: int, number: int) -> list[tuple[str, float]]:
        document = self.document
        assert document
        parts = self._parts(row)
        element = document.elements[number]
        at, part = next((at, part) for at, part in enumerate(parts) if document.holds(part, number))
        path = f"following-sibling::*[{at}][self::{name_of(document.elements[part])}]"
        if part == number:
            return [(path, 2.0 + at)]
        tests = [
            f"[contains(@class, '{word}')]" for word in element.get("class", "").split() if "'" not in word
        ]
        return [(f"{path}//{name_of(element)}{test}", 4.0 + at - bool(test)) for test in [*tests[:2], ""]]


Reader = Callable[[int], tuple[str, ...]]


def _between(spots: Sequence[Spot], first: int, last: int) -> Sequence[Spot]:
    return spots[bisect_left(spots, (first,)) : bisect_left(spots, (last + 1,))]


def _has(document: Document, number: int, spots: Sequence[Spot]) -> bool:
    return any(document.holds(number, spot.element) for spot in spots)


def _css(path: str, cost: float, spot: Spot) -> Selector:
    return Selector(
        "css", path + spot.suffix, cost + spot.cost, pattern=spot.pattern, is_aside=spot.cost >= ASIDE
    )


def _xpath(path: str, cost: float, spot: Spot) -> Selector:
    suffix = "/text()" if spot.suffix == "::text" else spot.suffix and f"/@{spot.suffix[len('::attr(') : -1]}"
    return Selector(
        "xpath",
        (path + suffix).removeprefix("./"),
        cost + spot.cost,
        pattern=spot.pattern,
        is_aside=spot.cost >= ASIDE,
    )


def _doubt(found: Sequence[str]) -> float:
    """Returns a cost for a selector that also matches other values, and so gives the right one only by its place."""
    return 2.0 + min(len(set(found)), 10) / 5 if len(set(found)) > 1 else 0.0


def _cheapest(selectors: Iterable[Selector]) -> list[Selector]:
    return list(dict.fromkeys(sorted(selectors, key=lambda selector: selector.cost)))


def _filling(choices: Sequence[tuple[Selector, Reader]], rows: Sequence[int], many: bool) -> list[Selector]:
    """Returns a field's selectors, with what each finds in these rows.

    It should find one value in each, and not the same.
    """
    found = []
    for selector, read in sorted(choices, key=lambda choice: choice[0].cost)[:30]:
        results = [read(row) for row in rows]
        firsts = tuple(result[0] if result else "" for result in results)
        crowded = 0 if many else sum(len(set(result)) > 1 for result in results)
        cost = selector.cost + (8 * firsts.count("") + 2 * crowded) / len(rows)
        found.append(replace(selector, cost=cost, found=firsts))
    return _cheapest(found)


def _voted(selectors: Sequence[Selector], wanted: Sequence[str]) -> list[Selector]:
    """Raises the cost of a selector by how far its result is from those of the other cheap ones."""
    results = {found: frozenset(found) - {""} for found in {selector.found for selector in selectors}}
    weights: dict[frozenset[str], float] = defaultdict(float)
    votes: Counter[frozenset[str]] = Counter()
    for selector in selectors:
        votes[result := results[selector.found]] += 1
        # Variants of one selector are no new evidence, but the page's own data is.
        weights[result] += math.exp(selectors[0].cost - selector.cost) * (
            3 if selector.json else 1 / votes[result]
        )
    voters = sorted(weights.items(), key=lambda voter: -voter[1])[:_VOTERS]
    total = sum(weight for _, weight in voters)

    def dissent(result: frozenset[str]) -> float:
        missed = sum(weight * len(other - result) / len(other) for other, weight in voters)
        added = sum(weight * len(result - other) / len(result) for other, weight in voters)
        return 6 * (missed + added) / total + 0.7 * (1 - weights[result] / total)

    costs = {result: dissent(result) for result in weights}
    return _cheapest(  # People mostly copy the first items of a list.
        replace(each, cost=each.cost + costs[results[each.found]] + (each.found[0] not in ("", *wanted)))
        for each in selectors
    )
