"""Recognises how an operation pages, by the usual names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ....lang.compile.paging_names import Role, field_role, parameter_role
from .document import Document, Shape
from .names import kebab, selector
from .parameters import Parameter
from .replies import Reply

_ROLES = {"cursor": Role.CURSOR, "after": Role.LAST_ID, "page": Role.PAGE, "offset": Role.OFFSET}


def paging_parameter(parameters: Sequence[Parameter], by: str) -> Parameter | None:
    for parameter in parameters:
        fits = (
            by in ("cursor", "after")
            or parameter.shape.kind in ("integer", "number", "")
            or parameter.name == by
        )
        if fits and parameter.place != "path" and parameter_role(parameter.name) is _ROLES[by]:
            return parameter
    return None


def read_paging(document: Document, parameters: Sequence[Parameter], reply: Reply) -> dict[str, Any] | None:
    """Returns the operation's `paginate`. What the server says comes next is surer than counting."""
    if not reply.many:
        return None
    # Where the list has a page object of its own, only that says how it goes on.
    envelope = reply.envelope
    home = reply.place[:-1] if reply.is_nested else ()
    for step in home:
        envelope = document.shape(envelope.properties[step])
    fields = [(place, shape, field_role(place)) for place, shape in _fields(document, envelope, home)]

    def find(wanted: Role, kinds: Sequence[str] = ("string",), url: bool = False) -> str | None:
        for place, shape, role in fields:
            fits = shape.kind in kinds and (not url or shape.keywords.get("format") in ("uri", "url"))
            if fits and role is wanted:
                return selector(place)
        return None

    if link := find(Role.NEXT_URL) or find(Role.NEXT, url=True):
        return {"by": "next", "json": link}
    if reply.is_nested and (link := find(Role.NEXT)):
        return {"by": "next", "json": link}
    kinds = ("string", "integer")
    page = paging_parameter(parameters, "page")
    cursor = paging_parameter(parameters, "cursor") or paging_parameter(parameters, "after")
    if not cursor and page and page.shape.kind == "string" and find(Role.NEXT):
        cursor = page
    more = find(Role.HAS_MORE, ("boolean",))
    until = {"while": f"{{{{ body.{more} }}}}"} if more and '"' not in more else {}
    if cursor:
        found = (
            find(Role.NEXT_CURSOR, kinds)
            or find(Role.NEXT, kinds)
            or find(Role.CURSOR, kinds)
            or find(Role.LAST_ID, kinds)
        )
        if not found and until and "after" in kebab(cursor.name) and "id" in reply.item.properties:
            found = f"{selector(reply.place)}[-1].id"
        if found:
            return {"by": "cursor", **_sent_as(cursor), "json": found, **until}
    if "link" in reply.headers:
        return {"by": "link-header"}
    for by, usual in (("page", 1), ("offset", 0)):
        if counter := paging_parameter(parameters, by):
            start = counter.shape.keywords.get("default", counter.shape.keywords.get("minimum"))
            unusual = type(start) is int and start == 1 - usual
            return {"by": by, **_sent_as(counter), **({"start": start} if unusual else {})}
    return {"by": "next", "json": link} if (link := find(Role.NEXT)) else None


def paging_switches(parameters: Sequence[Parameter], paging: dict[str, Any]) -> dict[str, Any]:
    """Returns the optional query values without which a server gives no way to the next page."""
    switches = {}
    for parameter in (each for each in parameters if each.place == "query" and not each.required):
        if (
            parameter.shape.kind == "boolean"
            and kebab(parameter.name).replace("-", "") == f"use{paging.get('param')}"
        ):
            switches[parameter.name] = True
        elif (
            paging["by"] == "next" and parameter.name == "limit" and "default" not in parameter.shape.keywords
        ):
            switches[parameter.name] = parameter.fixed()
    return switches


def _sent_as(parameter: Parameter) -> dict[str, str]:
    place = "header" if parameter.place == "headers" else parameter.place
    return {"param": parameter.name} | ({} if place == "query" else {"in": place})


def _fields(
    document: Document, shape: Shape, place: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Shape]]:
    for name, raw in shape.properties.items():
        child = document.shape(raw)
        yield (*place, name), child
        if len(place) < 2:
            yield from _fields(document, child, (*place, name))
