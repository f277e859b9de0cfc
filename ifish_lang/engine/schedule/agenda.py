"""Chooses the most interesting task that can run now.

Tasks live in the store. Memory holds one queue for each (rule, host), with a few of its best tasks,
so a host that is busy or slow closes its own queues and no other.
"""

from __future__ import annotations

import heapq
import math
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from ...core.rule import LOCAL
from ...core.storage import Gate, QueueHead, Store
from ...core.work import READY, Task
from .order import BudgetOrder
from .rules import RuleIndex

_WINDOW = 16
_CROWD = 6  # with so many under way the order is loose anyway, and news can wait for the next window
FILLING_SECONDS = 10.0  # a short batch goes once no task has joined it for so long
_SOON = 5.0  # seconds; a host that opens later is not waited for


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

    # Of a rule that works in batches:
    lacks: int = 0  # tasks, while it waits for its next batch to fill
    may_go_short: bool = False
    batches: dict[int, set[int]] = field(
        default_factory=dict
    )  # for each taken fact, those still under way with it

    @property
    def busy(self) -> bool:
        return bool(self.taken) or (self.bound is not None and not self.closed)


class Agenda:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._tasks = store.tasks
        self._index = index
        self._order = BudgetOrder(store, index)
        self._queues: dict[tuple[int, str], HostQueue] = {}
        self._offers: dict[tuple[int, bool], list[tuple[float, str]]] = {}  # heaps, by rule and locality
        self._closed: dict[str, list[HostQueue]] = {}
        self._reopenings: dict[str, float] = {}
        self._filling: dict[HostQueue, float] = {}  # and when a task last joined
        self._interests: dict[int, float] = {}
        self._sizes: Counter[int] = Counter()  # upper bounds, for rules with a frontier
        self.running: Counter[str] = Counter()  # by host; a batch counts once
        self.uncounted = 0  # the other tasks of those batches
        self.gate: Gate | None = None
        self.has_budget = False  # of the user's own

    def load(self) -> None:
        """Reads the queues from the store, as after a change of rules or limits."""
        self._offers, self._closed, self._reopenings, self._filling = {}, {}, {}, {}
        self._sizes = Counter(
            {rule.id: rule.frontier + 1 for rule in self._index.rules.values() if rule.frontier}
        )
        for queue in self._queues.values():
            queue.bound, queue.closed, queue.rests_until, queue.window = None, False, 0.0, []
        self._offer_all(self._tasks.heads())

    def rests(self) -> list[tuple[int, str, float]]:
        """Each rule and host that has been put to rest, and until when."""
        now = time.time()
        return [(q.rule, q.host, q.rests_until) for q in self._queues.values() if q.rests_until > now]

    def end_rests(self, rules: Collection[int]) -> int:
        """Returns the number of queues that were at rest."""
        resting = sum(rule in rules for rule, _, _ in self.rests())
        for (rule, _), queue in self._queues.items():
            if rule in rules:
                queue.trouble = queue.rests_until = 0
        if self.gate:
            resting += self.gate.reopen()
        others = self.rests()
        self.load()
        for rule, host, until in others:
            self.queue(rule, host).rests_until = until
        return resting

    def queue(self, rule: int, host: str) -> HostQueue:
        if (rule, host) not in self._queues:
            self._queues[rule, host] = HostQueue(rule, host)
        return self._queues[rule, host]

    def _offer_all(self, heads: Iterable[QueueHead]) -> None:
        for rule, host, priority in heads:
            if rule in self._index.rules:
                self._offer(self.queue(rule, host), priority)

    def _offer(self, queue: HostQueue, priority: float) -> None:
        if queue.window and priority > queue.window[0].priority and len(queue.taken) < _CROWD:
            queue.window = []
        if queue.bound is None and self.gate and queue.host != LOCAL:
            self.gate.expect(self._index.rules[queue.rule], queue.host)
        if queue.bound is None or priority > queue.bound:
            queue.bound = priority
            if not queue.closed:
                self._enqueue(queue, priority)

    def _enqueue(self, queue: HostQueue, bound: float) -> None:
        heapq.heappush(self._offers.setdefault((queue.rule, queue.host == LOCAL), []), (-bound, queue.host))

    def push(self, task: Task, replace: bool = False) -> None:
        (self._tasks.replace if replace else self._tasks.push)(task)
        if task.rule in self._sizes:
            self._sizes[task.rule] += 1
        if task.state == READY:
            self._offer(queue := self.queue(task.rule, task.host), task.priority)
            if queue in self._filling:
                queue.lacks, self._filling[queue] = queue.lacks - 1, time.time()
                if not queue.lacks:
                    self._stop_filling(queue, may_go_short=False)

    def adopt(self, task: Task) -> None:
        """Stores a task that was started without being taken."""
        self._tasks.replace(task)
        self.queue(task.rule, task.host).taken.add(task.fact)
        self.running[task.host] += 1

    def reprioritize(self, interests: Mapping[int, float]) -> None:
        self._interests.update(interests)

    def catch_up(self) -> None:
        """Gives waiting tasks the interest that their facts have come to have."""
        interests, self._interests = self._interests, {}
        for rule, host, priority in self._tasks.reprioritize(interests):
            if rule in self._index.rules:
                queue = self.queue(rule, host)
                queue.window = queue.window if len(queue.taken) >= _CROWD else []
                self._offer(queue, priority)

    def woke(self, woken: list[QueueHead]) -> None:
        """The store has made tasks ready."""
        for rule, host, _ in woken:
            (queue := self.queue(rule, host)).window = []
            if queue in self._filling:
                self._stop_filling(queue, may_go_short=False)
        self._offer_all(woken)

    def trim(self) -> Iterable[tuple[int, int]]:
        """Drops the least interesting tasks of each rule that has more than its frontier."""
        for rule, size in self._sizes.items():
            frontier = self._index.rules[rule].frontier or 0
            if size > frontier:
                self.catch_up()
                taken = sum(len(queue.taken) for queue in self._queues.values() if queue.rule == rule)
                self._sizes[rule], dropped = self._tasks.trim(rule, frontier + taken)
                if dropped:
                    for queue in self._queues.values():
                        queue.window = []
                    yield rule, dropped

    def take(self, now: float, local: bool, share: int) -> list[Task]:
        """The next task, or batch of tasks, that is local, or else for a host with fewer than `share` running."""
        if self._interests and (len(self._interests) > 500 or self.running.total() < _CROWD // 2):
            self.catch_up()
        for host in [host for host, opens in self._reopenings.items() if opens <= now]:
            self._reopen(host)
        for filling in [queue for queue, joined in self._filling.items() if joined + FILLING_SECONDS <= now]:
            self._stop_filling(filling, may_go_short=True)
        while queue := self._best_queue(local):
            opens = queue.rests_until
            if self.running[queue.host] >= share:
                opens = math.inf
            elif not local and self.gate:
                opens = max(opens, self.gate.opens(queue.host, self.running[queue.host]))
            task = self._head(queue)
            if task is None:
                queue.bound = None
            elif opens > now:
                queue.closed = True
                self._closed.setdefault(queue.host, []).append(queue)
                if opens < self._reopenings.get(queue.host, math.inf):
                    self._reopenings[queue.host] = opens
            elif task.priority != queue.bound:
                queue.bound = task.priority
                self._enqueue(queue, task.priority)
            elif not local and self._must_wait(task, now):
                break
            elif tasks := self._take_from(queue, now):
                queue.taken.update(task.fact for task in tasks)
                self.running[queue.host] += 1
                if not local:
                    self._order.chose(queue.rule)
                return tasks
        return []

    def _take_from(self, queue: HostQueue, now: float) -> list[Task]:
        """Gives none, and closes the queue, where its next batch is still short."""
        size = self._index.rules[queue.rule].batch
        if size == 1 or queue.host == LOCAL:
            return [queue.window.pop()]
        best = self._tasks.best(queue.rule, queue.host, len(queue.taken) + size)
        tasks = [task for task in best if task.fact not in queue.taken][:size]
        if tasks and len(tasks) < size and not queue.may_go_short:
            queue.closed, queue.lacks, self._filling[queue] = True, size - len(tasks), now
            return []
        facts = {task.fact for task in tasks}
        queue.window, queue.may_go_short = [], False
        queue.batches |= dict.fromkeys(facts, facts)
        self.uncounted += len(facts) - bool(facts)
        return tasks

    def _stop_filling(self, queue: HostQueue, may_go_short: bool) -> None:
        del self._filling[queue]
        queue.may_go_short = may_go_short
        self._open(queue)

    @property
    def is_filling(self) -> bool:
        return bool(self._filling)

    def let_short_batches_go(self) -> bool:
        """False if there are none."""
        waiting = list(self._filling)
        for queue in waiting:
            self._stop_filling(queue, may_go_short=True)
        return bool(waiting)

    def _head(self, queue: HostQueue) -> Task | None:
        if not queue.window:
            size = len(queue.taken) + (
                2 if len(self._queues) >= 100 else _WINDOW * (4 if len(queue.taken) >= _CROWD else 1)
            )
            best = self._tasks.best(queue.rule, queue.host, size)
            queue.window = [task for task in reversed(best) if task.fact not in queue.taken]
        return queue.window[-1] if queue.window else None

    def _best_queue(self, local: bool) -> HostQueue | None:
        best = [queue for key in self._offers if key[1] == local and (queue := self._best_of(*key))]
        if len(best) < 2:
            return best[0] if best else None
        if self.has_budget and not local:
            return max(best, key=self._rank)
        return max(best, key=lambda queue: (queue.bound, -queue.rule))

    def _best_of(self, rule: int, local: bool) -> HostQueue | None:
        heap = self._offers[rule, local]
        while heap:
            queue = self._queues[rule, heap[0][1]]
            if not queue.closed and queue.bound == -heap[0][0]:
                return queue
            heapq.heappop(heap)
        return None

    def _rank(self, queue: HostQueue) -> tuple[float, ...]:
        """An empty queue comes first, so that it is found out and dropped."""
        task = self._head(queue)
        return (math.inf,) if task is None else self._order.rank(task)

    def _must_wait(self, task: Task, now: float) -> bool:
        """Tells whether the rest of a budget is kept for another rule, whose busy host has work that comes first."""
        if not (self.gate and self._closed and self.gate.requests_left < math.inf):
            return False
        soon = (host for host in self._closed if self._reopenings.get(host, now) < now + _SOON)
        others = (queue for host in soon for queue in self._closed[host] if queue.rule != task.rule)
        heads = (head for queue in islice(others, _WINDOW) if (head := self._head(queue)))
        return not self._order.may_overtake(task, heads, self.gate.requests_left)

    def release(self, task: Task) -> None:
        """The task has ended, in whatever way."""
        (queue := self._queues[task.rule, task.host]).taken.discard(task.fact)
        if batch := queue.batches.pop(task.fact, None):
            batch.remove(task.fact)
            if batch:
                self.uncounted -= 1
                return
        self.running[task.host] -= 1
        if not self.running[task.host]:
            del self.running[task.host]
        self._reopen(task.host)

    def _reopen(self, host: str) -> None:
        self._reopenings.pop(host, None)
        for queue in self._closed.pop(host, ()):
            self._open(queue)

    def _open(self, queue: HostQueue) -> None:
        queue.closed = False
        if queue.bound is not None:
            self._enqueue(queue, queue.bound)

    def next_opening(self) -> float:
        return min(self._reopenings.values(), default=math.inf)

    def holds_requests(self, now: float, observers: bool = True) -> bool:
        """Whether a rule that decides what is worth asking for should finish first."""
        holds = False
        for rule in self._index.holding:
            queue = self.queue(rule.id, LOCAL)
            queue.busy_since = (queue.busy_since or now) if queue.busy else None
            if queue.busy_since is not None and (observers or rule.growth is None):
                holds |= now - queue.busy_since < (rule.hold or 0)
        return holds

    def has_local_work(self) -> bool:
        waiting = (self._queues.get((rule, LOCAL)) for rule in self._index.rules)
        return self.running[LOCAL] > 0 or any(queue and queue.bound is not None for queue in waiting)

    def contested(self) -> bool:
        """Whether more than one host has tasks waiting."""
        hosts = (
            queue.host for queue in self._queues.values() if queue.bound is not None and queue.host != LOCAL
        )
        first = next(hosts, None)
        return any(host != first for host in hosts)
