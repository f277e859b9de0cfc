"""A linear SVM as plain weights."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from ..core.values import Json
from .arrays import Array, Sparse, best_first
from .corpus import Corpus, Weighting

_KEPT_WEIGHTS = 3000

warnings.filterwarnings("ignore", category=ConvergenceWarning)  # a rough ranking now beats an exact one later


class Linear(NamedTuple):
    weights: Array
    bias: float = 0.0

    def scores(self, features: Sparse) -> Array:
        scores: Array = features @ self.weights + self.bias
        return scores


def train_svm(
    features: Sparse, positive: Array, trust: Array, seed: int, cost: float = 1.0, share: float = 0.5
) -> Linear:
    """`trust` weighs the rows within their class, and `share` the positive class. Both classes must be there."""
    is_used = np.zeros(features.shape[1], bool)  # the work then follows the sample's size
    is_used[features.indices] = True
    used, places = np.flatnonzero(is_used), np.empty(features.shape[1], np.int32)
    places[used] = np.arange(len(used))
    columns = places[features.indices]
    narrow = sparse.csr_matrix((features.data, columns, features.indptr), (features.shape[0], len(used)))
    totals = np.where(positive, trust[positive].sum(), trust[~positive].sum())
    weights = np.zeros(features.shape[1])
    if not len(used):
        return Linear(weights)
    svm = LinearSVC(C=cost, dual=True, random_state=seed, tol=1e-2, max_iter=200)
    svm.fit(narrow, positive, trust / totals * trust.sum() * np.where(positive, share, 1 - share))
    weights[used] = svm.coef_[0]
    return Linear(weights, float(svm.intercept_[0]))


def written(model: Linear, corpus: Corpus, weighting: Weighting) -> Json:
    """The heaviest weights by name, since a corpus numbers its terms anew in each process."""

    def heaviest(weights: Array, names: list[str]) -> dict[str, float]:
        used = np.flatnonzero(weights[:-1])
        chosen = used[best_first(abs(weights[used]))[:_KEPT_WEIGHTS]]
        return dict(zip([names[i] for i in chosen.tolist()], weights[chosen].round(5).tolist(), strict=True))

    terms, addresses, meaning = np.split(model.weights, np.cumsum(list(map(len, weighting))))
    return {
        "terms": heaviest(terms, corpus.terms.names),
        "links": heaviest(addresses, corpus.addresses.names),
        "meaning": meaning.round(5).tolist(),
        "bias": model.bias,
    }


def read_back(stored: Json, corpus: Corpus, weighting: Weighting) -> Linear:
    parts = []
    for weights, numbers, rarity in zip(
        (stored["terms"], stored["links"]), (corpus.terms, corpus.addresses), weighting, strict=True
    ):
        parts.append(np.zeros(len(rarity)))
        for name, weight in weights.items():
            if numbers.get(name, len(rarity)) < len(rarity) - 1:
                parts[-1][numbers[name]] = weight
    return Linear(np.concatenate([*parts, stored["meaning"]]), stored["bias"])
