"""Ends the rounds of a run. A round ends when the run falls idle, or when a watch has been busy for too long.

Only then can doubtful replies be judged beside the others, and the round's changes be reported.
"""

from __future__ import annotations

import math
import time

from ..store.queries import reports
from .options import Options
from .refreshing import Refreshing
from .runtime import Runtime

_SHORTEST_ROUND_SECONDS = 2.0


class Rounds:
    def __init__(self, runtime: Runtime, options: Options, refreshing: Refreshing, started: float) -> None:
        self._runtime = runtime
        self._options = options
        self._refreshing = refreshing
        self._round_began = started
        self._activity_when_idle: object = None

    def end_idle_round(self) -> bool:
        """Ends the round of a run that has nothing to do. Returns True if that has brought new work."""
        runtime = self._runtime
        if self._decide_doubts():
            return True
        self._round_began = time.time()
        may_have_changed = self._activity() != self._activity_when_idle or runtime.feed.is_quiet
        if may_have_changed and not runtime.store.inbox.unanswered():
            runtime.feed.collect()
            runtime.feed.end_quiet(self._has_work_left)
            self._activity_when_idle = self._activity()
            if not self._refreshing.has_started:
                self._refreshing.start()
                return True
        self._refreshing.stop_accepting()
        if self._options.watches:
            self._tell_hooks()
        return False

    def end_overdue_round(self) -> None:
        """Ends a round that has lasted for the shortest `every`, since a watch may never fall idle."""
        runtime = self._runtime
        periods = (rule.every for rule in runtime.scheduler.index.rules.values() if rule.every)
        length = max(min(periods, default=math.inf), _SHORTEST_ROUND_SECONDS)
        if time.time() < self._round_began + length or runtime.feed.is_quiet:
            return
        runtime.loop.settle()
        self._decide_doubts()
        self._round_began = time.time()
        runtime.feed.collect()
        self._tell_hooks()

    def _tell_hooks(self) -> None:
        for hook in self._runtime.hooks:
            hook.on_round_end()

    def _decide_doubts(self) -> bool:
        """Judges the round's doubtful replies, and returns whether there were any."""
        runtime = self._runtime
        if not runtime.recorder.decide_doubts(self._round_began):
            return False
        runtime.loop.settle()
        runtime.scheduler.reset_round_counts()
        runtime.loop.wake()
        return True

    def _activity(self) -> object:
        """Returns a value that changes whenever a job has run, a fact has come or gone, or a spec was edited."""
        runtime = self._runtime
        return runtime.scheduler.latest, runtime.store.facts.changes.total(), runtime.build

    def _has_work_left(self) -> bool:
        """Tells whether tasks wait, or a rule has only failed so far, as with a wrong password."""
        runtime = self._runtime
        runtime.store.flush()
        if reports.has_ready_task(runtime.db):  # To count them all would take long.
            return True
        has_tasks = reports.waiting(runtime.db, runtime.scheduler.limits)["ready"] > 0
        return has_tasks or reports.has_a_rule_only_failed(runtime.db)
