"""Keeps the default budget, which guards against open-ended work alone."""

from __future__ import annotations

import math

from ...core.work import Job, Pair, Result


class CrawlBudget:
    """Counts the requests for new inputs on a cycle of types. All other work runs to its end."""

    def __init__(self) -> None:
        self.size: float = math.inf
        self.used = 0
        self.has_held_work = False
        self._running: set[Pair] = set()

    @property
    def is_spent(self) -> bool:
        return self.used >= self.size

    @property
    def is_booked(self) -> bool:
        """Tells whether the jobs that are under way may spend what is left."""
        return self.used < self.size <= self.used + len(self._running)

    def start(self, job: Job) -> None:
        self._running.add(job.pair)

    def end(self, job: Job, result: Result | None) -> None:
        if job.pair in self._running:
            self._running.remove(job.pair)
            if result:
                self.used += result.requests
