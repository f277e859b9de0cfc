"""Reads an OpenAPI document's operations and schemas. A part of the wrong shape counts as missing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from ....core.errors import UsageError, did_you_mean
from ....core.values import brief

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
MAX_OPERATIONS = 5_000
MAX_STEPS = 2_000_000
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    """Returns a value as text, without half a surrogate pair, which JSON can spell and no file can hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


class Unsupported(Exception):
    """Says why an operation cannot become a service."""


@dataclass
class Shape:
    """Holds a schema with its `$ref`, `allOf`, `anyOf` and `oneOf` folded in. Its children are still raw."""

    name: str = ""
    kind: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    keywords: dict[str, Any] = field(default_factory=dict)


@dataclass
class Operation:
    method: str
    path: str
    definition: dict[str, Any]
    shared: dict[str, Any]  # It has what its path says for all methods.

    @property
    def id(self) -> str:
        return text(self.definition.get("operationId"))

    @property
    def summary(self) -> str:
        words = text(self.definition.get("summary")) or text(self.definition.get("description"))
        return words.strip().partition("\n")[0]

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


class Document:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.title = text(mapping(data.get("info")).get("title"))
        self.unresolved: dict[str, None] = {}
        self._steps = 0
        self._shapes: dict[int, Shape] = {}
        self.operations = [
            Operation(method.upper(), text(path), item[method], item)
            for path, raw in mapping(data.get("paths")).items()
            if not path.startswith("x-") and (item := self.resolve(raw))
            for method in METHODS
            if isinstance(item.get(method), dict)
        ]
        if not self.operations:
            raise UsageError("the document has no operations under `paths`")

    def choose(self, names: Sequence[str]) -> list[Operation]:
        """Returns the named operations.

        Any method but GET may change things, and is chosen only by its id or its method.
        """
        chosen = {str(op): op for op in map(self._named, names)}
        operations = list(chosen.values()) or [op for op in self.operations if op.method == "GET"]
        if not operations:
            raise UsageError("the document has no GET operations; name the ones you want, from --list")
        if len(operations) > MAX_OPERATIONS:
            raise UsageError(f"that is more than {MAX_OPERATIONS:,} operations; name the ones you want")
        return operations

    def _named(self, name: str) -> Operation:
        method, _, path = name.strip().partition(" ")
        spellings = (f"GET {name}", f"{method.upper()} {path.strip()}")
        for operation in self.operations:
            if (name and operation.id == name) or str(operation) in spellings:
                return operation
        for operation in self.operations:
            if operation.path == name:
                raise UsageError(f"{name} has no GET; name the method, as in '{operation}'")
        known = [word for op in self.operations for word in (op.id, str(op)) if word]
        hint = did_you_mean(name, known) or "--list shows them"
        raise UsageError(f"the document has no operation '{name}'; {hint}")

    def spend(self, steps: int) -> None:
        """References let a small document stand for a huge one, as aliases do."""
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise UsageError(f"the $refs expand to more than {MAX_STEPS:,} values; name fewer operations")

    def _target(self, reference: str) -> dict[str, Any]:
        self.spend(1 + len(reference) // 100)
        node: Any = self.data if reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            if isinstance(node, list):
                self.spend(len(node))
                node = {str(index): item for index, item in enumerate(node)}
            node = mapping(node).get(step.replace("~1", "/").replace("~0", "~"))
        if node is None:
            self.unresolved[brief(reference)] = None
        return mapping(node)

    def resolve(self, raw: Any) -> dict[str, Any]:
        """Follows references. The result is empty where they lead outside the document, nowhere, or in a circle."""
        node = mapping(raw)
        seen = set()
        while reference := text(node.get("$ref")):
            node = {} if reference in seen else self._target(reference)
            seen.add(reference)
        return node

    def shape(self, raw: Any) -> Shape:
        if not (isinstance(raw, dict) and raw):
            return Shape()
        if id(raw) not in self._shapes:
            self._shapes[id(raw)] = self._fold(raw)
        shape = self._shapes[id(raw)]
        self.spend(1 + len(shape.properties))
        return shape

    def _fold(self, raw: dict[str, Any]) -> Shape:
        shape = Shape()
        seen = set()
        waiting = [(raw, True)]  # Each comes with whether it always holds, and is not one alternative.
        for node, certain in waiting:
            if id(node) in seen:
                continue
            seen.add(id(node))
            before = len(waiting)
            if reference := text(node.get("$ref")):
                if re.search("/(schemas|definitions)/", reference) and not shape.properties:
                    shape.name = shape.name or reference.rpartition("/")[2]
                waiting.append((self._target(reference), certain))
            waiting += [(mapping(part), certain) for part in sequence(node.get("allOf"))]
            for word in ("anyOf", "oneOf"):
                parts = [
                    part for part in map(mapping, sequence(node.get(word))) if part.get("type") != "null"
                ]
                waiting += [(part, certain and len(parts) == 1) for part in parts]
            kinds = sequence(node.get("type")) or [node.get("type")]
            shape.kind = shape.kind or next((text(kind) for kind in kinds if kind != "null"), "")
            properties = mapping(node.get("properties"))
            required = sequence(node.get("required"))
            self.spend(len(waiting) - before + len(node) + len(properties) + len(required))
            for name, child in properties.items():
                shape.properties.setdefault(text(name), child)
            for word, value in node.items():
                shape.keywords.setdefault(word, value)
            shape.required += map(text, required if certain else ())
        shape.kind = shape.kind or (
            "object" if shape.properties else "array" if "items" in shape.keywords else ""
        )
        return shape
