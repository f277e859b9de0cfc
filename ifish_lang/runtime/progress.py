"""Tells listeners how a run is going, and keeps that in the fish, where any process can read it."""

from __future__ import annotations

import math
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ..store.queries import reports

if TYPE_CHECKING:
    from ..core.loop import Loop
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


class Progress:
    def __init__(self, runtime: Runtime, loop: Loop, hosts: Hosts, started: float) -> None:
        self._owner, self._loop, self._hosts, self._started = runtime, loop, hosts, started
        self._samples: list[tuple[float, int, int]] = [(0, 0, 0)]  # seconds, requests, new facts
        self._next_report = 0.0
        self._activity = (0, "")

    def report_if_due(self, stays: bool) -> None:
        now, db = time.time(), self._owner.db
        state = "paused" if self._loop.allowance < math.inf else "running"
        state = "idle" if state == "running" and self._loop.idle and stays else state
        if now >= self._next_report and (state == "running" or (db.writes, state) != self._activity):
            self._owner.events.send("progress", self.record(state))
            # Counting a large agenda stays a small cost.
            self._next_report = now + _EVERY_SECONDS + 20 * (time.time() - now)
            self._activity = (db.writes, state)

    def report_soon(self) -> None:
        self._next_report = 0.0

    def record(self, reason: str) -> Summary:
        summary, limits = self._summary(reason), self._owner.ledger.limits
        if len(self._samples) >= _MOST_SAMPLES:
            del self._samples[1:-1:2]
        self._samples.append((round(summary.seconds, 2), summary.requests, summary.new_facts))
        budgets = {"max_requests": limits.max_requests, "duration": limits.duration}
        self._owner.db.set_meta(
            "progress", asdict(summary) | budgets | {"started": self._started, "samples": self._samples}
        )
        return summary

    def _summary(self, reason: str) -> Summary:
        counts = self._owner.ledger.counts
        waiting = reports.waiting(self._owner.db, self._owner.ledger.limits)
        if reason == "done" and waiting["ready"]:
            reason = "offline" if self._hosts.offline else "max-requests" if self._hosts.spent else "waiting"
        return Summary(
            reason=reason,
            seconds=time.time() - self._started,
            requests=self._hosts.requests,
            new_facts=counts["facts"],
            retired_facts=counts["retired"],
            failures=counts["failed"],
            invalid_values=counts["rejected"],
            in_flight=self._loop.in_flight,
            waiting=waiting["ready"],
            beyond_depth=waiting["depth"],
            beyond_steps=waiting["steps"],
            dropped=counts["dropped"],
            all_failed=counts["unserved"] > 0 and not counts["served"],
        )
