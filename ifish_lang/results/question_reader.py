"""Gives `Fish` the methods that read its questions and their answers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from ..core.decisions import Decision
from ..core.errors import UsageError
from ..core.values import Json
from ..store.queries import decisions, question_rows
from ..store.queries.questions import ids_of
from .base_reader import LARGEST_ID, BaseReader
from .shapes import (
    QuestionRow,
)


class QuestionReader(BaseReader):
    def questions(
        self, all: bool = False, *, by: str | None = None, answered: bool = False, conflicts: bool = False
    ) -> Iterator[QuestionRow]:
        """Yields the open questions, most interesting first. With `all`, it yields the answered ones too.

        With `by`, they are those of one reviewer, in that person's own order.
        """
        if conflicts:
            return cast(Iterator[QuestionRow], question_rows.conflicts(self._db))
        if answered:
            return self.answers(by=by)
        return cast(Iterator[QuestionRow], question_rows.listed(self._db, all, by))

    def question(self, id: int, *, by: str | None = None) -> QuestionRow:
        """Returns one row of `questions`, open or answered."""
        if row := question_rows.with_id(self._db, min(max(id, 0), LARGEST_ID), by):
            return cast(QuestionRow, row)
        raise UsageError(f"this fish has no question #{id}")

    def answers(self, *, by: str | None = None) -> Iterator[QuestionRow]:
        """Yields the questions that one reviewer has answered, or else all have, the first answered first."""
        return cast(Iterator[QuestionRow], question_rows.answered(self._db, by))

    def answers_to(self, rule: str) -> dict[int, Json]:
        """Returns the answer to each of a rule's decided questions by the question's id, in the order of `answers`."""
        found = self._decisions(rule).items()
        return {question: decision.value for question, decision in found if decision.status == "decided"}

    def _question_ids(self, rule: str) -> list[int]:
        return ids_of(self._db, rule)

    def _decisions(self, rule: str) -> dict[int, Decision]:
        return decisions.answered(self._db, rule)
