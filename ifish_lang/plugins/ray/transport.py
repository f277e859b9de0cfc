"""The owner's half of a worker's request. It passes all of the client's steps, and the worker is its transport."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from typing import Any

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...net import guard
from ...net.client import Client
from ...net.request import Checks, Request, SizeFor, default_verdict
from .channel import Channel, OwnerNeeded
from .messages import Head, Opinion, Reply


class Routes:
    """What the requests of all workers share."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.inside: set[str] = set()  # names that only the owner's network may know
        self.reached: dict[str, str] = {}  # the origin of each endpoint that has answered a worker
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_sent: dict[str, float] = {}

    def is_for_owner(self, url: str, nearby: bool) -> bool:
        """Whether only the owner can reach it. On another machine, a private address means another host."""
        place = urls.endpoint(url) or ""
        if not urls.is_web(url) or self.client.http.proxy(url, place):
            return True
        return not nearby and bool(place in self.inside or guard.classify(urls.hostname(place)))

    async def in_turn(self, place: str, channel: Channel, *order: Any) -> Any:
        """A busy worker sends late, so a host's interval counts from when the request has really left."""
        host = self.client.hosts[place]
        if not (interval := self.client.hosts.interval(host)):
            return await channel.call("send", *order, interval)
        async with self._turns[place]:
            await asyncio.sleep(self._last_sent.get(place, 0.0) + interval - time.time())
            sending = channel.call("send", *order, interval)
            try:
                await channel.call("catch_up")
            except BaseException:
                sending.cancel()
                raise
            host.last_start = self._last_sent[place] = time.time()
        return await sending


class WorkerTransport(Checks):
    """For one fetch. It stands for the request's checks too, whose functions are on the worker."""

    def __init__(
        self,
        routes: Routes,
        channel: Channel,
        number: int,
        nearby: bool,
        has_functions: bool,
        early: Reply | None,
    ) -> None:
        """`early` is the reply to its first request, if the worker has made that under a permit."""
        super().__init__()
        self._early, self.has_turn = early, bool(early)
        self._routes, self.channel, self._number, self._nearby = routes, channel, number, nearby
        self._has_functions = has_functions
        self._opinions: dict[Response, Opinion] = {}
        self._fetched: tuple[Response, bytes] | None = None  # the worker still has this one

    def takes_over_turn(self) -> bool:
        had_turn, self.has_turn = self.has_turn, False
        return had_turn

    async def _opinion(self, response: Response) -> Opinion:
        if response not in self._opinions and self._has_functions:
            self._opinions[response] = await self.channel.call("opinion", self._number, Head.of(response))
        return self._opinions.get(response) or Opinion(default_verdict(response), True)

    async def verdict(self, response: Response, context: RuleContext) -> str:
        if isinstance(verdict := (await self._opinion(response)).verdict, BaseException):
            raise verdict
        return verdict

    async def wants_body(self, head: Response, context: RuleContext) -> bool:
        return (await self._opinion(head)).wants_body

    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response:
        client, wire = self._routes.client, request.wire
        bare = Request(
            request.url,
            request.method,
            endpoint=request.endpoint,
            reach=request.reach,
            wire=wire,
            idempotent=request.is_repeatable,
        )
        early, self._early = self._early, None
        try:
            if not early and self._routes.is_for_owner(request.url, self._nearby):
                raise OwnerNeeded(always=False)
            head, content, opinion = early or await self._routes.in_turn(
                request.endpoint, self.channel, self._number, bare, timeout, client.hosts.limits.max_size
            )
        except OwnerNeeded as needed:
            if needed.host == needed.ONCE:  # there is no way from there, and nothing was sent
                self._routes.inside.add(request.endpoint)
                client.hosts.requests -= 1
            raise
        self._routes.reached[request.endpoint] = urls.origin(request.url) or ""
        response: Response = head.with_body(content)
        response.fetched = response.checked = time.time()  # by the owner's clock
        self._opinions[response], self._fetched = opinion, (response, content)
        return response

    def body_to_send(self, response: Response) -> bytes | None:
        if self._fetched and self._fetched[0] is response:
            return None if self._fetched[1] == response.content else response.content  # a secret was masked
        return b"" if response.dropped else response.content
