"""Works out what a rule has to do about a fact. The jobs wait in memory, and at a commit go onto the agenda."""

from __future__ import annotations

import math
import time
from collections import OrderedDict
from collections.abc import Collection

from ...core.infochunk import ROOT, Fact
from ...core.limits import Limits
from ...core.rule import ANY_HOST, LOCAL, Rule
from ...core.storage import Store
from ...core.work import (
    CHECK,
    CLOSER,
    DECLINE,
    DEFERRED,
    DOUBTED,
    HELD,
    LOCATE,
    NEVER,
    NEW,
    OUTDATED,
    PARTIAL,
    READY,
    REPLAY,
    RUN,
    SLEEPING,
    UNNEEDED,
    VOID,
    ApplicationRow,
    FactChange,
    Job,
    Pair,
    Task,
)
from .agenda import Agenda
from .demand import Demand
from .parents import Parents
from .rules import RuleIndex

_HOUR = 3600


def _host_of(rule: Rule) -> str:
    """Returns the rule's host, as far as it is known without the input."""
    if not rule.service:
        return LOCAL
    return rule.host if isinstance(rule.host, str) else ANY_HOST


def due_after(rule: Rule, asked: float) -> float:
    """Returns when the next refresh is due. That is a little early, so that a daily cron job finds it due daily."""
    every = rule.every or math.inf
    return asked + every * (0.98 if every >= _HOUR else 1)


def _wanted_since(row: ApplicationRow | None, refreshed: float) -> float:
    """Returns the time from before which no stored reply will do."""
    if row is None:
        return 0.0
    # The stored pages of a refresh that did not end are partly old, and do not form a true list.
    if len(row.baseline) > 1 and row.status != DOUBTED:
        return max(refreshed, row.started)
    return refreshed


