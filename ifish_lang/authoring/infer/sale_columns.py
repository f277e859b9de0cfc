"""Makes `price` the sale's price where that has a label or class of its own, and else the usual one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...content import sales
from .columns import Column

_PRICE = r"price|preis|prix|precio|prezzo|pre[çc]o|prijs|価格"
_OF_A_SALE = re.compile(
    rf"(?:special|sale|now|new|offer|our|deal|discounted|reduced|promo|current|angebots?|sonder|aktions|セール|特別)"
    rf"_?(?:{_PRICE})|(?:{_PRICE})_(?:special|spécial|sale|now|new|promo|oferta|réduit|neu)|now|jetzt|特価"
)
_USUAL = re.compile(rf".*(?:{_PRICE}).*|was|statt")


def with_current_price(columns: list[Column], rows: Sequence[Any]) -> list[Column]:
    sums = [column for column in columns if not column.many and _is_sum(column, rows)]
    sale = next((column for column in sums if _OF_A_SALE.fullmatch(column.name)), None)
    others = [column for column in sums if column is not sale and _USUAL.fullmatch(column.name)]
    if sale is None or not others:
        return columns
    on_sale = [row for row in rows if sale.texts([row])]
    plain = [row for row in rows if not sale.texts([row])]
    usual = max(others, key=lambda column: (len(column.texts(plain)), column.name == "price"))
    is_named_so = [column for column in columns if column.name == "price"]
    if any(column.texts(on_sale) == sale.texts(on_sale) for column in is_named_so):
        return columns
    price = replace(usual, name="price", preferred=sale)
    for column in is_named_so:
        column.name = "regular_price"
    # A price that only the rows without a sale have is all in the new column.
    is_repeated = bool(is_named_so) and not usual.texts(on_sale)
    place = columns.index(usual)
    return [*columns[:place], price, *columns[place + is_repeated :]]


def _is_sum(column: Column, rows: Sequence[Any]) -> bool:
    is_named = _OF_A_SALE.fullmatch(column.name) or _USUAL.fullmatch(column.name)
    return bool(is_named) and any(map(sales.is_money, column.texts(rows)))
