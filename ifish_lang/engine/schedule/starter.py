"""Starts jobs for waiting work, as far as the limits, the budget and a pause allow."""

from __future__ import annotations

import math
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from itertools import islice

from ...core.infochunk import Fact
from ...core.rule import LOCAL, Rule
from ...core.storage import Store
from ...core.work import (
    APPLY,
    CHECK,
    DECLINE,
    FAILED,
    HELD,
    LOCATE,
    RUN,
    ApplicationRow,
    Job,
    Pair,
    Result,
    Task,
)
from .agenda import Agenda
from .backfill import Backfill
from .budget import CrawlBudget
from .lineage import is_open_ended
from .parents import Parents
from .pending import PendingJobs, due_after
from .rules import RuleIndex

LOCAL_SLOTS = 64
_PURE_JOBS_AT_ONCE = 400
_SHARE_OF_BUDGET = 6  # At most one in so many of the requests that are left may be under way.


def _is_next_round(rule: Rule, row: ApplicationRow, task: Task) -> bool:
    """Tells whether a failed application has come due again, and is not just being retried where it stopped."""
    return bool(rule.every and row.status == FAILED and task.not_before >= due_after(rule, row.started))


class Starter:
    def __init__(
        self,
        store: Store,
        index: RuleIndex,
        agenda: Agenda,
        pending: PendingJobs,
        parents: Parents,
        backfill: Backfill,
        on_work: Callable[[], None],
    ) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._pending = pending
        self._parents = parents
        self._backfill = backfill
        self._on_work = on_work
        self.running: dict[Pair, Job] = {}
        self.jobs: deque[Job] = deque()  # These count as running, and the executor has still to get them.
        self.crawl_budget = CrawlBudget()
        self.allowance: float = 0  # So many more applications may start.
        self.last_fact_before = 0  # This was the newest fact when the rules were last put in force.
        self.dropped = 0  # So many tasks were dropped from full frontiers.

    def has_slot(self) -> bool:
        return len(self.running) - self._agenda.uncounted < LOCAL_SLOTS + self._pending.limits.concurrency

    def start_pending(self, jobs: OrderedDict[Pair, Job]) -> Job | None:
        """Starts the first of the jobs that wait in memory, as far as it is still to run."""
        while jobs:
            _, job = jobs.popitem(last=False)
            if self._is_to_run(job):
                return self._start(job)
        return None

    def with_pure_jobs(self, first: Job, deadline: float) -> Iterator[Job]:
        """Yields the job of a pure rule and those that wait right behind it, for as long as the turn lasts."""
        yield first
        waiting = self._pending.inline
        for job in list(islice(waiting.values(), _PURE_JOBS_AT_ONCE)):
            if not job.rule.is_pure or time.monotonic() >= deadline:
                return
            del waiting[job.pair]
            if self._is_to_run(job):
                yield self._start(job)

    def _is_to_run(self, job: Job) -> bool:
        """Brings a job that waited in memory up to date, and tells whether it is still to be started."""
        job.fact = self._store.facts.get(job.pair[0])
        if job.fact.retired is not None or job.pair in self.running:
            return False
        return not self._pending.demand or self._is_still_needed(job)

    def _is_still_needed(self, job: Job) -> bool:
        """Tells whether a job that waited in memory is needed. One that would apply no rule always is."""
        if job.mode in (CHECK, LOCATE, DECLINE):
            return True
        return not self._pending.sets_aside(job.rule, job.fact, job.task, job.previous)

    def _start(self, job: Job) -> Job:
        state = self._index.states[job.rule.id]
        job.version = state.version
        job.started = self._store.now()
        if job.mode not in (CHECK, LOCATE) and state.not_before > job.task.not_before:
            job.task = job.task._replace(not_before=state.not_before)
        self.running[job.pair] = job
        return job

    def start_requests(self) -> bool:
        """Starts as many tasks of services as the limits allow, and tells whether there were any."""
        agenda = self._agenda
        now = time.time()
        concurrency = self._pending.limits.concurrency
        for rule, dropped in agenda.trim():
            self.dropped += dropped
            self._index.states[rule].tally["dropped"] += dropped
        under_way = agenda.running.total() - agenda.running[LOCAL]
        left = agenda.gate.requests_left if agenda.gate else math.inf
        # Towards the end of a budget few start together, so that few rows are left half done.
        free = min(concurrency, max(1, left / _SHARE_OF_BUDGET)) - under_way
        if free <= 0 or (self._index.holding and (self._pending.inline or agenda.holds_requests(now))):
            return False
        if not agenda.focus and any(map(self._is_listing_refreshes, self._backfill.behind())):
            return False
        # While others wait, no host gets more than half of the slots: it might stall with them.
        share = max(1, concurrency // 2) if agenda.has_several_hosts() else concurrency
        while len(self.jobs) < free and self.allowance > 0 and not self.crawl_budget.is_booked:
            if not (tasks := agenda.take(now, local=False, share=share)):
                break
            for task in tasks:
                if self.allowance > 0:
                    self.start_task(task)
                else:
                    agenda.release(task)
        return bool(self.jobs)

    def _is_listing_refreshes(self, rule: int) -> bool:
        """Tells whether a refresh is still listing the rule's tasks. Until then it is unknown which must wait."""
        return self._index.rules[rule].service and self._index.states[rule].not_before > 0

    def start_task(self, task: Task) -> None:
        """Adds a job for a task that was taken from the agenda, or else drops the task or puts it back."""
        rule = self._index.rules[task.rule]
        fact = self._store.facts.get(task.fact)
        running = self.running.get(task[:2])
        if running and running.queued:
            # Its fact went and came back. In the queue of the running job, it is not taken twice.
            self._agenda.push(task._replace(host=running.task.host), replace=True)
        elif running or fact.retired is not None or rule not in self._index.taking(fact.type):
            self._store.tasks.remove(fact.id, rule.id)
        elif (self._pending.demand or rule.on_demand) and self._sets_aside(rule, fact, task):
            self._parents.ended([fact.id])
            self._on_work()  # The demand may now choose another task.
        elif not self._pending.limits.admit(rule, fact):
            self._agenda.push(task._replace(state=HELD, due=0.0), replace=True)
        elif self._start_admitted(rule, fact, task):
            return
        else:
            self._agenda.push(task._replace(state=HELD), replace=True)
        self._agenda.release(task)

    def _sets_aside(self, rule: Rule, fact: Fact, task: Task) -> bool:
        row = self._store.applications.get(fact.id, rule.id)
        return self._pending.sets_aside(rule, fact, task, row, is_queued=True)

    def _start_admitted(self, rule: Rule, fact: Fact, task: Task) -> bool:
        """Starts the task, or returns False if it must wait for the default budget or for its source's refresh."""
        is_request = rule.service and task.host != LOCAL
        if is_request and task.not_before and not self._agenda.focus and self._parents.holds(task, fact):
            return False
        row = self._store.applications.get(fact.id, rule.id)
        budget = self.crawl_budget
        is_guarded = (
            is_request and not row and budget.size < math.inf and is_open_ended(self._store.facts, fact)
        )
        if is_guarded and budget.is_spent:
            budget.has_held_work = True
            return False
        if row and (row.started < self._index.states[rule.id].not_before or _is_next_round(rule, row, task)):
            row = row._replace(cursor=None)  # A refresh starts at the first page.
        self.allowance -= 1
        # A task at a host has passed its precondition, and only what that read can have changed since.
        is_plain = not (
            row or rule.merged or self._store.reads.kinds or fact.type in self._index.types.documents
        )
        is_checked = task.host != LOCAL and fact.id > self.last_fact_before and is_plain
        job = self._start(Job(rule, fact, task, row, APPLY if is_checked else RUN, queued=True))
        self.jobs.append(job)
        if is_guarded:
            budget.start(job)
        return True

    def release(self, job: Job, result: Result | None = None) -> None:
        """Frees the slot of a job that has ended, in whatever way."""
        self.crawl_budget.end(job, result)
        if job.rule.service and job.task.not_before:
            self._parents.ended([job.fact.id])
        del self.running[job.pair]
        if job.queued:
            self._agenda.release(job.task)
