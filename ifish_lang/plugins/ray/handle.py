"""Deals with one worker for the owner: it carries the batches, and answers what the worker asks."""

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
from .messages import Head, Order
from .transport import Routes, WorkerTransport


class Services(NamedTuple):
    """Holds what the owner has, and workers ask for."""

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
        self._client = services.client
        self._lookups = services.lookups
        self._responses = services.responses
        self._nearby = nearby
        self._routes = routes
        self._on_response = on_response
        self._outbox: list[bytes] = []
        self._posted = asyncio.Event()
        self._numbers = itertools.count()
        self.channel = Channel(self, self._post)
        self.jobs: dict[int, RuleContext] = {}

    def _post(self, message: bytes) -> None:
        self._outbox.append(message)
        self._posted.set()

    async def deliver_to(self, actor: Any) -> None:
        """Sends one batch at a time, which keeps the order. The busier the worker is, the larger they get."""
        while True:
            await self._posted.wait()
            self._posted.clear()
            batch = self._outbox
            self._outbox = []
            await actor.deliver.remote(batch)

    async def collect_from(self, actor: Any) -> None:
        while True:
            self.channel.receive(await actor.collect.remote())

    async def apply(self, context: RuleContext) -> tuple[Result, float]:
        """Runs the job on the worker, and returns its result and its CPU time there."""
        number = next(self._numbers)
        job = context.job
        previous = context.last_page or job.previous
        order = Order(job.rule.name, job.rule.version, job.fact, job.task, previous, job.version, job.started)
        self.jobs[number] = context
        try:
            result, seconds = await self.channel.call("apply", number, order)
        finally:
            del self.jobs[number]
        result.precondition_reads = context.result.precondition_reads
        result.requests = context.requests
        return result, seconds

    async def on_page(self, job: int, result: Result) -> None:
        if (context := self.jobs.get(job)) and result.row:
            context.resume(result.row)
            context.deliver(context.job, result)

    async def on_fetch(
        self, job: int, number: int, request: Request, has_functions: bool
    ) -> tuple[Head, bytes | None, int]:
        if self._routes.is_for_owner(request.url, self._nearby):
            raise OwnerNeeded(always=False)
        context = self.jobs[job]
        context.asked_url = request.url
        transport = WorkerTransport(self._routes, self.channel, number, self._nearby, has_functions)
        request.checks = transport
        request.transport = transport
        response = await self._client.send(request, context)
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
