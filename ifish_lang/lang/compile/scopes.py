"""Keeps apart the records of specs that give one type, but whose keys each hold only for their own source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...core.placeholders import PLACEHOLDER, standing_of
from ...core.values import Json, as_text
from ..spec.model import Node

SCOPED_KEY = "scoped_key"


class Scope(NamedTuple):
    """Holds one spec's `scope` for a type, with the fields of the key that holds within it."""

    name: str
    key: tuple[str, ...]

    def marked(self, record: Json) -> Json:
        """Returns the record with a key that holds in the whole fish. That is null if it has no key of its own."""
        if not isinstance(record, dict):
            return record
        values = (record.get(field) for field in self.key)
        real = [value for value in values if value is not None and standing_of(value) != PLACEHOLDER]
        return record | {SCOPED_KEY: f"{self.name} {as_text(real[0])}" if real else None}

    def admits(self, record: Json) -> bool:
        """Tells whether no other scope has marked the record."""
        if not (isinstance(record, dict) and SCOPED_KEY in record):
            return True
        return as_text(record[SCOPED_KEY]).startswith(f"{self.name} ")


def shared_scopes(declarations: Sequence[Node]) -> dict[str, Scope]:
    """Returns one type's scopes by the names of their specs, or none if only one spec says what identifies it."""
    identifying = [node for node in declarations if node["scope"] or node["key"]]
    if len(identifying) < 2:
        return {}
    return {
        node.spec.source.name: Scope(node["scope"].value, tuple(_key(node)))
        for node in identifying
        if node["scope"].value
    }


def key_among_scopes(declarations: Sequence[Node]) -> list[str]:
    """Returns the key of a type with shared scopes. A key that is declared without a scope unites across them."""
    unscoped = [_key(node) for node in declarations if node["key"] and not node["scope"]]
    return [SCOPED_KEY, *(unscoped[-1] if unscoped else ())]


def _key(declaration: Node) -> list[str]:
    return [field.value for field in declaration["key"].each()]
