"""The rules in force, indexed by the type that they take."""

from __future__ import annotations

from collections.abc import Iterable

from ...core.rule import Rule
from ...core.storage import RuleState, Store
from ...core.types import Types

ROOT_TYPE = ""


class Rulebook:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_type: dict[str, list[Rule]] = {}
        self.types = Types()
        self.rules: dict[int, Rule] = {}
        self.states: dict[int, RuleState] = {}
        self.holding: list[Rule] = []

    def replace(self, rules: Iterable[Rule], types: Types) -> None:
        self.types, self.rules, self._by_type = types, {}, {}
        for rule in rules:
            state = self._store.enrol(rule, self.types_taken(rule))
            rule.id = state.id
            self.rules[rule.id], self.states[rule.id] = rule, state
        self.holding = [rule for rule in self.rules.values() if rule.hold and not rule.service]

    def named(self, name: str) -> Rule:
        return next(rule for rule in self.rules.values() if rule.name == name)

    def types_taken(self, rule: Rule) -> list[str] | None:
        if rule.inputs is None:
            return None
        return sorted({kind for name in rule.inputs for kind in self.types.family(name)}) or [ROOT_TYPE]

    def taking(self, type_name: str) -> list[Rule]:
        if type_name not in self._by_type:
            self._by_type[type_name] = [
                rule
                for rule in self.rules.values()
                if (
                    type_name != ROOT_TYPE
                    if (taken := self.types_taken(rule)) is None
                    else type_name in taken
                )
            ]
        return self._by_type[type_name]

    def watched_changes(self, rule: Rule) -> int:
        """How often a fact that the observer watches has come or gone."""
        watched = {kind for name in rule.watches for kind in self.types.family(name)}
        return sum(n for kind, n in self._store.facts.changes.items() if kind in watched or "*" in watched)
