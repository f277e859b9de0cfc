"""Provides small operations on arrays that the models share."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # It is a scipy.sparse.csr_matrix.


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def unit_rows(matrix: Sparse) -> Sparse:
    """Scales them in place."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    matrix.data /= np.maximum(np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0])), 1e-9)[rows]
    return matrix


def best_first(scores: Array) -> Array:
    return np.argsort(-scores, kind="stable")


def squash(scores: Array) -> Array:
    """Maps the scores into (0, 1), in the same order."""
    squashed: Array = 1 / (1 + np.exp(-np.clip(scores, -30, 30)))
    return squashed
