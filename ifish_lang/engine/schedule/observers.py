"""When observers are due: on growth, or when the fish is idle and something has changed."""

from __future__ import annotations

import time

from ...core.infochunk import ROOT
from ...core.ledger import Ledger


class Observers:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._served = self._rounds = 0

    def idle_round(self, heard: bool) -> bool:
        """Idle observers can feed each other for ever, so rounds with nothing from outside count as steps."""
        ledger = self._ledger
        if heard or ledger.counts["served"] != self._served:
            self._served, self._rounds = ledger.counts["served"], 0
        if self._rounds == ledger.limits.max_steps != 0:
            ledger.events.notice("idle observers keep feeding each other; they are held at --max-steps")
            return False
        offered = self.offer_due(idle=True)
        self._rounds = self._rounds + 1 if offered else 0
        return offered

    def offer_due(self, idle: bool) -> bool:
        """True if there were any."""
        ledger, store, offered = self._ledger, self._ledger.store, False
        for rule in ledger.book.rules.values():
            if rule.growth is None or not (idle or rule.growth > 0):
                continue
            state, count = ledger.book.states[rule.id], ledger.book.watched_changes(rule)
            due = count > state.mark and count >= state.mark * (1 + rule.growth)
            if due and rule.hold and ledger.agenda.holds_requests(time.time(), observers=False):
                continue  # or a rating by the old model could land after those by the new
            if due and not any(rule_id == rule.id for _, rule_id in ledger.under_way):
                first, state.mark, offered = state.mark < 0, count, True
                if rule.inputs == ():
                    ledger.offer(rule, store.facts.get(ROOT), store.records.get(ROOT, rule.id))
                    ledger.settle()
                elif not first:  # the back-fill has seen to its first round
                    state.fresh = store.now()
                    store.rescan(state)
        return offered
