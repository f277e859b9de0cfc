"""Takes seeds, specs or single rules out of a fish."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ..core.errors import InvalidValue, UsageError, did_you_mean
from ..core.values import Json, brief
from ..lang.spec.library import is_unavailable
from ..store.queries import reports
from ..store.tables.entities import SEED_RULE
from .origins import renew_origins
from .runtime import Runtime


def remove_seeds(runtime: Runtime, seeds: Sequence[tuple[str, Json]]) -> int:
    """Removes the user's seeds, in any spelling that has the same normal form, and returns how many."""
    types = runtime.program.types.types

    def normal(kind: str, value: Json) -> Json:
        with contextlib.suppress(InvalidValue):
            return types.normalize(kind, value)
        return value

    removed = sum(runtime.store.seeds.take_back(kind, value, normal(kind, value)) for kind, value in seeds)
    if seeds and not removed:
        kind, value = seeds[0]
        in_specs = [(other, normal(other, seed)) for other, seed in runtime.program.seeds]
        if (kind, normal(kind, value)) in in_specs:
            raise UsageError(f"the {kind} '{brief(value)}' is a seed in a spec; take it out there")
        raise UsageError(f"the {kind} '{brief(value)}' is not one of your seeds")
    runtime.catalog["seed edition"] += 1
    renew_origins(runtime.store, types)
    runtime.register()
    runtime.recount_records()
    runtime.wants.catch_up()
    return removed


def unload(runtime: Runtime, names: Sequence[str], retract: bool, folder: Path) -> list[str]:
    """Unloads specs and single rules, and returns the names of the rules that went.

    With `retract`, their findings go too, even if they were unloaded earlier.
    """
    before = _loaded_rules(runtime)
    stored = runtime.catalog.specs()
    spec_of = {name: about.get("spec") for name, about in reports.abouts(runtime.db).items()}
    specs, rules = _meant(runtime, names, spec_of if retract else {}, folder)

    def rules_leaving() -> set[str]:
        return rules | {name for name, spec in spec_of.items() if spec in specs}

    # A rule that was typed or defined alone is a spec of its own.
    alone = {
        spec.name: spec.name.partition(":rules/")[2]
        for spec in stored
        if spec.name.startswith(("repl:", "python:"))
    }
    specs |= {spec for spec, rule in alone.items() if rule in rules}
    if retract:  # The specs that these rules have installed go with them.
        installers = rules_leaving()
        specs |= {spec.name for spec in stored if spec.origin and spec.origin["rule"] in installers}
    _require_unused(runtime, specs)
    runtime.change(drop=specs, disable=rules - {alone[spec] for spec in specs & alone.keys()})
    gone = before - _loaded_rules(runtime)
    if retract:
        gone |= rules_leaving() - set(runtime.program.rules)
        _retract(runtime, gone)
    return sorted(name for name in gone if name.split()[0] != SEED_RULE)


def _loaded_rules(runtime: Runtime) -> set[str]:
    """Returns the active and dormant rules, also when a missing plug-in keeps the specs from loading."""
    if any(is_unavailable(spec.name) for spec in runtime.catalog.specs()):
        abouts = reports.abouts(runtime.db)
        loaded = {name for name, about in abouts.items() if about.get("state") != "unloaded"}
        return loaded - {*reports.OWN_RULES}
    return {*runtime.program.rules, *runtime.dormant_rules}


def _meant(
    runtime: Runtime, names: Sequence[str], past: Mapping[str, str | None], folder: Path
) -> tuple[set[str], set[str]]:
    """Returns the specs and the rules that the user's names stand for. `past` has further rules with their specs."""
    stored = runtime.catalog.specs()
    loaded_rules = _loaded_rules(runtime)
    known_specs = {*(spec.name for spec in stored), *filter(None, past.values())}
    known_rules = loaded_rules | (past.keys() - {*reports.OWN_RULES})
    specs: set[str] = set()
    rules: set[str] = set()
    for name in names:
        if spec := runtime.loader.stored_name(name, known_specs, folder):
            specs.add(spec)
        elif name in known_rules:
            rules.add(name)
        else:
            library = runtime.loader.library
            shown = [library.shown(spec.name).removeprefix("bundled:") for spec in stored if spec.top]
            hint = (
                did_you_mean(name, [*shown, *loaded_rules])
                or f"it has loaded: {', '.join(shown) or 'nothing'}"
            )
            raise UsageError(f"this fish has no spec or rule '{name}'; {hint}")
    return specs, rules


def _require_unused(runtime: Runtime, specs: set[str]) -> None:
    remaining = {spec.source.name for spec in runtime.trial(drop=specs).program.specs}
    if still_used := specs & remaining:
        raise UsageError(
            f"{min(still_used)} is named in another spec's `use`; unload that one, or single rules"
        )


def _retract(runtime: Runtime, rules: Collection[str]) -> None:
    runtime.feed.adopt(is_edit=True)
    for name in rules:
        runtime.recorder.retract(runtime.store.rules.id_of(name))
        runtime.loop.settle()
