"""Hands out jobs: first what follows from the last results, then back-fill, local work, and requests."""

from __future__ import annotations

import math
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Collection, Iterable, Mapping

from ...core.infochunk import ROOT, Fact
from ...core.limits import PATIENCE, Limits
from ...core.reasons import SUSPECT, Reason
from ...core.rule import ANY_HOST, LOCAL, Rule
from ...core.storage import Store
from ...core.types import Types
from ...core.work import (
    APPLY,
    CHECK,
    CUT,
    DECLINED,
    DONE,
    DOUBTED,
    FAILED,
    HELD,
    LOCATE,
    NEVER,
    PARTIAL,
    READY,
    RETRYING,
    RUN,
    WAITING,
    ApplicationRow,
    Changes,
    Job,
    Pair,
    Result,
    Task,
)
from .agenda import FILLING_SECONDS, Agenda
from .backfill import Backfill
from .budget import CrawlBudget
from .lineage import is_open_ended
from .observers import due_observers, first_changed
from .offers import PendingJobs, due_after
from .parents import Parents
from .reads import Reads
from .rules import RuleIndex
from .setbacks import REST_SECONDS, back_off, weigh_failure

_LOCAL_SLOTS = 64
_TOGETHER_SECONDS = 0.25  # the tasks of one batch come due again within this time
_SHARE_OF_BUDGET = 6
_HURRIED = 10_000  # tasks of one rule in a round
_LEAST_ROUNDS = 10  # of running again, however low --max-steps is
_IDLE_ROUNDS = "idle observers keep feeding each other"


def _is_next_round(rule: Rule, row: ApplicationRow, task: Task) -> bool:
    """Tells a failed application that has come due again from one that is only tried again where it stopped."""
    return bool(rule.every and row.status == FAILED and task.not_before >= due_after(rule, row.started))


