"""Builds the parts that the answers of several operations have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Generic, TypedDict, TypeVar

from ..core.completeness import Completeness
from ..core.decisions import Decision
from ..core.values import Json
from ..fish import Fish
from ..results.rows import Rows

Row = TypeVar("Row")
QUERY_SECONDS = 60  # A query that the page sends is stopped after this long.


class Count(TypedDict):
    count: int


class Page(TypedDict, Generic[Row]):
    rows: list[Row]
    next: int | None  # It is the `start` of the following page.


class TablePage(Page[dict[str, Json]]):
    columns: list[str]  # A browser would put those keys of a row first that are numbers.
    completeness: Completeness


def as_data(result: object) -> Json:
    """Returns a result as JSON has it: a dataclass becomes a dict, and rows that are read lazily become a list."""
    if is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, list | Iterator | Rows):
        return [as_data(row) for row in result]
    return result


def stored_entries(fish: Fish, key: str) -> dict[str, Json]:
    """Returns what the fish has stored of the entries under a plug-in's key in its specs, by their names."""
    return fish._stored_entries(key)


def page_of(rows: Iterable[Row], start: int, limit: int) -> Page[Row]:
    """Returns `limit` rows from `start` on. It reads one more, to tell whether a page follows."""
    taken = list(islice(rows, start, start + limit + 1))
    return {"rows": taken[:limit], "next": start + limit if len(taken) > limit else None}


def table_page(page: Page[dict[str, Json]], state: Completeness) -> TablePage:
    """Returns a page of rows with their columns, and with whether they are complete."""
    columns = list(page["rows"][0]) if page["rows"] else []
    return {**page, "columns": columns, "completeness": state}


def completeness_of(fish: Fish, *types: str) -> Completeness:
    """Tells whether these types, or else the whole fish, are complete. A type that it lacks counts as complete."""
    known = [kind for kind in types if kind in fish.types()]
    if types and not known:
        return Completeness(complete=True, reasons=[], types=[])
    return fish.completeness(known)


def unanswered_in(fish: Fish, rule: str) -> list[int]:
    """Returns the ids of a rule's questions that nobody has answered, the oldest first."""
    answered = fish._decisions(rule)
    return [question for question in fish._question_ids(rule) if question not in answered]


def unheeded_seeds(fish: Fish, observer: str, *types: str) -> list[tuple[str, Json]]:
    """Returns the type and value of each seed that an observer has not seen yet, the latest last."""
    return fish._seeds_awaiting(observer, types)


def decisions_in(fish: Fish, rule: str) -> dict[int, Decision]:
    """Returns everybody's answers to a rule's questions. The caller must show a reviewer only what is theirs."""
    return fish._decisions(rule)
