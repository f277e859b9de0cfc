"""Splits the reply to a batch into parts, and finds the parts of one value."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, InvalidValue
from ...core.values import Json, as_text, brief, canonical, encode, plain
from ..spec.model import Node
from ..templates.selectors import Match, Reply, value_of
from ..templates.template import Templates
from .outputs import Extractor, Variables
from .requests import Lenient

_KEPT_PARSED = 8  # An edit goes over the values of replies roughly in the order in which they were asked.


class Part(Response):
    """Holds a part of a batch's reply, which outputs read as if it were the reply to one value."""

    def __init__(self, stored: Response, found: Any) -> None:
        super().__init__(stored.url, stored.status, stored.headers, lambda: self.text.encode(), stored.method)
        self.id = stored.id
        self.checked = stored.checked
        self.batch = stored.batch
        self._found = found
        if isinstance(found, Match):
            root = copy.deepcopy(found.element)  # In a copy, `//` does not reach the other parts.
            root.tail = None
            self.own_format = "html" if found.tree.is_html else "xml"
            self.parsed["tree", self.own_format] = replace(found.tree, root=root)
        elif isinstance(found, str):
            self.own_format = "text"
            self.parsed["json"] = found
        else:
            self.own_format = "json"
            self.parsed["json"] = found

    @property
    def text(self) -> str:
        if isinstance(self._found, Match):
            from lxml.etree import tostring

            return str(tostring(self._found.element, encoding="unicode", with_tail=False))
        return self._found if isinstance(self._found, str) else encode(plain(self._found))

    @property
    def encoding(self) -> str:
        return "utf-8"


@dataclass
class Split:
    parts: list[Any] | None  # None where the reply says that it knows no value
    by_value: dict[str, list[Any]] = field(default_factory=dict)
    trouble: str | None = None  # It says why it may be from a broken source.


class Splitter:
    def __init__(
        self, node: Node, templates: Templates, namespaces: Mapping[str, str], format_name: str | None
    ) -> None:
        variables = ("vars", "body", "response")
        self._selector = Extractor(node, templates, variables, namespaces, "json")
        self._format = format_name
        self._match = (
            Extractor(node["match"], templates, variables, namespaces, self._selector.language or "json")
            if node["match"]
            else None
        )
        self._empty = templates.condition(node["empty"], ("response", "body", "vars"))
        self._vars = templates.vars
        self._recent: deque[Response] = deque(maxlen=_KEPT_PARSED)

    def knows_none(self, whole: Response) -> bool:
        scope = Lenient(vars=self._vars)
        scope.reply = Reply(whole, self._format)
        return bool(self._empty and self._empty(scope))

    def parts(self, stored: Response, context: RuleContext) -> list[Response]:
        """Returns the parts that are about the context's value. A reply that is not to a batch is its own only part."""
        if not stored.batch:
            return [stored]
        split = self.split(stored.batch.reply, context)
        if split.parts is None:
            return []
        if self._match:
            found = {id(part): part for name in names_of(context) for part in split.by_value.get(name, ())}
            return [Part(stored, part) for part in found.values()]
        if len(split.parts) != stored.batch.size:
            raise Failure(
                f"expected {stored.batch.size:,} parts by position, but the batch's reply has {len(split.parts):,}. "
                "Give `batch` a `match`, or a selector that keeps nulls in place, which `[]` and `[*]` do not"
            )
        part = split.parts[stored.batch.position]
        return [] if part is None else [Part(stored, part)]

    def split(self, whole: Response, context: RuleContext) -> Split:
        key = self, context.fact.type
        if key not in whole.parsed:
            whole.parsed[key] = Split(None) if self.knows_none(whole) else self._split(whole, context)
            self._recent.append(whole)
        split: Split = whole.parsed[key]
        return split

    def _split(self, whole: Response, context: RuleContext) -> Split:
        selector = self._selector
        scope = Variables(vars=self._vars)
        scope.reply = reply = Reply(whole, self._format)
        found = selector.select(reply, scope) if selector.language else reply.data()
        parts = [None if part is None else selector.transform(part, scope) for part in _listed(found)]
        split = Split(parts)
        if found is None:
            split.trouble = f"the batch's reply lacks the JSON path `{selector.expression or '@'}`"
        elif not (parts or reply.structured):
            split.trouble = f"`{selector.expression}` finds no part in the batch's reply"
        if self._match and (present := [part for part in parts if part is not None]):
            for part in present:
                for value in _listed(self._match.select(part, scope)):
                    if name := _name(value_of(self._match.transform(value, scope)), context):
                        split.by_value.setdefault(name, []).append(part)
            if not split.by_value and len(present) > 1:
                raise Failure(
                    f"expected a {context.fact.type} in the parts of the batch's reply, but `match` finds none, "
                    f"as in {brief(value_of(present[0]), 120)}"
                )
        return split

    def stray(self, whole: Response, contexts: Sequence[RuleContext]) -> str | None:
        """Returns an example of what the parts are about, if none is about a value that was asked for."""
        known = self.split(whole, contexts[0]).by_value
        is_found = any(name in known for context in contexts for name in names_of(context))
        return None if is_found else next(iter(known), None)


def _listed(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [] if found is None else [found]


def _name(value: Json, context: RuleContext) -> str | None:
    """Returns an id as text, since one server gives it as a number and the next as a string."""
    if value is not None and (isinstance(value, dict) or not isinstance(context.chunk.data, dict)):
        try:
            value = context.environment.types.normalize(context.fact.type, value)
        except InvalidValue:
            return None
    return _as_name(value)


def _as_name(value: Json) -> str | None:
    return None if value is None else canonical(value) if isinstance(value, dict | list) else as_text(value)


def names_of(context: RuleContext) -> list[str]:
    """Returns what `match` may give for the context's value: that itself, or of a record one of its keys."""
    value = context.chunk.data
    fields = context.environment.types.key(context.fact.type) if isinstance(value, dict) else ()
    keys = [key for name in fields for key in _listed(value.get(name))]
    return [name for name in map(_as_name, [value, *keys]) if name]
