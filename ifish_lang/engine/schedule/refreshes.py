"""Has services ask again for what they got before, when the user orders it or when their `every` has passed."""

from __future__ import annotations

import math
from collections.abc import Callable

from ...core.rule import Rule
from ...core.storage import Store
from .agenda import Agenda
from .pending import PendingJobs
from .rules import RuleIndex


class Refreshes:
    def __init__(
        self,
        store: Store,
        index: RuleIndex,
        agenda: Agenda,
        pending: PendingJobs,
        on_work: Callable[[], None],
    ) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._pending = pending
        self._on_work = on_work
        self._uses_timers = False
        self._has_been_idle = False

    def take_up(self, due_by: float, timers: bool) -> None:
        """Readies the refreshes that are due by this time. With `timers`, later ones start as they come due."""
        self._pending.due_by = due_by
        self._pending.next_due = 0.0
        self._uses_timers = timers
        if (self._store.tasks.next_due(retries=False) or math.inf) <= due_by:
            self._put_overdue_first()
        self._agenda.woke(self._store.tasks.wake(due_by, retries=False))
        self._on_work()

    def order(self, now: float, full: bool = False) -> None:
        """Has the services ask again for all that they got before this time. With `full`, mirrors read everything."""
        self._store.rules.order_refresh(now)
        self._put_overdue_first()
        for rule in self._index.rules.values():
            if rule.service:
                self.outdate(rule, now)
            if full and rule.resync is not None:
                self._store.applications.order_full_reads(rule.id)

    def outdate(self, rule: Rule, before: float) -> None:
        """Has one service ask again for all that it got before this time."""
        state = self._index.states[rule.id]
        state.not_before = max(state.not_before, before)
        self._store.rules.rescan(state)

    def note_idle(self) -> None:
        """Notes that all work is done, so that the next task to come due begins a new round of refreshes."""
        self._has_been_idle = True

    def wake_due(self, now: float) -> float:
        """Readies the refreshes that timers have made due, and returns when the next one is due."""
        if not self._uses_timers:
            return math.inf
        woken = self._store.tasks.wake(now, retries=False)
        self._agenda.woke(woken)
        if woken and self._has_been_idle:
            self._has_been_idle = False
            self._store.rules.note_refresh(self._store.now())
        return self._store.tasks.next_due(retries=False) or math.inf

    def _put_overdue_first(self) -> None:
        self._agenda.catch_up()
        for rule in self._index.rules.values():
            if rule.service:
                self._store.tasks.put_overdue_first(rule)
        self._agenda.load()
