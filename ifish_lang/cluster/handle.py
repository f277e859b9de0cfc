"""The owner's dealings with one worker: it carries the batches, and answers what the worker asks."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from ..content.response import Response
from ..core.context import Application, running
from ..core.infochunk import Fact
from ..net.client import Client
from ..net.request import Request
from ..store.queries.lookups import Surroundings
from ..store.tables.responses import Responses
from .admission import Errand
from .channel import Channel
from .messages import Fields, Head, Job, progress_of


class WorkerHandle:
    def __init__(
        self,
        nearby: bool,
        client: Client,
        around: Surroundings,
        responses: Responses,
        on_response: Callable[[WorkerHandle, Response], None],
    ) -> None:
        self._nearby, self._client, self._around, self._responses = nearby, client, around, responses
        self._on_response = on_response
        self._outbox: list[bytes] = []
        self._posted = asyncio.Event()
        self._numbers = itertools.count()
        self.line = Channel(self, self._post)
        self.jobs: dict[int, Application] = {}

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
            self.line.receive(await actor.collect.remote())

    async def apply(self, application: Application) -> None:
        number, rule = next(self._numbers), application.rule
        given = (application.fact, application.task, application.previous, progress_of(application))
        self.jobs[number] = application
        try:
            findings, application.error = await self.line.call(
                "apply", Job(number, rule.name, rule.version, *given, application.requests)
            )
        finally:
            del self.jobs[number]
        vars(application).update(findings)

    async def on_checkpoint(self, job: int, findings: Fields) -> None:
        if application := self.jobs.get(job):
            vars(application).update(findings)
            try:
                application.on_checkpoint(application)
            except Exception as error:  # the store's: the run must end with it
                self.line.close(error)

    async def on_follow(
        self, job: int, number: int, request: Request, judges: bool, sizes: bool
    ) -> tuple[Head, bytes | None, str, int]:
        application, errand = self.jobs[job], Errand(self.line, number, self._nearby, judges or sizes)
        request.judge, request.size_for = errand, errand.size_for if sizes else None
        running.set(application)
        response, verdict = await self._client.follow(request, application)
        self._on_response(self, response)
        return Head.of(response), errand.body_to_send(response), verdict, application.requests

    async def on_notice(self, text: str) -> None:
        self._client.notice(text)

    async def on_head(self, number: int) -> Head:
        response = self._responses.get(number)
        self._on_response(self, response)
        return Head.of(response)

    async def on_body(self, number: int) -> bytes:
        return self._responses.get(number).content

    async def on_heads(self, fact: Fact) -> list[Head]:
        return list(map(Head.of, self._around.responses_of(fact)))

    async def on_types(self, fact: Fact) -> list[str]:
        return list(self._around.types_of(fact))

    async def on_applied(self, fact: Fact) -> dict[str, float]:
        return self._around.applied_to(fact)

    async def on_links(self, fact: Fact, inward: bool) -> list[tuple[Any, ...]]:
        links = self._around.links_into(fact) if inward else self._around.links_out_of(fact)
        return [(source and source._fact, rule, target._fact, *rest) for source, rule, target, *rest in links]
