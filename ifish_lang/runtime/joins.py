"""What a rule sees of entities: its own as merged, and the rows that its joins match."""

from __future__ import annotations

from ..core.context import MATCH, RANK, RuleContext
from ..core.entities import merge
from ..core.values import Json, canonical, decode
from ..store.store import Store


def merged(store: Store, context: RuleContext) -> Json:
    """None if another record stands for the entity. Records that only its own last run gave are left out,
    so that a rule can add to an entity what that lacks."""
    fact, entities = context.fact, store.entities
    if (own := entities.membership(fact.id)) is None or own.leader != fact.id:
        return None if own else decode(fact.text)
    members = [row.fact for row in entities.memberships([fact.id])] if context.job.previous else []
    given = store.links.standing(fact.id, context.rule.id, members)
    others = [n for n in members if n == fact.id or n not in given or store.facts.get(n).support > 1]
    if others == members:
        return entities.data_of(own.chunk)
    supports, prefer = entities.supports(others), context.environment.types.prefer(fact.type)
    return merge([(decode(store.facts.get(n).text), supports[n]) for n in others], prefer).data


def matches(store: Store, context: RuleContext, digests: set[bytes]) -> list[tuple[int, Json]]:
    """Each row with its leader, the most interesting first."""
    found = [(fact, decode(text)) for fact, text in store.entities.matches(digests).items()]
    for kind in (MATCH, RANK) if len(found) > 1 else (MATCH,):
        store.reads.kinds.add(kind)
        for key in digests:
            context.depends_on(f"{kind} {key.hex()}")
    if len(found) < 2:
        return found
    leaders = {fact: fact for fact, _ in found}
    leaders |= {row.fact: row.leader for row in store.entities.memberships(leaders)}
    store.facts.read_ahead(leaders)
    interests: dict[int, float] = {}
    for fact, leader in leaders.items():
        interests[leader] = max(store.facts.get(fact).interest, interests.get(leader, -1e308))
    # One chunk under two types of a family is one row.
    rows = sorted(((-interests[fact], canonical(value)), fact, value) for fact, value in found)
    return list({text: (fact, value) for (_, text), fact, value in rows}.values())
