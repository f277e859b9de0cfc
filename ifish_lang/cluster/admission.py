"""The owner's half of a worker's request: the store, robots, limits, cookies and masks are all here."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from yarl import URL

from ..content import urls
from ..content.response import Response
from ..core.context import Application
from ..net import guard
from ..net.client import Client
from ..net.guard import Reach
from ..net.middleware.politeness import Hosts
from ..net.middleware.secrets import Wire
from ..net.request import Request, default_verdict
from ..net.transport import Transport
from .channel import Channel, OwnerNeeded
from .messages import Head, Opinion


class Errand:
    """A fetch that a worker has asked for. As the request's judge, it repeats what the worker has said."""

    def __init__(self, line: Channel, number: int, nearby: bool, has_opinions: bool) -> None:
        self.line, self.number, self.nearby, self._has_opinions = line, number, nearby, has_opinions
        self.opinions: dict[Response, Opinion] = {}
        self.fetched: tuple[Response, bytes] | None = None  # the worker still has this one

    def __call__(self, response: Response) -> str:
        verdict = self.opinions[response].verdict
        if isinstance(verdict, BaseException):
            raise verdict
        return verdict

    def size_for(self, response: Response) -> int | None:
        return self.opinions[response].size

    async def consult(self, stored: Response) -> None:
        self.opinions[stored] = (
            await self.line.call("opinion", self.number, Head.of(stored))
            if self._has_opinions
            else Opinion(default_verdict(stored), None)
        )

    def body_to_send(self, response: Response) -> bytes | None:
        if self.fetched and self.fetched[0] is response:
            return None if self.fetched[1] == response.content else response.content  # a secret was masked
        return b"" if response.dropped else response.content


class Relay(Transport):
    """Has the worker that asked for an exchange make it."""

    def __init__(self, hosts: Hosts) -> None:
        super().__init__()
        self._hosts = hosts
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_sent: dict[str, float] = {}
        self._inside: set[str] = set()  # names that only the owner's network may know

    def keeps(self, request: Request, errand: Errand) -> bool:
        """Whether only the owner can reach it. On another machine, a private address means another host."""
        place = urls.endpoint(request.url) or ""
        if not urls.is_web(request.url) or (self._proxies and self._proxy(request.url, place)):
            return True
        return not errand.nearby and bool(place in self._inside or guard.classify(urls.hostname(place)))

    async def send(
        self,
        request: Request,
        wire: Wire,
        reach: Reach,
        timeout: float,
        size_for: Callable[[Response], int | None],
    ) -> Response:
        errand, place = request.judge, urls.endpoint(request.url) or ""
        if not isinstance(errand, Errand):
            return await super().send(request, wire, reach, timeout, size_for)
        url = URL(wire.url, encoded=True)
        if cookies := self._cookies.filter_cookies(url):
            pairs = [wire.headers.get("cookie"), *(f"{c.key}={c.coded_value}" for c in cookies.values())]
            wire = wire._replace(headers=wire.headers | {"cookie": "; ".join(filter(None, pairs))})
        order = (
            errand.number,
            request.url,
            request.method,
            wire,
            reach,
            timeout,
            self._hosts.limits.max_size,
        )
        try:
            head, content, opinion, set_cookies = await self._in_turn(place, errand.line, order)
        except OwnerNeeded as needed:
            if not needed.always:  # it found no way there, and sent nothing
                self._inside.add(place)
                self._hosts.requests -= 1
            raise
        self._cookies.update_cookies_from_headers(set_cookies, url)
        response: Response = head.with_body(content)
        response.fetched = response.checked = time.time()  # by the owner's clock
        errand.opinions[response], errand.fetched = opinion, (response, content)
        return response

    async def _in_turn(self, place: str, line: Channel, order: tuple[Any, ...]) -> Any:
        """A busy worker sends late, so a host's interval counts from when the request has really left."""
        host = self._hosts[place]
        if not (interval := self._hosts.interval(host)):
            return await line.call("send", *order)
        async with self._turns[place]:
            await asyncio.sleep(self._last_sent.get(place, 0.0) + interval - time.time())
            sending = line.call("send", *order)
            try:
                await line.call("catch_up")
            except BaseException:
                sending.cancel()
                raise
            host.last_start = self._last_sent[place] = time.time()
        return await sending


class AdmittingClient(Client):
    async def _exchange(self, request: Request, key: bytes, application: Application) -> tuple[Response, str]:
        if not isinstance(self._transport, Relay):  # it can be made only in the running loop
            self._transport = Relay(self.hosts)
        errand = request.judge
        if isinstance(errand, Errand):
            if self._transport.keeps(request, errand):
                raise OwnerNeeded(always=False)
            while True:  # until the client can judge the stored response without waiting
                if key in self._under_way:
                    await self._under_way[key].wait()
                elif request.stored and (stored := self._store.latest(key)) and stored not in errand.opinions:
                    await errand.consult(stored)
                else:
                    break
        return await super()._exchange(request, key, application)
