"""`ifish teach` and `ifish repair`."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from ..authoring.teaching import lesson
from ..core.errors import Failure, UsageError
from ..core.units import counted
from ..display.progress import say
from ..display.text import harmless
from .common import open_fish, pairs
from .trying import listed


def teach(arguments: Namespace) -> int:
    if arguments.url and (arguments.curl or arguments.har) and "://" not in arguments.url.partition("=")[0]:
        arguments.values.insert(0, arguments.url)  # A request needs no URL, so the first word is a value.
        arguments.url = None
    values: dict[str, list[str]] = {}
    for name, value in pairs("the value", arguments.values, 'title="Blue kettle"'):
        values.setdefault(name, []).append(value)
    given = arguments.input
    if given and ("=" in given or not arguments.fish):
        given = pairs("--input", [given], "item=17")[0]
    file = None if arguments.output == "-" else arguments.output
    if file and Path(file).exists():
        raise UsageError(f"{file} exists; remove it, or name another file")
    try:
        taught = lesson.teach(
            arguments.url,
            values,
            rows=arguments.rows,
            follow=arguments.follow,
            input=given,
            form=arguments.form,
            curl=sys.stdin.read() if arguments.curl == "-" else arguments.curl,
            har=arguments.har,
            render=arguments.render,
            login=arguments.login,
            user=arguments.user,
            password=arguments.password,
            fish=arguments.fish,
        )
    except Failure as error:
        say(f"ifish: {error}")
        return 1
    if file:
        taught.save(file)
    print(harmless(taught.text), end="")
    found = [line for kind, each in taught.found.items() for line in listed(kind, each)]
    heading = f"On the first {taught.pages} pages it finds:" if taught.pages > 1 else "It finds:"
    print(harmless("\n".join(["", heading, *found])), file=sys.stdout if file else sys.stderr)
    for note in taught.notes:
        say(note)
    if file:
        command = ["ifish", "run", file, *(["--seed", "=".join(given)] if isinstance(given, tuple) else [])]
        say(f"Wrote {file}, with the reply as an example. `{shlex.join(command)}` runs it.")
    else:
        say("Add `-o FILE.yaml` to save it, with the reply as an example.")
    return 0


def repair(arguments: Namespace) -> int:
    seen = unsure = 0
    with open_fish(arguments) as fish:
        for found in fish.repair(arguments.rule):
            seen += 1
            if found.doubt:
                unsure += 1
                say(f"{found.rule}: unsure, so nothing is changed: {found.doubt}.")
                continue
            print(harmless(found.diff.rstrip("\n")))
            replies = counted(found.replies, "page")
            print(
                harmless(
                    f"{found.rule}: finds {found.found_again:,} of {found.old_values:,} old values again, on {replies}."
                )
            )
            if arguments.apply:
                found.apply()
            for note in found.notes:
                say(note)
            done = f"Edited and loaded {found.file}. `ifish run` goes on."
            say(done if arguments.apply else f"Add --apply to edit {found.file} and load it.")
    if not seen:
        say("Nothing to repair: no stored reply has lost a value. `ifish run --refresh` fetches new ones.")
    return int(unsure > 0)
