"""The newest wins: where one rule on one input gives a record of an entity again, it supersedes the old one."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from ...core.entities import key_digests
from ...core.infochunk import Fact
from ...core.storage import Store
from ...core.types import Types
from ...core.values import decode, identity
from ...core.work import Emission


def newest(
    store: Store,
    types: Types,
    source: Fact,
    rule: int,
    emissions: Sequence[Emission],
    reread: Collection[int],
) -> tuple[list[Emission], list[int]]:
    """Gives the emissions that are to stand, and the targets of the standing links that they supersede.

    Responses are numbered in the order in which they were fetched, which no replay changes.
    Links from those that have been `reread` count as replaced already.
    """
    keyed = [
        (emission, key_digests(emission[0], types.key(emission[0]), emission[1])) for emission in emissions
    ]
    latest: dict[bytes, float] = {}
    for emission, keys in keyed:
        latest |= {key: max(latest.get(key, 0), emission[5] or math.inf) for key in keys}
    store.facts.flush()
    standing = store.links.standing(source.id, rule, store.entities.sharing(latest, math.inf))
    store.facts.read_ahead(standing)
    older = []
    for link in standing.values():
        fact = store.facts.get(link.target)
        keys = [
            key for key in key_digests(fact.type, types.key(fact.type), decode(fact.text)) if key in latest
        ]
        if any((link.evidence or 0) <= latest[key] for key in keys):
            older.append(fact)
        elif link.evidence not in reread:
            latest |= dict.fromkeys(keys, link.evidence or 0)
    kept = [
        emission for emission, keys in keyed if all((emission[5] or math.inf) >= latest[key] for key in keys)
    ]
    again = {(emission[0], identity(emission[1])) for emission in kept} if older else set()
    return kept, [fact.id for fact in older if (fact.type, identity(decode(fact.text))) not in again]


def from_first_reply(emissions: Sequence[Emission]) -> list[Emission]:
    """Leaves out the values that an earlier response has given, since a feed that repeats a row has no more of it."""
    first: dict[tuple[str, bytes], int | None] = {}
    return [
        emission
        for emission in emissions
        if first.setdefault((emission[0], identity(emission[1])), emission[5]) == emission[5]
    ]


def superseded(
    store: Store, types: Types, source: Fact, rule: int, emissions: Sequence[Emission], started: float
) -> list[int]:
    """Of a run that may not get to its last page: the earlier runs' records of the entities that it gives."""
    keys = {key for kind, value, *_ in emissions for key in key_digests(kind, types.key(kind), value)}
    store.facts.flush()
    return list(store.links.standing(source.id, rule, store.entities.sharing(keys, math.inf), started))
