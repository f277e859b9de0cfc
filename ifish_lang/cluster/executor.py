"""The workers of one run. It takes the watchdog's place, and so decides where each application runs."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import ray
from ray.exceptions import RayError

from ..content.response import Response
from ..core.context import Application
from ..core.errors import FishError
from ..core.rule import Rule
from ..engine.execute.executor import Watchdog
from ..lang.compile.program import Program
from ..net.client import Client
from ..store.queries.lookups import Surroundings
from ..store.tables.responses import Responses
from ..version import VERSION
from .channel import Lost, OwnerNeeded
from .handle import WorkerHandle
from .messages import Setup
from .placement import movable_rules
from .replica import KEPT_RESPONSES
from .worker import Worker

START_SECONDS = 60.0
_STRAGGLER_SECONDS = 2.0
_LOSSES = 2  # then the application itself may be what ends its workers, and the owner runs it


class Crew(Watchdog):
    def __init__(self, size: int | None, client: Client, around: Surroundings, responses: Responses) -> None:
        super().__init__()
        self._size = size or max(1, int(ray.cluster_resources().get("CPU", 0)))
        self._client, self._around, self._responses = client, around, responses
        self._contacts: list[WorkerHandle] = []
        self._holders: dict[int | None, WorkerHandle] = {}  # who has each of the latest responses parsed
        self._setup: Setup | None = None
        self._moved: set[Rule] = set()
        self._were_inline: set[Rule] = set()
        self._trouble = "the cluster has no free CPU"

    @contextlib.asynccontextmanager
    async def at_work(self, stopped: Callable[[], object]) -> AsyncIterator[None]:
        kind: Any = ray.remote(Worker)
        options = kind.options(num_cpus=1, max_restarts=-1, max_concurrency=4, scheduling_strategy="SPREAD")
        tending = [asyncio.create_task(self._tend(options.remote())) for _ in range(self._size)]
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (self._contacts or stopped()):
                if time.monotonic() > deadline or all(task.done() for task in tending):
                    raise FishError(f"no Ray worker has started: {self._trouble}")
                await asyncio.sleep(0.02)
            deadline = time.monotonic() + _STRAGGLER_SECONDS  # or the first would get all the early work
            while len(self._contacts) < self._size and time.monotonic() < deadline and not stopped():
                await asyncio.sleep(0.02)
            yield
        finally:
            for task in tending:
                task.cancel()
            await asyncio.wait(tending)
            for rule in list(self._moved):
                self._bring_home(rule)

    async def _tend(self, actor: Any) -> None:
        node, greeted = ray.get_runtime_context().get_node_id(), False
        while True:
            try:
                version, nearby = await actor.greet.remote(node)
            except RayError as error:
                if not greeted and "creation task" in str(error):
                    cause = str(error).strip().splitlines()[-1]
                    self._trouble = f"is ifish {VERSION} installed on every node? ({cause})"
                    return
                await asyncio.sleep(0.2)
                continue
            if version != VERSION:
                self._trouble = f"a node has ifish {version}, and this is {VERSION}"
                self._client.notice(self._trouble)
                return
            greeted = True
            await self._work_with(actor, nearby)
            self._client.notice("a worker was lost; Ray starts another, and its work is done again")

    async def _work_with(self, actor: Any, nearby: bool) -> None:
        contact = WorkerHandle(nearby, self._client, self._around, self._responses, self._held_by)
        if self._setup:
            contact.line.tell("load", self._setup)
        self._contacts.append(contact)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(contact.deliver_to(actor))
                group.create_task(contact.collect_from(actor))
        except* RayError:
            pass
        finally:
            self._contacts.remove(contact)
            contact.line.close()

    def adopt(self, program: Program, setup: Setup) -> None:
        for rule in list(self._moved):
            self._bring_home(rule)
        self._moved = set(movable_rules(program))
        self._were_inline = {rule for rule in self._moved if rule.inline}
        for rule in self._were_inline:
            rule.thread = True  # so that the loop does not wait for it
        self._setup = setup
        for contact in self._contacts:
            contact.line.tell("load", self._setup)

    def _bring_home(self, rule: Rule) -> None:
        self._moved.discard(rule)
        if rule in self._were_inline:
            rule.thread = False

    def _held_by(self, contact: WorkerHandle, response: Response) -> None:
        self._holders[response.id] = contact
        if len(self._holders) > KEPT_RESPONSES * self._size:
            del self._holders[next(iter(self._holders))]

    async def _choose(self, application: Application) -> WorkerHandle | None:
        deadline = time.monotonic() + START_SECONDS
        while not self._contacts and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        holder = self._holders.get(application.document) if application.document else None
        if holder in self._contacts:
            return holder
        return min(self._contacts, key=lambda contact: len(contact.jobs), default=None)

    async def apply_in_background(self, application: Application) -> None:
        rule = application.rule
        inline = rule.inline or rule in self._were_inline
        with application:  # its time is kept by the worker
            for _ in range(_LOSSES):
                if rule not in self._moved or not (contact := await self._choose(application)):
                    break
                try:
                    return await contact.apply(application)
                except Lost:
                    continue  # from its last checkpoint
                except OwnerNeeded as needed:
                    if needed.always:
                        self._bring_home(rule)
                    break
        if inline:
            return self.apply_inline(application)
        return await super().apply_in_background(application)
