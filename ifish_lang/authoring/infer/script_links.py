"""Finds the address that a click on a row opens, where the row has no link."""

from __future__ import annotations

from collections.abc import Sequence

from ...lang.templates.selectors import Match
from .columns import Column
from .row_links import would_act
from .selector import Selector

_QUOTED_ADDRESS = r"""['"]((?:https?:|\.{0,2}/|[\w/-]+\.\w{2,4}(?=[?'"]))[^'"\s]*)['"]"""
_ANYWHERE = "descendant-or-self::*"
_SELECTORS = (
    Selector("xpath", f"{_ANYWHERE}/@data-href", 0),
    Selector("xpath", "@data-url | @data-link", 0),
    Selector("xpath", f"{_ANYWHERE}/@href[starts-with(., 'javascript:')]", 0, pattern=_QUOTED_ADDRESS),
    Selector(
        "xpath",
        f"{_ANYWHERE}/@onclick[contains(., 'location') or contains(., 'open')]",
        0,
        pattern=_QUOTED_ADDRESS,
    ),
)


def script_link(rows: Sequence[Match]) -> Column | None:
    """Gives the column of an address that most rows have, each its own."""
    for selector in _SELECTORS:
        column = Column("link", selector, is_link=True)
        texts = column.texts(rows)
        if 2 * len(set(texts)) > len(rows) and not would_act(texts):
            return column
    return None
