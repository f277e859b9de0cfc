"""Entities: records of one type that share a key, or are alike, are one thing, and are shown as one row."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from .errors import Failure
from .likeness import likenesses
from .types import Types
from .values import Json, as_text, canonical, digest

T = TypeVar("T")
MAX_COMBINATIONS = 100_000  # of several lists in the fields that one join compares


class Merged(NamedTuple):
    data: Json
    conflicts: dict[str, list[dict[str, Json]]]  # the values that lost, with their rules
    sources: dict[str, str]  # for each field, a rule that gives its value


class Index(NamedTuple):
    """What a join finds rows by. Without fields, it is their whole value; with none at all, it finds every row."""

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
        return self._combined(texts) | ({self._wide} if len(texts) > 1 else set())

    def matches(self, row: Json, wanted: Json) -> bool:
        """Whether a row that `lookups` has found is a match."""
        if len(self.fields or ()) < 2 or not _is_too_wide(texts := self._texts(row)):
            return True
        return all(own & other for own, other in zip(texts, self._texts(wanted), strict=True))

    @property
    def _wide(self) -> bytes:
        return digest([self.type, canonical(self.fields)])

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
        fields = canonical(self.fields)
        return {digest([self.type, fields, *some]) for some in product(*texts)}


def _is_too_wide(texts: Sequence[set[str]]) -> bool:
    """One list may have any length, since it costs no more than the value that holds it."""
    sizes = [len(some) for some in texts]
    return prod(sizes) > max([MAX_COMBINATIONS, *sizes])


def _items(held: Json) -> list[Json]:
    return [item for item in (held if isinstance(held, list) else [held]) if item is not None and item != ""]


def key_digests(type_name: str, key: Sequence[str], value: Json) -> list[bytes]:
    """Records of one type that share one of these are one entity."""
    if not isinstance(value, dict):
        return []
    return [digest([type_name, name, _alike(item)]) for name in key for item in _items(value.get(name))]


def _alike(value: Json) -> Json:
    """A sheet's "17" is an API's 17."""
    return str(value) if type(value) is int else value


def groups(items: Iterable[T], keys_of: Callable[[T], Iterable[Hashable]]) -> Iterator[list[T]]:
    """The items that share a key, directly or through others."""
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
    """What tells which entity a record belongs to."""

    keys: list[bytes]
    alike: dict[bytes, str]  # as `likenesses` gives them
    distinct: frozenset[tuple[str, str]]  # each field that can keep it apart, with a value

    @property
    def digests(self) -> list[bytes]:
        """Records that share none of these, even through others, have no bearing on each other."""
        return [*self.keys, *self.alike]

    @property
    def surest(self) -> list[bytes]:
        """What a later version of the record is known by."""
        return self.keys or [*self.alike]


def clues(types: Types, type_name: str, value: Json) -> Clues:
    alike = types.alike(type_name)
    fields = types.distinct(type_name) if alike and isinstance(value, dict) else ()
    return Clues(
        key_digests(type_name, types.key(type_name), value),
        likenesses(type_name, alike, value),
        frozenset((name, as_text(item)) for name in fields for item in _items(value.get(name))),
    )


def entities(records: Mapping[T, Clues]) -> Iterator[list[T]]:
    """Keys unite records, and likeness unites those groups. The order of the records decides nothing.

    Where alike groups differ in a distinct field, no guess is made which of them a group without it belongs to.
    """
    initials: dict[bytes, set[str]] = defaultdict(set)
    for own in records.values():
        for key, initial in own.alike.items():
            initials[key].update([initial] if initial else ())
    by_key = groups(records, lambda record: records[record].keys)
    if not initials:
        yield from by_key
        return

    def likeness(group: list[T]) -> list[tuple[bytes, str]]:
        """A. Marsh is Marsh, unless there is also a B. Marsh."""
        pairs = (pair for record in group for pair in records[record].alike.items())
        return [(key, initial if len(initials[key]) > 1 else "") for key, initial in pairs]

    def distinct(group: list[T]) -> frozenset[tuple[str, str]]:
        return frozenset().union(*(records[record].distinct for record in group))

    for alike in groups(by_key, likeness):
        by_values: dict[frozenset[tuple[str, str]], list[list[T]]] = defaultdict(list)
        for group in alike:
            by_values[distinct(group)].append(group)
        united = [alike]
        if _differ(by_values):
            united = [part for same in by_values.values() for part in groups(same, likeness)]
        for part in united:
            yield [record for group in part for record in group]


def _differ(holders: Iterable[frozenset[tuple[str, str]]]) -> bool:
    """Whether two of them have other values in one field."""
    seen: dict[str, set[str]] = {}
    for held in holders:
        for name in {name for name, _ in held}:
            values = {value for field, value in held if field == name}
            if seen.setdefault(name, values) != values:
                return True
    return False


def merge(records: Sequence[tuple[Json, Counter[str]]], prefer: Sequence[str] = ()) -> Merged:
    """Each field gets the value of the most preferred rule, or else the best supported. Ties go by rule name.

    A record comes with the number of its links from each rule.
    """
    data: dict[str, Json] = {}
    claims: dict[str, dict[str, tuple[Json, Counter[str]]]] = {}
    for record, support in sorted(records, key=lambda pair: (sorted(pair[1]), canonical(pair[0]))):
        for name, value in record.items():
            if data.get(name) is None:
                data[name] = value
            if value is not None and value != []:
                claims.setdefault(name, {}).setdefault(canonical(_alike(value)), (value, Counter()))[
                    1
                ].update(support)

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
        data[name], merged.sources[name] = best[0], min(sorted(best[1]), key=rank, default="")
        if rest:
            merged.conflicts[name] = [{"value": value, "sources": sorted(support)} for value, support in rest]
    return merged


def differences(before: Json, after: Json) -> list[str]:
    """The fields in which two records differ. One that is missing counts as null."""
    return [name for name in before | after if canonical(before.get(name)) != canonical(after.get(name))]
