"""Ranks the unread records of a review by the verdicts so far."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import (
    Array,
    Sparse,
    Style,
    best_first,
    common_words,
    language_of,
    squash,
    train_svm,
    unit,
    unit_rows,
    words_in,
)

_PRESUMED = 100  # So many unread records are taken for excludes, as nearly all of them are.
_COST = 0.1
# They have so much weight in training, since to miss one costs more than to read an exclude.
_INCLUDES_SHARE = 0.85
_MEANING = 0.25  # The weight of an embedding, beside 1 for the terms.
_TITLE = 2  # A title's terms count so often.


class Ranking(NamedTuple):
    ids: list[int]  # The likeliest comes first.
    scores: list[float]
    weights: Array


@dataclass
class Records:
    """Holds a row of features for each record, and a last one for the topic."""

    ids: Array
    features: Sparse
    words: Sequence[str]  # These are those of the first columns.

    @classmethod
    def of(
        cls, ids: Sequence[int], texts: Sequence[tuple[str, str]], topic: str, meanings: Array | None
    ) -> Records:
        """Builds the records from texts, each of which is a title and an abstract."""
        features, words = _weighted(*_counted([*texts, (topic, "")]))
        if meanings is not None:
            centred = unit(meanings - meanings.mean(axis=0, dtype=np.float32))
            padded = np.vstack([centred, np.zeros_like(centred[:1])])
            features = sparse.hstack([features, sparse.csr_matrix(padded * _MEANING)], "csr")
        return cls(np.array(ids), features.astype(np.float32), words)

    def packed(self) -> bytes:
        matrix = self.features
        out = io.BytesIO()
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        np.savez(out, self.ids, words, matrix.shape, matrix.data.astype("<f2"), matrix.indices, matrix.indptr)
        return out.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> Records:
        ids, words, shape, data, indices, starts = np.load(io.BytesIO(packed)).values()
        features = sparse.csr_matrix((data.astype(np.float32), indices, starts), tuple(shape))
        return cls(ids, features, words.tobytes().decode().splitlines())

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {number: row for row, number in enumerate(self.ids.tolist())}

    def rank(self, verdicts: Mapping[int, bool]) -> Ranking:
        """Ranks the unread records. A verdict is true for an include."""
        known = {self._rows[number]: verdict for number, verdict in verdicts.items() if number in self._rows}
        unread = np.delete(np.arange(len(self.ids)), list(known))
        if self.features[-1].nnz:
            known[len(self.ids)] = True
        weights = np.zeros(self.features.shape[1], np.float32)
        if len(unread) and any(known.values()):
            presumed = np.random.default_rng(len(known)).permutation(unread)[:_PRESUMED]
            positive = np.append(list(known.values()), np.zeros(len(presumed), bool))
            sample = self.features[np.append(list(known), presumed)]
            weights[:] = train_svm(
                sample, positive, np.ones(len(positive)), 0, _COST, _INCLUDES_SHARE
            ).weights
        scores = (self.features @ weights)[unread]
        order = best_first(scores)
        interests = squash(4 * scores[order].astype(float)).round(4)
        return Ranking(self.ids[unread[order]].tolist(), interests.tolist(), weights)

    def telling_words(self, number: int, weights: Array, most: int) -> list[str]:
        """Returns the words of a record that speak most for including it."""
        row = slice(*self.features.indptr[self._rows[number] :][:2])
        columns = self.features.indices[row]
        shares = self.features.data[row] * weights[columns] * (columns < len(self.words))
        return [self.words[columns[at]] for at in best_first(shares)[:most] if shares[at] > 0]


def _counted(texts: Sequence[tuple[str, str]]) -> tuple[Sparse, list[str | None]]:
    """Returns how often each text has each word and pair of words, and the word of each column that is worth showing.

    Stop words and endings stay: phrases such as "were randomised" tell the kind of a study.
    """
    numbers: dict[str, int] = {}
    columns: list[int] = []
    counts: list[int] = []
    starts = [0]
    for title, abstract in texts:
        found: Counter[str] = Counter()
        for words in [words_in(title)] * _TITLE + [words_in(abstract)]:
            found.update([*words, *map(" ".join, pairwise(words))])
        columns += [numbers.setdefault(term, len(numbers)) for term in found]
        counts += found.values()
        starts.append(len(columns))
    matrix = sparse.csr_matrix((np.array(counts, np.float32), columns, starts), (len(texts), len(numbers)))
    common = common_words(language_of(list(numbers), None, Style()))
    return matrix, [None if " " in term or term in common else term for term in numbers]


def _weighted(counts: Sparse, words: Sequence[str | None]) -> tuple[Sparse, list[str]]:
    """Weighs by TF-IDF, the words first. What only one text has cannot carry over to another, and is left out."""
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    shared = np.flatnonzero(texts > 1).tolist()
    shown = {column: word for column in shared if (word := words[column])}
    counts.data = (1 + np.log(counts.data)) * (1 + np.log((1 + counts.shape[0]) / (1 + texts)))[
        counts.indices
    ]
    kept = [*shown, *(column for column in shared if column not in shown)]
    return unit_rows(counts)[:, kept], list(shown.values())
