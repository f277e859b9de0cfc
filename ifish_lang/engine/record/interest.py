"""Works out how interesting a fact is."""

from __future__ import annotations

from ...core.infochunk import INHERITED, Fact

SEED = 1.0
DECAY = 0.95
_ODDS_PER_DOUBLING = 1.25


def effective(fact: Fact) -> float:
    """Returns the fact's interest, which rises with the number of its sources if it is inherited."""
    if fact.tier != INHERITED or fact.support < 2 or fact.base <= 0:
        return fact.base
    doublings = fact.support.bit_length() - 1
    if fact.base >= SEED:
        return fact.base * (1 + doublings / 100)
    # Raising the odds keeps the result under a seed's, so that support cannot compound along a chain.
    raised = fact.base * _ODDS_PER_DOUBLING**doublings
    return raised / (raised + 1 - fact.base)
