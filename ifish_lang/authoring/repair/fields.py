"""Chooses the selector of each field in the rows of a redesigned list, or says why none is sure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...lang.compile.outputs import Output
from ..infer.selector import Selector
from .cases import Case, Unsure
from .changes import Change, as_it_is, differs, kept_current
from .evidence import Pair, judged
from .findings import matches_of, rows_of
from .pairing import paired_rows
from .quantities import is_numeric
from .rows import container_of
from .scores import SURE

_PAIRS = 30  # A field is judged on this many records.


def field_changes(
    cases: Sequence[Case],
    output: Output,
    container: Selector,
    scored: Mapping[str, tuple[float, Selector]],
    choices: Mapping[str, Sequence[Selector]],
) -> Iterator[tuple[str, Change | Unsure]]:
    """Yields each field's change. Records are compared in pairs where they can be, and else as sets of values."""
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
        chosen: Selector | Unsure | None = kept_current(selector, matches) if points >= SURE else None
        if name in sure and (sure[name] or len(single[name][1]) > 1 or is_numeric(matches)):
            chosen = sure[name]
        if isinstance(chosen, Unsure):
            yield name, chosen
            continue
        if chosen:
            if differs(chosen, field, rows):
                yield name, Change(chosen)
            continue
        # A selector that still matches in changed rows may now find another field's values.
        still_finds = any(as_it_is(field).texts(row, False) for row in rows)
        is_moved = container != container_of(output) or _finds_another(name, output, sure, rows)
        is_required = all(old.get(name) for found in olds for old in found)
        if is_moved if still_finds else is_required:
            yield name, Unsure(f"no selector finds the old values of {output.type}.{name} in the new replies")


def _finds_another(
    name: str, output: Output, sure: Mapping[str, Selector | Unsure | None], rows: Sequence[Any]
) -> bool:
    own = [as_it_is(output.fields[name]).texts(row, False) for row in rows]
    return any(
        own == [other.texts(row, False) for row in rows]
        for other in sure.values()
        if isinstance(other, Selector)
    )


def _old_records(case: Case, output: Output) -> list[dict[str, list[Any]]]:
    """Gives the matches of each field in each old record."""
    scope = case.scope(case.old)
    records = (
        {name: matches_of(field, row, scope) for name, field in output.fields.items() if field.language}
        for row in rows_of(output, case.old, scope)
    )
    return [record for record in records if any(record.values())]
