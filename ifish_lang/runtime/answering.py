"""Follows the gets that a run has taken, and answers each as soon as its own work is done."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.errors import FishError, StoreError
from ..core.limits import PATIENCE
from ..core.rule import ANY_HOST, LOCAL
from ..core.values import identity
from ..core.work import OVERDUE, READY, Pair, Task
from ..store.queries.answers import Inquiry
from . import control
from .gets import Get
from .runtime import Runtime

if TYPE_CHECKING:
    from ..engine.goals.goals import Question

_URGENT = 3 * OVERDUE  # Somebody waits for a task with this priority.
_FOCUS_SECONDS = 5.0  # After so long, the focus forgets the gets that are over.
_FULL_CHECK_SECONDS = 0.2
_PAUSE_PER_SECOND = 10  # After a second of checking all gets, the next such check waits so many seconds.


@dataclass
class _Watch:
    questions: list[Question]
    # The get is under way for at least as long as all these tasks stay as they are.
    tasks: dict[Pair, str] = field(default_factory=dict)
    is_new: bool = True


class Answering:
    def __init__(self, runtime: Runtime, has_focus: bool, offline: bool) -> None:
        self._runtime = runtime
        self._has_focus = has_focus
        self._offline = offline
        self.open: dict[Get, _Watch] = {}
        self._over: set[bytes] = set()  # The focus still has these gets, and would take them for done.
        self._focused = time.monotonic()
        self._next_full_check = 0.0

    def take(self, get: Get) -> None:
        """Adds the get's seeds and want to the fish, or fails it."""
        runtime = self._runtime
        if self._over and (_key(get) in self._over or time.monotonic() > self._focused + _FOCUS_SECONDS):
            self._forget_others()
        if self._has_focus and not self._offline:
            runtime.scheduler.pending.due_by = time.time()
        known = len(runtime.wants.questions)
        try:
            control.apply(runtime, get.change)
        except StoreError as error:
            get.fail(error)
            raise
        except FishError as error:
            get.fail(error)
        else:
            self.open[get] = _Watch(runtime.wants.questions[known:])
            runtime.scheduler.reset_round_counts()

    def drop_cancelled(self) -> bool:
        """Starts no more work for the gets that nobody waits for, and tells whether there was any."""
        if cancelled := [get for get in self.open if get.future.done()]:
            for get in cancelled:
                del self.open[get]
            self._forget_others()
        return bool(cancelled)

    def _forget_others(self) -> None:
        self._runtime.wants.keep_questions([each for watch in self.open.values() for each in watch.questions])
        self._over.clear()
        self._focused = time.monotonic()

    def answer(self, is_at_rest: bool) -> None:
        """Commits, and answers the gets whose work is done. At rest the run will do no more, so it answers all."""
        self._runtime.commit()
        began = time.monotonic()
        checks_all = is_at_rest or began >= self._next_full_check
        for get in list(self.open) if checks_all else self._moved():
            inquiry = get.inquiry(self._runtime.db)
            if is_at_rest or self._is_over(get, inquiry):
                get.give(inquiry.answer())
                del self.open[get]
                self._over.add(_key(get))
            else:
                self._watch(self.open[get], inquiry.tasks)
        if checks_all:
            now = time.monotonic()
            self._next_full_check = now + _FULL_CHECK_SECONDS + _PAUSE_PER_SECOND * (now - began)

    def _moved(self) -> list[Get]:
        """Returns the gets for which something has happened, which one query finds out for all."""
        facts = {fact for watch in self.open.values() for fact, _ in watch.tasks}
        states = {task[:2]: task.state for task in self._runtime.store.tasks.of_facts(facts)}
        return [
            get
            for get, watch in self.open.items()
            if watch.is_new or any(states.get(pair) != state for pair, state in watch.tasks.items())
        ]

    def _watch(self, watch: _Watch, tasks: Collection[Task]) -> None:
        watch.is_new = False
        watch.tasks = {task[:2]: task.state for task in tasks}
        if not self._has_focus:
            behind = (task.fact for task in tasks if task.state == READY and task.priority < _URGENT)
            self._runtime.scheduler.agenda.reprioritize(dict.fromkeys(behind, _URGENT))
            self._runtime.scheduler.agenda.catch_up()

    def _is_over(self, get: Get, inquiry: Inquiry) -> bool:
        if self._has_focus and inquiry.is_in_doubt:  # That is decided when the run falls idle.
            return False
        if not inquiry.is_under_way:
            return True
        return not get.want.first and all(map(self._is_stuck, inquiry.outstanding))

    def _is_stuck(self, task: Task) -> bool:
        """Tells whether a run with nothing else to do would end without the task."""
        scheduler = self._runtime.scheduler
        gate = scheduler.agenda.gate
        if task[:2] in scheduler.running or task.host in (LOCAL, ANY_HOST) or not gate:
            return False
        paused_until = scheduler.agenda.queue(task.rule, task.host).paused_until
        return max(task.due, paused_until, gate.opens(task.host, 0)) > time.time() + PATIENCE


def _key(get: Get) -> bytes:
    return identity([list(get.want), get.change["seeds"]])
