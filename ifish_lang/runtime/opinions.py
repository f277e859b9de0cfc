"""Records visits, likes and dislikes as dated facts. Likes and dislikes also reorder the work that waits."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ..core.clues import key_digests
from ..core.context import current
from ..core.effects import Rate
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


class _Effect(NamedTuple):
    interest: float  # The subject gets this interest.
    boost: float  # The priority of the work that waits under it is multiplied by this.


_EFFECTS = {"like": _Effect(2.0, 2.0), "dislike": _Effect(0.01, 0.01)}


def opinion_rule(catalog: Catalog, types: Types) -> Rule:
    """Returns the rule that owns the links of opinions, and passes an entity's opinion on to its later records."""
    opinions = catalog[
        "felt"
    ]  # For the digest of an entity's key, this has the opinion and its fact's value.

    def opinion_of(chunk: Infochunk) -> Json:
        keys = key_digests(chunk.type, types.key(chunk.type), chunk.data)
        return next((opinions[key.hex()] for key in keys if key.hex() in opinions), None)

    def pass_on(chunk: Infochunk) -> None:
        opinion, said = opinion_of(chunk)
        context = current()
        context.emit(opinion, said)
        context.effect(Rate(context.fact.id, _EFFECTS[opinion].interest, USER_RATED))

    inputs = tuple(sorted({said["type"] for _, said in opinions.values()})) or (USER_RULE,)
    return Rule(USER_RULE, pass_on, inputs, opinion_of, keep=True)


def record_opinion(
    store: Store, recorder: Recorder, scheduler: Scheduler, opinion: str, fact_ids: Sequence[int]
) -> None:
    """Gives each fact a like or a dislike, in place of any earlier one."""
    rule = scheduler.index.named(USER_RULE)
    opinions = store.catalog["felt"]
    effect = _EFFECTS[opinion]
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    for fact in facts:
        began = store.now()
        said = {"type": fact.type, "value": decode(fact.text), "at": timestamp(began)}
        recorder.link(fact, rule.id, [(opinion, said, None, None, rule.distance_step, None)])
        recorder.unlink(fact, rule.id, before=began, spared=VISIT)
        recorder.rate(fact, effect.interest, USER_RATED)
        keys = key_digests(fact.type, scheduler.index.types.key(fact.type), said["value"])
        opinions |= {key.hex(): [opinion, said] for key in keys}
    scheduler.agenda.reprioritize(_boost(store, facts, effect.boost))
    store.catalog["felt"] = opinions


def withdraw_opinion(store: Store, recorder: Recorder, scheduler: Scheduler, fact_ids: Sequence[int]) -> None:
    """Takes back the likes and dislikes of the facts."""
    rule = scheduler.index.named(USER_RULE)
    opinions = store.catalog["felt"]
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.tier == USER_RATED]
    if not facts:
        raise UsageError("that has no like or dislike to take back")
    for fact in sorted(facts, key=lambda fact: fact.distance):  # Each inherits from those before it.
        recorder.unlink(fact, rule.id, spared=VISIT)
        recorder.unrate(fact, USER_RATED)
        for key in key_digests(fact.type, scheduler.index.types.key(fact.type), decode(fact.text)):
            opinions.pop(key.hex(), None)
    scheduler.agenda.reprioritize(_boost(store, facts, 1.0))
    store.catalog["felt"] = opinions


def record_visit(store: Store, recorder: Recorder, rule: Rule, fact_ids: Sequence[int]) -> None:
    """Records one visit, however many facts its subject has. Its time is fine enough to keep two visits apart."""
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    at = datetime.fromtimestamp(store.now(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    for fact in facts:
        said = {"type": facts[0].type, "value": decode(facts[0].text), "at": at}
        recorder.link(fact, rule.id, [(VISIT, said, None, None, rule.distance_step, None)])


def _boost(store: Store, facts: Sequence[Fact], boost: float) -> dict[int, float]:
    """Boosts the tasks that wait under the facts, and returns the interest of each fact whose tasks it changed."""
    boosted = {}
    for fact in facts:
        store.tasks.boost(fact.id, 1.0)  # The fact's own tasks follow its interest alone.
    store.flush()
    for fact_id, interest in waiting_under(store.db, [fact.id for fact in facts]):
        store.tasks.boost(fact_id, boost)
        boosted[fact_id] = interest
    return boosted
