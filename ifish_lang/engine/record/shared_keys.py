"""Tells the user when one list has different records under one key, since they become one row."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from ...core.infochunk import Fact
from ...core.types import Types
from ...core.values import Json, brief, decode


class SharedKeys:
    """Speaks once for each service and type."""

    def __init__(self, notice: Callable[[str], None]) -> None:
        self._notice = notice
        self.services: set[str] = set()
        self._told: set[tuple[str, str]] = set()

    def check(self, members: Sequence[Fact], rules_of: Mapping[int, Collection[str]], types: Types) -> None:
        """Checks the records of one entity for a key that is not unique. A type with `alike` expects duplicates."""
        firsts: dict[tuple[str, int | None], Fact] = {}
        for fact in (each for each in members if not types.alike(each.type)):
            for rule in self.services.intersection(rules_of[fact.id]):
                first = firsts.setdefault((rule, fact.parent), fact)
                if first is not fact and (rule, fact.type) not in self._told:
                    self._compare(
                        rule, fact.type, types.key(fact.type), decode(first.text), decode(fact.text)
                    )

    def _compare(self, rule: str, kind: str, keys: Sequence[str], one: Json, other: Json) -> None:
        both = [name for name in one if one[name] is not None and other.get(name) is not None]
        shared = [name for name in both if name in keys and one[name] == other[name]]
        differing = [name for name in both if one[name] != other[name]]
        if shared and differing:
            self._told.add((rule, kind))
            self._notice(
                f"{rule}: two records of {kind} have the {shared[0]} {brief(one[shared[0]])}, but differ in "
                f"{differing[0]}. They are one row; if they are two things, change or remove the type's `key`"
            )
