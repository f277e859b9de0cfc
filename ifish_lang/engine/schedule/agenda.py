"""Chooses the most interesting task that can run now.

Tasks live in the store. Memory holds one lane for each (rule, host), with a few of its best tasks,
so a host that is busy or slow closes its own lanes and no other.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...core.infochunk import Fact
from ...core.rule import LOCAL
from ...core.storage import READY, Gate, Task, TaskStore
from .rules import Rulebook

_WINDOW = 16
_CROWD = 6  # with so many under way the order is loose anyway, and news can wait for the next window
_SAMPLE_EVERY = 10  # one choice in so many goes to the service that has waited longest
_TRIAL_RUNS = 5  # a service's yield counts once it has run so often


@dataclass(slots=True, eq=False)
class HostQueue:
    rule: int
    host: str
    bound: float | None = None  # no waiting task has a higher priority; None while not on offer
    window: list[Task] = field(default_factory=list)  # the best last
    taken: set[int] = field(default_factory=set)
    closed: bool = False
    rests_until: float = 0.0
    busy_since: float | None = None  # kept for a rule that holds requests
    trouble: float = 0  # inputs that failed since the last success, weighted by what they cost


class Agenda:
    def __init__(self, tasks: TaskStore, book: Rulebook) -> None:
        self._tasks, self._book = tasks, book
        self._lanes: dict[tuple[int, str], HostQueue] = {}
        self._offers: dict[tuple[int, bool], list[tuple[float, str]]] = {}  # heaps, by rule and locality
        self._closed: dict[str, list[HostQueue]] = {}
        self._reopenings: dict[str, float] = {}
        self._served: dict[int, int] = {}
        self._interests: dict[int, float] = {}
        self._choices = 0
        self._sizes: Counter[int] = Counter()  # upper bounds, for rules with a frontier
        self.running: Counter[str] = Counter()
        self.gate: Gate | None = None
        self.favour_yield = False

    def load(self) -> None:
        """Reads the lanes from the store, as after a change of rules or limits."""
        self._offers, self._closed, self._reopenings = {}, {}, {}
        self._sizes = Counter(
            {rule.id: rule.frontier + 1 for rule in self._book.rules.values() if rule.frontier}
        )
        for lane in self._lanes.values():
            lane.bound, lane.closed, lane.rests_until = None, False, 0.0
        self._offer_all(self._tasks.lanes())

    def lane(self, rule: int, host: str) -> HostQueue:
        if (rule, host) not in self._lanes:
            self._lanes[rule, host] = HostQueue(rule, host)
        return self._lanes[rule, host]

    def _offer_all(self, heads: Iterable[tuple[int, str, float]]) -> None:
        for rule, host, priority in heads:
            if rule in self._book.rules:
                self._offer(self.lane(rule, host), priority)

    def _offer(self, lane: HostQueue, priority: float) -> None:
        if lane.window and priority > lane.window[0].priority and len(lane.taken) < _CROWD:
            lane.window = []
        if lane.bound is None and self.gate and lane.host != LOCAL:
            self.gate.expect(self._book.rules[lane.rule], lane.host)
        if lane.bound is None or priority > lane.bound:
            lane.bound = priority
            if not lane.closed:
                self._queue(lane, priority)

    def _queue(self, lane: HostQueue, bound: float) -> None:
        heapq.heappush(self._offers.setdefault((lane.rule, lane.host == LOCAL), []), (-bound, lane.host))

    def push(self, task: Task, replace: bool = False) -> None:
        (self._tasks.replace if replace else self._tasks.push)(task)
        if task.rule in self._sizes:
            self._sizes[task.rule] += 1
        if task.due == READY:
            self._offer(self.lane(task.rule, task.host), task.priority)

    def reprioritize(self, fact: Fact) -> None:
        self._interests[fact.id] = fact.interest

    def catch_up(self) -> None:
        """Gives waiting tasks the interest that their facts have come to have."""
        interests, self._interests = self._interests, {}
        for rule, host, priority in self._tasks.reprioritize(interests):
            if rule in self._book.rules:
                lane = self.lane(rule, host)
                lane.window = lane.window if len(lane.taken) >= _CROWD else []
                self._offer(lane, priority)

    def wake(self, until: float, retries: bool) -> None:
        woken = self._tasks.wake(until, retries)
        for rule, host, _ in woken:
            self.lane(rule, host).window = []
        self._offer_all(woken)

    def trim(self) -> Iterable[tuple[int, int]]:
        """Drops the least interesting tasks of each rule that has more than its frontier."""
        for rule, size in self._sizes.items():
            frontier = self._book.rules[rule].frontier or 0
            if size > frontier:
                self.catch_up()
                taken = sum(len(lane.taken) for lane in self._lanes.values() if lane.rule == rule)
                self._sizes[rule], dropped = self._tasks.trim(rule, frontier + taken)
                if dropped:
                    for lane in self._lanes.values():
                        lane.window = []
                    yield rule, dropped

    def take(self, now: float, local: bool, share: int) -> Task | None:
        """The next task that is local, or else for a host that has fewer than `share` running."""
        if self._interests and (len(self._interests) > 100 or self.running.total() < _CROWD // 2):
            self.catch_up()
        for host in [host for host, opens in self._reopenings.items() if opens <= now]:
            self._reopen(host)
        while lane := self._best_lane(local):
            opens = lane.rests_until
            if self.running[lane.host] >= share:
                opens = math.inf
            elif not local and self.gate:
                opens = max(opens, self.gate.opens(lane.host, self.running[lane.host]))
            task = self._head(lane)
            if task is None:
                lane.bound = None
            elif opens > now:
                lane.closed = True
                self._closed.setdefault(lane.host, []).append(lane)
                if opens < self._reopenings.get(lane.host, math.inf):
                    self._reopenings[lane.host] = opens
            elif task.priority != lane.bound:
                lane.bound = task.priority
                self._queue(lane, task.priority)
            else:
                lane.taken.add(lane.window.pop().fact)
                self.running[lane.host] += 1
                self._choices += not local
                self._served[lane.rule] = self._choices
                return task
        return None

    def _head(self, lane: HostQueue) -> Task | None:
        if not lane.window:
            size = len(lane.taken) + (_WINDOW if len(self._lanes) < 100 else 2)
            best = self._tasks.best(lane.rule, lane.host, size)
            lane.window = [task for task in reversed(best) if task.fact not in lane.taken]
        return lane.window[-1] if lane.window else None

    def _best_lane(self, local: bool) -> HostQueue | None:
        best, best_score = None, -math.inf
        sampling = self.favour_yield and not local and self._choices % _SAMPLE_EVERY == _SAMPLE_EVERY - 1
        for (rule, is_local), heap in self._offers.items():
            while heap and is_local == local:
                lane = self._lanes[rule, heap[0][1]]
                if lane.closed or lane.bound != -heap[0][0]:
                    heapq.heappop(heap)
                    continue
                score = -heap[0][0] * (1 if local else self._weight(rule))
                if sampling and self._choices - self._served.get(rule, 0) >= _SAMPLE_EVERY - 1:
                    score = 1e30 / (1 + self._served.get(rule, 0)) if self._weight(rule) < 1 else score
                if best is None or score > best_score or (score == best_score and rule < best.rule):
                    best, best_score = lane, score
                break
        return best

    def _weight(self, rule: int) -> float:
        """Under a budget, the share of a service's runs that found something new."""
        tally = self._book.states[rule].tally
        if not self.favour_yield or tally["runs"] < _TRIAL_RUNS:
            return 1.0
        return min(1.0, (tally["fruitful"] + 1) / (tally["runs"] + 1))

    def release(self, task: Task) -> None:
        """The task has ended, in whatever way."""
        self._lanes[task.rule, task.host].taken.discard(task.fact)
        self.running[task.host] -= 1
        if not self.running[task.host]:
            del self.running[task.host]
        self._reopen(task.host)

    def _reopen(self, host: str) -> None:
        self._reopenings.pop(host, None)
        for lane in self._closed.pop(host, ()):
            lane.closed = False
            if lane.bound is not None:
                self._queue(lane, lane.bound)

    def next_opening(self) -> float:
        return min(self._reopenings.values(), default=math.inf)

    def holds_requests(self, now: float, observers: bool = True) -> bool:
        """Whether a rule that decides what is worth asking for should finish first."""
        holds = False
        for rule in self._book.holding:
            lane = self.lane(rule.id, LOCAL)
            busy = lane.taken or (lane.bound is not None and not lane.closed)
            lane.busy_since = (lane.busy_since or now) if busy else None
            if lane.busy_since is not None and (observers or rule.growth is None):
                holds |= now - lane.busy_since < (rule.hold or 0)
        return holds

    def has_local_work(self) -> bool:
        waiting = (self._lanes.get((rule, LOCAL)) for rule in self._book.rules)
        return self.running[LOCAL] > 0 or any(lane and lane.bound is not None for lane in waiting)

    def contested(self) -> bool:
        """Whether more than one host has tasks waiting."""
        hosts = (lane.host for lane in self._lanes.values() if lane.bound is not None and lane.host != LOCAL)
        first = next(hosts, None)
        return any(host != first for host in hosts)
