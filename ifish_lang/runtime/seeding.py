"""Checks and stores the user's seeds, and makes facts of them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from ..core.clues import clues
from ..core.context import RuleContext, current
from ..core.effects import SetSeedForms
from ..core.errors import InvalidValue, Postponed, UsageError, did_you_mean
from ..core.infochunk import Infochunk
from ..core.plan import TypeGraph
from ..core.rule import LOCAL, Rule
from ..core.types import Types
from ..core.values import Json, batches, brief
from ..lang.compile.program import Program, Seeds
from ..lang.spec.fingerprint import fingerprint
from ..store.db.scratch import DigestSet
from ..store.store import Store
from ..store.tables.entities import SEED_RULE
from . import sparse_records

_TIMEOUT_SECONDS = 3600.0
BATCH = 5000  # So many seeds become facts at one time.
SeedForm = tuple[str, Json, Json, str | None]  # It has a type, a value, its normal form and why it has none.


class AllSeeds:
    """Yields the seeds that were given singly and those of lists, without copying the lists, which may be long."""

    def __init__(self, given: Seeds, lists: Sequence[Json]) -> None:
        self._given = given
        self._lists = lists

    def __iter__(self) -> Iterator[tuple[str, Json]]:
        yield from self._given
        for kind, _, _, rows in self._lists:
            yield from ((kind, row[0]) for row in rows if row[0] is not None)

    def kinds(self) -> set[str]:
        return {kind for kind, _ in self._given} | {kind for kind, *_ in self._lists}

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None


def seed_rule(store: Store) -> Rule:
    """Returns the rule that emits the stored seeds. Being a rule, it runs again when a seed's type is edited."""

    def emit_batch(_: Infochunk) -> None:
        context = current()
        after = -1 if context.cursor is None else context.cursor
        seeds = context.environment.timeouts.hold(lambda: list(store.seeds.after(after, BATCH)))
        context.effect(SetSeedForms(emit_each(context, (seed[1:] for seed in seeds))))
        if len(seeds) == BATCH:
            context.checkpoint(seeds[-1][0])
            raise Postponed(LOCAL)

    return Rule(
        SEED_RULE,
        emit_batch,
        version=f"edition {store.catalog['seed edition']}",
        timeout=_TIMEOUT_SECONDS,
        eager=True,
    )


def emit_each(context: RuleContext, seeds: Seeds) -> list[SeedForm]:
    """Emits the seeds, and returns each with its normal form, or else with the reason why it has none."""
    types = context.environment.types
    forms = []
    for type_name, value in seeds:
        normal = None
        problem = None
        try:
            normal = normal_form(types, type_name, value)
        except InvalidValue as error:
            problem = str(error)
            context.reject(type_name, value, problem)
        context.emit(type_name, normal)
        if not problem and normal in (None, ""):
            problem = "it is empty"
        forms.append((type_name, value, normal, problem))
    return forms


def normal_form(types: Types, type_name: str, value: Json) -> Json:
    """Returns the value of the fact that a seed becomes, or raises InvalidValue."""
    return _with_normal_keys(types, type_name, types.normalize(type_name, value))


def _identifiers(types: Types, type_name: str) -> Sequence[str]:
    """Returns the key fields that are normalised as the types of their names, lest two spellings be `distinct`."""
    return types.key(type_name) if types.alike(type_name) else ()


def _with_normal_keys(types: Types, type_name: str, record: Json) -> Json:
    if not isinstance(record, dict):
        return record
    for name in _identifiers(types, type_name):
        given = record.get(name)
        if isinstance(given, str) and given:
            try:
                record = record | {name: types.normalize(name, given)}
            except InvalidValue:  # A placeholder such as NA would unite all the records that have it.
                record = record | {name: given if any(map(str.isdigit, given)) else None}
    return record


def type_marks(program: Program, kinds: Iterable[str]) -> dict[str, str]:
    """Returns a fingerprint for each type, which changes when the type would normalise a seed differently."""
    table = program.types
    return {kind: fingerprint(table.versions([kind, *_identifiers(table.types, kind)])) for kind in kinds}


def require_one_valid(seeds: Seeds, types: Types) -> None:
    """Raises an error if there are seeds, and none of them is valid."""
    complaint = ""
    for type_name, value in seeds:
        try:
            if types.normalize(type_name, value) not in (None, ""):
                return
            complaint = complaint or f"the seed '{brief(value)}' is empty as a {type_name}"
        except InvalidValue as error:
            complaint = complaint or f"the seed '{brief(value)}' is not a valid {type_name}: {error}"
    if complaint:
        raise UsageError(complaint)


def untaken(program: Program, kinds: Iterable[str]) -> list[str]:
    """Returns a warning for each of these types of seeds that no rule takes, joins or mentions."""
    taken = {kind for rule in program.rules.values() for kind in rule.inputs or ()}
    if not taken:
        return []
    graph = TypeGraph.of(program.rules, program.types.types)
    warnings = []
    for kind in sorted(kinds):
        is_mentioned = any(kind in definition.templates.words for definition in program.definitions.values())
        if not (is_mentioned or graph.rules_using(kind)):
            hint = did_you_mean(kind, taken) or f"they take: {', '.join(sorted(taken))}"
            warnings.append(f"no rule takes a seed of type '{kind}'; {hint}")
    return warnings


def save_lists(store: Store, types: Types, lists: Sequence[Json], prune: bool) -> tuple[bool, list[str]]:
    """Stores the seeds of files. Returns whether any seed was removed, and what to tell the user."""
    removed = 0
    notices = []
    for kind, name, columns, rows in lists:
        dropped = store.seeds.add_list(kind, name, columns, rows)
        if not dropped:
            continue
        edited = _remove_old_versions(store, types, kind, dropped, rows)
        removed += edited
        left = len(dropped) - edited
        if left and not prune:
            notices.append(
                f"{name} no longer has {left:,} of its seeds. They stay until you run with --prune."
            )
    if prune:
        removed += store.seeds.prune()
    return removed > 0, notices


def _remove_old_versions(store: Store, types: Types, kind: str, dropped: Iterable[Json], rows: Json) -> int:
    """Removes the dropped seeds that share a key with a row, since those were edited, and returns how many."""
    keys = DigestSet(key for value, *_ in rows for key in clues(types, kind, value).digests)
    count = 0
    others = []
    with contextlib.closing(keys):
        for batch in batches(dropped):
            old = []
            for value in batch:
                if any(key in keys for key in clues(types, kind, value).surest):
                    old.append(value)
                elif types.alike(kind):
                    others.append(value)
            store.seeds.remove(kind, old)
            count += len(old)
    repeated = sparse_records.follow(store, types, kind, others, rows) if others else []
    store.seeds.remove(kind, repeated)
    return count + len(repeated)
