"""Runs observers when they are due: when what they watch has grown, or has changed and the fish is idle."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Mapping

from ...core.infochunk import ROOT
from ...core.rule import LOCAL, Rule
from ...core.storage import Store
from ...core.work import READY, RUN, Job, Pair, Task
from .agenda import Agenda
from .pending import PendingJobs
from .rules import RuleIndex

_MOST_AT_ONCE = 10_000  # So many tasks of one rule are made urgent in one round.


class Observers:
    """Keeps a mark for each observer: how many changes of its types there had been when it last ran."""

    def __init__(
        self,
        store: Store,
        index: RuleIndex,
        agenda: Agenda,
        pending: PendingJobs,
        running: Mapping[Pair, Job],
    ) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._pending = pending
        self._running = running

    def queue_due(self, idle: bool) -> bool:
        """Queues the observers that are due, and tells whether there were any."""
        store = self._store
        due = [rule for rule in self._index.observers if self._mark_if_due(rule, idle)]
        for rule in due:
            if rule.inputs == ():
                self._pending.offer(rule, store.facts.get(ROOT), store.applications.get(ROOT, rule.id))
        return bool(due)

    def queue_at_once_rules(self) -> bool:
        """Makes the work of the rules with `at_once` urgent, observers last. Tells whether there was any."""
        store = self._store
        rules = [rule for rule in self._index.rules.values() if rule.at_once]
        store.tasks.wake_deferred(READY)
        tasks = [task for rule in rules for task in store.tasks.best(rule.id, LOCAL, _MOST_AT_ONCE)]
        if not tasks and (observer := self._mark_first_changed(rules)):
            tasks = [Task(ROOT, observer.id, LOCAL, 0)]
        for task in tasks:
            rule = self._index.rules[task.rule]
            fact = store.facts.get(task.fact)
            store.tasks.remove(fact.id, rule.id)
            if rule in self._index.taking(fact.type):
                row = store.applications.get(fact.id, rule.id)
                self._pending.urgent[fact.id, rule.id] = Job(rule, fact, task, row, RUN)
        return bool(tasks)

    def ignore_own_changes(self, rule: Rule, changes: Counter[str]) -> None:
        """Keeps the facts that an observer has itself added or retired from making it due again."""
        if rule.growth is not None:
            self._index.states[rule.id].mark += self._index.watched(rule, changes)

    def _mark_if_due(self, rule: Rule, idle: bool) -> bool:
        """Tells whether the observer is due. If so, marks it as run, and starts its back-fill if it has an input."""
        growth = rule.growth or 0.0
        if not (idle or growth):
            return False
        state = self._index.states[rule.id]
        count = self._index.watched(rule, self._store.facts.changes)
        if count <= state.mark or count < state.mark * (1 + growth):
            return False
        if rule.hold and self._agenda.holds_requests(time.time(), observers=False):
            return False  # Otherwise a rating by the old model could be saved after those by the new one.
        if self._must_wait(rule):
            return False
        has_run = state.mark >= 0
        state.mark = count
        if rule.inputs != () and has_run:  # Its first round is the back-fill that every new rule gets.
            state.not_before = self._store.now()
            self._store.rules.rescan(state)
        return True

    def _must_wait(self, observer: Rule) -> bool:
        """Tells whether the observer itself, or local work on what it watches, is still under way."""
        rules = self._index.rules
        busy = {job.rule.id for job in self._running.values()}
        busy.update(rule_id for rule_id in rules if self._agenda.queue(rule_id, LOCAL).busy)
        if observer.id in busy:
            return True
        return any(self._feeds(rules[rule_id], observer) for rule_id in busy if rule_id in rules)

    def _feeds(self, rule: Rule, observer: Rule) -> bool:
        """Tells whether the rule does local work on a type that the observer watches, as an interest rule does."""
        if rule.service or rule.growth is not None:
            return False
        types = self._index.types_taken(rule)
        return types is None or any(self._index.watches(observer, name) for name in types)

    def _mark_first_changed(self, rules: Iterable[Rule]) -> Rule | None:
        """Returns the first of the rules that is an observer and has missed a change, and marks it as run."""
        for rule in rules:
            if rule.growth is not None and rule.inputs == ():
                state = self._index.states[rule.id]
                count = self._index.watched(rule, self._store.facts.changes)
                if count > state.mark:
                    state.mark = count
                    return rule
        return None
