"""Finds the features that set a page, or a group of pages, apart from a random sample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Sparse, best_first
from ..models.corpus import Corpus, Numbering, View

_TERM = "term"
_MANY = "many"
_FEW = "few"
_COUNTED = ("links", "images", "frames")
_MOST_OTHERS = 5000  # So many features may be other than terms.
_TERMS_OF_PAGE = 4
_OTHERS_OF_PAGE = 2
_TERMS_OF_GROUP = 120
_OTHERS_OF_GROUP = 5
_TERM_REACHED = 0.4  # It is the share of the weight that a term has on the seed page.
_RARE = 0.1  # It is the share of the sample that may have a prominent count, language or meta tag.
_OTHER_WEIGHT = 0.01
_LONE = 0.25  # A term that only one page is known to have counts so much.


class Feature(NamedTuple):
    """Describes a feature, which a page has if its value reaches the threshold. Every field is JSON."""

    name: str  # It is spelt like `term:heron`, `many:links`, `language:de` or `meta:author`.
    threshold: float
    weight: float


class Traits:
    """Holds the value of each feature on each page: first TF-IDF for terms, then counts, language and meta tags."""

    def __init__(self, corpus: Corpus, view: View) -> None:
        self.corpus = corpus
        self.term_count = len(view.weighting.terms)
        self.width = self.term_count + _MOST_OTHERS
        self._others = Numbering()
        self._terms: list[tuple[Array, Array]] = []
        self.links: list[Array] = []  # These are the addresses on each page.
        self.add(view)

    def add(self, view: View) -> None:
        starts = view.terms.indptr[1:-1]
        self._terms += zip(
            np.split(view.terms.indices, starts), np.split(view.terms.data, starts), strict=True
        )
        self.links += np.split(view.target, np.searchsorted(view.source, np.arange(1, len(view))))

    def _other_values(self, page: int) -> dict[str, float]:
        entry = self.corpus.pages[page]
        return {
            **{f"{_MANY}:{name}": entry.counts[name] for name in _COUNTED},
            **{f"{_FEW}:{name}": 1 / (1 + entry.counts[name]) for name in _COUNTED},
            f"language:{entry.language}": 1,
            **{f"meta:{name}": 1 for name in entry.meta},
        }

    def column(self, name: str) -> int:
        """Returns a feature's column. What it cannot place gets the last term's column, which is always empty."""
        kind, _, key = name.partition(":")
        if kind == _TERM:
            return min(self.corpus.terms.get(key, self.term_count), self.term_count - 1)
        number = self._others[name]
        return self.term_count + number if number < _MOST_OTHERS else self.term_count - 1

    def name(self, column: int) -> str:
        if column < self.term_count:
            return f"{_TERM}:{self.corpus.terms.names[column]}"
        return self._others.names[column - self.term_count]

    def rows(self, pages: Sequence[int], terms_only: bool = False) -> Sparse:
        columns = [np.zeros(0, int)]
        values = [np.zeros(0)]
        starts = [0]
        for page in pages:
            terms, weights = self._terms[page]
            others = {} if terms_only else self._other_values(page)
            columns += [terms, np.array([self.column(name) for name in others], int)]
            values += [weights, np.array(list(others.values()), float)]
            starts.append(starts[-1] + len(terms) + len(others))
        placed = np.concatenate(columns)
        data = np.concatenate(values) * (placed != self.term_count - 1)
        return sparse.csr_matrix((data, placed, starts), (len(pages), self.width))

    def values(self, page: int) -> Array:
        """Returns one row as a dense array."""
        values = np.zeros(self.width)
        (terms, weights) = self._terms[page]
        values[terms] = weights
        for name, value in self._other_values(page).items():
            values[self.column(name)] = value
        values[self.term_count - 1] = 0
        return values

    def has(self, page: int, feature: Feature) -> bool:
        if not feature.name.startswith(f"{_TERM}:"):
            return self._other_values(page).get(feature.name, 0) >= feature.threshold
        (terms, weights) = self._terms[page]
        column = self.column(feature.name)
        return column != self.term_count - 1 and bool(weights[terms == column].sum() >= feature.threshold)

    def spelt(self, feature: Feature) -> str:
        kind, _, key = feature.name.partition(":")
        if kind == _TERM:
            return f"the word {self.corpus.word(self.corpus.terms[key]) if key in self.corpus.terms else key}"
        if kind == _MANY:
            return f"{feature.threshold:.0f} or more {key}"
        if kind == _FEW:
            return f"at most {1 / feature.threshold - 1:.0f} {key}"
        return f"the {'meta tag' if kind == 'meta' else kind} {key}"


def mean_row(rows: Sparse, say: Array | None = None) -> Array:
    say = np.ones(rows.shape[0]) if say is None else say
    mean: Array = rows.T @ say / max(say.sum(), 1e-9)
    return mean


class Sample:
    """Holds pages drawn at random: what is ordinary."""

    def __init__(self, traits: Traits, pages: Sequence[int]) -> None:
        self.traits = traits
        self.rows = traits.rows(pages).tocsc()
        self.mean = mean_row(self.rows)

    def _spread(self, rows: Sparse) -> Array:
        """Returns for each feature how likely it is to turn up again."""
        return np.where((self.mean > 0) | (np.bincount(rows.indices, minlength=len(self.mean)) > 1), 1, _LONE)

    def taste(self, rows: Sparse, say: Array) -> Array:
        """Returns how much more of each feature these pages have than others."""
        taste: Array = (mean_row(rows, say) - self.mean / 2) * self._spread(rows) ** 2
        return taste

    def _rare_others(self, values: Array, most: int) -> list[Feature]:
        """Returns the counts, language and meta tags in which few of the sample reach these values."""
        columns = self.traits.term_count + np.flatnonzero(values[self.traits.term_count :])
        usual = self.rows[:, columns].toarray()
        shares = ((usual >= values[columns]).sum(axis=0) + 1) / (len(usual) + 1)
        found = []
        for index in best_first(-shares)[:most]:
            if shares[index] <= _RARE:
                name = self.traits.name(columns[index])
                value = float(values[columns[index]])
                ordinary = float(np.quantile(usual[:, index], 1 - _RARE))
                threshold = (value + ordinary) / 2
                if name.startswith(_MANY):
                    threshold = np.ceil(threshold)
                elif name.startswith(_FEW):
                    threshold = 1 / np.floor(1 / threshold + 1e-9)
                found.append(Feature(name, float(threshold), round(1 - float(shares[index]), 3)))
        return found

    def prominent(self, page: int, taste: Array) -> list[Feature]:
        """Picks the prominent features. `taste` is that of the pages that the user cares for."""
        values = self.traits.values(page)
        count = self.traits.term_count
        terms = np.flatnonzero(values[:count])
        apart = np.maximum(values[terms] - self.mean[terms], 0)
        prominence = np.sqrt(apart * np.maximum(taste[terms], 1e-6))
        return [
            Feature(
                self.traits.name(terms[i]),
                round(_TERM_REACHED * values[terms[i]], 4),
                round(prominence[i], 4),
            )
            for i in best_first(prominence)[:_TERMS_OF_PAGE]
            if prominence[i] > 0
        ] + self._rare_others(values, _OTHERS_OF_PAGE)

    def of_group(self, rows: Sparse, say: Array, shunned: Array) -> list[Feature]:
        """Returns the many features that pages share, each counting by its `say`, and that the `shunned` mean lacks."""
        mean = mean_row(rows, say)
        count = self.traits.term_count
        share = mean_row(rows.sign(), say)
        terms = np.flatnonzero(mean[:count])
        apart = (mean - self.mean - shunned)[terms] * self._spread(rows)[terms] * np.sqrt(share[terms])
        best = [i for i in best_first(apart)[:_TERMS_OF_GROUP] if apart[i] > 0]
        total = apart[best].sum()
        typical = np.where(share > 0.5, mean / np.maximum(share, 0.5), 0)
        return [
            Feature(
                self.traits.name(terms[i]),
                round(mean[terms[i]] / share[terms[i]], 4),
                round(apart[i] / total, 5),
            )
            for i in best
        ] + [other._replace(weight=_OTHER_WEIGHT) for other in self._rare_others(typical, _OTHERS_OF_GROUP)]


class Sieve:
    """Gives the weight of the features that a page has. A term under its threshold counts in part."""

    def __init__(self, traits: Traits, features: Sequence[Feature]) -> None:
        self._columns = np.array([traits.column(feature.name) for feature in features], int)
        self._thresholds = np.maximum([feature.threshold for feature in features], 1e-9)
        self._weights = np.array([feature.weight for feature in features])
        self._is_term = self._columns < traits.term_count

    def _weigh(self, values: Array) -> Array:
        reached = values / self._thresholds
        weights: Array = np.where(self._is_term, np.minimum(reached, 1), reached >= 1) @ self._weights
        return weights

    def fits(self, rows: Sparse) -> Array:
        return self._weigh(rows[:, self._columns].toarray())

    def fit(self, values: Array) -> float:
        return float(self._weigh(values[self._columns]))
