"""Tells listeners how a run is going, and keeps that in the fish, where any process can read it."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict, deque
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ..core.interfaces import Hook
from ..core.rule import ANY_HOST, LOCAL
from ..store.queries import reports

if TYPE_CHECKING:
    from ..net.middleware.politeness import Hosts
    from .runtime import Runtime

_EVERY_SECONDS = 0.5
_MOST_SAMPLES = 240
_SETTLING_SECONDS = 2.0  # The time left is not estimated from a shorter span.


@dataclass(frozen=True)
class Summary:
    """Tells how far a run has come, or how it ended."""

    # It is running, idle, paused, done, max-requests, time, offline, waiting, interrupted or stopped.
    reason: str
    seconds: float
    requests: int
    new_facts: int
    retired_facts: int
    failures: int
    invalid_values: int
    in_flight: int
    waiting: int  # A further run would take up so many tasks.
    beyond_depth: int
    beyond_steps: int
    dropped: int  # So many tasks found no room in a full frontier.
    all_failed: bool  # The run made requests, and no service succeeded.
    seconds_left: float | None = None  # This is an estimate for the work that is known so far.
    earlier_failures: int = 0  # Earlier runs left these. They are not counted while the run is busy.


class Progress(Hook):
    def __init__(self, runtime: Runtime, hosts: Hosts, started: float, stays: bool) -> None:
        self._runtime = runtime
        self._hosts = hosts
        self._started = started
        self._stays = stays
        self._samples: list[tuple[float, int, int]] = [(0, 0, 0)]  # Each has seconds, requests and new facts.
        self._next_report = 0.0
        self._activity = (0, "")
        # Each of these has a time, the number of applications until then, and that of the unfinished searches.
        self._pace: deque[tuple[float, int, int]] = deque(maxlen=120)

    def before_turn(self) -> None:
        now = time.time()
        store = self._runtime.store
        state = self._state()
        if now >= self._next_report and (state == "running" or (store.writes, state) != self._activity):
            # To other processes, a fish that only answers gets is not running.
            summary = self._summary(state) if self._runtime.scheduler.agenda.focus else self.record(state)
            self._runtime.events.send("progress", summary)
            # A slow report is made less often, so that counting a large agenda stays a small cost.
            self._next_report = now + _EVERY_SECONDS + 20 * (time.time() - now)
            self._activity = (store.writes, state)

    def _state(self) -> str:
        scheduler = self._runtime.scheduler
        if scheduler.allowance < math.inf:
            return "paused"
        return "idle" if scheduler.idle and self._stays else "running"

    @property
    def is_budget_spent(self) -> bool:
        return self._hosts.spent or self._runtime.scheduler.crawl_budget.has_held_work

    def report_soon(self) -> None:
        self._next_report = 0.0

    def record(self, reason: str) -> Summary:
        """Stores the run's progress in the fish, and returns its summary."""
        summary = self._summary(reason)
        limits = self._runtime.scheduler.limits
        if len(self._samples) >= _MOST_SAMPLES:
            del self._samples[1:-1:2]
        self._samples.append((round(summary.seconds, 2), summary.requests, summary.new_facts))
        budgets = {
            "max_requests": limits.max_requests,
            "crawl_budget": limits.crawl_budget,
            "budget_spent": self.is_budget_spent,
            "duration": limits.duration,
            "max_depth": limits.max_depth,
        }
        closed = [(None, host, until) for host, until in self._hosts.closed().items()]
        rests = [*self._runtime.scheduler.agenda.rests(), *closed]
        about = {"started": self._started, "samples": self._samples, "rests": rests}
        self._runtime.catalog["progress"] = asdict(summary) | budgets | about
        return summary

    def _summary(self, reason: str) -> Summary:
        counts = self._runtime.recorder.counts
        self._runtime.store.tasks.flush()
        self._runtime.store.rules.flush()
        waiting = self._waiting(reason)
        if reason == "done" and waiting["ready"]:
            reason = self._why_work_waits()
        listener_failures = sum(self._runtime.listeners.failures.values())
        hook_failures = sum(hook.failures for hook in self._runtime.hooks)
        return Summary(
            reason=reason,
            seconds=time.time() - self._started,
            requests=self._hosts.requests,
            new_facts=counts["fact"],
            retired_facts=counts["retired"],
            failures=counts["failed"] + listener_failures + hook_failures,
            invalid_values=counts["rejected"],
            in_flight=len(self._runtime.scheduler.running),
            waiting=waiting["ready"],
            beyond_depth=waiting["depth"],
            beyond_steps=waiting["steps"],
            dropped=self._runtime.scheduler.dropped,
            all_failed=counts["unserved"] > 0 and not counts["served"],
            seconds_left=self._seconds_left(waiting["ready"]) if reason == "running" else None,
            earlier_failures=0 if reason == "running" else self._earlier_failures(),
        )

    def _waiting(self, reason: str) -> Counter[str]:
        """Counts the tasks that are left. A run for gets counts only its own, since the rest may be millions."""
        scheduler = self._runtime.scheduler
        if scheduler.agenda.focus and reason in ("running", "idle", "paused"):
            return Counter(ready=len(scheduler.agenda.focus.heads()))
        return reports.waiting(self._runtime.db, scheduler.limits)

    def _why_work_waits(self) -> str:
        if self._hosts.offline:
            return "offline"
        return "max-requests" if self.is_budget_spent else "waiting"

    def _earlier_failures(self) -> int:
        self._runtime.store.applications.flush()
        return reports.failures_before(self._runtime.db, self._started)

    def _seconds_left(self, waiting: int) -> float | None:
        """Estimates how long the known work takes, by the recent pace and the slowest host's rate.

        A budget may end the run sooner, but the work is then not done.
        """
        counts = self._runtime.recorder.counts
        searches = reports.unfinished_searches(self._runtime.db)
        self._pace.append((time.time(), counts["served"] + counts["failed"], searches))
        span, done, growth = (late - early for early, late in zip(self._pace[0], self._pace[-1], strict=True))
        if span < _SETTLING_SECONDS or not (waiting and done):
            return None
        # A seed that looks for its first answer may take several applications.
        for_searches = searches * span / -growth if growth < 0 else 0.0
        at_slowest_host = 0.0 if self._runtime.scheduler.agenda.focus else self._seconds_at_slowest_host()
        return max(waiting * span / done, for_searches, at_slowest_host)

    def _seconds_at_slowest_host(self) -> float:
        hosts = self._hosts
        rules = self._runtime.scheduler.index.rules
        seconds = defaultdict[str, float](float)
        for rule, host, count in reports.waiting_at_hosts(self._runtime.db):
            if rule in rules and host not in (LOCAL, ANY_HOST):
                seconds[host] += count / rules[rule].batch * hosts.interval(hosts[host])
        return max(seconds.values(), default=0.0)
