"""Works out what an answer is likely to cost if a service is tried next."""

from __future__ import annotations

import math

from ...core.goals import Planner
from ...core.rule import Rule
from ...core.shares import Shares, outcomes_of, price_of_answer
from ...core.storage import Store
from ...core.tracing import Place
from ..schedule.rules import RuleIndex


class Prices:
    def __init__(self, store: Store, index: RuleIndex, planner: Planner[int]) -> None:
        self._store = store
        self._index = index
        self._planner = planner
        self._shares: dict[str, Shares] = {}  # They are by the wanted type.
        self._unsaved: set[str] = set()

    def _shares_for(self, wanted: str) -> Shares:
        if wanted not in self._shares:
            tallies = {rule.name: self._index.states[rule.id].tally for rule in self._index.rules.values()}
            stored = self._store.searches.shares(wanted)
            self._shares[wanted] = Shares(stored, lambda rule: outcomes_of(tallies[rule]))
        return self._shares[wanted]

    def note(self, wanted: str, rule: Rule, turn: str, has_answered: bool) -> None:
        self._shares_for(wanted).note(rule.name, turn, has_answered)
        self._unsaved.add(wanted)

    def of_answer(self, rule: int, place: Place, wanted: str, turn: str, sharing: int) -> float:
        """Returns the price on the best way that starts with the rule, if so many inputs can share a batch."""
        shares = self._shares_for(wanted)
        best = math.inf
        for way in self._planner.ways(place.type, place.trail, wanted):
            if way[0].rule == rule:
                services = [step for number, _ in way if (step := self._index.rules[number]).service]
                steps = [
                    (each.cost / min(each.batch, sharing), shares.hoped(each.name, turn)) for each in services
                ]
                best = min(best, price_of_answer(steps))
        return best

    def flush(self) -> None:
        while self._unsaved:
            wanted = self._unsaved.pop()
            self._store.searches.save_shares(wanted, self._shares[wanted].as_json())
