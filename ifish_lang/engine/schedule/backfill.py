"""Takes a new or changed rule over the facts that were there before it."""

from __future__ import annotations

import math
from collections import OrderedDict

from ...core.storage import Store
from ...core.work import ApplicationRow
from .rules import RuleIndex

_SCAN_STEP = 400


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

    def take(self, most: float) -> tuple[int, int, ApplicationRow | None] | None:
        """Returns the next fact and rule to review. The rules take turns, a step at a time."""
        while True:
            state = self._index.states.get(self._rule)
            if state and state.scanned == self._at < self._high:  # Otherwise its scan has begun anew.
                if self._rows:
                    fact, row = self._rows.popitem(last=False)
                    state.scanned = self._at = fact
                    return fact, self._rule, row
                state.scanned = self._high
            if not (behind := self.behind(most)):
                return None
            self._rule = min((rule for rule in behind if rule > self._rule), default=min(behind))
            state = self._index.states[self._rule]
            types = self._index.types_taken(self._index.rules[self._rule])
            self._at = state.scanned
            self._high = min(state.scan_end, state.scanned + _SCAN_STEP)
            found = self._store.scan(self._rule, types, self._at, self._high)
            self._rows = OrderedDict((fact.id, row) for fact, row in found)
