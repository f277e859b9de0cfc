"""Turns one operation into a service, but for its outputs, which depend on the other operations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..draft import ServiceDraft
from .access import Access
from .document import PLACEHOLDER, Document, Operation, Unsupported
from .names import identifier, kebab, prose, unique
from .paging import paging_parameter, paging_switches, read_paging
from .parameters import Parameter, read_parameters
from .replies import Reply

MAX_INPUTS = 50


@dataclass
class Input:
    parameter: Parameter
    type: str
    field: str  # It is its name in a record of several.
    template: str


class Service:
    def __init__(self, document: Document, operation: Operation, access: Access, reply: Reply) -> None:
        # Anything else would run on from the base URL, and could name another host.
        if not operation.path.startswith("/") or len(operation.path) > 2000:
            raise Unsupported("its path is not one")
        self.operation = operation
        self._access = access
        self.name = _name(operation) + (f"-{kebab(reply.place[0])}" if reply.has_siblings else "")
        self.notes: list[str] = []
        self.reply = reply
        self._parameters = read_parameters(document, operation)
        self._paging = read_paging(document, self._parameters, self.reply)
        if not self._paging and any(
            paging_parameter(self._parameters, by) for by in ("cursor", "page", "offset")
        ):
            self.notes.append("it seems to page, but its reply does not show how; add `paginate`")
        self._base = access.base(operation)
        credentials = access.credentials(operation)
        if credentials is None:
            self.notes.append("its security scheme is not supported; add `auth` or a header")
        self._credentials = credentials or {}
        self._required = [p for p in self._parameters if p.required and not self._supplied(p)]
        self.inputs = _inputs([p for p in self._required if p.fixed() is None], operation.path)

    def _supplied(self, parameter: Parameter) -> bool:
        paged = parameter.place != "path" and parameter.name == (self._paging or {}).get("param")
        return paged or parameter.name in self._credentials.get(parameter.place, ())

    @property
    def reads_only(self) -> bool:
        return self.operation.method == "GET"

    @property
    def input_type(self) -> str | None:
        if self.inputs and not self.reads_only:  # It has a type of its own, lest a list feed a DELETE.
            return f"{self.name}-input"
        return "-and-".join(entry.type for entry in self.inputs) or None

    def draft(self) -> ServiceDraft:
        parts = {
            "description": prose(self.operation.summary),
            "input": self.input_type,
            "request": self._request(),
            "auth": self._credentials.get("auth"),
            "idempotent": not self.reads_only and bool(self._paging),  # What pages is a search.
            "paginate": self._paging,
        }
        notes = list(self.notes)
        return ServiceDraft({key: value for key, value in parts.items() if value}, notes=notes)

    def _request(self) -> str | dict[str, Any]:
        templates = {id(entry.parameter): entry.template for entry in self.inputs}
        parts: dict[str, Any] = {"json": {}} if any(p.place == "json" for p in self._parameters) else {}
        in_path = {}
        for parameter in self._required:
            template = templates.get(id(parameter))
            if parameter.place == "path":
                in_path[parameter.name] = template or quote(str(parameter.fixed()), safe="")
                continue
            value = template or self._access.literal(parameter.fixed(), parameter.name)
            if parameter.name:
                parts.setdefault(parameter.place, {})[parameter.name] = value
            else:
                parts[parameter.place] = value
        for place in ("query", "headers"):
            if place in self._credentials:
                parts.setdefault(place, {}).update(self._credentials[place])
        if switches := self._paging and paging_switches(self._parameters, self._paging):
            parts.setdefault("query", {}).update(switches)
        if self.reply.negotiated:
            parts.setdefault("headers", {})["Accept"] = self.reply.media_type
        url = self._base + "".join(
            in_path[piece] if index % 2 else quote(piece, safe="/:@!$&'()*+,;=%?#")
            for index, piece in enumerate(PLACEHOLDER.split(self.operation.path))
        )
        if not self.reads_only or parts.keys() & {"json", "form"}:
            parts = {"method": self.operation.method} | parts
        return {"url": url} | parts if parts else url


def _name(operation: Operation) -> str:
    name = kebab(operation.id)
    path = kebab(operation.path)
    method = operation.method.lower()
    # FastAPI makes an id of the function's name, the path and the method.
    return name.removesuffix(f"-{path}-{method}") or f"{method}-{path or 'root'}"


def _inputs(parameters: list[Parameter], path: str) -> list[Input]:
    if len(parameters) > MAX_INPUTS:
        raise Unsupported(f"it needs more than {MAX_INPUTS} values")
    inputs: dict[str, Input] = {}
    for parameter in parameters:
        name = unique(identifier(parameter.name, "value"), inputs, "_")
        template = f"{{{{ input.{name} }}}}" if len(parameters) > 1 else "{{ input }}"
        inputs[name] = Input(parameter, parameter.type_name(path), name, template)
    return list(inputs.values())
