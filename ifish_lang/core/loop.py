"""Moves jobs from the scheduler to the executor, and their results to the recorder."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable

from .interfaces import Executor, Hook, Recorder, Scheduler
from .work import Ended, Job, Result

TURN_SECONDS = 0.05  # After so long, the requests that are under way get the thread.
POLL_SECONDS = 0.2  # Hooks get a turn at least so often.


class Loop:
    def __init__(self, scheduler: Scheduler, executor: Executor, recorder: Recorder) -> None:
        self.scheduler = scheduler
        self.executor = executor
        self.recorder = recorder
        self.hooks: list[Hook] = []
        self.stopped: str | None = None  # It says why the loop has stopped.
        self._results: list[Ended] = []
        self._working = False
        self._wakeup = asyncio.Event()

    async def run(self) -> None:
        try:
            while not self.stopped:
                self._turn()
                if self.scheduler.idle or self.recorder.commit_in() <= 0:
                    self.commit()
                    await asyncio.sleep(0.001)  # Another process that wants to write gets its turn.
                if self.scheduler.idle and not any([hook.on_idle() for hook in self.hooks]):  # noqa: C419
                    self.stop("done")
                await self._sleep(min(self.scheduler.delay(), self.recorder.commit_in(), POLL_SECONDS))
            self.commit()  # Nothing is committed after an exception.
        finally:
            self._results.clear()
            await self.executor.close()

    def _turn(self) -> None:
        self._wakeup.clear()
        self._save_results()
        for hook in self.hooks:
            hook.before_turn()
        deadline = time.monotonic() + TURN_SECONDS
        if not self.stopped:
            self._work(lambda: self.scheduler.take(deadline), in_turn=True)

    def _work(self, take: Callable[[], Iterable[Job] | None], in_turn: bool = False) -> None:
        """Starts jobs and applies their results until nothing is ready."""
        self._working = True
        while self._working:
            self._save_results()  # Inline rules have delivered their results already.
            if jobs := take():
                for job in jobs:
                    self.executor.start(job, self._deliver)
            elif (changes := self.recorder.settle(in_turn and self.scheduler.is_busy)) is not None:
                self.scheduler.update(changes)
            else:
                self._working = False

    def _deliver(self, job: Job, result: Result) -> None:
        self._results.append((job, result))
        if not self._working:
            self.wake()

    def _save_results(self) -> None:
        while self._results:
            results = self._results
            self._results = []
            changes = self.recorder.save(results)
            self.scheduler.finish(results)
            if changes is not None:
                self.scheduler.update(changes)

    def settle(self) -> None:
        """Finishes the urgent work that follows a change from outside. It needs no running loop."""
        self._work(self.scheduler.take_urgent)

    def commit(self) -> None:
        self.settle()
        self.scheduler.flush()
        self.recorder.commit()
        for hook in self.hooks:
            hook.after_commit()

    async def _sleep(self, seconds: float) -> None:
        if seconds <= 0 or self._wakeup.is_set():
            await asyncio.sleep(0)
        else:
            timer = asyncio.get_running_loop().call_later(max(seconds, 0.001), self.wake)
            await self._wakeup.wait()
            timer.cancel()

    def wake(self) -> None:
        self._wakeup.set()

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self.wake()
