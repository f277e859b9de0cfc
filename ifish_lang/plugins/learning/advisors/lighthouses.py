"""Works out how much the user cares for each page of a collection, and the pages that stand for it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ....plugin.learn import Array, Sparse, best_first

MOST_LIGHTHOUSES = 60
# Each is worth so many visits.
_BOOKMARK = 1.0
_LIKE = 3.0
_HALF_LIFE = 30  # It is in days.
_MOST_COMPARED = 1000
_INCUMBENT = 1.5
_COVERED = 0.02  # A lighthouse that would add less than this is not needed.
_UNOPENED = 0.1


def hittage(bookmarked: bool, liked: bool, visit_ages: Iterable[int]) -> float:
    """Works out a page's hittage from ages in days."""
    return _BOOKMARK * bookmarked + _LIKE * liked + sum(0.5 ** (age / _HALF_LIFE) for age in visit_ages)


def say_of(hittages: Array) -> Array:
    """Returns how much each page counts in a model. One that is opened daily must not drown the rest."""
    say: Array = _UNOPENED + np.sqrt(hittages)
    return say


def choose_lighthouses(terms: Sparse, hittages: Array, incumbent: Array, seed: int) -> list[int]:
    """Rows, each in turn the one that brings the others nearest to a lighthouse."""
    shuffled = np.random.default_rng(seed).random(len(hittages))
    compared = np.sort(best_first(shuffled + incumbent)[:_MOST_COMPARED])
    likeness = (terms[compared] @ terms[compared].T).toarray()
    say = say_of(hittages[compared])
    favour = np.where(incumbent[compared], _INCUMBENT, 1)
    nearness = np.zeros(len(compared))
    chosen = list[int]()
    for _ in range(min(MOST_LIGHTHOUSES, math.ceil(2 * math.sqrt(len(hittages))))):
        gains = np.maximum(likeness - nearness, 0) @ say
        best = int((gains * favour).argmax())
        if chosen and gains[best] < _COVERED:
            break
        chosen.append(int(compared[best]))
        nearness = np.maximum(nearness, likeness[best])
    return chosen


def nearest(terms: Sparse, lighthouses: Sparse) -> Array:
    """Returns for each row the row of its lighthouse."""
    rows: Array = (terms @ lighthouses.T).toarray().argmax(axis=1)
    return rows


def merit(hittage: float, counts: Mapping[str, float], served: int) -> float:
    """Rates a page as a representative: one that is opened, leads far, has much to read, and is not worn out."""
    substance = math.log(2 + counts["size"]) * (0.5 + counts["text"])
    return (_UNOPENED + math.sqrt(hittage)) * math.log1p(counts["links"]) * substance / (1 + served)


def representatives(groups: Iterable[Sequence[tuple[float, int]]], most: int) -> list[int]:
    """Picks pages from groups of (merit, page).

    Each further page of a group counts half, so that small groups get a turn.
    """
    offers = [
        (worth / 2**place, page)
        for group in groups
        for place, (worth, page) in enumerate(sorted(group, reverse=True)[:most])
    ]
    return [page for worth, page in sorted(offers, reverse=True)[:most] if worth > 0]
