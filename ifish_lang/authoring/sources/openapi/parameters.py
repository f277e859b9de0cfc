"""Finds what an operation takes, from its path, query, headers and body."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .document import PLACEHOLDER, Document, Operation, Shape, Unsupported, mapping, sequence, text
from .names import GENERIC, kebab, noun
from .replies import json_type

_FORM = "application/x-www-form-urlencoded"
_PAGE_SIZES = ("limit", "per-page", "page-size", "page-limit", "size", "max-results", "top")
_SET_ELSEWHERE = ("accept", "content-type", "authorization")  # OpenAPI says to ignore these headers


@dataclass
class Parameter:
    name: str  # It is empty for a whole body.
    place: str  # It is path, or a key of `request`.
    required: bool
    shape: Shape

    def fixed(self) -> Any:
        """Returns the value to send where the document leaves no choice, or has made one."""
        keywords = self.shape.keywords
        choices = sequence(keywords.get("enum"))
        value = keywords.get("const", choices[0] if len(choices) == 1 else None)
        if value is None and self.place != "path":
            value = keywords.get("default")
            if value is None and kebab(self.name) in _PAGE_SIZES:
                most = keywords.get("maximum")
                value = min(most, 100) if type(most) is int else 100
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        return text(value) or None

    def type_name(self, path: str) -> str:
        """Returns the parameter's type. `petId`, and the `id` of `/pets/{id}`, are both `pet-id`."""
        word = kebab(self.name) or "id"
        before = path.partition(f"{{{self.name}}}")[0].rstrip("/")
        owner = noun(before)
        if self.place == "path" and owner in (word, f"by-{word}"):
            outer, _, last = before.rpartition("/")
            if outer.endswith("s") and kebab(last) == owner:  # The path is like /pets/name/{name}.
                return f"{noun(outer)}-{word}"
            return f"{word}-id"
        if word in GENERIC:
            return f"{owner or 'item'}-{word}"
        return "query" if word == "q" else word


def read_parameters(document: Document, operation: Operation) -> list[Parameter]:
    # The path decides, since documents often leave its parameters out.
    found = {
        ("path", name): Parameter(name, "path", True, Shape()) for name in PLACEHOLDER.findall(operation.path)
    }
    for raw in (
        *sequence(operation.shared.get("parameters")),
        *sequence(operation.definition.get("parameters")),
    ):
        document.spend(1)
        entry = document.resolve(raw)
        name = text(entry.get("name"))
        place = text(entry.get("in"))
        required = place == "path" or entry.get("required") is True
        if place == "cookie" and required:
            raise Unsupported("it needs a cookie")
        if place == "header" and name.lower() not in _SET_ELSEWHERE:
            place = "headers"
        if name and (place in ("query", "headers") or (place, name) in found):
            found[place, name] = Parameter(name, place, required, document.shape(entry.get("schema")))
    return [*found.values(), *_body(document, operation)]


def _body(document: Document, operation: Operation) -> list[Parameter]:
    body = document.resolve(operation.definition.get("requestBody"))
    content = mapping(body.get("content"))
    document.spend(len(content))
    media_type = json_type(content) or (_FORM if _FORM in content else None)
    if media_type is None:
        if body.get("required") is True:
            raise Unsupported("its body is neither JSON nor a form")
        return []
    place = "form" if media_type == _FORM else "json"
    shape = document.shape(mapping(content[media_type]).get("schema"))
    if not shape.properties:
        return [Parameter("", place, True, shape)] if place == "json" and body.get("required") is True else []
    required = set(shape.required)
    fields = (
        Parameter(name, place, name in required, document.shape(raw))
        for name, raw in shape.properties.items()
    )
    return [field for field in fields if field.name and not field.shape.keywords.get("readOnly")]
