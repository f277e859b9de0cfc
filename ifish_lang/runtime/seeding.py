"""The user's seeds, and the origins that they name."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from ..content import urls
from ..core.context import RuleContext, current
from ..core.effects import SetSeedForms
from ..core.entities import clues
from ..core.errors import InvalidValue, Postponed, UsageError
from ..core.infochunk import Infochunk
from ..core.rule import LOCAL, Rule
from ..core.types import Types
from ..core.values import Json, batches, brief, leaves
from ..lang.compile.program import Program, Seeds
from ..lang.spec.fingerprint import fingerprint
from ..net import files
from ..store.db.scratch import DigestSet
from ..store.store import Store
from ..store.tables.entities import SEED_RULE

_NO_HURRY = 3600.0
BATCH = 5000


class AllSeeds:
    """Those given singly and those of lists, which are too many to be copied."""

    def __init__(self, given: Seeds, lists: Sequence[Json]) -> None:
        self._given, self._lists = given, lists

    def __iter__(self) -> Iterator[tuple[str, Json]]:
        yield from self._given
        yield from ((kind, row[0]) for kind, _, _, rows in self._lists for row in rows if row[0] is not None)

    def kinds(self) -> set[str]:
        return {kind for kind, _ in self._given} | {kind for kind, *_ in self._lists}

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None


def seed_rule(store: Store) -> Rule:
    """Seeds are the findings of a rule like any other, so a mended type re-derives them."""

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
        timeout=_NO_HURRY,
        eager=True,
    )


def emit_each(
    context: RuleContext, seeds: Iterable[tuple[str, Json]]
) -> list[tuple[str, Json, Json, str | None]]:
    """Gives each seed with its normal form, or else with the reason why it has none."""
    forms = []
    for type_name, value in seeds:
        normal, problem = None, None
        try:
            types = context.environment.types
            normal = _with_normal_keys(types, type_name, types.normalize(type_name, value))
        except InvalidValue as error:
            context.reject(type_name, value, problem := str(error))
        context.emit(type_name, normal)
        forms.append((type_name, value, normal, problem or ("it is empty" if normal in (None, "") else None)))
    return forms


def _identifiers(types: Types, type_name: str) -> Sequence[str]:
    """The fields of a seed that are normalised as the types of their names: two spellings would be `distinct`."""
    return types.key(type_name) if types.alike(type_name) else ()


def _with_normal_keys(types: Types, type_name: str, record: Json) -> Json:
    for name in _identifiers(types, type_name) if isinstance(record, dict) else ():
        if isinstance(given := record.get(name), str) and given:
            try:
                record = record | {name: types.normalize(name, given)}
            except InvalidValue:  # a placeholder such as NA would unite all that have it
                record = record | {name: given if any(map(str.isdigit, given)) else None}
    return record


def type_marks(program: Program, kinds: Iterable[str]) -> dict[str, str]:
    """A type's mark changes with what it makes of a value."""
    table = program.types
    return {kind: fingerprint(table.versions([kind, *_identifiers(table.types, kind)])) for kind in kinds}


def require_one_valid(seeds: Seeds, types: Types) -> None:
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


def origins_of(seeds: Iterable[tuple[str, Json]], types: Types) -> set[str]:
    found = set()
    for type_name, value in seeds:
        with contextlib.suppress(InvalidValue):
            for text in leaves(types.normalize(type_name, value)):
                if url := isinstance(text, str) and ":" in text[:20] and urls.resolve(text):
                    found.add(urls.origin(url) or url.partition(":")[0] + ":")
    return found


def unknown_schemes(seeds: Seeds, program: Program, origins: Iterable[str]) -> list[str]:
    """A warning of the first URL that nothing can open, as after a slip in `https`."""
    known = {*urls.BUILT_IN_SCHEMES, *program.extensions.schemes}
    odd = tuple(f"{scheme}:" for origin in origins if (scheme := origin.partition(":")[0]) not in known)
    for kind, value in seeds if odd else ():
        if "url" in program.types.types.lineage(kind) and str(value).strip().lower().startswith(odd):
            return [f"nothing can open {brief(value)}; begin it with http://, https:// or file://"]
    return []


def files_named(seeds: Seeds) -> dict[str, str]:
    """Each `file:` URL among the user's own seeds, with the folder that it opens."""
    found = {}
    for _, value in seeds:
        if isinstance(value, str) and value.lstrip().lower().startswith("file:"):
            url = urls.resolve_link(value, None) or ""
            if not (url.startswith("file:///") and files.path_of(url).exists()):
                raise UsageError(f"there is nothing at {value}; write file:// and a full path")
            found[url] = files.folder_named_by(url)
    return found


def save_lists(store: Store, types: Types, lists: Sequence[Json], prune: bool) -> tuple[bool, list[str]]:
    """An edited record replaces its old version. Gives whether any seed was removed, and what to tell the user."""
    removed, notices = 0, []
    for kind, name, columns, rows in lists:
        if not (dropped := store.seeds.add_list(kind, name, columns, rows)):
            continue
        keys = DigestSet(key for value, *_ in rows for key in clues(types, kind, value).digests)
        edited = 0
        with contextlib.closing(keys):
            for batch in batches(dropped):
                old = [
                    value for value in batch if any(key in keys for key in clues(types, kind, value).surest)
                ]
                store.seeds.remove(kind, old)
                edited += len(old)
        removed += edited
        if (left := len(dropped) - edited) and not prune:
            notices.append(
                f"{name} no longer has {left:,} of its seeds. They stay until you run with --prune."
            )
    return bool(removed + (prune and store.seeds.prune())), notices
