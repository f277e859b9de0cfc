"""Finds the number of rows that a reply says its whole list has."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...content.response import TOTAL_HEADERS
from ...core.errors import Failure
from ...core.values import Json
from ..spec.model import Node
from ..templates.selectors import Reply
from ..templates.template import Templates
from .outputs import Extractor, Variables
from .paging_names import FIELD_ROLES, Role, plain_letters

FindTotal = Callable[[Reply, Variables], int | None]
_DEEPEST = 3
_MOST_KEYS = 100  # A record with more is a table of data, and says nothing about the list.
_HEADER = re.compile(r"[A-Za-z]+(-[A-Za-z]+)+")
_NUMBER = re.compile(r"\d{1,3}(?:[,.\u00a0\u202f']\d{3})+|\d{1,15}")


def list_facts(data: Json, depth: int = _DEEPEST) -> Iterator[tuple[str, str, Json]]:
    """Yields what a JSON reply says outside its lists: each key in plain letters, the key itself, and its value."""
    if not isinstance(data, dict) or len(data) > _MOST_KEYS:
        return
    for key, value in data.items():
        yield plain_letters(key), key, value
    if depth > 1:
        for value in data.values():
            yield from list_facts(value, depth - 1)


def whole_number(value: Json) -> int | None:
    if type(value) is int:
        return value
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    return None


def stated_total(reply: Reply, _: Variables | None = None) -> int | None:
    """Returns the total under one of its usual names. Of several, the smaller may count only this page."""
    stated = [reply.response.headers.get(name) for name in TOTAL_HEADERS]
    with contextlib.suppress(Failure):  # The service reports a reply that cannot be read.
        if reply.format == "json":
            facts = list_facts(reply.data())
            stated += [value for name, _, value in facts if FIELD_ROLES.get(name) is Role.TOTAL]
        elif reply.format == "xml" and (tree := reply.tree()):
            stated += tree.root.xpath("(. | *)/*[local-name() = 'totalResults']/text()")
    return max((total for total in map(whole_number, stated) if total is not None), default=None)


def compile_total(
    node: Node, templates: Templates, variables: Sequence[str], namespaces: Mapping[str, str], language: str
) -> FindTotal:
    """`node` is the `total` of a `paginate`. A bare text is a header's name, or a selector in this language."""
    if not node:
        return stated_total
    if node.value == "none":
        return lambda *_: None
    if isinstance(name := node.value, str) and _HEADER.fullmatch(name):
        return lambda reply, _: _largest_number(reply.response.headers.get(name) or _top_key(reply, name))
    extractor = Extractor(node, templates, variables, namespaces, language)
    return lambda reply, scope: _largest_number(extractor.first(reply, scope))


def _top_key(reply: Reply, name: str) -> Json:
    data = reply.data() if reply.format == "json" else None
    return data.get(name) if isinstance(data, dict) else None


def _largest_number(found: Json) -> int | None:
    """A page says its total in words such as "1 to 20 of 3,500"."""
    if not isinstance(found, str):
        return whole_number(found)
    return max((int(re.sub(r"\D", "", number)) for number in _NUMBER.findall(found[:1000])), default=None)
