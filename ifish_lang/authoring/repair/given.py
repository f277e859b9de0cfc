"""Finds the selector of a field from a value that the user sees in the redesigned page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ...core.errors import UsageError
from ...core.values import brief
from ...lang.compile.outputs import Extractor, Field
from ...lang.templates.selectors import Match
from ..infer.columns import spread
from ..infer.json_lists import columns_of
from ..infer.selector import Selector
from ..infer.texts import key, template_for
from .cases import Case, finished
from .changes import Change, kept_current
from .findings import is_many
from .lists import inferred_rows, subjects_of, whole_column
from .pairing import texts_in
from .quantities import is_numeric, number_in
from .scores import CANDIDATES, ROWS_TRIED, SAMPLES


def _is_value(text: str, given: str) -> bool:
    """Tells whether a text is the given value. A number may be given without its currency."""
    if key(text) == key(given):
        return True
    return is_numeric([text, given]) and number_in(given) is not None and number_in(text) == number_in(given)


def _in_rows(case: Case, container: Selector, wanted: str) -> Iterator[Selector]:
    rows = container.matches(case.new)
    if rows and not isinstance(rows[0], Match):
        is_array = isinstance(rows[0], list)
        for place in range(min(map(len, rows))) if is_array else ():
            yield from (column.selector for column in columns_of([row[place] for row in rows], f"[{place}]"))
        yield from (column.selector for column in columns_of(rows) if not is_array)
        return
    for inferred in inferred_rows(case, {"": [wanted]}):
        yield from inferred.fields[""]
    holding = (row for row in rows if any(wanted in text for text in texts_in(case, row)))
    for row in islice(holding, SAMPLES):
        yield from case.search.fields_like(row, spread(rows, 40), [wanted])[:CANDIDATES]


def _choices(cases: Sequence[Case], container: Selector | None, values: Sequence[str]) -> Iterator[Selector]:
    for case in cases:
        keys = [found for value in values if (found := case.search.find(value))]
        if container:
            yield from _in_rows(case, container, keys[0] if keys else key(values[0]))
        elif keys:
            yield from case.search.selectors(keys, len(keys) > 1)[:CANDIDATES]


def _conflict(one: Sequence[list[str]], other: Sequence[list[str]]) -> bool:
    """Tells whether two columns have different values in a row. A part of a text is no other value."""
    return any(
        mine and theirs and mine[0] not in theirs[0] and theirs[0] not in mine[0]
        for mine, theirs in zip(one, other, strict=True)
    )


def change_for(
    cases: Sequence[Case], extractor: Extractor, name: str, container: Selector | None, values: Sequence[str]
) -> Change:
    """Returns the change that gives these values in the rows of `container`, or raises a UsageError with advice."""
    subjects = subjects_of(cases, container)
    many = is_many(extractor) and (len(values) > 1 or isinstance(extractor, Field))
    columns: dict[Selector, list[list[str]]] = {}
    for choice in dict.fromkeys(sorted(_choices(cases, container, values), key=lambda each: each.cost)):
        plain = replace(choice, current=False, or_sale=False)
        shown = [match for subject in subjects[:ROWS_TRIED] for match in plain.matches(subject)[:1]]
        selector = kept_current(choice, values if is_numeric(values) else shown)
        column = [selector.texts(subject, many) for subject in subjects]
        if all(any(_is_value(text, value) for texts in column for text in texts) for value in values):
            columns[selector] = column
    given = " and ".join(f"'{brief(value, 60)}'" for value in values)
    if not columns:
        raise UsageError(
            f"found no place for {name} that has {given}; copy a value from {cases[0].new.response.url}, "
            "after `ifish run --refresh` if the page has changed again"
        )
    filled = {selector: sum(map(bool, column)) for selector, column in columns.items()}
    best = max(columns, key=lambda selector: (filled[selector], not selector.pattern, -selector.cost))
    rivals = (other for other in columns if filled[other] == filled[best] and other.cost <= best.cost + 3)
    if container and any(_conflict(columns[best], columns[other]) for other in rivals):
        raise UsageError(f"{given} stands in two places of the rows; give {name} for one more row as well")
    has_more = not container and any(len(set(best.texts(case.new, True))) > 1 for case in cases)
    change = Change(best, first=has_more and not many)
    if (
        is_many(extractor)
        and not container
        and (whole := whole_column(cases, best, Selector("css", "*", 0), False))
    ):
        change = Change(whole)
    texts = [text for found in columns[best] for text in found]
    return (
        change
        if _reads(extractor, cases[0], texts, values[0])
        else _with_template(change, cases[0], name, texts)
    )


def _reads(extractor: Extractor, case: Case, texts: Sequence[str], given: str) -> bool:
    """Tells whether the old template makes the right value of the new text, whose spelling may be another."""
    text = next(text for text in texts if _is_value(text, given))
    value: Any = finished(extractor, text, case.scope(case.new))
    return value == number_in(given) if isinstance(value, int | float) else value not in (None, "")


def _with_template(change: Change, case: Case, name: str, texts: Sequence[str]) -> Change:
    document = case.search.document
    language = document.tree.root.get("lang") if document else None
    template = template_for(name.rpartition(".")[2], texts, [], language)
    return change._replace(replaces_template=True, template=template)
