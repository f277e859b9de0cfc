"""Defines the budgets and limits of one run."""

from __future__ import annotations

from dataclasses import dataclass

from .infochunk import Fact
from .rule import Rule

PATIENCE = 240.0  # A run that has nothing else to do waits so many seconds for a retry or a host.


@dataclass(frozen=True)
class Limits:
    """Holds the limits of a run. None lifts a limit."""

    max_requests: int | None = None
    crawl_budget: int | None = 1000  # It limits requests for open-ended work, if the user gives no budget.
    max_depth: int | None = 10
    max_steps: int | None = 100
    duration: float | None = None
    concurrency: int = 32
    per_host: int = 4
    interval: float | None = None  # It is the pause between requests to one host. None is the default.
    timeout: float = 30.0
    max_size: int = 32 * 2**20

    @property
    def has_own_budget(self) -> bool:
        return self.max_requests is not None or self.duration is not None

    def admit(self, rule: Rule, fact: Fact) -> bool:
        """Tells whether the fact is near enough to the seeds for the rule to be applied to it."""
        if rule.service:
            return self.max_depth is None or fact.depth <= self.max_depth
        return self.max_steps is None or fact.steps < self.max_steps
