"""Trains the classifiers of a tree, on the user's examples and on the pages that it promotes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Linear, Sparse, best_first, squash, train_svm, unit
from ..models.corpus import View
from ..models.geometry import hubs_and_authorities, link_matrix
from .tree import NOWHERE, Classifier, Tree, descend

CONFIDENT = "confident"
AUTHORITY = "authority"
_ROUNDS = 2
_GUESS_TRUST = 0.3
_MOST_RIVALS = 200  # So many of the siblings' examples are used, and again of their promoted pages.
_MOST_STRANGERS = 120
_STRANGE = 0.5  # It is the part of the pages, the least like a topic, that may stand for the rest of the web.
_PROMOTED_PART = 0.6  # It is a share of a topic's candidates.
_AUTHORITY_PART = 0.25  # It is a share of the promoted pages.
_DOUBT = 0.5  # A candidate may score so far under the threshold.
_LEAST_LIKENESS = 0.4  # It is the likeness to the user's examples, as a part of their likeness to each other.

# From features, labels and the rows' weights to a function that scores features.
Trainer = Callable[[Sparse, Array, Array], Callable[[Sparse], Array]]
Promoted = dict[int, dict[int, str]]  # It has the pages of each topic, with the reason.


class Settings(NamedTuple):
    threshold: float
    most_promoted: int
    seed: int
    trainer: Trainer | None = None


class Training:
    """Promotions are made anew each time, from the user's examples alone, so that mistakes cannot pile up."""

    def __init__(self, tree: Tree, view: View, settings: Settings) -> None:
        self._tree = tree
        self._view = view
        self._settings = settings
        self._unjudged = np.setdiff1d(np.flatnonzero(view.live), list(tree.judged))
        self._pool = view.features[self._unjudged]
        self._examples = {
            node: pages
            for node in range(len(tree.topics))
            if (pages := sorted({page for inner in tree.under(node) for page in tree.topics[inner].examples}))
        }
        self._strangers: dict[int, Array] = {}
        self._faithful = self._guard()

    def run(self) -> tuple[dict[int, Classifier], Promoted]:
        promoted: Promoted = {}
        classifiers = {node: self._train(node, promoted) for node in self._examples}
        if classifiers and len(self._unjudged) and self._settings.most_promoted:
            links = link_matrix(self._view)
            for _ in range(_ROUNDS):
                promoted = self._elect(classifiers, links)
                classifiers = {node: self._train(node, promoted) for node in self._examples}
        return classifiers, promoted

    def _guard(self) -> dict[int, Array]:
        """Finds the pages that are close to a topic's examples, and closer than to any rival's. That prevents drift."""
        features = self._view.features
        tree = self._tree
        faithful = {}
        likeness = {}
        for node, pages in self._examples.items():
            rows = tree.topics[node].without_banned(features[pages])
            total = rows.T @ np.ones(len(pages))
            likeness[node] = (self._pool @ unit(total)).astype(np.float32)
            # The mean likeness of two examples, on the scale of the likeness to their centre.
            mutual = (total @ total - rows.data @ rows.data) / max(len(pages) * (len(pages) - 1), 1)
            usual = mutual * len(pages) / max(np.sqrt(total @ total), 1e-9)
            faithful[node] = likeness[node] > _LEAST_LIKENESS * usual
            far = best_first(-likeness[node])[: int(len(self._unjudged) * _STRANGE)]
            self._strangers[node] = self._unjudged[far[~faithful[node][far]]]
        junk = np.zeros(len(self._unjudged))
        if tree.junk and len(junk):
            junk = (
                (self._pool @ features[self._some(tree.junk, _MOST_RIVALS)].T).max(axis=1).toarray().ravel()
            )
        for children in tree.children.values():
            if rivals := [child for child in children if child in likeness]:
                best = np.max([junk, *(likeness[child] for child in rivals)], axis=0)
                for child in rivals:
                    faithful[child] &= likeness[child] >= best
                    faithful[child] &= faithful.get(tree.topics[child].parent, True)
        return faithful

    def _some(self, pages: list[int] | Array, most: int) -> list[int]:
        chosen = np.random.default_rng(self._settings.seed).permutation(np.array(pages, int))[:most]
        return sorted(chosen.tolist())

    def _rivals(self, node: int) -> list[int]:
        """Returns the node's siblings, or for an only child those of its nearest ancestor that has any."""
        for step in reversed(self._tree.path(node)):
            siblings = self._tree.children[self._tree.topics[step].parent]
            if rivals := [other for other in siblings if other != step and other in self._examples]:
                return rivals
        return []

    def _train(self, node: int, promoted: Promoted) -> Classifier:
        tree = self._tree
        topic = self._tree.topics[node]
        rivals = self._rivals(node)

        def guessed(nodes: list[int]) -> list[int]:
            return [page for top in nodes for inner in tree.under(top) for page in promoted.get(inner, ())]

        examples = self._examples[node]
        hopefuls = guessed([node])
        against = [page for rival in rivals for page in self._examples[rival]]
        doubted = guessed(rivals)
        alone = not rivals or tree.topics[rivals[0]].parent != topic.parent
        if alone and topic.parent != NOWHERE:
            against += tree.topics[topic.parent].examples
            doubted += promoted.get(topic.parent, ())
        against = tree.junk + self._some(np.setdiff1d(against, examples), _MOST_RIVALS)
        doubted = self._some(doubted, _MOST_RIVALS)
        if alone or topic.parent == NOWHERE:  # Siblings alone say nothing of the rest of the web.
            doubted += self._some(np.setdiff1d(self._strangers[node], hopefuls + doubted), _MOST_STRANGERS)
        parts = (examples, hopefuls, against, doubted)
        sizes = list(map(len, parts))
        features = topic.without_banned(self._view.features[[page for part in parts for page in part]])
        positive = np.repeat([True, True, False, False], sizes)
        trust = np.repeat([1, _GUESS_TRUST] * 2, sizes)
        if positive.all():  # Then an empty page is all that is known not to belong.
            features = sparse.vstack([features, sparse.csr_matrix((1, features.shape[1]))], "csr")
            positive = np.append(positive, False)
            trust = np.append(trust, 1)
        own = self._settings.trainer and self._settings.trainer(features, positive, trust)
        if own:
            contrast = np.where(positive, 1 / positive.sum(), -1 / (~positive).sum())
            classifier = Classifier(Linear(features.T @ contrast), 1.0, own)
        else:
            classifier = Classifier(train_svm(features, positive, trust, self._settings.seed), 1.0)
        return classifier._replace(mean=max(float(classifier.scores(topic, features[positive]).mean()), 1e-3))

    def _elect(self, classifiers: dict[int, Classifier], links: Sparse) -> Promoted:
        filing = descend(self._tree, classifiers, self._view, self._settings.threshold - _DOUBT)
        promoted: Promoted = {}
        for node in classifiers:
            candidates = self._unjudged[(filing.topic[self._unjudged] == node) & self._faithful[node]]
            places = min(self._settings.most_promoted, int(np.ceil(len(candidates) * _PROMOTED_PART)))
            if not places:
                continue
            ranked = candidates[best_first(filing.score[candidates])]
            confident, rest = np.split(ranked, [places - int(places * _AUTHORITY_PART)])
            _, authority = hubs_and_authorities(links, (filing.topic == node) * squash(4 * filing.score))
            cited = rest[best_first(authority[rest])][: places - len(confident)]
            promoted[node] = dict.fromkeys(confident.tolist(), CONFIDENT)
            promoted[node] |= dict.fromkeys(cited.tolist(), AUTHORITY)
        return promoted
