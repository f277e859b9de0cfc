"""Learns how relevant each page is, from a few examples and many pages that nobody has judged."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Linear, Sparse, best_first, squash, train_svm
from .corpus import View
from .geometry import cocitation, hubs_and_authorities, link_matrix

_TRAINED_FROM = 6  # Until so many pages are without a verdict, closeness to the examples decides.
_GUESSED_RELEVANT = 0.15
_GUESSED_IRRELEVANT = 0.45
_GUESS_TRUST = 0.15
_ROUNDS = 2
_EVEN_AT = 0.55  # It is the quantile of the pages that gets a relevance of one half.
_SPREAD = 2.5
_BY_HUB = 0.1
_BY_AUTHORITY = 0.1
_BY_COCITATION = 0.05


class Lessons(NamedTuple):
    """Holds what the user has said, by the pages' numbers."""

    wanted: list[int]
    unwanted: list[int]
    described: list[Sparse]  # These are the features of each of their keywords.


def relevance_of(view: View, model: Linear) -> Array:
    return squash(model.scores(view.features))


def learn_relevance(view: View, lessons: Lessons, seed: int) -> Linear:
    """Trains an SVM, which also takes the pages nearest to the examples as relevant, and the farthest as not."""
    features = view.features
    wanted = sparse.vstack([features[lessons.wanted], *lessons.described])
    unwanted = features[lessons.unwanted]
    centre = _mean(wanted) - _mean(unwanted) / 2
    unjudged = np.setdiff1d(np.flatnonzero(view.live), lessons.wanted + lessons.unwanted)
    if len(unjudged) < _TRAINED_FROM:
        return Linear(6 * centre / max(float(centre @ centre), 1e-9), -2)
    pool = features[unjudged]
    model = Linear(centre - _mean(pool) / 2)
    for _ in range(_ROUNDS):
        ranked = best_first(model.scores(pool))
        good = pool[ranked[: round(len(ranked) * _GUESSED_RELEVANT)]]
        bad = pool[ranked[-round(len(ranked) * _GUESSED_IRRELEVANT) :]]
        parts = (wanted, good, unwanted, bad)
        sizes = [part.shape[0] for part in parts]
        positive = np.repeat([True, True, False, False], sizes)
        trust = np.repeat([1, _GUESS_TRUST] * 2, sizes)
        model = train_svm(sparse.vstack(parts, "csr"), positive, trust, seed)
    scores = model.scores(pool)
    scale = _SPREAD / max(scores.std(), 1e-3)
    return Linear(model.weights * scale, float((model.bias - np.quantile(scores, _EVEN_AT)) * scale))


def _mean(rows: Sparse) -> Array:
    mean: Array = rows.T @ np.ones(rows.shape[0]) / max(rows.shape[0], 1)
    return mean


def with_verdicts(relevance: Array, lessons: Lessons) -> Array:
    judged = relevance.copy()
    judged[lessons.wanted] = 1
    judged[lessons.unwanted] = 0
    return judged


def ranking(view: View, relevance: Array, lessons: Lessons) -> Array:
    """Returns relevance, with a say for the links around each page."""
    links = link_matrix(view)
    wanted = np.zeros(len(view))
    wanted[lessons.wanted] = 1
    hub, authority = hubs_and_authorities(links, relevance)
    geometry = _BY_HUB * hub + _BY_AUTHORITY * authority + _BY_COCITATION * cocitation(links, wanted)
    ranked: Array = (1 - _BY_HUB - _BY_AUTHORITY - _BY_COCITATION) * relevance + geometry
    return ranked
