"""Tries one service at a time for each seed that wants only its first answer.

Nothing is stored of a search but that it is unfinished. Each choice is made from the links and the agenda, so a run
can go on from wherever another has ended.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Collection

from ...core.goals import Planner, Purpose, Search
from ...core.rule import LOCAL
from ...core.shares import turn_after
from ...core.storage import Store
from ...core.work import (
    CUT,
    DONE,
    FAILED,
    PARTIAL,
    RETRYING,
    UNNEEDED,
    WAITING,
    Changes,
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

_MANY_APPLICATIONS = 16  # With fewer on its ways, a search reads them all again at little cost.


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
        self._ended: dict[Search, list[Attempt]] = {}  # Their outcomes are still to be noted.
        self._choices: dict[Search, Choices] = {}  # These are of the large searches that go on.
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

    def reconsider(self, search: Search, fact: int, is_urgent: bool = False) -> None:
        """Has a search make its choice again, since something has happened at a fact on its ways."""
        self._note_change(search, fact)
        if search not in self._waiting and search not in self._changed:
            self._store.searches.put(search, is_answered=False)
        if self._only is not None and search not in self._only:
            return
        if is_urgent:
            self._waiting.pop(search, None)
            self._changed[search] = None
        elif search not in self._changed:
            self._waiting[search] = None

    def _note_change(self, search: Search, fact: int) -> None:
        if choices := self._choices.get(search):
            choices.note_change(fact)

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
        if attempt:
            self.attempts.pop(job.pair)
            if result.status in (DONE, CUT):
                self._ended.setdefault(attempt.search, []).append(attempt)
        for search in self.searches_at(job.fact.id):
            self.reconsider(search, job.fact.id, is_urgent=attempt is not None or search in self._ended)

    def update(self, changes: Changes) -> None:
        retired = {fact for facts in changes.retired.values() for fact in facts}
        if retired or changes.has_lost_links:
            self._choices.clear()
        if retired:
            self.attempts.drop_facts(retired)
        for fact in retired:
            for search in self.searches_at(fact):
                self.reconsider(search, fact)

    def find_work(self) -> bool:
        """Moves one search on, and tells whether there was any."""
        if self._changed:
            search = next(iter(self._changed))
            del self._changed[search]
        elif self._waiting and self.attempts.has_room:
            search, _ = self._waiting.popitem(last=False)
        else:
            stuck = self.attempts.newly_stuck()
            for search, fact in stuck:
                self.reconsider(search, fact, is_urgent=True)
            return bool(stuck)
        self._choose(search)
        return True

    def _choose(self, search: Search) -> None:
        choices = self._choices.pop(search, None)
        seed = self._store.facts.get(search.seed)
        if seed.retired is not None or search not in self.searches_at(seed.id):
            self._store.searches.remove(search)
            return
        if not (choices and choices.catch_up()):
            choices = Choices(self._store, self._scheduler, self._planner, self.attempts, search)
        self._note_outcomes(search, bool(choices.found.answers), len(choices.services))
        if choices.found.answers:
            self._keep_answers(search, choices)
        elif choices.under_way or choices.untried:
            self._go_on(search, choices)
        else:
            self._give_up(search, choices)

    def _go_on(self, search: Search, choices: Choices) -> None:
        if len(choices.found.needed) >= _MANY_APPLICATIONS:
            self._choices[search] = choices
        if choices.under_way:
            return
        if self.attempts.has_room:
            self._try_cheapest(search, choices)
        else:
            self._waiting[search] = None
            self._waiting.move_to_end(search, last=False)  # Whole rows finish first.

    def _note_outcomes(self, search: Search, is_answered: bool, ways: int) -> None:
        """Counts a service as having answered if it has brought the answer, or an input for the next service."""
        for attempt in self._ended.pop(search, ()):
            if attempt.turn is not None:
                self.prices.note(search.type, attempt.rule, attempt.turn, is_answered or ways > attempt.ways)

    def _try_cheapest(self, search: Search, choices: Choices) -> None:
        turn = turn_after(choices.missed)
        # A batch costs one request, however many seeds there are to share it.
        sharing = 1 + len(self._waiting) + len(self._changed) + len(self.attempts)

        def rank(pair: Pair) -> tuple[bool, float]:
            price = self.prices.of_answer(pair[1], choices.found.needed[pair], search.type, turn, sharing)
            return self.attempts.is_blocked(pair[1]), price

        pair = min(choices.candidates(), key=rank)
        self._start(
            pair, Attempt(search, self._rules[pair[1]], turn, len(choices.services), choices.untried - 1)
        )

    def _start(self, pair: Pair, attempt: Attempt) -> None:
        for search in self.searches_at(pair[0]) if self._choices else ():
            self._note_change(search, pair[0])
        self.attempts.add(pair, attempt)
        self._waking.wake([attempt.rule], self._store.facts.get(pair[0]))

    def _keep_answers(self, search: Search, choices: Choices) -> None:
        """Lets only the services go on that an answer came through, as in a refresh, and sets the others aside."""
        answering = choices.found.answering()
        for pair in filter(choices.is_untried, choices.services & answering):
            self._start(pair, Attempt(search, self._rules[pair[1]], None, 0))
        is_done = not any(self.attempts.get(pair) for pair in answering)
        self._store.searches.put(search, is_answered=is_done)
        for pair in choices.services - answering:
            if pair not in self._scheduler.running and not self._is_wanted_by_another(pair, search):
                self._set_aside(pair, choices.tasks.get(pair))

    def _is_wanted_by_another(self, pair: Pair, search: Search) -> bool:
        if self._is_needed_anyway(pair):
            return True
        return any(
            not self._store.searches.is_answered(other) for other in self.searches_at(pair[0]) - {search}
        )

    def _set_aside(self, pair: Pair, task: Task | None) -> None:
        self.attempts.pop(pair)
        if task and task.state != UNNEEDED:
            self._store.tasks.replace(task._replace(state=UNNEEDED, due=0.0, attempts=0))
        elif not task and (row := self._store.applications.get(*pair)) and row.status == FAILED:
            self._store.tasks.remove(*pair)  # It may sleep until its next refresh.
            self._store.tasks.push(Task(*pair, LOCAL, 0.0, state=UNNEEDED))

    def _give_up(self, search: Search, choices: Choices) -> None:
        """Ends a search without an answer. Its failures then count against the type's completeness."""
        self._store.searches.remove(search)
        for task in choices.tasks.values():
            if task[:2] in choices.services and choices.excuses_failure(task):
                self._store.tasks.remove(task.fact, task.rule)
