"""Measures how well the reviewers agree, by the kappa of Cohen (1960)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from statistics import mean

from ....plugin.rules import Decision


def cohens_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Returns None if there are no pairs, or if chance alone would make them all agree."""
    firsts = Counter(first for first, _ in pairs)
    seconds = Counter(second for _, second in pairs)
    by_chance = sum(firsts[value] * seconds[value] for value in firsts)
    observed = sum(first == second for first, second in pairs) * len(pairs)
    possible = len(pairs) ** 2
    return None if by_chance == possible else (observed - by_chance) / (possible - by_chance)


def kappa_of(decisions: Collection[Decision]) -> float | None:
    """Returns the kappa of the reviewers' own answers, or with more than two reviewers the mean of all pairs."""
    names = sorted(
        {each.by.casefold() for decision in decisions for each in decision.answers if not each.final}
    )
    kappas = []
    for one, other in combinations(names, 2):
        both = ((decision.answer_of(one), decision.answer_of(other)) for decision in decisions)
        kappa = cohens_kappa([(first.value, second.value) for first, second in both if first and second])
        if kappa is not None:
            kappas.append(kappa)
    return round(mean(kappas), 6) if kappas else None
