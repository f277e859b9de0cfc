"""Guesses how a list goes on. Each guess is a `paginate` for a spec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from ...content import urls
from ...content.response import Response
from ...core.values import Json
from ...lang.compile.next_pages import LAST_WORDS, NEXT_WORDS, is_same_list, next_in_link_header
from ...lang.templates.selectors import Match, Reply
from .document import Document
from .elements import paths_to
from .paths import Data
from .search import Search
from .selector import Selector

_COUNTERS = {
    "page": "page",
    "p": "page",
    "pg": "page",
    "seite": "page",
    "offset": "offset",
    "start": "offset",
    "skip": "offset",
}
_PAGE_COUNT = re.compile(r"(?i)(?:\w+\.)?(?:(?:total|last|current)_?)?pages?")


def guesses(search: Search, reply: Reply, fixed: str | None = None) -> Iterator[dict[str, Json]]:
    """The likeliest first. The next page must keep the `fixed` part of the URL."""
    response = reply.response
    if next_in_link_header(response.headers.get("link", "")):
        yield {"by": "link-header"}
    if search.document:
        yield from _in_links(search.document, reply, fixed)
    else:
        yield from (guess for data in search.data for guess in _in_json(data, response))
    for name, value in parse_qsl(urlsplit(response.url).query):
        if name.lower() in _COUNTERS and value.isdecimal() and value != fixed:
            yield {"by": _COUNTERS[name.lower()], "param": name, "start": int(value)}


def _in_links(document: Document, reply: Reply, fixed: str | None) -> Iterator[dict[str, Json]]:
    url, found, numbered = reply.response.url, [], []
    for number, element in enumerate(document.elements):
        if element.tag not in ("a", "link") and not str(element.tag).endswith("}link"):
            continue
        text, parent = document.text_at(number)[:40], document.elements[document.parents[number]]
        names = [text, *(element.get(name, "") for name in ("rel", "class", "aria-label", "title", "id"))]
        names.append(parent.get("class", "") if len(parent) == 1 else "")
        is_next = any(map(NEXT_WORDS.search, names)) and not any(map(LAST_WORDS.search, names))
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
    """Only by a name that says so: on the second page, a link to the first stands in the same places."""
    for path, cost in paths_to(document, number):
        if re.search(r"(?i)next|older|more", "".join(path)) and "nth" not in "".join(path):
            yield Selector("css", "".join(path), cost)
    element = document.elements[number]
    tests = {f"@{name}": element.get(name, "") for name in ("aria-label", "title")}
    for subject, value in (tests | {"normalize-space()": str(element.xpath("normalize-space()"))}).items():
        if text + value and NEXT_WORDS.search(value) and not re.search(r"['\d]", value):
            yield Selector("xpath", f"//a[{subject}='{value}']", 4.0)


def _after_the_current(document: Document, number: int) -> Iterator[dict[str, Json]]:
    """In a row of page numbers."""
    for item, inner in ((number, "a"), (document.parents[number], "* a")):
        if (previous := document.previous[item]) >= 0 and document.key_at(previous) == "1":
            element = document.elements[previous]
            marks = [
                f".{name}"
                for name in re.findall(r"[\w-]*(?:current|active|selected)[\w-]*", element.get("class", ""))
            ]
            marks += ["[aria-current]"] * ("aria-current" in element.attrib)
            marks += [element.tag] * (element.tag != document.elements[item].tag)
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
        name, value = ".".join(map(str, route[1:])), data.at(route)
        path = next(data.expressions(route, 1, False))[0]
        if isinstance(value, bool) or not value:
            continue
        if re.search(r"(?i)next|cursor|after|continu", name) and not re.search(
            r"(?i)prev|start|before", name
        ):
            if isinstance(value, str) and re.match(r"https?://|[/?]", value):
                yield {"by": "next", "json": path}
            else:
                last = str(route[-1])
                own = re.sub(r"(?i)^next[-_]?(.)", lambda found: found[1].lower(), last)
                names = (
                    [own, "cursor", "after", last] if own.lower() != "next" else ["cursor", "page", "offset"]
                )
                yield from ({"by": "cursor", "param": param, "json": path} for param in dict.fromkeys(names))
        elif _PAGE_COUNT.fullmatch(name) and "page=" not in response.url:
            yield {"by": "page"}
