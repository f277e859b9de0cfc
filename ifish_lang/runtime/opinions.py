"""Visits, likes and dislikes: dated facts. The last two also steer the work which waits under their subject."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..core.context import current
from ..core.infochunk import Fact, Infochunk
from ..core.rule import Rule
from ..core.units import timestamp
from ..core.values import Json, decode
from ..engine.record import interest
from ..store.queries.reports import USER_RULE
from ..store.tables.facts import key_digests

if TYPE_CHECKING:
    from .runtime import Runtime

VISIT = "visit"
MAX_STEERED = 100_000
# The interest that the subject gets, and the factor for work under it.
_EFFECTS = {"like": (2.0, 2.0), "dislike": (0.01, 0.01)}


def opinion_rule(runtime: Runtime) -> Rule:
    """Names the links of likes and dislikes, and passes an entity's on to its later records."""
    felt, types = runtime.db.meta("felt", {}), runtime.program.types.types

    def opinion_of(chunk: Infochunk) -> Json:
        keys = key_digests(chunk.type, types.key(chunk.type), chunk.data)
        return next((felt[key.hex()] for key in keys if key.hex() in felt), None)

    def pass_on(chunk: Infochunk) -> None:
        (opinion, said), application = opinion_of(chunk), current()
        application.emit(opinion, said)
        fact = runtime.store.facts.get(application.fact.id)
        application.effects.append(
            lambda: runtime.ledger.graph.rate(fact, _EFFECTS[opinion][0], interest.FELT)
        )

    inputs = tuple(sorted({said["type"] for _, said in felt.values()})) or (USER_RULE,)
    return Rule(USER_RULE, pass_on, inputs, opinion_of, keep=True)


def record_opinion(runtime: Runtime, opinion: str, fact_ids: Sequence[int]) -> None:
    ledger, store, felt = runtime.ledger, runtime.store, runtime.db.meta("felt", {})
    rule = ledger.book.named(USER_RULE)
    value, boost = _EFFECTS[opinion]
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    for fact in facts:
        began = store.now()
        said = {"type": fact.type, "value": decode(fact.text), "at": timestamp(began)}
        emission = (opinion, said, None, None, rule.distance_step, None)
        ledger.graph.link(fact, rule.id, [emission], 1.0, None, ledger.book.states[rule.id].tally)
        earlier = (arc.target for arc in store.links.older(fact.id, rule.id, began))
        ledger.graph.unlink(fact, rule.id, [old for old in earlier if store.facts.get(old).type != VISIT])
        ledger.graph.rate(fact, value, interest.FELT)
        keys = key_digests(fact.type, ledger.book.types.key(fact.type), said["value"])
        felt |= {key.hex(): [opinion, said] for key in keys}
    _steer(runtime, facts, boost)
    if felt:
        runtime.db.set_meta("felt", felt)
        ledger.settle()
        runtime.enrol()


def record_visit(runtime: Runtime, fact_ids: Sequence[int]) -> None:
    """One fact, however many the subject has. Its time is fine enough to keep two visits apart."""
    ledger, store = runtime.ledger, runtime.store
    rule = ledger.book.named(USER_RULE)
    facts = [fact for fact in map(store.facts.get, fact_ids) if fact.retired is None]
    at = datetime.fromtimestamp(store.now(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    for fact in facts:
        said = {"type": facts[0].type, "value": decode(facts[0].text), "at": at}
        emission = (VISIT, said, None, None, rule.distance_step, None)
        ledger.graph.link(fact, rule.id, [emission], 1.0, None, ledger.book.states[rule.id].tally)


def _steer(runtime: Runtime, facts: Sequence[Fact], boost: float) -> None:
    """Goes only away from the seeds: on the web, everything is under everything else."""
    store = runtime.store
    seen = {fact.id for fact in facts}
    queue = deque(facts)
    for fact in facts:
        store.tasks.boost(fact.id, 1.0)  # its own interest says it all
    while queue and len(seen) < MAX_STEERED:
        fact = queue.popleft()
        for arc in store.links.out_of(fact.id):
            target = store.facts.get(arc.target)
            if target.id not in seen and target.distance > fact.distance and target.tier != interest.FELT:
                seen.add(target.id)
                queue.append(target)
                if store.tasks.boost(target.id, boost):
                    runtime.ledger.agenda.reprioritize(target)
