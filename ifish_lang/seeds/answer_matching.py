"""Finds the questions that the answers of another fish are meant for, and has them stored."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from ..core.decisions import is_same_name, note_on_difference
from ..core.values import Json, as_text
from ..store.db.database import Database
from ..store.queries import decisions, question_rows
from ..store.tables.catalog import Catalog
from .answer_files import AnswerRow

_Clue = tuple[str, str]  # It is a field with its value.
# It matches the start of https://doi.org/10.5555/a or PMID: 17.
_BEFORE_KEY = re.compile(r"^(?:https?://[^/]+/|[a-z]+: *)")


def _letters(value: Json) -> str:
    return re.sub(r"[\W_]+", "", as_text(value).casefold())


class QuestionIndex:
    """Knows each live question by its records, by the keys of what it is about, and by its text."""

    def __init__(self, db: Database) -> None:
        self._key = {field for key in Catalog(db).types().keys.values() for field in key}
        self._questions: dict[_Clue, list[Json]] = defaultdict(list)
        for question in question_rows.listed(db, True, None):
            marks = [("", mark) for mark in question["records"].split()]
            for clue in (*marks, *self._keys_of(question["about"]), ("text", _letters(question["text"]))):
                self._questions[clue].append(question)

    def _keys_of(self, about: Json) -> list[_Clue]:
        fields = about if isinstance(about, Mapping) else {}
        return [(name, as_text(fields[name]).strip().casefold()) for name in self._key if fields.get(name)]

    def _having(self, clues: Iterable[_Clue], row: AnswerRow) -> dict[int, Json]:
        return {
            question["id"]: question
            for clue in clues
            for question in self._questions.get(clue, ())
            if _letters(question["stage"] or "") == _letters(row.stage or "")
            and (not row.rules or {*row.rules} & {*question["sources"]})
        }

    def meant_by(self, row: AnswerRow) -> list[int]:
        """Returns the questions of the row's very records, or else the only one that has its key or its text."""
        if found := self._having((("", mark) for mark in row.marks), row):
            return list(found)
        keys = self._keys_of(row.about)
        bare_keys = [(name, _BEFORE_KEY.sub("", value).rstrip("/")) for name, value in keys]
        by_key = self._having(keys, row) or self._having(bare_keys, row)
        by_text = self._having([("text", _letters(row.text))] if row.text else [], row)
        fitting = [number for number, question in by_text.items() if not self._differ(row, question["about"])]
        for candidates in (list(by_key.keys() & by_text.keys()), list(by_key), fitting):
            if candidates:
                return candidates if len(candidates) == 1 else []
        return []

    def _differ(self, row: AnswerRow, about: Json) -> bool:
        """Tells whether a key or a whole number, such as a year, shows that equal texts are about two things."""
        fields = about if isinstance(about, dict) else {}
        telling = (name for name, value in fields.items() if name in self._key or type(value) is int)
        return any(
            _letters(row.about[name]) != _letters(fields[name]) for name in telling if row.about.get(name)
        )


class AnswerImport:
    """Stores the answers of one file. `send` gives a request to the owner, and then runs the rules with `at-once`."""

    def __init__(self, db: Database, send: Callable[[Json], Json]) -> None:
        self._db = db
        self._send = send
        self.stored = 0
        self.unchanged = 0
        self.replaced: list[str] = []
        self.unmatched: list[str] = []
        self.refused: list[str] = []

    def store(self, rows: Iterable[AnswerRow], by: str | None) -> None:
        waiting = []
        for row in rows:
            if by and row.by and not row.final and not is_same_name(by.strip(), row.by):
                self.refused.append(f"{row.label}: it is by {row.by}, and not by {by}; leave out --by")
            else:
                waiting.append(row._replace(by=row.by or by))
        self._send({"do": "catch-up"})
        while waiting:  # Answers may bring the questions of a later stage, for which other rows wait.
            before = self.stored
            waiting = self._store_matched(waiting)
            if self.stored == before:
                break
        self.unmatched = [row.label for row in waiting]

    def _store_matched(self, rows: Sequence[AnswerRow]) -> list[AnswerRow]:
        """Stores the answers whose questions are here, and returns the others."""
        index = QuestionIndex(self._db)
        unmatched = []
        gathered: dict[tuple[bool, int, str], list[AnswerRow]] = defaultdict(list)
        for row in rows:
            questions = index.meant_by(row)
            for question in questions:
                gathered[row.final, question, (row.by or "").casefold()].append(row)
            if not questions:
                unmatched.append(row)
        finals_last = sorted(gathered, key=lambda key: key[0])
        chosen = [(key[1], one) for key in finals_last if (one := self._one_of(key[1], gathered[key]))]
        replacements = [self._replacement(*each) for each in chosen]
        outcomes = self._send({"do": "answer-all", "replies": [_reply(*each) for each in chosen]})
        for (_, row), outcome, replacement in zip(chosen, outcomes, replacements, strict=True):
            if isinstance(outcome, str):
                self.refused.append(f"{row.label}: {outcome}")
            elif outcome and replacement:
                self.replaced.append(replacement)
        self.stored += outcomes.count(True)
        self.unchanged += outcomes.count(False)
        return unmatched

    def _replacement(self, question: int, row: AnswerRow) -> str | None:
        """Says which other answer the row would replace, since a file may be older than a correction."""
        decision = decisions.decision_of(self._db, question)
        finals = [answer for answer in decision.answers if answer.final]
        for earlier in finals if row.final else decision.all_of(decision.terms.name_of(row.by)):
            if _letters(earlier.value) != _letters(row.value):
                whose = "the final answer" if row.final else f"the answer by {earlier.by}"
                return f"{row.label}: {whose} to #{question} was {as_text(earlier.value)}, and is {as_text(row.value)}"
        return None

    def _one_of(self, question: int, rows: Collection[AnswerRow]) -> AnswerRow | None:
        """Returns one person's answer. If rows that are one question here differ, it is one that decides nothing."""
        first = next(iter(rows))
        values = {_letters(row.value): as_text(row.value) for row in rows}
        if len(values) == 1:
            return first
        both = " and ".join(values.values())
        unsure = decisions.decision_of(self._db, question).terms.unsure
        if unsure and not first.final:
            notes = [note_on_difference(values.values()), *(row.note for row in rows if row.note)]
            return first._replace(value=unsure[0], note=" ".join(notes))
        self.refused.append(f"{first.label}: the file answers question #{question} with {both}; keep one row")
        return None


def _reply(question: int, row: AnswerRow) -> Json:
    return {
        "id": question,
        "value": row.value,
        "by": row.by,
        "reason": row.reason,
        "note": row.note,
        "final": row.final,
        # A row without a name may be another person's, and must not overwrite an answer.
        "replace": bool(row.by),
    }
