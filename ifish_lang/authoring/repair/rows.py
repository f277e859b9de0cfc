"""Finds the rows of a redesigned list, and the selectors that may give each of its fields."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ...core.values import canonical
from ...lang.compile.outputs import Field, Output
from ...lang.templates.selectors import Match
from ..infer.json_lists import columns_of
from ..infer.selector import Rows, Selector
from ..infer.texts import key
from .alignment import Counterpart
from .cases import Case, Unsure
from .changes import Change, as_it_is
from .findings import is_many, matches_of, rows_of, selects_array
from .lists import KeyedRows, identity, inferred_rows, is_narrowed, keyed_lists, whole_field, widened
from .pairing import texts_in
from .scores import CANDIDATES, ROWS_TRIED, SAMPLES, RowScorer, best_of

Record = dict[str, list[Counterpart]]
_SIBLINGS = ("following-sibling", "preceding-sibling")


class Fit(NamedTuple):
    """This is how well some rows give the old records."""

    fields: dict[str, tuple[float, Selector]]  # Each has its best selector, with the score.
    added: int  # The list has grown by these rows.
    strays: int  # These further rows give values, but are no records of the list.


def container_of(output: Output) -> Selector:
    now = as_it_is(output)
    return KeyedRows(now.language, now.expression, now.cost, json=now.json) if output.has_value else now


class RowFinder:
    """Finds an output's rows in the new replies. `choices` holds the selectors that each field may have."""

    def __init__(self, cases: Sequence[Case], output: Output) -> None:
        self._cases = cases
        self._output = output
        self._fields = {
            name: field for name, field in output.fields.items() if isinstance(field.expression, str)
        }
        self._records = [list(_records(case, output, self._fields)) for case in cases]
        self._now = container_of(output)
        self._had_several = any(len(found) > 1 for found in self._records)
        self._is_list = self._had_several or self._selected_a_list()
        self._inferred: set[Selector] = set()
        self._fits: dict[tuple[Any, ...], Fit] = {}
        self.choices = {name: [as_it_is(field)] for name, field in self._fields.items()}

    def _selected_a_list(self) -> bool:
        """Tells whether the output would have taken further rows, and so is a list even if it had only one."""
        output = self._output
        if output.first_only or is_narrowed(self._now, [case.old for case in self._cases]):
            return False
        is_array = any(selects_array(output, case.old, case.scope(case.old)) for case in self._cases)
        return is_array or output.has_value or output.language != "json"

    def find(self) -> tuple[Change, Fit] | None:
        """Gives None if the old replies had no record. Raises Unsure."""
        if not any(self._records):
            return None
        containers = sorted(self._containers(), key=lambda selector: selector.cost)
        container = max(dict.fromkeys(containers), key=self._rank)
        fit = self._fit(container)
        if self._is_list and container != self._now:
            is_single = self._is_narrowed(container) and not self._had_several
            if is_single or (fit.strays and container not in self._inferred):
                raise Unsure(f"no selector takes all rows of {self._output.type} and nothing else")
        has_more = any(len(container.matches(case.new)) > 1 for case in self._cases)
        return Change(container, first=has_more and not self._is_list), fit

    def _containers(self) -> list[Selector]:
        """Gives the lists that inference finds, and what else holds the values of an old record."""
        found: list[Rows] = []
        for case, record in _samples(self._cases, self._records):
            # A list comes with all its columns, so one record is enough to find it.
            is_sought = self._is_list and not self._inferred
            inferred = list(islice(inferred_rows(case, record), 1)) if is_sought else []
            if self._output.has_value:
                inferred += _keyed_rows(case, record)
            self._inferred.update(rows.selector for rows in inferred)
            found += [replace(rows, cost=rows.cost + 4) for rows in inferred]
            for rows in _rows_with(case, record, self._had_several)[: 4 if self._had_several else CANDIDATES]:
                few = {name: choices[: CANDIDATES // 2] for name, choices in rows.fields.items()}
                found.append(replace(rows, fields=few))
        for rows in found:
            for name, choices in rows.fields.items():
                self.choices[name] += map(whole_field, choices) if self._is_list_field(name) else choices
        containers = [replace(rows.selector, cost=rows.cost) for rows in found]
        return [self._now, *containers, *(map(widened, containers) if self._is_list else ())]

    def _is_list_field(self, name: str) -> bool:
        field = self._fields[name]
        rows = (
            (row, case.scope(case.old))
            for case in self._cases
            for row in rows_of(self._output, case.old, case.scope(case.old))[:SAMPLES]
        )
        return field.all or any(selects_array(field, row, scope) for row, scope in rows)

    def _is_narrowed(self, container: Selector) -> bool:
        return self._is_list and is_narrowed(container, [case.new for case in self._cases])

    def _rank(self, container: Selector) -> tuple[float, ...]:
        fit = self._fit(container)
        points = sum(max(points, 0) for points, _ in fit.fields.values())
        added = fit.added + (fit.strays if container in self._inferred else -fit.strays)
        # Of two that find the same, the row that holds its fields is likelier to last than one of these.
        outside = sum(field.expression.startswith(_SIBLINGS) for _, field in fit.fields.values())
        # The only row of a list cannot be told from the list around it, so the inner one is taken.
        matches = [container.matches(case.new) for case in self._cases]
        depth = _depth(matches) if self._is_list and max(map(len, matches)) == 1 else 0
        is_whole = not self._is_narrowed(container)
        return round(points, 3), added, -outside, container == self._now, is_whole, depth

    def _fit(self, container: Selector) -> Fit:
        matches = [container.matches(case.new)[: None if self._is_list else 1] for case in self._cases]
        rows = tuple(identity(match) for found in matches for match in found)
        if rows not in self._fits:
            self._fits[rows] = self._measured(matches)
        return self._fits[rows]

    def _measured(self, matches: Sequence[Sequence[Any]]) -> Fit:
        """Measures a fit. A list may have grown, so the fields are scored without the rows that it has gained."""
        parts = list(map(_kept_and_gained, self._cases, self._records, matches))
        scorer = RowScorer(self._cases, [kept for kept, _ in parts])
        fields = {}
        for name, field in self._fields.items():
            keys = [[each for record in found for each in record.get(name, ())] for found in self._records]
            if any(keys):
                fields[name] = best_of(self.choices[name], partial(scorer.score, field, keys))
        records = [record for found in self._records for record in found]
        found_again = {name: field for name, (points, field) in fields.items() if points > 0}
        required = {name for name in found_again if all(name in record for record in records)}
        added = strays = 0
        for case, (_, gained) in zip(self._cases, parts, strict=True):
            for row in gained[:ROWS_TRIED]:
                texts = {
                    name: field.texts(row, is_many(self._fields[name])) for name, field in found_again.items()
                }
                values = [key(text) for each in texts.values() for text in each]
                is_complete = 2 * sum(bool(texts[name]) for name in required) > len(required)
                is_record = is_complete and not all(map(case.had, values))
                added += is_record
                strays += bool(values) and not is_record
        return Fit(fields, added, strays)


def _kept_and_gained(
    case: Case, records: Sequence[Record], rows: Sequence[Any]
) -> tuple[list[Any], list[Any]]:
    """Sets apart as many rows as the list has more than before: those with the fewest of the old values."""
    if len(rows) <= len(records) or not records:
        return list(rows), []
    counts = Counter(each.key for record in records for found in record.values() for each in found)
    weights = [sum(1 / counts[text] for text in texts_in(case, row) if text in counts) for row in rows]
    ranked = sorted(range(len(rows)), key=lambda place: -weights[place])
    kept = sorted(ranked[: len(records)])
    return [rows[place] for place in kept], [rows[place] for place in ranked[len(records) :]]


def _keyed_rows(case: Case, record: Mapping[str, Sequence[str]]) -> Iterator[Rows]:
    for container in keyed_lists(case):
        columns = columns_of([row[1] for row in container.matches(case.new)], "[1]")
        choices = [Selector("json", "[0]", 0), *(column.selector for column in columns)]
        yield Rows(container, dict.fromkeys(record, choices), 0)


def _depth(matches: Sequence[Sequence[Any]]) -> int:
    """Gives a number that is the greater, the further inside its reply the first match stands."""
    first = next(match for found in matches for match in found)
    return len(list(first.element.iterancestors())) if isinstance(first, Match) else -len(canonical(first))


def _records(case: Case, output: Output, fields: Mapping[str, Field]) -> Iterator[Record]:
    """Yields the old records, with what has become of their fields."""
    scope = case.scope(case.old)
    for match in rows_of(output, case.old, scope):
        record = {
            name: [
                found
                for each in matches_of(field, match, scope)
                if (found := case.counterpart(each, field)).key
            ]
            for name, field in fields.items()
        }
        if any(record.values()):
            yield {name: found for name, found in record.items() if found}


def _rows_with(case: Case, record: Mapping[str, Sequence[str]], several: bool) -> list[Rows]:
    """Returns the rows that have a record's values.

    Numbers and common values, which may have moved, are left out at need.
    """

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
    """Yields a few records that the new replies still have, so that each field is in some."""
    taught: Counter[str] = Counter()
    pairs = [
        (case, record) for case, found in zip(cases, records, strict=True) for record in found[:ROWS_TRIED]
    ]
    for case, record in sorted(pairs, key=lambda pair: -len(pair[1])):
        if any(taught[name] < SAMPLES for name in record):
            present = {
                name: [each.key for each in found if case.search.has(each.key)]
                for name, found in record.items()
            }
            present = {name: keys for name, keys in present.items() if keys}
            if any(taught[name] < SAMPLES for name in present):
                taught.update(present.keys())
                yield case, present
