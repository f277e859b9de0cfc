"""Scores a selector by how well what it finds agrees with the old values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from ...lang.compile.outputs import Field
from ..infer.selector import Selector
from ..infer.texts import key
from .alignment import Counterpart, is_like
from .cases import Case
from .findings import is_many

SURE = 0.6  # This is the least score of a new selector.
SAMPLES = 3  # This many old values or records are looked for.
CANDIDATES = 12
ROWS_TRIED = 200
_MISTAKES = 0.02  # A long list may have this share of mistakes.


def agreement(
    cases: Sequence[Case], expected: Sequence[Sequence[Counterpart]], found: Sequence[Sequence[str]]
) -> float:
    """Returns how well the keys that a selector finds in each case agree with the old values. 1 is perfect.

    A value that is gone, and one that the old page did not have, may be a change in the data. But it is a
    mistake to find a text that the old selector passed over, or to miss an old value that stands where it stood.
    """
    points = 0.0
    mistakes = 0
    total = 0
    for case, counterparts, texts in zip(cases, expected, found, strict=True):
        got = set(texts)
        if wanted := {each.key for each in counterparts}:
            missing = wanted - got
            extra = got - wanted
            changed = min(len(missing), len(extra))
            points += (len(wanted & got) + changed / 2 - abs(len(wanted) - len(got)) / 4) / len(wanted)
            standing = {each.key for each in counterparts if each.spots and not each.has_changed} & missing
            present = sum(bool(case.search.spots(text)) for text in islice(missing, 50))
            mistakes += sum(
                case.was_there(text, missing) or not any(is_like(old, text) for old in wanted)
                for text in islice(filter(None, extra), 50)
            )
            # Of two selectors with the same values, the one that finds each as often as before is better.
            if len(texts) < len(counterparts):
                points -= 0.01
            mistakes += max(len(standing), present - max(0, len(extra) - (len(missing) - present)))
            total += len(wanted)
    score = points / max(1, sum(map(bool, expected)))
    if mistakes > total * _MISTAKES:
        score -= 0.5 + mistakes / max(total, 1)
    return score


def best_of(choices: Sequence[Selector], score: Callable[[Selector], float]) -> tuple[float, Selector]:
    cheapest = dict.fromkeys(sorted(choices, key=lambda selector: selector.cost))
    return max(((round(score(selector), 6), selector) for selector in cheapest), key=lambda pair: pair[0])


class RowScorer:
    """Scores the selectors of fields in some rows of each case. Many fields try the same selectors."""

    def __init__(self, cases: Sequence[Case], rows: Sequence[Sequence[Any]]) -> None:
        self._cases = cases
        self._rows = rows
        self._found: dict[tuple[Selector, bool], list[list[str]]] = {}

    def score(self, field: Field, olds: Sequence[Sequence[Counterpart]], selector: Selector) -> float:
        many = is_many(field)
        if (selector, many) not in self._found:
            self._found[selector, many] = [
                [key(text) for row in rows[:ROWS_TRIED] for text in selector.texts(row, many)]
                for rows in self._rows
            ]
        found = self._found[selector, many]
        return agreement(self._cases, list(map(_expected, olds, self._rows, found)), found)


def _expected(
    olds: Sequence[Counterpart], rows: Sequence[Any], found: Sequence[str]
) -> Sequence[Counterpart]:
    """Gives as many old values as the rows that were tried should have, and first those that they have."""
    if len(rows) <= ROWS_TRIED:
        return olds
    had = set(found)
    return sorted(olds, key=lambda each: each.key not in had)[: len(olds) * ROWS_TRIED // len(rows)]
