"""The owner's dealings with one worker: it carries the batches, and answers what the worker asks."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from ...content.response import Response
from ...core.context import RuleContext
from ...core.infochunk import Fact
from ...core.work import Result
from ...net.client import Client
from ...net.request import Request
from ...store.queries.lookups import Lookups
from ...store.tables.responses import Responses
from .channel import Channel, OwnerNeeded
from .messages import Head, Order, Permit, Reply
from .transport import Routes, WorkerTransport


class Services(NamedTuple):
    """What the owner has, and workers ask for."""

    client: Client
    lookups: Lookups
    responses: Responses


class WorkerHandle:
    def __init__(
        self,
        nearby: bool,
        services: Services,
        routes: Routes,
        on_response: Callable[[WorkerHandle, Response], None],
    ) -> None:
        self._client, self._lookups, self._responses = services
        self.nearby, self._routes, self._on_response = nearby, routes, on_response
        self._outbox: list[bytes] = []
        self._posted = asyncio.Event()
        self._numbers = itertools.count()
        self.channel = Channel(self, self._post)
        self.jobs: dict[int, RuleContext] = {}
        self.robots: dict[str, object] = {}  # as it has been told them, by origin
        self._permitted: set[int] = set()  # the jobs that hold a turn of their host

    def _post(self, message: bytes) -> None:
        self._outbox.append(message)
        self._posted.set()

    async def deliver_to(self, actor: Any) -> None:
        """One batch at a time, which keeps the order. The busier the worker, the larger they get."""
        while True:
            await self._posted.wait()
            self._posted.clear()
            batch, self._outbox = self._outbox, []
            await actor.deliver.remote(batch)

    async def collect_from(self, actor: Any) -> None:
        while True:
            self.channel.receive(await actor.collect.remote())

    async def apply(self, context: RuleContext, permit: Permit | None) -> tuple[Result, float]:
        """Also gives the CPU seconds that the worker needs for a job of late."""
        number, job = next(self._numbers), context.job
        rule, previous = job.rule, context.last_page or job.previous
        order = Order(rule.name, rule.version, job.fact, job.task, previous, job.version, job.started, permit)
        self.jobs[number] = context
        if permit:
            self._permitted.add(number)
        try:
            result, cost = await self.channel.call("apply", number, order)
        finally:
            self._end_turn(number)
            del self.jobs[number]
        result.precondition_reads, result.requests = context.result.precondition_reads, context.requests
        return result, cost

    def has_permit_for(self, place: str) -> bool:
        return any(self.jobs[job].task.host == place for job in self._permitted)

    def _end_turn(self, job: int, is_used: bool = True) -> None:
        if job in self._permitted:
            self._permitted.remove(job)
            self._client.hosts.leave([self.jobs[job].task.host])
            self._client.hosts.requests -= not is_used
            self.jobs[job].requests += is_used

    def on_unused(self, job: int) -> None:
        self._end_turn(job, is_used=False)

    def on_used(self, job: int) -> None:
        self._end_turn(job)

    def on_fetched(self, job: int, key: bytes, head: Head, content: bytes, keep_body: bool) -> None:
        """A good reply, under a permit."""
        self._end_turn(job)
        self._responses.put(key, response := head.with_body(content), keep_body, None)
        if context := self.jobs.get(job):  # so that it is set aside if it turns out to be suspect
            context.job.hops[:] = [head.fields["id"]]
        self._on_response(self, response)

    async def on_page(self, job: int, result: Result) -> None:
        if (context := self.jobs.get(job)) and result.row:
            context.resume(result.row)
            context.deliver(context.job, result)

    async def on_fetch(
        self, job: int, number: int, request: Request, has_functions: bool, early: Reply | None
    ) -> tuple[Head, bytes | None, int]:
        if not early and self._routes.is_for_owner(request.url, self.nearby):
            raise OwnerNeeded(always=False)
        context = self.jobs[job]
        transport = WorkerTransport(self._routes, self.channel, number, self.nearby, has_functions, early)
        request.checks = request.transport = transport
        context.job.hops.clear()
        self._permitted.discard(job)
        try:
            response = await self._client.send(request, context)
        finally:
            if transport.has_turn:  # the store had an answer by now
                self._client.hosts.leave([context.task.host])
        self._on_response(self, response)
        return Head.of(response), transport.body_to_send(response), context.requests

    async def on_notice(self, text: str) -> None:
        self._client.notice(text)

    async def on_head(self, number: int) -> Head:
        response = self._responses.get(number)
        self._on_response(self, response)
        return Head.of(response)

    async def on_body(self, number: int) -> bytes:
        return self._responses.get(number).content

    async def on_heads(self, fact: Fact) -> list[Head]:
        return list(map(Head.of, self._lookups.responses_of(fact)))

    async def on_types(self, chunk: int, reader: tuple[int, int] | None) -> list[str]:
        return self._lookups.read(self._lookups.types_for, chunk, reader)

    async def on_applied(self, fact: Fact) -> dict[str, float]:
        return self._lookups.applied_to(fact)

    async def on_links(self, fact: Fact, inward: bool) -> list[tuple[Any, ...]]:
        links = self._lookups.links_into(fact) if inward else self._lookups.links_out_of(fact)
        return [(source and source._fact, rule, target._fact, *rest) for source, rule, target, *rest in links]
