"""Unites records by a judge's verdicts on pairs, the strongest first, so that no entity holds a contradiction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Generic, NamedTuple, TypeVar

from .clues import Clues
from .grouping import MAX_RIVALS, groups, split_group
from .judges import Verdict
from .placeholders import REAL, standing_of
from .rulings import Ruling, parted_marks
from .values import Json, as_text

T = TypeVar("T")
MAX_IN_BLOCK = 20  # A block that more differing records share tells nothing about them.
_BY_KEY = 10  # A shared key adds so much to a verdict's strength.
_Group = tuple[int, ...]  # These are the places of cases.
_Pair = tuple[int, int]


class Unsure(NamedTuple, Generic[T]):
    """Names two records of different entities that may be one."""

    one: T
    other: T
    reason: str


def verdict_on(one: Clues, other: Clues) -> Verdict:
    """Returns the judge's verdict on two records, after their keys and `distinct` have had their say."""
    assert one.judged and other.judged
    judge = one.judged.judge
    initials = [(initial, other.alike[key]) for key, initial in one.alike.items() if key in other.alike]
    are_alike = any(own == theirs or not (own and theirs) for own, theirs in initials)
    verdict = judge.compare(one.judged.traits, other.judged.traits, are_alike)
    if not set(one.keys).isdisjoint(other.keys):
        if judge.outweighs_key(one.judged.traits, other.judged.traits):
            return verdict._replace(strength=0, contradicts=True)
        return Verdict(_BY_KEY + verdict.strength, verdict.reason)
    if name := differing_field(one.distinct, other.distinct):
        return Verdict(0, f"their {name} differs", contradicts=True, is_unsure=verdict.strength > 1)
    if verdict.is_unsure and one.mark == other.mark:
        return _verdict_on_copies(_stated(one.record), _stated(other.record), verdict)
    return Verdict(contradicts=True) if initials and not (are_alike or verdict.strength) else verdict


def _stated(record: Json) -> dict[str, Json]:
    return {name: held for name, held in record.items() if held and standing_of(as_text(held)) == REAL}


def _verdict_on_copies(one: dict[str, Json], other: dict[str, Json], doubt: Verdict) -> Verdict:
    """Judges two records that are equal in all that the judge reads, which is too little for it to be sure.

    Equal records are one fact. So are they if one merely has further fields, as when a file is read more fully.
    """
    if any(one[name] != other[name] for name in one.keys() & other.keys()):
        return doubt._replace(contradicts=True)
    if one.keys() < other.keys() or other.keys() < one.keys():
        return Verdict(1, "every field that both have")
    return doubt


def differing_field(one: frozenset[tuple[str, str]], other: frozenset[tuple[str, str]]) -> str | None:
    """Returns a field of `distinct` that both state, with different values."""
    shared = {name for name, _ in one} & {name for name, _ in other}
    return min((name for name, _ in one ^ other if name in shared), default=None)


