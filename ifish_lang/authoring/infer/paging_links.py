"""Writes selectors for a page's link to its next page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlsplit

from ...content import urls
from ...content.markup import Element
from ...core.values import Json
from ...lang.compile import paging_words as words
from ...lang.compile.link_signs import NUMBER, REL, TEXT, URL, Sign, is_marked_current
from ...lang.compile.next_links import Link, Target, ends_list, next_links
from ...lang.compile.next_pages import next_page
from ...lang.compile.page_urls import Step, step_between
from ...lang.templates.selectors import Match, Reply, value_of
from .selector import Selector

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
# Such a text needs no escape in a selector or a template, and is the same on each page.
_STEADY_TEXT = re.compile(r"[^'\"\\{}\d]+")
_PART_OF_A_PAGE = re.compile(r"(?:/?page[/-]?\d+)?(?:/index)?(?:/|\.\w+)?$")
AUTO: dict[str, Json] = {"by": "auto"}


def ways_to(target: Target, reply: Reply) -> list[dict[str, Json]]:
    """Returns each `paginate` that leads from this first page to the target, the likeliest to last first.

    A link is named by what calls it the next one. By its place alone, page 2 would lead back to page 1.
    """
    signs = [(sign, link) for link in target.links for sign in link.signs]
    signs.sort(key=lambda pair: (pair[0].place == NUMBER, -pair[0].weight - 0.5 * (pair[0].place == "class")))
    named = [each for sign, link in signs if sign.place != NUMBER for each in _by_name(sign, link)]
    placed = [each for sign, link in signs if sign.place == NUMBER for each in _after_current(sign, link)]
    named += [each for link in target.links for each in _by_attribute(link)]

    def fitting(selectors: list[Selector]) -> list[dict[str, Json]]:
        fit = (each for each in dict.fromkeys(selectors) if set(_urls(each, reply, 1)) == {target.url})
        return [{"by": "next", **each.keys()} for each in islice(fit, 6)]

    is_automatic = target.url == next_page(reply, 1, 0)
    return [*fitting(named), *[AUTO] * is_automatic, *fitting(placed)]


def targets_of(reply: Reply, page: int) -> list[Target]:
    tree = reply.tree() if reply.format in ("html", "xml") else None
    return next_links(tree, reply.response.url, page) if tree else []


def goes_on(page: Reply) -> bool:
    """Tells whether the next page is a further part of this one, and not the next chapter or product."""
    stem = _PART_OF_A_PAGE.sub("", urlsplit(page.response.url).path, count=1)
    later_part = rf"{re.escape(stem)}(?:/index)?(?:\D{{1,8}}\d+)?(?:/|\.\w+)?"
    for target in targets_of(page, 1)[:1]:
        is_among_numbers = any(sign.place == NUMBER for link in target.links for sign in link.signs)
        return is_among_numbers or bool(re.fullmatch(later_part, urlsplit(target.url).path))
    return False


def holds_on(paginate: dict[str, Json], second: Reply, first_url: str) -> bool:
    """Tells whether it leads on from the second page too, or ends there if the list does."""
    language = next((name for name in ("css", "xpath") if name in paginate), None)
    onward = [target for target in targets_of(second, 2) if target.url != first_url]
    if language:
        found = _urls(Selector(language, paginate[language], 0), second, 2)
    else:
        found = [target.url for target in onward if target.is_plain]
    if not found:
        return not any(target.is_plain or target.score > 5 for target in onward)
    # Where pages count down, a lower number is no way back.
    says_next = language and any(
        isinstance(match, Match) and words.label_says(value_of(match)) is words.Says.NEXT
        for match in Selector(language, paginate[language], 0).matches(second)[:1]
    )
    if says_next:
        return True
    return found[0] != first_url and step_between(second.response.url, found[0]) is not Step.BACK


def _urls(selector: Selector, reply: Reply, page: int) -> list[str]:
    """Returns where the selector leads, as a run reads its matches."""
    url = reply.response.url
    found = []
    for match in selector.matches(reply):
        if not isinstance(match, Match):
            found.append(urls.resolve_link(str(match), url) or "")
            continue
        target = urls.resolve_link(match.element.get("href", ""), match.tree.base or url)
        if page > 1 and ends_list(match.element, target, url):
            break
        found.append(target or "")
    return found


def _by_name(sign: Sign, link: Link) -> Iterator[Selector]:
    element = link.element
    tag = str(element.tag).rpartition("}")[2]
    if not (_NAME.fullmatch(tag) and _NAME.fullmatch(link.attribute)):
        return
    if sign.place == URL:  # Its words are unknown, but they will stay the same.
        sign = sign._replace(place=TEXT)
    has_href = link.attribute == "href"
    if tag != element.tag:  # It has a namespace, as the link of a feed may.
        yield Selector("xpath", f"//*[local-name()='{tag}'][@rel='next']", 0)
        return
    pagers = _pager_names(element)
    if css := _css(sign, element, tag):
        ending = "" if has_href else f"::attr({link.attribute})"
        scopes = [f"{mark}{name} " for mark, name in pagers]
        # An arrow or "more" means the next page only in its place.
        for scope in ["", *scopes] if sign.weight > 2 else [*scopes, ""]:
            yield Selector("css", scope + css + ending, 0)
    elif test := _xpath_test(sign, element):
        ending = "" if has_href else f"/@{link.attribute}"
        for scope in [*(f"//*{_has_name(*pager)}" for pager in pagers), ""]:
            yield Selector("xpath", f"{scope}//{tag}{test}{ending}", 0)


def _css(sign: Sign, element: Element, tag: str) -> str | None:
    if sign.place == REL:
        return f"{tag}[rel~=next]"
    is_inside = sign.element is not element and sign.element is not element.getparent()
    if is_inside or sign.place == TEXT or not _STEADY_TEXT.fullmatch(sign.value):
        return None
    if sign.place not in ("class", "id"):
        test = f"[{sign.place}='{sign.value}']"
    elif _NAME.fullmatch(sign.value):
        test = ("." if sign.place == "class" else "#") + sign.value
    else:
        return None
    return tag + test if sign.element is element else f"{test} > {tag}"


def _xpath_test(sign: Sign, element: Element) -> str | None:
    text = str(element.xpath("normalize-space()")) if sign.place == TEXT else sign.value
    subject = "." if sign.element is element else ".//*"
    steady = max(_STEADY_TEXT.findall(text), key=len, default="").strip()
    if not steady:
        return None
    if sign.place == TEXT:
        return f"[normalize-space()='{text}']" if steady == text else f"[contains(., '{steady}')]"
    test = f"[contains(@{sign.place}, '{steady}')]"
    return test if subject == "." else f"[{subject}{test}]"


def _by_attribute(link: Link) -> Iterator[Selector]:
    """Yields selectors by an attribute such as `data-next-url`, which may be all that marks the element."""
    if link.attribute != "href" and _NAME.fullmatch(link.attribute):
        yield Selector("css", f"[{link.attribute}]::attr({link.attribute})", 0)
        yield Selector("css", f"[hx-trigger=revealed]::attr({link.attribute})", 0)


def _pager_names(element: Element) -> list[tuple[str, str]]:
    """Returns the class or id of the nearest ancestor that is named as a pager, after its mark in CSS."""
    for ancestor in islice(element.iterancestors(), 4):
        for mark, attribute in ((".", "class"), ("#", "id")):
            for name in ancestor.get(attribute, "").split():
                if words.names_pager(name) and re.fullmatch(r"[A-Za-z][A-Za-z_-]*", name):
                    return [(mark, name)]
    return []


def _has_name(mark: str, name: str) -> str:
    return f"[contains(@class, '{name}')]" if mark == "." else f"[@id='{name}']"


def _after_current(sign: Sign, link: Link) -> Iterator[Selector]:
    """Yields selectors for the number after the current one, within their row."""
    holders = [sign.element, *sign.element.iterancestors()]
    around = set(link.element.iterancestors())
    row = next(each for each in holders if each in around)
    names = [(".", name) for name in row.get("class", "").split() if _NAME.fullmatch(name)]
    scope = next((f"*{_has_name(*name)}" for name in [*_pager_names(link.element), *names]), None)
    if scope is None and not _NAME.fullmatch(scope := str(row.tag)):
        return
    current = "text()[translate(., '[]()|,', '') > 0][not(ancestor::a)]"
    if marked := [each for each in holders[: holders.index(row)] if is_marked_current(each)]:
        classes = filter(words.names_current, filter(_NAME.fullmatch, marked[0].get("class", "").split()))
        current = next((f"*{_has_name('.', name)}" for name in classes), "*[@aria-current]")
    number = "[translate(., '[]()', '') > 0]"
    yield Selector("xpath", f"//{scope}//{current}/following::a[1]{number}[ancestor::{scope}]", 0)
