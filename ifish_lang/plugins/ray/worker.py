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

from ...core.work import APPLY, PARTIAL, WAITING, Job, Result
from ...engine.execute.executor import LocalExecutor
from ...engine.execute.timeouts import INLINE_SECONDS, TICK, Timeouts
from ...version import VERSION
from .channel import Channel, OwnerNeeded
from .environment import WorkerEnvironment
from .messages import Head, Opinion, Order, Setup

_GRACE = 5.0


class Session:
    """What a worker does for the owner, from one greeting to the next."""

    def __init__(self, nearby: bool, timeouts: Timeouts) -> None:
        self.outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.channel = Channel(self, self.outbox.put)
        self._environment = WorkerEnvironment(self.channel, timeouts, nearby)
        self._executor, self._fetches = LocalExecutor(self._environment, timeouts), self._environment.fetches
        self._fuse = (0.0, 0.0)  # when it was lit, and its length
        self._used = time.process_time()
        leased = self._fetches.leased
        self.on_stored, self.on_asked, self.on_robots = leased.adopt, leased.note, leased.robots.__setitem__
        self.on_wait_for = self._fetches.wait_for

    def tick(self) -> None:
        self._light_fuse(max((job.rule.timeout or 0 for job in self._fetches.orders), default=0))

    def _light_fuse(self, timeout: float) -> None:
        """Off the main thread, nothing interrupts a sleep or a regular expression. So the process ends."""
        now, length = time.monotonic(), max(timeout, INLINE_SECONDS) + _GRACE
        if now - self._fuse[0] > 1 or length > self._fuse[1]:
            self._fuse = (now, length)
            faulthandler.dump_traceback_later(length, exit=True, file=2)

    def on_load(self, setup: Setup) -> None:
        faulthandler.cancel_dump_traceback_later()  # a spec may take its time
        for problem in self._environment.load(setup):
            self.channel.tell("notice", f"a worker cannot load a spec, so its rules run here: {problem}")

    async def on_apply(self, number: int, order: Order) -> tuple[Result, float]:
        try:
            result = await self._apply(number, order)
        finally:
            self._fetches.give_back_permit(number)
        before, self._used = self._used, time.process_time()
        return result, self._used - before

    async def _apply(self, number: int, order: Order) -> Result:
        if order.permit:
            self._fetches.permits[number] = order.permit
        rule = self._environment.program.rules.get(order.rule)
        if rule is None or rule.version != order.rule_version:
            return Result(WAITING, host=OwnerNeeded.ALWAYS)
        job = Job(rule, order.fact, order.task, order.previous, APPLY, order.version, order.started)
        ended: asyncio.Future[Result] = asyncio.get_running_loop().create_future()

        def deliver(_: Job, result: Result) -> None:
            if result.status == PARTIAL:
                self.channel.tell("page", number, result)
            elif not ended.done():
                ended.set_result(result)

        self._light_fuse(rule.timeout or 0)
        self._fetches.orders[job] = number
        try:
            self._executor.start(job, deliver)
            return await ended
        finally:
            self._executor.cancel(job)
            del self._fetches.orders[job]

    async def on_opinion(self, number: int, stored: Head) -> Opinion:
        return await self._fetches.opinion(number, self._environment.response(stored))

    async def on_send(self, *order: Any) -> Any:
        return await self._fetches.transmit(*order)

    async def on_catch_up(self) -> None:
        """Answers when the calls before it are under way."""
        await asyncio.sleep(0.001)


class Worker:
    """Ray calls these methods on threads of its own, and makes a new worker when one dies.

    None may be a coroutine: Ray would then run them all on one thread.
    """

    def __init__(self) -> None:
        self._loop, self._timeouts = uvloop.new_event_loop(), Timeouts()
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
        """Gives its release, and whether it is on the owner's machine."""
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
        outbox, batch = self._session.outbox, []
        with contextlib.suppress(queue.Empty):
            batch.append(outbox.get(timeout=2))
            while True:
                batch.append(outbox.get_nowait())
        return batch
