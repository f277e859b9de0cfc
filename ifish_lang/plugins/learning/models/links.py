"""Learns which links lead to relevant pages."""

from __future__ import annotations

import numpy as np

from ....plugin.learn import Array, best_first, unit
from .corpus import View

# Each is summed over the links to an address. The weights were chosen for recall, as docs/plugins/finder.md describes.
_SUMMED = {
    "links": 0.0,
    "relevance of the linking page": 0.26,
    "relevance of that page's other targets": 1.0,
    "relevance of the neighbouring links": 0.28,
    "letter case of the anchor": 0.12,
    "ending of the URL": 0.27,
    "beginning of the URL": 0.35,
    "pattern of the URL": 0.06,
    # From here on, each is divided by its spread.
    "words around the anchor": 0.35,
    "words of the anchor and the URL": 0.55,
    "meaning, against the anchors of relevant pages": 0.36,
    "meaning, against the examples": 0.16,
    "meaning, against all other anchors": 0.34,
    "meaning, against single pages": 0.23,
}
_LINKS = 0
_RELEVANCE = 1
_HUB = 2
_NEIGHBOURS = 3
_NEAR = 8
_WEIGHTS = np.array(list(_SUMMED.values()))
_BY_RELEVANT = 0.08
_BY_IRRELEVANT = -0.085
_BY_LONE_LINK = -0.1
_BY_BEST = np.array([0.11, 1.9])  # These weigh the most relevant linking page, and the best list of examples.
_NEIGHBOURING = (1.0, 0.6, 0.3)  # These are the weights of the links one, two and three places away.
# A list has more than two out of five of the examples.
_LISTED = 2
_OUT_OF = 5
_HALF_CONTRAST_AT = 10  # The contrast has half of its weight at so many pages.
_FITTED_FROM = 20  # Fitting begins at so many pages.
_PAGES_COMPARED = 80
_LABELS_SAMPLED = 2000


def _at(values: Array, places: Array) -> Array:
    """Returns the values at these places. The last stands for all that has come since they were worked out."""
    found: Array = values[np.minimum(places, len(values) - 1)]
    return found


