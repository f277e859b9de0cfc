"""Priorities for the frontier of a crawl that serves several topics."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, best_first, squash
from ..models.corpus import View
from ..models.links import LinkScorer
from .tree import NOWHERE, Filing

HIGHEST = 0.94  # It is just under what an example's URL inherits.
_ORDINARY = 0.9  # The links that are reserved lie above this.
_OVER_SHARE = 0.1  # It is the factor for a link that its topic has no room for.


class Frontier:
    """Bounds what the link scorer says an address is worth, by the rejected pages and the topics' shares."""

    def __init__(self, view: View, filing: Filing, priority: Array) -> None:
        """Starts from a view of the whole corpus. `priority` is what each page was fetched with."""
        self._scorer = LinkScorer(view, filing.relevance)
        self._ceiling = np.zeros(len(view.weighting.addresses))
        self._floor = np.zeros(len(self._ceiling))
        self._raise_ceilings(view, filing, priority)
        self._fetched = view.address[view.live]
        vouched = (filing.topic[view.source] != NOWHERE) & view.live[view.source]
        source = view.source[vouched]
        votes = (
            sparse.coo_matrix(
                (filing.relevance[source], (view.target[vouched], filing.topic[source])),
                (len(self._ceiling), max(int(filing.topic.max()), 0) + 1),
            )
            .tocsr()
            .tocoo()
        )
        order = np.argsort(votes.data, kind="stable")
        self._topic = np.full(len(self._ceiling), NOWHERE)
        self._topic[votes.row[order]] = votes.col[order]  # The heaviest vote is written last.
        self._cutoffs: dict[int, float] = {}  # It says what a further link must beat in a full topic.
        self._admitted = np.zeros(len(self._ceiling), bool)

    def _raise_ceilings(self, view: View, filing: Filing, priority: Array) -> None:
        if (size := int(view.target.max(initial=0)) + 1) > len(self._ceiling):
            self._ceiling, self._floor, self._admitted = (
                np.pad(a, (0, size)) for a in (self._ceiling, self._floor, self._admitted)
            )
            self._topic = np.pad(self._topic, (0, size), constant_values=NOWHERE)
        allowed = np.where(filing.topic == NOWHERE, np.minimum(priority, HIGHEST) / 2, 1) * view.live
        np.maximum.at(self._ceiling, view.target, allowed[view.source])

    def _worth(self, addresses: Array) -> Array:
        expected = _ORDINARY * squash(3 * (self._scorer.scores(addresses) - 0.5))
        # Links at the same ceiling keep their order.
        worth: Array = np.minimum(expected, self._ceiling[addresses] * (0.98 + 0.02 * expected))
        return worth

    def share_out(self, room: int, reserved: float, passed: Collection[int]) -> tuple[Array, Array]:
        """Returns every waiting address with its interest.

        A topic has `room` for so many, and the topics divide `reserved` places at the front evenly.
        The `passed` have had their turn there and gave no page, so they take no place.
        """
        addresses = np.setdiff1d(self._scorer.linked(), self._fetched)
        worth = self._worth(addresses)
        order = best_first(worth)
        order = order[~np.isin(addresses[order], list(passed))]
        owner = self._topic[addresses[order]]
        topics = np.unique(owner[owner != NOWHERE]).tolist()
        for topic in topics if len(topics) > 1 else ():
            queue = order[owner == topic]
            self._admitted[addresses[queue[:room]]] = True
            if len(queue) > room:
                self._cutoffs[topic] = float(worth[queue[room]])
            front = addresses[queue[: min(room, math.ceil(reserved / len(topics)))]]
            self._floor[front] = np.linspace(HIGHEST, _ORDINARY, len(front), endpoint=False)
        return addresses, self._interests(addresses)

    def front(self) -> list[int]:
        """Returns the addresses that have a reserved place."""
        return [int(address) for address in np.flatnonzero(self._floor)]

    def add(self, view: View, filing: Filing, priority: Array) -> tuple[Array, Array]:
        """Takes in further pages. Gives the addresses that they link to, with their interests."""
        self._raise_ceilings(view, filing, priority)
        unowned = self._topic[view.target] == NOWHERE
        self._topic[view.target[unowned]] = filing.topic[view.source[unowned]]
        addresses = self._scorer.add(view, filing.relevance)
        return addresses, self._interests(addresses)

    def _interests(self, addresses: Array) -> Array:
        worth = self._worth(addresses)
        cutoff = np.array([self._cutoffs.get(topic, -1) for topic in self._topic[addresses].tolist()])
        crowded = (worth <= cutoff) & ~self._admitted[addresses]
        interests: Array = np.maximum(np.where(crowded, worth * _OVER_SHARE, worth), self._floor[addresses])
        return interests
