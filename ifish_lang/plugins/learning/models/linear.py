"""Stores a linear model by the names of its terms, and reads it back."""

from __future__ import annotations

import numpy as np

from ....plugin.learn import Array, Linear, best_first
from ....plugin.rules import Json
from .corpus import Corpus, Weighting

_KEPT_WEIGHTS = 3000


def written(model: Linear, corpus: Corpus, weighting: Weighting) -> Json:
    """Returns the heaviest weights by name, since a corpus numbers its terms anew in each process."""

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
