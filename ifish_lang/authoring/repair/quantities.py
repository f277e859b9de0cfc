"""Reads the numbers, units and prices in a page."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...content import sales
from ...content.markup import Element
from ...content.numbers import read_number
from ...content.scales import CURRENCY
from ...core.values import as_text
from ...lang.templates.selectors import Match, value_of
from ..infer.document import Document
from ..infer.prices import sums_in
from ..infer.texts import key

_SUM = rf"{CURRENCY}|^[\d.,]+$"
_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "euro": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}


def text_of(match: Any) -> str:
    return as_text(value_of(match))


def unit_of(text: str) -> str:
    words = key(re.sub(r"[\d.,'’:\s–-]", "", text))
    return _SIGNS.get(words, words)


def is_quantity(text: str) -> bool:
    return len(text) < 40 and len(re.findall(r"\d[\d.,'’ ]*", text)) == 1


def is_numeric(olds: Sequence[Any]) -> bool:
    texts = list(map(text_of, olds))
    return bool(texts) and all(is_quantity(text) and re.search(rf"{_SUM}|^\d", text) for text in texts)


def is_struck(match: Any) -> bool:
    return isinstance(match, Match) and match.tree.is_html and sales.struck_part(match.element) is not None


def wants_current(olds: Sequence[Any]) -> bool:
    """Tells whether these were numbers that held, so that a struck-out one must never stand for them."""
    plain = [old for old in olds if is_quantity(text_of(old)) and re.search(_SUM, text_of(old))]
    return 2 * len(plain) > len(olds) and not any(map(is_struck, plain))


def was_reduced(document: Document | None, match: Any, old: str) -> bool:
    """Tells whether the old value now stands struck out at this match."""
    if not (document and isinstance(match, Match) and match.tree.is_html):
        return False
    struck = sales.struck_part(match.element)
    olds = sales.old_prices(match.element) if struck is None else [struck]
    if not olds and (parent := match.element.getparent()) is not None:
        around = parent if parent.tag != "ins" else parent.getparent()
        near = sales.old_prices(around) if len(around) < 20 else []
        olds = [each for each in near if sales.price_beside(each) in (match.element, parent)]
    return any(document.key_at(document.numbers[each]) == old for each in olds)


def number_in(text: str) -> float | None:
    for locale in (None, "en"):
        with contextlib.suppress(ValueError):
            return read_number(text, locale)
    return None


def sums_shown(document: Document, block: int) -> Iterator[tuple[Element, str]]:
    """Yields each sum that holds with its element. A bare text beside an old price goes by that one's."""
    yield from ((document.elements[number], document.text_at(number)) for number in sums_in(document, block))
    for old in sales.old_prices(document.elements[block]):
        if isinstance(price := sales.price_beside(old), str):
            yield old, price
