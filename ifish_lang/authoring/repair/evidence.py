"""Judges the selectors for a field record by record, so that a repair takes no look-alike value. It does no I/O."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from ...content import sales
from ...content.grids import grid_of, table_of
from ...content.scales import CURRENCY
from ...lang.compile.outputs import Extractor
from ...lang.templates.selectors import Match
from ..infer.document import Document
from ..infer.elements import selectors_to
from ..infer.selector import Selector
from ..infer.texts import key
from .cases import Case, Unsure, finished
from .quantities import (
    is_quantity,
    is_struck,
    number_in,
    sums_shown,
    text_of,
    unit_of,
    wants_current,
    was_reduced,
)

_AGREEING = 0.6  # Without a label, at least this share of a field's values must be the old ones.


class Pair(NamedTuple):
    """Holds a field's old match, and the row or reply that has taken the place of its record."""

    case: Case
    old: Any
    subject: Any


@dataclass
class Evidence:
    selector: Selector
    texts: tuple[str, ...]  # These are the keys of what it finds in each pair.
    places: tuple[Any, ...]
    agreement: float
    has_label: bool
    has_other_unit: bool

    @property
    def rank(self) -> tuple[bool, float, int, float]:
        return self.has_label, self.agreement, sum(map(bool, self.texts)), -self.selector.cost


def label_of(document: Document | None, match: Any) -> str | None:
    """Gives the header of the match's column, or the label before it."""
    if not (document and isinstance(match, Match) and match.element in document.numbers):
        return None
    for cell in match.element.xpath("ancestor-or-self::td[1]"):
        if (table := table_of(cell)) is not None:
            grid = grid_of(table)
            cells = grid.rows.get(cell.getparent(), {})
            if header := next((grid.headers.get(n) for n, each in cells.items() if each is cell), None):
                return key(header).rstrip(":")
    at = document.piece_at(document.starts[document.numbers[match.element]])
    for piece in reversed(document.pieces[max(at - 3, 0) : max(at, 0)]):
        element = document.elements[piece.element]
        if sales.struck_part(element) is None:
            is_label = piece.key.endswith(":") or element.tag in ("dt", "th", "label")
            return piece.key.rstrip(":") if is_label else None
    return None


def _evidence(extractor: Extractor, pairs: Sequence[Pair], selector: Selector) -> Evidence:
    texts = []
    places = []
    agreeing = labelled = other_units = struck = 0
    for case, old, subject in pairs:
        place = next(iter(replace(selector, current=False).matches(subject)), None)
        new = next(iter(selector.texts(subject, False)), "")
        texts.append(key(new))
        places.append(place.element if isinstance(place, Match) else (selector.expression, selector.json))
        if not new:
            continue
        was = text_of(old)
        value = finished(extractor, old, case.scope(case.old))
        is_same = key(new) == key(was)
        is_same = is_same or (value is not None and value == finished(extractor, new, case.scope(case.new)))
        is_same = is_same or (selector.current and was_reduced(case.search.document, place, key(was)))
        label = label_of(case.old_search.document, old)
        is_like = is_quantity(new) or not is_quantity(was)
        agreeing += is_same
        labelled += is_like and label is not None and label == label_of(case.search.document, place)
        other_units += isinstance(value, int | float) and not is_same and unit_of(was) != unit_of(new)
        struck += selector.current and is_struck(place)
    # A selector for the old price would find nothing once the sale is over.
    selector = replace(selector, cost=selector.cost + 20 * struck / len(pairs))
    has_label = labelled >= _AGREEING * len(pairs)
    has_other_unit = 2 * other_units > sum(map(bool, texts))
    return Evidence(selector, tuple(texts), tuple(places), agreeing / len(pairs), has_label, has_other_unit)


def _by_place(pairs: Sequence[Pair]) -> Iterator[Selector]:
    """Yields selectors for what stands under the old label, or shows the old value, in the first pairs."""
    for case, old, subject in pairs[:3]:
        document = case.search.document
        if not document:
            continue
        row = document.numbers[subject.element] if isinstance(subject, Match) else -1
        label = label_of(case.old_search.document, old)
        was = key(text_of(old))
        starts = [spot.element for spot in case.search.spots(label + ":" if label else was)[:3] if row < 0]
        spans = (
            [range(row + 1, document.last[row] + 1)] if row >= 0 else [range(n - 2, n + 6) for n in starts]
        )
        for number in islice((n for span in spans for n in span if 0 < n < len(document.elements)), 150):
            match = Match(document.elements[number], document.tree)
            is_labelled = label and document.key_at(number) and label == label_of(document, match)
            if is_labelled or document.key_at(number) == was or was_reduced(document, match, was):
                yield from selectors_to(document, number, row)[:3]


