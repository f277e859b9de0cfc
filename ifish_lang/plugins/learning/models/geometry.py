"""Works out what the links among the fetched pages say of each."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Sparse
from .corpus import View

_ROUNDS = 3  # More would drift to the densest cluster, whatever its subject.


def link_matrix(view: View) -> Sparse:
    """Returns the links from page to page, for a view of the whole corpus."""
    page_at = np.full(len(view.weighting.addresses), -1)
    page_at[view.address[view.live]] = np.flatnonzero(view.live)
    target = page_at[view.target]
    inner = (target >= 0) & view.live[view.source]
    return sparse.csr_matrix(
        (np.ones(inner.sum()), (view.source[inner], target[inner])), (len(view), len(view))
    )


def _average(links: Sparse, values: Array) -> Array:
    """Averages over each row's links, with one average page added, so that a single link proves little."""
    averaged: Array = (links @ values + values.mean()) / (links @ np.ones(len(values)) + 1)
    return averaged


def hubs_and_authorities(links: Sparse, relevance: Array) -> tuple[Array, Array]:
    """Rates pages from 0 to 1 as hubs, which link to relevant authorities, and as authorities, which hubs link to.

    They are averages, since sums would favour what every page links to.
    """
    hub = authority = relevance
    for _ in range(_ROUNDS):
        hub = _average(links, (relevance + authority) / 2)
        authority = _average(links.T, (relevance + hub) / 2)
    return hub, authority


def cocitation(links: Sparse, pages: Array) -> Array:
    """Returns how much each page is cited together with these: a mean of cosines, scaled to at most 1."""
    norms = 1 / np.sqrt(links.T @ np.ones(len(pages)) + 2)
    together: Array = norms * (links.T @ (links @ (pages * norms)))
    scaled: Array = np.minimum(together / max(together[pages == 0].max(initial=0), 1e-9), 1)
    return scaled
