"""Follows a record from one version of a file to the next, if it has no key and too few fields to be alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..core.infochunk import Fact
from ..core.placeholders import REAL, standing_of
from ..core.types import Types
from ..core.values import Json, decode, digest
from ..store.queries.findings import Findings
from ..store.store import Store


def _stated(held: Json) -> list[Json]:
    items = held if isinstance(held, list) else [held]
    return [item for item in items if item not in (None, "") and standing_of(item) == REAL]


def _outline(types: Types, kind: str, value: Json) -> bytes | None:
    """Returns what the versions of a record without a key have in common."""
    if not isinstance(value, dict) or any(_stated(value.get(name)) for name in types.key(kind)):
        return None
    stated = [_stated(value.get(name)) for name in types.alike(kind)]
    return digest(stated) if any(stated) else None


def _agreement(old: Json, new: Json) -> int:
    """Counts the fields that both state, or returns 0 if one differs. A text may have become a list."""
    both = [name for name in old if type(old[name]) is type(new.get(name)) and _stated(old[name])]
    return len(both) if all(old[name] == new[name] for name in both) else 0


def follow(store: Store, types: Types, kind: str, dropped: Iterable[Json], rows: Json) -> list[Json]:
    """Returns the dropped records that a row repeats with more or fewer fields, and notes which row that is."""
    candidates: dict[bytes | None, list[Json]] = defaultdict(list)
    for value, *_ in rows:
        if outline := _outline(types, kind, value):
            candidates[outline].append(value)
    followed = []
    for old in dropped:
        namesakes = candidates[_outline(types, kind, old)]
        new = max(namesakes, key=lambda new: _agreement(old, new), default=None)
        if new and _agreement(old, new):
            namesakes.remove(new)
            store.catalog.set_state(_entry_of(new), old)
            followed.append(old)
    return followed


def _entry_of(value: Json) -> str:
    return f"earlier version {digest(value).hex()}"


def earlier_versions(store: Store, findings: Findings, fact: Fact) -> Iterator[Fact]:
    """Yields the retired records that `follow` has found this one to stand for."""
    value = decode(fact.text)
    seen = [value]
    while (value := store.catalog.state(_entry_of(value))) and value not in seen:
        seen.append(value)
        yield from (
            old for old in findings.with_value(value) if old.type == fact.type and old.retired is not None
        )
