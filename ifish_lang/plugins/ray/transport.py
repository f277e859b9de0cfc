"""Passes a worker's request through all of the client's steps in the owner. The worker is its transport."""

from __future__ import annotations

import time

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...net import guard
from ...net.client import Client
from ...net.request import Checks, Request, SizeFor, default_verdict
from .channel import Channel, OwnerNeeded
from .messages import Head, Opinion, Reply


class Routes:
    """Holds what the requests of all workers share."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.inside: set[str] = set()  # These are names that only the owner's network may know.

    def is_for_owner(self, url: str, nearby: bool) -> bool:
        """Tells whether only the owner can reach the URL. Elsewhere, a private address means another host."""
        place = urls.endpoint(url) or ""
        if not urls.is_web(url) or self.client.http.proxy(url, place):
            return True
        return not nearby and bool(place in self.inside or guard.classify(urls.hostname(place)))


class WorkerTransport(Checks):
    """Carries one fetch. It stands for the request's checks too, whose functions are on the worker."""

    def __init__(
        self, routes: Routes, channel: Channel, number: int, nearby: bool, has_functions: bool
    ) -> None:
        super().__init__()
        self._routes = routes
        self._channel = channel
        self._number = number
        self._nearby = nearby
        self._has_functions = has_functions
        self._opinions: dict[Response, Opinion] = {}
        self._fetched: tuple[Response, bytes] | None = None  # The worker still has this one.

    async def _opinion(self, response: Response) -> Opinion:
        if response not in self._opinions and self._has_functions:
            self._opinions[response] = await self._channel.call("opinion", self._number, Head.of(response))
        return self._opinions.get(response) or Opinion(default_verdict(response), True)

    async def verdict(self, response: Response, context: RuleContext) -> str:
        if isinstance(verdict := (await self._opinion(response)).verdict, BaseException):
            raise verdict
        return verdict

    async def wants_body(self, head: Response, context: RuleContext) -> bool:
        return (await self._opinion(head)).wants_body

    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response:
        try:
            if self._routes.is_for_owner(request.url, self._nearby):
                raise OwnerNeeded(always=False)
            head, content, opinion = await self._send_by_worker(request, timeout)
        except OwnerNeeded as needed:
            if needed.host == needed.ONCE:  # There is no way from that worker, and nothing was sent.
                self._routes.inside.add(request.endpoint)
                self._routes.client.hosts.requests -= 1
            raise
        response = head.with_body(content)
        response.fetched = response.checked = time.time()  # The worker's clock may differ.
        self._opinions[response] = opinion
        self._fetched = (response, content)
        return response

    async def _send_by_worker(self, request: Request, timeout: float) -> Reply:
        hosts = self._routes.client.hosts
        bare = Request(
            request.url,
            request.method,
            endpoint=request.endpoint,
            reach=request.reach,
            wire=request.wire,
            idempotent=request.is_repeatable,
        )
        sending = self._channel.call("send", self._number, bare, timeout, hosts.limits.max_size)
        try:
            # A busy worker sends late, and the host's interval must count from then.
            if hosts.interval(hosts[request.endpoint]):
                with hosts.holding_turn(request.endpoint):
                    await self._channel.call("catch_up")
            reply: Reply = await sending
        finally:
            sending.cancel()
        return reply

    def body_to_send(self, response: Response) -> bytes | None:
        if self._fetched and self._fetched[0] is response:
            return (
                None if self._fetched[1] == response.content else response.content
            )  # A secret may be masked.
        return b"" if response.dropped else response.content
