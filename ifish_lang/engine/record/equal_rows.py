"""Keeps the counts of equal rows through a read that is not believed. A count that falls is a row that is lacking."""

from __future__ import annotations

from collections.abc import Iterable

from ...core.storage import OutLink, Store
from ...core.work import Pair

Counts = dict[int, int]  # They are kept by the link's target.


def counts_of(links: Iterable[OutLink]) -> Counts:
    return {link.target: link.copies for link in links if link.copies > 1}


def fallen(store: Store, pair: Pair, before: Counts) -> Counts:
    """Returns the earlier counts of the links that now have lower ones."""
    links = store.links.standing(*pair, before) if before else {}
    return {target: before[target] for target, link in links.items() if link.copies < before[target]}
