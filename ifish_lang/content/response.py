"""Holds a server's reply, which is decoded and parsed once, when that is first needed."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import Failure
from ..core.values import TOO_DEEP, TOO_MANY_DIGITS, Json, brief
from .decoding import decoded, json_in_utf8

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

REDIRECTS = (301, 302, 303, 307, 308)
TOTAL_HEADERS = ("x-total-count", "x-total", "x-wp-total", "total-count", "total-results")
_FORMATS = {
    "application/json": "json",
    "text/json": "json",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/xml": "xml",
    "text/xml": "xml",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/jsonl": "jsonl",
    "application/x-ndjson": "jsonl",
    "application/ndjson": "jsonl",
    "application/jsonlines": "jsonl",
    "application/x-jsonlines": "jsonl",
}


class Headers(dict[str, str]):
    """Names are kept in lower case, and found in any."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(name.lower())

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())

    def get(self, name: str, default: Any = None) -> Any:
        return dict.get(self, str(name).lower(), default)


class InBatch(NamedTuple):
    """Says where one value stood in a request for many."""

    reply: Response
    position: int
    size: int


class ScriptRequest(NamedTuple):
    """Holds a request as a page's script has made it."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


class Response:
    # It is set where the response stands for one value's part of a batch's reply.
    batch: InBatch | None = None
    asked_with: tuple[dict[str, str], bytes] | None = (
        None  # It has its request's own headers and body, until it is stored.
    )
    new_cookies: Sequence[str] = ()  # These are its Set-Cookie headers, until they are in the jar.
    # A rendered page has the replies that its scripts fetched, each with its request. They are never stored.
    fetched_by_scripts: Sequence[tuple[ScriptRequest, Response]] = ()
    _decoded: tuple[str, str] | None = None  # The encoding and the text, once they are known.
    own_format: str | None = None  # If it is set, it holds whatever the service says of its replies.

    def __init__(
        self,
        url: str,
        status: int,
        headers: dict[str, str],
        content: bytes | Callable[[], bytes],
        method: str = "GET",
    ) -> None:
        self.url = url
        self.status = status
        self.method = method
        self.headers = (
            headers
            if isinstance(headers, Headers)
            else Headers(zip(map(str.lower, headers), headers.values(), strict=True))
        )
        self._content = content
        self.media_type: str = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        self.id: int | None = None
        self.fetched = self.checked = time.time()
        self.dropped = False  # Its body was not wanted, and not downloaded.
        self.stored_body = self.sets_cookie = self.suspect = False
        self.parsed: dict[object, Any] = {}  # It has whatever readers have made of it.

    @property
    def content(self) -> bytes:
        if not isinstance(self._content, bytes):
            self._content = self._content()
        return self._content

    @content.setter
    def content(self, content: bytes) -> None:
        self._content = content
        self._decoded = None

    @property
    def format(self) -> str:
        suffix = self.media_type.rpartition("+")[2]
        return _FORMATS.get(self.media_type) or (suffix if suffix in ("json", "xml") else "text")

    @property
    def location(self) -> str | None:
        """Returns where the reply redirects to. The URL is resolved, or else as the server wrote it."""
        target: str | None = self.headers.get("location") if self.status in REDIRECTS else None
        if not target:
            return target
        from .urls import resolve  # It is slow to import, and a reader of rows needs none of it.

        return resolve(target, self.url) or target

    @property
    def text(self) -> str:
        return (self._decoded or self._decode())[1]

    @property
    def encoding(self) -> str:
        return (self._decoded or self._decode())[0]

    def _decode(self) -> tuple[str, str]:
        is_html = self.format == "html" or not self.media_type
        self._decoded = decoded(self.content, self.headers.get("content-type", ""), self.url, is_html)
        return self._decoded

    @cached_property
    def html(self) -> LexborHTMLParser:
        """Returns the tree that a browser would build."""
        from .markup import parse_html

        return parse_html(self.text)

    def json(self) -> Json:
        if "json" not in self.parsed:
            self.parsed["json"] = self._read_json()
        return self.parsed["json"]

    def _read_json(self) -> Json:
        if data := json_in_utf8(self.content, self.headers.get("content-type", "")):
            return data
        try:
            return json.loads(self.text) if self.text.strip() else None
        except (ValueError, RecursionError) as error:
            raise self.unreadable("JSON", error) from None

    def unreadable(self, expected: str, error: Exception) -> Failure:
        reason = TOO_DEEP if isinstance(error, RecursionError) else brief(str(error), 120)
        reason = TOO_MANY_DIGITS if "integer string conversion" in reason else reason
        return Failure(f"expected {expected}, but {self.summary()} ({reason})")

    def summary(self) -> str:
        opening = "" if self.dropped else " ".join(self.text[:300].split())
        said = f": {brief(opening, 120)}" if opening else ""
        return f"{self.url} answered {self.status} ({self.media_type or 'no media type'}){said}"

    def repeats(self, other: Response) -> bool:
        """Tells whether rules would make the same of both responses, given that their bodies are equal."""
        telling = ("content-type", "location", "link", "x-robots-tag", *TOTAL_HEADERS)
        return self.status == other.status and all(
            self.headers.get(h) == other.headers.get(h) for h in telling
        )

    def __repr__(self) -> str:
        return f"<response {self.status} {self.media_type} {self.url}>"
