"""Stores the answers that people have given to questions."""

from __future__ import annotations

from ...core.decisions import GivenAnswer
from ...core.values import encode
from ..db.database import Database


class Answers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, answer: GivenAnswer) -> None:
        self.remove(answer)
        self._db.write(
            "INSERT INTO answer (question, reviewer, final, value, reason, note, at, changed) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (answer.question, answer.by, int(answer.final), encode(answer.value), *answer[4:]),
        )

    def remove(self, answer: GivenAnswer) -> None:
        self._db.write(
            "DELETE FROM answer WHERE question = ? AND reviewer = ? AND final = ?",
            (answer.question, answer.by, int(answer.final)),
        )
