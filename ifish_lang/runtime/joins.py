"""Gives a rule the merged row of its own entity, and the rows that its joins match."""

from __future__ import annotations

from ..core.context import MATCH, RANK, RuleContext
from ..core.entities import merge
from ..core.values import Json, canonical, decode
from ..store.store import Store

_REMEMBERED_MATCHES = 20_000


def merged(store: Store, context: RuleContext) -> Json:
    """Returns the merged row of the fact's entity, or None if another record stands for that entity.

    Records that only this rule's last application gave are left out, so that it can add what the entity lacks.
    """
    fact = context.fact
    entities = store.entities
    own = entities.membership(fact.id)
    if own is None:
        return decode(fact.text)
    if own.leader != fact.id:
        return None
    members = [row.fact for row in entities.memberships([fact.id])] if context.job.previous else []
    given = store.links.standing(fact.id, context.rule.id, members)
    others = [n for n in members if n == fact.id or n not in given or store.facts.get(n).support > 1]
    if others == members:
        return entities.data_of(own.chunk)
    supports = entities.supports(others)
    prefer = context.environment.types.prefer(fact.type)
    return merge([(decode(store.facts.get(n).text), supports[n]) for n in others], prefer).data


def matches(
    store: Store, context: RuleContext, digests: set[bytes], best_only: bool
) -> list[tuple[int, Json]]:
    """Returns each matching row after the id of its leading fact, with the most interesting first."""
    if best_only:
        found, has_rivals = _best_under_each(store, digests)
    else:
        found = {fact: text for key in digests for fact, text in store.entities.matches(key).items()}
        has_rivals = False
    reads = (MATCH, RANK) if has_rivals or len(found) > 1 else (MATCH,)  # Order matters only among several.
    for kind in reads:
        store.reads.kinds.add(kind)
        for key in digests:
            context.depends_on(f"{kind} {key.hex()}")
    return _ranked(store, found)[: 1 if best_only else None]


def _best_under_each(store: Store, digests: set[bytes]) -> tuple[dict[int, str], bool]:
    """Returns the text of the best row under each digest by its leader, and whether any has beaten another."""
    known = store.entities.best_matches
    found: dict[int, str] = {}
    for key in digests:
        if key not in known:
            rows = store.entities.matches(key)
            if len(rows) < 2:
                found |= rows
                continue
            best, _ = _ranked(store, rows)[0]
            known[key] = {best: rows[best]}
        found |= known[key]
    has_rivals = not known.keys().isdisjoint(digests)
    if len(known) > _REMEMBERED_MATCHES:
        known.clear()
    return found, has_rivals


def _ranked(store: Store, texts: dict[int, str]) -> list[tuple[int, Json]]:
    found = [(fact, decode(text)) for fact, text in texts.items()]
    if len(found) < 2:
        return found
    interests = _interests(store, list(texts))
    rows = sorted(((-interests[fact], canonical(value)), fact, value) for fact, value in found)
    # One chunk under two types of a family is one row.
    return list({text: (fact, value) for (_, text), fact, value in rows}.values())


def _interests(store: Store, facts: list[int]) -> dict[int, float]:
    """Returns, for each leading fact, the highest interest among the records of its entity."""
    leaders = {fact: fact for fact in facts}
    leaders |= {row.fact: row.leader for row in store.entities.memberships(leaders)}
    store.facts.read_ahead(leaders)
    interests: dict[int, float] = {}
    for fact, leader in leaders.items():
        interests[leader] = max(store.facts.get(fact).interest, interests.get(leader, -1e308))
    return interests
