"""Gives services their outputs, typed so that what one finds is what another takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from .document import Document
from .names import GENERIC, IDENTIFIERS, kebab, noun, selector, singular
from .services import Input, Service

Output = dict[str, Any]
_SCALARS = ("string", "integer", "number", "")


class Chains:
    def __init__(self, document: Document, services: Sequence[Service]) -> None:
        self._document = document
        self.types: dict[str, dict[str, Any]] = {}
        self._inputs = {service.input_type for service in services}
        self._wanted = {s.input_type for s in services if s.reads_only and len(s.inputs) == 1}
        # Those that give one member of a collection, such as /pets/{id}, by the collection's path.
        self._members: dict[str, Service] = {}
        kinds: dict[str, set[str]] = {}
        for service in services:
            if len(service.inputs) == 1 and service.input_type:
                kinds.setdefault(service.input_type, set()).add(service.inputs[0].parameter.shape.kind)
            collection, _, last = _outline(service).rpartition("/")
            if service.reads_only and last in ("{}", "{}.json") and _in_path(service):
                self._members[collection] = service
        for name, found in kinds.items():
            if found in ({"integer"}, {"number"}):  # Then the seed 7 and a reply's 7 are one chunk.
                self.types[name] = {"is": found.pop()}
        self._by_type = {noun(path): s for path, s in self._members.items() if len(s.inputs) == 1}

    def _type(self, service: Service) -> str:
        reply = service.reply
        name = kebab(reply.item.name) if reply.item.kind == "object" else ""
        name = re.sub("-(response|dto|out|read|public|summary|details?)$", "", name)
        name = (
            name
            or (singular(kebab(reply.place[0])) if reply.is_nested else "")
            or noun(service.operation.path)
            or "result"
        )
        return f"{name}-record" if name in self._inputs else name

    def outputs(self, service: Service) -> list[Output]:
        reply = service.reply
        name = self._type(service)
        if not reply.media_type:
            return [{"type": name, "value": "{{ body }}"}]
        records = selector(reply.place)
        member = self._members.get(_outline(service).removesuffix(".json")) if reply.many else None
        if member and len(member.inputs) == 1 and reply.item.kind in ("string", "integer"):
            return [{"type": member.input_type, "json": records}]
        words = {kebab(field): field for field in reply.item.properties}
        if key := next((words[word] for word in (*IDENTIFIERS, f"{name}-id") if word in words), None):
            self.types.setdefault(name, {"key": key})
        outputs: list[Output] = [{"type": name, "json": records}]
        start = (f"{records}[]." if reply.many else f"{records}.").removeprefix("@").removeprefix(".")
        for field, kind in self._links(service, member or self._by_type.get(name)).items():
            flat = "[]" if self._document.shape(reply.item.properties[field]).kind == "array" else ""
            outputs.append({"type": kind, "json": start + selector([field]) + flat})
        if member and (fields := _member_fields(service, member)):
            outputs.append({"type": member.input_type, "json": records, "fields": fields})
        return outputs

    def _links(self, service: Service, member: Service | None) -> dict[str, str]:
        """Returns the fields that another service takes, with their types."""
        links = {}
        own = None
        if member and len(member.inputs) == 1 and (own := _identifying(service, member.inputs[0])):
            links[own] = member.inputs[0].type
        for field, raw in service.reply.item.properties.items():
            shape = self._document.shape(raw)
            word = kebab(field)
            if shape.kind == "array":
                shape = self._document.shape(shape.keywords.get("items"))
                word = singular(word)
            names = [f"{owner}-{word}" for owner in (self._type(service), noun(service.operation.path))]
            kind = next((name for name in (*names, word) if name in self._wanted), None)
            if kind and shape.kind in _SCALARS and field != own:
                links[field] = kind
        # A service learns nothing from the echo of its input.
        return {field: kind for field, kind in links.items() if kind != service.input_type}


def _outline(service: Service) -> str:
    return re.sub(r"\{[^{}/]+\}", "{}", service.operation.path).rstrip("/")


def _in_path(service: Service) -> list[Input]:
    return [entry for entry in service.inputs if entry.parameter.place == "path"]


def _identifying(service: Service, wanted: Input) -> str | None:
    """Returns the field of the service's records that a path parameter stands for."""
    words = {kebab(field): field for field in service.reply.item.properties}
    last = wanted.type.rpartition("-")[2]
    guesses = (kebab(wanted.parameter.name), wanted.type, last if last in GENERIC else None)
    return next((words[guess] for guess in guesses if guess in words), None)


def _member_fields(collection: Service, member: Service) -> dict[str, str] | None:
    """Returns the input of /users/{u}/posts/{p}, from the input and the records of /users/{u}/posts."""
    *outer, last = _in_path(member)
    known = _in_path(collection)
    field = _identifying(collection, last)
    if not (field and outer and len(outer) == len(known) == len(member.inputs) - 1):
        return None
    fields = {entry.field: given.template for entry, given in zip(outer, known, strict=True)}
    return fields | {last.field: selector([field])}
