"""Tests the `when` of rules on the seeds of a plan, in a scratch fish."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from ..core.context import SETTINGS, RuleContext
from ..core.infochunk import Fact
from ..core.plan import TypeGraph
from ..core.rule import LOCAL, Rule
from ..core.values import Json, digest
from ..core.work import Job, Task
from ..engine.record.events import Events, Listener
from ..lang.compile.program import Program
from .loader import Loader
from .runtime import Runtime
from .scratch import scratch_runtime


class _Unheard(Events):
    """Stands in for the specs' listeners, since a plan calls none of them."""

    def replace_spec_listeners(self, listeners: Sequence[tuple[str, Listener]]) -> None:
        return


def declined(
    loader: Loader, program: Program, seeds: Sequence[tuple[str, Json]]
) -> set[tuple[str, bytes, str]]:
    """Returns a seed's type and digest with each service that will not take it. The seeds are in normal form."""
    graph = TypeGraph.of(program.rules, program.types.types)
    # The condition of a rule that merges or joins sees more than the seed.
    choosy = [
        name
        for name, rule in program.rules.items()
        if rule.service and rule.precondition and not (rule.merged or rule.joins)
    ]
    takers = {kind: [name for name in choosy if graph.takes(name, kind)] for kind in dict(seeds)}
    tested = [(kind, value) for kind, value in seeds if takers[kind]]
    if not tested:
        return set()
    with scratch_runtime(copy.copy(loader), _Unheard()) as runtime:
        runtime.change(program.specs, variables=program.vars, seeds=tested)
        rules = runtime.program.rules
        return {
            (kind, digest(value), name)
            for kind, value in tested
            if (fact := runtime.store.facts.find(kind, value))
            for name in takers[kind]
            if name in rules and _declines(runtime, rules[name], fact)
        }


def _declines(runtime: Runtime, rule: Rule, fact: Fact) -> bool:
    """Tells whether a rule's condition declines the fact.

    One that reads findings may turn out otherwise in the real fish.
    """
    job = Job(rule, fact, Task(fact.id, rule.id, LOCAL, 0.0))
    context = RuleContext(job, runtime.environment, lambda *_: None)
    assert rule.precondition
    try:
        with context.activated():
            applies = context.call_back(rule.precondition, context.chunk)
    except Exception:  # The run will report it.
        return False
    return not applies and all(key.partition(" ")[0] in SETTINGS for key in context.result.reads)
