"""Finds groups of items that are connected, and splits those whose members contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import combinations
from typing import TypeVar

T = TypeVar("T")
MAX_RIVALS = 300  # So many differing records are compared in pairs. Of more, only equal ones unite.
_Evidence = TypeVar("_Evidence", bound=Hashable)


def groups(items: Iterable[T], keys_of: Callable[[T], Iterable[Hashable]]) -> Iterator[list[T]]:
    """Yields the groups of items that share a key, directly or through others."""
    keyed = [(item, list(keys_of(item))) for item in items]
    holders: dict[Hashable, list[int]] = {}
    for number, (_, keys) in enumerate(keyed):
        for key in keys:
            holders.setdefault(key, []).append(number)
    seen: set[int] = set()
    for first in range(len(keyed)):
        if first not in seen:
            found = [first]
            seen.add(first)
            for number in found:
                more = {other for key in keyed[number][1] for other in holders.pop(key, ())} - seen
                found += sorted(more)
                seen |= more
            yield [keyed[number][0] for number in found]


def split_group(
    group: list[T],
    keys_of: Callable[[T], Iterable[Hashable]],
    evidence_of: Callable[[T], _Evidence],
    contradict: Callable[[_Evidence, _Evidence], bool],
) -> list[list[T]]:
    """Splits a group so that members stay together only if they contradict the same others.

    So no guess is made which of two rivals a third belongs to, and it cannot unite them.
    """
    if len(group) == 1:
        return [group]
    evidence = [evidence_of(member) for member in group]
    rivals: dict[_Evidence, set[int]] = {said: set() for said in evidence}
    if len(rivals) > MAX_RIVALS:
        rivals = {said: {number} for number, said in enumerate(rivals)}
    else:
        for (first, one), (second, other) in combinations(enumerate(rivals), 2):
            if contradict(one, other):
                rivals[one].add(second)
                rivals[other].add(first)
    sides: dict[frozenset[int], list[T]] = defaultdict(list)
    for member, said in zip(group, evidence, strict=True):
        sides[frozenset(rivals[said])].append(member)
    return [part for side in sides.values() for part in groups(side, keys_of)]
