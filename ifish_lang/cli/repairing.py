"""Implements `ifish repair`."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace

from ..authoring.repair.repair import Repair
from ..core.units import counted
from ..display import tables
from ..display.progress import say
from ..display.text import harmless
from ..operations.teaching import named_values
from ..store.db.places import place_of
from .common import open_fish

_CELL_WIDTH = 40


def repair(arguments: Namespace) -> int:
    rule = arguments.rule
    words = list(arguments.values)
    if rule and "=" in rule:  # The service's name is missing, and `Fish.repair` says so.
        words.insert(0, rule)
        rule = None
    seen = 0
    unsettled = 0
    with open_fish(arguments) as fish:
        for found in fish.repair(rule, named_values(words)):
            seen += 1
            if found.doubt or found.left:
                unsettled += 1
            if found.doubt:
                say(f"{found.rule}: unsure, so nothing is changed: {found.doubt}.")
            else:
                _offer(found, arguments.apply)
            _say_what_is_left(found, arguments, words)
    if not seen:
        say("Nothing to repair: no stored reply has lost a value. `ifish run --refresh` fetches new ones.")
    return int(unsettled > 0)


def _offer(found: Repair, is_applied: bool) -> None:
    print(harmless(found.diff.rstrip("\n")))
    for title, rows in (("Before", found.before), ("After", found.after)):
        if rows:
            print(f"\n{title}:")
            tables.print_table(rows, _CELL_WIDTH)
    again = f"{found.found_again:,} of {found.old_values:,} old values"
    print(harmless(f"\n{found.rule}: finds {again} again, on {counted(found.replies, 'page')}."))
    sys.stdout.flush()
    if is_applied:
        found.apply()
    for note in found.notes:
        say(note)
    done = f"Edited and loaded {found.file}. `ifish run` goes on."
    say(done if is_applied else f"Add --apply to edit {found.file} and load it.")


def _say_what_is_left(found: Repair, arguments: Namespace, words: list[str]) -> None:
    if not found.left:
        return
    for left in () if found.doubt else found.left:
        say(f"{left['name']} is left out until it is settled: {left['reason']}.")
    is_saved = arguments.apply and not found.doubt
    command = ["ifish", "repair", found.rule, *(() if is_saved else words)]
    command += [f"{left['name']}=VALUE" for left in found.left]
    command += ["--fish", str(place_of(arguments.fish))] if arguments.fish else []
    say("Put a value that the site shows now in place of VALUE, or nothing to remove the field:")
    say(f"  {shlex.join([*command, '--apply'])}")
