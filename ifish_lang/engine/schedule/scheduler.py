"""Hands out jobs: first what follows from the last results, then back-fill, local work, and requests."""

from __future__ import annotations

import math
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from ...core.infochunk import ROOT, Fact
from ...core.limits import PATIENCE, Limits
from ...core.rule import LOCAL, Rule
from ...core.storage import Store
from ...core.types import Types
from ...core.work import (
    APPLY,
    CHECK,
    DECLINE,
    FAILED,
    HELD,
    LOCATE,
    PARTIAL,
    READY,
    RUN,
    ApplicationRow,
    Changes,
    Ended,
    Job,
    Pair,
    Result,
    Task,
)
from .agenda import FILLING_SECONDS, Agenda
from .backfill import Backfill
from .budget import CrawlBudget
from .followups import FollowUps
from .lineage import is_open_ended
from .observers import Observers
from .parents import Parents
from .pending import PendingJobs, due_after
from .reads import Reads
from .refreshes import Refreshes
from .retries import Retries
from .rules import RuleIndex

_LOCAL_SLOTS = 64
_PURE_JOBS_AT_ONCE = 400
_TOGETHER_SECONDS = 0.25  # The tasks of one batch come due again within this time.
_SHARE_OF_BUDGET = 6  # At most one in so many of the requests that are left may be under way.
_BACKFILL_IN_FOCUS = 2000  # A run with a focus leaves the back-fill of more facts to a later run.
_LEAST_ROUNDS = 10  # Rules may run again so often, however low --max-steps is.
_IDLE_ROUNDS = "idle observers keep feeding each other"
_READING_ROUNDS = "rules that read each other's findings keep changing them"


def _is_next_round(rule: Rule, row: ApplicationRow, task: Task) -> bool:
    """Tells whether a failed application has come due again, and is not just being retried where it stopped."""
    return bool(rule.every and row.status == FAILED and task.not_before >= due_after(rule, row.started))


