"""Implements the route `topics`."""

from __future__ import annotations

from collections import Counter
from itertools import accumulate, islice
from typing import TypedDict

from ...plugin.operations import Completeness, FailureRow, Fish, Json, completeness_of, unheeded_seeds

_PROBLEMS_SHOWN = 20
_FEEDBACK = ("junk", "not-junk", "ban-feature", "approve-feature", "reset-feature", "min-approved")


class Topics(TypedDict):
    topics: list[dict[str, Json]]
    problems: list[FailureRow]
    feedback: list[tuple[str, Json]]  # No run has taken these seeds in yet.
    lighthouses: list[dict[str, Json]]
    fingerprints: list[dict[str, Json]]
    filters: list[dict[str, Json]]
    completeness: Completeness


def _records(fish: Fish, kind: str) -> list[dict[str, Json]]:
    return [row.data for row in fish.show(kind, raw=True) if isinstance(row.data, dict)]


def topics(fish: Fish) -> Topics:
    pages = fish.tally("topic-page", "topic")
    with_subtopics = Counter[str]()
    for topic, count in pages.items():
        for ancestor in accumulate(str(topic).split("/"), "{}/{}".format):
            with_subtopics[ancestor] += count
    rules = [rule["rule"] for rule in fish.stats() if rule["rule"].startswith("topics/")]
    failures = (row for rule in rules for row in fish.failures(rule))
    return {
        "topics": [
            node | {"pages": pages.get(node.get("topic"), 0), "total": with_subtopics[str(node.get("topic"))]}
            for node in _records(fish, "topic-node")
        ],
        "problems": list(islice(failures, _PROBLEMS_SHOWN)),
        "feedback": unheeded_seeds(fish, "topics/heed", *_FEEDBACK),
        "lighthouses": _records(fish, "lighthouse"),
        "fingerprints": _records(fish, "ferret-fingerprint"),
        "filters": _records(fish, "filter"),
        "completeness": completeness_of(fish, "topic-page"),
    }
