"""The fish of a Hy prompt or script: what forms typed outside any spec file act on."""

from __future__ import annotations

import sys
from itertools import islice
from typing import Any

from .core.completeness import Completeness
from .core.infochunk import Infochunk
from .core.values import Json, plain
from .display import explanations, progress, tables
from .display.text import harmless
from .fish import Fish
from .lang.api import observing
from .lang.spec import staging
from .lang.spec.staging import Form
from .results.rows import Rows
from .store.db.places import PlaceName
from .store.queries.findings import Finding

__all__ = [
    "answer",
    "completeness",
    "current_fish",
    "dislike",
    "get_facts",
    "like",
    "open_fish",
    "pause",
    "questions",
    "resume",
    "run",
    "show",
    "sql",
    "stats",
    "step",
    "swim",
    "table",
    "unload",
    "visit",
    "wait",
    "why",
]

DEFAULT_FISH = "repl.fish"
_opened: list[Fish] = []
_typed: dict[
    tuple[str, str], tuple[Form, str]
] = {}  # each definition, with the source that was stored for it


def open_fish(path: PlaceName = DEFAULT_FISH) -> Fish:
    """Makes this the fish that later forms act on."""
    fish = Fish(path)
    fish.on("notice", progress.say)
    fish.on("failure", progress.FailureLog().report)
    close_fish()
    _opened.append(fish)
    return fish


def close_fish() -> None:
    _typed.clear()
    if _opened:
        _opened.pop().close()


def current_fish() -> Fish:
    if not _opened:
        open_fish()
        progress.say(f'using {DEFAULT_FISH}; (open-fish "other.fish") chooses another')
    return _opened[0]


def run(*specs: str, **options: Any) -> None:
    """Works until nothing is left, with the arguments of `Fish.run`."""
    redefine_changed()
    fish = current_fish()
    summary = fish.run(*map(plain, specs), **options)
    progress.say(progress.closing_lines(summary, fish.completeness()))


def show(type: str | None = None, limit: int = 20) -> None:
    """Prints the most interesting chunks of a type, or the count of each type."""
    fish = current_fish()
    if type is None:
        tables.print_counts(fish.counts())
    else:
        name = plain(type)
        rows = fish.show(name)
        tables.print_findings(name, islice(rows, limit))
        if next(rows, None):
            progress.say(f"These are the first {limit:,}; :limit N shows more.")
    if type is None or plain(type) in fish.types():
        progress.say_if_incomplete(completeness(type))


def get_facts(type: str, /, **given: Json) -> list[Finding]:
    """Runs only what leads from the given values to the type, as `Fish.get` does."""
    redefine_changed()
    return current_fish().get(plain(type), **given)


def sql(query: str, **options: Any) -> Rows:
    """Returns DuckDB's answer, over one table for each type."""
    return current_fish().sql(plain(query), **options)


def table(seed_type: str, *types: str, **options: Any) -> Rows:
    """Returns the seeds as they were given, each with the nearest facts of these types."""
    return current_fish().table(plain(seed_type), *map(plain, types), **options)


def completeness(type: str | None = None) -> Completeness:
    """Tells whether all the work that leads to a type is done, and if not, the reasons."""
    return current_fish().completeness(plain(type))


def _subject(value: Json, id: int | None) -> dict[str, Any]:
    return {"id": value.id} if isinstance(value, Infochunk) else {"value": value, "id": id}


def why(value: Json = None, id: int | None = None) -> None:
    """Prints how the fish knows a value or a chunk."""
    sys.stdout.write(explanations.as_tree(current_fish().why(**_subject(value, id))))


def like(value: Json = None, id: int | None = None) -> list[Infochunk]:
    return current_fish().like(**_subject(value, id))


def dislike(value: Json = None, id: int | None = None) -> list[Infochunk]:
    return current_fish().dislike(**_subject(value, id))


def visit(value: Json = None, id: int | None = None) -> list[Infochunk]:
    return current_fish().visit(**_subject(value, id))


def questions(by: str | None = None) -> None:
    tables.print_table(
        [{name: row[name] for name in ("id", "text", "choices")} for row in current_fish().questions(by=by)]
    )


def answer(id: int, value: Json, **options: Any) -> None:
    current_fish().answer(id, value, **options)


def stats() -> None:
    tables.print_table(current_fish().stats())


def unload(name: str, retract: bool = False) -> list[str]:
    _typed.pop(("rules", plain(name)), None)
    return current_fish().unload(plain(name), retract=retract)


def swim(*specs: str, **options: Any) -> None:
    """Lets the fish work in the background while you type."""
    redefine_changed()
    current_fish().start(*map(plain, specs), **options)


def pause() -> None:
    current_fish().pause()


def resume() -> None:
    current_fish().resume()


def step() -> None:
    """Runs one application, and prints what it found."""
    stepped = current_fish().step()
    if stepped is None:
        print("Nothing can run now.")
        return
    rule, chunk = stepped
    found = [link.target for link in chunk.links_out if link.rule == rule]
    more = [f"… and {len(found) - 10:,} more"] if len(found) > 10 else []
    print(harmless("\n  → ".join([f"{rule} on {chunk!r}", *map(repr, found[:10]), *more])))


def wait() -> None:
    """Waits until the running fish has nothing left to do."""
    redefine_changed()
    current_fish().wait()


def redefine_changed() -> None:
    """A rule changes with the functions and values that it uses."""
    for form, source in list(_typed.values()):
        if _source_of(form) != source:
            _define(form)


def _source_of(form: Form) -> str:
    from .lang.hy.rebuild import rebuildable_source

    rebuilt = rebuildable_source(form.text, form.namespace) if form.text else None
    return rebuilt.text if rebuilt else ""


def _define(form: Form) -> None:
    fish = current_fish()
    if form.section == "seeds":
        for entry in form.value:
            for type_name, values in entry.items():
                fish.add(plain(type_name), *values)
    elif form.section == "use":
        fish.load(*map(plain, form.value))
    elif form.section == "vars":
        fish.load(vars=form.value)
    else:
        fish._define([form], "repl", "<repl>")
        if form.name:
            _typed["rules" if form.section == "services" else form.section, plain(form.name)] = (
                form,
                _source_of(form),
            )


staging.fallback[:] = [_define]
observing.fallback[:] = [lambda: current_fish()._reader()]
