"""Keeps the parts of a page that show its text and structure, and can neither act nor load."""

from __future__ import annotations

KEPT = frozenset(
    """
    abbr address article aside b blockquote br caption cite code dd del details div dl dt em figcaption
    figure footer h1 h2 h3 h4 h5 h6 header hr i ins kbd li main mark nav ol p pre q s samp section small
    span strong sub summary sup table tbody td tfoot th thead time tr u ul var
    """.split()
)
DROPPED = frozenset("head script style template svg select textarea object audio video canvas".split())
