"""Limits a run to the work that some questions need, so that `get` starts nothing else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from ...core.rule import Rule
from ...core.storage import QueueHead, Store
from ...core.values import batches
from ...core.work import READY, SLEEPING, Task
from ..schedule.rules import RuleIndex

_READ_AT_ONCE = 200


class TasksInFocus:
    """Reads tasks by their facts, so that its cost does not depend on how much other work waits."""

    def __init__(
        self,
        store: Store,
        index: RuleIndex,
        is_asked: Callable[[Rule, int], bool],
        on_other: Callable[[Task], None],
    ) -> None:
        self._store = store
        self._index = index
        self._is_asked = is_asked
        self._on_other = on_other  # It is called for each new task that is not in focus.
        self._facts: dict[int, dict[int, None]] = defaultdict(dict)  # By rule, these may have a task.

    def covers(self, rule: Rule, fact: int) -> bool:
        return rule.eager or self._is_asked(rule, fact)

    def note(self, task: Task) -> None:
        if self.covers(self._index.rules[task.rule], task.fact):
            self._facts[task.rule][task.fact] = None
        else:
            self._on_other(task)

    def _tasks(self, rule: int) -> Iterator[Task]:
        """Yields the rule's tasks that are in focus, and forgets the facts that have none."""
        facts = self._facts[rule]
        if rule not in self._index.rules:
            return
        for some in batches(list(facts), _READ_AT_ONCE):
            tasks = {task.fact: task for task in self._store.tasks.of_facts(some) if task.rule == rule}
            for fact in some:
                if fact in tasks and self.covers(self._index.rules[rule], fact):
                    yield tasks[fact]
                else:
                    del facts[fact]

    def _all_tasks(self) -> Iterator[Task]:
        return (task for rule in list(self._facts) for task in self._tasks(rule))

    def best(self, rule: int, host: str, limit: int) -> list[Task]:
        found = []
        for task in self._tasks(rule):
            if task.state == READY and task.host == host:
                found.append(task)
                if len(found) == limit:
                    break
        return sorted(found, key=lambda task: -task.priority)

    def heads(self) -> list[QueueHead]:
        return [(task.rule, task.host, task.priority) for task in self._all_tasks() if task.state == READY]

    def next_due(self, retries: bool) -> float | None:
        sleeping = (task for task in self._all_tasks() if task.state == SLEEPING)
        return min((task.due for task in sleeping if bool(task.attempts) == retries), default=None)
