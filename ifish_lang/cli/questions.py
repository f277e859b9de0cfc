"""The commands that list questions and answer them, and the dialogue on a terminal."""

from __future__ import annotations

import shutil
import sys
import textwrap
from argparse import Namespace

from ..core.errors import UsageError
from ..core.values import Json, as_text
from ..display.progress import say
from ..display.text import harmless, one_line
from ..fish import Fish
from ..results.shapes import QuestionRow
from .common import open_fish, write_rows
from .steering import confirm

_UNDO = "<"
_SHORT = 300  # characters; a longer field is a paragraph of its own
_LONGEST = 10_000
_WIDEST = 100


def _open(arguments: Namespace) -> Fish:
    fish = open_fish(arguments)
    fish.on("failure", lambda *_: say("A rule has failed; `ifish failures` says why."))
    return fish


def answer(arguments: Namespace) -> None:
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


def questions(arguments: Namespace) -> None:
    with _open(arguments) as fish:
        with_answers = arguments.all or arguments.answered
        if arguments.format is None and not with_answers and sys.stdin.isatty() and sys.stdout.isatty():
            _interview(fish)
            return
        arguments.format = arguments.format or "table"
        rows = fish.questions(
            arguments.all, by=arguments.by, answered=arguments.answered, conflicts=arguments.conflicts
        )
        if arguments.format == "table" and arguments.limit == "1" and (first := next(rows, None)):
            _show(first)
            return
        columns = ("id", "text", "choices", *(["answer"] if with_answers else []))
        write_rows(
            rows, arguments, f"No question is {'answered' if arguments.answered else 'open'}.", columns
        )


def _is_numbered(choices: list[Json]) -> bool:
    return not any(as_text(choice).isdigit() for choice in choices)


def _show(question: Json) -> None:
    """Prints a question, with the fields of its subject that its text does not give, the long ones last."""
    print(f"\n#{question['id']} {harmless(question['text'])}")
    about = question["about"]
    width = min(_WIDEST, shutil.get_terminal_size().columns)
    fields = {
        name: one_line(value, _LONGEST)
        for name, value in (about.items() if isinstance(about, dict) else ())
        if not (isinstance(value, list) and value and isinstance(value[0], dict))  # too much to take in
    }
    lines = [f"{one_line(name)}: {text}" for name, text in fields.items() if text not in question["text"]]
    lines.sort(key=lambda line: len(line) > _SHORT)
    lines += [f"{name}: {one_line(question[name])}" for name in ("note", "answer") if question[name]]
    for line in lines:
        if len(line) > _SHORT:
            print()
        print(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="    "))
    choices = question["choices"] or []
    for number, choice in enumerate(choices, 1):
        print(f"  {f'{number})' if _is_numbered(choices) else '-'} {one_line(choice)}")


def _meant(typed: str, choices: list[Json]) -> Json:
    """Returns the answer that was meant. A choice may be given by its number, or by its first letters."""
    if _is_numbered(choices) and typed.isdecimal() and len(typed) < 9 and 0 < int(typed) <= len(choices):
        return choices[int(typed) - 1]
    begun = [choice for choice in choices if as_text(choice).casefold().startswith(typed.casefold())]
    return begun[0] if len(begun) == 1 and not typed.isdecimal() else typed


def _interview(fish: Fish) -> None:
    """Looks again after each answer: there may be more pressing questions by then."""
    passed: set[int] = set()
    question = next(fish.questions(), None)
    if question:
        print(f"Type an answer, Enter to skip, or {_UNDO} to take the last answer back. Ctrl-D ends.")
        _show(question)
    while question:
        try:
            typed = input("> ").strip()
        except EOFError:
            print()
            return
        try:
            if typed == _UNDO:
                question = _undo(fish)
                passed.discard(question["id"])
            else:
                if typed:
                    fish.answer(question["id"], _meant(typed, question["choices"] or []))
                passed.add(question["id"])
                question = next((row for row in fish.questions() if row["id"] not in passed), None)
        except UsageError as error:
            say(str(error))
            continue
        if question:
            _show(question)
    say("No more questions." if passed else "No question is open.")


def _undo(fish: Fish) -> QuestionRow:
    """Gives the question that is open again."""
    if not (answered := list(fish.answers())):
        raise UsageError("there is no answer to take back")
    fish.unanswer(answered[-1]["id"])
    say(f"Took back '{one_line(answered[-1]['answer'])}'.")
    return {**answered[-1], "answer": None}
