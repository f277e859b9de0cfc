"""Finds new selectors for a service's outputs, from old and new replies to the same requests. It does no I/O."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from ...core.errors import Failure
from ...core.values import as_text, canonical
from ...lang.compile.outputs import Extractor, Field, Output, Variables
from ...lang.templates.selectors import Match, Reply, value_of
from ..infer.selector import Rows, Selector
from ..infer.texts import differs_in_case, key
from .alignment import Counterpart, is_like
from .cases import Case, Unsure, finished
from .evidence import Pair, check_unit, is_numeric, judged, paired_rows, wants_current

Address = tuple[str | int, ...]  # an output's number, and the names of fields
Record = dict[str, list[Counterpart]]
_SURE = 0.6  # the least score of a new selector
_MISTAKES = 0.02  # the share of them that a long list may have
_PAIRS = 30  # A field is judged on this many records.
_SAMPLES, _CANDIDATES, _ROWS_TRIED = 3, 12, 200
_SIBLINGS = ("following-sibling", "preceding-sibling")
_POSITION = re.compile(r"(?:\[\d+\]|:nth-[a-z-]+\(\d+\)|:(?:first|last)-(?:child|of-type))$")


class Change(NamedTuple):
    selector: Selector
    first: bool = False  # it has further matches, which are not wanted
    drops_template: bool = False


def _is_many(extractor: Extractor) -> bool:
    if isinstance(extractor, Field):
        return extractor.all or extractor.language == "json"
    return isinstance(extractor, Output) and not extractor.first_only


def _matches(extractor: Extractor, subject: Any, scope: Variables) -> list[Any]:
    with contextlib.suppress(Failure):
        found = extractor.select(subject, scope)
        found = found if isinstance(found, list) else [found]
        return [match for match in found[: None if _is_many(extractor) else 1] if match not in (None, "")]
    return []


def findings(outputs: Sequence[Output], reply: Reply, scope: Variables) -> dict[Address, set[str]]:
    """The finished values of each output or field that a selector leads to."""
    found: dict[Address, set[str]] = {}

    def walk(extractor: Extractor, subject: Any, address: Address, is_selected: bool) -> None:
        is_selected = bool(extractor.language) or (is_selected and not extractor.has_value)
        for match in _matches(extractor, subject, scope):
            for name, field in extractor.fields.items():
                inner = finished(extractor, match, scope) if extractor.has_value else match
                walk(field, inner, (*address, name), is_selected)
            value = finished(extractor, match, scope) if is_selected and not extractor.fields else None
            if value not in (None, "", []):
                found.setdefault(address, set()).add(canonical(value))

    for number, output in enumerate(outputs):
        walk(output, reply, (number,), False)
    return found


def _score(
    cases: Sequence[Case], expected: Sequence[Sequence[Counterpart]], found: Sequence[Sequence[str]]
) -> float:
    """How well the keys that a selector finds in each case agree with the old values. 1 is perfect.

    A value that is gone, and one that the old page did not have, may be a change in the data. But it is a
    mistake to find a text that the old selector passed over, or to miss an old value that stands where it stood.
    """
    points, mistakes, total = 0.0, 0, 0
    for case, counterparts, texts in zip(cases, expected, found, strict=True):
        got = set(texts)
        if wanted := {each.key for each in counterparts}:
            missing, extra = wanted - got, got - wanted
            changed = min(len(missing), len(extra))
            points += (len(wanted & got) + changed / 2 - abs(len(wanted) - len(got)) / 4) / len(wanted)
            standing = {each.key for each in counterparts if each.spots and not each.has_changed} & missing
            present = sum(bool(case.search.spots(text)) for text in islice(missing, 50))
            mistakes += sum(
                case.was_there(text, missing) or not any(is_like(old, text) for old in wanted)
                for text in islice(filter(None, extra), 50)
            )
            # Of two selectors with the same values, the one that finds each as often as before is better.
            points -= 0.01 * (len(texts) < len(counterparts))
            mistakes += max(len(standing), present - max(0, len(extra) - (len(missing) - present)))
            total += len(wanted)
    return points / max(1, sum(map(bool, expected))) - (mistakes > total * _MISTAKES) * (
        0.5 + mistakes / max(total, 1)
    )


def _depth(matches: Sequence[Sequence[Any]]) -> int:
    """Returns how deep in its page the first match stands."""
    first = next((match for found in matches for match in found), None)
    return len(list(first.element.iterancestors())) if isinstance(first, Match) else 0


def _identity(match: Any) -> Any:
    return match.element if isinstance(match, Match) else canonical(match)


def _various(selectors: Sequence[Selector]) -> list[Selector]:
    """The best few, and the best few for each of the other results."""
    counts: Counter[tuple[str, ...]] = Counter()
    kept = []
    for selector in selectors:
        counts[selector.found] += 1
        if counts[selector.found] <= (_CANDIDATES if selector.found == selectors[0].found else 3):
            kept.append(selector)
    return kept[: 3 * _CANDIDATES]


def _as_it_is(extractor: Extractor) -> Selector:
    selector = Selector(str(extractor.language), str(extractor.expression), -10.0, json=extractor.json)
    return replace(selector, current=extractor.current or extractor.or_sale, or_sale=extractor.or_sale)


def _without_position(selector: Selector) -> Selector:
    return replace(selector, expression=_POSITION.sub("", selector.expression) or selector.expression)


def _kept_current(selector: Selector, olds: Sequence[Any]) -> Selector:
    is_in_page = selector.language in ("css", "xpath") and not selector.json
    return replace(selector, current=True) if is_in_page and wants_current(olds) else selector


def _differs(selector: Selector, extractor: Extractor, subjects: Iterable[Any]) -> bool:
    """Tells whether the spec must change. It gains `current` alone only where that gives another value."""
    now = _as_it_is(extractor)
    if replace(selector, current=now.current) != now:
        return True
    return any(selector.texts(subject, False) != now.texts(subject, False) for subject in subjects)


def _best(choices: Sequence[Selector], score: Callable[[Selector], float]) -> tuple[float, Selector]:
    cheapest = dict.fromkeys(sorted(choices, key=lambda selector: selector.cost))
    return max(((round(score(selector), 6), selector) for selector in cheapest), key=lambda pair: pair[0])


class Mender:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases

    def changes(self, outputs: Sequence[Output]) -> Iterator[tuple[Address, Change]]:
        """Raises Unsure. Where one selector has failed, others may now match the wrong things, so all are tested."""
        for number, output in enumerate(outputs):
            if output.language and output.fields and not output.has_value:
                yield from self._of_rows(output, (number,))
                continue
            parts: dict[Address, Extractor] = {(number,): output}
            if not output.language:
                parts = {(number, name): field for name, field in output.fields.items()}
            for address, extractor in parts.items():
                name = ".".join([output.type, *map(str, address[1:])])
                if isinstance(extractor.expression, str) and (change := self._of_values(extractor, name)):
                    yield address, change

    def _of_values(self, extractor: Extractor, name: str) -> Change | None:
        cases, now = self._cases, _as_it_is(extractor)
        old = [_matches(extractor, case.old, case.scope(case.old)) for case in cases]
        expected = [
            [found for match in matches if (found := case.counterpart(match, extractor)).key]
            for case, matches in zip(cases, old, strict=True)
        ]
        current = [list(map(key, now.texts(case.new, _is_many(extractor)))) for case in cases]
        score = _score(cases, expected, current)
        has_gaps = any(wanted and not got for wanted, got in zip(expected, current, strict=True))
        if not any(expected) or score >= 0.95:
            return None
        olds = [match for matches in old for match in matches]
        best, change = self._search(extractor, expected, olds)
        if is_numeric(olds) and all(len(matches) <= 1 for matches in old):
            pairs = [Pair(case, found[0], case.new) for case, found in zip(cases, old, strict=True) if found]
            if selector := self._of_number(
                extractor, name, pairs, change.selector if best >= _SURE else None
            ):
                has_more = any(len(set(selector.texts(case.new, True))) > 1 for case in cases)
                is_new = _differs(selector, extractor, (case.new for case in cases))
                return Change(selector, first=_is_many(extractor) and has_more) if is_new else None
        if best < _SURE and extractor.has_value:  # the new page may show what the template used to take out
            results = [
                [finished(extractor, m, c.scope(c.old)) for m in ms] for c, ms in zip(cases, old, strict=True)
            ]
            texts = [
                [Counterpart(key(v), []) for v in values if isinstance(v, str) and key(v)]
                for values in results
            ]
            if any(texts):
                best, change = self._search(extractor, texts, olds)
                change = change._replace(drops_template=True)
        if best >= _SURE and best > score + (0 if has_gaps else 0.1):
            return change._replace(selector=_kept_current(change.selector, olds))
        if not any(current) and all(expected):
            raise Unsure(f"no selector finds the old values of {name} in the new replies")
        return None

    def _of_number(
        self, extractor: Extractor, name: str, pairs: Sequence[Pair], found: Selector | None
    ) -> Selector | None:
        """The selector that the texts around the value point to comes first, unless a label says otherwise."""
        if found:
            check_unit(extractor, pairs, found, name)
        choices = [_as_it_is(extractor), *([replace(found, cost=-9)] if found else [])]
        return judged({"": (extractor, pairs, choices)}, name, found)[""]

    def _search(
        self, extractor: Extractor, expected: Sequence[Sequence[Counterpart]], olds: Sequence[Any]
    ) -> tuple[float, Change]:
        cases, now = self._cases, _as_it_is(extractor)
        keys = [[each.key for each in found] for found in expected]
        many = _is_many(extractor) and any(len(set(found)) > 1 for found in keys)
        choices = [now]
        for case, found in [pair for pair in zip(cases, expected, strict=True) if pair[1]][:_SAMPLES]:
            present = [each for each in found if case.search.has(each.key)]
            for sample in (present, present[:2], present[-2:]) if many else [present[:1]]:
                if wanted := list(dict.fromkeys(each.key for each in sample)):
                    if sample[0].spots:  # the element that stands where the old one stood comes first
                        aligned = case.search.selectors(wanted, many, sample[0].spots)
                        choices += _various([replace(s, cost=s.cost - 3) for s in aligned if not s.json])
                    choices += _various(case.search.selectors(wanted, many))
        if now.language == "css" and not now.json and any(now.matches(case.new) for case in cases):
            choices += [  # for a site that has both designs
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
            return 0.0 if is_placeholder else _score(cases, expected, found) - doubt

        best, selector = _best(choices, score)
        has_more = any(len(set(selector.texts(case.new, True))) > 1 for case in cases)
        return best, Change(selector, first=_is_many(extractor) and not many and has_more)

    def _finds_all_rows(
        self, wider: Selector, best: Selector, fields: Mapping[str, tuple[float, Selector]]
    ) -> bool:
        """A selector that leaves out the new rows fits the old values best, but one that has them too is right."""
        more: list[tuple[Case, Any]] = []
        for case in self._cases:
            rows, chosen = (
                {_identity(match): match for match in found}
                for found in (wider.matches(case.new), best.matches(case.new))
            )
            if not chosen.keys() <= rows.keys():
                return False
            more += [(case, match) for row, match in rows.items() if row not in chosen]
        return bool(more) and all(
            not case.was_there(key(as_text(value_of(match))), ())
            and all(field.texts(match, False) for _, field in fields.values())
            for case, match in more
        )

    def _has_more_rows(self, container: Selector, fields: Mapping[str, tuple[float, Selector]]) -> bool:
        """Tells whether a match after the first has all the fields too."""
        later = (match for case in self._cases for match in container.matches(case.new)[1:_ROWS_TRIED])
        return any(all(field.texts(match, False) for _, field in fields.values()) for match in later)

    def _is_one_of_a_list(
        self, container: Selector, output: Output, fields: Mapping[str, tuple[float, Selector]]
    ) -> bool:
        """Tells whether a selector picks a row by its position only because the old list had a single row."""
        wider = _without_position(container)
        if wider == container or _POSITION.search(str(output.expression)):
            return False
        is_same = all(
            len(wider.matches(case.new)) == len(container.matches(case.new)) for case in self._cases
        )
        return is_same or self._has_more_rows(wider, fields)

    def _of_rows(self, output: Output, address: Address) -> Iterator[tuple[Address, Change]]:
        cases = self._cases
        fields = {name: field for name, field in output.fields.items() if isinstance(field.expression, str)}
        records = [list(_records(case, output, fields)) for case in cases]
        if not (fields and any(records) and isinstance(output.expression, str)):
            return
        several = any(len(found) > 1 for found in records)
        containers, choices = (
            [_as_it_is(output)],
            {name: [_as_it_is(field)] for name, field in fields.items()},
        )
        is_lost = not any(containers[0].matches(case.new) for case in cases)
        is_lost_list_of_one = is_lost and not (several or output.first_only)
        for case, record in _samples(cases, records):
            for rows in _rows_with(case, record, several)[: _CANDIDATES if is_lost_list_of_one else 4]:
                containers.append(replace(rows.selector, cost=rows.cost))
                for name, found in rows.fields.items():
                    choices[name] += found[: _CANDIDATES // 2]
        keys = {
            name: [[each for record in found for each in record.get(name, ())] for found in records]
            for name in fields
        }
        chosen: dict[Selector, dict[str, tuple[float, Selector]]] = {}
        by_rows: dict[tuple[Any, ...], dict[str, tuple[float, Selector]]] = {}

        def score(container: Selector) -> float:
            matches = [container.matches(case.new)[: None if several else 1] for case in cases]
            rows = tuple(_identity(match) for found in matches for match in found)
            if rows not in by_rows:
                by_rows[rows] = {
                    name: _best(choices[name], _field_scorer(cases, keys[name], matches, field))
                    for name, field in fields.items()
                    if any(keys[name])
                }
            chosen[container] = by_rows[rows]
            # Of two that find the same, the row that holds its fields is likelier to last than one of these.
            fields_outside = sum(
                field.expression.startswith(_SIBLINGS) for _, field in chosen[container].values()
            )
            # The only row of a list cannot be told from the list around it, so the inner one is taken.
            depth = _depth(matches) if is_lost_list_of_one else 0
            points = sum(max(points, 0) for points, _ in chosen[container].values())
            return points - fields_outside / 10_000 + depth / 1_000_000

        container = _best(containers, score)[1]
        for wider in sorted(containers, key=lambda selector: selector.cost) if several else containers[:1]:
            if self._finds_all_rows(wider, container, chosen[container]):
                container = wider
        if not (several or output.first_only) and self._is_one_of_a_list(
            container, output, chosen[container]
        ):
            chosen[_without_position(container)] = chosen[container]
            container = _without_position(container)
        if container != _as_it_is(output):
            has_more = any(len(container.matches(case.new)) > 1 for case in cases)
            if (
                has_more
                and not (several or output.first_only)
                and self._has_more_rows(container, chosen[container])
            ):
                raise Unsure(
                    f"the old replies had one {output.type} each, and a new one seems to have several"
                )
            yield address, Change(container, first=not several and has_more)
        yield from self._of_fields(output, address, container, chosen[container], choices)

    def _of_fields(
        self,
        output: Output,
        address: Address,
        container: Selector,
        scored: Mapping[str, tuple[float, Selector]],
        choices: Mapping[str, Sequence[Selector]],
    ) -> Iterator[tuple[Address, Change]]:
        """Old and new records are compared one by one where they can be paired, and else as sets of values."""
        cases = self._cases
        rows = [row for case in cases for row in container.matches(case.new)]
        olds = [_old_records(case, output) for case in cases]
        paired = [
            pair for case, old in zip(cases, olds, strict=True) for pair in paired_rows(case, old, container)
        ]
        single = {}
        for name, (_, selector) in scored.items():
            pairs = [Pair(case, old[name][0], row) for case, old, row in paired if old.get(name)]
            if pairs and all(len(old.get(name, ())) <= 1 for _, old, _ in paired):
                few = [selector, *choices[name]]
                single[name] = (output.fields[name], pairs[:: len(pairs) // _PAIRS + 1], few)
        sure = judged(single, output.type)
        for name, (points, selector) in scored.items():
            field = output.fields[name]
            matches = [match for found in olds for old in found for match in old.get(name, ())]
            chosen = _kept_current(selector, matches) if points >= _SURE else None
            if name in sure and (sure[name] or len(single[name][1]) > 1 or is_numeric(matches)):
                chosen = sure[name]
            if chosen:
                if _differs(chosen, field, rows):
                    yield (*address, name), Change(chosen)
                continue
            # A selector that still matches in changed rows may now find another field's values.
            still_finds = any(_as_it_is(field).texts(row, False) for row in rows)
            is_moved = container != _as_it_is(output) or _finds_another(name, output, sure, rows)
            is_required = all(old.get(name) for found in olds for old in found)
            if is_moved if still_finds else is_required:
                raise Unsure(f"no selector finds the old values of {output.type}.{name} in the new replies")


def _finds_another(
    name: str, output: Output, sure: Mapping[str, Selector | None], rows: Sequence[Any]
) -> bool:
    own = [_as_it_is(output.fields[name]).texts(row, False) for row in rows]
    return any(own == [other.texts(row, False) for row in rows] for other in sure.values() if other)


def _old_records(case: Case, output: Output) -> list[dict[str, list[Any]]]:
    """Gives the matches of each field in each old record."""
    scope = case.scope(case.old)
    records = (
        {name: _matches(field, row, scope) for name, field in output.fields.items() if field.language}
        for row in _matches(output, case.old, scope)
    )
    return [record for record in records if any(record.values())]


def _records(case: Case, output: Output, fields: Mapping[str, Field]) -> Iterator[Record]:
    """The old records, with what has become of their fields."""
    scope = case.scope(case.old)
    for match in _matches(output, case.old, scope):
        record = {
            name: [
                found
                for each in _matches(field, match, scope)
                if (found := case.counterpart(each, field)).key
            ]
            for name, field in fields.items()
        }
        if any(record.values()):
            yield {name: found for name, found in record.items() if found}


def _rows_with(case: Case, record: Mapping[str, Sequence[str]], several: bool) -> list[Rows]:
    """A changed value may still stand in another row, so numbers and common values are left out until rows fit."""

    def doubt(name: str) -> tuple[bool, int]:
        return not any(map(str.isalpha, record[name][0])), len(case.search.spots(record[name][0]))

    names = sorted(record, key=doubt)
    for count in range(len(names), min(len(names), 2) - 1, -1):
        found = case.search.rows({name: record[name] for name in names[:count]}, several)
        if any(len(rows.selector.found) > 1 or not several for rows in found) or count <= 2:
            return found
    return []


def _samples(
    cases: Sequence[Case], records: Sequence[Sequence[Record]]
) -> Iterator[tuple[Case, dict[str, list[str]]]]:
    """A few records that the new replies still have, so that each field is in some."""
    taught: Counter[str] = Counter()
    pairs = [
        (case, record) for case, found in zip(cases, records, strict=True) for record in found[:_ROWS_TRIED]
    ]
    for case, record in sorted(pairs, key=lambda pair: -len(pair[1])):
        if any(taught[name] < _SAMPLES for name in record):
            present = {
                name: [each.key for each in found if case.search.has(each.key)]
                for name, found in record.items()
            }
            present = {name: keys for name, keys in present.items() if keys}
            if any(taught[name] < _SAMPLES for name in present):
                taught.update(present.keys())
                yield case, present


def _field_scorer(
    cases: Sequence[Case],
    keys: Sequence[Sequence[Counterpart]],
    matches: Sequence[Sequence[Any]],
    field: Field,
) -> Callable[[Selector], float]:
    def score(selector: Selector) -> float:
        expected, found = [], []
        for wanted, rows in zip(keys, matches, strict=True):
            got = [key(text) for row in rows[:_ROWS_TRIED] for text in selector.texts(row, _is_many(field))]
            if (
                len(rows) > _ROWS_TRIED
            ):  # as many old values as these rows should have, those that they have first
                had = set(got)
                wanted = sorted(wanted, key=lambda each: each.key not in had)[
                    : len(wanted) * _ROWS_TRIED // len(rows)
                ]
            expected.append(wanted)
            found.append(got)
        return _score(cases, expected, found)

    return score