class Scheduler:
    def __init__(self, store: Store, notice: Callable[[str], None]) -> None:
        self._store, self._notice = store, notice
        self.index = RuleIndex(store)
        self.agenda = Agenda(store, self.index)
        self._offers = PendingJobs(store, self.index, self.agenda)
        self._backfill, self._reads = Backfill(store, self.index), Reads(store)
        self._parents = Parents(store, self.index)
        self.crawl_budget = CrawlBudget()
        self.running: dict[Pair, Job] = {}
        self._again: set[Pair] = set()  # running, and outdated already
        self._starting: deque[Job] = deque()
        self._ended: list[Job] = []  # they hold their responses until the rules that follow have run
        self._rounds: Counter[str] = Counter()  # in a row, with nothing from outside
        self._unsettled = self._more = self._timers = self._has_rested = False
        self._allowance: float = 0
        self._last_fact_before = 0  # the rules and settings were last put in force
        self.idle = False
        self.dropped = 0  # tasks, from a full frontier
        self.latest: Job | None = None  # the last application to end

    # What the runtime says

    def register(self, rules: Iterable[Rule], types: Types, settings: Mapping[str, str]) -> list[Job]:
        """Puts the rules in force. Gives the running jobs of those that changed, which are to be cancelled."""
        self.flush()
        self.index.replace(rules, types, settings)
        self._reads.changed(changed := {key for key, _ in settings.items() ^ self._reads.settings.items()})
        states = self.index.states
        self._again.update(
            pair for pair in self.running if changed & states[pair[1]].precondition_reads.keys()
        )
        self._reads.settings = settings
        self._backfill.restart()
        self._last_fact_before = self._store.facts.last_id
        for rule in self.index.rules.values():
            if rule.eager:
                self._offers.review(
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
        return self._offers.limits

    def set_limits(self, limits: Limits) -> None:
        self._offers.limits, self._offers.deferred, self.idle = limits, True, False
        self.agenda.has_budget = limits.has_own_budget
        self.crawl_budget.size = math.inf if limits.crawl_budget is None else limits.crawl_budget
        self.crawl_budget.has_held_work = False
        self._parents.forget()
        for rule in self.index.rules.values():
            self._store.tasks.release(rule, limits)
        self.agenda.load()

    def take_up_refreshes(self, due_by: float, timers: bool) -> None:
        """Those of `every` that are due by then, and with `timers` those that come due later."""
        self._offers.due_by, self._offers.next_due, self._timers = due_by, 0.0, timers
        if (self._store.tasks.next_due(retries=False) or math.inf) <= due_by:
            self._put_overdue_first()
        self.agenda.woke(self._store.tasks.wake(due_by, retries=False))
        self.idle, self._more = False, True

    def end(self) -> None:
        """The run is over. The tasks of the jobs that it abandoned stay on the agenda."""
        self.allow(0)
        for job in list(self.running.values()):
            self._release(job)

    def allow(self, applications: float) -> None:
        """It starts so many more. Any finite number pauses it."""
        self._allowance, self._offers.paused, self.idle = applications, applications < math.inf, False
        self._offers.flush()

    @property
    def allowance(self) -> float:
        return self._allowance

    def refresh(self, now: float, full: bool = False) -> None:
        """Has the services ask again for all that they got before this time. With `full`, mirrors read everything."""
        self._store.rules.order_refresh(now)
        self._put_overdue_first()
        for rule in self.index.rules.values():
            if rule.service:
                self.outdate(rule, now)
            if full and rule.resync is not None:
                self._store.applications.order_full_reads(rule.id)

    def _put_overdue_first(self) -> None:
        self.agenda.catch_up()
        for rule in self.index.rules.values():
            if rule.service:
                self._store.tasks.put_overdue_first(rule)
        self.agenda.load()

    def outdate(self, rule: Rule, before: float) -> None:
        """Has one service ask again for all that it got before this time."""
        state = self.index.states[rule.id]
        state.not_before = max(state.not_before, before)
        self._store.rules.rescan(state)

    def retry_failed(self, only: Rule | None = None) -> int:
        """Asks again for what has failed, was skipped for its reply, or waits after trouble. Returns how many."""
        rules = {only.id} if only else set(self.index.rules)
        applications = self._store.applications
        pairs = applications.ended_with(FAILED) + applications.ended_with(DONE, [Reason.SKIPPED])
        count = self._offer_again(pairs, rules, self._store.now())
        for rule in rules:
            self._store.tasks.end_back_offs(rule)
        return count + self.agenda.end_rests(rules)

    def accept_suspect(self, only: Rule | None = None) -> None:
        """Has the applications whose replies are in doubt go over those again, without asking for them."""
        applications = self._store.applications
        pairs = applications.ended_with(FAILED, SUSPECT) + applications.ended_with(DOUBTED)
        pairs += applications.ended_with(CUT, [Reason.STOPPED])
        self._offer_again(pairs, {only.id} if only else set(self.index.rules), 0.0)

    def _offer_again(self, pairs: Iterable[Pair], rules: Collection[int], not_before: float) -> int:
        store, count = self._store, 0
        for fact_id, rule_id in pairs:
            fact, row = store.facts.get(fact_id), store.applications.get(fact_id, rule_id)
            if rule_id not in rules or fact.retired is not None or not row:
                continue
            if row.status == DONE and not row.evidence:  # It was skipped without a request.
                continue
            count += 1
            if (fact_id, rule_id) not in self.running:
                store.tasks.remove(fact_id, rule_id)  # It may sleep until its `every`.
            self._offers.offer(self.index.rules[rule_id], fact, row, not_before)
        return count

    def queue_at_once_rules(self) -> bool:
        """Makes the waiting work of the rules with `at_once` urgent, or else those observers. False if none."""
        store, urgent = self._store, self._offers.urgent
        rules = [rule for rule in self.index.rules.values() if rule.at_once]
        store.tasks.wake_deferred(READY)
        tasks = [task for rule in rules for task in store.tasks.best(rule.id, LOCAL, _HURRIED)]
        if not tasks and (rule := first_changed(store, self.index, rules)):
            tasks = [Task(ROOT, rule.id, LOCAL, 0)]
        for task in tasks:
            rule, fact = self.index.rules[task.rule], store.facts.get(task.fact)
            store.tasks.remove(fact.id, rule.id)
            if rule in self.index.taking(fact.type):
                urgent[fact.id, rule.id] = Job(
                    rule, fact, task, store.applications.get(fact.id, rule.id), RUN
                )
        return bool(tasks)

    def note_reads(self, job: Job, result: Result) -> None:
        """Of work that was done for a rule outside the loop."""
        self._reads.save(job, result, self.index.states[job.rule.id])

    def reset_round_counts(self) -> None:
        """Something has come from outside."""
        self._rounds.clear()
        self._more = True

    @property
    def has_nothing_to_do(self) -> bool:
        """Whether it has done all that it can, or may, for now."""
        return self.idle or (self._offers.paused and not (self.running or self._more))

    @property
    def settled_until(self) -> float:
        """Local rules have seen all that was fetched before this time."""
        if self._offers.inline or self._offers.deferred or self.agenda.has_local_work():
            return 0.0
        return min((job.started for job in self.running.values()), default=time.time())

    # What the loop asks

    def take_urgent(self) -> Job | None:
        return self._take_offer(self._offers.urgent)

    def take(self, deadline: float) -> Job | None:
        self.idle = False
        while True:
            if job := self._starting.popleft() if self._starting else self._take_offer(self._offers.urgent):
                return job
            self._more = time.monotonic() >= deadline
            if self._more:
                break
            has_slot = len(self.running) - self.agenda.uncounted < _LOCAL_SLOTS + self.limits.concurrency
            if has_slot and (job := self._take_offer(self._offers.inline)):
                return job
            self._ended.clear()
            if self._offers.inline or not self._find_local_work():
                break
        if not self._unsettled and (self._find_requests() or (not self._more and self._find_last_work())):
            return self.take(deadline)
        return None

    def _take_offer(self, offers: OrderedDict[Pair, Job]) -> Job | None:
        while offers:
            pair, job = offers.popitem(last=False)
            job.fact = self._store.facts.get(pair[0])
            if job.fact.retired is None and pair not in self.running:
                return self._start(job)
        return None

    def _start(self, job: Job) -> Job:
        state = self.index.states[job.rule.id]
        job.version, job.started = state.version, self._store.now()
        if job.mode not in (CHECK, LOCATE) and state.not_before > job.task.not_before:
            job.task = job.task._replace(not_before=state.not_before)
        self.running[job.pair] = job
        return job

    def _find_local_work(self) -> bool:
        offers = self._offers
        if offers.after_merging and not self._unsettled:
            offers.inline, offers.after_merging = offers.after_merging, offers.inline
            return True
        if reviewed := self._backfill.take():
            fact_id, rule_id, row = reviewed
            self._offers.review(self.index.rules[rule_id], self._store.facts.get(fact_id), row)
            return True
        now = time.time()
        if now >= self._offers.next_due:
            kinds = (True, False) if self._timers else (True,)
            for retries in kinds:
                self.agenda.woke(woken := self._store.tasks.wake(now, retries))
                if woken and not retries and self._has_rested:
                    self._has_rested = False
                    self._store.rules.note_refresh(self._store.now())
            self._offers.next_due = min(self._store.tasks.next_due(retries) or math.inf for retries in kinds)
        if self._offer_observers(idle=False):
            return True
        if self._allowance > 0 and (tasks := self.agenda.take(now, local=True, share=_LOCAL_SLOTS)):
            self._start_task(tasks[0])
            return True
        if self._offers.deferred and not self._unsettled:
            self._offers.deferred = False
            endless = self._is_endless("rules that read each other's findings keep changing them")
            self.agenda.woke(self._store.tasks.wake_deferred(HELD if endless else READY))
            return True
        if not (self._unsettled or self.agenda.has_local_work()):
            self.agenda.woke(self._parents.release())
        return self._offer_observers(idle=False)  # those that were waiting for the local work

    def _is_endless(self, rounds: str) -> bool:
        """Rules can feed each other for ever, so rounds with nothing from outside count as steps."""
        self._rounds[rounds] += not self.running
        if endless := self._rounds[rounds] > max(_LEAST_ROUNDS, self.limits.max_steps or math.inf):
            self._notice(f"{rounds}; they are held at --max-steps")
        return endless

    def _offer_observers(self, idle: bool) -> bool:
        if not self.index.observers or self._unsettled or self._offers.deferred:
            return False
        due = list(due_observers(self._store, self.index, self.agenda, self.running.values(), idle))
        for rule in due:
            if rule.inputs == ():
                self._offers.offer(
                    rule, self._store.facts.get(ROOT), self._store.applications.get(ROOT, rule.id)
                )
        return bool(due)

    def _find_requests(self) -> bool:
        agenda, now, concurrency = self.agenda, time.time(), self.limits.concurrency
        for rule, dropped in agenda.trim():
            self.dropped += dropped
            self.index.states[rule].tally["dropped"] += dropped
        under_way = agenda.running.total() - agenda.running[LOCAL]
        left = agenda.gate.requests_left if agenda.gate else math.inf
        # Towards the end of a budget few start together, so that few rows are left half done.
        free = min(concurrency, max(1, left / _SHARE_OF_BUDGET)) - under_way
        if free <= 0 or (self.index.holding and (self._offers.inline or agenda.holds_requests(now))):
            return False
        if any(self._is_listing_refreshes(rule) for rule in self._backfill.behind()):
            return False
        # While others wait, no host gets more than half of the slots: it might stall with them.
        share = max(1, concurrency // 2) if agenda.contested() else concurrency
        while len(self._starting) < free and self._allowance > 0 and not self.crawl_budget.is_booked:
            if not (tasks := agenda.take(now, False, share)):
                break
            for task in tasks:
                if self._allowance > 0:
                    self._start_task(task)
                else:
                    agenda.release(task)
        return bool(self._starting)

    def _is_listing_refreshes(self, rule: int) -> bool:
        """Until all tasks of a refresh are on the agenda, nothing tells which of them must wait for others."""
        return self.index.rules[rule].service and self.index.states[rule].not_before > 0

    def _find_last_work(self) -> bool:
        """Short batches, once nothing that is about to run could fill them; and then idle observers."""
        now = time.time()
        may_fill = (
            self.running
            or self.agenda.next_opening() - now < FILLING_SECONDS
            or self._offers.next_due - now < _TOGETHER_SECONDS
        )
        if (self._offers.paused or not may_fill) and self.agenda.let_short_batches_go():
            return True
        return not self.agenda.is_filling and self._find_idle_work()

    def _find_idle_work(self) -> bool:
        if self.running or self._offers.paused:
            return False
        retry = self._store.tasks.next_due(retries=True) or math.inf
        if min(self.agenda.next_opening(), retry) - time.time() <= PATIENCE:
            return False
        rounds = _IDLE_ROUNDS
        if self._rounds[rounds] < (self.limits.max_steps or math.inf) and self._offer_observers(idle=True):
            self._rounds[rounds] += 1
            return True
        if self._rounds[rounds] == self.limits.max_steps != 0:
            self._notice(f"{rounds}; they are held at --max-steps")
        else:
            self._rounds.clear()
        self.idle = self._has_rested = True
        return False

    def _start_task(self, task: Task) -> None:
        rule, fact = self.index.rules[task.rule], self._store.facts.get(task.fact)
        twin = self.running.get(task[:2])
        if twin and twin.queued:  # its fact went and came back; in the twin's queue it is not taken twice
            self.agenda.push(task._replace(host=twin.task.host), replace=True)
        elif twin or fact.retired is not None or rule not in self.index.taking(fact.type):
            self._store.tasks.remove(fact.id, rule.id)
        elif not self.limits.admit(rule, fact):
            self.agenda.push(task._replace(state=HELD, due=0.0), replace=True)
        elif self._start_admitted(rule, fact, task):
            return
        else:
            self.agenda.push(task._replace(state=HELD), replace=True)
        self.agenda.release(task)

    def _start_admitted(self, rule: Rule, fact: Fact, task: Task) -> bool:
        """Returns false if the task must wait for the default budget, or for the refresh of its input's source."""
        row = self._store.applications.get(fact.id, rule.id)
        budget, is_request = self.crawl_budget, rule.service and task.host != LOCAL
        is_guarded = (
            is_request and not row and budget.size < math.inf and is_open_ended(self._store.facts, fact)
        )
        if is_guarded and budget.is_spent:
            budget.has_held_work = True
            return False
        if is_request and row and task.not_before and self._parents.holds(task, fact):
            return False
        if row and (row.started < self.index.states[rule.id].not_before or _is_next_round(rule, row, task)):
            row = row._replace(cursor=None)  # A refresh starts at the first page.
        self._allowance -= 1
        # A task at a host has passed its precondition, and only what that read can have changed since.
        is_plain = not (
            row or rule.merged or self._store.reads.kinds or fact.type in self.index.types.documents
        )
        checked = task.host != LOCAL and fact.id > self._last_fact_before and is_plain
        job = self._start(Job(rule, fact, task, row, APPLY if checked else RUN, queued=True))
        self._starting.append(job)
        if is_guarded:
            budget.start(job)
        return True

    def finish(self, job: Job, result: Result) -> None:
        pair, fact = job.pair, self._store.facts.get(job.fact.id)
        self._backfill.forget(*pair)
        if (result.reads or result.precondition_reads) and self._reads.save(
            job, result, self.index.states[pair[1]]
        ):
            self._again.add(pair)
        again = pair in self._again
        if result.status != PARTIAL:
            self._release(job, result)
            if fact.retired is None:
                self._follow_up(job, result, fact)
        if again:
            self._offers.invalidate(fact, job.rule.id)

    def _release(self, job: Job, result: Result | None = None) -> None:
        self.crawl_budget.end(job, result)
        if job.rule.service and job.task.not_before:
            self._parents.ended([job.fact.id])
        del self.running[job.pair]
        self._again.discard(job.pair)
        if job.queued:
            self.agenda.release(job.task)

    def _follow_up(self, job: Job, result: Result, fact: Fact) -> None:
        """What becomes of the task of a job that has ended."""
        rule, status, row = job.rule, result.status, result.row
        if status in (WAITING, RETRYING):
            self._requeue(job, result, job.task._replace(priority=fact.interest * job.task.boost))
            return
        if job.queued or (job.previous and job.previous.version == job.version):
            self._store.tasks.remove(fact.id, rule.id)
        if status == DECLINED or row is None:
            return
        self.latest = job
        if job.response:
            self._ended.append(job)
        if status == FAILED and weigh_failure(self.agenda.queue(rule.id, job.task.host), job, result):
            self.index.states[rule.id].tally["rests"] += 1
            at = f" at {job.task.host}" if job.task.host not in (LOCAL, ANY_HOST) else ""
            self._notice(f"{rule.name} keeps failing{at}: resting it for {REST_SECONDS / 60:g} minutes")
        elif status != FAILED:
            if job.queued:
                self.agenda.queue(rule.id, job.task.host).trouble = 0
            if result.requests:
                self._rounds.clear()
            elif result.responses:
                del self._rounds[_IDLE_ROUNDS]
        if not self._has_more_to_ask(job, result, row) and rule.every:
            self._offers.sleep(rule, fact, row, row.last_asked)

    def _has_more_to_ask(self, job: Job, result: Result, row: ApplicationRow) -> bool:
        """Queues the application again if it must confirm a loss, or if an edit has only gone over old replies."""
        previous, read = job.previous, result.read
        if not read:
            return False
        if row.reason == Reason.CONFIRMING:
            # The other pages of this pass serve again, but none from before it.
            self._offers.ask_again(job, min(read.oldest, row.started))
        elif not (previous and job.edited) or row.status not in (DONE, CUT):
            return False
        elif read.oldest < job.task.not_before:  # A run without requests has made do with what was stored.
            self._offers.ask_again(job, job.task.not_before, HELD)
        elif (
            previous.baseline
            and read.oldest < previous.started
            and {*result.responses} <= {*previous.baseline}
        ):
            self._offers.ask_again(job, previous.started)
        else:
            return False
        return True

    def _requeue(self, job: Job, result: Result, task: Task) -> None:
        if result.status == RETRYING:
            task = back_off(self.agenda.queue(task.rule, task.host), task, result.retry_after, job.rule.batch)
            self.agenda.push(task, replace=True)
            self._offers.next_due = min(self._offers.next_due, task.due)
        elif job.rule.eager:  # it has paused between two batches, so that memory can be freed
            self._offers.flush()
            self._store.make_room()
            self._offers.offer(job.rule, job.fact, self._store.applications.get(task.fact, task.rule))
        elif task.due != NEVER:
            task = (
                task._replace(state=HELD, due=0.0) if result.host is None else task._replace(host=result.host)
            )
            self.agenda.push(task, replace=job.mode in (RUN, APPLY))

    def update(self, changes: Changes) -> None:
        facts, self._unsettled = self._store.facts, changes.unsettled
        for type_name, retired in changes.retired.items():
            if self.index.taking(type_name):
                self._store.tasks.remove_facts(retired)
                self._parents.retired(retired)
        if changes.interests:
            self.agenda.reprioritize(changes.interests)
        if changes.by_observer and (rule := self.latest and self.latest.rule) and rule.growth is not None:
            self.index.states[rule.id].mark += self.index.watched(rule, changes.by_observer)
        if changes.keys or changes.outdated:
            self._invalidate(changes)
        for fact_id, reason in changes.facts.items():
            self._offers.fact_changed(facts.get(fact_id), reason)

    def _invalidate(self, changes: Changes) -> None:
        if self.running:
            self._reads.changed(changes.keys)
        pairs = self._store.reads.pop_readers(changes.keys)
        for fact_id, rule_id in changes.outdated:
            rules = self.index.taking(self._store.facts.get(fact_id).type)
            pairs.update((fact_id, rule.id) for rule in rules if rule_id in (None, rule.id))
        for pair in sorted(pairs):
            if pair in self.running:
                self._again.add(pair)
            self._backfill.forget(*pair)
            self._offers.invalidate(self._store.facts.get(pair[0]), pair[1])

    def delay(self) -> float:
        if self._more:
            return 0.0
        opening = self.agenda.next_opening() if self._allowance > 0 else math.inf
        return min(opening, self._offers.next_due) - time.time()

    def flush(self) -> None:
        self._more |= bool(self._offers.inline or self._offers.after_merging)
        self._offers.flush()
        for job in self.running.values():
            if not job.queued:
                job.queued = True
                self.agenda.adopt(job.task)
        self.agenda.catch_up()
        self._reads.forget_before(min((job.started for job in self.running.values()), default=math.inf))
