"""Ranks the links of a page by the evidence that they lead to its next page."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...content import markup, urls
from ...content.markup import Element, Tree
from . import page_urls
from . import paging_words as words
from .page_urls import Step
from .paging_names import may_turn_page
from .paging_words import Says

REL, TEXT, NUMBER, URL = "rel", "text", "number", "url"
_URL_ATTRIBUTE = re.compile(r"(?:data-)?(?:hx|ic)-get.*|data-.*(?:url|href|link|next|src|endpoint|path).*")
_LINKS = "//*[local-name() = 'a' or local-name() = 'link'][@href]"
_ANY = re.compile("")
_LABELS = ("aria-label", "title", "alt", "value")
_NAMES = ("class", "id", "data-testid", "data-icon", "src", "href")
_WEIGHTS = {Says.NEXT: 3.0, Says.ARROW: 2.0, Says.MORE: 1.5, Says.DOUBLE_ARROW: 1.0}
_STEP_WEIGHTS = {Step.NEXT: 3.0, Step.ONWARD: 2.0, Step.NONE: 0.0, Step.JUMP: -2.0}
_LONGEST_PAGER = 4  # links with words: first, previous, next and last
_MOST_PARTS = 6  # of a link, such as its icon and its label


class Sign(NamedTuple):
    """What marks a link: its `rel`, text, number or URL, or an attribute of the link, a part of it or its parent."""

    weight: float
    place: str
    value: str
    element: Element


class Link(NamedTuple):
    element: Element
    attribute: str  # It holds the URL.
    signs: list[Sign]


@dataclass
class Target:
    """A URL that may be the next page. It `is_plain` if that needs no trial."""

    url: str
    links: list[Link] = field(default_factory=list)
    score: float = 0.0
    is_plain: bool = False


def plain_next_link(tree: Tree, url: str, page: int) -> str | None:
    """Returns the next page if that needs no trial. Every reply of a list is checked, so this reads few links."""
    following = {page + 1, *(number + 1 for _, number in page_urls.counters(url).values())}
    # A plain link has a query, the next page's number, or an offset at its end.
    wanted = re.compile(rf"\?|(?<!\d)0*(?:{'|'.join(map(str, following))})(?!\d)|[05](?:/|\.\w+)?$")
    found = next_links(tree, url, page, wanted)
    return next((target.url for target in found if target.is_plain), None)


def next_links(tree: Tree, url: str, page: int, wanted: re.Pattern[str] = _ANY) -> list[Target]:
    """Returns where the list may go on after so many pages, the likeliest first. None of them leads back."""
    targets: dict[str, Target] = {}
    by_sign: dict[tuple[str, str], set[str]] = defaultdict(set)
    for element, attribute in _carriers(tree):
        if not wanted.search(element.get(attribute)):
            continue
        signs = _signs(element, element.get(attribute), tree, url, page)
        if signs and (target := _target_of(element, attribute, tree, url)):
            targets.setdefault(target, Target(target)).links.append(Link(element, attribute, signs))
            for sign in signs:
                by_sign[sign.place, sign.value].add(target)
    # A label that each row has, such as "more", leads to that row's own page.
    shared = {sign for sign, found in by_sign.items() if len(found) > 1}
    # A menu may number its pages too, as in `?page=2` for "About us".
    menu = {sign for sign in by_sign if sign[0] == URL and len(sign[1]) > 2}
    shared |= menu if len(menu) > _LONGEST_PAGER else set()
    judged = [target for target in targets.values() if _judge(target, shared, url, page)]
    return sorted(judged, key=lambda target: -target.score)


def _carriers(tree: Tree) -> Iterator[tuple[Element, str]]:
    """Yields each element that has a URL, with the attribute that holds it."""
    if not tree.is_html:
        yield from ((link, "href") for link in tree.root.xpath(_LINKS))
        return
    for element in tree.root.iter("a", "link", "button"):
        if is_address(element.get("href", "")):
            yield element, "href"
            continue
        for name, value in element.items():
            if _URL_ATTRIBUTE.fullmatch(name) and re.match(r"\S*[/?]\S*$", value):
                yield element, name
    for value in tree.root.xpath("//@hx-get | //@data-next-url | //@data-next-page"):
        if value.getparent().tag not in ("a", "button") and re.search("[/?]", value):
            yield value.getparent(), value.attrname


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


def _target_of(element: Element, attribute: str, tree: Tree, url: str) -> str | None:
    target = urls.resolve_link(element.get(attribute), tree.base or url)
    if not target or target == url or not urls.is_web(target) or is_disabled(element):
        return None
    return target if page_urls.is_same_site(url, target) else None


def _signs(element: Element, reference: str, tree: Tree, url: str, page: int) -> list[Sign]:
    signs = [Sign(4.0, REL, "next", element)] if "next" in element.get("rel", "").lower().split() else []
    if element.tag == "link":
        return signs
    text = markup.visible_text(element, tree.is_html)
    number = words.page_number(text)
    if number is not None and not words.label_says(text):
        # Without a number in the URL, this page can only be the one that has been counted to.
        may_follow = number == page + 1 or (page == 1 and page_urls.counters(url))
        if may_follow and (current := _current_before(element, number, tree.base or url, url)) is not None:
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
    signs = [Sign(_WEIGHTS[said], TEXT, text, element)] if said else []
    parent = element.getparent()
    wrappers = [parent] if parent is not None and len(parent) == 1 else []
    is_contradicted = False
    for part in (*islice(element.iter("*"), _MOST_PARTS), *wrappers):
        for place, value in part.items():
            for word, says in _read_attribute(place, value, part is element):
                if says is not Says.ELSEWHERE:
                    signs.append(Sign(_WEIGHTS[says] - 0.2, place, word, part))
                else:
                    is_contradicted = True
    # A blog calls its older posts the previous ones, and a pager's next link may be its last item.
    if is_contradicted and all(sign.weight <= _WEIGHTS[Says.ARROW] for sign in signs):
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


def _judge(target: Target, shared: set[tuple[str, str]], url: str, page: int) -> bool:
    """Scores the target, and tells whether it is worth a trial."""
    step = page_urls.step_between(url, target.url)
    if step is Step.BACK:
        return False
    is_same_list = page_urls.is_same_list(url, target.url)
    turns_page = page_urls.turns_page(url, target.url, page)
    signs = [sign for link in target.links for sign in link.signs]
    is_sure = turns_page and is_same_list
    signs = [
        sign for sign in signs if (sign.place, sign.value) not in shared or (is_sure and sign.place != URL)
    ]
    labels = [sign for sign in signs if sign.place not in (NUMBER, URL)]
    label = max((sign.weight for sign in labels), default=0.0)
    number = max((sign.weight for sign in signs if sign.place in (NUMBER, URL)), default=0.0)
    is_in_row = any(sign.place == NUMBER for sign in signs)
    names = names_around(target.links[-1].element)
    is_in_pager = words.names_pager(names)
    if not signs or (words.names_widget(names) and not is_in_pager and step is not Step.NEXT):
        return False
    if step is Step.JUMP and label <= _WEIGHTS[Says.DOUBLE_ARROW] and not is_in_row:
        return False
    changed = page_urls.changed_parameters(url, target.url)
    target.score = label + number + _STEP_WEIGHTS[step] + turns_page + 2 * is_same_list + is_in_pager
    target.score -= 0.01 * len(changed)
    if not (labels or is_in_row):
        is_counted = step is Step.NEXT or (number > 0 and step is not Step.JUMP)
        is_marked = number > 0 or is_in_pager or "" in page_urls.counters(target.url)
        target.is_plain = is_sure and is_counted and is_marked
        return (is_counted and (is_sure or is_in_pager)) or _loads_itself(target)
    target.is_plain = turns_page or (is_in_row and is_same_list)
    is_counted = step in (Step.NEXT, Step.ONWARD) or any(may_turn_page(name) for name, _ in changed)
    is_of_pages = any(sign.weight > 2 and words.speaks_of_pages(sign.value) for sign in labels)
    is_button = any(link.attribute != "href" for link in target.links)
    return target.is_plain or is_in_row or is_in_pager or is_counted or is_of_pages or is_button


def _loads_itself(target: Target) -> bool:
    return any(link.element.get("hx-trigger") == "revealed" for link in target.links)


def ends_list(element: Element, target: str | None, url: str) -> bool:
    """Tells whether a "next" link is one that a last page still shows: it is dead, or leads back to the start."""
    if is_disabled(element) or (element.tag == "a" and not is_address(element.get("href", ""))):
        return True
    if not target or not element.get("href"):
        return False
    return target == url or page_urls.starts_over(url, target)
