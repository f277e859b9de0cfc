"""Implements the operations that read and set how often the services behind a type ask again."""

from __future__ import annotations

from typing import TypedDict

from ..authoring.repair.edits import updated
from ..core.errors import UsageError, unknown_type
from ..core.goals import Planner
from ..core.plan import TypeGraph
from ..fish import Fish
from ..lang.compile.options import interval_var
from .authoring import specs

_NEVER = "none"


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
            written = definition.templates.setting(definition.node["every"]).value
            every = program.vars.get(interval_var(name), written) if definition.rule.every else None
            found.append(
                Interval(rule=name, spec=spec, every=every and str(every), editable=spec in editable)
            )
    return {"services": found}


def set_interval(fish: Fish, type: str, every: str | None) -> None:
    """Edits the user's own YAML files, and sets a var for each service that is elsewhere."""
    services = intervals(fish, type)["services"]
    if not services:
        raise UsageError(f"no service leads to {type}, so none can get an interval")
    given = fish._access.program_after(fish._change()).vars
    by_var = [each for each in services if not each["editable"] or interval_var(each["rule"]) in given]
    _edit(fish, [each for each in services if each not in by_var], every)
    if by_var:
        fish.load(vars={interval_var(each["rule"]): every or _NEVER for each in by_var})


def _edit(fish: Fish, services: list[Interval], every: str | None) -> None:
    """Checks all the specs before it writes any."""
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
