"""Tells listeners how a run is going, and keeps that in the fish, where any process can read it."""

from __future__ import annotations

import math
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ..core.interfaces import Hook
from ..store.queries import reports

if TYPE_CHECKING:
    from ..net.middleware.politeness import Hosts
    from .runtime import Runtime

_EVERY_SECONDS = 0.5
_MOST_SAMPLES = 240


@dataclass(frozen=True)
class Summary:
    reason: str  # running, idle, paused, done, max-requests, time, offline, waiting, interrupted or stopped
    seconds: float
    requests: int
    new_facts: int
    retired_facts: int
    failures: int
    invalid_values: int
    in_flight: int
    waiting: int  # tasks that a further run would take up
    beyond_depth: int
    beyond_steps: int
    dropped: int  # from a full frontier
    all_failed: bool  # it asked, and nothing that it asked succeeded


class Progress(Hook):
    def __init__(self, runtime: Runtime, hosts: Hosts, started: float, stays: bool) -> None:
        self._runtime, self._hosts, self._started, self._stays = runtime, hosts, started, stays
        self._samples: list[tuple[float, int, int]] = [(0, 0, 0)]  # seconds, requests, new facts
        self._next_report = 0.0
        self._activity = (0, "")

    def before_turn(self) -> None:
        now, db = time.time(), self._runtime.db
        state = "paused" if self._runtime.scheduler.allowance < math.inf else "running"
        state = "idle" if state == "running" and self._runtime.scheduler.idle and self._stays else state
        if now >= self._next_report and (state == "running" or (db.writes, state) != self._activity):
            self._runtime.events.send("progress", self.record(state))
            # Counting a large agenda stays a small cost.
            self._next_report = now + _EVERY_SECONDS + 20 * (time.time() - now)
            self._activity = (db.writes, state)

    def report_soon(self) -> None:
        self._next_report = 0.0

    def record(self, reason: str) -> Summary:
        summary, limits = self._summary(reason), self._runtime.scheduler.limits
        if len(self._samples) >= _MOST_SAMPLES:
            del self._samples[1:-1:2]
        self._samples.append((round(summary.seconds, 2), summary.requests, summary.new_facts))
        budgets = {
            "max_requests": limits.max_requests,
            "duration": limits.duration,
            "max_depth": limits.max_depth,
        }
        about = {"started": self._started, "samples": self._samples}
        self._runtime.catalog["progress"] = asdict(summary) | budgets | about
        return summary

    def _summary(self, reason: str) -> Summary:
        counts = self._runtime.recorder.counts
        self._runtime.store.tasks.flush()
        waiting = reports.waiting(self._runtime.db, self._runtime.scheduler.limits)
        if reason == "done" and waiting["ready"]:
            reason = "offline" if self._hosts.offline else "max-requests" if self._hosts.spent else "waiting"
        return Summary(
            reason=reason,
            seconds=time.time() - self._started,
            requests=self._hosts.requests,
            new_facts=counts["fact"],
            retired_facts=counts["retired"],
            failures=counts["failed"]
            + sum(self._runtime.listeners.failures.values())
            + self._runtime.notifier.unsent,
            invalid_values=counts["rejected"],
            in_flight=len(self._runtime.scheduler.running),
            waiting=waiting["ready"],
            beyond_depth=waiting["depth"],
            beyond_steps=waiting["steps"],
            dropped=self._runtime.scheduler.dropped,
            all_failed=counts["unserved"] > 0 and not counts["served"],
        )
