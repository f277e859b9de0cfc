"""Measures the CPU time of jobs, and learns from it which rules are worth sending to a worker."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from typing import Any

from ...core.context import RuleContext
from ...core.rule import Rule
from ...core.threads import stepwise, thread_meter
from ...core.work import Result
from ...engine.execute.executor import LocalExecutor

HEAVY_SECONDS = 0.005  # This is about ten times what the owner spends to carry a job through Ray.
_REMEMBERED_JOBS = 100


class Costs:
    """Tracks the mean CPU time of each rule's latest jobs, wherever they ran."""

    def __init__(self) -> None:
        self._means: dict[Rule, float] = {}
        self._counts: Counter[Rule] = Counter()

    def learn(self, rule: Rule, seconds: float, responses: int) -> None:
        """Counts one job. Its time is divided among its responses, since each would travel by itself."""
        count = min(self._counts[rule] + 1, _REMEMBERED_JOBS)
        mean = self._means.get(rule, 0.0)
        self._counts[rule] = count
        self._means[rule] = mean + (seconds / max(responses, 1) - mean) / count

    def is_heavy(self, rule: Rule) -> bool:
        return self._means.get(rule, 0.0) >= HEAVY_SECONDS


class _Meter:
    """Measures the CPU time of one job, which shares the loop's thread with others and may start threads of its own."""

    seconds = 0.0

    def add(self, seconds: float) -> None:
        self.seconds += seconds

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        began = time.thread_time()
        try:
            return function(argument)
        finally:
            self.seconds += time.thread_time() - began


class MeteredExecutor(LocalExecutor, ABC):
    """Runs rules in this process, and measures each job."""

    @abstractmethod
    def note_cost(self, context: RuleContext, seconds: float) -> None:
        """Takes the CPU time of a job, just before its result is delivered."""

    def _apply_inline(self, context: RuleContext) -> Result:
        began = time.thread_time()
        result = super()._apply_inline(context)
        self.note_cost(context, time.thread_time() - began)
        return result

    async def apply(self, context: RuleContext) -> Result:
        if context.rule.inline:
            return self._apply_inline(context)
        meter = _Meter()
        thread_meter.set(meter.add)  # Each job has a task, and so a context, of its own.
        result: Result = await stepwise(super().apply(context), meter.call)
        self.note_cost(context, meter.seconds)
        return result
