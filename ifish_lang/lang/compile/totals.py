"""Finds the number of rows that a reply says its whole list has."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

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


def list_facts(reply: Reply) -> list[tuple[str, str, Json]]:
    """Returns what a JSON reply says of its list: each key in plain letters, the key itself, and its value."""
    parsed = reply.response.parsed
    if "list facts" not in parsed:
        parsed["list facts"] = _facts_in(reply.data(), _DEEPEST)
    facts: list[tuple[str, str, Json]] = parsed["list facts"]
    return facts


def _facts_in(data: Json, depth: int) -> list[tuple[str, str, Json]]:
    if not isinstance(data, dict) or len(data) > _MOST_KEYS:
        return []
    facts = [(name, key, data[key]) for name, key in _paging_keys(tuple(data))]
    if depth > 1:
        for value in data.values():
            if isinstance(value, dict):
                facts += _facts_in(value, depth - 1)
    return facts


@lru_cache(64)
def _paging_keys(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Returns the keys that may concern paging, after their plain letters. A service's replies repeat their keys."""
    spellings = ((plain_letters(key), key) for key in keys)
    return [(name, key) for name, key in spellings if name in FIELD_ROLES or name == "links"]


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
            facts = list_facts(reply)
            totals = (value for name, _, value in facts if FIELD_ROLES.get(name) is Role.TOTAL)
            stated += [total.get("value") if _is_qualified(total) else total for total in totals]
        elif reply.format == "xml" and (tree := reply.tree()):
            stated += tree.root.xpath("(. | *)/*[local-name() = 'totalResults']/text()")
    return max((total for total in map(whole_number, stated) if total is not None), default=None)


def _is_qualified(total: Json) -> bool:
    """Tells whether the total is a number with its precision, as Elasticsearch gives it. A sum of money is not."""
    return isinstance(total, dict) and total.keys() == {"value", "relation"}


def compile_total(
    node: Node, templates: Templates, variables: Sequence[str], namespaces: Mapping[str, str], language: str
) -> FindTotal:
    """Compiles the `total` of a `paginate`. A bare text is a header's name, or a selector in this language."""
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
    """Returns the largest number in a text, since a page says its total in words such as "1 to 20 of 3,500"."""
    if not isinstance(found, str):
        return whole_number(found)
    return max((int(re.sub(r"\D", "", number)) for number in _NUMBER.findall(found[:1000])), default=None)
