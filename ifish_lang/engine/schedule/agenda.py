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
from .demand import Demand, Focus, TaskSource
from .order import BudgetOrder
from .rules import RuleIndex

_WINDOW = 16  # So many tasks of a queue are read from the store at once.
_MANY_QUEUES = 100  # With so many queues, each keeps only two tasks in memory.
_MOST_CHANGED_INTERESTS = 500  # Beyond this, the waiting tasks get their new priorities at once.
_MANY_RUNNING = 6  # With so many under way the order is loose anyway, so new tasks wait for the next window.
FILLING_SECONDS = 10.0  # A short batch goes once no task has joined it for so long.
_SOON = 5.0  # A host that opens later than in so many seconds is not waited for.


@dataclass(slots=True, eq=False)
class HostQueue:
    """Holds the best waiting tasks of one rule at one host."""

    rule: int
    host: str
    bound: float | None = None  # No waiting task has a higher priority. It is None while none is known.
    window: list[Task] = field(default_factory=list)  # The best task comes last.
    taken: set[int] = field(default_factory=set)
    loose_for: int = 0  # Many were under way a moment ago, so the order stays loose for so many more tasks.
    closed: bool = False
    paused_until: float = 0.0
    busy_since: float | None = None  # It is kept only for a rule that holds requests.
    trouble: float = 0  # It counts the inputs that failed since the last success, weighted by their cost.

    # The following fields are for a rule that works in batches.
    lacks: int = 0  # Its next batch still needs so many tasks.
    may_go_short: bool = False
    # For each taken fact, this has the facts of its batch that are still under way.
    batches: dict[int, set[int]] = field(default_factory=dict)

    @property
    def busy(self) -> bool:
        return bool(self.taken) or (self.bound is not None and not self.closed)

    def note_taken(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.taken.add(task.fact)
        if len(self.taken) >= _MANY_RUNNING:
            self.loose_for = _MANY_RUNNING
        elif self.loose_for:
            self.loose_for -= 1
            self.reconsider()

    def reconsider(self) -> None:
        """Has the best tasks read anew, unless the order is loose."""
        if not self.loose_for:
            self.window = []


class Agenda:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._store = store
        self._tasks = store.tasks
        self.source: TaskSource = store.tasks
        self.focus: Focus | None = None
        self._index = index
        self._order = BudgetOrder(store, index)
        self._queues: dict[tuple[int, str], HostQueue] = {}
        self._heaps: dict[tuple[int, bool], list[tuple[float, str]]] = {}  # They are by rule and locality.
        self._closed: dict[str, list[HostQueue]] = {}
        self._reopenings: dict[str, float] = {}
        self._filling: dict[HostQueue, float] = {}  # It says when a task last joined each short batch.
        self._interests: dict[int, float] = {}
        self._is_loose = False  # The order of the queue that has last started a request is.
        self._sizes: Counter[int] = Counter()  # These are upper bounds, for the rules with a frontier.
        self.running: Counter[str] = Counter()  # It counts by host, and a batch counts once.
        self.uncounted = 0  # It counts the other tasks of those batches.
        self.gate: Gate | None = None
        self.has_budget = False  # The user has given a budget.

    def load(self) -> None:
        """Reads the queues from the store, as after a change of rules or limits."""
        self._heaps = {}
        self._closed = {}
        self._reopenings = {}
        self._filling = {}
        self._sizes = Counter(
            {rule.id: rule.frontier + 1 for rule in self._index.rules.values() if rule.frontier}
        )
        for queue in self._queues.values():
            queue.bound = None
            queue.closed = False
            queue.paused_until = 0.0
            queue.window = []
        self._offer_all(self.source.heads())

    def set_focus(self, focus: Focus) -> None:
        """Hands out only the tasks of the focus from now on."""
        self.focus = focus
        self.source = focus
        self.load()

    def rests(self) -> list[tuple[int, str, float]]:
        """Returns each rule and host that is paused after failures, with the time when the pause ends."""
        now = time.time()
        return [
            (queue.rule, queue.host, queue.paused_until)
            for queue in self._queues.values()
            if queue.paused_until > now
        ]

    def end_pauses(self, rules: Collection[int]) -> int:
        """Ends the pauses of these rules and of all hosts, and returns how many there were."""
        paused = sum(rule in rules for rule, _, _ in self.rests())
        for (rule, _), queue in self._queues.items():
            if rule in rules:
                queue.trouble = 0
                queue.paused_until = 0.0
        if self.gate:
            paused += self.gate.reopen()
        others = self.rests()
        self.load()
        for rule, host, until in others:
            self.queue(rule, host).paused_until = until
        return paused

    def queue(self, rule: int, host: str) -> HostQueue:
        if (rule, host) not in self._queues:
            self._queues[rule, host] = HostQueue(rule, host)
        return self._queues[rule, host]

    def _offer_all(self, heads: Iterable[QueueHead]) -> None:
        for rule, host, priority in heads:
            if rule in self._index.rules:
                self._offer(self.queue(rule, host), priority)

    def _offer(self, queue: HostQueue, priority: float) -> None:
        """Notes that the queue has a task of this priority."""
        if queue.window and priority > queue.window[0].priority:
            queue.reconsider()
        if queue.bound is None and self.gate and queue.host != LOCAL:
            self.gate.expect(self._index.rules[queue.rule], queue.host)
        if queue.bound is None or priority > queue.bound:
            queue.bound = priority
            if not queue.closed:
                self._enqueue(queue, priority)

    def _enqueue(self, queue: HostQueue, bound: float) -> None:
        heap = self._heaps.setdefault((queue.rule, queue.host == LOCAL), [])
        heapq.heappush(heap, (-bound, queue.host))

    def push(self, task: Task, replace: bool = False) -> None:
        if replace:
            self._tasks.replace(task)
        else:
            self._tasks.push(task)
        if self.focus:
            self.focus.note(task)
        if task.rule in self._sizes:
            self._sizes[task.rule] += 1
        if task.state == READY:
            queue = self.queue(task.rule, task.host)
            self._offer(queue, task.priority)
            if queue in self._filling:
                queue.lacks -= 1
                self._filling[queue] = time.time()
                if not queue.lacks:
                    self._stop_filling(queue, may_go_short=False)

    def adopt(self, task: Task) -> None:
        """Stores a task that was started without being taken."""
        self._tasks.replace(task)
        if self.focus:
            self.focus.note(task)
        self.queue(task.rule, task.host).taken.add(task.fact)
        self.running[task.host] += 1

    def reprioritize(self, interests: Mapping[int, float]) -> None:
        self._interests.update(interests)

    def catch_up(self) -> None:
        """Gives waiting tasks the interest that their facts have come to have."""
        interests = self._interests
        self._interests = {}
        for rule, host, priority in self._tasks.reprioritize(interests):
            if rule in self._index.rules:
                queue = self.queue(rule, host)
                queue.reconsider()
                self._offer(queue, priority)

    def woke(self, woken: list[QueueHead]) -> None:
        """Takes note of tasks that the store has made ready."""
        for rule, host, _ in woken:
            queue = self.queue(rule, host)
            queue.reconsider()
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
        """Returns the next task or batch: a local one, or one for a host that has fewer than `share` running."""
        if self._interests and self._must_catch_up():
            self.catch_up()
        if self._reopenings or self._filling:
            self._end_waits(now)
        while queue := self._best_queue(local):
            opens = queue.paused_until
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
                queue.note_taken(tasks)
                self.running[queue.host] += 1
                if not local:
                    self._is_loose = queue.loose_for > 0
                    self._order.chose(queue.rule)
                return tasks
        return []

    def _must_catch_up(self) -> bool:
        if len(self._interests) > _MOST_CHANGED_INTERESTS:
            return True
        return not self._is_loose and self.running.total() < _MANY_RUNNING // 2

    def _end_waits(self, now: float) -> None:
        for host in [host for host, opens in self._reopenings.items() if opens <= now]:
            self._reopen(host)
        for filling in [queue for queue, joined in self._filling.items() if joined + FILLING_SECONDS <= now]:
            self._stop_filling(filling, may_go_short=True)

    def _take_from(self, queue: HostQueue, now: float) -> list[Task]:
        """Returns the queue's next tasks. If its next batch is still short, it closes the queue and returns none."""
        size = self._index.rules[queue.rule].batch
        if size == 1 or queue.host == LOCAL:
            return [queue.window.pop()]
        best = self.source.best(queue.rule, queue.host, len(queue.taken) + size)
        tasks = [task for task in best if task.fact not in queue.taken][:size]
        if tasks and len(tasks) < size and not queue.may_go_short:
            queue.closed = True
            queue.lacks = size - len(tasks)
            self._filling[queue] = now
            return []
        facts = {task.fact for task in tasks}
        queue.window = []
        queue.may_go_short = False
        queue.batches |= dict.fromkeys(facts, facts)
        if facts:
            self.uncounted += len(facts) - 1
        return tasks

    def _stop_filling(self, queue: HostQueue, may_go_short: bool) -> None:
        del self._filling[queue]
        queue.may_go_short = may_go_short
        self._open(queue)

    @property
    def is_filling(self) -> bool:
        return bool(self._filling)

    def let_short_batches_go(self, demand: Demand | None) -> bool:
        """Lets the batches start that are not full and will not be, and tells whether there were any."""
        later = demand.may_fill_batches({queue.rule for queue in self._filling}) if demand else ()
        waiting = [queue for queue in self._filling if queue.rule not in later]
        for queue in waiting:
            self._stop_filling(queue, may_go_short=True)
        return bool(waiting)

    def _head(self, queue: HostQueue) -> Task | None:
        if not queue.window:
            if len(self._queues) >= _MANY_QUEUES:
                ahead = 2
            elif queue.loose_for:
                ahead = 4 * _WINDOW
            else:
                ahead = _WINDOW
            best = self.source.best(queue.rule, queue.host, len(queue.taken) + ahead)
            queue.window = [task for task in reversed(best) if task.fact not in queue.taken]
            # Only so large a window is not soon given up for a better task.
            if ahead > _WINDOW and (refreshed := [task.fact for task in queue.window if task.not_before]):
                self._store.read_ahead(queue.rule, refreshed)
        return queue.window[-1] if queue.window else None

    def _best_queue(self, local: bool) -> HostQueue | None:
        best = [queue for key in self._heaps if key[1] == local and (queue := self._best_of(*key))]
        if len(best) < 2:
            return best[0] if best else None
        if self.has_budget and not local:
            return max(best, key=self._rank)
        return max(best, key=lambda queue: (queue.bound, -queue.rule))

    def _best_of(self, rule: int, local: bool) -> HostQueue | None:
        heap = self._heaps[rule, local]
        while heap:
            queue = self._queues[rule, heap[0][1]]
            if not queue.closed and queue.bound == -heap[0][0]:
                return queue
            heapq.heappop(heap)
        return None

    def _rank(self, queue: HostQueue) -> tuple[float, ...]:
        """Returns what sorts the queue under a budget. An empty one comes first, so that it is noticed and dropped."""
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
        """Frees the slot of a task that has ended, in whatever way."""
        queue = self._queues[task.rule, task.host]
        queue.taken.discard(task.fact)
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
        """Tells whether requests must wait for a rule that decides what is worth asking for."""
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

    def has_several_hosts(self) -> bool:
        """Tells whether more than one host has tasks waiting."""
        hosts = (
            queue.host for queue in self._queues.values() if queue.bound is not None and queue.host != LOCAL
        )
        first = next(hosts, None)
        return any(host != first for host in hosts)
