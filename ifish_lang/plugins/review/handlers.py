"""Implements the route `screening`."""

from __future__ import annotations

from itertools import islice
from typing import TypedDict

from ...plugin.operations import Completeness, Fish, Json, QuestionRow, completeness_of

_ASKING_RULE = "screen/ask"


class Screening(TypedDict):
    loaded: bool
    queue: list[QuestionRow]
    last: QuestionRow | None
    read: int
    includes: list[int]  # These are the places of the included papers among those that were read.
    tally: dict[str, Json] | None
    completeness: Completeness


def screening(fish: Fish, limit: int) -> Screening:
    answers = fish.answers_to(_ASKING_RULE)
    is_loaded = any(rule["rule"] == _ASKING_RULE and rule["state"] == "active" for rule in fish.stats())
    waiting = (row for row in fish.questions() if _ASKING_RULE in row["sources"]) if is_loaded else ()
    return {
        "loaded": is_loaded,
        "queue": list(islice(waiting, limit)),
        "last": fish.question(next(reversed(answers))) if answers else None,
        "read": len(answers),
        "includes": [place for place, answer in enumerate(answers.values(), 1) if answer == "include"],
        "tally": next((row.data for row in fish.show("screening")), None),
        "completeness": completeness_of(fish, "paper"),
    }
