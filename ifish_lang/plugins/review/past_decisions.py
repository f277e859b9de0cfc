"""Implements the route `screened`, which lists past decisions."""

from __future__ import annotations

from ...plugin.formats import as_text
from ...plugin.operations import Fish, Page, QuestionRow, page_of
from .screen.terms import ASKING_RULE, PAIR_RULE


def _fits(row: QuestionRow, words: list[str]) -> bool:
    paper = row["about"] if isinstance(row["about"], dict) else {}
    parts = (row["text"], row["answer"], row["reason"], row["note"], paper.get("authors"), paper.get("year"))
    text = " ".join(as_text(part) for part in parts if part).casefold()
    return all(word in text for word in words)


def screened(
    fish: Fish, start: int, limit: int, by: str | None = None, search: str | None = None
) -> Page[QuestionRow]:
    """Returns the latest answers first, and then the pairs, which belong to no reviewer."""
    papers = [row for row in fish.answers(by=by) if ASKING_RULE in row["sources"]]
    decided_pairs = [fish.question(question) for question in fish.answers_to(PAIR_RULE)]
    words = (search or "").casefold().split()
    rows = (row for row in (*reversed(papers), *reversed(decided_pairs)) if _fits(row, words))
    return page_of(rows, start, limit)
