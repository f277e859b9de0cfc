"""Finds the next page of a list whose spec does not say where that is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from ...content import markup, urls
from ...content.markup import Element, Tree
from ...core.context import active
from ...core.errors import Failure
from ...core.values import Json
from ..templates.selectors import Reply
from .paging_names import (
    FIELD_NAMES,
    FIELD_ROLES,
    POINTERS,
    Role,
    is_url,
    may_turn_page,
    parameters_for,
    says_next,
)
from .totals import list_facts, stated_total, whole_number

NextPage = str | dict[str, Json]  # Its URL, or what to add to the query.

_PAGE_WORD = re.compile(r"(?i)(?:\b|_)(?:page|p|pg|seite|pagina|side|index)[-_/]?(?=\d|\.|$)")
_NAMED_PAGE = re.compile(r"(?i)(?<![a-z])(?:page|pg|seite|pagina|index)[-_/]?(\d+)")
_LINK = re.compile(r'<([^>]*)>((?:[^,"<]|"[^"]*")*)')
_REL = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))', re.I)
# A reply with such a key is a record, and no mere page of a list.
_OF_A_THING = ("id", "name", "title", "slug")


def next_in_link_header(header: str) -> str | None:
    for target, parameters in _LINK.findall(header):
        relation = _REL.search(parameters)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(target)
    return None


def is_same_list(url: str, following: str | None, fixed: str | None = None) -> bool:
    """Tells whether the link leads to a further page of this list, and keeps the `fixed` part of its URL."""

    def outline(path: str) -> str:
        return re.sub(r"\.html?$|\.php$|[\d\W_]+", "", _PAGE_WORD.sub("", path))

    if not following or following == url or urls.endpoint(following) != urls.endpoint(url):
        return False
    here = urlsplit(url)
    there = urlsplit(following)
    if fixed and not re.search(rf"\b{re.escape(fixed)}\b", following) and fixed in url:
        return False
    if here.path == there.path:
        return True
    counted = [re.findall(r"\d+", path) for path in (here.path, there.path)]
    is_counted = _PAGE_WORD.search(there.path) or counted[1] in ([*counted[0], "2"], ["2"])
    return bool(is_counted) and outline(here.path) == outline(there.path)


def next_page(reply: Reply, page: int, rows: int) -> NextPage | None:
    """Returns where the list plainly goes on after this page, given the number of rows so far."""
    response = reply.response
    header = response.headers.get("link")
    if header and (target := next_in_link_header(header)):
        return urls.resolve_link(target, response.url)
    try:
        if reply.format == "json":
            return _in_json(reply, page, rows)
        if reply.format in ("html", "xml") and (tree := reply.tree()):
            return _in_links(tree, response.url, page)
    except Failure:
        pass  # The service reports a reply that cannot be read.
    return None


def _turns_page(url: str, following: str | None, page: int) -> bool:
    """A link from `?id=7` to `?id=8`, or from `/p/7` to `/p/8`, leads to the next thing, and not to the next page."""
    if not following or following == url or urls.endpoint(following) != urls.endpoint(url):
        return False
    here = urlsplit(url)
    there = urlsplit(following)
    if here.path != there.path:
        numbers = re.findall(r"\d+", here.path)
        next_numbers = re.findall(r"\d+", there.path)
        if named := _NAMED_PAGE.search(there.path):
            current = _NAMED_PAGE.search(here.path)
            return int(named[1]) == (int(current[1]) if current else page) + 1
        if page > 1:
            return str(page + 1) in next_numbers
        counts_up = next_numbers == [*numbers, "2"] or (next_numbers == ["2"] and not _has_input())
        return counts_up and is_same_list(url, following)
    changed = set(parse_qsl(there.query)) - set(parse_qsl(here.query))
    had = dict(parse_qsl(here.query))
    return is_same_list(url, following) and any(
        may_turn_page(name) or (value == str(page + 1) and (page > 1 or name not in had))
        for name, value in changed
    )


def _has_input() -> bool:
    context = active.get()
    return bool(context and context.rule.inputs != ())


def _in_links(tree: Tree, url: str, page: int) -> str | None:
    targets: dict[tuple[int, str], set[str]] = defaultdict(set)  # by how sure a label is, and the label
    for link in tree.root.xpath("//*[local-name() = 'a' or local-name() = 'link'][@href]"):
        if label := _label(link, tree, page):
            target = urls.resolve_link(link.get("href"), tree.base or url)
            targets[label].add((target or "").partition("#")[0])
    for _, found in sorted(targets.items()):
        # A label that each row has, such as "more", leads to that row's own page.
        if len(found) == 1 and _turns_page(url, min(found), page):
            return min(found)
    return None


def _label(link: Element, tree: Tree, page: int) -> tuple[int, str] | None:
    """Returns a rank and the words by which the link says that it leads on. A lower rank is surer."""
    if "next" in link.get("rel", "").lower().split():
        return 0, ""
    text = markup.visible_text(link, tree.is_html)[:40]
    parent = link.getparent()
    names = [text, *(link.get(name, "") for name in ("class", "aria-label", "title", "id"))]
    if len(parent) == 1:
        names.append(parent.get("class", ""))
    if says_next(names):
        return 1, " ".join(names)
    return (2, text) if text == str(page + 1) else None


def is_record(reply: Reply) -> bool:
    """Tells a reply about one thing from one that only wraps a list."""
    data = reply.data() if reply.format == "json" else None
    return isinstance(data, dict) and any(key in data for key in _OF_A_THING)


def _in_json(reply: Reply, page: int, rows: int) -> NextPage | None:
    facts: dict[str, tuple[str, Json]] = {}
    for name, key, value in list_facts(reply):
        facts.setdefault(name, (key, value))
    if not facts:
        return None
    has_more = next((facts[name][1] for name in FIELD_NAMES[Role.HAS_MORE] if name in facts), None)
    total = stated_total(reply)
    has_rest = total is not None and total > rows
    if has_more is False:
        return None
    is_sure = has_rest or has_more is True or page > 1
    is_plain = total is None and not is_record(reply)
    # A URL is surer than a cursor, whose parameter has to be guessed.
    for key, value in sorted(_pointers(facts), key=lambda pointer: not is_url(pointer[1])):
        if is_url(value):
            target = urls.resolve_link(value, reply.response.url)
            if is_sure or _turns_page(reply.response.url, target, page) or (is_plain and "?" in value):
                return target
        elif is_sure or is_plain or (total is None and key.lower() != "next"):
            return {_parameter_for(key, value, rows): value}
    if any("next" in name and _is_pointer(name) and not value for name, (_, value) in facts.items()):
        return None
    return _by_counting(facts, page, rows, goes_on=has_rest or has_more is True)


def _is_pointer(name: str) -> bool:
    return FIELD_ROLES.get(name) in POINTERS


def _pointers(facts: dict[str, tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
    for name, (key, value) in facts.items():
        if name == "links" and isinstance(value, list):
            links = (link for link in value if isinstance(link, dict) and link.get("rel") == "next")
            value = next(links, None)
        elif not _is_pointer(name):
            continue
        if isinstance(value, dict):
            value = value.get("href") or value.get("link") or value.get("url")
        if value and type(value) in (str, int):
            yield key, value


def _parameter_for(key: str, value: Json, rows: int) -> str:
    """Chooses the parameter that takes a field's value. A number under a bare `next` counts rows or pages."""
    number = whole_number(value)
    if key.lower() != "next" or number is None:
        return parameters_for(key)[0]
    return "offset" if number == rows else "page"


def _by_counting(facts: dict[str, tuple[str, Json]], page: int, rows: int, goes_on: bool) -> NextPage | None:
    def number(*names: str) -> int | None:
        return next((whole_number(facts[name][1]) for name in names if name in facts), None)

    current = number(*FIELD_NAMES[Role.PAGE])
    pages = number(*FIELD_NAMES[Role.PAGE_COUNT])
    if current is not None:
        is_last = not goes_on and (pages is None or max(current, page) >= pages)
        return None if is_last else {"page": current + 1}
    offset = next((name for name in FIELD_NAMES[Role.OFFSET] if number(name) is not None), None)
    if goes_on and offset:
        return {facts[offset][0]: rows}
    says_more = goes_on and (pages is not None or any(name in facts for name in FIELD_NAMES[Role.HAS_MORE]))
    return {"page": page + 1} if says_more else None
