"""Implements the overview, and chooses the findings that it shows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TypedDict, cast

from ..core.completeness import Completeness
from ..core.types import BUILT_IN_TYPES
from ..fish import Fish
from ..results.shapes import FindingRow, RuleDescription
from .answers import completeness_of

_TYPES_SHOWN = 3
_ROWS_SHOWN = 5
_ROWS_READ = 25


class Overview(TypedDict):
    counts: dict[str, int]
    rules: list[RuleDescription]
    highlights: dict[str, list[FindingRow]]
    completeness: Completeness


def overview(fish: Fish) -> Overview:
    rules = fish.rules()
    return {
        "counts": fish.counts(subtypes=True),
        "rules": rules,
        "highlights": _highlights(fish, rules),
        "completeness": completeness_of(fish),
    }


def _highlights(fish: Fish, rules: Sequence[RuleDescription]) -> dict[str, list[FindingRow]]:
    """Returns the best rows of the types that look most like results."""
    inputs = {kind for rule in rules for kind in rule["inputs"] or ()}

    def rank(kind: str) -> tuple[bool, bool]:
        """Puts records with a title first, and among equals the types that no rule takes."""
        data = next((row.data for row in fish.show(kind, raw=True)), None)
        has_title = isinstance(data, dict) and ("title" in data or "name" in data)
        return not has_title, kind in inputs

    hidden = BUILT_IN_TYPES | {kind for kind, about in fish.types().items() if about["internal"]}
    found: dict[str, list[FindingRow]] = {}
    for kind in sorted((kind for kind in fish.counts() if kind not in hidden), key=rank):
        derived = (row for row in islice(fish.show(kind), _ROWS_READ) if "seed" not in row.sources)
        if rows := [cast(FindingRow, vars(row)) for row in islice(derived, _ROWS_SHOWN)]:
            found[kind] = rows
        if len(found) == _TYPES_SHOWN:
            break
    return found