class Hearing(Generic[T]):
    """Compares records that have a judge. Those that it cannot tell apart, and takes for one, are one *case*."""

    def __init__(self, records: Mapping[T, Clues], rulings: Collection[Ruling]) -> None:
        self._parted = parted_marks(rulings)
        self._clues: list[Clues] = []
        self._records: list[list[T]] = []
        self._verdicts: dict[_Pair, Verdict] = {}
        copies: dict[Hashable, list[T]] = defaultdict(list)
        for record, own in sorted(records.items(), key=lambda pair: pair[1].mark):
            copies[own.judged, *own.keys, *own.alike, own.distinct].append(record)
        for some in copies.values():
            own = records[some[0]]
            are_one = len(some) == 1 or (
                verdict_on(own, own).strength and (own.mark,) * 2 not in self._parted
            )
            for case in [some] if are_one else [[record] for record in some]:
                self._clues.append(records[case[0]])
                self._records.append(case)
        self._pairs = sorted(self._candidates())

    def _candidates(self) -> set[_Pair]:
        holders: dict[bytes, list[int]] = defaultdict(list)
        blocks: set[bytes] = set()
        for place, own in enumerate(self._clues):
            blocks.update(own.judged.blocks if own.judged else ())
            for key in set(own.digests):
                holders[key].append(place)
        return {
            pair
            for key, some in holders.items()
            if 1 < len(some) <= (MAX_IN_BLOCK if key in blocks else MAX_RIVALS)
            for pair in combinations(some, 2)
        }

    def _verdict(self, one: int, other: int) -> Verdict:
        pair = (one, other) if one < other else (other, one)
        if pair not in self._verdicts:
            self._verdicts[pair] = verdict_on(self._clues[pair[0]], self._clues[pair[1]])
        return self._verdicts[pair]

    def _are_parted(self, one: int, other: int) -> bool:
        return bool(self._parted) and (self._clues[one].mark, self._clues[other].mark) in self._parted

    def _contradict(self, one: int, other: int, strength: int) -> bool:
        """Tells whether two cases must not be united by links of this strength."""
        if self._are_parted(one, other):
            return True
        if strength < _BY_KEY:
            return self._verdict(one, other).contradicts
        own = self._clues[one].judged
        theirs = self._clues[other].judged
        assert own and theirs
        return own.judge.outweighs_key(own.traits, theirs.traits)

    def entities(self, by_keys_alone: bool = False) -> list[list[T]]:
        """Returns the records of each entity. Their order decides nothing."""
        least = _BY_KEY if by_keys_alone else 1
        links = {
            pair: strength for pair in self._pairs if (strength := self._verdict(*pair).strength) >= least
        }
        group_of: list[_Group] = [(place,) for place in range(len(self._clues))]
        for strength in sorted(set(links.values()), reverse=True):
            strong = [
                (group_of[one], group_of[other]) for (one, other), own in links.items() if own >= strength
            ]
            for united in self._unite(strong, strength):
                for place in united:
                    group_of[place] = united
        return [
            [record for place in group for record in self._records[place]]
            for group in dict.fromkeys(group_of)
        ]

    def _unite(self, links: Iterable[tuple[_Group, _Group]], strength: int) -> Iterator[_Group]:
        def contradict(one: _Group, other: _Group) -> bool:
            return any(self._contradict(*pair, strength) for pair in product(one, other))

        links_of: dict[_Group, list[_Pair]] = defaultdict(list)
        for one, other in dict.fromkeys(links):
            if one is not other and not contradict(one, other):
                links_of[one].append((one[0], other[0]))
                links_of[other].append((one[0], other[0]))
        for connected in groups(links_of, links_of.__getitem__):
            is_plain = len(connected) == 2
            for part in (
                [connected] if is_plain else split_group(connected, links_of.__getitem__, _itself, contradict)
            ):
                yield tuple(place for group in part for place in group)

    def unsure(self, entities: Sequence[Sequence[T]]) -> Iterator[Unsure[T]]:
        """Yields the fewest pairs that connect the entities which may be one. An answer may bring up another."""
        entity_of = {record: number for number, members in enumerate(entities) for record in members}
        cases: dict[int, list[int]] = defaultdict(list)
        for place, records in enumerate(self._records):
            cases[entity_of[records[0]]].append(place)
        connected: dict[int, set[int]] = {}
        for pair in self._pairs:
            verdict = self._verdict(*pair)
            if not (verdict.is_unsure or verdict.strength):
                continue
            one, other = (self._records[place][0] for place in pair)
            own = connected.setdefault(entity_of[one], {entity_of[one]})
            if entity_of[other] in own:
                continue
            between = list(product(cases[entity_of[one]], cases[entity_of[other]]))
            if any(self._are_parted(*each) for each in between):
                continue
            if not verdict.contradicts and any(self._are_surely_two(*each) for each in between):
                continue
            own |= connected.get(entity_of[other], {entity_of[other]})
            connected |= dict.fromkeys(own, own)
            yield Unsure(one, other, verdict.reason if verdict.is_unsure else "one of them also fits a third")

    def _are_surely_two(self, one: int, other: int) -> bool:
        verdict = self._verdict(one, other)
        return verdict.contradicts and not verdict.is_unsure


def _itself(group: _Group) -> _Group:
    return group
