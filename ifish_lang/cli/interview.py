"""Shows a question in full, and asks the questions one after another on a terminal."""

from __future__ import annotations

import shutil
import textwrap

from ..core.errors import UsageError
from ..core.rulings import ASKING_RULE
from ..core.values import Json, as_text
from ..display.progress import say
from ..display.text import harmless, one_line
from ..fish import Fish
from ..results.shapes import QuestionRow

_UNDO = "<"
_SHORT = 300  # Characters; a longer field is a paragraph of its own.
_LONGEST = 10_000
_WIDEST = 100


def answers_in_words(question: QuestionRow) -> str:
    """Returns the answers side by side, as in `ann: include; ben: exclude (no control group)`."""
    said = []
    for answer in question["answers"]:
        name = f"{answer['by']}: " if answer["by"] else ""
        remarks = ", ".join(filter(None, (answer["final"] and "final", answer["reason"], answer["note"])))
        said.append(name + as_text(answer["value"]) + (f" ({remarks})" if remarks else ""))
    return "; ".join(said)


def _is_numbered(choices: list[Json]) -> bool:
    return not any(as_text(choice).isdigit() for choice in choices)


def show_question(question: Json) -> None:
    """Prints a question, with the fields of its subject that its text does not give, the long ones last."""
    print(f"\n#{question['id']} {harmless(question['text'])}")
    about = question["about"]
    width = min(_WIDEST, shutil.get_terminal_size().columns)
    fields = pair_fields(about) if ASKING_RULE in question["sources"] else _fields(about)
    lines = [f"{one_line(name)}: {text}" for name, text in fields.items() if text not in question["text"]]
    lines.sort(key=lambda line: len(line) > _SHORT)
    lines += [
        f"{name}: {one_line(question[name])}" for name in ("note", "answer", "reason") if question[name]
    ]
    if question["status"] == "conflict":
        lines.append(f"conflict: {one_line(answers_in_words(question), _LONGEST)}")
    for line in lines:
        if len(line) > _SHORT:
            print()
        print(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="    "))
    choices = question["choices"] or []
    for number, choice in enumerate(choices, 1):
        print(f"  {f'{number})' if _is_numbered(choices) else '-'} {one_line(choice)}")


def _fields(about: Json) -> dict[str, str]:
    return {
        name: one_line(value, _LONGEST)
        for name, value in (about.items() if isinstance(about, dict) else ())
        # A list of records is too much to take in.
        if not (isinstance(value, list) and value and isinstance(value[0], dict))
    }


def pair_fields(about: Json) -> dict[str, str]:
    """Returns the fields of two records that may be one. Those in which they differ come once for each."""
    first, second = (
        _fields({name: value for name, value in one.items() if value}) for one in about["records"]
    )
    fields = {"unsure": about["reason"]}
    for name in first | second:
        if first.get(name) == second.get(name):
            fields[name] = first[name]
        else:
            fields[f"{name} (1)"] = first.get(name, "(none)")
            fields[f"{name} (2)"] = second.get(name, "(none)")
    return fields


def _meant(typed: str, choices: list[Json]) -> Json:
    """Returns the answer that was meant. A choice may be given by its number, or by its first letters."""
    if _is_numbered(choices) and typed.isdecimal() and len(typed) < 9 and 0 < int(typed) <= len(choices):
        return choices[int(typed) - 1]
    begun = [choice for choice in choices if as_text(choice).casefold().startswith(typed.casefold())]
    return begun[0] if len(begun) == 1 and not typed.isdecimal() else typed


class Interview:
    """Asks one person. It looks again after each answer, since there may be more pressing questions by then."""

    def __init__(self, fish: Fish, by: str | None, only_conflicts: bool) -> None:
        self._fish = fish
        self._by = by
        self._only_conflicts = only_conflicts
        self._passed: set[int] = set()
        self._finals: list[int] = []  # These conflicts were ended here, and can be taken back.
        self._refused: int | None = None  # A second answer to this question may replace another terminal's.

    def hold(self) -> None:
        question = self._next()
        if question and len(question["reviewers"]) > 1 and not (self._by or self._only_conflicts):
            raise UsageError(f"say who answers, as in --by {question['reviewers'][0]}, or add --conflicts")
        if question:
            print(f"Type an answer, Enter to skip, or {_UNDO} to take the last answer back. Ctrl-D ends.")
            if question["choices"]:
                print("A reason may follow a choice after a colon.")
            show_question(question)
        while question:
            try:
                typed = input("> ").strip()
            except EOFError:
                print()
                return
            number = question["id"]
            try:
                question = self._undo() if typed == _UNDO else self._answer(question, typed)
            except UsageError as error:
                self._refused = number
                say(str(error).replace("add --reason TEXT", "type it after a colon"))
                continue
            if question:
                show_question(question)
        say("No more questions." if self._passed else "No question is open.")

    def _next(self) -> QuestionRow | None:
        rows = self._fish.questions(by=self._by, conflicts=self._only_conflicts)
        return next((row for row in rows if row["id"] not in self._passed), None)

    def _answer(self, question: QuestionRow, typed: str) -> QuestionRow | None:
        """Stores what was typed, and returns the next question."""
        choices = question["choices"] or []
        is_conflict = question["status"] == "conflict"
        has_reason = choices and ":" in typed and _meant(typed, choices) not in choices
        value, _, reason = typed.partition(":") if has_reason else (typed, "", "")
        if typed:
            self._fish.answer(
                question["id"],
                _meant(value.strip(), choices),
                by=self._by,
                reason=reason or None,
                final=self._only_conflicts,
                replace=is_conflict or self._refused == question["id"],
            )
            if self._only_conflicts:
                self._finals.append(question["id"])
        # A first maybe comes up once more, after the open questions.
        comes_again = not is_conflict and self._fish.question(question["id"])["status"] == "conflict"
        if not comes_again:
            self._passed.add(question["id"])
        return self._next()

    def _undo(self) -> QuestionRow:
        """Returns the question that is open again."""
        given = (
            self._finals if self._only_conflicts else [row["id"] for row in self._fish.answers(by=self._by)]
        )
        if not given:
            raise UsageError("there is no answer to take back")
        number = given.pop()
        before = self._fish.question(number, by=None if self._only_conflicts else self._by)
        self._fish.unanswer(number, by=self._by, final=self._only_conflicts)
        say(f"Took back '{one_line(before['answer'] or answers_in_words(before))}'.")
        self._passed.discard(number)
        return self._fish.question(number, by=self._by)
