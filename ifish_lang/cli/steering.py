"""Implements the commands that change a fish, whether it is running or not."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from ..core import units
from ..core.errors import UsageError
from ..core.infochunk import Infochunk
from ..core.units import counted, spell_size
from ..display.progress import say
from ..display.text import one_line
from ..fish import Fish
from ..operations.answers import Count
from ..store.db.places import place_of
from .common import existing_fish, fish_for_specs, fish_to_load, open_fish, variables


def confirm(fish: Fish, done: str) -> None:
    say(done + ("" if fish.running else " The fish is not running; `ifish run` does the work that follows."))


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


def print_unloaded(fish: Fish, rules: list[str], arguments: Namespace) -> None:
    findings = "are retired" if arguments.retract else "stay; --retract would retire them"
    say(f"Unloaded {', '.join(rules or arguments.names)}. The findings {findings}.")


def print_added(fish: Fish, added: Count, _: Namespace) -> None:
    if added["count"]:
        confirm(fish, f"Added {counted(added['count'], 'seed')}.")
    else:
        say("The fish has these seeds already.")


def print_removed(fish: Fish, removed: Count, _: Namespace) -> None:
    say(f"Removed {counted(removed['count'], 'seed')}, and retired what had no other source.")


def print_merged(fish: Fish, _: bool, arguments: Namespace) -> None:
    records = " and ".join(f"#{number}" for number in arguments.id)
    say(f"Set {records} apart." if arguments.apart else f"Merged {records}.")


def print_stopped(fish: Fish, was_running: bool, _: Namespace) -> None:
    say(f"Stopped {fish.path}." if was_running else f"{fish.path} is not running.")


def print_opinion(fish: Fish, subjects: list[Infochunk], arguments: Namespace) -> None:
    subject = f"{subjects[0].type} {one_line(subjects[0].data, 80)}"
    if arguments.command == "visit":
        say(f"Visited {subject}.")
    elif arguments.undo:
        say(f"Took back what you said of {subject}.")
    else:
        more = f", and {len(subjects) - 1} more" if len(subjects) > 1 else ""
        say(f"{arguments.command.capitalize()}d {subject}{more}.")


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
