"""The loop: take what is most interesting, run it protected, commit in groups."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable

from ..engine.execute.executor import overdue
from ..engine.schedule.observers import Observers
from .context import Application
from .infochunk import Infochunk
from .ledger import Ledger
from .rule import LOCAL, Rule
from .storage import HELD, Task

COMMIT_SECONDS = 0.05
POLL_SECONDS = 0.2
PATIENCE = 240.0  # a run that has nothing else to do waits this long for a retry or a host
_LONGEST_GROUP = 0.4
_LOCAL_SLOTS = 64


class Loop:
    def __init__(self, ledger: Ledger, control: Callable[[], bool], stay: bool, timers: bool) -> None:
        self._ledger, self._store, self._agenda = ledger, ledger.store, ledger.agenda
        self._control, self._stay, self._timers = control, stay, timers
        self._flying: dict[Application, asyncio.Task[None]] = {}
        self._landed: list[Application] = []
        self._wakeup = asyncio.Event()
        self._began = time.time()
        self._polled = 0.0
        self._group_seconds = COMMIT_SECONDS
        self._timed = time.monotonic()
        self._heard = False  # whether the last poll brought anything
        self._busy = False
        self._observers = Observers(ledger)
        self.stopped: str | None = None  # why
        self.allowance: float = math.inf  # applications that it may start; 0 while paused
        self.idle = False

    @property
    def in_flight(self) -> int:
        return len(self._flying)

    @property
    def settled_until(self) -> float:
        """Local rules have seen all that was fetched before this time."""
        if self._agenda.has_local_work():
            return 0.0
        return min((application.started for application in self._flying), default=time.time())

    @property
    def calm(self) -> bool:
        """Whether it has done all that it can, or may, for now."""
        return self.idle or (self.allowance < math.inf and not (self._flying or self._busy))

    @property
    def latest(self) -> tuple[str, Infochunk] | None:
        return self._ledger.latest

    def wake(self) -> None:
        self._wakeup.set()

    def poll_now(self) -> None:
        self._polled = 0.0
        self.wake()

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self.wake()

    def recall(self, outdated: Callable[[Rule], bool]) -> None:
        """Abandons the applications of rules that have changed. Their tasks stay on the agenda."""
        for application in [a for a in self._flying if outdated(a.rule)]:
            self._flying[application].cancel()
            self._release(application)

    async def run(self) -> None:
        ledger = self._ledger
        ledger.next_due = 0.0
        if self._timers:
            ledger.due_by = self._began
            self._agenda.wake(self._began, retries=False)
        try:
            with ledger.watchdog.watching():
                while not self.stopped:
                    await self._rest(self._turn())
                self._land()
                ledger.commit()
        finally:
            ledger.inline_until = ledger.due_by = 0.0
            abandoned = list(self._flying.values())
            self.recall(lambda rule: True)
            if abandoned:
                await asyncio.wait(abandoned, timeout=1)

    def _turn(self) -> float:
        """Does what can be done now, and says how long the next turn can wait."""
        ledger, now = self._ledger, time.time()
        paused = self.allowance < math.inf
        deadline = time.monotonic() + COMMIT_SECONDS
        ledger.inline_until = 0.0 if paused else deadline
        self._land()
        ledger.settle()
        if now - self._polled >= POLL_SECONDS or self.idle:
            self._polled = now
            self._cancel_overdue()
            self._heard = self._control()
            ledger.settle()
        if ledger.limits.duration is not None and now - self._began >= ledger.limits.duration:
            self.stop("time")
        if self.stopped:
            return 0
        if now >= ledger.next_due:
            self._wake_sleepers(now)
        busy = True
        while busy and time.monotonic() < deadline:
            busy = ledger.backfill()
        busy |= self._observers.offer_due(idle=False)
        busy |= self._start_local(now, deadline)
        ledger.settle()
        self._start_services(now)
        was_idle, self.idle, self._busy = self.idle, False, busy
        if busy:
            return 0
        soonest = min(self._agenda.next_opening(), ledger.next_due) - now
        if not self._flying and not paused:
            retry = self._store.tasks.next_due(retries=True) or math.inf
            if min(self._agenda.next_opening(), retry) - now > PATIENCE:
                if self._observers.idle_round(self._heard):
                    return 0
                self.idle = True
                if not was_idle or self._heard:
                    return 0  # one more look at the inbox, where a meta-rule's installs wait too
                if not self._stay:
                    self.stop("done")
                    return 0
        return min(soonest, POLL_SECONDS)

    async def _rest(self, seconds: float) -> None:
        opened = self._store.open_since
        if opened is not None:
            left = opened + self._group_seconds - time.monotonic()
            if left <= 0 or self.idle or self._heard:
                began = time.monotonic()
                self._ledger.commit()
                # Groups grow until committing them takes only a small share of the time.
                self._group_seconds = min(
                    _LONGEST_GROUP, max(COMMIT_SECONDS, 25 * (time.monotonic() - began))
                )
                await asyncio.sleep(0.001)  # another process that wants to write gets its turn
                seconds = seconds if self.idle else 0
            seconds = min(seconds, max(left, 0.0)) if not self.idle else seconds
        if seconds <= 0 or self._landed:
            await asyncio.sleep(0)
        else:
            timer = asyncio.get_running_loop().call_later(max(seconds, 0.001), self.wake)
            await self._wakeup.wait()
            timer.cancel()
        self._wakeup.clear()

    def _cancel_overdue(self) -> None:
        now = time.monotonic()
        passed = min(now - self._timed, 2 * POLL_SECONDS)  # a held-up loop is not their fault
        self._timed = now
        for application, task in self._flying.items():
            if not application.waiting:
                application.own_seconds += passed
                if overdue(application):
                    task.cancel()

    def _wake_sleepers(self, now: float) -> None:
        kinds = (True, False) if self._stay and self._timers else (True,)
        for retries in kinds:
            self._agenda.wake(now, retries)
        self._ledger.next_due = min(self._store.tasks.next_due(retries) or math.inf for retries in kinds)

    def _start_local(self, now: float, deadline: float) -> bool:
        """True if it ran out of time before it ran out of tasks."""
        while self.allowance > 0 and (task := self._agenda.take(now, local=True, share=_LOCAL_SLOTS)):
            self._start(task)
            if time.monotonic() >= deadline:
                return True
        return False

    def _start_services(self, now: float) -> None:
        concurrency, running = self._ledger.limits.concurrency, self._agenda.running
        if self._agenda.holds_requests(now) or len(self._flying) - running[LOCAL] >= concurrency:
            return
        # While others wait, no host gets more than half of the slots: it might stall with them.
        share = max(1, concurrency // 2) if self._agenda.contested() else concurrency
        while self.allowance > 0 and len(self._flying) - running[LOCAL] < concurrency:
            task = self._agenda.take(now, local=False, share=share)
            if task is None:
                break
            self._start(task)

    def _start(self, task: Task) -> None:
        ledger = self._ledger
        rule, fact = ledger.book.rules[task.rule], self._store.facts.get(task.fact)
        chunk, record = ledger.chunk(fact), self._store.records.get(fact.id, rule.id)
        if record and record.started < ledger.book.states[rule.id].fresh:
            record = record._replace(cursor=None)  # a refresh starts at the first page
        twin = self._ledger.under_way.get((fact.id, rule.id))
        if twin:  # its fact went and came back meanwhile; in the twin's lane it is not taken twice
            self._agenda.push(task._replace(host=twin.task.host), replace=True)
        elif fact.retired is not None or rule not in ledger.book.taking(fact.type):
            self._store.tasks.remove(fact.id, rule.id)
        elif not ledger.limits.admit(rule, fact):
            self._agenda.push(task._replace(due=HELD), replace=True)
        elif (record or rule.overran or fact.type in ledger.book.types.documents) and not ledger.applies(
            rule, chunk, task, record
        ):
            self._store.tasks.remove(fact.id, rule.id)
        else:
            self.allowance -= 1
            if (refreshed := ledger.book.states[rule.id].fresh) > task.fresh:
                task = task._replace(fresh=refreshed)
            application = Application(rule, chunk, task, record, ledger.book.types, self._store.now())
            if not rule.inline:
                application.on_checkpoint = self._checkpoint
                self._ledger.under_way[fact.id, rule.id] = application
                self._flying[application] = asyncio.create_task(self._fly(application))
                return
            ledger.watchdog.apply_inline(application)
            ledger.finish(application, queued=True)
        self._agenda.release(task)
        ledger.settle(sweep=False)

    async def _fly(self, application: Application) -> None:
        try:
            await self._ledger.watchdog.apply_in_background(application)
        except BaseException as error:  # a rule can raise even a cancellation of its own
            application.error = error
        self._landed.append(application)
        if 2 * len(self._landed) >= len(self._flying):
            self.wake()
        elif len(self._landed) == 1:  # a turn for several at once costs less
            asyncio.get_running_loop().call_later(0.002, self.wake)

    def _checkpoint(self, application: Application) -> None:
        if application in self._flying:
            self._ledger.checkpoint(application)
            self.wake()

    def _release(self, application: Application) -> None:
        del self._flying[application], self._ledger.under_way[application.task.fact, application.task.rule]
        self._agenda.release(application.task)

    def _land(self) -> None:
        landed, self._landed = self._landed, []
        for application in landed:
            if application in self._flying:
                self._release(application)
                self._ledger.finish(application, queued=True)
                self._ledger.settle(sweep=False)
