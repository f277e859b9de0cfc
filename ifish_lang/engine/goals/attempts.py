"""Keeps the services that are being tried for a first answer, and says when there is room for one more."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

from ...core.goals import Search
from ...core.limits import PATIENCE
from ...core.rule import ANY_HOST, LOCAL, Rule
from ...core.storage import Store
from ...core.work import HELD, Pair
from ..schedule.scheduler import Scheduler

_CHECK_SECONDS = 0.25
_BACKING_OFF_WEIGHT = 0.25  # An input that waits for another attempt takes so much of a place.


@dataclass(slots=True)
class Attempt:
    search: Search
    rule: Rule
    turn: str | None  # It is None if the application only refreshes an answer.
    ways: int  # The search knew of so many applications of services when this one began.
    others: int = 0  # So many of those were still untried.
    weight: float = 1.0  # It is 0 for one that cannot run soon.


class Attempts:
    """Lets few start while little is known, since each choice should profit from the outcomes before it."""

    def __init__(self, store: Store, scheduler: Scheduler) -> None:
        self._store = store
        self._scheduler = scheduler
        self._attempts: dict[Pair, Attempt] = {}
        self._active: dict[Pair, Attempt] = {}  # These are the ones that are not stuck.
        self._weights: dict[Rule, float] = {}
        self._blocked_until: dict[int, float] = {}
        self._checked = 0.0
        self._has_changed = False
        self.experience = 0.0  # It counts the requests whose outcomes are known.

    def __len__(self) -> int:
        return len(self._attempts)

    def get(self, pair: Pair) -> Attempt | None:
        return self._attempts.get(pair)

    def add(self, pair: Pair, attempt: Attempt) -> None:
        self._attempts[pair] = attempt
        self._active[pair] = attempt
        self._count(attempt.rule, attempt.weight)

    def pop(self, pair: Pair) -> Attempt | None:
        self._active.pop(pair, None)
        if attempt := self._attempts.pop(pair, None):
            self._count(attempt.rule, -attempt.weight)
        return attempt

    def back_off(self, attempt: Attempt) -> None:
        self._weigh(attempt, min(attempt.weight, _BACKING_OFF_WEIGHT))

    def note_wait(self) -> None:
        """Notes that an attempt has gone back onto the agenda, where it may be stuck."""
        self._has_changed = True

    def _weigh(self, attempt: Attempt, weight: float) -> None:
        self._count(attempt.rule, weight - attempt.weight)
        attempt.weight = weight

    def _count(self, rule: Rule, weight: float) -> None:
        self._weights[rule] = self._weights.get(rule, 0.0) + weight
        self._has_changed = True

    @property
    def has_room(self) -> bool:
        """Tells whether one more may start. A batch that is still filling takes no place."""
        requests = sum(weight // rule.batch for rule, weight in self._weights.items())
        return requests < min(self._scheduler.limits.concurrency, 1 + self.experience // 2)

    def later_rules(self, rules: Collection[int]) -> Collection[int]:
        """Returns those of the rules that have attempts, but for the one whose misses have the most left to try."""
        others: dict[int, int] = {}
        for (_, rule), attempt in self._attempts.items() if rules else ():
            if rule in rules:
                others[rule] = max(attempt.others, others.get(rule, 0))
        return sorted(others, key=others.__getitem__)[:-1]

    def is_blocked(self, rule: int) -> bool:
        return self._blocked_until.get(rule, 0.0) > time.time()

    def newly_stuck(self) -> list[tuple[Search, int]]:
        """Finds the attempts that the run would not wait for, and returns the search and the fact of each."""
        now = time.time()
        is_at_rest = self._has_changed and not self._scheduler.running
        if not (is_at_rest or now >= self._checked + _CHECK_SECONDS):
            return []
        self._checked = now
        stuck = []
        for task in self._store.tasks.of_facts({fact for fact, _ in self._active}):
            attempt = self._active.get(task[:2])
            if not attempt or task[:2] in self._scheduler.running:
                continue
            opens = self._opens(task.rule, task.host)
            if opens > now + PATIENCE:
                self._blocked_until[task.rule] = opens
            if (
                task.state == HELD
                or task.due > now + PATIENCE
                or (opens > now and self.is_blocked(task.rule))
            ):
                self._weigh(attempt, 0.0)
                del self._active[task[:2]]
                stuck.append((attempt.search, task.fact))
        self._has_changed = False
        return stuck

    def _opens(self, rule: int, host: str) -> float:
        """Returns when the pause of a rule or of its host ends. A spent budget is no reason to try another."""
        agenda = self._scheduler.agenda
        opens = agenda.gate.opens(host, 0) if agenda.gate and host not in (LOCAL, ANY_HOST) else 0.0
        return max(agenda.queue(rule, host).paused_until, opens if opens < math.inf else 0.0)

    def drop_facts(self, facts: set[int]) -> None:
        for pair in [pair for pair in self._attempts if pair[0] in facts]:
            self.pop(pair)
