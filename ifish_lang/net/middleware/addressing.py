"""Works out where a request goes and how far in it may reach, and says who is asking."""

from __future__ import annotations

from collections.abc import Awaitable

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure
from ...version import VERSION
from .. import guard
from ..request import Request, Send, Wire
from ..schemes import Schemes
from .robots import AGENT


class Addressing:
    def __init__(self, send: Send) -> None:
        self._send = send
        self.configure(guard.AddressGuard(), Schemes(), "")

    def configure(self, address_guard: guard.AddressGuard, schemes: Schemes, contact: str) -> None:
        printable = "".join(c for c in contact if " " <= c <= "~" and c not in "()").strip()
        agent = f"{AGENT}/{VERSION}" + (f" (+{printable})" if printable else "")
        self.guard = address_guard
        self.schemes = schemes
        self.headers = {"user-agent": agent, "accept-encoding": "gzip"}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        endpoint = urls.endpoint(request.url) or self.schemes.endpoint(request.url)
        if endpoint is None:
            raise Failure(f"nothing can open {request.url}: its scheme has no handler")
        request.endpoint = endpoint
        request.reach = self.guard.reach(endpoint, request.named)
        own_links = self.guard.own_links
        if own_links and request.reach == guard.Reach.PUBLIC and own_links.opens(endpoint, context):
            request.reach = guard.Reach.PRIVATE
        if urls.is_web(request.url):
            guard.check(endpoint, urls.hostname(endpoint), request.reach)
        headers = self.headers | dict(request.options.incidental) | request.headers
        request.wire = Wire(request.url, headers, request.body)
        return self._send(request, context)
