"""Takes seeds, specs or single rules out of a fish."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ..core.context import RECORDS
from ..core.errors import InvalidValue, UsageError, did_you_mean
from ..core.values import Json, brief
from ..store.queries import reports
from ..store.tables.entities import SEED_RULE
from .runtime import Runtime
from .seeding import origins_of


def remove_seeds(runtime: Runtime, seeds: Sequence[tuple[str, Json]]) -> int:
    """In any spelling that has the same normal form."""
    types, catalog = runtime.program.types.types, runtime.catalog

    def normal(kind: str, value: Json) -> Json:
        with contextlib.suppress(InvalidValue):
            return types.normalize(kind, value)
        return value

    removed = sum(runtime.store.seeds.take_back(kind, value, normal(kind, value)) for kind, value in seeds)
    if seeds and not removed:
        kind, value = seeds[0]
        in_spec = (kind, normal(kind, value)) in [(k, normal(k, v)) for k, v in runtime.program.seeds]
        raise UsageError(
            f"the {kind} '{brief(value)}' "
            + ("is a seed in a spec; take it out there" if in_spec else "is not one of your seeds")
        )
    catalog["seed edition"] += 1
    catalog["origins"] = sorted(origins_of((seed[1:] for seed in runtime.store.seeds.after()), types))
    runtime.register()
    for kind in types.keys:
        runtime.recorder.invalidate(f"{RECORDS} {kind}")
    runtime.loop.settle()
    return removed


def unload(runtime: Runtime, names: Sequence[str], retract: bool, folder: Path) -> list[str]:
    """Gives the names of the rules that went. Retracting also reaches what was unloaded earlier."""
    before = set(runtime.program.rules) | set(runtime.build.dormant if runtime.build else ())
    stored, known = runtime.catalog.specs(), reports.abouts(runtime.db)
    past_specs = {about["spec"] for about in known.values() if about.get("spec")} if retract else set()
    specs: set[str] = set()
    rules: set[str] = set()
    for name in names:
        if spec := runtime.loader.stored_name(name, {*(spec.name for spec in stored), *past_specs}, folder):
            specs.add(spec)
        elif name in before or (retract and name in known and name not in (SEED_RULE, reports.USER_RULE)):
            rules.add(name)
        else:
            shown = [
                runtime.loader.library.shown(spec.name).removeprefix("bundled:")
                for spec in stored
                if spec.top
            ]
            hint = did_you_mean(name, [*shown, *before]) or f"it has loaded: {', '.join(shown) or 'nothing'}"
            raise UsageError(f"this fish has no spec or rule '{name}'; {hint}")
    # A rule that was typed or defined alone is a spec of its own.
    alone = {
        spec.name: spec.name.partition(":rules/")[2]
        for spec in stored
        if spec.name.startswith(("repl:", "python:"))
    }
    specs |= {spec for spec, rule in alone.items() if rule in rules}
    if retract:
        leaving = rules | {name for name, about in known.items() if about.get("spec") in specs}
        specs |= {spec.name for spec in stored if spec.origin and spec.origin["rule"] in leaving}
    still_used = specs & {spec.source.name for spec in runtime.trial(drop=specs).program.specs}
    if still_used:
        raise UsageError(
            f"{min(still_used)} is named in another spec's `use`; unload that one, or single rules"
        )
    runtime.change(drop=specs, disable=rules - {alone[spec] for spec in specs & alone.keys()})
    gone = before - set(runtime.program.rules) - set(runtime.build.dormant if runtime.build else ())
    if retract:
        runtime.feed.adopt(is_edit=True)
        gone |= (rules | {name for name, about in known.items() if about.get("spec") in specs}) - set(
            runtime.program.rules
        )
        for name in gone:
            runtime.recorder.retract(runtime.store.rules.id_of(name))
            runtime.loop.settle()
    return sorted(name for name in gone if name.split()[0] != SEED_RULE)
