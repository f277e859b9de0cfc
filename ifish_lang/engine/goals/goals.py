"""Tells the scheduler which work the wants of the seeds need."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from ...core.goals import RESTRICTED, Need, Planner, Purpose, Search, SeedWants, Want
from ...core.infochunk import ROOT, UNREACHED, Fact
from ...core.reasons import SUSPECT
from ...core.rule import LOCAL, Rule
from ...core.storage import Store
from ...core.tracing import seed_place, trace_question
from ...core.work import NEW, VOID, ApplicationRow, Changes, Job, Pair, Result, Task
from ..schedule.scheduler import Scheduler
from .focus import TasksInFocus
from .restriction import Restriction
from .spreading import NeedsInMemory, Spreading
from .waking import Waking
from .waterfall import Waterfall

Question = tuple[int, Want]  # This has the fact of a seed, and what is asked about it.


class Goals:
    """Is the scheduler's `Demand` under one set of rules. A change of the rules makes a new one."""

    def __init__(self, store: Store, scheduler: Scheduler, planner: Planner[int], seed_rule: int) -> None:
        self._store = store
        self._scheduler = scheduler
        self._index = scheduler.index
        self._planner = planner
        self._seed_rule = seed_rule
        self._waking = Waking(store, scheduler)
        self._restriction = Restriction(store, planner.graph.types, seed_rule, self._wake_all_rules)
        self._wanted = Spreading(store, store.needs, planner, seed_rule, self._gain)
        self._asked = Spreading(store, NeedsInMemory(), planner, seed_rule, self._gain)
        self._waterfall = Waterfall(store, scheduler, planner, self._waking, self._is_needed_anyway)
        self._searches_in_focus: set[Search] = set()
        self._has_focus = False
        self._arriving: Changes | None = None

    # The runtime calls the following methods.

    def start(self) -> None:
        """Takes up the unfinished searches of all seeds."""
        self._waterfall.resume(None)

    def start_in_focus(self) -> None:
        """Limits the run to what `ask` adds."""
        self._has_focus = True
        self._waterfall.resume(self._searches_in_focus)
        self._scheduler.agenda.set_focus(
            TasksInFocus(self._store, self._index, self._is_asked, self.has_set_aside)
        )

    def ask(self, questions: Iterable[Question]) -> None:
        """Brings wants that are stored into the focus, or else has their searches go first."""
        for seed, want in questions:
            fact = self._store.facts.get(seed)
            self._retry_failures(fact, want)
            if want.first:
                self._searches_in_focus.add(Search(seed, want.type))
                self._waterfall.reconsider(Search(seed, want.type), seed, is_urgent=True)
            if self._has_focus:
                self._asked.start(fact, want.type, _purpose(want))
        self._asked.share_in_entities()

    def _retry_failures(self, seed: Fact, want: Want) -> None:
        """Leaves a suspect read alone if there is an answer, since a second read might make it believed."""
        store = self._store
        if not store.applications.all_of(seed.id):
            return
        start = seed_place(self._planner, seed.id, seed.type, want.type)
        found = trace_question(store.paths, self._planner, start, want.type, self._seed_rule)
        pairs = sorted(found.depends_on(want.first))
        self._scheduler.retries.retry_among(pairs, but_for=SUSPECT if found.answers else ())

    def add(self, seed: Fact, wants: Iterable[Want]) -> None:
        """Spreads further wants of a seed."""
        for want in sorted(wants):
            self._wanted.start(seed, want.type, _purpose(want))
        self._wanted.share_in_entities()

    def rebuild(self, wants: Sequence[tuple[int, SeedWants]]) -> None:
        """Works out all needs anew, after a want or a link was taken back or a rule has changed."""
        store = self._store
        were_restricted = store.needs.clear()
        self._waterfall.forget()
        self._restriction.rebuild(seed for seed, own in wants if own.restricts)
        for seed, own in wants:
            self.add(store.facts.get(seed), own.wants)
        for fact in map(store.facts.get, were_restricted):
            if not self._restriction.holds(fact.id):
                self._wake_all_rules(fact)
        store.flush()
        store.tasks.set_aside(lambda task: not self._needs_task(task))

    def _needs_task(self, task: Task) -> bool:
        rule = self._index.rules.get(task.rule)
        if rule is None or task[:2] in self._scheduler.running:
            return True
        fact = self._store.facts.get(task.fact)
        if self.needs(rule, fact, task, self._store.applications.get(task.fact, task.rule)):
            return True
        self.has_set_aside(task)
        return False

    # The scheduler calls the following methods.

    def needs(self, rule: Rule, fact: Fact, task: Task, row: ApplicationRow | None) -> bool:
        needs = self._store.needs.of(fact.id)
        if rule.eager or not (rule.on_demand or RESTRICTED in needs):
            return True
        # Earlier findings follow an edit, as far as that needs no request.
        if row and row.version != VOID and (task.host == LOCAL or not rule.service):
            return True
        return self._calls_for(needs, rule, fact)

    def has_set_aside(self, task: Task) -> None:
        for need in self._store.needs.of(task.fact):
            is_search = need.purpose == Purpose.FIRST and need.seed
            if is_search and task.rule in self._wanted.rules_for(self._store.facts.get(task.fact), need):
                self._waterfall.reconsider(Search(need.seed, need.type), task.fact)

    def finish(self, job: Job, result: Result) -> None:
        self._waterfall.finish(job, result)

    def update(self, changes: Changes) -> None:
        self._arriving = changes
        self._restriction.update(changes)
        self._wanted.update(changes)
        if self._has_focus:
            self._asked.update(changes)
        self._arriving = None
        self._waterfall.update(changes)
        if changes.has_lost_links:
            self._store.wants.note_lost_links()

    def find_work(self) -> bool:
        return self._waterfall.find_work()

    def may_fill_batches(self, rules: Collection[int]) -> Collection[int]:
        return self._waterfall.attempts.later_rules(rules)

    def flush(self) -> None:
        self._waterfall.prices.flush()

    def _calls_for(self, needs: Collection[Need], rule: Rule, fact: Fact) -> bool:
        """Tells whether one of the needs calls for the rule. Where one answer is enough, a service waits its turn."""
        may_run = not rule.service or fact.id == ROOT or self._waterfall.attempts.get((fact.id, rule.id))
        return any(
            (may_run or need.purpose != Purpose.FIRST) and rule.id in self._wanted.rules_for(fact, need)
            for need in needs
        )

    def _is_asked(self, rule: Rule, fact: int) -> bool:
        needs = self._asked.needs.of(fact)
        return bool(needs) and self._calls_for(needs, rule, self._store.facts.get(fact))

    def _is_needed_anyway(self, pair: Pair) -> bool:
        """Tells whether the application is needed by anything but a search for a first answer."""
        fact = self._store.facts.get(pair[0])
        needs = self._store.needs.of(fact.id)
        others = (need for need in needs if need.purpose != Purpose.FIRST)
        return RESTRICTED not in needs or any(
            pair[1] in self._wanted.rules_for(fact, need) for need in others
        )

    def _is_new(self, fact: Fact) -> bool:
        """Tells whether the scheduler is about to offer the fact to all rules anyway."""
        return fact.distance == UNREACHED or bool(self._arriving and self._arriving.facts.get(fact.id) == NEW)

    def _gain(self, fact: Fact, need: Need) -> None:
        if need.purpose == Purpose.FIRST and need.seed:
            self._waterfall.reconsider(Search(need.seed, need.type), fact.id)
        if not self._is_new(fact):
            rules = self._wanted.rules_for(fact, need)
            self._waking.wake([self._index.rules[rule] for rule in rules], fact)

    def _wake_all_rules(self, fact: Fact) -> None:
        if not self._is_new(fact):
            self._waking.wake([rule for rule in self._index.taking(fact.type) if not rule.eager], fact)


def _purpose(want: Want) -> Purpose:
    return Purpose.FIRST if want.first else Purpose.ALL
