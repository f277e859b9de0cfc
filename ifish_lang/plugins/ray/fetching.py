"""Implements a worker's half of a request. It goes on the wire when the owner tells it to."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...content.response import Response
from ...core.context import RuleContext, active
from ...core.work import Job
from ...net.guard import Reach, Refused
from ...net.request import Checks, Request, default_verdict
from ...net.transport import HttpTransport, Unreached
from .channel import Channel, OwnerNeeded, portable
from .messages import Head, Opinion, Reply


@dataclass
class _Fetch:
    checks: Checks
    context: RuleContext
    fetched: Response | None = None


class Fetches:
    def __init__(self, channel: Channel, nearby: bool, keep: Callable[[Response], Response]) -> None:
        self._channel = channel
        self._nearby = nearby
        self._keep = keep
        self._http = HttpTransport(proxies=False)
        self._fetches: dict[int, _Fetch] = {}
        self._numbers = itertools.count()
        self.orders: dict[Job, int] = {}  # The owner knows each job by a number.

    async def send(self, request: Request, context: RuleContext) -> Response:
        if (
            request.secrets
            or request.filling
            or request.options.basic
            or request.options.token
            or request.options.login
            or request.options.render
            or request.options.accepts_suspect
        ):
            raise OwnerNeeded
        number = next(self._numbers)
        checks = request.checks
        fetch = self._fetches[number] = _Fetch(checks, context)
        has_functions = checks.classify is not default_verdict or checks.size_for is not None
        job = self.orders[context.job]
        try:
            head, content, context.requests = await self._channel.call(
                "fetch", job, number, replace(request, checks=Checks()), has_functions
            )
        finally:
            del self._fetches[number]
        return self._keep(head.onto(fetch.fetched) if content is None else head.with_body(content))

    async def opinion(self, number: int, response: Response) -> Opinion:
        fetch = self._fetches[number]
        active.set(fetch.context)
        wants_body = response.dropped and await fetch.checks.wants_body(response, fetch.context)
        try:
            return Opinion(await fetch.checks.verdict(response, fetch.context), wants_body)
        except Exception as error:  # It counts only if the owner comes to need the verdict.
            return Opinion(portable(error), wants_body)

    async def transmit(self, number: int, request: Request, timeout: float, most: int) -> Reply:
        fetch = self._fetches[number]
        request.checks = fetch.checks
        reach = request.reach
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
