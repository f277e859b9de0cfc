"""Implements the operations that tell a fish things."""

from __future__ import annotations

from ..core.infochunk import Infochunk
from ..core.values import Json
from ..fish import Fish
from ..results.shapes import AnswersRead
from .answers import Count


def unload(fish: Fish, names: list[str], retract: bool) -> list[str]:
    return fish.unload(*names, retract=retract)


def retract(fish: Fish, rule: str) -> list[str]:
    return fish.unload(rule, retract=True)


def add(fish: Fish, type: str, values: list[Json]) -> Count:
    """Adds seeds, and counts those that the fish did not have in any spelling."""
    kind = type.strip()
    before = fish._count_seeds(kind)
    fish.add(kind, *values)
    return {"count": max(fish._count_seeds(kind) - before, 0)}


def remove(fish: Fish, type: str, values: list[Json], id: int | None = None) -> Count:
    return {"count": fish.remove(type.strip(), *values, id=id)}


def answer_from(fish: Fish, rows: list[Json], by: str | None) -> AnswersRead:
    return fish.answer_from(rows, by=by)


def merge(fish: Fish, id: list[int], apart: bool = False) -> bool:
    return fish.merge(*id, apart=apart)


def like(fish: Fish, value: Json, id: int | None, undo: bool = False) -> list[Infochunk]:
    return fish.unlike(value, id=id) if undo else fish.like(value, id=id)


def dislike(fish: Fish, value: Json, id: int | None, undo: bool = False) -> list[Infochunk]:
    return fish.unlike(value, id=id) if undo else fish.dislike(value, id=id)
