"""Holds the refresh of an input back until that of the facts it came from has ended, since these may retire it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from ...core.infochunk import ROOT, Fact
from ...core.storage import QueueHead, Store
from ...core.work import OVERDUE, Pair, Task
from .lineage import ancestors
from .rules import RuleIndex


class Parents:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._store = store
        self._index = index
        # The held tasks are listed by the fact that they wait for.
        self._waiting: dict[int, list[Pair]] = defaultdict(list)
        self._ended: set[int] = set()  # Their refresh has ended, but not yet the local work that follows.
        # No refresh is to come for these facts or their ancestors. Without them, a long chain takes quadratic time.
        self._finished: set[int] = set()
        self._finished_in = 0  # They hold for this edition of the store's tasks.

    def holds(self, task: Task, fact: Fact) -> bool:
        """Tells whether the task must wait, and if so remembers what for."""
        tasks = self._store.tasks
        if self._finished_in != tasks.edition:
            self._finished_in = tasks.edition
            self._finished.clear()
        are_all_finished = True
        for ancestor in ancestors(self._store.facts, fact):
            if ancestor.id in self._finished:
                break
            if not ((ancestor.id != ROOT or fact.depth) and self._index.has_service_for(ancestor.type)):
                continue
            priority = math.inf if ancestor.id in self._ended else tasks.refresh_priority(ancestor.id)
            if priority is None:
                continue
            # A task that an earlier round did not reach has waited for that round's parents already.
            if priority >= task.priority // OVERDUE * OVERDUE:
                self._waiting[ancestor.id].append((task.fact, task.rule))
                return True
            are_all_finished = False
        if are_all_finished and fact.depth:
            self._finished.add(fact.parent)
        return False

    def ended(self, facts: Iterable[int]) -> None:
        self._ended.update(facts)

    def retired(self, facts: Iterable[int]) -> None:
        if self._waiting:
            self._ended.update(number for number in facts if number in self._waiting)

    def release(self) -> list[QueueHead]:
        """Readies the tasks whose wait is over. The caller has finished all local work."""
        pairs = [pair for number in self._ended for pair in self._waiting.pop(number, ())]
        self._ended.clear()
        return self._store.tasks.release_pairs(pairs) if pairs else []

    def forget(self) -> None:
        """Forgets who waits for whom, since all held tasks have been readied."""
        self._waiting.clear()
        self._finished.clear()
