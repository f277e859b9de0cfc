"""Keeps the rules that are in force, indexed by the type that they take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from ...core.rule import Rule
from ...core.storage import RuleState, Store
from ...core.types import Types

ROOT_TYPE = ""


class RuleIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_type: dict[str, list[Rule]] = {}
        self._has_service: dict[str, bool] = {}
        self.types = Types()
        self.rules: dict[int, Rule] = {}
        self.states: dict[int, RuleState] = {}
        self.holding: list[Rule] = []
        self.has_merged_rules = False
        self.observers: list[Rule] = []
        self.has_service_on_entities = False  # What a service asks for may depend on how records merge.

    def replace(self, rules: Iterable[Rule], types: Types, settings: Mapping[str, str]) -> None:
        self.types = types
        self.rules = {}
        self._by_type = {}
        self._has_service = {}
        for rule in rules:
            state = self._store.rules.register(rule, self.types_taken(rule), settings)
            rule.id = state.id
            self.rules[rule.id] = rule
            self.states[rule.id] = state
        self.holding = [rule for rule in self.rules.values() if rule.hold and not rule.service]
        self.has_merged_rules = any(rule.merged for rule in self.rules.values())
        self.observers = [rule for rule in self.rules.values() if rule.growth is not None]
        self.has_service_on_entities = any(
            rule.service and (rule.merged or rule.joins or rule.keep) for rule in self.rules.values()
        )

    def named(self, name: str) -> Rule:
        return next(rule for rule in self.rules.values() if rule.name == name)

    def types_taken(self, rule: Rule) -> list[str] | None:
        """Returns the types that the rule takes, with their subtypes, or None if it takes every fact."""
        if rule.inputs is None:
            return None
        return sorted({kind for name in rule.inputs for kind in self.types.family(name)}) or [ROOT_TYPE]

    def taking(self, type_name: str) -> list[Rule]:
        """Returns the rules that are applied to facts of the type."""
        if type_name not in self._by_type:
            self._by_type[type_name] = [rule for rule in self.rules.values() if self._takes(rule, type_name)]
        return self._by_type[type_name]

    def _takes(self, rule: Rule, type_name: str) -> bool:
        taken = self.types_taken(rule)
        if taken is None:
            return type_name != ROOT_TYPE
        return type_name in taken

    def has_service_for(self, type_name: str) -> bool:
        if type_name not in self._has_service:
            self._has_service[type_name] = any(rule.service for rule in self.taking(type_name))
        return self._has_service[type_name]

    def watches(self, observer: Rule, type_name: str) -> bool:
        return any(name in observer.watches for name in ("*", *self.types.lineage(type_name)))

    def watched(self, observer: Rule, changes: Counter[str]) -> int:
        """Returns how often a fact that the observer watches has come or gone."""
        return sum(count for kind, count in changes.items() if self.watches(observer, kind))
