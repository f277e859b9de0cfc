"""Hands out jobs: first what follows from the last results, then back-fill, local work, and requests."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...core.infochunk import ROOT
from ...core.limits import PATIENCE, Limits
from ...core.rule import Rule
from ...core.storage import Store
from ...core.types import Types
from ...core.work import (
    FAILED,
    HELD,
    PARTIAL,
    READY,
    Changes,
    Ended,
    Job,
    Pair,
    Result,
)
from .agenda import FILLING_SECONDS, Agenda
from .backfill import Backfill
from .followups import FollowUps
from .observers import Observers
from .parents import Parents
from .pending import PendingJobs
from .reads import Reads
from .refreshes import Refreshes
from .retries import Retries
from .rules import RuleIndex
from .starter import LOCAL_SLOTS, Starter

_TOGETHER_SECONDS = 0.25  # The tasks of one batch come due again within this time.
_BACKFILL_IN_FOCUS = 2000  # A run with a focus leaves the back-fill of more facts to a later run.
_LEAST_ROUNDS = 10  # Rules may run again so often, however low --max-steps is.
_IDLE_ROUNDS = "idle observers keep feeding each other"
_READING_ROUNDS = "rules that read each other's findings keep changing them"


class Scheduler:
    """Decides what runs next. Its parts `refreshes`, `retries` and `observers` take the orders for those."""

    def __init__(self, store: Store, notice: Callable[[str], None]) -> None:
        self._store = store
        self._notice = notice
        self.index = RuleIndex(store)
        self.agenda = Agenda(store, self.index)
        self._parents = Parents(store, self.index)
        self.pending = PendingJobs(store, self.index, self.agenda, self._parents)
        self._backfill = Backfill(store, self.index)
        self._starter = Starter(
            store, self.index, self.agenda, self.pending, self._parents, self._backfill, self._expect_work
        )
        self.running = self._starter.running
        self.crawl_budget = self._starter.crawl_budget
        self.refreshes = Refreshes(store, self.index, self.agenda, self.pending, self._expect_work)
        self.retries = Retries(store, self.index, self.agenda, self.pending, self.running)
        self.observers = Observers(store, self.index, self.agenda, self.pending, self.running)
        self._follow_ups = FollowUps(store, self.index, self.agenda, self.pending, notice)
        self._reads = Reads(store)
        self._outdated_running: set[Pair] = set()  # They must run again when they end.
        self._ended: list[Job] = []  # These hold their responses until the rules that follow have run.
        self._rounds: Counter[str] = Counter()  # It counts the rounds since anything came from outside.
        self._is_unsettled = False  # The recorder has still to retire facts, or to merge records.
        self._merges_later = False  # It has only to merge records, and puts that off.
        self._are_rows_merged = True  # Joins and rules with `merged` would see what is true now.
        self._may_have_more = False  # The next turn should begin at once.
        self.idle = False
        self.latest: Job | None = None  # This is the application that ended last.

    # The runtime calls the following methods.

    def register(self, rules: Iterable[Rule], types: Types, settings: Mapping[str, str]) -> list[Job]:
        """Puts the rules in force. Returns the running jobs of those that changed, for the caller to cancel."""
        self.flush()
        self.index.replace(rules, types, settings)
        changed = {key for key, _ in settings.items() ^ self._reads.settings.items()}
        self._reads.changed(changed)
        for job in self.running.values():
            if changed & self.index.states[job.rule.id].precondition_reads.keys():
                self._outdated_running.add(job.pair)
        self._reads.settings = settings
        self._backfill.restart()
        self._starter.last_fact_before = self._store.facts.last_id
        for rule in self.index.rules.values():
            if rule.eager:
                self.pending.review(
                    rule, self._store.facts.get(ROOT), self._store.applications.get(ROOT, rule.id)
                )
        outdated = [
            job
            for job in self.running.values()
            if job.rule.id not in self.index.rules or job.version != self.index.states[job.rule.id].version
        ]
        for job in outdated:
            self._release(job)
        return outdated

    @property
    def limits(self) -> Limits:
        return self.pending.limits

    def set_limits(self, limits: Limits) -> None:
        self.pending.limits = limits
        self.pending.deferred = True
        self.idle = False
        self.agenda.has_budget = limits.has_own_budget
        self.crawl_budget.size = math.inf if limits.crawl_budget is None else limits.crawl_budget
        self.crawl_budget.has_held_work = False
        self._parents.forget()
        for rule in self.index.rules.values():
            self._store.tasks.release(rule, limits)
        self.agenda.load()

    def _expect_work(self) -> None:
        self.idle = False
        self._may_have_more = True

    def end(self) -> None:
        """Ends the run. The tasks of the jobs that are abandoned stay on the agenda."""
        self.allow(0)
        for job in list(self.running.values()):
            self._release(job)

    def allow(self, applications: float) -> None:
        """Lets so many more applications start. Any finite number pauses the fish."""
        self._starter.allowance = applications
        self.pending.paused = applications < math.inf
        self.idle = False
        self.pending.flush()

    @property
    def allowance(self) -> float:
        return self._starter.allowance

    @property
    def dropped(self) -> int:
        return self._starter.dropped

    def note_reads(self, job: Job, result: Result) -> None:
        """Saves what a rule has read in work that was done outside the loop."""
        self._reads.save(job, result, self.index.states[job.rule.id])

    def reset_round_counts(self) -> None:
        """Notes that something has come from outside, so that rules which feed each other may go on."""
        self._rounds.clear()
        self._may_have_more = True

    @property
    def has_nothing_to_do(self) -> bool:
        """Tells whether all work is done that can, or may, be done for now."""
        return self.idle or (self.pending.paused and not (self.running or self._may_have_more))

    @property
    def settled_until(self) -> float:
        """Returns the time before which local rules have seen all that was fetched."""
        if self.pending.inline or self.pending.deferred or self.agenda.has_local_work():
            return 0.0
        return min((job.started for job in self.running.values()), default=time.time())

    # The loop calls the following methods.

    @property
    def is_busy(self) -> bool:
        return self._may_have_more or bool(self.running)

    def take_urgent(self) -> Iterable[Job] | None:
        job = self._starter.start_pending(self.pending.urgent)
        return [job] if job else None

    def take(self, deadline: float) -> Iterable[Job] | None:
        self.idle = False
        while True:
            if self._starter.jobs:
                return [self._starter.jobs.popleft()]
            if job := self._starter.start_pending(self.pending.urgent):
                return [job]
            self._may_have_more = time.monotonic() >= deadline
            if self._may_have_more:
                break
            if self._starter.has_slot() and (job := self._starter.start_pending(self.pending.inline)):
                return self._starter.with_pure_jobs(job, deadline) if job.rule.is_pure else [job]
            self._ended.clear()
            if self.pending.inline or not self._find_local_work():
                break
        if self._is_unsettled:
            may_ask = self._merges_later and not self.index.has_service_on_entities
            return self.take(deadline) if may_ask and self._starter.start_requests() else None
        if self._starter.start_requests() or (not self._may_have_more and self._find_last_work()):
            return self.take(deadline)
        return None

    def _find_local_work(self) -> bool:
        """Moves on the next piece of work that needs no request, and tells whether there was any."""
        pending = self.pending
        if pending.after_merging and self._are_rows_merged:
            pending.inline, pending.after_merging = pending.after_merging, pending.inline
            return True
        if not pending.after_merging and self._review_next_facts():
            return True
        now = time.time()
        if now >= self.pending.next_due:
            next_retry = self.retries.wake_due(now)
            next_refresh = self.refreshes.wake_due(now)
            self.pending.next_due = min(next_retry, next_refresh)
        if self._queue_observers(idle=False):
            return True
        if not self._are_rows_merged and self.index.has_merged_rules:
            return False  # A new record would be taken for a whole entity.
        if self._starter.allowance > 0 and (tasks := self.agenda.take(now, local=True, share=LOCAL_SLOTS)):
            self._starter.start_task(tasks[0])
            return True
        if self.pending.deferred and not self._is_unsettled:
            self.pending.deferred = False
            endless = self._is_endless(_READING_ROUNDS)
            self.agenda.woke(self._store.tasks.wake_deferred(HELD if endless else READY))
            return True
        if (
            pending.demand
            and self._starter.allowance > 0
            and not self._is_unsettled
            and pending.demand.find_work()
        ):
            return True
        if not (self._is_unsettled or self.agenda.has_local_work()):
            self.agenda.woke(self._parents.release())
        return self._queue_observers(idle=False)  # Some were waiting for the local work.

    def review_at_once_rules(self) -> None:
        """Ends the back-fill of the rules with `at_once`, so that their work is on the agenda."""
        self._backfill.restart()
        rules = {rule.id for rule in self.index.rules.values() if rule.at_once}
        while self._review_next_facts(rules):
            pass

    def _review_next_facts(self, among: set[int] | None = None) -> bool:
        """Moves the back-fill on, and tells whether it had anything left."""
        step = self._backfill.take(_BACKFILL_IN_FOCUS if self.agenda.focus else math.inf, among)
        if step is None:
            return False
        rule, rows = step
        for fact, row in rows.items():
            # A row that waited for its turn behind others would be stale once that job has ended.
            if len(rows) == 1 or (fact, rule.id) not in self.running:
                self.pending.review(rule, self._store.facts.get(fact), row)
        return True

    def _is_endless(self, rounds: str) -> bool:
        """Counts a round, and tells whether rules have fed each other for more rounds than --max-steps allows."""
        if not self.running:
            self._rounds[rounds] += 1
        endless = self._rounds[rounds] > max(_LEAST_ROUNDS, self.limits.max_steps or math.inf)
        if endless:
            self._notice(f"{rounds}; they are held at --max-steps")
        return endless

    def _queue_observers(self, idle: bool) -> bool:
        if not self.index.observers or self._is_unsettled or self.pending.deferred:
            return False
        return self.observers.queue_due(idle)

    def _find_last_work(self) -> bool:
        """Lets short batches go once nothing could fill them soon, and after that runs the idle observers."""
        now = time.time()
        may_fill = (
            self.running
            or self.agenda.next_opening() - now < FILLING_SECONDS
            or self.pending.next_due - now < _TOGETHER_SECONDS
        )
        if (self.pending.paused or not may_fill) and self.agenda.let_short_batches_go(self.pending.demand):
            return True
        return not self.agenda.is_filling and self._find_idle_work()

    def _find_idle_work(self) -> bool:
        if self.running or self.pending.paused:
            return False
        next_work = min(self.agenda.next_opening(), self.retries.next_due())
        if next_work - time.time() <= PATIENCE:
            return False
        rounds = self._rounds[_IDLE_ROUNDS]
        if rounds < (self.limits.max_steps or math.inf) and self._queue_observers(idle=True):
            self._rounds[_IDLE_ROUNDS] += 1
            return True
        if rounds and rounds == self.limits.max_steps:
            self._notice(f"{_IDLE_ROUNDS}; they are held at --max-steps")
        else:
            self._rounds.clear()
        self.idle = True
        self.refreshes.note_idle()
        return False

    def finish(self, results: Sequence[Ended]) -> None:
        for job, result in results:
            self._finish(job, result)

    def _finish(self, job: Job, result: Result) -> None:
        pair = job.pair
        fact = self._store.facts.get(job.fact.id)
        self._backfill.forget(*pair)
        has_read = result.reads or result.precondition_reads
        if has_read and self._reads.save(job, result, self.index.states[job.rule.id]):
            self._outdated_running.add(pair)
        runs_again = pair in self._outdated_running
        if result.status != PARTIAL:
            self._release(job, result)
            if fact.retired is None and self._follow_ups.follow_up(job, result, fact):
                self.latest = job
                if job.response:
                    self._ended.append(job)
                # A reply comes from outside, so the rounds until now were no endless loop.
                if result.requests and result.status != FAILED:
                    self._rounds.clear()
                elif result.responses and result.status != FAILED:
                    del self._rounds[_IDLE_ROUNDS]
        if self.pending.demand:
            self.pending.demand.finish(job, result)
        if runs_again:
            self.pending.invalidate(fact, job.rule.id)

    def _release(self, job: Job, result: Result | None = None) -> None:
        self._starter.release(job, result)
        self._outdated_running.discard(job.pair)

    def update(self, changes: Changes) -> None:
        facts = self._store.facts
        self._is_unsettled = changes.unsettled
        self._merges_later = changes.merges_later
        self._are_rows_merged = changes.spares_rules or not changes.unsettled
        if self.pending.demand:
            self.pending.demand.update(changes)
        for type_name, retired in changes.retired.items():
            if self.index.taking(type_name):
                self._store.tasks.remove_facts(retired)
                self._parents.retired(retired)
        if changes.interests:
            self.agenda.reprioritize(changes.interests)
        for observer, counts in changes.by_observers:
            self.observers.ignore_own_changes(observer, counts)
        if changes.keys or changes.outdated:
            self._invalidate(changes)
        left = () if self.pending.demand else self._backfill.take_over(changes.facts)
        for fact_id, change in changes.facts.items():
            self.pending.fact_changed(facts.get(fact_id), change, left)

    def _invalidate(self, changes: Changes) -> None:
        if self.running:
            self._reads.changed(changes.keys)
        pairs = self._store.reads.pop_readers(changes.keys)
        for fact_id, rule_id in changes.outdated:
            rules = self.index.taking(self._store.facts.get(fact_id).type)
            pairs.update((fact_id, rule.id) for rule in rules if rule_id in (None, rule.id))
        for pair in sorted(pairs):
            if pair in self.running:
                self._outdated_running.add(pair)
            self._backfill.forget(*pair)
            self.pending.invalidate(self._store.facts.get(pair[0]), pair[1])

    def delay(self) -> float:
        if self._may_have_more:
            return 0.0
        opening = self.agenda.next_opening() if self._starter.allowance > 0 else math.inf
        return min(opening, self.pending.next_due) - time.time()

    def flush(self) -> None:
        if self.pending.inline or self.pending.after_merging:
            self._may_have_more = True
        self.pending.flush()
        for job in self.running.values():
            if not job.queued:
                job.queued = True
                self.agenda.adopt(job.task)
        self.agenda.catch_up()
        if self.pending.demand:
            self.pending.demand.flush()
        self._reads.forget_before(min((job.started for job in self.running.values()), default=math.inf))
