"""A worker: Ray's actor, and the loop in which it applies rules."""

from __future__ import annotations

import asyncio
import contextlib
import faulthandler
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any

import uvloop

from ..core.context import Application
from ..engine.execute.executor import INLINE_SECONDS, Watchdog, describe, overdue
from ..lang.api.ambient import active_world
from ..net.client import active_client
from ..version import VERSION
from .channel import Channel, OwnerNeeded, portable
from .fetching import WorkerClient, job_number
from .messages import Fields, Head, Job, Opinion, Setup, findings_of
from .replica import Replica

_TICK = 0.2
_GRACE = 5.0


class _Guardian(Watchdog):
    def _handle(self, application: Application, error: Exception) -> Exception | None:
        if isinstance(error, (FileNotFoundError, ImportError)):  # the owner's machine may have it
            raise OwnerNeeded
        return super()._handle(application, error)


class Shift:
    """What a worker does for the owner, from one greeting to the next."""

    def __init__(self, nearby: bool, watchdog: Watchdog) -> None:
        self.outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.line = Channel(self, self.outbox.put)
        self._replica, self._watchdog = Replica(self.line), watchdog
        self._client = WorkerClient(self.line, self._replica, nearby)
        self._running: dict[Application, asyncio.Task[Any] | None] = {}
        self._fuse = (0.0, 0.0)  # when it was lit, and its length

    def tick(self, passed: float) -> None:
        self._light_fuse(max((a.rule.timeout or 0 for a in self._running), default=0))
        for application, task in self._running.items():
            if task and not application.waiting:
                application.own_seconds += passed
                if overdue(application):
                    task.cancel()

    def _light_fuse(self, timeout: float) -> None:
        """Off the main thread, nothing interrupts a sleep or a regular expression. So the process ends."""
        now, length = time.monotonic(), max(timeout, INLINE_SECONDS) + _GRACE
        if now - self._fuse[0] > 1 or length > self._fuse[1]:
            self._fuse = (now, length)
            faulthandler.dump_traceback_later(length, exit=True, file=2)

    async def on_load(self, setup: Setup) -> None:
        faulthandler.cancel_dump_traceback_later()  # a spec may take its time
        for problem in self._replica.load(setup):
            self.line.tell("notice", f"a worker cannot load a spec, so its rules run here: {problem}")

    async def on_apply(self, job: Job) -> tuple[Fields, BaseException | None]:
        program = self._replica.program
        rule = program.rules.get(job.rule)
        if rule is None or rule.version != job.version:
            raise OwnerNeeded
        chunk = self._replica.chunk(job.fact)
        application = Application(rule, chunk, job.task, job.previous, program.types.types, 0.0)
        vars(application).update(job.progress, requests=job.requests, on_checkpoint=self._checkpoint)
        active_world.set(self._replica)
        active_client.set(self._client)
        job_number.set(job.number)
        self._light_fuse(rule.timeout or 0)
        self._running[application] = asyncio.current_task()
        try:
            if rule.inline:
                self._watchdog.apply_inline(application)
            else:
                await self._watchdog.apply_in_background(application)
        finally:
            del self._running[application]
        if application.effects:
            raise OwnerNeeded
        error = application.error
        findings = findings_of(application) | {"seconds": application.seconds}
        return findings, error and portable(error, describe(error, rule.where))

    def _checkpoint(self, application: Application) -> None:
        if application.effects:
            raise OwnerNeeded
        self.line.tell("checkpoint", job_number.get(), findings_of(application))
        application.discard()
        application.rejects = {}

    async def on_opinion(self, number: int, stored: Head) -> Opinion:
        return self._client.opinion(number, stored)

    async def on_send(self, *order: Any) -> Any:
        return await self._client.send(*order)

    async def on_catch_up(self) -> None:
        """Answers when the calls before it are under way."""
        await asyncio.sleep(0.001)


class Worker:
    """Ray calls these methods on threads of its own, and makes a new worker when one dies.

    None may be a coroutine: Ray would then run them all on one thread.
    """

    def __init__(self) -> None:
        self._loop, self._watchdog = uvloop.new_event_loop(), _Guardian()
        self._shift: Shift | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        with self._watchdog.watching():
            self._tick()
            self._loop.run_forever()

    def _tick(self) -> None:
        self._loop.call_later(_TICK, self._tick)
        if self._shift:
            self._shift.tick(_TICK)

    def greet(self, owners_node: str) -> tuple[str, bool]:
        """Gives its release, and whether it is on the owner's machine."""
        import ray

        nearby = ray.get_runtime_context().get_node_id() == owners_node

        async def begin() -> None:
            if self._shift:
                self._shift.line.close()
            self._shift = Shift(nearby, self._watchdog)

        asyncio.run_coroutine_threadsafe(begin(), self._loop).result()
        return VERSION, nearby

    def deliver(self, batch: Sequence[bytes]) -> None:
        assert self._shift, "restarted, and not yet greeted"
        self._shift.line.receive(batch)

    def collect(self) -> list[bytes]:
        assert self._shift, "restarted, and not yet greeted"
        outbox, batch = self._shift.outbox, []
        with contextlib.suppress(queue.Empty):
            batch.append(outbox.get(timeout=2))
            while True:
                batch.append(outbox.get_nowait())
        return batch
