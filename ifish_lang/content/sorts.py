"""Tells values that have no class or label apart by their sort, so that a missing one does not move the others."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .markup import Element, fold, visible_text
from .scales import CURRENCY

TEXT = "text"
LINK = "link"
FIGURES = "figures"  # This is a text with a number in it, such as a street.
OPTIONAL = "?"
MOST_VALUES = 30
_LONGEST = 80  # A longer value is prose, whatever it holds.
_MONTH = r"[^\W\d]{3,10}\.?"
_PATTERNS = {
    "email": r"^\S+@\S+\.\w+$",
    "price": rf"^\D{{0,12}}(?:{CURRENCY}\s?\d|\d[\d.,'\s]*[-–kK]?\s?{CURRENCY})",
    "date": r"\b\d{4}([-/.])\d\d?\1\d\d?(?![-\d])|\b\d\d?([./])\d\d?\2\d{2,4}\b(?!\.\d)|\d{4}年\d\d?月|\bago$"
    rf"|\b\d\d?\.? {_MONTH} (?:19|20)\d\d\b|{_MONTH} \d\d?, (?:19|20)\d\d\b",
    "phone": r"^(?:[^\W\d]{1,9}[.:]* )?[+(]*(?:\d[-.\s()/]{0,3}){7,15}$",
    "number": r"^[-+−]?\d[\d.,]*$",
    FIGURES: r"(?<![^\W\d])\d",
}
SORTS = (TEXT, LINK, *_PATTERNS)
_USAGE = (
    f"nth-value takes nodes, a number and their sorts ({', '.join(SORTS)}), "
    "as in nth-value(p, 2, 'text price? date')"
)


def text_of(node: Element | str) -> str:
    return fold(node) if isinstance(node, str) else visible_text(node, True)


def sort_of(node: Element | str) -> str:
    text = text_of(node)
    found = (sort for sort, pattern in _PATTERNS.items() if re.search(pattern, text))
    sort = next(found, TEXT) if len(text) <= _LONGEST else TEXT
    links = () if isinstance(node, str) else node.iter("a")
    if sort in (TEXT, FIGURES) and any(text_of(link) == text for link in links):
        return LINK
    return sort


def likeness(sort: str, wanted: str) -> float:
    """Returns how alike two sorts are. Words with and without a number are near, and a plain sort counts most."""
    if sort == wanted:
        return 2.0 if sort in (TEXT, FIGURES) else 4.0
    return 1.0 if {sort, wanted} <= {TEXT, FIGURES, LINK} else 0.0


def best_pairs(values: int, places: int, fit: Callable[[int, int], float]) -> dict[int, int]:
    """Gives the value for each place that gets one. They keep their order, and a tie goes to the earlier one."""

    @lru_cache(None)
    def best(value: int, place: int) -> tuple[float, tuple[tuple[int, int], ...]]:
        if value == values or place == places:
            return 0.0, ()
        worth, pairs = best(value + 1, place + 1)
        paired = (worth + fit(value, place), ((place, value), *pairs))
        spare = (values - value) - (places - place)
        if not spare:
            return paired
        skipped = best(value + 1, place) if spare > 0 else best(value, place + 1)
        return skipped if skipped[0] > paired[0] else paired

    return dict(best(0, 0)[1])


@lru_cache(1000)
def _placed(sorts: tuple[str, ...], places: tuple[str, ...]) -> dict[int, int]:
    def fit(value: int, place: int) -> float:
        is_required = not places[place].endswith(OPTIONAL)
        return likeness(sorts[value], places[place].removesuffix(OPTIONAL)) + 1.5 * is_required

    return best_pairs(len(sorts), len(places), fit)


def nth_value(_context: Any, *arguments: Any) -> list[Element | str]:
    """Implements the XPath function `nth-value(nodes, number, sorts)`."""
    from lxml import etree

    if len(arguments) != 3 or not all(map(isinstance, arguments, (list, float, str))):
        raise etree.XPathEvalError(_USAGE)
    nodes = [each for each in arguments[0] if isinstance(each, str) or hasattr(each, "tag")][:MOST_VALUES]
    places = tuple(arguments[2].split())
    are_known = all(place.removesuffix(OPTIONAL) in SORTS for place in places)
    if not (are_known and 1 <= arguments[1] <= len(places) <= MOST_VALUES):
        raise etree.XPathEvalError(_USAGE)
    place = int(arguments[1]) - 1
    if len(nodes) == len(places):
        return [nodes[place]]
    value = _placed(tuple(map(sort_of, nodes)), places).get(place)
    return [] if value is None else [nodes[value]]
