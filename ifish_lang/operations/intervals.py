"""Implements the operations that read and set how often the services behind a type ask again."""

from __future__ import annotations

from typing import TypedDict

from ..authoring.repair.edits import updated
from ..core.errors import UsageError, unknown_type
from ..core.goals import Planner
from ..core.plan import TypeGraph
from ..fish import Fish
from .authoring import specs


class Interval(TypedDict):
    rule: str
    spec: str
    every: str | None
    editable: bool


class Intervals(TypedDict):
    services: list[Interval]


def intervals(fish: Fish, type: str) -> Intervals:
    """Returns the services that lead to the type."""
    program = fish._access.program_after(fish._change())
    graph = TypeGraph.of(program.rules, program.types.types)
    if type not in graph.given_types():
        raise UsageError(unknown_type(type, graph.given_types()))
    planner = Planner(graph)
    editable = {spec["name"] for spec in specs(fish) if spec["editable"]}
    found = []
    for name, definition in program.definitions.items():
        spec = definition.node.spec.source.name
        leads = any(kind == type or planner.leads(kind, type) for kind in definition.rule.outputs or ())
        if definition.rule.service and leads:
            every = definition.node["every"].value
            found.append(
                Interval(rule=name, spec=spec, every=every and str(every), editable=spec in editable)
            )
    return {"services": found}


def set_interval(fish: Fish, type: str, every: str | None) -> None:
    """Edits and loads the user's own specs. All of them are checked before any is written."""
    services = [service for service in intervals(fish, type)["services"] if service["editable"]]
    if not services:
        raise UsageError(f"no service in a YAML file of yours leads to {type}, so none can get an interval")
    before = {service["spec"]: fish.draft(service["spec"]).text for service in services}
    after = dict(before)
    for service in services:
        spec = service["spec"]
        if service["rule"] not in fish.draft(spec).check()["rules"]:
            raise UsageError(f"{spec} has changed since the fish loaded it; load it first")
        after[spec] = updated(after[spec], ["services", service["rule"]], {"every": every})
    drafts = [fish.draft(spec, text) for spec, text in after.items() if text != before[spec]]
    for draft in drafts:
        draft.check()
    for draft in drafts:
        draft.save(before[draft.name])
