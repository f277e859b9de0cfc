"""Implements the route `row`, which says of one row where each of its fields has come from."""

from typing import TypedDict, cast

from ..core.completeness import Completeness
from ..fish import Fish
from ..results.shapes import FieldChange, FindingRow
from .answers import completeness_of


class RowDetails(TypedDict):
    type: str
    row: FindingRow
    retired: bool
    winners: dict[str, str]  # For each field of an entity, it names the rule whose value is shown.
    history: list[FieldChange] | None  # Only a type with a key has one.
    completeness: Completeness


def row(fish: Fish, id: int, type: str | None) -> RowDetails:
    fact, finding, winners = fish._details(id, type)
    return {
        "type": fact.type,
        "row": cast(FindingRow, vars(finding)),
        "retired": fact.retired is not None,
        "winners": winners or {},
        "history": None if winners is None else fish.history(id=fact.chunk),
        "completeness": completeness_of(fish, fact.type),
    }