class _Meaning:
    """Learns what the embeddings of anchors say."""

    def __init__(self, view: View, contrast: Array, examples: Array, leads: Array, wanted: Array) -> None:
        assert view.meaning is not None and view.label_meaning is not None
        labels = view.label_meaning
        usual = view.label_meaning.mean(axis=0)
        sample = labels[:: 1 + len(labels) // _LABELS_SAMPLED] - usual
        spread = sample.T @ sample / len(sample)
        spread += np.eye(len(usual)) * (np.trace(spread) / len(usual) + 1e-9)
        typical = labels.T @ np.bincount(view.label, wanted) / max(wanted.sum(), 1e-9)
        directions = (
            labels.T @ np.bincount(view.label, leads),
            view.meaning.T @ examples,
            np.linalg.solve(spread, typical - usual),  # Fisher's discriminant
        )
        telling = best_first(abs(contrast))[:_PAGES_COMPARED]
        self._directions = unit(np.array(directions)).T
        self._pages = view.meaning[telling].T
        self._contrast = contrast[telling]

    def columns(self, labels: Array) -> Array:
        return np.column_stack(
            (labels @ self._directions, np.maximum(labels @ self._pages, 0) ** 3 @ self._contrast)
        )


class LinkScorer:
    """Guesses the relevance of each address from the pages that link to it, and from how those links read and look."""

    def __init__(self, view: View, relevance: Array) -> None:
        """Learns from a view of the whole corpus. `relevance` is between 0 and 1 for each page, and 1 for examples."""
        size = len(view.weighting.addresses)
        live = view.live
        # The first pages are mostly relevant, so it takes many before their mean stands for the web at large.
        usual = relevance[live].mean() * len(view) / (len(view) + _HALF_CONTRAST_AT)
        contrast = np.where(live, relevance - usual, 0)
        examples = 1.0 * (live & (relevance == 1))
        self._contrast, self._examples, worth = (
            np.bincount(view.address, values, size)
            for values in (contrast, examples, live * relevance**3 + examples)
        )
        # Each address counts once, however many links lead to it.
        share: Array = 1 / np.bincount(view.target, minlength=size)[view.target]
        leads = self._contrast[view.target] * share
        wanted = worth[view.target] * share
        self._terms = unit(view.terms.T @ contrast)
        self._context = unit(view.near.T @ leads)
        self._forms = _odds_of_forms(view.forms, wanted, share)
        self._meaning = (
            None if view.label_meaning is None else _Meaning(view, contrast, examples, leads, wanted)
        )
        self._sums = np.zeros((size, len(_WEIGHTS)))
        self._best = np.zeros((size, len(_BY_BEST)))
        self._weights = _WEIGHTS.copy()
        self._bias = 0.0
        self.add(view, relevance)
        if len(linked := self.linked()):
            self._weights[_NEAR:] /= 4 * self._features(self._sums[linked])[:, _NEAR:].std(axis=0) + 1e-6
        if (taught := live & (self._sums[view.address, _LINKS] > 0)).sum() >= _FITTED_FROM:
            self._bias = float((relevance[taught] - self.scores(view.address[taught])).mean())

    def add(self, view: View, relevance: Array) -> Array:
        """Takes in the links of further pages, and gives the addresses that they lead to."""
        source = view.source
        live = view.live[view.source]
        if (size := int(view.target.max(initial=0)) + 1) > len(self._sums):
            self._sums, self._best = (np.pad(a, ((0, size), (0, 0))) for a in (self._sums, self._best))
        passed = relevance[source]
        degree = np.bincount(source)[source]
        leads = _at(self._contrast, view.target)
        meaning = np.zeros((len(source), 4))
        if self._meaning and view.label_meaning is not None:
            meaning = self._meaning.columns(view.label_meaning)[view.label]
        columns = (
            np.ones(len(source)),
            passed,
            np.bincount(source, leads)[source] / (degree + 5),
            _of_neighbours(leads, source),
            _at(self._forms, view.forms),
            view.near @ self._context,
            view.naming @ self._terms,
            meaning,
        )
        # A short list with several of the examples is good whatever its words.
        cited = np.bincount(source, _at(self._examples, view.target))[source]
        listing = np.maximum(cited / max(1, self._examples.sum() / _OUT_OF) - _LISTED, 0) / np.sqrt(
            degree + 10
        )
        addresses, places = np.unique(view.target[live], return_inverse=True)
        for number, column in enumerate(np.column_stack(columns)[live].T):
            self._sums[addresses, number] += np.bincount(places, column)
        for number, column in enumerate((passed, listing)):
            np.maximum.at(self._best[:, number], view.target[live], column[live])
        return addresses

    @staticmethod
    def _features(sums: Array) -> Array:
        """Turns sums into features. Most are means, but some evidence grows with the number of links."""
        links = np.maximum(sums[:, _LINKS], 1)
        features: Array = sums / links[:, None]
        features[:, _HUB] = np.arcsinh(sums[:, _HUB])
        features[:, _NEIGHBOURS] = sums[:, _NEIGHBOURS] / (links + 1)
        features[:, _NEAR] = sums[:, _NEAR] / np.sqrt(links)
        return features

    def linked(self) -> Array:
        """Returns every address that a page links to."""
        return np.flatnonzero(self._sums[:, _LINKS])

    def scores(self, addresses: Array) -> Array:
        """Returns about the relevance to expect of each address. It may pass 0 and 1."""
        sums = self._sums[addresses]
        links = sums[:, _LINKS]
        relevant = sums[:, _RELEVANCE]
        amounts = _BY_RELEVANT * np.log1p(relevant) + _BY_IRRELEVANT * np.log1p(links - relevant)
        rest = amounts + _BY_LONE_LINK / np.maximum(links, 1) + self._best[addresses] @ _BY_BEST
        scores: Array = self._features(sums) @ self._weights + rest + self._bias
        return scores


def _odds_of_forms(forms: Array, wanted: Array, share: Array) -> Array:
    """Returns for each form the logarithm of how much commoner it is among the links to relevant pages
    than among all.
    """
    size = int(forms.max(initial=0)) + 2
    found, usual = (np.bincount(forms.ravel(), np.repeat(w, forms.shape[1]), size) for w in (wanted, share))
    odds: Array = np.log((found + 1) / (usual * wanted.sum() / max(share.sum(), 1) + 1))
    return odds


def _of_neighbours(values: Array, source: Array) -> Array:
    """Sums the values of each link's neighbours, since like things stand side by side in a list or a sentence."""
    sums = np.zeros(len(values))
    for distance, weight in enumerate(_NEIGHBOURING, 1):
        on_one_page = weight * (source[distance:] == source[:-distance])
        sums[distance:] += values[:-distance] * on_one_page
        sums[:-distance] += values[distance:] * on_one_page
    return sums
