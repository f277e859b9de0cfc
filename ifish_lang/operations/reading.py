"""Implements the operations that only read, where a method of `Fish` is not all that they need."""

from typing import TypedDict, cast

from ..core.completeness import Completeness
from ..core.errors import UsageError
from ..core.values import Json
from ..fish import Fish
from ..results.shapes import BrowsedPage, Obstacle
from .answers import completeness_of

_INDEXING_SECONDS = 0.05


class FindingsPage(BrowsedPage):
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
