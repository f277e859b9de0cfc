"""Finds the next page of a list whose spec does not say where that is."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...content import urls
from ...core.errors import Failure
from ...core.values import Json
from ..templates.selectors import Reply
from .page_urls import turns_page
from .paging_names import FIELD_NAMES, FIELD_ROLES, POINTERS, Role, is_url, parameters_for
from .totals import list_facts, stated_total, whole_number

NextPage = str | dict[str, Json]  # Its URL, or what to add to the query.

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
            from .next_links import plain_next_link  # Only pages need it, and it is slow to import.

            return plain_next_link(tree, response.url, page)
    except Failure:
        pass  # The service reports a reply that cannot be read.
    return None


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
            if is_sure or turns_page(reply.response.url, target, page) or (is_plain and "?" in value):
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
            address = value.get("href") or value.get("link") or value.get("url")
            cursors = ((own, value[own]) for own in FIELD_NAMES[Role.CURSOR] if own in value)
            key, value = (key, address) if address else next(cursors, (key, None))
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
