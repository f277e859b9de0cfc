"""Trains a linear SVM, and keeps it as plain weights."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .arrays import Array, Sparse

# A rough ranking now beats an exact one later.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


class Linear(NamedTuple):
    weights: Array
    bias: float = 0.0

    def scores(self, features: Sparse) -> Array:
        scores: Array = features @ self.weights + self.bias
        return scores


def train_svm(
    features: Sparse, positive: Array, trust: Array, seed: int, cost: float = 1.0, share: float = 0.5
) -> Linear:
    """Trains an SVM on rows of both classes.

    `trust` weighs the rows within their class, and `share` the positive class.
    """
    is_used = np.zeros(features.shape[1], bool)  # The work then follows the sample's size.
    is_used[features.indices] = True
    used = np.flatnonzero(is_used)
    places = np.empty(features.shape[1], np.int32)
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
