"""Reads from a record what tells which entity it belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .judges import Judge
from .likeness import likenesses
from .placeholders import DOUBTFUL, REAL, standing_of
from .types import Types
from .values import Json, as_text, digest, digest_of, digests


class Judged(NamedTuple):
    """Holds what a judge has read of a record."""

    judge: Judge[Any]
    traits: Hashable
    mark: bytes
    blocks: tuple[bytes, ...]


class Clues(NamedTuple):
    """Holds what tells which entity a record belongs to."""

    type: str
    keys: list[bytes]
    alike: dict[bytes, str]  # These come from `likenesses`.
    distinct: frozenset[tuple[str, str]]  # These fields and values can keep it apart from others.
    doubtful: list[bytes]  # These keys, such as 0, may be placeholders.
    record: Json
    key_fields: Sequence[str]
    judged: Judged | None

    @property
    def digests(self) -> list[bytes]:
        """Returns those of `filing_digests`."""
        own = [*self.keys, *self.doubtful, *self.alike]
        if self.judged:
            return [*own, self.judged.mark, *self.judged.blocks]
        return own if self.keys or not self.key_fields else [*own, self.mark]

    @property
    def surest(self) -> list[bytes]:
        """Returns the digests by which a later version of the record is known."""
        return self.keys or [*self.alike] or self.doubtful

    @property
    def mark(self) -> bytes:
        """Returns the one of its digests by which the user's rulings know the record."""
        if self.judged:
            return self.judged.mark
        return self.keys[0] if self.keys else digest([self.type, "record", self.record])


def items_of(held: Json) -> list[Json]:
    """Returns the items of a list, or a single value as one. Null and empty text are left out."""
    return [item for item in (held if isinstance(held, list) else [held]) if item is not None and item != ""]


def comparable(value: Json) -> Json:
    """Returns an integer as text, so that the "17" of a sheet equals the 17 of an API."""
    return str(value) if type(value) is int else value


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
                found.append(digest((type_name, name, comparable(item))))
    return found


def all_key_digests(type_name: str, key: Sequence[str], value: Json) -> list[bytes]:
    """Returns the digests of the record's keys, with the doubtful ones such as 0."""
    return key_digests(type_name, key, value, REAL, DOUBTFUL)


def filing_digests(types: Types, records: Sequence[tuple[str, Json]]) -> list[Sequence[bytes]]:
    """Returns all that each record is filed under. Records affect each other only through these, or a ruling."""
    only_keys = [_only_key(types, type_name, value) for type_name, value in records]
    hashed = iter(digests([key for key in only_keys if key]))
    return [
        (next(hashed),) if key else clues(types, *record).digests
        for record, key in zip(records, only_keys, strict=True)
    ]


def _only_key(types: Types, type_name: str, value: Json) -> tuple[str, str, str] | None:
    """Returns what `key_digests` digests, if the record has one real key and nothing else unites it with others."""
    if (name := types.only_key_fields.get(type_name)) and type(value) is dict:
        held = value.get(name)
        if (type(held) is int or type(held) is str) and standing_of(held) == REAL:
            return type_name, name, str(held)
    return None


def surest_digests(types: Types, type_name: str, value: Json) -> list[bytes]:
    """Returns `Clues.surest`. A record that has a key need not be read any further for that."""
    return key_digests(type_name, types.key(type_name), value) or clues(types, type_name, value).surest


def clues(types: Types, type_name: str, value: Json) -> Clues:
    key = types.key(type_name)
    alike = types.alike(type_name)
    is_record = isinstance(value, dict)
    judge = types.judges.get(type_name) if is_record else None
    keys = key_digests(type_name, key, value)
    stated = [held for held in map(value.get, key) if held is not None] if is_record else []
    are_all_real = len(keys) == len(stated) and list not in map(type, stated)
    distinct = [
        (name, as_text(item))
        for name in (types.distinct(type_name) if alike and is_record else ())
        if value.get(name) is not None
        for item in items_of(value[name])
        if name not in key or standing_of(item) == REAL
    ]
    return Clues(
        type_name,
        keys,
        likenesses(type_name, alike, value),
        frozenset(distinct),
        [] if are_all_real else key_digests(type_name, key, value, DOUBTFUL),
        value,
        key,
        _judged(judge, type_name, judge.read(value)) if judge else None,
    )


def _judged(judge: Judge[Any], type_name: str, traits: Hashable) -> Judged:
    blocks = [
        digest_of(f"{type_name}\0block {text}".encode(errors="replace")) for text in judge.blocks(traits)
    ]
    mark = digest_of(f"{type_name}\0mark {judge.mark(traits)}".encode(errors="replace"))
    return Judged(judge, traits, mark, tuple(blocks))
