"""Has the scheduler look again at an application that has become needed."""

from __future__ import annotations

from ...core.infochunk import UNREACHED, Fact
from ...core.rule import Rule
from ...core.storage import Store
from ...core.work import READY, SLEEPING, UNNEEDED, Task
from ..schedule.scheduler import Scheduler


class Waking:
    def __init__(self, store: Store, scheduler: Scheduler) -> None:
        self._store = store
        self._scheduler = scheduler

    def wake(self, rules: list[Rule], fact: Fact) -> None:
        """Queues what the rules still have to do about the fact. What is done and not due stays as it is."""
        if fact.distance == UNREACHED:  # It is offered to the rules when it comes.
            return
        tasks = {task.rule: task for task in self._store.tasks.of_facts([fact.id])}
        for rule in rules:
            if (fact.id, rule.id) not in self._scheduler.running:
                self._wake(rule, fact, tasks.get(rule.id))

    def _wake(self, rule: Rule, fact: Fact, task: Task | None) -> None:
        pending = self._scheduler.pending
        agenda = self._scheduler.agenda
        row = self._store.applications.get(fact.id, rule.id)
        if task is None:
            pending.review(rule, fact, row, late=row is not None)
        elif task.state == UNNEEDED:
            self._store.tasks.remove(fact.id, rule.id)
            pending.offer(rule, fact, row, task.not_before)
        elif task.state == SLEEPING and not task.attempts:
            if task.due <= pending.due_by or (row and row.started < self._refreshed(rule)):
                self._store.tasks.remove(fact.id, rule.id)
                pending.review(rule, fact, row)
        else:
            if agenda.focus:
                agenda.focus.note(task)
            if task.state == READY:
                agenda.woke([(task.rule, task.host, task.priority)])
            pending.next_due = 0.0

    def _refreshed(self, rule: Rule) -> float:
        return self._scheduler.index.states[rule.id].not_before
