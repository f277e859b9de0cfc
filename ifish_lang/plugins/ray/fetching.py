"""A worker's half of a request. It goes on the wire when it has a permit, or when the owner tells it to."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...content.response import Response
from ...core.context import RuleContext, active
from ...core.work import Job
from ...net.guard import Reach, Refused
from ...net.request import OK, Checks, Request, default_verdict
from ...net.transport import HttpTransport, Unreached
from .channel import Channel, OwnerNeeded, portable
from .leased import Leased
from .messages import Head, Opinion, Permit, Reply


@dataclass
class _Fetch:
    checks: Checks
    context: RuleContext
    fetched: Response | None = None


class Fetches:
    def __init__(self, channel: Channel, nearby: bool, keep: Callable[[Response], Response]) -> None:
        self._channel, self._nearby, self._keep = channel, nearby, keep
        self._http = HttpTransport(proxies=False)
        self._fetches: dict[int, _Fetch] = {}
        self._numbers = itertools.count()
        self.orders: dict[Job, int] = {}  # the owner's number for each job
        self.permits: dict[int, Permit] = {}  # by that number
        self.leased = Leased()
        self._under_way: dict[bytes, asyncio.Future[None]] = {}

    def give_back_permit(self, job: int) -> None:
        if self.permits.pop(job, None):
            self._channel.tell("unused", job)

    async def send(self, request: Request, context: RuleContext) -> Response:
        if (
            request.secrets
            or request.basic
            or request.token
            or request.login
            or request.render
            or request.accepts_suspect
        ):
            raise OwnerNeeded
        number, checks = next(self._numbers), request.checks
        fetch = self._fetches[number] = _Fetch(checks, context)
        has_functions = checks.classify is not default_verdict or checks.size_for is not None
        job, early, request.cache_key = self.orders[context.job], None, request.key()
        try:
            permit = None if "cookie" in request.headers else self.permits.get(job)  # the owner masks it
            if permit and self.leased.admit(request, permit):
                early = await self._send_early(job, number, request, self.permits.pop(job))
                if fetch.fetched and fetch.fetched.id:
                    return self._keep(fetch.fetched)
            self.give_back_permit(job)
            self.leased.note(request.cache_key)
            await self.wait_for(request.cache_key)
            head, content, context.requests = await self._channel.call(
                "fetch", job, number, replace(request, checks=Checks()), has_functions, early
            )
        finally:
            del self._fetches[number]
        return self._keep(head.onto(fetch.fetched) if content is None else head.with_body(content))

    async def wait_for(self, key: bytes) -> None:
        """Until the owner has the reply, if that request is under way with a permit."""
        if equal := self._under_way.get(key):
            await asyncio.wait([equal])

    async def _send_early(self, job: int, number: int, request: Request, permit: Permit) -> Reply:
        """A plain good reply gets its id, and is handed in. Any other is left to the owner's client."""
        fetch, key = self._fetches[number], request.cache_key
        self._under_way[key] = asyncio.get_running_loop().create_future()
        try:
            reply = await self.transmit(number, request, permit.timeout, permit.max_size, permit.interval)
        except BaseException:
            self._channel.tell("used", job)
            raise
        finally:
            self._under_way.pop(key).set_result(None)
        response, context = fetch.fetched, fetch.context
        if response and response.status == 200 and reply[2].verdict == OK and not response.sets_cookie:
            response.id, context.requests = permit.response, 1
            response.fetched = response.checked = context.started  # by the owner's clock
            response.stored_body = not response.dropped
            if request.body or request.headers:
                response.asked_with = request.headers, request.body or b""
            self._channel.tell("fetched", job, key, Head.of(response), response.content, request.keep_body)
        return reply

    async def opinion(self, number: int, response: Response) -> Opinion:
        fetch = self._fetches[number]
        active.set(fetch.context)
        wants_body = response.dropped and await fetch.checks.wants_body(response, fetch.context)
        try:
            return Opinion(await fetch.checks.verdict(response, fetch.context), wants_body)
        except Exception as error:  # it counts only if the owner comes to need the verdict
            return Opinion(portable(error), wants_body)

    async def transmit(
        self, number: int, request: Request, timeout: float, most: int, interval: float
    ) -> Reply:
        if interval:
            await self.leased.keep_pace(request.endpoint, interval)
        fetch, reach = self._fetches[number], request.reach
        request.reach = reach if self._nearby else Reach.PUBLIC
        active.set(fetch.context)
        try:
            response = await self._http.send(
                request, timeout, lambda head: fetch.checks.size(head, most, fetch.context)
            )
        except (Refused, Unreached):
            if request.reach < reach:
                raise OwnerNeeded(always=False) from None
            raise
        fetch.fetched = response
        return Head.of(response), response.content, await self.opinion(number, response)
