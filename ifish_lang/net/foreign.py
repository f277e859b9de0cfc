"""Makes a request of the fish out of one that other software, such as a vendor's SDK, wants to send."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..core.values import digest_of
from .credentials import conceal
from .request import Request, add_headers, checked_url

_OF_TRANSPORT = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")
# These differ between two calls, or two machines, that ask the same question.
_INCIDENTAL = re.compile(
    r"user-agent|date|traceparent|tracestate|baggage|x-stainless-.*|x-fern-.*|x-b3-.*|x-datadog-.*|amz-sdk-.*"
    r"|.*(?:idempoten|retry|attempt|telemetry|user-agent|api-client|nonce|timestamp|signature).*"
    r"|.*(?:(?:request|correlation|invocation|trace|span)-?id|-trace|-timeout|(?:amz|ms)-date)"
)
_BOUNDARY = re.compile(r"multipart/.*boundary=(\w+)")
_ASKS_FOR_TOKEN = re.compile(rb'(?:^|&)grant_type=|"grant_type"\s*:')


def adopted(method: str, url: str, headers: Mapping[str, str], body: bytes) -> Request:
    """Returns a request that holds no key, and that is equal for equal questions."""
    request = Request(checked_url(url), method, body=body or None)
    add_headers(request, {name: text for name, text in headers.items() if name not in _OF_TRANSPORT})
    incidental = [name for name in request.headers if _INCIDENTAL.fullmatch(name)]
    request.options = request.options._replace(
        incidental=tuple((name, request.headers.pop(name)) for name in incidental)
    )
    _fix_boundary(request)
    conceal(request)
    request.stored = not _ASKS_FOR_TOKEN.search(body)  # The reply would hold a token, which also expires.
    return request


def _fix_boundary(request: Request) -> None:
    """Replaces the random text between the parts of an upload with one that follows from the parts."""
    kind = request.headers.get("content-type", "")
    if request.body and (found := _BOUNDARY.match(kind)):
        parts = request.body.split(b"--" + found[1].encode())
        boundary = digest_of(b"".join(parts)).hex()
        request.body = f"--{boundary}".encode().join(parts)
        request.headers["content-type"] = kind[: found.start(1)] + boundary + kind[found.end(1) :]
