"""Implements `ifish teach`."""

from __future__ import annotations

import contextlib
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, TextIO

from ..authoring.teaching.following import FIRST_ROWS
from ..authoring.teaching.lesson import Lesson, check_spec_name
from ..core.errors import Failure, UsageError
from ..core.units import counted
from ..core.values import Json
from ..display import progress, tables
from ..display.progress import say
from ..display.text import harmless
from ..engine.record.events import Listener
from ..operations import teaching
from ..operations.declared.authoring import TEACH
from ..operations.first_sheet import SheetJob
from ..operations.model import Front
from ..store.db.places import place_of
from .trying import listed

_CELL_WIDTH = 40


def teach(arguments: Namespace) -> int:
    flags = _flags(arguments)
    file = None if arguments.output == "-" else arguments.output
    job = SheetJob(arguments.export, file, arguments.fish) if arguments.export else None
    if file and not job:
        check_spec_name(Path(file))
        if Path(file).exists():
            raise UsageError(f"{file} exists; remove it, or name another file")
    try:
        lesson = teaching.teach(**flags)
        if file and not job:
            lesson.save(file)
        _show(lesson, sys.stdout if file or job else sys.stderr)
        if job:
            _export(lesson, job, "=" in (arguments.input or ""))
        else:
            say(_what_next(file, arguments))
    except Failure as error:
        say(f"ifish: {error}")
        return 1
    return 0


def _flags(arguments: Namespace) -> dict[str, Any]:
    """Returns the keywords of Python's `teach`."""
    flags = {each.keyword: getattr(arguments, each.keyword) for each in TEACH.parameters_of(Front.COMMAND)}
    words = list(arguments.values)
    if arguments.url and (arguments.curl or arguments.har) and "://" not in arguments.url.partition("=")[0]:
        words.insert(0, flags.pop("url"))  # A request needs no URL, so the first word is a value.
    flags["values"] = teaching.named_values(words)
    if arguments.curl == "-":
        flags["curl"] = sys.stdin.read()
    return flags


def _show(lesson: Lesson, preview: TextIO) -> None:
    print(harmless(lesson.text), end="")
    with contextlib.redirect_stdout(preview):
        print(f"\nOn the first {lesson.pages} pages it finds:" if lesson.pages > 1 else "\nIt finds:")
        for kind, values in lesson.found.items():
            if values and all(isinstance(value, dict) for value in values):
                _show_table(kind, values)
            else:
                print(harmless("\n".join(listed(kind, values))))
    sys.stdout.flush()
    for note in lesson.notes:
        say(note)


def _show_table(kind: str, rows: list[dict[str, Json]]) -> None:
    print(harmless(f"{kind}: {counted(len(rows), 'row')}"))
    tables.print_table(rows[:FIRST_ROWS], _CELL_WIDTH)
    if len(rows) > FIRST_ROWS:
        print(f"… and {len(rows) - FIRST_ROWS:,} more")


def _export(lesson: Lesson, job: SheetJob, is_seeded: bool) -> None:
    listeners: dict[str, Listener] = {
        "progress": progress.Ticker().report,
        "failure": progress.FailureLog().report,
    }
    progress.say_if_incomplete(job.run(lesson, is_seeded, say, listeners))
    changes = shlex.join(["ifish", "changes", "--fish", str(job.place)])
    say(f"Give the same command again to bring it up to date; `{changes}` then says what has changed.")


def _what_next(file: str | None, arguments: Namespace) -> str:
    if not file:
        return "Add `-o FILE.yaml` to save it, or `--export FILE.xlsx` to run it too and get its rows."
    command = ["ifish", "run", file]
    if "=" in (arguments.input or ""):
        command += ["--seed", arguments.input]
    if arguments.fish:
        command += ["--fish", str(place_of(arguments.fish))]
    return f"Wrote {file}, with the reply as an example. `{shlex.join(command)}` runs it."
