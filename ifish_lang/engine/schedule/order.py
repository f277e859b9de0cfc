"""Orders the work of different services under a budget that the user has given.

Whole rows finish first: deeper work goes before shallower, and the services of one input keep in step.
Open-ended work has no rows to finish, so there interest decides, and how often a service finds something new.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ...core.infochunk import LOOKUP
from ...core.storage import Store
from ...core.work import OVERDUE, Task
from .lineage import is_open_ended
from .rules import RuleIndex

_SAMPLE_EVERY = 10  # One choice in so many goes to the service that has waited longest.
_TRIAL_RUNS = 5  # A service's yield counts once it has run so often.
_STAGES = 3  # A task that was passed over is taken to cost so many requests, with what follows from it.
# These are the classes of tasks. A higher one goes first.
_OTHER = 0
_FINITE = 1
_SAMPLED = 2


class BudgetOrder:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._store = store
        self._index = index
        self._choices = 0
        self._served: dict[int, int] = {}  # For each rule, the last choice that went to it.
        self._passed_over: Counter[int] = Counter()  # For each rule, the choices that it is owed.

    def chose(self, rule: int) -> None:
        self._choices += 1
        self._served[rule] = self._choices
        if self._passed_over.get(rule):
            self._passed_over[rule] -= 1

    def rank(self, task: Task) -> tuple[float, ...]:
        """Returns what sorts the task. The highest goes first."""
        fact = self._store.facts.get(task.fact)
        tally = self._index.states[task.rule].tally
        finds_nothing = tally["runs"] >= _TRIAL_RUNS and not (tally["fruitful"] or tally["confirmed"])
        if not (finds_nothing or is_open_ended(self._store.facts, fact)):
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

    def may_overtake(self, task: Task, waiting: Iterable[Task], requests_left: float) -> bool:
        """Tells whether the task may start before those at busy hosts. The budget must last to finish their rows."""
        own = self.rank(task)
        ahead = {other.rule for other in waiting if (rank := self.rank(other))[0] == _FINITE and rank > own}
        if ahead and _STAGES * (self._passed_over.total() + 1) > requests_left:
            return False
        self._passed_over.update(ahead)
        return True
