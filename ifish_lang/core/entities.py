"""Unites the records of one type that share a key, or are alike, into an entity, which is shown as one row."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from .clues import Clues, comparable, items_of
from .errors import Failure
from .grouping import groups, split_group
from .hearing import Hearing, Unsure, differing_field
from .placeholders import are_one_thing
from .rulings import Ruling, parted_marks, united_by_hand
from .values import Json, as_text, canonical, digest, identity

T = TypeVar("T")
MAX_COMBINATIONS = 100_000  # The lists in the fields that one join compares may combine in so many ways.


class Merged(NamedTuple):
    data: Json
    conflicts: dict[str, list[dict[str, Json]]]  # It has the values that lost, with their rules.
    sources: dict[str, str]  # For each field, it names a rule that gives its value.


class Index(NamedTuple):
    """Says what a join finds rows by. With `fields` None that is their whole value; with no fields, it finds all."""

    type: str
    fields: tuple[str, ...] | None

    def digests(self, row: Json) -> set[bytes]:
        """Returns what a row is filed under. One with too many combinations is compared with every lookup."""
        texts = self._texts(row)
        return {self._wide} if _is_too_wide(texts) else self._combined(texts)

    def lookups(self, wanted: Json) -> set[bytes]:
        """Returns the digests under which every matching row is filed, and perhaps a few that `matches` rules out."""
        texts = self._texts(wanted)
        if _is_too_wide(texts):
            sizes = " × ".join(f"{len(some):,}" for some in texts)
            raise Failure(
                f"its join on {self.type} looks for {sizes} combinations of list items, and the limit of a join is "
                f"{MAX_COMBINATIONS:,}; join on one of the lists, and test the others in `when`"
            )
        digests = self._combined(texts)
        if len(texts) > 1:
            digests.add(self._wide)
        return digests

    def matches(self, row: Json, wanted: Json) -> bool:
        """Tells whether a row that `lookups` has found is a match."""
        if len(self.fields or ()) < 2 or not _is_too_wide(texts := self._texts(row)):
            return True
        return all(own & other for own, other in zip(texts, self._texts(wanted), strict=True))

    @property
    def _wide(self) -> bytes:
        return digest([self.type, _spelt(self.fields)])

    def _texts(self, value: Json) -> list[set[str]]:
        """Returns the texts of each field. A list stands for each of its items, and 17 equals "17"."""
        if self.fields and not isinstance(value, dict):
            return [set()]
        if self.fields is None:
            return [_texts_of(value)]
        return [_texts_of(value.get(name)) for name in self.fields]

    def _combined(self, texts: Sequence[set[str]]) -> set[bytes]:
        fields = _spelt(self.fields)
        return {digest([self.type, fields, *some]) for some in product(*texts)}


def _texts_of(held: Json) -> set[str]:
    if held and type(held) is str:
        return {held}
    return {as_text(item) if type(item) in (str, int) else canonical(item) for item in items_of(held)}


@cache
def _spelt(fields: tuple[str, ...] | None) -> str:
    return canonical(fields)


def _is_too_wide(texts: Sequence[set[str]]) -> bool:
    """Tells whether the lists combine in too many ways. A single list may have any length."""
    if len(texts) < 2:
        return False
    sizes = [len(some) for some in texts]
    return prod(sizes) > max(MAX_COMBINATIONS, *sizes)


def entities(records: Mapping[T, Clues], rulings: Collection[Ruling] = ()) -> list[list[T]]:
    """Returns the records of each entity. Keys unite them first, and then likeness; their order decides nothing."""
    return entities_and_doubts(records, rulings)[0]


def entities_and_doubts(
    records: Mapping[T, Clues], rulings: Collection[Ruling]
) -> tuple[list[list[T]], Iterable[Unsure[T]]]:
    """Returns the records of each entity, and the pairs that a judge is unsure about."""
    judged = {record: own for record, own in records.items() if own.judged}
    plain = {record: own for record, own in records.items() if not own.judged} if judged else records
    hearing = Hearing(judged, rulings)
    found = [*_united_by_likeness(plain, rulings), *hearing.entities()]
    if rulings:
        found = united_by_hand(found, lambda record: records[record].mark, rulings)
    return found, hearing.unsure(found) if judged else ()


def _united_by_likeness(records: Mapping[T, Clues], rulings: Collection[Ruling]) -> Iterator[list[T]]:
    initials: dict[bytes, set[str]] = defaultdict(set)
    for own in records.values():
        for key, initial in own.alike.items():
            known = initials[key]
            if initial:
                known.add(initial)
    by_key = united_by_keys(records)
    if not initials:
        yield from by_key
        return
    parted = parted_marks(rulings)
    decided = {mark for mark, _ in parted}

    def likeness(group: list[T]) -> list[tuple[bytes, str]]:
        """Returns what the group is alike by. A. Marsh counts as Marsh, unless there is also a B. Marsh."""
        pairs = (pair for record in group for pair in records[record].alike.items())
        return [(key, initial if len(initials[key]) > 1 else "") for key, initial in pairs]

    def claims(group: list[T]) -> _Claims:
        members = [records[record] for record in group]
        marks = decided.intersection(own.mark for own in members) if decided else ()
        return _Claims(frozenset(pair for own in members for pair in own.distinct), frozenset(marks))

    def contradict(one: _Claims, other: _Claims) -> bool:
        are_parted = not parted.isdisjoint(product(one.marks, other.marks))
        return are_parted or bool(differing_field(one.distinct, other.distinct))

    for alike in groups(by_key, likeness):
        for part in split_group(alike, likeness, claims, contradict):
            yield [record for group in part for record in group]


class _Claims(NamedTuple):
    """Holds what the records that keys have united say of their entity."""

    distinct: frozenset[tuple[str, str]]
    marks: frozenset[bytes]  # The user has parted these from others.


def united_by_keys(records: Mapping[T, Clues]) -> Iterator[list[T]]:
    """Yields the records that share a key, without asking a judge."""
    holders: dict[bytes, list[Clues]] = defaultdict(list)
    for own in records.values():
        for key in own.doubtful:
            holders[key].append(own)
    trusted = {
        key
        for key, some in holders.items()
        if are_one_thing((own.record for own in some), some[0].key_fields)
    }
    return groups(records, lambda one: [*records[one].keys, *trusted.intersection(records[one].doubtful)])


def merge(records: Sequence[tuple[Json, Counter[str]]], prefer: Sequence[str] = ()) -> Merged:
    """Merges records. A field gets the value of the most preferred rule, or else the best supported one.

    Ties go by rule name. A record comes with the number of its links from each rule.
    """
    data: dict[str, Json] = {}
    claims: dict[str, dict[str | bytes, tuple[Json, list[Counter[str]]]]] = defaultdict(dict)
    for record, support in sorted(records, key=lambda pair: (sorted(pair[1]), identity(pair[0]))):
        for name, value in record.items():
            if data.get(name) is None:
                data[name] = value
            if value is not None and value != []:
                form = comparable(value)
                spelling = form if type(form) is str else identity(form)
                claims[name].setdefault(spelling, (value, []))[1].append(support)

    def rank(rule: str) -> tuple[int, str]:
        return prefer.index(rule) if rule in prefer else len(prefer), rule

    def weakness(claim: tuple[Json, list[Counter[str]]]) -> tuple[int, int, list[str]]:
        rules = _rules_in(claim[1])
        return min(map(rank, rules), default=rank(""))[0], -sum(map(Counter.total, claim[1])), rules

    merged = Merged(data, {}, {})
    for name, rivals in claims.items():
        best, *rest = sorted(rivals.values(), key=weakness) if len(rivals) > 1 else rivals.values()
        data[name] = best[0]
        rules = _rules_in(best[1])
        merged.sources[name] = rules[0] if len(rules) == 1 else min(rules, key=rank, default="")
        if rest:
            merged.conflicts[name] = [{"value": value, "sources": _rules_in(some)} for value, some in rest]
    return merged


def _rules_in(supports: Iterable[Counter[str]]) -> list[str]:
    return sorted({rule for support in supports for rule in support})


def differences(before: Json, after: Json) -> list[str]:
    """Returns the fields in which two records differ. One that is missing counts as null."""
    return [name for name in before | after if canonical(before.get(name)) != canonical(after.get(name))]
