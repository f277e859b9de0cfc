"""Implements the command and the route `sql`, and what `Fish` asks of this plug-in."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Hashable
from typing import Any

from ...operations.sources import sources_of_types
from ...plugin.operations import (
    QUERY_SECONDS,
    Fish,
    Rows,
    TablePage,
    page_of,
    table_page,
    telling_if_incomplete,
    write_sheet,
)
from ...store.queries.findings import Findings
from . import duck


def sql(fish: Fish, query: str, timeout: float | None = None, state: Hashable = None) -> Rows:
    """Answers a query. With the `state` of the fish, the tables are kept for the next query in the same state."""
    columns: list[str] = []
    return Rows("query", lambda: duck.answer(Findings(fish._db), query, columns, timeout, state), columns)


def print_rows(fish: Fish, rows: Rows, arguments: Namespace) -> None:
    with telling_if_incomplete(fish.completeness(query=arguments.query)):
        write_sheet(fish, rows, arguments, "No row.")


def page_of_rows(fish: Fish, query: str, start: int, limit: int) -> TablePage:
    state = fish.completeness(query=query)
    rows = sql(fish, query, QUERY_SECONDS, (str(fish._location), fish.status()["version"]))
    return table_page(page_of(rows, start, limit), state)


def page_with_sources(fish: Fish, query: str, start: int, limit: int) -> dict[str, Any]:
    sources = sources_of_types(fish, types_read(fish, query))
    return {**page_of_rows(fish, query, start, limit), "sources": sources}


def tables(fish: Fish) -> list[str]:
    duck.parser()  # The page asks for the tables before the user types a query, which then need not wait for this.
    return duck.table_names(Findings(fish._db))


def types_read(fish: Fish, query: str) -> list[str]:
    return duck.types_read(Findings(fish._db), query)


def frame(fish: Fish, type: str) -> Any:
    """Returns a pandas DataFrame, whose type cannot be named since pandas is optional."""
    return duck.frame(Findings(fish._db), type)
