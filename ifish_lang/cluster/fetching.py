"""A worker's half of a request. It asks the owner, and goes on the wire only when it is told to."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass, replace
from typing import Any, cast

import aiohttp

from ..content.read_ahead import ReadAhead
from ..content.response import Response
from ..core.context import Application
from ..core.errors import Failure
from ..net.client import Client
from ..net.guard import Reach, Refused
from ..net.middleware.secrets import Wire
from ..net.request import Request, default_verdict
from ..net.transport import Transport
from .channel import Channel, OwnerNeeded, portable
from .messages import Head, Opinion
from .replica import Replica

job_number: ContextVar[int] = ContextVar("job_number")
_set_cookies: ContextVar[list[str]] = ContextVar("set_cookies")


class _PassingJar(aiohttp.DummyCookieJar):
    """The one jar of a run is the owner's."""

    def update_cookies_from_headers(self, headers: Sequence[str], response_url: object) -> None:
        _set_cookies.get().extend(headers)


class _Wire(Transport):
    def __init__(self) -> None:
        super().__init__()
        self._cookies, self._proxies = cast(aiohttp.CookieJar, _PassingJar()), {}


class _ReadHere(ReadAhead):
    async def _listen(self) -> None:
        """A worker has one core, and so no use for a second process."""


@dataclass
class _Fetch:
    request: Request
    context: Context  # of its rule, for the request's functions
    fetched: Response | None = None

    def size_for(self, head: Response, most: int | None = None) -> int | None:
        size: int | None = self.context.run(self.request.size_for, head) if self.request.size_for else most
        return size and min(size, most or size)

    def opinion(self, response: Response) -> Opinion:
        size = self.size_for(response) if response.dropped else None
        try:
            return Opinion(self.context.run(self.request.judge, response), size)
        except Exception as error:  # it counts only if the owner comes to need the verdict
            return Opinion(portable(error), size)


class WorkerClient(Client):
    def __init__(self, line: Channel, replica: Replica, nearby: bool) -> None:
        self._line, self._replica, self._nearby = line, replica, nearby
        self.notice, self.read_ahead = lambda text: line.tell("notice", text), _ReadHere()
        self._wire = _Wire()
        self._fetches: dict[int, _Fetch] = {}
        self._numbers = itertools.count()

    def __getattr__(self, name: str) -> Any:
        raise OwnerNeeded

    async def follow(self, request: Request, application: Application) -> tuple[Response, str]:
        if request.secrets or request.basic or request.token:
            raise OwnerNeeded
        number = next(self._numbers)
        fetch = self._fetches[number] = _Fetch(request, copy_context())
        bare = replace(request, judge=default_verdict, size_for=None)
        own_functions = (request.judge is not default_verdict, request.size_for is not None)
        try:
            head, content, verdict, application.requests = await self._line.call(
                "follow", job_number.get(), number, bare, *own_functions
            )
        finally:
            del self._fetches[number]
        response = head.onto(fetch.fetched) if content is None else head.with_body(content)
        return self._replica.keep(response), verdict

    def opinion(self, number: int, stored: Head) -> Opinion:
        return self._fetches[number].opinion(self._replica.response(stored))

    async def send(
        self, number: int, url: str, method: str, wire: Wire, reach: Reach, timeout: float, max_size: int
    ) -> tuple[Head, bytes, Opinion, list[str]]:
        fetch, allowed = self._fetches[number], reach if self._nearby else Reach.PUBLIC
        _set_cookies.set([])
        try:
            response = fetch.fetched = await self._wire.send(
                Request(url, method), wire, allowed, timeout, lambda head: fetch.size_for(head, max_size)
            )
        except Failure as error:
            unreached = isinstance(error, Refused) or isinstance(
                error.__context__, aiohttp.ClientConnectorError
            )
            if unreached and allowed < reach:
                raise OwnerNeeded(always=False) from None
            raise
        return Head.of(response), response.content, fetch.opinion(response), _set_cookies.get()
