"""Tells values that have no class or label apart by their sort, so that a missing one does not move the others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from .markup import Element, fold, visible_text
from .scales import CURRENCY

TEXT = "text"
LINK = "link"
FIGURES = "figures"  # This is a text with a number in it, such as a street.
OPTIONAL = "?"
MOST_VALUES = 30
_LONGEST = 80  # A longer value is prose, whatever it holds.
_MOST_LINES = 100
_MEASURE = re.compile(r"\d+ (?:words|long)")
Line = Sequence[Element | str]  # These are the look-alikes of one record.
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


def _likeness(sort: str, wanted: str) -> float:
    """Returns how alike two sorts are. Words with and without a number are near, and a plain sort counts most."""
    if sort == wanted:
        return 2.0 if sort in (TEXT, FIGURES) else 4.0
    return 1.0 if {sort, wanted} <= {TEXT, FIGURES, LINK} else 0.0


def _best_pairs(values: int, places: int, fit: Callable[[int, int], float]) -> dict[int, int]:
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


def _traits(node: Element | str) -> set[str]:
    text = text_of(node)
    words = re.findall(r"[^\W\d]+|[^\w\s]", text[:_LONGEST])
    look = (
        "" if isinstance(node, str) else " ".join(node.xpath("descendant-or-self::*/@class | .//use/@href"))
    )
    return {
        *words,
        f"{min(len(words), 6)} words",
        f"{len(text).bit_length()} long",
        f"is {text}",
        f"as {look}",
    }


def traits_by_place(lines: Sequence[Line]) -> list[Counter[str]]:
    """Counts what the values in each place of these full lines are like."""
    return [
        Counter(trait for node in column for trait in _traits(node)) for column in zip(*lines, strict=True)
    ]


def are_marked(known: Sequence[Counter[str]], lines: int) -> bool:
    """Tells whether the places have marks of their own, such as a unit or an icon. One of them may do without."""
    everywhere = sum(known, Counter[str]())
    marks = [[trait for trait in seen if seen[trait] == everywhere[trait] == lines] for seen in known]
    unmarked = sum(all(_MEASURE.fullmatch(trait) for trait in own) for own in marks)
    return lines > 2 and unmarked < min(2, len(known) - 1)


def _familiarity(node: Element | str, known: Sequence[Counter[str]]) -> list[float]:
    """Gives each place its share of what speaks for one. A trait that all places have speaks for none."""
    votes = [0] * len(known)
    for trait in _traits(node):
        counts = [seen[trait] for seen in known]
        votes = [vote + count - min(counts) for vote, count in zip(votes, counts, strict=True)]
    return [vote / (sum(votes) + 1) for vote in votes]


def placed(line: Line, places: Sequence[str], known: Sequence[Counter[str]]) -> dict[int, int]:
    """Gives the value for each place, by its sort and by what it shares with the `known` values of that place."""
    sorts = [sort_of(node) for node in line]
    familiarities = [_familiarity(node, known) if known else [0.0] * len(places) for node in line]

    def fit(value: int, place: int) -> float:
        is_required = not places[place].endswith(OPTIONAL)
        return (
            _likeness(sorts[value], places[place].removesuffix(OPTIONAL))
            + 4 * familiarities[value][place]
            + is_required
        )

    return _best_pairs(len(line), len(places), fit)


@lru_cache(16)
def _known_on_page(root: Element, path: str, step: str, count: int) -> list[Counter[str]]:
    """Gives the traits of the full lines that the elements at this path hold."""
    lines = (holder.xpath(step) for holder in root.xpath(path))
    return traits_by_place(list(islice((line for line in lines if len(line) == count), _MOST_LINES)))


def _known_beside(nodes: Line, count: int) -> list[Counter[str]]:
    """Gives the traits of the same values in the page's other rows."""
    first: Any = nodes[0]
    holder = first.getparent() if hasattr(first, "getparent") else None
    if holder is not None and getattr(first, "is_tail", False):
        holder = holder.getparent()
    if holder is None:
        return []
    steps = ["text()[normalize-space()]"] if isinstance(first, str) else _steps_to(first)
    step = next((step for step in steps if holder.xpath(step) == nodes), None)
    tree = holder.getroottree()
    path = "".join(f"/{_tag_step(each)}" for each in (*reversed(list(holder.iterancestors())), holder))
    return _known_on_page(tree.getroot(), path, step, count) if step else []


def _tag_step(element: Element) -> str:
    return element.tag if re.fullmatch(r"[a-z][a-z0-9-]*", element.tag) else "*"


def _steps_to(element: Element) -> list[str]:
    tag = _tag_step(element)
    words = re.findall(r"[\w-]+", element.get("class", ""))
    return [tag, f"{tag}[not(@class)]", *(f"{tag}[contains(@class, '{word}')]" for word in words)]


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
    if len(nodes) in (0, len(places)):
        return nodes[place : place + 1]
    value = placed(nodes, places, _known_beside(nodes, len(places))).get(place)
    return [] if value is None else [nodes[value]]
