"""Implements the commands that list questions and answer them."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from ..core.errors import UsageError
from ..core.rulings import ASKING_RULE
from ..core.units import counted
from ..core.values import Json
from ..display.progress import say
from ..fish import Fish
from ..results.shapes import QuestionRow
from .common import open_fish, write_rows
from .interview import Interview, answers_in_words, pair_fields, show_question
from .steering import confirm

_MOST_NAMED = 20  # So many rows of a file are named in a message.
_SHEET_COLUMNS = ("id", "text", "answer", "by", "reason", "note", "stage")


def _open(arguments: Namespace) -> Fish:
    fish = open_fish(arguments)
    fish.on("failure", lambda *_: say("A rule has failed; `ifish failures` says why."))
    return fish


def answer(arguments: Namespace) -> None:
    if getattr(arguments, "from") is not None:
        _answer_from(getattr(arguments, "from"), arguments)
        return
    if arguments.id is None:
        raise UsageError("give a question's ID, or else --from FILE")
    if arguments.undo == (arguments.value is not None):
        raise UsageError("give a VALUE, or else --undo")
    with _open(arguments) as fish:
        if arguments.undo:
            caught_up = fish.unanswer(arguments.id, by=arguments.by, final=arguments.final)
            done = "The final answer was taken back." if arguments.final else "The question is open again."
        else:
            details = {name: getattr(arguments, name) for name in ("by", "reason", "note", "final")}
            caught_up = fish.answer(arguments.id, arguments.value, **details)
            done = "Answered."
        if caught_up:
            say(done)
        else:
            confirm(fish, done)


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
    return "".join(f"\n  {line}" for line in lines[:_MOST_NAMED] + more)


def _answer_from(file: str, arguments: Namespace) -> None:
    if arguments.id is not None or arguments.undo or arguments.final or arguments.reason or arguments.note:
        raise UsageError("with --from, the file has the answers; only --by and --encoding go with it")
    with _open(arguments) as fish:
        read = fish.answer_from(file, by=arguments.by, encoding=arguments.encoding)
    say(f"{file}: {counted(read['stored'], 'answer')} stored, {read['unchanged']:,} known already.")
    if replaced := read["replaced"]:
        say(f"The file has changed {counted(len(replaced), 'answer')}:{_listed(replaced)}")
    if unmatched := read["unmatched"]:
        problem = (
            f"no single question of this fish fits {counted(len(unmatched), 'answer')}. Keep the file's columns, "
            f"give this fish the same seeds and vars, and then the file again:{_listed(unmatched)}"
        )
        if not (read["stored"] or read["unchanged"] or read["refused"]):
            raise UsageError(problem)
        say(problem[0].upper() + problem[1:])
    if refused := read["refused"]:
        raise UsageError(f"{counted(len(refused), 'answer')} could not be stored:{_listed(refused)}")


def questions(arguments: Namespace) -> None:
    with _open(arguments) as fish:
        with_answers = arguments.all or arguments.answered
        if arguments.format is None and not with_answers and sys.stdin.isatty() and sys.stdout.isatty():
            Interview(fish, arguments.by, arguments.conflicts).hold()
            return
        arguments.format = arguments.format or "table"
        rows = fish.questions(
            arguments.all, by=arguments.by, answered=arguments.answered, conflicts=arguments.conflicts
        )
        first = next(rows, None)
        if first is None:
            if arguments.format == "table" or (arguments.by and arguments.answered):
                say(_why_none(arguments))
        elif arguments.format == "table" and arguments.limit == "1":
            show_question(first)
        else:
            _write(chain([first], rows), arguments)


def _why_none(arguments: Namespace) -> str:
    if arguments.conflicts:
        return "There is no conflict."
    if arguments.answered and arguments.by:
        return f"No question is answered under the name {arguments.by}."
    return f"No question is {'answered' if arguments.answered else 'open'}."


def _write(rows: Iterator[QuestionRow], arguments: Namespace) -> None:
    if arguments.format == "csv" and arguments.by and not arguments.conflicts:
        write_rows(map(_for_sheet, rows), arguments, "")
    elif arguments.format == "table":
        columns = ["id", "text", "choices"]
        columns += ["answer"] if arguments.all or arguments.answered or arguments.conflicts else []
        write_rows(map(_for_table, rows), arguments, "", columns)
    else:
        write_rows(rows, arguments, "")


def _for_table(row: QuestionRow) -> dict[str, Json]:
    is_disputed = row["status"] == "conflict" and not row["by"]
    return {**row, "answer": answers_in_words(row) if is_disputed else row["answer"]}


def _for_sheet(row: QuestionRow) -> dict[str, Json]:
    """Returns one reviewer's row, to fill in or to hand over. It has nothing of what the others have said."""
    whole: dict[str, Json] = {**row, "note": None if row["answer"] is None else row["note"]}
    about = row["about"] if isinstance(row["about"], dict) else {}
    if ASKING_RULE in row["sources"]:
        about = {"pair": [f"{name}: {text}" for name, text in pair_fields(about).items()]}
    cells = {name: _joined(value) for name, value in about.items() if name not in row}
    fields = {name: cell for name, cell in cells.items() if not isinstance(cell, list | dict)}
    own = {name: whole[name] for name in (*_SHEET_COLUMNS, "choices", "sources", "records")}
    return own | fields


def _joined(value: Json) -> Json:
    """Makes one cell of a list of texts, such as a paper's authors."""
    is_of_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return "; ".join(value) if is_of_texts else value
