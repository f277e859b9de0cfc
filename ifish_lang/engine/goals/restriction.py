"""Keeps track of the restricted facts: those that only seeds with wants lead to."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ...core.goals import RESTRICTED
from ...core.infochunk import ROOT, Fact
from ...core.storage import Store
from ...core.types import Types
from ...core.work import CLOSER, Changes


class Restriction:
    """Calls `on_free` for each fact that a seed without a want has come to reach."""

    def __init__(self, store: Store, types: Types, seed_rule: int, on_free: Callable[[Fact], None]) -> None:
        self._store = store
        self._needs = store.needs
        self._types = types
        self._seed_rule = seed_rule
        self._on_free = on_free
        self._records: set[int] = set()  # These may have become one entity with others.

    def holds(self, fact: int) -> bool:
        return RESTRICTED in self._needs.of(fact)

    def _passes(self, source: int, rule: int, target: int) -> bool:
        """Tells whether a link keeps its target restricted."""
        if source == ROOT and rule == self._seed_rule:
            wants = self._store.wants.of(target)
            return wants is not None and wants.restricts
        return self.holds(source)

    def update(self, changes: Changes) -> None:
        facts = self._store.facts
        targets = {target for source, rule, target, _ in changes.links if self._passes(source, rule, target)}
        # A fact that returns brings back what was found from it, and comes before that.
        for fact, change in changes.facts.items() if targets else ():
            parent = facts.get(fact).parent
            if change != CLOSER and (fact in targets or (parent != ROOT and self.holds(parent))):
                self._needs.add(fact, RESTRICTED)
        for source, rule, target, _ in changes.links:
            if facts.get(target).type in self._types.keys:
                self._records.add(target)
            if self.holds(target) and not self._passes(source, rule, target):
                self.free([target])
        if not changes.unsettled:
            self._free_entities()

    def free(self, facts: Iterable[int]) -> None:
        """Lifts the restriction of the facts, and of all that follows from them."""
        waiting = list(facts)
        while waiting:
            number = waiting.pop()
            if self._needs.discard(number, RESTRICTED):
                fact = self._store.facts.get(number)
                self._on_free(fact)
                if fact.type in self._types.keys:
                    self._records.add(number)
                waiting += [link.target for link in self._store.links.out_of(number)]

    def _free_entities(self) -> None:
        """Frees all records of an entity that has a free one, since any of them may stand for it."""
        while records := self._records:
            self._records = set()
            for members in self._store.paths.entities(records):
                if not all(self.holds(fact) for fact, _ in members):
                    self.free(fact for fact, _ in members)

    def rebuild(self, seeds: Iterable[int]) -> None:
        """Works out from the links alone which facts these seeds restrict. None is restricted before."""
        paths = self._store.paths
        reached = set(seeds)
        wave = set(reached)
        while wave:
            links = paths.links_from(wave)
            wave = {link.target for link in links if link.rule != self._seed_rule} - reached
            reached |= wave
        for fact in sorted(reached):
            self._needs.add(fact, RESTRICTED)
        self._records.update(reached)
        self.free([link[2] for link in paths.links_into(reached) if not self._passes(*link)])
        self._free_entities()
