"""Saves what a rule has done besides emitting, such as setting an interest or a state."""

from __future__ import annotations

from collections.abc import Mapping

from ...core.context import RECORDS
from ...core.effects import Post, Rate, RateValues, Reapply, SetSeedForms, SetState
from ...core.infochunk import RATED, Fact
from ...core.storage import Store
from ...core.work import Job, Result
from .graph import Graph


def apply_effects(
    store: Store, graph: Graph, rule_ids: Mapping[str, int], job: Job, result: Result, fact: Fact
) -> None:
    """Makes the changes that the result asks for, and undoes a rating that it no longer gives its input."""
    facts = store.facts
    if any(isinstance(e, Rate) and (e.fact, e.tier) == (fact.id, RATED) for e in result.effects):
        result.row = result.row and result.row._replace(rated_input=True)
    elif job.previous and job.previous.rated_input:
        graph.unrate(fact)
    for effect in result.effects:
        match effect:
            case Rate(fact_id, interest, tier):
                graph.rate(facts.get(fact_id), interest, tier)
            case RateValues(type_name, ratings):
                for value, interest in ratings:
                    if found := facts.find(type_name, value):
                        graph.rate(found, interest, RATED)
            case SetState(name, value):
                store.set_state(name, value)
            case Reapply(name, fact_ids) if name in rule_ids:
                graph.changes.outdated += [(number, rule_ids[name]) for number in fact_ids]
            case SetSeedForms(rows):
                store.set_seed_forms(rows)
                graph.changes.keys.update(f"{RECORDS} {row[0]}" for row in rows)
            case Post(message):
                store.post(message)
