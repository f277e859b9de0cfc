"""Implements the keys `current` and `or-sale`, which make a selector give the price that holds during a sale."""

from __future__ import annotations

from typing import Any

from ..templates.selectors import Match, Select


def _like(match: Match, price: Any) -> Match | str:
    return price if isinstance(price, str) else Match(price, match.tree)


def _is_html(subject: Any) -> bool:
    return isinstance(subject, Match) and subject.tree.is_html


def with_current_prices(select: Select, or_sale: bool) -> Select:
    from ...content import sales  # Its patterns are slow to compile, and few specs need them.

    def select_current(subject: Any) -> Any:
        found = select(subject)
        if or_sale and found == [] and _is_html(subject):
            return [_like(subject, sales.sale_in(subject.element))]
        if not isinstance(found, list):
            return found
        elements = {match.element for match in found if _is_html(match)}
        current = []
        for match in found:
            price = sales.current_price(match.element) if _is_html(match) else None
            if price is None or price is match.element:
                current.append(match)
            elif isinstance(price, str) or elements.isdisjoint(
                price.iter()
            ):  # Otherwise it is a match itself.
                current.append(_like(match, price))
        return current

    return select_current
