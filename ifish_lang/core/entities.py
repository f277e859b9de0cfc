"""Unites the records of one type that share a key, or are alike, into an entity, which is shown as one row."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, product
from math import prod
from typing import NamedTuple, TypeVar

from .contradictions import Traits, differ_despite_key, differ_in_place, is_paper, traits_of
from .errors import Failure
from .likeness import likenesses
from .placeholders import DOUBTFUL, REAL, are_one_thing, standing_of
from .types import Types
from .values import Json, as_text, canonical, digest

T = TypeVar("T")
MAX_COMBINATIONS = 100_000  # The lists in the fields that one join compares may combine in so many ways.
MAX_RIVALS = 300  # So many differing records are compared in pairs. Of more, only equal ones unite.
_Evidence = TypeVar("_Evidence", bound=Hashable)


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
        held = [value] if self.fields is None else [value.get(name) for name in self.fields]
        return [
            {as_text(item) if type(item) in (str, int) else canonical(item) for item in _items(part)}
            for part in held
        ]

    def _combined(self, texts: Sequence[set[str]]) -> set[bytes]:
        fields = _spelt(self.fields)
        return {digest([self.type, fields, *some]) for some in product(*texts)}


@cache
def _spelt(fields: tuple[str, ...] | None) -> str:
    return canonical(fields)


def _is_too_wide(texts: Sequence[set[str]]) -> bool:
    """Tells whether the lists combine in too many ways. A single list may have any length."""
    if len(texts) < 2:
        return False
    sizes = [len(some) for some in texts]
    return prod(sizes) > max(MAX_COMBINATIONS, *sizes)


def _items(held: Json) -> list[Json]:
    return [item for item in (held if isinstance(held, list) else [held]) if item is not None and item != ""]


def key_digests(type_name: str, key: Sequence[str], value: Json, *standings: str) -> list[bytes]:
    """Returns the digests of the record's keys. Records that share one are one entity, barring other evidence.

    Only real keys count, unless other standings are named.
    """
    if not isinstance(value, dict):
        return []
    standings = standings or (REAL,)
    found = []
    for name in key:
        held = value.get(name)
        for item in held if isinstance(held, list) else (held,):
            if item is not None and standing_of(item) in standings:
                found.append(digest((type_name, name, _comparable(item))))
    return found


def all_key_digests(type_name: str, key: Sequence[str], value: Json) -> list[bytes]:
    """Returns the digests of the record's keys, with the doubtful ones such as 0."""
    return key_digests(type_name, key, value, REAL, DOUBTFUL)


def filing_digests(types: Types, type_name: str, value: Json) -> list[bytes]:
    """Returns all that the record is filed under. Records affect each other only through these."""
    keys = all_key_digests(type_name, types.key(type_name), value)
    alike = types.alike(type_name)
    return [*keys, *likenesses(type_name, alike, value)] if alike else keys


def _comparable(value: Json) -> Json:
    """Returns an integer as text, so that the "17" of a sheet equals the 17 of an API."""
    return str(value) if type(value) is int else value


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


class Clues(NamedTuple):
    """Holds what tells which entity a record belongs to."""

    keys: list[bytes]
    alike: dict[bytes, str]  # These come from `likenesses`.
    distinct: frozenset[tuple[str, str]]  # These fields and values can keep it apart from others.
    doubtful: list[bytes]  # These keys, such as 0, may be placeholders.
    record: Json
    key_fields: Sequence[str]
    is_paper: bool

    @property
    def digests(self) -> list[bytes]:
        """Returns those of `filing_digests`."""
        return [*self.keys, *self.doubtful, *self.alike]

    @property
    def surest(self) -> list[bytes]:
        """Returns the digests by which a later version of the record is known."""
        return self.keys or [*self.alike] or self.doubtful


def clues(types: Types, type_name: str, value: Json) -> Clues:
    key = types.key(type_name)
    alike = types.alike(type_name)
    keys = key_digests(type_name, key, value)
    is_plain = len(keys) == len(key) == 1 and not isinstance(value[key[0]], list)
    fields = types.distinct(type_name) if alike and isinstance(value, dict) else ()
    held = ((name, item) for name in fields for item in _items(value.get(name)))
    return Clues(
        keys,
        likenesses(type_name, alike, value),
        frozenset(
            (name, as_text(item)) for name, item in held if name not in key or standing_of(item) == REAL
        ),
        [] if is_plain else key_digests(type_name, key, value, DOUBTFUL),
        value,
        key,
        is_paper(key, alike) and isinstance(value, dict),
    )


