"""Gives a rule the merged row of its own entity, and the rows that its joins match."""

from __future__ import annotations

from ..core.context import MATCH, RANK, RuleContext
from ..core.entities import merge
from ..core.values import Json, canonical, decode
from ..store.store import Store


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


def matches(store: Store, context: RuleContext, digests: set[bytes]) -> list[tuple[int, Json]]:
    """Returns each matching row after the id of its leading fact, with the most interesting first."""
    found = [(fact, decode(text)) for fact, text in store.entities.matches(digests).items()]
    reads = (MATCH, RANK) if len(found) > 1 else (MATCH,)  # The order matters only among several rows.
    for kind in reads:
        store.reads.kinds.add(kind)
        for key in digests:
            context.depends_on(f"{kind} {key.hex()}")
    if len(found) < 2:
        return found
    interests = _interests(store, [fact for fact, _ in found])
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
