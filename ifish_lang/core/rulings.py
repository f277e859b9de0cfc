"""Holds what the user has decided by hand about pairs of records, and unites the entities that are to be one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

T = TypeVar("T")
ASKING_RULE = "duplicates/ask"  # The questions about unsure pairs come from this rule of ifish's own.
SAME = "same"
DIFFERENT = "different"


class Ruling(NamedTuple):
    one: bytes  # These are the marks of the two records, the lesser one first.
    other: bytes
    verdict: str  # It is SAME or DIFFERENT.
    at: float
    question: str | None  # It is the JSON of the question that this answers, if it does.

    def lies_between(self, marks: Collection[bytes], others: Collection[bytes]) -> bool:
        return (self.one in marks and self.other in others) or (self.one in others and self.other in marks)


def parted_marks(rulings: Iterable[Ruling]) -> set[tuple[bytes, bytes]]:
    """Returns the pairs of marks that must stay apart, in both orders."""
    pairs = [(ruling.one, ruling.other) for ruling in rulings if ruling.verdict == DIFFERENT]
    return {*pairs, *((other, one) for one, other in pairs)}


def united_by_hand(
    entities: Iterable[list[T]], mark_of: Callable[[T], bytes], rulings: Collection[Ruling]
) -> list[list[T]]:
    """Unites the entities that the user has merged, whatever the evidence. Of two rulings, the later one wins."""
    members = dict(enumerate(entities))
    marks = {number: set(map(mark_of, records)) for number, records in members.items()}
    holders: dict[bytes, set[int]] = defaultdict(set)
    for number, own in marks.items():
        for mark in own:
            holders[mark].add(number)
    later_partings: list[Ruling] = []
    for ruling in sorted(rulings, key=lambda ruling: -ruling.at):
        if ruling.verdict == DIFFERENT:
            later_partings.append(ruling)
            continue
        if not (holders[ruling.one] and holders[ruling.other]):
            continue
        first, *rest = sorted(holders[ruling.one] | holders[ruling.other])
        for number in rest:
            if any(parting.lies_between(marks[first], marks[number]) for parting in later_partings):
                continue
            members[first] = members[first] + members.pop(number)
            for mark in marks.pop(number):
                marks[first].add(mark)
                holders[mark] = holders[mark] - {number} | {first}
    return list(members.values())
