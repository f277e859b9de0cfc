"""Plans which rules are needed to get from a value to a wanted type."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import Generic, NamedTuple

from .plan import EVERY_TYPE, Key, TypeGraph

ROOT_TYPE = ""
MOST_WAYS = 200  # So many ways from one type are compared or listed, the shortest first.
_MOST_OPEN_WAYS = 5000


class Want(NamedTuple):
    """Names a type that the user wants for a seed."""

    type: str
    first: bool = False  # One answer is enough.


class SeedWants(NamedTuple):
    wants: frozenset[Want]
    restricts: (
        bool  # The seed wants nothing else. That is false for one that `get` has found to be a plain seed.
    )


class Search(NamedTuple):
    """Stands for a seed that wants one answer of a type."""

    seed: int
    type: str


class Trail(NamedTuple):
    """Holds the types on a path from a seed. A path that comes back to an `earlier` one is a cycle that adds depth."""

    earlier: frozenset[str] = frozenset()  # These came before the last step that added depth.
    recent: frozenset[str] = frozenset()

    def to(self, type_name: str, adds_depth: bool) -> Trail | None:
        """Returns the trail after one more step, or None if that step closes a cycle that adds depth."""
        if adds_depth:
            onward = Trail(self.earlier | self.recent, frozenset([type_name]))
        else:
            onward = Trail(self.earlier, self.recent | {type_name})
        return None if type_name in onward.earlier else onward


class Purpose(StrEnum):
    """Says why a type is needed."""

    ALL = "all"  # A seed wants all its answers.
    FIRST = "first"  # A seed wants one answer.
    JOIN = "join"  # A needed rule joins or watches it, so it is needed from every seed.


class Need(NamedTuple):
    """Says of a fact that it lies on a way to a wanted type."""

    type: str
    purpose: Purpose = Purpose.ALL
    seed: int = 0  # Where one answer is enough, this is the fact that wants it.
    trail: Trail = Trail()


# A fact has this in place of a need if only seeds with wants lead to it. It then gets no work but what is needed.
RESTRICTED = Need("")


class Step(NamedTuple, Generic[Key]):
    rule: Key
    gives: str


class Planner(Generic[Key]):
    """Tells which rules can lead to a type without going round a cycle that adds depth."""

    def __init__(self, graph: TypeGraph[Key]) -> None:
        self.graph = graph
        self._takers: dict[str, list[Key]] = {}
        self._needed: dict[tuple[str, Trail, str], list[Key]] = {}
        self._ways: dict[tuple[str, Trail, str], list[tuple[Step[Key], ...]]] = {}

    def is_answer(self, type_name: str, wanted: str) -> bool:
        return wanted == EVERY_TYPE or wanted in self.graph.types.lineage(type_name)

    def start(self, type_name: str, wanted: str) -> Trail:
        """Returns the trail of a seed. One that has the wanted type may come round to it once, as to its friends."""
        if type_name in (ROOT_TYPE, wanted):
            return Trail()
        return Trail(recent=frozenset([type_name]))

    def needed(self, type_name: str, trail: Trail, wanted: str) -> list[Key]:
        """Returns the rules that take a fact of the type, and can lead from this trail to the wanted type."""
        key = (type_name, trail, wanted)
        if key not in self._needed:
            self._needed[key] = [
                rule for rule in self._taking(type_name) if any(self._onward(rule, type_name, trail, wanted))
            ]
        return self._needed[key]

    def leads(self, type_name: str, wanted: str) -> bool:
        """Tells whether any rule is needed for a seed of the type."""
        return bool(self.needed(type_name, self.start(type_name, wanted), wanted))

    def joined(self, rule: Key) -> list[str]:
        """Returns the types that the rule reads besides its input, wherever in the fish they come from."""
        about = self.graph.rules[rule]
        return sorted({*about.joins, *(name for name in about.watches if name not in about.inputs)})

    def ways(self, type_name: str, trail: Trail, wanted: str) -> list[tuple[Step[Key], ...]]:
        """Returns the chains of rules that lead from the end of the trail to the wanted type, the shortest first."""
        key = (type_name, trail, wanted)
        if key not in self._ways:
            self._ways[key] = list(islice(self._search_ways(type_name, trail, wanted), MOST_WAYS))
        return self._ways[key]

    def _search_ways(self, start: str, trail: Trail, wanted: str) -> Iterator[tuple[Step[Key], ...]]:
        waiting = deque[tuple[tuple[Step[Key], ...], str, Trail]]([((), start, trail)])
        while waiting:
            way, type_name, trail = waiting.popleft()
            for rule in self.needed(type_name, trail, wanted):
                if any(rule == step.rule for step in way):
                    continue
                for gives, onward in self._onward(rule, type_name, trail, wanted):
                    longer = (*way, Step(rule, gives))
                    if self.is_answer(gives, wanted):
                        yield longer
                    if gives != EVERY_TYPE and len(waiting) < _MOST_OPEN_WAYS:
                        waiting.append((longer, gives, onward))

    def _taking(self, type_name: str) -> list[Key]:
        if type_name not in self._takers:
            rules = self.graph.rules
            if type_name == ROOT_TYPE:
                takers = [key for key, rule in rules.items() if not (rule.inputs or rule.gives_seeds)]
            else:
                takers = [key for key in rules if self.graph.takes(key, type_name)]
            self._takers[type_name] = takers
        return self._takers[type_name]

    def _onward(self, rule: Key, source: str, trail: Trail, wanted: str) -> Iterator[tuple[str, Trail]]:
        """Yields each type that the rule gives and that leads on to the wanted one, with its trail."""
        about = self.graph.rules[rule]
        if about.outputs is None:
            yield wanted, trail
            return
        for gives in sorted(about.outputs):
            onward = self.start(gives, "") if source == ROOT_TYPE else trail.to(gives, about.adds_depth)
            if onward and self._reaches(gives, onward, wanted):
                yield gives, onward

    def _reaches(self, start: str, trail: Trail, wanted: str) -> bool:
        """Searches for a path that avoids the trail. The shortest one repeats no type, so it closes no cycle itself."""
        waiting = [(start, False)]  # Each has a type, and whether depth was added on the way to it.
        seen = set(waiting)
        while waiting:
            type_name, was_deeper = waiting.pop()
            if self.is_answer(type_name, wanted):
                return True
            for rule in self._taking(type_name):
                about = self.graph.rules[rule]
                if about.outputs is None:
                    return True
                is_deeper = was_deeper or about.adds_depth
                for gives in about.outputs:
                    is_cycle = gives in trail.earlier or (is_deeper and gives in trail.recent)
                    if not is_cycle and (gives, is_deeper) not in seen:
                        seen.add((gives, is_deeper))
                        waiting.append((gives, is_deeper))
        return False