class Scheduler:
    """Decides what runs next. Its parts `refreshes`, `retries` and `observers` take the orders for those."""

    def __init__(self, store: Store, notice: Callable[[str], None]) -> None:
        self._store = store
        self._notice = notice
        self.index = RuleIndex(store)
        self.agenda = Agenda(store, self.index)
        self.running: dict[Pair, Job] = {}
        self._parents = Parents(store, self.index)
        self.pending = PendingJobs(store, self.index, self.agenda, self._parents)
        self.refreshes = Refreshes(store, self.index, self.agenda, self.pending, self._expect_work)
        self.retries = Retries(store, self.index, self.agenda, self.pending, self.running)
        self.observers = Observers(store, self.index, self.agenda, self.pending, self.running)
        self.crawl_budget = CrawlBudget()
        self._follow_ups = FollowUps(store, self.index, self.agenda, self.pending, notice)
        self._backfill = Backfill(store, self.index)
        self._reads = Reads(store)
        self._outdated_running: set[Pair] = set()  # They must run again when they end.
        self._starting: deque[Job] = deque()
        self._ended: list[Job] = []  # These hold their responses until the rules that follow have run.
        self._rounds: Counter[str] = Counter()  # It counts the rounds since anything came from outside.
        self._is_unsettled = False  # The recorder has still to retire facts, or to merge records.
        self._merges_later = False  # It has only to merge records, and puts that off.
        self._are_rows_merged = True  # Joins and rules with `merged` would see what is true now.
        self._may_have_more = False  # The next turn should begin at once.
        self._allowance: float = 0
        self._last_fact_before = 0  # This was the newest fact when the rules were last put in force.
        self.idle = False
        self.dropped = 0  # So many tasks were dropped from full frontiers.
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
        self._last_fact_before = self._store.facts.last_id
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
        self._allowance = applications
        self.pending.paused = applications < math.inf
        self.idle = False
        self.pending.flush()

    @property
    def allowance(self) -> float:
        return self._allowance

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
        job = self._take_pending(self.pending.urgent)
        return [job] if job else None

    def take(self, deadline: float) -> Iterable[Job] | None:
        self.idle = False
        while True:
            if self._starting:
                return [self._starting.popleft()]
            if job := self._take_pending(self.pending.urgent):
                return [job]
            self._may_have_more = time.monotonic() >= deadline
            if self._may_have_more:
                break
            if self._has_slot() and (job := self._take_pending(self.pending.inline)):
                return self._with_pure_jobs(job, deadline) if job.rule.is_pure else [job]
            self._ended.clear()
            if self.pending.inline or not self._find_local_work():
                break
        if self._is_unsettled:
            may_ask = self._merges_later and not self.index.has_service_on_entities
            return self.take(deadline) if may_ask and self._find_requests() else None
        if self._find_requests() or (not self._may_have_more and self._find_last_work()):
            return self.take(deadline)
        return None

    def _has_slot(self) -> bool:
        return len(self.running) - self.agenda.uncounted < _LOCAL_SLOTS + self.limits.concurrency

    def _with_pure_jobs(self, first: Job, deadline: float) -> Iterator[Job]:
        """Yields the job of a pure rule and those that wait right behind it, for as long as the turn lasts."""
        yield first
        waiting = self.pending.inline
        for job in list(islice(waiting.values(), _PURE_JOBS_AT_ONCE)):
            if not job.rule.is_pure or time.monotonic() >= deadline:
                return
            del waiting[job.pair]
            if self._is_to_run(job):
                yield self._start(job)

    def _take_pending(self, jobs: OrderedDict[Pair, Job]) -> Job | None:
        while jobs:
            _, job = jobs.popitem(last=False)
            if self._is_to_run(job):
                return self._start(job)
        return None

    def _is_to_run(self, job: Job) -> bool:
        """Brings a job that waited in memory up to date, and tells whether it is still to be started."""
        job.fact = self._store.facts.get(job.pair[0])
        if job.fact.retired is not None or job.pair in self.running:
            return False
        return not self.pending.demand or self._is_still_needed(job)

    def _is_still_needed(self, job: Job) -> bool:
        """Tells whether a job that waited in memory is needed. One that would apply no rule always is."""
        if job.mode in (CHECK, LOCATE, DECLINE):
            return True
        return not self.pending.sets_aside(job.rule, job.fact, job.task, job.previous)

    def _start(self, job: Job) -> Job:
        state = self.index.states[job.rule.id]
        job.version = state.version
        job.started = self._store.now()
        if job.mode not in (CHECK, LOCATE) and state.not_before > job.task.not_before:
            job.task = job.task._replace(not_before=state.not_before)
        self.running[job.pair] = job
        return job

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
        if self._allowance > 0 and (tasks := self.agenda.take(now, local=True, share=_LOCAL_SLOTS)):
            self._start_task(tasks[0])
            return True
        if self.pending.deferred and not self._is_unsettled:
            self.pending.deferred = False
            endless = self._is_endless(_READING_ROUNDS)
            self.agenda.woke(self._store.tasks.wake_deferred(HELD if endless else READY))
            return True
        if pending.demand and self._allowance > 0 and not self._is_unsettled and pending.demand.find_work():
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

    def _find_requests(self) -> bool:
        """Starts as many tasks of services as the limits allow, and tells whether there were any."""
        agenda = self.agenda
        now = time.time()
        concurrency = self.limits.concurrency
        for rule, dropped in agenda.trim():
            self.dropped += dropped
            self.index.states[rule].tally["dropped"] += dropped
        under_way = agenda.running.total() - agenda.running[LOCAL]
        left = agenda.gate.requests_left if agenda.gate else math.inf
        # Towards the end of a budget few start together, so that few rows are left half done.
        free = min(concurrency, max(1, left / _SHARE_OF_BUDGET)) - under_way
        if free <= 0 or (self.index.holding and (self.pending.inline or agenda.holds_requests(now))):
            return False
        if not agenda.focus and any(map(self._is_listing_refreshes, self._backfill.behind())):
            return False
        # While others wait, no host gets more than half of the slots: it might stall with them.
        share = max(1, concurrency // 2) if agenda.has_several_hosts() else concurrency
        while len(self._starting) < free and self._allowance > 0 and not self.crawl_budget.is_booked:
            if not (tasks := agenda.take(now, local=False, share=share)):
                break
            for task in tasks:
                if self._allowance > 0:
                    self._start_task(task)
                else:
                    agenda.release(task)
        return bool(self._starting)

    def _is_listing_refreshes(self, rule: int) -> bool:
        """Tells whether a refresh is still listing the rule's tasks. Until then it is unknown which must wait."""
        return self.index.rules[rule].service and self.index.states[rule].not_before > 0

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

    def _start_task(self, task: Task) -> None:
        rule = self.index.rules[task.rule]
        fact = self._store.facts.get(task.fact)
        running = self.running.get(task[:2])
        if running and running.queued:
            # Its fact went and came back. In the queue of the running job, it is not taken twice.
            self.agenda.push(task._replace(host=running.task.host), replace=True)
        elif running or fact.retired is not None or rule not in self.index.taking(fact.type):
            self._store.tasks.remove(fact.id, rule.id)
        elif (self.pending.demand or rule.on_demand) and self._sets_aside(rule, fact, task):
            self._parents.ended([fact.id])
            self._may_have_more = True  # The demand may now choose another task.
        elif not self.limits.admit(rule, fact):
            self.agenda.push(task._replace(state=HELD, due=0.0), replace=True)
        elif self._start_admitted(rule, fact, task):
            return
        else:
            self.agenda.push(task._replace(state=HELD), replace=True)
        self.agenda.release(task)

    def _sets_aside(self, rule: Rule, fact: Fact, task: Task) -> bool:
        row = self._store.applications.get(fact.id, rule.id)
        return self.pending.sets_aside(rule, fact, task, row, is_queued=True)

    def _start_admitted(self, rule: Rule, fact: Fact, task: Task) -> bool:
        """Starts the task, or returns False if it must wait for the default budget or for its source's refresh."""
        is_request = rule.service and task.host != LOCAL
        if is_request and task.not_before and not self.agenda.focus and self._parents.holds(task, fact):
            return False
        row = self._store.applications.get(fact.id, rule.id)
        budget = self.crawl_budget
        is_guarded = (
            is_request and not row and budget.size < math.inf and is_open_ended(self._store.facts, fact)
        )
        if is_guarded and budget.is_spent:
            budget.has_held_work = True
            return False
        if row and (row.started < self.index.states[rule.id].not_before or _is_next_round(rule, row, task)):
            row = row._replace(cursor=None)  # A refresh starts at the first page.
        self._allowance -= 1
        # A task at a host has passed its precondition, and only what that read can have changed since.
        is_plain = not (
            row or rule.merged or self._store.reads.kinds or fact.type in self.index.types.documents
        )
        is_checked = task.host != LOCAL and fact.id > self._last_fact_before and is_plain
        job = self._start(Job(rule, fact, task, row, APPLY if is_checked else RUN, queued=True))
        self._starting.append(job)
        if is_guarded:
            budget.start(job)
        return True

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
        self.crawl_budget.end(job, result)
        if job.rule.service and job.task.not_before:
            self._parents.ended([job.fact.id])
        del self.running[job.pair]
        self._outdated_running.discard(job.pair)
        if job.queued:
            self.agenda.release(job.task)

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
        opening = self.agenda.next_opening() if self._allowance > 0 else math.inf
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
