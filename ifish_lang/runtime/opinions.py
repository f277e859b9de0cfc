"""Visits, likes and dislikes: dated facts. The last two also steer the work which waits under their subject."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from ..core.context import current
from ..core.effects import Rate
from ..core.entities import key_digests
from ..core.errors import UsageError
from ..core.infochunk import USER_RATED, Fact, Infochunk
from ..core.rule import Rule
from ..core.types import Types
from ..core.units import timestamp
from ..core.values import Json, decode
from ..engine.record.recorder import Recorder
from ..engine.schedule.scheduler import Scheduler
from ..store.queries.descendants import waiting_under
from ..store.queries.reports import USER_RULE
from ..store.store import Store
from ..store.tables.catalog import Catalog

VISIT = "visit"
# The interest that the subject gets, and the factor for work under it.
_EFFECTS = {"like": (2.0, 2.0), "dislike": (0.01, 0.01)}


def opinion_rule(catalog: Catalog, types: Types) -> Rule:
    """Names the links of likes and dislikes, and passes an entity's on to its later records."""
    felt = catalog["felt"]

    def opinion_of(chunk: Infochunk) -> Json:
        keys = key_digests(chunk.type, types.key(chunk.type), chunk.data)
        return next((felt[key.hex()] for key in keys if key.hex() in felt), None)

    def pass_on(chunk: Infochunk) -> None:
        (opinion, said), context = opinion_of(chunk), current()
        context.emit(opinion, said)
        context.effect(Rate(context.fact.id, _EFFECTS[opinion][0], USER_RATED))

    inputs = tuple(sorted({said["type"] for _, said in felt.values()})) or (USER_RULE,)
    return Rule(USER_RULE, pass_on, inputs, opinion_of, keep=True)


def record_opinion(
    store: Store, recorder: Recorder, scheduler: Scheduler, opinion: str, fact_ids: Sequence[int]
) -> None:
    rule, felt, (value, boost) = scheduler.index.named(USER_RULE), store.catalog["felt"], _EFFECTS[opinion]
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    for fact in facts:
        began = store.now()
        said = {"type": fact.type, "value": decode(fact.text), "at": timestamp(began)}
        recorder.link(fact, rule.id, [(opinion, said, None, None, rule.distance_step, None)])
        recorder.unlink(fact, rule.id, before=began, spared=VISIT)
        recorder.rate(fact, value, USER_RATED)
        keys = key_digests(fact.type, scheduler.index.types.key(fact.type), said["value"])
        felt |= {key.hex(): [opinion, said] for key in keys}
    scheduler.agenda.reprioritize(_boost(store, facts, boost))
    store.catalog["felt"] = felt


def withdraw_opinion(store: Store, recorder: Recorder, scheduler: Scheduler, fact_ids: Sequence[int]) -> None:
    rule, felt = scheduler.index.named(USER_RULE), store.catalog["felt"]
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.tier == USER_RATED]
    if not facts:
        raise UsageError("that has no like or dislike to take back")
    for fact in sorted(facts, key=lambda fact: fact.distance):  # each inherits from those before it
        recorder.unlink(fact, rule.id, spared=VISIT)
        recorder.unrate(fact, USER_RATED)
        for key in key_digests(fact.type, scheduler.index.types.key(fact.type), decode(fact.text)):
            felt.pop(key.hex(), None)
    scheduler.agenda.reprioritize(_boost(store, facts, 1.0))
    store.catalog["felt"] = felt


def record_visit(store: Store, recorder: Recorder, rule: Rule, fact_ids: Sequence[int]) -> None:
    """One fact, however many the subject has. Its time is fine enough to keep two visits apart."""
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    at = datetime.fromtimestamp(store.now(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    for fact in facts:
        said = {"type": facts[0].type, "value": decode(facts[0].text), "at": at}
        recorder.link(fact, rule.id, [(VISIT, said, None, None, rule.distance_step, None)])


def _boost(store: Store, facts: Sequence[Fact], boost: float) -> dict[int, float]:
    """Gives the interests of the facts whose tasks it changed."""
    boosted = {}
    for fact in facts:
        store.tasks.boost(fact.id, 1.0)  # its own interest says it all
    store.flush()
    for fact_id, interest in waiting_under(store.db, [fact.id for fact in facts]):
        store.tasks.boost(fact_id, boost)
        boosted[fact_id] = interest
    return boosted
