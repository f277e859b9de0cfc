"""Guesses how a list goes on. Each guess is a `paginate` for a spec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from ...content import urls
from ...content.response import Response
from ...core.values import Json
from ...lang.compile.next_pages import is_same_list, next_in_link_header
from ...lang.compile.paging_names import (
    FIELD_ROLES,
    NEXT_WORDS,
    Role,
    is_url,
    may_lead_on,
    parameter_role,
    parameters_for,
    plain_letters,
    says_next,
)
from ...lang.templates.selectors import Match, Reply
from .document import Document
from .elements import paths_to
from .paths import Data
from .search import Search
from .selector import Selector

_COUNTERS = {Role.PAGE: "page", Role.OFFSET: "offset"}


def guesses(search: Search, reply: Reply, fixed: str | None = None) -> Iterator[dict[str, Json]]:
    """Yields guesses, the likeliest first. The next page must keep the `fixed` part of the URL."""
    response = reply.response
    if next_in_link_header(response.headers.get("link", "")):
        yield {"by": "link-header"}
    if search.document:
        yield from _in_links(search.document, reply, fixed)
    else:
        yield from (guess for data in search.data for guess in _in_json(data, response))
    for name, value in parse_qsl(urlsplit(response.url).query):
        role = parameter_role(name, is_confirmed=True)
        if role in _COUNTERS and value.isdecimal() and value != fixed:
            yield {"by": _COUNTERS[role], "param": name, "start": int(value)}


def _in_links(document: Document, reply: Reply, fixed: str | None) -> Iterator[dict[str, Json]]:
    url = reply.response.url
    found = []
    numbered = []
    for number, element in enumerate(document.elements):
        if element.tag not in ("a", "link") and not str(element.tag).endswith("}link"):
            continue
        text = document.text_at(number)[:40]
        parent = document.elements[document.parents[number]]
        names = [text, *(element.get(name, "") for name in ("rel", "class", "aria-label", "title", "id"))]
        names.append(parent.get("class", "") if len(parent) == 1 else "")
        is_next = says_next(names)
        target = (
            urls.resolve_link(element.get("href", ""), document.tree.base or url)
            if is_next or text == "2"
            else None
        )
        if not is_same_list(url, target, fixed):
            continue
        if is_next:
            for selector in _to_next(document, number, text):
                first = next(iter(selector.matches(reply)), None)
                if isinstance(first, Match) and first.element.get("href") == element.get("href"):
                    found.append(selector)
        elif target:
            numbered.append((number, target))
    for selector in sorted(found, key=lambda selector: selector.cost)[:1]:
        yield {"by": "next", **selector.keys()}
    for number, target in numbered[:1]:
        changed = set(parse_qsl(urlsplit(target).query)) - set(parse_qsl(urlsplit(url).query))
        yield from ({"by": "page", "param": name} for name, value in changed if value == "2")
        yield from _after_the_current(document, number)


def _to_next(document: Document, number: int, text: str) -> Iterator[Selector]:
    """Yields selectors that name the link as the next. By its place alone, page 2 would lead back to page 1."""
    for path, cost in paths_to(document, number):
        if re.search(r"(?i)next|older|more", "".join(path)) and "nth" not in "".join(path):
            yield Selector("css", "".join(path), cost)
    element = document.elements[number]
    tests = {f"@{name}": element.get(name, "") for name in ("aria-label", "title")}
    for subject, value in (tests | {"normalize-space()": str(element.xpath("normalize-space()"))}).items():
        if text + value and NEXT_WORDS.search(value) and not re.search(r"['\d]", value):
            yield Selector("xpath", f"//a[{subject}='{value}']", 4.0)


def _after_the_current(document: Document, number: int) -> Iterator[dict[str, Json]]:
    """Yields a guess that follows the link after the current one in a row of page numbers."""
    for item, inner in ((number, "a"), (document.parents[number], "* a")):
        if (previous := document.previous[item]) >= 0 and document.key_at(previous) == "1":
            element = document.elements[previous]
            marks = [
                f".{name}"
                for name in re.findall(r"[\w-]*(?:current|active|selected)[\w-]*", element.get("class", ""))
            ]
            if "aria-current" in element.attrib:
                marks.append("[aria-current]")
            if element.tag != document.elements[item].tag:
                marks.append(element.tag)
            holder = document.steps[document.parents[item]]
            yield from (
                {"by": "next", "css": f"{min(holder, key=holder.__getitem__)} > {mark} + {inner}"}
                for mark in marks[:1]
            )


def _in_json(data: Data, response: Response) -> Iterator[dict[str, Json]]:
    routes = [route for found in data.leaves.values() for route in found if len(route) < 5]
    for route in sorted(routes, key=len):
        if not all(isinstance(step, str) for step in route[1:]):
            continue
        keys = [str(key) for key in route[1:]]
        value = data.at(route)
        path = next(data.expressions(route, 1, False))[0]
        if isinstance(value, bool) or not (value and keys):
            continue
        counts_pages = FIELD_ROLES.get(plain_letters(keys[-1])) in (Role.PAGE, Role.PAGE_COUNT)
        if may_lead_on(keys) and is_url(value):
            yield {"by": "next", "json": path}
        elif may_lead_on(keys):
            yield from ({"by": "cursor", "param": name, "json": path} for name in parameters_for(keys[-1]))
        elif counts_pages and len(keys) <= 2 and "page=" not in response.url:
            yield {"by": "page"}
