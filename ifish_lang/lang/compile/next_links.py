"""Ranks the links of a page by the evidence that they lead to its next page."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...content import urls
from ...content.markup import Element, Tree
from . import page_urls
from . import paging_words as words
from .link_signs import NUMBER, URL, WEIGHTS, Sign, is_address, is_disabled, names_around, signs_of
from .page_urls import Step
from .paging_names import may_turn_page
from .paging_words import Says

_URL_ATTRIBUTE = re.compile(r"(?:data-)?(?:hx|ic)-get.*|data-.*(?:url|href|link|next|src|endpoint|path).*")
_LINKS = "//*[local-name() = 'a' or local-name() = 'link'][@href]"
_ANY = re.compile("")
_STEP_WEIGHTS = {Step.NEXT: 3.0, Step.ONWARD: 2.0, Step.NONE: 0.0, Step.JUMP: -2.0}
_LONGEST_PAGER = 4  # Its links with words are first, previous, next and last.


class Link(NamedTuple):
    element: Element
    attribute: str  # It holds the URL.
    signs: list[Sign]


@dataclass
class Target:
    """Holds a URL that may be the next page. It `is_plain` if that needs no trial."""

    url: str
    links: list[Link] = field(default_factory=list)
    score: float = 0.0
    is_plain: bool = False


def plain_next_link(tree: Tree, url: str, page: int) -> str | None:
    """Returns the next page if that needs no trial. Every reply of a list is checked, so this reads few links."""
    following = {page, page + 1, *(number + 1 for _, number in page_urls.counters(url).values())}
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
        signs = signs_of(element, element.get(attribute), tree, url, page)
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


def _target_of(element: Element, attribute: str, tree: Tree, url: str) -> str | None:
    target = urls.resolve_link(element.get(attribute), tree.base or url)
    if not target or target == url or not urls.is_web(target) or is_disabled(element):
        return None
    return target if page_urls.is_same_site(url, target) else None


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
    if step is Step.JUMP and label <= WEIGHTS[Says.DOUBLE_ARROW] and not is_in_row:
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