def _has_lower_rival(pairs: Sequence[Pair], chosen: Evidence, taken: set[Any]) -> bool:
    """Tells whether a new and lower price stands near, since the old value may then have become a list price."""
    for (case, _, subject), place, text in zip(pairs, chosen.places, chosen.texts, strict=True):
        document = case.search.document
        price = number_in(text)
        if not (document and place in document.numbers and price and re.search(CURRENCY, text, re.I)):
            continue
        own = document.numbers[place]
        block = document.numbers[subject.element] if isinstance(subject, Match) else own
        if block == own:
            block = [own, *islice(document.ancestors(own), 2)][-1]
        for element, shown in sums_shown(document, block):
            if taken.isdisjoint((*element.iter(), *element.iterancestors())):
                rival = number_in(shown)
                if rival and price / 3 <= rival < price and not case.had(key(shown)):
                    return True
    return False


def _is_taken(own: Evidence, other: Evidence) -> bool:
    """Tells whether another field has the better claim to the same places."""
    is_same = own.places == other.places and own.texts == other.texts
    return is_same and own.rank[:2] < other.rank[:2]


def check_unit(extractor: Extractor, pairs: Sequence[Pair], selector: Selector, name: str) -> None:
    """Raises Unsure if a number would now mean something else."""
    if _evidence(extractor, pairs, selector).has_other_unit:
        raise _other_unit(name)


def _other_unit(name: str) -> Unsure:
    return Unsure(f"{name} now seems to be given in another unit")


def judged(
    fields: Mapping[str, tuple[Extractor, Sequence[Pair], Sequence[Selector]]],
    kind: str,
    aligned: Selector | None = None,
) -> dict[str, Selector | Unsure | None]:
    """Gives each field the selector that its label or its old values vouch for, the doubt about it, or None.

    `aligned` finds a single value between the same texts as before, and only a label outranks it.
    """
    ranked = {}
    for name, (extractor, pairs, choices) in fields.items():
        current = wants_current([pair.old for pair in pairs])
        selectors = (
            replace(
                each,
                current=each.current or (current and each.language in ("css", "xpath") and not each.json),
            )
            for each in sorted([*choices, *_by_place(pairs)], key=lambda each: each.cost)
        )
        found = [_evidence(extractor, pairs, selector) for selector in dict.fromkeys(selectors)]
        for each in found:
            if (
                aligned
                and replace(each.selector, current=aligned.current) == aligned
                and each.selector.cost < 0
            ):
                each.agreement += 1
        ranked[name] = sorted(found, key=lambda each: each.rank, reverse=True)
    bests = [found[0] for found in ranked.values()]
    taken = {place for best in bests for place in best.places}
    chosen: dict[str, Selector | Unsure | None] = dict.fromkeys(fields)
    for name, found in ranked.items():
        free = [each for each in found if not any(_is_taken(each, other) for other in bests)]
        if not free or not (free[0].has_label or free[0].agreement >= _AGREEING):
            continue
        best = free[0]
        title = f"{kind}.{name}" if name else kind
        if best.has_other_unit:
            chosen[name] = _other_unit(title)
        elif not best.has_label and _has_lower_rival(fields[name][1], best, taken):
            chosen[name] = Unsure(f"a new and lower price stands beside the old value of {title}")
        elif not best.has_label and any(_is_rival(best, each) for each in free):
            chosen[name] = Unsure(f"two different places fit the old values of {title}")
        else:
            chosen[name] = best.selector
    return chosen


def _is_rival(best: Evidence, other: Evidence) -> bool:
    differs = any(one and two and one != two for one, two in zip(best.texts, other.texts, strict=True))
    is_elsewhere = not any(_overlap(one, two) for one, two in zip(best.places, other.places, strict=True))
    return differs and is_elsewhere and other.agreement == best.agreement < 1


def _overlap(one: Any, two: Any) -> bool:
    if isinstance(one, tuple) or isinstance(two, tuple):
        return bool(one == two)
    return one is two or one in two.iterancestors() or two in one.iterancestors()
