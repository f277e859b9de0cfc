"""Finds the price that holds where a page strikes out an old one."""

from __future__ import annotations

import contextlib
import copy
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from .markup import Element
from .numbers import count_numbers, read_number
from .scales import CURRENCY
from .text import Role, fold, role_of, visible_text

_LEVELS = 2  # The current price is looked for in this many elements around an old one.
_BORDERS = ("td", "th", "tr", "li", "article", "body")
_FORMER_CLASS = re.compile(r"(?<![a-z])(?:was|old|former|previous|compare|original|crossed)(?![a-z])", re.I)
_OTHER_CLASS = re.compile(r"shipping|delivery|deposit|saving|(?<![a-z])(?:save|fee|tax|unit)(?![a-z])", re.I)
_SALE_WORDS = re.compile(
    rf"""(?ix) [-−–(]*\d[\d.,]*\s?%(?:\s?off)?\)?
    | \b(?:you\s)?save:?\s?{CURRENCY}?\s?\d[\d.,]*\s?(?:%|{CURRENCY})?
    | \b(?:regular|sale|special|original|current)\sprice(?:\s(?:was|is))?:?
    | \b(?:was|now|only|sale|statt|jetzt|nur)\b[:!]? | [→|]"""
)
_AMOUNT = re.compile(
    rf"(?:[A-Z]{{0,2}}{CURRENCY}\.?\s?)?[-−]?\d[\d.,'’ ⁰¹²³⁴-⁹]*[-–]?(?:\s?[^\W\d]+\.?)??(?:\s?{CURRENCY}\.?)?"
)


def is_money(text: str) -> bool:
    """Tells whether the text is one sum with its currency."""
    return len(text) < 40 and bool(re.search(CURRENCY, text) and _AMOUNT.fullmatch(text))


@lru_cache(4)
def _struck_by_style_sheets(root: Element) -> frozenset[Element]:
    from cssselect import HTMLTranslator, SelectorError
    from lxml import etree

    found = set()
    for sheet in root.xpath("//style[contains(., 'line-through')]/text()"):
        for rule in sheet.split("}"):
            selector, _, declarations = rule.rpartition("{")
            if "line-through" in declarations:
                with contextlib.suppress(SelectorError, etree.XPathError):
                    found.update(
                        root.xpath(HTMLTranslator().css_to_xpath(re.split(r"[{;]|\*/", selector)[-1]))
                    )
    return frozenset(found)


@lru_cache(4)
def _may_strike(root: Element) -> bool:
    """Tells whether the page may strike anything out.

    Most do not, and one pass is quicker than a look at each price.
    """
    looks = {
        (each.tag, each.get("class"), each.get("style"), each.get("hidden")): each for each in root.iter("*")
    }
    return bool(_struck_by_style_sheets(root)) or any(
        role_of(each) is Role.STRUCK or _FORMER_CLASS.search(each.get("class", "")) for each in looks.values()
    )


def _strikes(element: Element) -> bool:
    if role_of(element) is Role.STRUCK or element in _struck_by_style_sheets(element.getroottree().getroot()):
        return True
    if not _FORMER_CLASS.search(element.get("class", "")):
        return False
    return is_money(fold(_SALE_WORDS.sub("", visible_text(element, True))))


def struck_part(element: Element) -> Element | None:
    """Gives the element itself, or the one around it, that marks it as an old price."""
    if not _may_strike(element.getroottree().getroot()):
        return None
    struck = [each for each in (element, *islice(element.iterancestors(), 3)) if _strikes(each)]
    return struck[-1] if struck else None


def old_prices(element: Element) -> list[Element]:
    """Gives the struck-out numbers inside the element."""
    struck = (each for each in element.iterdescendants("*") if _strikes(each) and struck_part(each) is each)
    return [each for each in struck if count_numbers(visible_text(each, True))]


def _outward(old: Element, is_forward: bool) -> Iterator[Element | str]:
    """Yields the elements and texts on one side of an old price, the nearest first."""
    for element in (old, *islice(old.iterancestors(), _LEVELS - 1)):
        if element.tag in _BORDERS or element.getparent() is None:
            return
        if is_forward:
            yield element.tail or ""
        for sibling in element.itersiblings(preceding=not is_forward):
            parts = [sibling] if isinstance(sibling.tag, str) else []
            yield from [*parts, sibling.tail or ""] if is_forward else [sibling.tail or "", *parts]
        if not is_forward:
            yield element.getparent().text or ""


def _is_reduced(old: str, new: str) -> bool:
    if set(re.findall(CURRENCY, old)) != set(re.findall(CURRENCY, new)):
        return False
    for locale in (None, "en", "de"):
        with contextlib.suppress(ValueError):
            return 0 <= read_number(new, locale) <= read_number(old, locale)
    return False


def _classes(element: Element) -> set[str]:
    return set(element.get("class", "").split())


def _next_price(old: Element, is_forward: bool) -> Element | str | None:
    was = visible_text(old, True)
    for part in _outward(old, is_forward):
        if not isinstance(part, str) and (_strikes(part) or role_of(part) is Role.HIDDEN):
            continue
        text = fold(part) if isinstance(part, str) else visible_text(part, True)
        rest = fold(_SALE_WORDS.sub("", text)).strip(".,")
        if rest in ("", was):
            continue
        # A class that the old price has too does not mark another kind of sum.
        own_classes = set() if isinstance(part, str) else _classes(part) - _classes(old)
        is_other = any(map(_OTHER_CLASS.search, own_classes))
        if is_other or not _AMOUNT.match(rest) or not _is_reduced(was, text if rest == text else rest):
            return None
        return part if rest == text and not isinstance(part, str) else rest
    return None


def price_beside(old: Element) -> Element | str | None:
    """Gives the lower price that stands next to an old one, unless one stands on each side and nothing decides."""
    found = [price for side in (True, False) if (price := _next_price(old, side)) is not None]
    if len(found) > 1:
        found = [
            price
            for price in found
            if not isinstance(price, str) and (price.tag == "ins" or "price" in price.get("class", ""))
        ] or [price for price in found if isinstance(price, str) or price.getparent() is old.getparent()]
    return found[0] if len(found) == 1 else None


def _text_without(element: Element, olds: list[Element]) -> str:
    twin = copy.deepcopy(element)
    for own, copied in list(zip(element.iter(), twin.iter(), strict=True)):
        if own in olds:
            copied.clear(keep_tail=True)
    return visible_text(twin, True)


def current_price(element: Element) -> Element | str:
    """Gives the element if it shows no sale, else the price that holds, or an empty text if there is none."""
    if (old := struck_part(element)) is not None:
        price = price_beside(old)
        return "" if price is None else price
    if not (olds := old_prices(element)):
        return element
    text = _text_without(element, olds)
    rest = fold(_SALE_WORDS.sub("", text))
    if count_numbers(rest) == 1:
        return text if rest == text else rest
    price = price_beside(olds[-1])
    return "" if price is None else price


def sale_in(row: Element) -> Element | str:
    """Gives the current price of the only sale in the row, or an empty text."""
    prices = [price for old in old_prices(row) if (price := price_beside(old)) is not None]
    return prices[0] if len(set(prices)) == 1 else ""
