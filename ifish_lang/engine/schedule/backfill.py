"""Takes a new or changed rule over the facts that were there before it, and a local rule over a block of seeds."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Container, Mapping

from ...core.infochunk import STEP
from ...core.rule import Rule
from ...core.storage import Store
from ...core.work import NEW, ApplicationRow, FactChange
from .rules import RuleIndex

_SCAN_STEP = 400
MANY_SEEDS = 1000  # Their local work would not fit into a turn, and would have to go through the agenda.


def _may_come_late(rule: Rule) -> bool:
    """Tells whether nothing needs to see the rule's work on the agenda before its turn comes."""
    return rule.inline and not (rule.service or rule.hold or rule.on_demand or rule.growth is not None)


class Backfill:
    def __init__(self, store: Store, index: RuleIndex) -> None:
        self._store = store
        self._index = index
        self._rows: OrderedDict[int, ApplicationRow | None] = OrderedDict()  # They are read ahead, by fact.
        self._rule = -1  # This rule has its turn.
        self._at = -1  # Its step has come to this fact.
        self._high = -1  # Its step ends with this fact.

    def behind(self, most: float = math.inf) -> list[int]:
        """Returns the rules whose back-fill has not ended, and has at most so many facts to go."""
        states = self._index.states
        return [
            rule for rule in self._index.rules if 0 < states[rule].scan_end - states[rule].scanned <= most
        ]

    def forget(self, fact: int, rule: int) -> None:
        """Drops what was read ahead for the application, which has been dealt with since."""
        if rule == self._rule and self._rows:
            self._rows.pop(fact, None)

    def restart(self) -> None:
        self._rule = -1

    def take_over(self, changes: Mapping[int, FactChange]) -> list[Rule]:
        """Extends the back-fill of local rules over the new facts, if they are many seeds. Returns those rules."""
        if len(changes) < MANY_SEEDS:
            return []
        new = [self._store.facts.get(fact) for fact, change in changes.items() if change is NEW]
        if len(new) < MANY_SEEDS or any(fact.distance != STEP for fact in new):
            return []
        before = min(fact.id for fact in new) - 1
        if self._store.facts.last_id != before + len(new):  # Other facts lie among them.
            return []
        takers = {rule for kind in {fact.type for fact in new} for rule in self._index.taking(kind)}
        return [rule for rule in takers if _may_come_late(rule) and self._extend(rule, before)]

    def _extend(self, rule: Rule, before: int) -> bool:
        """Adds the facts after this one to the rule's back-fill, unless that would also add others."""
        state = self._index.states[rule.id]
        if state.scanned >= state.scan_end:
            state.scanned = before
        elif state.scan_end != before:
            return False
        state.scan_end = self._store.facts.last_id
        return True

    def take(
        self, most: float, among: Container[int] | None = None
    ) -> tuple[Rule, Mapping[int, ApplicationRow | None]] | None:
        """Returns the next rule and facts to review. The rules take turns, a step at a time.

        A pure rule gets its whole step at once, and any other rule one fact.
        """
        while True:
            state = self._index.states.get(self._rule)
            if state and state.scanned == self._at < self._high:  # Otherwise its scan has begun anew.
                if self._rows:
                    rule = self._index.rules[self._rule]
                    count = len(self._rows) if rule.is_pure else 1
                    rows = dict(self._rows.popitem(last=False) for _ in range(count))
                    state.scanned = self._at = max(rows)
                    return rule, rows
                state.scanned = self._high
            behind = [rule for rule in self.behind(most) if among is None or rule in among]
            if not behind:
                return None
            self._rule = min((rule for rule in behind if rule > self._rule), default=min(behind))
            state = self._index.states[self._rule]
            types = self._index.types_taken(self._index.rules[self._rule])
            self._at = state.scanned
            self._high = min(state.scan_end, state.scanned + _SCAN_STEP)
            found = self._store.scan(self._rule, state.version, types, self._at, self._high)
            self._rows = OrderedDict((fact.id, row) for fact, row in found)
