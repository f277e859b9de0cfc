"""Works out which rules lead to which types, without running any of them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from .types import Types

if TYPE_CHECKING:  # It is slow to import, and a reader of a fish does not need it.
    from .rule import Rule

Key = TypeVar("Key", bound=Hashable)
EVERY_TYPE = "*"
GAVE = "gave: "  # A key of a rule's tally begins with this, and ends with a type that the rule has given.


def types_given(tally: Iterable[str]) -> set[str]:
    return {key.removeprefix(GAVE) for key in tally if key.startswith(GAVE)}


class RuleTypes(NamedTuple):
    """Names the types that one rule reads and gives."""

    inputs: Collection[str] = ()
    joins: Collection[str] = ()
    watches: Collection[str] = ()
    outputs: Collection[str] | None = ()  # None means that they are unknown, so it may give any type.
    gives_seeds: bool = False
    adds_depth: bool = False

    @classmethod
    def of(cls, rule: Rule, tally: Iterable[str] = ()) -> RuleTypes:
        """Describes the rule. Code may give types that it does not name, and its tally has those."""
        return cls(
            inputs=(EVERY_TYPE,) if rule.inputs is None else rule.inputs,
            joins=[index.type for index in rule.joins],
            watches=() if rule.growth is None else rule.watches,
            outputs=None if rule.outputs is None else sorted({*rule.outputs, *types_given(tally)}),
            gives_seeds=rule.eager,
            adds_depth=rule.service and rule.depth > 0,
        )

    @property
    def reads(self) -> set[str]:
        """Returns all the types that its findings depend on."""
        return {*self.inputs, *self.joins, *self.watches}


class TypeGraph(Generic[Key]):
    """Links each rule to the types that it reads and gives. A fact of a subtype also counts as one of its ancestors.

    The caller chooses what the rules are known by, such as their names or their ids in a fish.
    """

    def __init__(self, rules: Mapping[Key, RuleTypes], types: Types) -> None:
        self.rules = rules
        self.types = types
        self._gives = {
            key: {name for output in rule.outputs or () for name in types.lineage(output)}
            for key, rule in rules.items()
        }
        self._givers: dict[str, set[Key]] = {}
        for key, names in self._gives.items():
            for name in names:
                self._givers.setdefault(name, set()).add(key)
        self._unknown = {key for key, rule in rules.items() if rule.outputs is None}

    @staticmethod
    def of(rules: Mapping[str, Rule], types: Types) -> TypeGraph[str]:
        return TypeGraph({name: RuleTypes.of(rule) for name, rule in rules.items()}, types)

    def given_types(self) -> set[str]:
        """Returns the types that some rule is known to give, with their ancestors."""
        return set(self._givers)

    def takes(self, rule: Key, type_name: str) -> bool:
        """Tells whether the rule is applied to facts of the type."""
        return self._covers(self.rules[rule].inputs, type_name)

    def joins(self, rule: Key, type_name: str) -> bool:
        """Tells whether a join of the rule looks among the facts of the type."""
        return self._covers(self.rules[rule].joins, type_name)

    def rules_using(self, type_name: str) -> set[Key]:
        """Returns the rules that take or join facts of the type."""
        return {key for key in self.rules if self.takes(key, type_name) or self.joins(key, type_name)}

    def rules_giving(self, type_name: str) -> set[Key]:
        """Returns the rules that may give a fact of the type.

        A rule whose outputs are unknown counts, except for a type that is known only from seeds.
        """
        if type_name == EVERY_TYPE:
            return self._unknown.union(*self._givers.values())
        known = self._givers.get(type_name, set())
        if known and all(self.rules[key].gives_seeds for key in known):
            return set(known)
        return known | self._unknown

    def rules_leading_to(self, type_name: str, inputs_only: bool = False) -> set[Key]:
        """Returns the rules whose findings can lead to a fact of the type, in any number of steps.

        A step goes through an input, a join or what an observer watches. With `inputs_only`, only the first counts.
        """
        leading: set[Key] = set()
        wave = self.rules_giving(type_name)
        while wave:
            leading |= wave
            needed: set[str] = set()
            for key in wave:
                needed.update(self.rules[key].inputs if inputs_only else self.rules[key].reads)
            wave = {key for name in needed for key in self.rules_giving(name)} - leading
        return leading

    def types_following(self, rule: Key) -> set[str]:
        """Returns the types that the rule's findings are known to lead to, through inputs and joins."""
        reached: set[str] = set()
        wave = {rule}
        while new := {name for key in wave for name in self._gives[key]} - reached:
            reached |= new
            wave = {key for name in new for key in self.rules_using(name)}
        return reached

    def subtype_steps(self) -> list[tuple[str, str]]:
        """Returns each pair of a type that a rule gives and an ancestor of it that a rule reads."""
        outputs = {name for rule in self.rules.values() for name in rule.outputs or ()}
        read = {name for rule in self.rules.values() for name in rule.reads}
        return [
            (name, ancestor)
            for name in sorted(outputs)
            for ancestor in self.types.lineage(name)[1:]
            if ancestor in read
        ]

    def _covers(self, names: Collection[str], type_name: str) -> bool:
        return EVERY_TYPE in names or any(name in names for name in self.types.lineage(type_name))
