"""Lets the newest record win, where one rule on one input gives a record of the same entity again."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from ...core.clues import clues, key_digests
from ...core.hearing import Hearing
from ...core.infochunk import Fact
from ...core.placeholders import DOUBTFUL
from ...core.storage import OutLink, Store
from ...core.types import Types
from ...core.values import Json, decode, digest, identity
from ...core.work import Emission


def newest(
    store: Store,
    types: Types,
    source: Fact,
    rule: int,
    emissions: Sequence[Emission],
    reread: Collection[int],
) -> tuple[list[Emission], list[int]]:
    """Returns the emissions that are to stand, and the targets of the standing links that they supersede.

    Responses are numbered in the order in which they were fetched, which no replay changes.
    Links from those that have been `reread` count as replaced already.
    """
    given = [(emission[0], emission[1]) for emission in emissions]
    plain = [key_digests(kind, types.key(kind), value) for kind, value in given]
    doubtful = Counter(
        (key, emission[5])
        for emission in emissions
        for key in key_digests(emission[0], types.key(emission[0]), emission[1], DOUBTFUL)
    )
    store.facts.flush()
    sharing = store.entities.sharing({*chain(*plain), *(key for key, _ in doubtful)}, math.inf)
    standing = store.links.standing(source.id, rule, sharing)
    store.facts.read_ahead(standing)
    facts = [store.facts.get(link.target) for link in standing.values()]
    records = given + [(fact.type, decode(fact.text)) for fact in facts]
    plain += [key_digests(kind, types.key(kind), value) for kind, value in records[len(given) :]]
    version_keys = _with_rivals_apart(types, records, plain)
    if doubtful:
        zeros = _real_zeros(store, types, source, rule, emissions, doubtful)
        for keys, (kind, value) in zip(version_keys, records, strict=True):
            # Under a key that may be a placeholder, only a record of the same name is a new version.
            unsure = key_digests(kind, types.key(kind), value, DOUBTFUL)
            keys.extend(key if key in zeros else digest([key.hex(), _name(value)]) for key in unsure)
    keyed = list(zip(emissions, version_keys, strict=False))
    latest: dict[bytes, float] = {}
    for emission, keys in keyed:
        latest |= {key: max(latest.get(key, 0), emission[5] or math.inf) for key in keys}
    older = []
    for link, fact, own in zip(standing.values(), facts, version_keys[len(given) :], strict=True):
        keys = [key for key in own if key in latest]
        if any((link.evidence or 0) <= latest[key] for key in keys):
            older.append(fact)
        elif link.evidence not in reread:
            latest |= dict.fromkeys(keys, link.evidence or 0)
    kept = [
        emission for emission, keys in keyed if all((emission[5] or math.inf) >= latest[key] for key in keys)
    ]
    again = {(emission[0], identity(emission[1])) for emission in kept} if older else set()
    return kept, [fact.id for fact in older if (fact.type, identity(decode(fact.text))) not in again]


def _with_rivals_apart(
    types: Types, records: Sequence[tuple[str, Json]], keys: Sequence[list[bytes]]
) -> list[list[bytes]]:
    """Returns each record's keys, which differ for two that a judge keeps apart, as two chapters with one DOI."""
    told = {n: clues(types, *record) for n, record in enumerate(records) if record[0] in types.judges}
    judged = {number: own for number, own in told.items() if own.judged}
    apart = list(keys)
    for group in Hearing(judged, ()).entities(by_keys_alone=True):
        for number in group:
            apart[number] = [key + b"%d" % group[0] for key in keys[number]]
    return apart


def _real_zeros(
    store: Store,
    types: Types,
    source: Fact,
    rule: int,
    emissions: Sequence[Emission],
    given: Counter[tuple[bytes, int | None]],
) -> set[bytes]:
    """Returns the keys 0 of lists that count from there: they have a row 1, and never two rows 0 at once."""
    known = {key for kind, value, *_ in emissions for key in key_digests(kind, types.key(kind), value)}
    once = {key for key, _ in given} - {key for (key, _), count in given.items() if count > 1}
    zeros = set()
    for kind in {emission[0] for emission in emissions}:
        for name in types.key(kind):
            [zero] = key_digests(kind, [name], {name: 0}, DOUBTFUL)
            [one] = key_digests(kind, [name], {name: 1})
            if zero in once and (one in known or store.entities.sharing([one], -math.inf)):
                standing = store.links.standing(source.id, rule, store.entities.sharing([zero], math.inf))
                if len(standing) < 2:
                    zeros.add(zero)
    return zeros


def _name(record: Json) -> Json:
    """Returns the record's name or title, or the whole record if it has neither."""
    return record.get("name") or record.get("title") or record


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
) -> dict[int, OutLink]:
    """Returns the links to earlier runs' records of the entities that a page gives, in case this run never ends."""
    keys = {key for kind, value, *_ in emissions for key in key_digests(kind, types.key(kind), value)}
    store.facts.flush()
    return store.links.standing(source.id, rule, store.entities.sharing(keys, math.inf), started)
