"""Has applications run again that failed, were skipped or had a suspect reply."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable

from ...core.reasons import SUSPECT, Reason
from ...core.rule import Rule
from ...core.storage import Store
from ...core.work import CUT, DONE, DOUBTED, FAILED, Pair
from .agenda import Agenda
from .pending import PendingJobs
from .rules import RuleIndex


class Retries:
    def __init__(
        self, store: Store, index: RuleIndex, agenda: Agenda, pending: PendingJobs, running: Collection[Pair]
    ) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._pending = pending
        self._running = running

    def retry_failed(self, only: Rule | None = None) -> int:
        """Queues again what has failed, was skipped for its reply, or is backing off. Returns how many."""
        rules = self._rule_ids(only)
        applications = self._store.applications
        pairs = applications.ended_with(FAILED) + applications.ended_with(DONE, [Reason.SKIPPED])
        count = self._queue_again(pairs, rules, self._store.now())
        for rule in rules:
            self._store.tasks.end_back_offs(rule)
        return count + self._agenda.end_pauses(rules)

    def retry_among(self, pairs: Iterable[Pair], but_for: Collection[Reason]) -> None:
        """Queues again those of the applications that have failed, but for some reasons."""
        rows = {pair: self._store.applications.get(*pair) for pair in pairs}
        failed = [
            pair for pair, row in rows.items() if row and row.status == FAILED and row.reason not in but_for
        ]
        self._queue_again(failed, self._rule_ids(None), self._store.now())

    def accept_suspect(self, only: Rule | None = None) -> None:
        """Has the applications whose replies are in doubt go over those again, without asking for them."""
        applications = self._store.applications
        pairs = applications.ended_with(FAILED, SUSPECT) + applications.ended_with(DOUBTED)
        pairs += applications.ended_with(CUT, [Reason.STOPPED])
        self._queue_again(pairs, self._rule_ids(only), 0.0)

    def wake_due(self, now: float) -> float:
        """Readies the tasks whose next attempt is due, and returns when the one after them is due."""
        self._agenda.woke(self._store.tasks.wake(now, retries=True))
        return self.next_due()

    def next_due(self) -> float:
        """Returns when the next attempt of any task is due."""
        return self._agenda.source.next_due(retries=True) or math.inf

    def _rule_ids(self, only: Rule | None) -> set[int]:
        return {only.id} if only else set(self._index.rules)

    def _queue_again(self, pairs: Iterable[Pair], rules: Collection[int], not_before: float) -> int:
        store = self._store
        count = 0
        for fact_id, rule_id in pairs:
            fact = store.facts.get(fact_id)
            row = store.applications.get(fact_id, rule_id)
            if rule_id not in rules or fact.retired is not None or not row:
                continue
            if row.status == DONE and not row.evidence:  # It was skipped without a request.
                continue
            count += 1
            if (fact_id, rule_id) not in self._running:
                store.tasks.remove(fact_id, rule_id)  # It may be sleeping until its `every` has passed.
            self._pending.offer(self._index.rules[rule_id], fact, row, not_before)
        return count
