"""Follows a fact back to the facts that it came from."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.infochunk import ROOT, Fact
from ...core.storage import FactStore

_LOOKUPS_IN_A_ROW = 4  # So many that add no depth are no longer just redirects.


def ancestors(facts: FactStore, fact: Fact) -> Iterator[Fact]:
    """Yields the facts on the shortest path from a seed, the nearest first, and last the root."""
    while fact.id != ROOT:
        fact = facts.get(fact.parent)
        yield fact


def is_open_ended(facts: FactStore, fact: Fact) -> bool:
    """Tells whether the fact lies on a cycle of types, as a page's link does: it came from one of its own type."""
    turns = 0
    for ancestor in ancestors(facts, fact):
        if ancestor.type == fact.type:
            turns += 1
            if ancestor.depth < fact.depth or turns >= _LOOKUPS_IN_A_ROW:
                return True
    return False
