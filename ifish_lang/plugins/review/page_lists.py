"""Implements the routes `screened` and `pairs`, which the Screening view reads only when it shows them."""

from __future__ import annotations

from ...plugin.formats import as_text
from ...plugin.operations import Fish, Page, QuestionRow, page_of

_ASKING_RULE = "screen/ask"
_PAIR_RULE = "duplicates/ask"


def _fits(row: QuestionRow, words: list[str]) -> bool:
    paper = row["about"] if isinstance(row["about"], dict) else {}
    parts = (row["text"], row["answer"], row["reason"], row["note"], paper.get("authors"), paper.get("year"))
    text = " ".join(as_text(part) for part in parts if part).casefold()
    return all(word in text for word in words)


def screened(
    fish: Fish, start: int, limit: int, by: str | None = None, search: str | None = None
) -> Page[QuestionRow]:
    """Returns the latest answers first, and then the pairs, which belong to no reviewer."""
    papers = [row for row in fish.answers(by=by) if _ASKING_RULE in row["sources"]]
    decided_pairs = [fish.question(question) for question in fish.answers_to(_PAIR_RULE)]
    words = (search or "").casefold().split()
    rows = (row for row in (*reversed(papers), *reversed(decided_pairs)) if _fits(row, words))
    return page_of(rows, start, limit)


def pairs(fish: Fish, start: int, limit: int) -> Page[QuestionRow]:
    rows = (row for row in fish.questions() if _PAIR_RULE in row["sources"] and row["status"] == "open")
    return page_of(rows, start, limit)
