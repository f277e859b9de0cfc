"""Gives a lesson as plain data, for the web page and other programs."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from ..core.values import Json

if TYPE_CHECKING:
    from ..authoring.teaching.lesson import Lesson

PREVIEW_ROWS = 100


class FoundValues(TypedDict):
    count: int
    values: list[Json]


class Taught(TypedDict):
    text: str
    service: str
    found: dict[str, FoundValues]
    pages: int
    notes: list[str]


def as_data(lesson: Lesson) -> Taught:
    """Returns the spec's text with the first rows of each type."""
    found = {
        kind: FoundValues(count=len(values), values=values[:PREVIEW_ROWS])
        for kind, values in lesson.found.items()
    }
    return Taught(
        text=lesson.text, service=lesson.service, found=found, pages=lesson.pages, notes=lesson.notes
    )
