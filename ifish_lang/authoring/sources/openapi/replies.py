"""Finds the records in an operation's reply."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from .document import Document, Operation, Shape, Unsupported, mapping
from .names import IDENTIFIERS, kebab, noun, singular

_LISTS = (
    "data",
    "items",
    "results",
    "records",
    "entries",
    "hits",
    "rows",
    "value",
    "values",
    "content",
    "list",
)
_WRAPPERS = ("data", "result", "response", "message", "payload", "embedded", "hits")
_BOOKKEEPING = re.compile(
    r"(^|-)(total|count|next|prev|previous|pages?|paging|pagination|cursor|offset|limit|size|more|meta|metadata"
    r"|links|status|success|ok|errors?|warnings|message|kind|object|took|etag|code|included)($|-)"
)
_DEEPEST = 3


@dataclass
class Reply:
    media_type: str = ""
    negotiated: bool = False  # The server offers other media types too.
    headers: list[str] = field(default_factory=list)
    envelope: Shape = field(default_factory=Shape)
    place: tuple[str, ...] = ()  # It is that of the records in the envelope.
    many: bool = False
    item: Shape = field(default_factory=Shape)
    is_nested: bool = False  # The list is in a page object under a name of its own, as `artists.items` is.
    has_siblings: bool = False  # The reply has other such lists.


def json_type(content: dict[str, Any]) -> str | None:
    found = [name for name in content if re.fullmatch(r"[\w.-]+/([\w.-]+\+)?json(;[ \w=.-]*)?", name, re.A)]
    return min(found, key=len) if found else "*/*" if "*/*" in content else None


def read_replies(document: Document, operation: Operation) -> list[Reply]:
    """Returns a reply for each list that pages by itself, or else one for the whole."""
    whole = _read_reply(document, operation)
    nested = []
    if not whole.many and not any(kebab(name) in IDENTIFIERS for name in whole.envelope.properties):
        for name, raw in whole.envelope.properties.items():
            page = document.shape(raw)
            place, found = _unwrap(document, page, singular(kebab(name)), 1)
            if found.kind == "array" and place and any("next" in kebab(key) for key in page.properties):
                item = document.shape(found.keywords.get("items"))
                nested.append(replace(whole, place=(name, *place), many=True, item=item, is_nested=True))
    return [replace(reply, has_siblings=len(nested) > 1) for reply in nested] or [whole]


def _read_reply(document: Document, operation: Operation) -> Reply:
    responses = mapping(operation.definition.get("responses"))
    status = min((status for status in responses if status.startswith("2")), default="default")
    response = document.resolve(responses.get(status))
    content = mapping(response.get("content"))
    document.spend(len(responses) + len(content) + len(mapping(response.get("headers"))))
    reply = Reply(headers=[name.lower() for name in mapping(response.get("headers"))])
    if media_type := json_type(content):
        reply.media_type = media_type
        reply.negotiated = len(content) > 1
        reply.envelope = document.shape(mapping(content[media_type]).get("schema"))
        reply.place, found = _unwrap(document, reply.envelope, noun(operation.path), _DEEPEST)
        reply.many = found.kind == "array"
        reply.item = document.shape(found.keywords.get("items")) if reply.many else found
    elif content and not any(re.search("^text/|xml|json|yaml", name) for name in content):
        raise Unsupported("its reply is not text")
    return reply


def _unwrap(document: Document, shape: Shape, thing: str, depth: int) -> tuple[tuple[str, ...], Shape]:
    """Finds the records in an envelope. A record may hold lists too, so an envelope has no id, and little else."""
    words = {name: kebab(name) for name in shape.properties}
    if not depth or shape.kind != "object" or any(word in IDENTIFIERS for word in words.values()):
        return (), shape
    children = {name: document.shape(raw) for name, raw in shape.properties.items()}
    payload = [name for name, word in words.items() if not _BOOKKEEPING.search(word)]
    paged = any(re.search("total|next|cursor|pagin|has-more", word) for word in words.values())
    lists = [name for name in payload if children[name].kind == "array"]
    for name in lists:
        telling = words[name] in _LISTS or singular(words[name]) == thing
        if payload == [name] or (telling and (paged or len(payload) <= 3)) or (paged and lists == [name]):
            return (name,), children[name]
    for name, word in words.items():
        if children[name].kind == "object" and (word in _WRAPPERS or word == thing):
            place, found = _unwrap(document, children[name], thing, depth - 1)
            if found.kind == "array" or set(payload) <= {name}:
                return (name, *place), found
    return (), shape
