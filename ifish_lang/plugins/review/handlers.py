"""Implements the route `screening`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypedDict

from ...plugin.operations import (
    Completeness,
    Decision,
    Fish,
    Json,
    QuestionRow,
    completeness_of,
    decisions_in,
    stored_entries,
    unanswered_in,
)
from .screen.terms import ASKING_RULE, INCLUDE, PAIR_RULE


class Screening(TypedDict):
    loaded: bool
    reviewers: list[str]
    full_text: bool
    queue: list[QuestionRow]
    conflicts: list[QuestionRow]
    pairs: list[QuestionRow]  # Each asks whether two records are one paper.
    unsure: int  # So many pairs wait in all.
    past: list[QuestionRow]  # The latest comes first.
    last: QuestionRow | None
    read: int
    includes: list[int]  # These are the places of the included papers among those that were read.
    reasons: list[str]  # The commonest comes first.
    listed_reasons: list[str]  # These are those of the var `reasons`.
    tally: dict[str, Json] | None
    completeness: Completeness


def _answers_of(decisions: Mapping[int, Decision], by: str | None) -> dict[int, tuple[Json, str | None]]:
    """Returns the values and reasons that a reviewer gave, in their order, or without a name those decided on."""
    if not by:
        return {
            question: (each.value, each.reason)
            for question, each in decisions.items()
            if each.status != "open"
        }
    own = {
        question: found
        for question, each in decisions.items()
        if (found := each.answer_of(each.terms.name_of(by)))
    }
    in_order = sorted(own, key=lambda question: own[question].at)
    return {question: (own[question].value, own[question].reason) for question in in_order}


def _listed_reasons(fish: Fish) -> list[str]:
    written = stored_entries(fish, "vars").get("reasons") or ""
    parts = written if isinstance(written, list) else str(written).split(";" if ";" in str(written) else ",")
    return [reason for part in parts if (reason := str(part).strip())]


def screening(fish: Fish, limit: int, by: str | None = None, stage: str | None = None) -> Screening:
    def first_of(rows: Iterable[QuestionRow]) -> list[QuestionRow]:
        return list(islice((row for row in rows if ASKING_RULE in row["sources"]), limit))

    decisions = decisions_in(fish, ASKING_RULE)
    answers = _answers_of(
        {question: each for question, each in decisions.items() if each.terms.stage == stage}, by
    )
    is_loaded = any(rule["rule"] == ASKING_RULE and rule["state"] == "active" for rule in fish.stats())
    waiting = (row for row in fish.questions(by=by) if row["stage"] == stage and row["status"] == "open")
    in_conflict = (question for question, each in decisions.items() if each.status == "conflict")
    past = first_of(fish.question(question, by=by) for question in reversed(answers))
    reasons = Counter(reason for _, reason in answers.values() if reason)
    unsure = unanswered_in(fish, PAIR_RULE)
    tally = next((row.data for row in fish.show("screening")), None)
    return {
        "loaded": is_loaded,
        "reviewers": (tally or {}).get("reviewers", []),
        "full_text": (tally or {}).get("full_text", False),
        "queue": first_of(waiting) if is_loaded else [],
        "conflicts": first_of(map(fish.question, in_conflict)),
        "pairs": list(map(fish.question, unsure[:limit])),
        "unsure": len(unsure),
        "past": past,
        "last": past[0] if past else None,
        "read": len(answers),
        "includes": [place for place, (value, _) in enumerate(answers.values(), 1) if value == INCLUDE],
        "reasons": [reason for reason, _ in reasons.most_common()],
        "listed_reasons": _listed_reasons(fish),
        "tally": tally,
        "completeness": completeness_of(fish, "paper"),
    }
