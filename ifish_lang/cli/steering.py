"""The commands that change a fish, whether it runs or rests."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from ..core import units
from ..core.errors import UsageError
from ..core.units import counted, spell_size
from ..display.progress import say
from ..display.text import one_line
from ..fish import Fish
from ..store.db.places import place_of
from .common import existing_fish, fish_to_load, open_fish, variables, write_rows
from .reading import require_value_or_id
from .running import fish_for_specs


def confirm(fish: Fish, done: str) -> None:
    say(done + ("" if fish.running else " The fish is resting; `ifish run` draws the consequences."))


def load(arguments: Namespace) -> None:
    if not (arguments.specs or arguments.var):
        raise UsageError("name a SPEC, or give --var NAME=VALUE")
    is_first = arguments.specs and (arguments.fish or not any(Path().glob("*.fish")))
    path = fish_to_load(arguments) if is_first else existing_fish(arguments.fish)
    with fish_for_specs(path) as fish:
        fish.load(*arguments.specs, vars=variables(arguments))
        names = (
            ", ".join(arguments.specs) if len(arguments.specs) <= 10 else f"{len(arguments.specs):,} specs"
        )
        confirm(fish, f"Loaded {names}." if names else "Set.")


def unload(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        rules = fish.unload(*arguments.names, retract=arguments.retract)
    findings = "are retired" if arguments.retract else "stay; --retract would retire them"
    say(f"Unloaded {', '.join(rules or arguments.names)}. The findings {findings}.")


def add(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        fish.add(arguments.type, *arguments.values)
        confirm(fish, f"Added {counted(len(arguments.values), 'seed')}.")


def remove(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        count = fish.remove(arguments.type, *arguments.values)
    say(f"Removed {counted(count, 'seed')}, and retired what had no other source.")


def stop(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        say(f"Stopped {fish.path}." if fish.stop() else f"{fish.path} is not running.")


def opinion(arguments: Namespace) -> None:
    require_value_or_id(arguments)
    with open_fish(arguments) as fish:
        if arguments.undo:
            subject = fish.unlike(arguments.value, id=arguments.id)[0]
            say(f"Took back what you said of {subject.type} {one_line(subject.data, 80)}.")
            return
        subjects = getattr(fish, arguments.opinion)(arguments.value, id=arguments.id)
    more = f", and {len(subjects) - 1} more" if len(subjects) > 1 and arguments.opinion != "visit" else ""
    done = arguments.opinion.capitalize().removesuffix("e") + "ed"
    say(f"{done} {subjects[0].type} {one_line(subjects[0].data, 80)}{more}.")


def notify(arguments: Namespace) -> int:
    with open_fish(arguments) as fish:
        if not arguments.test:
            columns = ("id", "entry", "status", "time", "text", "error")
            write_rows(fish.notifications(), arguments, "No message has been sent, and none waits.", columns)
            return 0
        if not (problems := fish.test_notifications()):
            raise UsageError(f"{fish.path} has no `notify`; load a spec that has")
    for name, problem in problems.items():
        say(f"{name}: {problem or 'a trial was sent'}.")
    return int(any(problems.values()))


def copy(arguments: Namespace) -> None:
    with Fish(existing_fish(arguments.source)) as fish:
        fish.copy(arguments.target)
        say(f"Copied {fish.path} to {place_of(arguments.target)}.")


def gc(arguments: Namespace) -> None:
    try:
        age = units.duration(arguments.older_than)
    except ValueError as error:
        raise UsageError(f"--older-than: {error}") from None
    with open_fish(arguments) as fish:
        found = fish.gc(older_than=age)
        if not (found.facts or found.links or found.responses):
            print("There is nothing to delete.")
            return
        parts = (
            counted(found.facts, "retired fact"),
            counted(found.links, "retired link"),
            counted(found.responses, "old response"),
        )
        print(
            f"{', '.join(parts)}: {'about ' + spell_size(found.bytes) if found.bytes else 'a few KB at most'}.",
            flush=True,
        )
        if arguments.yes or (sys.stdin.isatty() and _agrees("Delete them for good? [y/N] ")):
            fish.gc(older_than=age, delete=True)
            say("Deleted.")
        else:
            say("Nothing was deleted. `ifish gc --yes` does it.")


def _agrees(prompt: str) -> bool:
    try:
        return input(prompt).strip().lower() in ("y", "yes")
    except EOFError:
        return False
