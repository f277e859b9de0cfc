"""Orders the work of different services under a budget that the user has given.

Whole rows finish first: deeper work goes before shallower, and the services of one input keep in step.
Open-ended work has no rows to finish, so there interest decides, and how often a service finds something new.
"""

from __future__ import annotations

import math
import time

from ...core.infochunk import LOOKUP
from ...core.storage import Store
from ...core.work import OVERDUE, Task
from .lineage import is_open_ended
from .rules import RuleIndex

_SAMPLE_EVERY = 10  # One choice in so many goes to the service that has waited longest.
_TRIAL_RUNS = 5  # A service's yield counts once it has run so often.
_STAGES = 4  # The tasks that wait are taken to cost so many requests each, with what follows from them.
_OTHER, _FINITE, _SAMPLED = range(3)


class BudgetOrder:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._store = store
        self._index = index
        self._choices = 0
        self._served: dict[int, int] = {}  # For each rule, the last choice that went to it.
        self._ready = 0
        self._counted_at = -math.inf

    def chose(self, rule: int) -> None:
        self._choices += 1
        self._served[rule] = self._choices

    def rank(self, task: Task) -> tuple[float, ...]:
        """Returns what sorts the task. The highest goes first."""
        fact = self._store.facts.get(task.fact)
        tally = self._index.states[task.rule].tally
        is_barren = tally["runs"] >= _TRIAL_RUNS and not (tally["fruitful"] or tally["confirmed"])
        if not (is_barren or is_open_ended(self._store.facts, fact)):
            return (
                _FINITE,
                task.priority // OVERDUE,
                fact.distance // LOOKUP,
                task.priority,
                -fact.id,
                -task.rule,
            )
        weight = (tally["fruitful"] + 1) / (tally["runs"] + 1) if tally["runs"] >= _TRIAL_RUNS else 1.0
        served = self._served.get(task.rule, 0)
        is_sampling = self._choices % _SAMPLE_EVERY == _SAMPLE_EVERY - 1
        if is_sampling and weight < 1 and self._choices - served >= _SAMPLE_EVERY - 1:
            return _SAMPLED, -served
        return _OTHER, task.priority * min(1.0, weight), -task.rule

    def is_ahead(self, task: Task, other: Task) -> bool:
        """Tells whether the task is part of a row that is to be finished before the other starts."""
        rank = self.rank(task)
        return rank[0] == _FINITE and rank > self.rank(other)

    def is_scarce(self, requests_left: float) -> bool:
        """Tells whether the budget may not last for the work that waits."""
        if requests_left < math.inf and time.monotonic() > self._counted_at + 1:
            self._ready = self._store.tasks.count_ready()
            self._counted_at = time.monotonic()
        return requests_left < _STAGES * self._ready
