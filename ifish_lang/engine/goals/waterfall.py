"""Tries one service at a time for each seed that wants only its first answer.

Nothing is stored of a search but that it is unfinished. Each choice is made from the links and the agenda, so a run
can go on from wherever another has ended.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable

from ...core.goals import Planner, Purpose, Search
from ...core.rule import LOCAL, Rule
from ...core.shares import turn_after
from ...core.storage import Store
from ...core.tracing import Trace, seed_place, trace
from ...core.work import (
    CUT,
    DONE,
    FAILED,
    HELD,
    PARTIAL,
    RETRYING,
    SLEEPING,
    UNNEEDED,
    WAITING,
    Job,
    Pair,
    Result,
    Task,
)
from ..schedule.scheduler import Scheduler
from .attempts import Attempt, Attempts
from .choices import Choices
from .prices import Prices
from .waking import Waking

_MANY_CHOICES = 16  # With fewer, to follow the links again costs little.


class Waterfall:
    def __init__(
        self,
        store: Store,
        scheduler: Scheduler,
        planner: Planner[int],
        waking: Waking,
        is_needed_anyway: Callable[[Pair], bool],
    ) -> None:
        self._store = store
        self._scheduler = scheduler
        self._rules = scheduler.index.rules
        self._planner = planner
        self._waking = waking
        self._is_needed_anyway = is_needed_anyway
        self.attempts = Attempts(store, scheduler)
        self.prices = Prices(store, scheduler.index, planner)
        self._waiting: OrderedDict[Search, None] = OrderedDict()  # These wait for room.
        self._changed: dict[Search, None] = {}  # An attempt of each has ended.
        self._ended: dict[Search, list[tuple[Pair, Attempt]]] = {}  # Their outcomes are still to be noted.
        self._choices: dict[Search, Choices] = {}  # They hold until anything but a miss happens.
        self._only: Collection[Search] | None = None

    def resume(self, only: Collection[Search] | None) -> None:
        """Takes up the searches that are unfinished, or only these of them."""
        self._only = only
        unfinished = self._store.searches.unfinished() if only is None else only
        self._waiting = OrderedDict.fromkeys(unfinished)

    def forget(self) -> None:
        """Drops all searches, before the needs bring back those that still hold."""
        self._store.searches.clear()
        self._waiting.clear()
        self._changed.clear()
        self._choices.clear()

    def reconsider(self, search: Search, is_urgent: bool = False) -> None:
        """Has a search make its choice again, since something on its ways has changed."""
        self._choices.pop(search, None)
        if search not in self._waiting and search not in self._changed:
            self._store.searches.put(search, is_answered=False)
        if self._only is not None and search not in self._only:
            return
        if is_urgent:
            self._waiting.pop(search, None)
            self._changed[search] = None
        elif search not in self._changed:
            self._waiting[search] = None

    def searches_at(self, fact: int) -> set[Search]:
        needs = self._store.needs.of(fact)
        return {Search(need.seed, need.type) for need in needs if need.purpose == Purpose.FIRST and need.seed}

    def finish(self, job: Job, result: Result) -> None:
        attempt = self.attempts.get(job.pair)
        if attempt and result.status == RETRYING:
            self.attempts.back_off(attempt)
        elif attempt and result.status == WAITING:
            self.attempts.note_wait()
        if attempt and result.requests:
            self.attempts.experience += 1
        if result.status in (PARTIAL, WAITING, RETRYING):
            return
        is_miss = result.status == DONE and not (result.paged or any(result.emissions.values()))
        choices = self._choices.get(attempt.search) if attempt and is_miss else None
        if attempt:
            self.attempts.pop(job.pair)
            if result.status in (DONE, CUT):
                self._ended.setdefault(attempt.search, []).append((job.pair, attempt))
        for search in self.searches_at(job.fact.id):
            self.reconsider(search, is_urgent=attempt is not None or search in self._ended)
        if attempt and choices:
            choices.missed.add(attempt.rule.name)
            self._choices[attempt.search] = choices

    def retire(self, facts: Iterable[int]) -> None:
        retired = set(facts)
        for pair in self.attempts.of_facts(retired):
            self.attempts.pop(pair)
        for search in {search for fact in retired for search in self.searches_at(fact)}:
            self.reconsider(search)

    def find_work(self) -> bool:
        """Moves one search on, and tells whether there was any."""
        if self._changed:
            search = next(iter(self._changed))
            del self._changed[search]
        elif self._waiting and self.attempts.has_room:
            search, _ = self._waiting.popitem(last=False)
        else:
            stuck = self.attempts.newly_stuck()
            for search in stuck:
                self.reconsider(search, is_urgent=True)
            return bool(stuck)
        self._choose(search)
        return True

    def _choose(self, search: Search) -> None:
        store = self._store
        seed = store.facts.get(search.seed)
        if seed.retired is not None or search not in self.searches_at(seed.id):
            store.searches.remove(search)
            return
        if choices := self._choices.pop(search, None):
            self._note_outcomes(search, False, choices.ways)
            self._try_cheapest(search, choices)
            return
        start = seed_place(self._planner, seed.id, seed.type, search.type)
        found = trace(store.paths, self._planner, [start], search.type)
        services = [pair for pair in found.needed if self._rules[pair[1]].service]
        self._note_outcomes(search, bool(found.answers), len(services))
        tasks = {
            task[:2]: task
            for task in store.tasks.of_facts({fact for fact, _ in found.needed})
            if task[:2] in found.needed and (task.state != SLEEPING or task.attempts)
        }
        untried = [pair for pair in services if pair in tasks and self._is_untried(tasks[pair])]
        if found.answers:
            self._keep_answers(search, found, untried, tasks)
        elif any(self._is_under_way(pair, tasks.get(pair)) for pair in found.needed):
            return
        elif not untried:
            self._give_up(search, services, tasks)
        elif self.attempts.has_room:
            self._try_cheapest(search, self._choices_of(found, services, untried))
        else:
            self._waiting[search] = None
            self._waiting.move_to_end(search, last=False)  # Whole rows finish first.

    def _note_outcomes(self, search: Search, is_answered: bool, ways: int) -> None:
        """Counts a service as having answered if it has brought the answer, or an input for the next service."""
        for _, attempt in self._ended.pop(search, ()):
            if attempt.turn is not None:
                self.prices.note(search.type, attempt.rule, attempt.turn, is_answered or ways > attempt.ways)

    def _is_untried(self, task: Task) -> bool:
        pair = task[:2]
        return not (self.attempts.get(pair) or pair in self._scheduler.running or self._excuses_failure(task))

    def _excuses_failure(self, task: Task) -> bool:
        """Tells whether the task was only set aside to show that a failure does not matter."""
        if task.state != UNNEEDED or task.not_before or task.host != LOCAL:
            return False
        row = self._store.applications.get(task.fact, task.rule)
        version = self._scheduler.index.states[task.rule].version
        return row is not None and row.status == FAILED and row.version == version

    def _is_under_way(self, pair: Pair, task: Task | None) -> bool:
        if pair in self._scheduler.running:
            return True
        if task is None:
            return False
        if self._rules[pair[1]].service:
            attempt = self.attempts.get(pair)
            return attempt is not None and attempt.weight > 0
        return task.state not in (HELD, UNNEEDED)

    def _choices_of(self, found: Trace[int], services: list[Pair], untried: list[Pair]) -> Choices:
        tried = {pair[1]: pair for pair in sorted(set(services).difference(untried))}
        rows = {pair: self._store.applications.get(*pair) for pair in tried.values()}
        missed = {self._rules[rule].name for (_, rule), row in rows.items() if row and row.status != FAILED}
        return Choices(untried, found.needed, len(services), missed)

    def _try_cheapest(self, search: Search, choices: Choices) -> None:
        turn = turn_after(choices.missed)
        # A batch costs one request, however many seeds there are to share it.
        sharing = 1 + len(self._waiting) + len(self._changed) + len(self.attempts)

        def rank(pair: Pair) -> tuple[bool, float]:
            price = self.prices.of_answer(pair[1], choices.places[pair], search.type, turn, sharing)
            return self.attempts.is_blocked(pair[1]), price

        pair = min(choices.candidates(), key=rank)
        choices.take(pair)
        self._start(pair, Attempt(search, self._rules[pair[1]], turn, choices.ways, len(choices)))
        if len(choices) >= _MANY_CHOICES:
            self._choices[search] = choices

    def _start(self, pair: Pair, attempt: Attempt) -> None:
        for search in self.searches_at(pair[0]) if self._choices else ():
            self._choices.pop(search, None)
        self.attempts.add(pair, attempt)
        self._waking.wake(attempt.rule, self._store.facts.get(pair[0]))

    def _keep_answers(
        self, search: Search, found: Trace[int], untried: list[Pair], tasks: dict[Pair, Task]
    ) -> None:
        """Lets only the services go on that an answer came through, as in a refresh, and sets the others aside."""
        answering = found.answering()
        for pair in answering.intersection(untried):
            self._start(pair, Attempt(search, self._rules[pair[1]], None, 0))
        is_done = not any(self.attempts.get(pair) for pair in answering)
        self._store.searches.put(search, is_answered=is_done)
        for pair in found.needed.keys() - answering:
            if pair not in self._scheduler.running and not self._is_wanted_by_another(pair, search):
                self._set_aside(pair, self._rules[pair[1]], tasks.get(pair))

    def _is_wanted_by_another(self, pair: Pair, search: Search) -> bool:
        if self._is_needed_anyway(pair):
            return True
        return any(
            not self._store.searches.is_answered(other) for other in self.searches_at(pair[0]) - {search}
        )

    def _set_aside(self, pair: Pair, rule: Rule, task: Task | None) -> None:
        if not rule.service:
            return
        self.attempts.pop(pair)
        if task and task.state != UNNEEDED:
            self._store.tasks.replace(task._replace(state=UNNEEDED, due=0.0, attempts=0))
        elif not task and (row := self._store.applications.get(*pair)) and row.status == FAILED:
            self._store.tasks.remove(*pair)  # It may sleep until its next refresh.
            self._store.tasks.push(Task(*pair, LOCAL, 0.0, state=UNNEEDED))

    def _give_up(self, search: Search, services: list[Pair], tasks: dict[Pair, Task]) -> None:
        """Ends a search without an answer. Its failures then count against the type's completeness."""
        self._store.searches.remove(search)
        for pair in services:
            if pair in tasks and self._excuses_failure(tasks[pair]):
                self._store.tasks.remove(*pair)
