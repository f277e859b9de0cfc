"""Plans a change and its run without making either."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from ..core.errors import InvalidValue
from ..core.goals import ROOT_TYPE
from ..core.types import Types
from ..core.values import Json
from ..lang.compile.program import Program
from ..store.queries.findings import Findings
from ..store.queries.plans import EVERYTHING, Forecast, Plan
from ..store.tables.seeds import Seeds
from .conditions import declined
from .loader import Loader
from .seeding import AllSeeds, normal_form, require_one_valid
from .wants import Wanting, require_ways


def plan_of(findings: Findings, loader: Loader, program: Program, change: Json, refresh: bool) -> Plan:
    """Returns the plan for the seeds of the change, or for all of the fish if it has none."""
    types = program.types.types
    given = AllSeeds(change["seeds"], change["lists"])
    require_one_valid(given, types)
    wanting = Wanting(**change["wanting"]) if change.get("wanting") else None
    is_question = bool(wanting and wanting.is_question)
    seeds = list(given)
    if not (seeds or is_question):
        seeds = [(kind, value) for _, kind, value in Seeds(findings.db).after()]
    if wanting:
        kinds = given.kinds() or {ROOT_TYPE, *(kind for kind, _ in [*seeds, *program.seeds])}
        require_ways(program, wanting, kinds)
    wants = wanting.wants if wanting else EVERYTHING
    seeds = list(_valid(seeds, types))
    own_seeds = list(_valid(program.seeds, types))
    forecast = Forecast(findings, program.rules, types, refresh, declined(loader, program, seeds + own_seeds))
    forecast.add_seeds(seeds, wants if wanting or given else None)
    if not (wanting and given and (is_question or not change["specs"])):
        forecast.add_specs(own_seeds, wants if wanting or change["specs"] else None)
    return forecast.plan()


def _valid(seeds: Iterable[tuple[str, Json]], types: Types) -> Iterator[tuple[str, Json]]:
    for kind, value in seeds:
        with contextlib.suppress(InvalidValue):
            if (normal := normal_form(types, kind, value)) not in (None, ""):
                yield kind, normal
