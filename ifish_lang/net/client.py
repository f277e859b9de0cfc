"""Answers a request from the store where it can, and from the server where it must."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol

from ..content import urls
from ..content.read_ahead import ReadAhead
from ..content.response import Response
from ..core.context import Application, current
from ..core.errors import Failure, Postponed, Retry, Skip
from ..core.loop import PATIENCE
from ..core.rule import LOCAL
from ..core.units import spell_duration
from ..version import VERSION
from . import guard
from .guard import Guard, Reach
from .middleware.auth import Tokens
from .middleware.politeness import Hosts, retry_after
from .middleware.robots import AGENT, Robots
from .middleware.secrets import Secrets
from .request import FAIL, OK, RETRY, SKIP, Request
from .schemes import Schemes

if TYPE_CHECKING:
    from .transport import Transport

MAX_REDIRECTS = 20
_SHORT_WAIT = 5.0


class ResponseStore(Protocol):
    def latest(self, request: bytes) -> Response | None: ...
    def confirm(self, response: Response, now: float) -> None: ...
    def put(self, request: bytes, response: Response, keep_body: bool, previous: Response | None) -> None: ...


class Client:
    def __init__(
        self,
        store: ResponseStore,
        hosts: Hosts,
        notice: Callable[[str], None],
        transport: Transport | None = None,
    ) -> None:
        self._store, self.hosts, self.notice = store, hosts, notice
        self._transport = transport
        self._under_way: dict[bytes, asyncio.Event] = {}
        self.guard, self.schemes, self.robots = Guard(), Schemes(), Robots(self)
        self.secrets, self._tokens, self.uses_tokens = Secrets(), Tokens(self), True
        self.on_exchange: Callable[[Request, Response], None] | None = None
        self.read_ahead = ReadAhead()
        self.introduce("")

    def introduce(self, contact: str) -> None:
        printable = "".join(c for c in contact if " " <= c <= "~" and c not in "()").strip()
        agent = f"{AGENT}/{VERSION}" + (f" (+{printable})" if printable else "")
        self._headers = {"user-agent": agent, "accept-encoding": "gzip"}

    async def fetch(self, request: Request) -> Response:
        """The reply at the end of any redirects. Raises Skip, Retry or Failure as the request's judge says."""
        application = current()
        with application:
            response, verdict = await self.follow(request, application)
        if response.id is not None:
            application.read(response.id, response.checked, response)
        if verdict == OK:
            return response
        if verdict == SKIP:
            raise Skip(f"skipped: {response.url} answered {response.status}")
        if verdict == RETRY:
            raise Retry(response.summary(), retry_after(response.headers.get("retry-after"), time.time()))
        if response.location:
            raise Failure(f"{response.url} redirects to {response.location}, which is not a web address")
        raise Failure(response.summary())

    async def follow(self, request: Request, application: Application) -> tuple[Response, str]:
        first, key = request.url, request.key()
        for _ in range(MAX_REDIRECTS + 1):
            response, verdict = await self._exchange(request, key, application)
            target = _onward(request, response)
            if target is None:
                return response, verdict
            request = request.redirected(response.status, target)
            # What a target answers may depend on the way there, so each chain has its own keys.
            # A hop that was not stored hands its key on, and a replay skips it.
            key = key if response.id is None else request.key(after=key)
        raise Failure(f"{first} redirects more than {MAX_REDIRECTS} times")

    async def _exchange(self, request: Request, key: bytes, application: Application) -> tuple[Response, str]:
        on_web = urls.is_web(request.url)
        place = urls.endpoint(request.url) or self.schemes.place(request.url)
        if place is None:
            raise Failure(f"nothing can open {request.url}: its scheme has no handler")
        reach = self.guard.reach(place, request.named)
        if on_web:
            guard.check(place, urls.hostname(place), reach)
        while key in self._under_way:
            await self._under_way[key].wait()
        previous = self._store.latest(key) if request.stored else None
        stored = previous if previous and _is_whole(request, previous) else None
        fresh = 0.0 if self.hosts.stored_only else max(request.fresh, application.task.fresh)
        if stored and stored.checked >= fresh and (verdict := _judge(request, stored)) != RETRY:
            return stored, verdict
        done = self._under_way[key] = asyncio.Event()
        try:
            if request.robots and on_web:
                await self.robots.check(request, application)
            if self.hosts.stored_only:
                raise Postponed(None)
            if application.task.host == LOCAL:
                raise Postponed(place)
            response = await self._ask(request, place, reach, application, stored)
            if stored and response.status == 304:
                self._store.confirm(stored, response.checked)
                return stored, _judge(request, stored)
            verdict = _judge(request, response)
            if request.stored and _worth_storing(request, response, verdict, previous):
                self._store.put(key, response, request.keep_body, previous)
            return response, verdict
        finally:
            del self._under_way[key]
            done.set()

    async def _ask(
        self, request: Request, place: str, reach: Reach, application: Application, stored: Response | None
    ) -> Response:
        headers = self._headers | request.headers
        if stored and (stored.status, stored.url, request.method) == (200, request.url, "GET"):
            for validator, condition in (("etag", "if-none-match"), ("last-modified", "if-modified-since")):
                if validator in stored.headers:
                    headers[condition] = stored.headers[validator]
        if not (request.token and self.uses_tokens):
            return await self._send(request, headers, place, reach, application)
        token = ""
        for _ in range(2):
            token = await self._tokens.get(request.token, request, application, refused=token)
            response = await self._send(
                request, headers | {"authorization": f"Bearer {token}"}, place, reach, application
            )
            if response.status != 401:
                break
        return response

    async def _send(
        self, request: Request, headers: dict[str, str], place: str, reach: Reach, application: Application
    ) -> Response:
        if self._transport is None:
            from .transport import Transport  # aiohttp is slow to import, and a replay never needs it

            self._transport = Transport()
        limits = self.hosts.limits

        def size_for(head: Response) -> int | None:
            wanted = request.size_for(head) if request.size_for else limits.max_size
            return wanted and min(wanted, limits.max_size)

        wire = self.secrets.reveal(request, headers)
        self.hosts.expect(application.rule, place)
        # Work that has begun waits where it is. Any other is better off on the agenda, holding no slot.
        at_home = application.task.host == place or request.free
        patience = PATIENCE if application.requests else _SHORT_WAIT if at_home else None
        await self.hosts.enter(place, request.free, patience)
        application.requests += not request.free
        try:
            if urls.is_web(request.url):
                response = await self._transport.send(request, wire, reach, limits.timeout, size_for)
            else:
                response = await self.schemes.open(request.url, limits.timeout, size_for)
        except Failure as error:
            error.args = (self.secrets.masked(str(error)),)
            raise
        finally:
            self.hosts.leave(place)
        self.secrets.mask(response)
        if self.on_exchange:
            self.on_exchange(request, response)
        if response.status in (429, 503):
            self._heed_retry_after(place, response)
        return response

    def _heed_retry_after(self, place: str, response: Response) -> None:
        seconds = retry_after(response.headers.get("retry-after"), time.time())
        if seconds:
            host = self.hosts[place]
            host.parked_until = max(host.parked_until, time.time() + seconds)
            if seconds > PATIENCE:
                self.notice(
                    f"{place} asks for a pause of {spell_duration(seconds)}: parked, other hosts go on"
                )
            elif seconds > 5:
                self.notice(f"{place} asks for a pause of {spell_duration(seconds)}: waiting")

    async def close(self) -> None:
        await self.read_ahead.close()
        if self._transport:
            await self._transport.close()


def _onward(request: Request, response: Response) -> str | None:
    target = response.location if request.follow else None
    return target if target and urls.is_web(target) else None


def _judge(request: Request, response: Response) -> str:
    return (
        OK
        if _onward(request, response) or (response.location and not request.follow)
        else request.judge(response)
    )


def _worth_storing(request: Request, response: Response, verdict: str, previous: Response | None) -> bool:
    if _onward(request, response):  # the next hop may need what this one did on the server
        return request.method == "GET" and not response.sets_cookie
    if verdict == FAIL:  # it must not hide a good reply, nor outlast a mended secret
        return previous is None and response.status != 401
    return verdict != RETRY


def _is_whole(request: Request, stored: Response) -> bool:
    """Whether the store has as much of the response as the request needs."""
    if stored.dropped:
        return request.size_for is not None and request.size_for(stored) is None
    return stored.stored_body


active_client: ContextVar[Client] = ContextVar("active_client")
