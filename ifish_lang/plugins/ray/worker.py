"""Implements a worker, which is Ray's actor and the loop in which it applies rules."""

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

from ...core.context import RuleContext
from ...core.work import APPLY, PARTIAL, WAITING, Job, Result
from ...engine.execute.timeouts import INLINE_SECONDS, TICK, Timeouts
from ...version import VERSION
from .channel import Channel, OwnerNeeded
from .costs import MeteredExecutor
from .environment import WorkerEnvironment
from .messages import Head, Opinion, Order, Setup

_GRACE = 5.0


class _Executor(MeteredExecutor):
    def __init__(self, environment: WorkerEnvironment, timeouts: Timeouts) -> None:
        super().__init__(environment, timeouts)
        self.seconds: dict[Job, float] = {}

    def note_cost(self, context: RuleContext, seconds: float) -> None:
        self.seconds[context.job] = seconds


class Session:
    """Does a worker's work for the owner, from one greeting to the next."""

    def __init__(self, nearby: bool, timeouts: Timeouts) -> None:
        self.outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.channel = Channel(self, self.outbox.put)
        self._environment = WorkerEnvironment(self.channel, timeouts, nearby)
        self._executor = _Executor(self._environment, timeouts)
        self._fetches = self._environment.fetches
        self._watchdog_set_at = 0.0
        self._watchdog_seconds = 0.0

    def tick(self) -> None:
        self._set_watchdog(max((job.rule.timeout or 0 for job in self._fetches.orders), default=0))

    def _set_watchdog(self, timeout: float) -> None:
        """Ends the process if the loop stalls, since nothing interrupts a sleep off the main thread."""
        now = time.monotonic()
        seconds = max(timeout, INLINE_SECONDS) + _GRACE
        if now - self._watchdog_set_at > 1 or seconds > self._watchdog_seconds:
            self._watchdog_set_at = now
            self._watchdog_seconds = seconds
            faulthandler.dump_traceback_later(seconds, exit=True, file=2)

    def on_load(self, setup: Setup) -> None:
        faulthandler.cancel_dump_traceback_later()  # A spec may take its time.
        for problem in self._environment.load(setup):
            self.channel.tell("notice", f"a worker cannot load a spec, so its rules run here: {problem}")

    async def on_apply(self, number: int, order: Order) -> tuple[Result, float]:
        """Runs a job, and returns its result and its CPU time."""
        rule = self._environment.program.rules.get(order.rule)
        if rule is None or rule.version != order.rule_version:
            return Result(WAITING, host=OwnerNeeded.ALWAYS), 0.0
        job = Job(rule, order.fact, order.task, order.previous, APPLY, order.version, order.started)
        ended: asyncio.Future[Result] = asyncio.get_running_loop().create_future()

        def deliver(_: Job, result: Result) -> None:
            if result.status == PARTIAL:
                self.channel.tell("page", number, result)
            elif not ended.done():
                ended.set_result(result)

        self._set_watchdog(rule.timeout or 0)
        self._fetches.orders[job] = number
        try:
            self._executor.start(job, deliver)
            result = await ended
        finally:
            self._executor.cancel(job)
            del self._fetches.orders[job]
            seconds = self._executor.seconds.pop(job, 0.0)
        return result, seconds

    async def on_opinion(self, number: int, stored: Head) -> Opinion:
        return await self._fetches.opinion(number, self._environment.response(stored))

    async def on_send(self, *order: Any) -> Any:
        return await self._fetches.transmit(*order)

    async def on_catch_up(self) -> None:
        """Answers when the calls before it are under way."""
        await asyncio.sleep(0.001)


class Worker:
    """Is the actor whose methods Ray calls on threads of its own. Ray makes a new one when it dies.

    None may be a coroutine: Ray would then run them all on one thread.
    """

    def __init__(self) -> None:
        self._loop = uvloop.new_event_loop()
        self._timeouts = Timeouts()
        self._session: Session | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        with self._timeouts.ticking():
            self._tick()
            self._loop.run_forever()

    def _tick(self) -> None:
        self._loop.call_later(TICK, self._tick)
        if self._session:
            self._session.tick()

    def greet(self, owners_node: str) -> tuple[str, bool]:
        """Returns the worker's release, and whether it is on the owner's machine."""
        import ray

        nearby = ray.get_runtime_context().get_node_id() == owners_node

        async def begin() -> None:
            if self._session:
                self._session.channel.close()
            self._session = Session(nearby, self._timeouts)

        asyncio.run_coroutine_threadsafe(begin(), self._loop).result()
        return VERSION, nearby

    def deliver(self, batch: Sequence[bytes]) -> None:
        assert self._session, "restarted, and not yet greeted"
        self._session.channel.receive(batch)

    def collect(self) -> list[bytes]:
        assert self._session, "restarted, and not yet greeted"
        outbox = self._session.outbox
        batch = []
        with contextlib.suppress(queue.Empty):
            batch.append(outbox.get(timeout=2))
            while True:
                batch.append(outbox.get_nowait())
        return batch
