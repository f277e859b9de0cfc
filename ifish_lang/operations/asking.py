"""Implements the operations that ask a fish for one type."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict, cast

from ..core.completeness import Completeness
from ..core.values import Json
from ..fish import Fish
from ..results.shapes import FindingRow, Obstacle
from ..results.text_files import finding_as_json
from ..store.queries.plans import Plan


class Got(TypedDict):
    rows: list[FindingRow]
    completeness: Completeness
    reasons: list[Obstacle]  # If there are no rows, they say why.


def get(fish: Fish, type: str, given: Mapping[str, Json], first: bool = False) -> Got:
    answer = fish.ask(type, given, first=first)
    return {
        "rows": [cast(FindingRow, finding_as_json(row)) for row in answer.rows],
        "completeness": answer.completeness,
        "reasons": [cast(Obstacle, reason._asdict()) for reason in answer.reasons],
    }


def plan(fish: Fish, type: str, given: Mapping[str, Json], first: bool = False) -> Plan:
    return fish.plan(seeds=given, want=type, first=first, only_seeds=True)
