"""Reads from the links and the agenda what a search has found, and what it may still try."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Sequence

from ...core.goals import Planner, Search
from ...core.rule import LOCAL
from ...core.storage import Store
from ...core.tracing import Place, Trace, extend, seed_place
from ...core.work import FAILED, HELD, SLEEPING, UNNEEDED, Pair, Task
from ..schedule.scheduler import Scheduler
from .attempts import Attempts


class Choices:
    """Can be kept between two attempts. It then reads again only the facts at which something has happened."""

    def __init__(
        self, store: Store, scheduler: Scheduler, planner: Planner[int], attempts: Attempts, search: Search
    ) -> None:
        self._store = store
        self._scheduler = scheduler
        self._rules = scheduler.index.rules
        self._planner = planner
        self._attempts = attempts
        self._wanted = search.type
        self._changed: set[int] = set()
        self._alike: dict[object, OrderedDict[Pair, None]] = {}  # The untried pairs are by their prospects.
        self.found = Trace[int]()
        self.tasks: dict[Pair, Task] = {}
        self.services: set[Pair] = set()  # These are the applications of services on the search's ways.
        self.under_way: set[Pair] = set()
        self.missed: set[str] = set()  # These services have been asked, and have brought no answer.
        seed = store.facts.get(search.seed)
        self._follow([seed_place(planner, seed.id, seed.type, search.type)])

    def note_change(self, fact: int) -> None:
        self._changed.add(fact)

    def catch_up(self) -> bool:
        """Reads what has changed, and tells whether that is enough to go on. An end needs all links read anew."""
        places = self.found.places
        changed = self._changed
        self._follow([place for fact in sorted(changed) for place in places.get(fact, ())])
        self._read(list(self.under_way))
        # A fact that no new link leads to has come in another way, as through an entity.
        self._changed = {fact for fact in changed if fact not in places}
        may_go_on = self.under_way or (self.untried and not self._changed)
        return bool(may_go_on) and not self.found.answers

    @property
    def untried(self) -> int:
        return sum(map(len, self._alike.values()))

    def is_untried(self, pair: Pair) -> bool:
        return pair in self._alike_to(pair)

    def candidates(self) -> list[Pair]:
        """Of the inputs that have the same prospects, the one that was found first stands for all."""
        return [next(iter(pairs)) for pairs in self._alike.values() if pairs]

    def excuses_failure(self, task: Task) -> bool:
        """Tells whether the task was only set aside to show that a failure does not matter."""
        if task.state != UNNEEDED or task.not_before or task.host != LOCAL:
            return False
        row = self._store.applications.get(task.fact, task.rule)
        version = self._scheduler.index.states[task.rule].version
        return row is not None and row.status == FAILED and row.version == version

    def _follow(self, starts: Sequence[Place]) -> None:
        self._read(extend(self.found, self._store.paths, self._planner, starts, self._wanted))

    def _read(self, pairs: Collection[Pair]) -> None:
        tasks = {task[:2]: task for task in self._store.tasks.of_facts({fact for fact, _ in pairs})}
        for pair in pairs:
            task = tasks.get(pair)
            if task and (task.state != SLEEPING or task.attempts):
                self.tasks[pair] = task
            else:
                self.tasks.pop(pair, None)
            if self._is_under_way(pair):
                self.under_way.add(pair)
            else:
                self.under_way.discard(pair)
            if self._rules[pair[1]].service:
                self._read_service(pair)

    def _read_service(self, pair: Pair) -> None:
        self.services.add(pair)
        if self._may_be_tried(pair):
            self._alike_to(pair)[pair] = None
            return
        self._alike_to(pair).pop(pair, None)
        name = self._rules[pair[1]].name
        if name not in self.missed and pair not in self.under_way:
            row = self._store.applications.get(*pair)
            if row and row.status != FAILED:
                self.missed.add(name)

    def _alike_to(self, pair: Pair) -> OrderedDict[Pair, None]:
        place = self.found.needed[pair]
        return self._alike.setdefault((pair[1], place.type, place.trail), OrderedDict())

    def _may_be_tried(self, pair: Pair) -> bool:
        if pair not in self.tasks or pair in self._scheduler.running or self._attempts.get(pair):
            return False
        return not self.excuses_failure(self.tasks[pair])

    def _is_under_way(self, pair: Pair) -> bool:
        if pair in self._scheduler.running:
            return True
        if pair not in self.tasks:
            return False
        if self._rules[pair[1]].service:
            attempt = self._attempts.get(pair)
            return attempt is not None and attempt.weight > 0
        return self.tasks[pair].state not in (HELD, UNNEEDED)
