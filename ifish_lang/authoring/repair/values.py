"""Finds a new selector for an output or a field that reads its values straight from a reply."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.values import as_text
from ...lang.compile.outputs import Extractor
from ...lang.templates.selectors import value_of
from ..infer.selector import Selector
from ..infer.texts import differs_in_case, key
from .alignment import Counterpart
from .cases import Case, Unsure, finished
from .changes import Change, as_it_is, differs, kept_current
from .evidence import Pair, check_unit, judged
from .findings import is_many, matches_of, selects_array
from .lists import whole_column
from .quantities import is_numeric
from .scores import CANDIDATES, SAMPLES, SURE, agreement, best_of


def _various(selectors: Sequence[Selector]) -> list[Selector]:
    """Returns the best few selectors, and the best few for each of the other results."""
    counts: Counter[tuple[str, ...]] = Counter()
    kept = []
    for selector in selectors:
        counts[selector.found] += 1
        if counts[selector.found] <= (CANDIDATES if selector.found == selectors[0].found else 3):
            kept.append(selector)
    return kept[: 3 * CANDIDATES]


class ValueMender:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases

    def change(self, extractor: Extractor, name: str) -> Change | None:
        """Gives None if the selector still fits. Raises Unsure."""
        change = self._of_values(extractor, name)
        if not (change and is_many(extractor)):
            return change
        was_array = any(selects_array(extractor, case.old, case.scope(case.old)) for case in self._cases)
        column = whole_column(self._cases, change.selector, as_it_is(extractor), was_array)
        return change._replace(selector=column, first=False) if column else change

    def _of_values(self, extractor: Extractor, name: str) -> Change | None:
        cases = self._cases
        now = as_it_is(extractor)
        old = [matches_of(extractor, case.old, case.scope(case.old)) for case in cases]
        expected = [
            [found for match in matches if (found := case.counterpart(match, extractor)).key]
            for case, matches in zip(cases, old, strict=True)
        ]
        current = [list(map(key, now.texts(case.new, is_many(extractor)))) for case in cases]
        score = agreement(cases, expected, current)
        has_gaps = any(wanted and not got for wanted, got in zip(expected, current, strict=True))
        if not any(expected) or score >= 0.95:
            return None
        olds = [match for matches in old for match in matches]
        best, change = self._search(extractor, expected, olds)
        if is_numeric(olds) and all(len(matches) <= 1 for matches in old):
            pairs = [Pair(case, found[0], case.new) for case, found in zip(cases, old, strict=True) if found]
            if selector := self._of_number(extractor, name, pairs, change.selector if best >= SURE else None):
                has_more = any(len(set(selector.texts(case.new, True))) > 1 for case in cases)
                is_new = differs(selector, extractor, (case.new for case in cases))
                return Change(selector, first=is_many(extractor) and has_more) if is_new else None
        if best < SURE and extractor.has_value:  # The new page may show what the template used to take out.
            results = [
                [finished(extractor, m, c.scope(c.old)) for m in ms] for c, ms in zip(cases, old, strict=True)
            ]
            texts = [
                [Counterpart(key(v), []) for v in values if isinstance(v, str) and key(v)]
                for values in results
            ]
            if any(texts):
                best, change = self._search(extractor, texts, olds)
                change = change._replace(replaces_template=True)
        if best >= SURE and best > score + (0 if has_gaps else 0.1):
            return change._replace(selector=kept_current(change.selector, olds))
        if not any(current) and all(expected):
            raise Unsure(f"no selector finds the old values of {name} in the new replies")
        return None

    def _of_number(
        self, extractor: Extractor, name: str, pairs: Sequence[Pair], found: Selector | None
    ) -> Selector | None:
        """Returns a number's selector.

        The one that the texts around it point to wins, unless a label says otherwise.
        """
        if found:
            check_unit(extractor, pairs, found, name)
        choices = [as_it_is(extractor), *([replace(found, cost=-9)] if found else [])]
        verdict = judged({"": (extractor, pairs, choices)}, name, found)[""]
        if isinstance(verdict, Unsure):
            raise verdict
        return verdict

    def _search(
        self, extractor: Extractor, expected: Sequence[Sequence[Counterpart]], olds: Sequence[Any]
    ) -> tuple[float, Change]:
        cases = self._cases
        now = as_it_is(extractor)
        keys = [[each.key for each in found] for found in expected]
        many = is_many(extractor) and any(len(set(found)) > 1 for found in keys)
        choices = [now]
        for case, found in [pair for pair in zip(cases, expected, strict=True) if pair[1]][:SAMPLES]:
            present = [each for each in found if case.search.has(each.key)]
            for sample in (present, present[:2], present[-2:]) if many else [present[:1]]:
                if wanted := list(dict.fromkeys(each.key for each in sample)):
                    if sample[0].spots:  # The element that stands where the old one stood comes first.
                        aligned = case.search.selectors(wanted, many, sample[0].spots)
                        choices += _various([replace(s, cost=s.cost - 3) for s in aligned if not s.json])
                    choices += _various(case.search.selectors(wanted, many))
        if now.language == "css" and not now.json and any(now.matches(case.new) for case in cases):
            choices += [  # A site may have both designs.
                replace(each, expression=f"{each.expression}, {now.expression}", cost=each.cost + 10)
                for each in choices[1:]
                if each.language == "css" and not each.json
            ]

        firsts = (case.search.spots(found[0]) for case, found in zip(cases, keys, strict=True) if found)
        stands_alone = any(spot.cost == 0 for spots in firsts for spot in spots)

        spellings = {key(text): text for text in map(as_text, map(value_of, olds))}

        def score(selector: Selector) -> float:
            texts = [selector.texts(case.new, many) for case in cases]
            found = [list(map(key, each)) for each in texts]
            is_placeholder = len({tuple(each) for each in found}) == 1 < len({tuple(each) for each in keys})
            # A copy of the value elsewhere may not be kept up to date.
            placed = [
                case.is_at(next(iter(selector.matches(case.new)), None), wanted[0].spots)
                for case, wanted in zip(cases, expected, strict=True)
                if wanted and wanted[0].spots and not many
            ]
            is_copy = bool(placed) or bool(selector.pattern and stands_alone)
            # A breadcrumb or a menu often has the value in other capitals.
            is_respelt = not many and any(
                differs_in_case(text, spellings.get(key(text), text)) for each in texts for text in each
            )
            if is_respelt and not (placed and all(placed)):
                doubt = 0.45
            elif any(placed):
                doubt = 0.0
            elif selector.is_aside:
                doubt = 0.45
            else:
                doubt = 0.3 if is_copy else 0.0
            return 0.0 if is_placeholder else agreement(cases, expected, found) - doubt

        best, selector = best_of(choices, score)
        has_more = any(len(set(selector.texts(case.new, True))) > 1 for case in cases)
        return best, Change(selector, first=is_many(extractor) and not many and has_more)