class PendingJobs:
    def __init__(self, store: Store, index: RuleIndex, agenda: Agenda, parents: Parents) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._parents = parents
        self.limits = Limits()
        self.demand: Demand | None = None
        self.urgent: OrderedDict[Pair, Job] = OrderedDict()  # These must end before a commit.
        self.inline: OrderedDict[Pair, Job] = OrderedDict()  # These run at once, while there is time.
        # These become inline jobs once the entities are up to date.
        self.after_merging: OrderedDict[Pair, Job] = OrderedDict()
        self.paused = True  # While it is paused, nothing runs at once.
        self.deferred = False  # The agenda may have deferred tasks.
        self.due_by = 0.0  # A refresh that was due by this time belongs to the current run.
        self.next_due = 0.0  # No sleeping task is due earlier.

    def fact_changed(self, fact: Fact, change: FactChange, left: Collection[Rule] = ()) -> None:
        """Queues what follows from the change. The rules that are `left` will meet a new fact in their back-fill."""
        rules = self._index.taking(fact.type)
        if change == NEW:
            for rule in rules:
                if rule not in left:
                    self.offer(rule, fact, None)
        elif rules or change != CLOSER:
            rows = self._store.applications.all_of(fact.id)
            for rule in self._index.rules.values():
                if rule in rules or rule.id in rows:
                    self.review(rule, fact, rows.get(rule.id), late=change != CLOSER)

    def review(self, rule: Rule, fact: Fact, row: ApplicationRow | None, late: bool = True) -> None:
        """Compares what is stored of the application with the rule as it is now, and queues what is missing."""
        state = self._index.states[rule.id]
        if rule not in self._index.taking(fact.type):
            if row and row.version != VOID:
                self.urgent[fact.id, rule.id] = Job(
                    rule, fact, Task(fact.id, rule.id, LOCAL, 0), row, DECLINE
                )
        elif rule.growth is not None and fact.id == ROOT:
            return  # An observer runs only when it is due.
        elif (
            not row
            or row.version != state.version
            or row.status in (PARTIAL, OUTDATED, DOUBTED)
            or min(row.started, row.last_asked) < state.not_before
        ):
            self.offer(rule, fact, row, _wanted_since(row, state.not_before), late)
        elif late:
            self.sleep(rule, fact, row, row.asked or row.started, bool(state.precondition_reads))

    def offer(
        self, rule: Rule, fact: Fact, row: ApplicationRow | None, not_before: float = 0.0, late: bool = False
    ) -> None:
        """Queues the application, in memory if it can run at once and otherwise on the agenda."""
        state = READY if self.limits.admit(rule, fact) else HELD
        # A service that is edited, or comes late, tries stored responses first, where no host or budget holds it up.
        if row:
            replays = row.version != self._index.states[rule.id].version or row.status == OUTDATED
        else:
            replays = late
        host = LOCAL if replays else _host_of(rule)
        task = Task(fact.id, rule.id, host, fact.interest, 1.0, 0.0, 0, not_before, state)
        if (self.demand or rule.on_demand) and self.sets_aside(rule, fact, task, row):
            return
        focus = self._agenda.focus
        may_run = state == READY and not self.paused and (not focus or focus.covers(rule, fact.id))
        job = Job(rule, fact, task, row)
        if rule.overran:  # It has timed out before, so it waits behind the others.
            self._agenda.push(job.task._replace(host=LOCAL))
        elif rule.eager:
            self.urgent[fact.id, rule.id] = job
        elif may_run and (rule.inline or (replays and rule.replayable)):
            job.mode = RUN if rule.inline else REPLAY
            jobs = self.after_merging if rule.merged or rule.joins else self.inline
            jobs[job.pair] = job
        elif rule.merged or rule.joins:  # It is too early to test its precondition.
            self._agenda.push(job.task._replace(host=LOCAL))
        else:
            job.mode = CHECK
            self._queue(job)

    def sets_aside(
        self, rule: Rule, fact: Fact, task: Task, row: ApplicationRow | None, is_queued: bool = False
    ) -> bool:
        """Tells whether the task is not needed, and if so keeps it for when it is."""
        is_applied = row is not None and row.version != VOID
        if self.demand.needs(rule, fact, task, row) if self.demand else is_applied or not rule.on_demand:
            return False
        if rule.service or is_applied or not rule.on_demand:
            self._agenda.push(task._replace(state=UNNEEDED, due=0.0, attempts=0), replace=is_queued)
        elif is_queued:  # A crawl would otherwise keep such a task for each page.
            self._store.tasks.remove(fact.id, rule.id)
        if self.demand:
            self.demand.has_set_aside(task)
        return True

    def sleep(
        self, rule: Rule, fact: Fact, row: ApplicationRow | None, asked: float, check: bool = False
    ) -> None:
        """Queues the application for when its `every` has passed. With `check`, its precondition is tested now."""
        if (rule.every or check) and (fact.id, rule.id) not in self.urgent:
            due = due_after(rule, asked)
            host = _host_of(rule) if due != NEVER else LOCAL
            not_before = max(due, time.time())  # The last pages of a slow read may be younger than `due`.
            task = Task(fact.id, rule.id, host, fact.interest, not_before=not_before)
            if due > self.due_by:
                task = task._replace(due=due, state=SLEEPING)
            self._queue(Job(rule, fact, task, row, CHECK if check else LOCATE))
            self.next_due = min(self.next_due, due)

    def _queue(self, job: Job) -> None:
        if (job.mode == CHECK and job.rule.precondition) or (job.task.host == ANY_HOST and job.rule.host):
            self.urgent[job.pair] = job
        elif job.task.not_before and self._awaits_source(job):
            self._agenda.push(job.task._replace(state=HELD))
        elif job.task.due != NEVER:
            self._agenda.push(job.task)

    def _awaits_source(self, job: Job) -> bool:
        """Tells whether a refresh would be held as soon as it was taken, so that it need not be ready at all."""
        if self.paused or self.demand or self._agenda.focus:
            return False
        return job.task.state == READY and job.task.host != LOCAL and self._parents.holds(job.task, job.fact)

    def ask_again(self, job: Job, not_before: float, state: str = READY) -> None:
        """Puts an application that has just ended back onto the agenda."""
        host = _host_of(job.rule) if job.task.host == LOCAL else job.task.host
        task = Task(*job.pair, host, job.task.priority, job.task.boost, not_before=not_before, state=state)
        self._agenda.push(task)

    def invalidate(self, fact: Fact, rule_id: int) -> None:
        """Has a rule run again: after the other local work, or else when the fact returns or the rule is loaded."""
        row = self._store.applications.get(fact.id, rule_id)
        if row and row.version != VOID:
            outdated = row._replace(status=OUTDATED, cursor=None)
            self._store.applications.put(fact.id, rule_id, outdated, self._store.now())
        if waiting := self.after_merging.get((fact.id, rule_id)):
            waiting.previous = self._store.applications.get(fact.id, rule_id)
        elif fact.retired is None and self._index.rules.get(rule_id) in self._index.taking(fact.type):
            task = Task(fact.id, rule_id, LOCAL, fact.interest, state=DEFERRED)
            if not (self.demand and self.sets_aside(self._index.rules[rule_id], fact, task, row)):
                self._agenda.push(task)
                self.deferred = True

    def flush(self) -> None:
        """Moves the jobs that wait in memory onto the agenda."""
        for job in (*self.inline.values(), *self.after_merging.values()):
            if self._store.facts.get(job.fact.id).retired is None:
                self._agenda.push(job.task)
        self.inline.clear()
        self.after_merging.clear()