def entities(records: Mapping[T, Clues]) -> Iterator[list[T]]:
    """Yields the records of each entity. Keys unite them first, and then likeness; their order decides nothing."""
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

    def likeness(group: list[T]) -> list[tuple[bytes, str]]:
        """Returns what the group is alike by. A. Marsh counts as Marsh, unless there is also a B. Marsh."""
        pairs = (pair for record in group for pair in records[record].alike.items())
        return [(key, initial if len(initials[key]) > 1 else "") for key, initial in pairs]

    def claims(group: list[T]) -> _Claims:
        members = [records[record] for record in group]
        return _Claims(
            frozenset(pair for own in members for pair in own.distinct),
            frozenset((frozenset(own.keys), traits_of(own.record)) for own in members if own.is_paper),
        )

    for alike in groups(by_key, likeness):
        for part in _split_group(alike, likeness, claims, _contradict):
            yield [record for group in part for record in group]


def united_by_keys(records: Mapping[T, Clues]) -> Iterator[list[T]]:
    """Yields the records that share a key, and that no evidence keeps apart."""
    holders: dict[bytes, list[Clues]] = defaultdict(list)
    for own in records.values():
        for key in own.doubtful:
            holders[key].append(own)
    trusted = {
        key
        for key, some in holders.items()
        if not some[0].is_paper and are_one_thing((own.record for own in some), some[0].key_fields)
    }

    def keys_of(record: T) -> list[bytes]:
        return [*records[record].keys, *trusted.intersection(records[record].doubtful)]

    for group in groups(records, keys_of):
        if records[group[0]].is_paper:
            yield from _split_group(
                group, keys_of, lambda one: traits_of(records[one].record), differ_despite_key
            )
        else:
            yield group


def _split_group(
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


class _Claims(NamedTuple):
    """Holds what the records that keys have united say of their entity."""

    distinct: frozenset[tuple[str, str]]
    papers: frozenset[tuple[frozenset[bytes], Traits]]  # Each paper comes with its keys.


def _contradict(one: _Claims, other: _Claims) -> bool:
    shared = {name for name, _ in one.distinct} & {name for name, _ in other.distinct}
    if any(name in shared for name, _ in one.distinct ^ other.distinct):
        return True
    return any(
        differ_despite_key(traits, theirs) if keys & their_keys else differ_in_place(traits, theirs)
        for (keys, traits), (their_keys, theirs) in product(one.papers, other.papers)
    )


def merge(records: Sequence[tuple[Json, Counter[str]]], prefer: Sequence[str] = ()) -> Merged:
    """Merges records. A field gets the value of the most preferred rule, or else the best supported one.

    Ties go by rule name. A record comes with the number of its links from each rule.
    """
    data: dict[str, Json] = {}
    claims: dict[str, dict[str, tuple[Json, Counter[str]]]] = {}
    for record, support in sorted(records, key=lambda pair: (sorted(pair[1]), canonical(pair[0]))):
        for name, value in record.items():
            if data.get(name) is None:
                data[name] = value
            if value is not None and value != []:
                values = claims.setdefault(name, {})
                _, total = values.setdefault(canonical(_comparable(value)), (value, Counter()))
                total.update(support)

    def rank(rule: str) -> int:
        return prefer.index(rule) if rule in prefer else len(prefer)

    merged = Merged(data, {}, {})
    for name, rivals in claims.items():
        best, *rest = sorted(
            rivals.values(),
            key=lambda claim: (
                min(map(rank, claim[1]), default=len(prefer)),
                -claim[1].total(),
                sorted(claim[1]),
            ),
        )
        data[name] = best[0]
        merged.sources[name] = min(sorted(best[1]), key=rank, default="")
        if rest:
            merged.conflicts[name] = [{"value": value, "sources": sorted(support)} for value, support in rest]
    return merged


def differences(before: Json, after: Json) -> list[str]:
    """Returns the fields in which two records differ. One that is missing counts as null."""
    return [name for name in before | after if canonical(before.get(name)) != canonical(after.get(name))]
