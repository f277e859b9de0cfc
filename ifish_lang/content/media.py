"""Says which handler reads which media type, and how much of it."""

from __future__ import annotations

import mimetypes
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import documents, html
from .page import Page, page_from
from .response import Response

_MB = 2**20
_SAYS_NOTHING = (
    "",
    "application/octet-stream",
    "application/gzip",
    "application/x-gzip",
    "binary/octet-stream",
    "application/download",
    "application/x-download",
    "application/force-download",
)
_BY_ENDING = mimetypes.MimeTypes()  # Python's own table, the same on every machine


class Handler(NamedTuple):
    read: Callable[[Response], Any]
    max_size: int


BUILT_IN = {
    "text/html": Handler(html.read_html, 10 * _MB),
    "application/xhtml+xml": Handler(html.read_html, 10 * _MB),
    "text/plain": Handler(documents.read_text, 10 * _MB),
    "text/markdown": Handler(documents.read_text, 10 * _MB),
    "text/xml": Handler(documents.read_xml, 32 * _MB),
    "application/xml": Handler(documents.read_xml, 32 * _MB),
    "application/*+xml": Handler(documents.read_xml, 32 * _MB),
    "application/pdf": Handler(documents.read_pdf, 32 * _MB),
    "application/x-pdf": Handler(documents.read_pdf, 32 * _MB),
}


def type_by_ending(name: str) -> str | None:
    guessed, packing = _BY_ENDING.guess_type(name)
    return (
        guessed if not packing or (guessed, packing) == ("text/xml", "gzip") else "application/octet-stream"
    )


def handler_for(response: Response, own: Mapping[str, Handler]) -> Handler | None:
    """Returns the handler for a reply, a user's own first. `image/*` and `application/*+xml` stand for families."""
    kind = response.media_type
    if kind in _SAYS_NOTHING and kind not in own:
        from email.message import Message  # It is slow to import.

        named = Message()
        named["content-disposition"] = response.headers.get("content-disposition", "")
        kind = (
            type_by_ending(named.get_filename(""))
            or type_by_ending(response.url.partition("?")[0])
            or kind
            or "text/html"
        )
    if not own and kind in BUILT_IN:
        return BUILT_IN[kind]
    major = kind.partition("/")[0]
    names = (kind, f"{major}/*+{kind.rpartition('+')[2]}", f"{major}/*")
    return next((table[name] for table in (own, BUILT_IN) for name in names if name in table), None)


def is_pdf(response: Response) -> bool:
    says_nothing = response.media_type in _SAYS_NOTHING and not response.dropped
    return response.media_type in ("application/pdf", "application/x-pdf") or (
        says_nothing and response.content[:5] == b"%PDF-"
    )


def read(response: Response, own: Mapping[str, Handler]) -> Page | None:
    handler = None if response.dropped else handler_for(response, own)
    if handler is None:
        return None
    if handler not in response.parsed:
        found = handler.read(response)
        remember(response, handler, page_from(found, response.url) if isinstance(found, Mapping) else found)
    result: Page | None = response.parsed[handler]
    return result


def remember(response: Response, handler: Handler, page: Page | None) -> None:
    if page:
        stated = page.language or response.headers.get("content-language", "")
        page.language = stated.split(",")[0].strip() or None
    response.parsed[handler] = page
