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

from ...core.rule import LOCAL
from ...core.storage import Gate, QueueHead, TaskStore
from ...core.work import READY, Task
from .rules import RuleIndex

_WINDOW = 16
_CROWD = 6  # with so many under way the order is loose anyway, and news can wait for the next window
_SAMPLE_EVERY = 10  # one choice in so many goes to the service that has waited longest
FILLING_SECONDS = 10.0  # a short batch goes once no task has joined it for so long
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
    def __init__(self, tasks: TaskStore, index: RuleIndex) -> None:
        self._tasks, self._index = tasks, index
        self._queues: dict[tuple[int, str], HostQueue] = {}
        self._offers: dict[tuple[int, bool], list[tuple[float, str]]] = {}  # heaps, by rule and locality
        self._closed: dict[str, list[HostQueue]] = {}
        self._reopenings: dict[str, float] = {}
        self._filling: dict[HostQueue, float] = {}  # and when a task last joined
        self._served: dict[int, int] = {}
        self._interests: dict[int, float] = {}
        self._choices = 0
        self._sizes: Counter[int] = Counter()  # upper bounds, for rules with a frontier
        self.running: Counter[str] = Counter()  # by host; a batch counts once
        self.uncounted = 0  # the other tasks of those batches
        self.gate: Gate | None = None
        self.favour_yield = False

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

    def end_rests(self, rules: Collection[int]) -> None:
        for (rule, _), queue in self._queues.items():
            if rule in rules:
                queue.trouble = queue.rests_until = 0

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
            elif tasks := self._take_from(queue, now):
                queue.taken.update(task.fact for task in tasks)
                self.running[queue.host] += 1
                self._choices += not local
                self._served[queue.rule] = self._choices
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
        best, best_score = None, -math.inf
        sampling = self.favour_yield and not local and self._choices % _SAMPLE_EVERY == _SAMPLE_EVERY - 1
        for (rule, is_local), heap in self._offers.items():
            while heap and is_local == local:
                queue = self._queues[rule, heap[0][1]]
                if queue.closed or queue.bound != -heap[0][0]:
                    heapq.heappop(heap)
                    continue
                score = -heap[0][0] * (1 if local else self._weight(rule))
                if sampling and self._choices - self._served.get(rule, 0) >= _SAMPLE_EVERY - 1:
                    score = 1e30 / (1 + self._served.get(rule, 0)) if self._weight(rule) < 1 else score
                if best is None or score > best_score or (score == best_score and rule < best.rule):
                    best, best_score = queue, score
                break
        return best

    def _weight(self, rule: int) -> float:
        """Under a budget, the share of a service's runs that found something new."""
        tally = self._index.states[rule].tally
        if not self.favour_yield or tally["runs"] < _TRIAL_RUNS:
            return 1.0
        return min(1.0, (tally["fruitful"] + 1) / (tally["runs"] + 1))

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
