"""Implements the operations that only read, where a method of `Fish` is not all that they need."""

from typing import NotRequired, TypedDict, cast

from ..core.completeness import Completeness
from ..core.errors import UsageError
from ..core.values import Json
from ..display.changes import change_as_json
from ..display.differences import word_differences
from ..fish import Fish
from ..results.rows import Rows
from ..results.shapes import BrowsedPage, FindingRow, Obstacle
from .answers import Page, TablePage, completeness_of, page_of, table_page

_INDEXING_SECONDS = 0.05


class FindingsPage(BrowsedPage):
    completeness: Completeness


class ChangeRow(FindingRow):
    change: str
    type: str
    time: str
    before: NotRequired[dict[str, Json]]
    lines: NotRequired[Json]
    differences: NotRequired[dict[str, list[tuple[str, str]]]]


class ChangesPage(Page[ChangeRow]):
    completeness: Completeness


class RecordCounts(TypedDict):
    source: str
    read: int
    refused: int
    duplicates: int
    kept: int


class StoredResponse(TypedDict):
    id: int | None
    method: str
    url: str
    status: int
    headers: Json
    fetched: float
    checked: float
    body: bool


def counts(fish: Fish) -> dict[str, int]:
    return fish.counts(subtypes=True)


def checked_filters(filters: list[Json]) -> list[list[str]]:
    """Returns the conditions of a request, if each is a field, a test and a value."""
    if not all(isinstance(each, list) and list(map(type, each)) == [str, str, str] for each in filters):
        raise UsageError("each of the `filters` is a list of three texts: a field, a test and a value")
    return filters


def findings(
    fish: Fish,
    type: str,
    sort: str | None,
    search: str,
    filters: list[Json],
    field: str | None,
    text: str,
    start: int,
    limit: int,
) -> FindingsPage:
    state = completeness_of(fish, type)
    where = {field: text} if field else None
    order = sort or "-interest"
    page = fish.browse(type, order, search, start, limit, _INDEXING_SECONDS, where, checked_filters(filters))
    return {**page, "completeness": state}


def table(fish: Fish, type: str, types: list[str]) -> Rows:
    return fish.table(type, *types)


def page_of_table(fish: Fish, type: str, types: list[str], start: int, limit: int) -> TablePage:
    state = completeness_of(fish, *types)
    rows = list(fish.table(type, *types, start=start, limit=limit + 1))
    following = start + limit if len(rows) > limit else None
    return table_page({"rows": rows[:limit], "next": following}, state)


def page_of_changes(fish: Fish, type: str | None, since: str | None, start: int, limit: int) -> ChangesPage:
    state = completeness_of(fish, type) if type else completeness_of(fish)
    rows = (cast(ChangeRow, change_as_json(change)) for change in fish.changes(type, since))
    page = page_of(rows, start, limit)
    for row in page["rows"]:
        before = dict(row.get("before", {}))
        if "lines" in row:  # The lines already show how a page's text differs.
            before.pop("text", None)
        if before:
            row["differences"] = {
                name: word_differences(old, row["data"].get(name)) for name, old in before.items()
            }
    return {**page, "completeness": state}


def why_not(fish: Fish, type: str, value: Json, row: int | None, id: int | None = None) -> list[Obstacle]:
    if row is None and (value is None) == (id is None):
        raise UsageError("give either a VALUE or --id N")
    return fish.why_not(type, value, id=id, row=row)


def record_counts(fish: Fish, type: str) -> list[RecordCounts]:
    return cast(list[RecordCounts], list(fish.records(type, summary=True)))


def response(fish: Fish, id: int) -> StoredResponse:
    stored = fish.response(id)
    return {
        "id": stored.id,
        "method": stored.method,
        "url": stored.url,
        "status": stored.status,
        "headers": stored.headers,
        "fetched": stored.fetched,
        "checked": stored.checked,
        "body": stored.stored_body,
    }
