"""Reads what marks one link or button as the way to the next page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...content import markup, urls
from ...content.markup import Element, Tree
from . import page_urls
from . import paging_words as words
from .paging_words import Says

REL = "rel"
TEXT = "text"
NUMBER = "number"
URL = "url"
_LABELS = ("aria-label", "title", "alt", "value")
_NAMES = ("class", "id", "data-testid", "data-icon", "src", "href")
WEIGHTS = {Says.NEXT: 3.0, Says.ARROW: 2.0, Says.MORE: 1.5, Says.DOUBLE_ARROW: 1.0}
_MOST_PARTS = 6  # A link has parts such as its icon and its label.
_DEEPEST_IN_ROW = 5


class Sign(NamedTuple):
    """Holds what marks a link: its `rel`, text, number or URL, or an attribute of it, its parts or its parent."""

    weight: float
    place: str
    value: str
    element: Element


def is_address(reference: str) -> bool:
    """Tells a link's `href` from one that only a script gives a meaning."""
    start = reference.lstrip()[:11].lower()
    return bool(start) and not start.startswith(("#", "javascript:"))


def is_disabled(element: Element) -> bool:
    return any(
        each.get("disabled") is not None
        or each.get("aria-disabled") == "true"
        or words.names_disabled(each.get("class", ""))
        for each in (element, *islice(element.iterancestors("li", "span"), 1))
    )


def signs_of(element: Element, reference: str, tree: Tree, url: str, page: int) -> list[Sign]:
    signs = [Sign(4.0, REL, "next", element)] if "next" in element.get("rel", "").lower().split() else []
    if element.tag == "link":
        return signs
    text = markup.visible_text(element, tree.is_html)
    number = words.page_number(text)
    if number is not None and not words.label_says(text):
        # Without a number in the URL, this page can only be the one that has been counted to.
        may_follow = number == page + 1 or (page == 1 and page_urls.counters(url))
        if not may_follow or (not page_urls.MAY_NAME_PAGE.search(reference) and _is_in_column(element, tree)):
            return signs
        if (current := _current_before(element, number, tree.base or url, url)) is not None:
            return [*signs, Sign(3.5, NUMBER, text, current)]
        return [*signs, Sign(0.5, URL, text, element)] if number == page + 1 else signs
    signs += label_signs(element, text)
    if not signs and (page_urls.MAY_NAME_PAGE.search(reference) or element.get("hx-trigger") == "revealed"):
        return [Sign(0.0, URL, text, element)]
    return signs


def label_signs(element: Element, text: str) -> list[Sign]:
    """Returns what calls this link or button the next one, the surest first."""
    said = words.label_says(text)
    if said is Says.ELSEWHERE:
        return []
    signs = [Sign(WEIGHTS[said], TEXT, text, element)] if said else []
    parent = element.getparent()
    wrappers = [parent] if parent is not None and len(parent) == 1 else []
    is_contradicted = False
    for part in (*islice(element.iter("*"), _MOST_PARTS), *wrappers):
        for place, value in part.items():
            for word, says in _read_attribute(place, value, part is element):
                if says is not Says.ELSEWHERE:
                    signs.append(Sign(WEIGHTS[says] - 0.2, place, word, part))
                else:
                    is_contradicted = True
    # A blog calls its older posts the previous ones, and a pager's next link may be its last item.
    if is_contradicted and all(sign.weight <= WEIGHTS[Says.ARROW] for sign in signs):
        return []
    return sorted(signs, key=lambda sign: -sign.weight)


@lru_cache(5000)
def _read_attribute(name: str, value: str, is_own: bool) -> list[tuple[str, Says]]:
    if name in _LABELS:
        return [(value, says)] if (says := words.label_says(value)) else []
    if name not in _NAMES or (is_own and name == "href"):
        return []
    names = [value.rpartition("/")[2]] if name in ("src", "href") else value.split()
    return [(word, says) for word in names if (says := words.name_says(word))]


def _is_in_column(link: Element, tree: Tree) -> bool:
    """Tells a row's id from a page's number: the next row has a number in the same place, but other words."""
    places: list[int] = []
    row = link
    for parent in islice(link.iterancestors(), _DEEPEST_IN_ROW):
        for other in (row.getprevious(), row.getnext()):
            if other is None or (other.tag, len(other)) != (row.tag, len(row)):
                continue
            twin = _part_at(other, places)
            if twin is None or is_marked_current(twin) or is_marked_current(other):
                continue
            if twin.tag == link.tag and _is_number(twin, tree):
                return _words_beside(link, row, tree) != _words_beside(twin, other, tree)
        places.insert(0, parent.index(row))
        row = parent
    return False


def _part_at(element: Element, places: list[int]) -> Element | None:
    for place in places:
        if place >= len(element):
            return None
        element = element[place]
    return element


def _is_number(link: Element, tree: Tree) -> bool:
    return words.page_number(markup.visible_text(link, tree.is_html)) is not None


def _words_beside(link: Element, row: Element, tree: Tree) -> list[str]:
    own = markup.visible_text(link, tree.is_html)
    return re.findall(r"\w+", markup.visible_text(row, tree.is_html).replace(own, "", 1))


def _current_before(link: Element, number: int, base: str, url: str) -> Element | None:
    """Returns what shows this page's number, if that is the one before the link's in a row of numbers."""
    for text, holder in islice(_texts_before(link), 12):
        if numbers := re.findall(r"\d{1,6}", text):
            is_current = int(numbers[-1]) == number - 1 and _is_current(holder, base, url)
            return holder if is_current else None
        if len(text.strip()) > 20:
            break
    return None


def _texts_before(link: Element) -> Iterator[tuple[str, Element]]:
    """Yields the texts nearby, backwards, each with the element that holds it."""
    for element in (link, *islice(link.iterancestors(), 2)):
        if (parent := element.getparent()) is None:
            return
        for sibling in element.itersiblings(preceding=True):
            yield sibling.tail or "", parent
            if isinstance(sibling.tag, str):
                for part in reversed(list(islice(sibling.iter("*"), _MOST_PARTS))):
                    if part is not sibling and part.tail:
                        yield part.tail, part.getparent()
                    yield part.text or "", part
        yield parent.text or "", parent


def _is_current(holder: Element, base: str, url: str) -> bool:
    around = [holder, *islice(holder.iterancestors(), 2)]
    link = next((each for each in around if each.tag == "a" and is_address(each.get("href", ""))), None)
    return (
        link is None
        or any(map(is_marked_current, around))
        or urls.resolve_link(link.get("href"), base) == url
    )


def is_marked_current(element: Element) -> bool:
    return element.get("aria-current", "false") != "false" or words.names_current(element.get("class", ""))


def names_around(element: Element) -> str:
    """Returns the classes, ids and labels of the element and of its nearest ancestors."""
    around = (
        each for each in (element, *islice(element.iterancestors(), 4)) if each.tag not in ("body", "html")
    )
    return " ".join(each.get(name, "") for each in around for name in ("class", "id", "aria-label"))
