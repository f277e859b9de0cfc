"""Defines a tree of topics with a classifier at each node, and the descent of pages through it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Linear, Sparse, squash
from ..models.corpus import View

NOWHERE = -1  # It is the root, where a page that no topic accepts stays.
_STEEPNESS = 4.0
_LIKE_JUNK = 0.2  # A page needs at least this cosine to be like junk.
_JUNK_MARGIN = 1.25  # It is the least ratio to the cosine of the nearest example.


@dataclass
class Topic:
    """Holds what the user has said of a topic. Pages, terms and other topics go by their numbers."""

    name: str
    parent: int = NOWHERE
    examples: list[int] = field(default_factory=list)
    banned: list[int] = field(default_factory=list)
    approved: list[list[int]] = field(default_factory=list)  # It has the terms of each word.
    approved_names: list[frozenset[str]] = field(default_factory=list)  # It has the same terms by name.
    minimum: int = 0  # A page must have so many of the approved words.

    def without_banned(self, features: Sparse) -> Sparse:
        if not self.banned:
            return features
        kept = features.copy()
        kept.data[np.isin(kept.indices, self.banned)] = 0
        kept.eliminate_zeros()
        return kept

    def has_enough(self, features: Sparse, rows: Array, terms_at: Callable[[int], Collection[str]]) -> Array:
        """Tells whether each of these rows has the minimum of approved words, or all of them if there are fewer.

        Features have only a page's commonest terms, so one that falls short is read again.
        """
        found = np.zeros(len(rows), int)
        needed = min(self.minimum, len(self.approved))
        for terms in self.approved if needed else ():
            found += features[rows][:, terms].getnnz(axis=1) > 0
        for place in np.flatnonzero(found < needed).tolist():
            own = terms_at(int(rows[place]))
            found[place] = max(found[place], sum(not word.isdisjoint(own) for word in self.approved_names))
        return found >= needed


class Tree:
    """Holds the topics, with each parent before its children."""

    def __init__(
        self,
        topics: Sequence[Topic],
        junk: Sequence[int],
        view: View | None = None,
        terms_of: Callable[[int], Collection[str]] = lambda _: (),
    ) -> None:
        """Takes a view of all pages, and `terms_of`, which gives every term of one."""
        self.topics = topics
        self.junk = list(junk)
        self.terms_of = terms_of
        examples = [page for topic in topics for page in topic.examples]
        self._judged_rows = (
            (view.features[self.junk], view.features[examples]) if view and junk and examples else None
        )
        self.children: dict[int, list[int]] = {node: [] for node in range(NOWHERE, len(topics))}
        for node, topic in enumerate(topics):
            self.children[topic.parent].append(node)
        self.judged = {page: node for node, topic in enumerate(topics) for page in topic.examples}
        self.judged |= dict.fromkeys(junk, NOWHERE)

    def are_like_junk(self, features: Sparse) -> Array:
        """Finds the pages that resemble junk. Lowering one topic's scores alone would hand them to a sibling."""
        if not self._judged_rows:
            return np.zeros(features.shape[0], bool)
        junk, example = ((features @ rows.T).max(axis=1).toarray().ravel() for rows in self._judged_rows)
        return np.asarray(junk > np.maximum(_LIKE_JUNK, _JUNK_MARGIN * example))

    def under(self, node: int) -> Iterator[int]:
        """Yields the node and its descendants."""
        yield node
        for child in self.children[node]:
            yield from self.under(child)

    def path(self, node: int) -> list[int]:
        return [] if node == NOWHERE else [*self.path(self.topics[node].parent), node]


class Classifier(NamedTuple):
    linear: Linear  # For a classifier of the user's own, it is only a sketch that names its features.
    mean: float  # It is that of the positive examples' scores.
    own: Callable[[Sparse], Array] | None = None

    def scores(self, topic: Topic, features: Sparse) -> Array:
        """Returns scores that are scaled so that the average example has 1."""
        raw = self.own(topic.without_banned(features)) if self.own else self.linear.scores(features)
        return raw / self.mean


class Filing(NamedTuple):
    """Says where each page of a view is filed."""

    topic: Array
    score: Array  # It is that at the page's topic, or else at the top-level topic that came nearest.
    relevance: Array  # It is between 0 and 1, and over a half for a page that is accepted.


def descend(tree: Tree, classifiers: dict[int, Classifier], view: View, threshold: float) -> Filing:
    """Files each page under the child that scores it best, as long as one accepts it. The user's word overrules."""
    features: Sparse = view.features
    topic = np.full(len(view), NOWHERE)
    score = np.full(len(view), -1.0)
    top = score.copy()
    refused = threshold - 0.2
    for node, children in tree.children.items():
        trained = [child for child in children if child in classifiers]
        if not trained or not len(here := np.flatnonzero(topic == node)):
            continue
        rows = features if len(here) == len(view) else sparse.csr_matrix(features[here])
        best = np.full(len(here), -np.inf)
        chosen = np.full(len(here), node)
        for child in trained:
            scores = classifiers[child].scores(tree.topics[child], rows)
            hopeful = np.flatnonzero(scores > refused)
            enough = tree.topics[child].has_enough(
                features, here[hopeful], lambda row: tree.terms_of(view.first + row)
            )
            scores[hopeful[~enough]] = refused
            chosen[scores > best] = child
            best = np.maximum(best, scores)
        if node == NOWHERE:
            best = np.where(tree.are_like_junk(rows), np.minimum(best, refused - 1), best)
        accepted = best >= threshold
        topic[here[accepted]] = chosen[accepted]
        score[here[accepted]] = best[accepted]
        if node == NOWHERE:
            top = best
            score = best.copy()
    relevance = squash(_STEEPNESS * (np.where(topic == NOWHERE, top, (top + score) / 2) - threshold))
    for row in range(len(view)):
        if (judged := tree.judged.get(view.first + row)) is not None:
            topic[row] = judged
            relevance[row] = judged != NOWHERE
    return Filing(topic, score, relevance)
