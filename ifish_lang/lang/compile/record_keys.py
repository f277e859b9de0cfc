"""Finds which keys are filled in the records that an output takes whole, without naming any fields."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any


def _other_keys(records: Sequence[Any], known: Collection[str]) -> list[str]:
    if not (records and isinstance(records[0], dict)):
        return []
    keys = set[str]().union(*(record for record in records if isinstance(record, dict)))
    return sorted(keys.difference(known))


def _are_filled(records: Sequence[Any], key: str) -> Iterator[bool]:
    return (isinstance(record, dict) and record.get(key) not in (None, "") for record in records)


def filled(records: Sequence[Any], known: Collection[str]) -> list[str]:
    """Returns the keys that have a value in some record, but for those that are known to."""
    return [key for key in _other_keys(records, known) if any(_are_filled(records, key))]


def lost(old: Sequence[Any], new: Sequence[Any], known: Collection[str]) -> list[str]:
    """Returns the keys that had a value in most old records, and have one in no new record, nor are known to."""
    keys = [
        key
        for key in _other_keys(old, known)
        if not any(_are_filled(new, key)) and 2 * sum(_are_filled(old, key)) > len(old)
    ]
    return [] if not keys or _have_turned_over(old, new) else keys


def _have_turned_over(old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Tells whether most records are other ones, by the keys that tell the old ones apart. Those may lack anything."""
    shares = []
    for key in filled(new, ()):
        before = _spellings(old, key)
        if len(before) == len(old):
            shares.append(len(before & _spellings(new, key)) / min(len(old), len(new)))
    return max(shares, default=1.0) <= 0.5


def _spellings(records: Sequence[Any], key: str) -> set[str]:
    return {repr(record[key]) for record in records if isinstance(record, dict) and key in record}
