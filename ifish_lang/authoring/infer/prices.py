"""Selectors for a taught price that hold whether or not the thing is on sale."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ...content import sales
from ...lang.templates.selectors import Match
from .document import Document
from .elements import selectors_to
from .search import Search
from .selector import Selector
from .texts import key

_PRICE_NAME = re.compile(
    r"(?i)(?:(?:sale|current|our)[-_]?)?(?:price|preis|prix|precio|pre[zç]+o|prijs|pris|cena)"
)
_ROWS = 3  # This many rows without a sale are searched for their price.


def is_price(name: str, texts: Sequence[str]) -> bool:
    return bool(_PRICE_NAME.fullmatch(name)) or any(map(sales.is_money, texts))


def sums_in(document: Document, row: int) -> list[int]:
    """Gives the elements of a row that are a sum of money and are not struck out."""
    return [
        number
        for number in range(row + 1, document.last[row] + 1)
        if document.ends[number] - document.starts[number] < 40
        and sales.is_money(document.text_at(number))
        and sales.struck_part(document.elements[number]) is None
    ]


def is_main_price(name: str, selector: Selector, rows: Sequence[Any], document: Document) -> bool:
    """Tells whether a sale anywhere in a row must be this field's, by its name or as the rows have no other sum."""
    if _PRICE_NAME.fullmatch(name):
        return True
    for row in rows[:40]:
        if not isinstance(row, Match):
            return False
        own = set(map(key, replace(selector, current=True, or_sale=True).texts(row, False)))
        if (
            not {document.key_at(number) for number in sums_in(document, document.numbers[row.element])}
            <= own
        ):
            return False
    return True


def sale_holders(search: Search, wanted: str) -> list[int]:
    """Gives the elements that show this value as the current price of a sale, the widest first."""
    document = search.document
    if not (document and document.tree.is_html and re.search(r"\d", wanted)):
        return []
    holders = []
    for spot in search.spots(wanted)[:8]:
        around = [spot.element, *islice(document.ancestors(spot.element), 2)]
        olds = [old for number in around for old in sales.old_prices(document.elements[number])]
        if any(_key_of(document, sales.price_beside(old)) == wanted for old in olds):
            holders += [
                number
                for number in around
                if _key_of(document, sales.current_price(document.elements[number])) == wanted
                and len(sums_in(document, number)) <= 2
                and document.ends[number] - document.starts[number] < 2 * len(wanted) + 12
            ]
            holders.append(spot.element)
    return sorted(set(holders))


def _key_of(document: Document, price: Any) -> str | None:
    if price is None:
        return None
    return key(price) if isinstance(price, str) else document.key_at(document.numbers[price])


def around_sale(document: Document, holders: Sequence[int], within: int = -1) -> Iterator[Selector]:
    """Yields selectors for a price on sale. What holds both prices is likely to stay when the sale ends."""
    for number in holders:
        if within < 0 or (number != within and document.holds(within, number)):
            more = 0.0 if sales.old_prices(document.elements[number]) else 1.5
            for selector in selectors_to(document, number, within):
                yield replace(selector, cost=selector.cost + more, current=True)


def for_rows_on_sale(document: Document, holders: Sequence[int], rows: Sequence[Any]) -> list[Selector]:
    """Gives selectors for a price that was copied from a sale, first those that also fit the rows without one."""
    rows = [row for row in rows if isinstance(row, Match)]
    numbers = [document.numbers[row.element] for row in rows]
    choices = [each for row in numbers for each in around_sale(document, holders, row)]
    if not choices:
        return []
    plain = (row for row in numbers if not sales.old_prices(document.elements[row]))
    for row in islice(plain, _ROWS):
        choices += [each for number in sums_in(document, row) for each in selectors_to(document, number, row)]
    choices = [replace(each, current=True, or_sale=True) for each in choices]

    def rank(selector: Selector) -> tuple[int, float]:
        return sum(not selector.texts(row, False) for row in rows[:200]), selector.cost

    return sorted(dict.fromkeys(sorted(choices, key=lambda each: each.cost)), key=rank)
