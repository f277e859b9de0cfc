"""Implements the routes of the view Changes."""

from typing import NotRequired, TypedDict, cast

from ..core.completeness import Completeness
from ..core.values import Json
from ..display.changes import change_as_json
from ..display.differences import word_differences
from ..fish import Fish
from ..results.shapes import FindingRow
from ..store.queries.changes import changes, totals
from .answers import Page, completeness_of, page_of

_REFRESHES_LISTED = 20


class ChangeRow(FindingRow):
    change: str
    type: str
    time: str
    before: NotRequired[dict[str, Json]]
    lines: NotRequired[Json]
    differences: NotRequired[dict[str, list[tuple[str, str]]]]


class ChangesPage(Page[ChangeRow]):
    completeness: Completeness


class Totals(TypedDict):
    new: int
    changed: int
    gone: int


class Refresh(TypedDict):
    since: float
    until: float | None
    is_refresh: bool  # Otherwise it is a run that has changed something.
    has_failures: bool


def page_of_changes(
    fish: Fish, type: str | None, since: str | None, until: str | None, start: int, limit: int
) -> ChangesPage:
    state = completeness_of(fish, type) if type else completeness_of(fish)
    found = changes(*fish._scope_of_changes(type, since, until))
    page = page_of((cast(ChangeRow, change_as_json(change)) for change in found), start, limit)
    for row in page["rows"]:
        before = dict(row.get("before", {}))
        if "lines" in row:  # The lines already show how a page's text differs.
            before.pop("text", None)
        if before:
            row["differences"] = {
                name: word_differences(old, row["data"].get(name)) for name, old in before.items()
            }
    return {**page, "completeness": state}


def change_totals(fish: Fish, type: str | None, since: str | None, until: str | None) -> Totals:
    summed = totals(*fish._scope_of_changes(type, since, until))
    return {"new": summed["new"], "changed": summed["changed"], "gone": summed["gone"]}


def refreshes(fish: Fish) -> list[Refresh]:
    return [
        {
            "since": span.since,
            "until": span.until if span.is_past else None,
            "is_refresh": is_refresh,
            "has_failures": has_failures,
        }
        for span, is_refresh, has_failures in fish._past_rounds(_REFRESHES_LISTED)
    ]
