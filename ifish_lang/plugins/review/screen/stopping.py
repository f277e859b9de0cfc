"""Says when screening can stop, by the hypergeometric test of Callaghan and Müller-Hansen (2020)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....plugin.learn import Array

_RECALL_PERCENT = 95


def chance_of_missing(verdicts: Sequence[bool], total: int) -> float:
    """Returns the p of the hypothesis that fewer than 95% of the includes among `total` records are in `verdicts`.

    Each stretch of the latest verdicts is taken for a random sample of the records that were unread when it
    began. Its p is the chance that the sample leaves as many includes unread as the hypothesis needs.
    """
    includes = np.flatnonzero(np.asarray(verdicts, bool)[::-1])
    unread = total - len(verdicts)
    missing = len(includes) * 100 // _RECALL_PERCENT + 1 - len(includes)
    if not verdicts:
        return 1.0
    if unread < missing:
        return 0.0
    # Of the stretches with equally many includes, the longest has the least p.
    drawn = np.append(includes, len(verdicts))[:, None]
    relevant = np.arange(len(drawn))[:, None] + missing
    left = np.arange(missing)
    log_factorials = np.append(0.0, np.log(np.arange(1, total + 1)).cumsum())

    def log_ways(n: Array | int, k: Array) -> Array:
        rest = n - k
        ways = log_factorials[n] - log_factorials[k] - log_factorials[np.maximum(rest, 0)]
        return np.where(rest < 0, -np.inf, ways)

    fewer = np.exp(
        log_ways(unread, left) + log_ways(drawn, relevant - left) - log_ways(unread + drawn, relevant)
    )
    return round(max(0.0, 1 - float(fewer.sum(axis=1).max())), 9)
