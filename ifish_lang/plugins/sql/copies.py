"""Copies the rows of a fish into DuckDB, and keeps the last copy for the next query."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import duckdb

from ...core.columns import JSON, TIME, VALUE, Columns, distinct_names, quoted
from ...core.values import batches, encode
from ...store.queries.enriched import own_rows
from ...store.queries.findings import Findings

_ROWS_AT_ONCE = 10_000
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={**_OFFLINE, "python_enable_replacements": False, **settings})
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return db


def _cast(cell: str, column_type: str) -> str:
    """Returns the SQL that turns a cell of JSON into a column's type."""
    if column_type.endswith("[]"):
        items = (
            f"CASE json_type({cell}) WHEN 'ARRAY' THEN {cell}::JSON[] WHEN 'NULL' THEN NULL ELSE [{cell}] END"
        )
        return (
            f"CASE WHEN {cell} IS NOT NULL THEN [{_cast('item', column_type[:-2])} FOR item IN {items}] END"
        )
    if column_type == JSON:
        return f"nullif({cell}, 'null')"
    through = "TIMESTAMPTZ::" if column_type == TIME else ""
    return f"({cell} ->> '$')::{through}{column_type}"


def selection(types: Mapping[str, str], source: str) -> str:
    """Returns the query that makes typed columns of a source whose column `json` has records."""
    pointers = ("/" + name.replace("~", "~0").replace("/", "~1").replace("'", "''") for name in types)
    paths = ", ".join(f"'{pointer}'" for pointer in pointers)
    names = zip(distinct_names(types), types.values(), strict=True)
    columns = ", ".join(
        f"{_cast(f'cells[{n}]', kind)} AS {quoted(name)}" for n, (name, kind) in enumerate(names, 1)
    )
    return f"SELECT {columns} FROM (SELECT json_extract(json, [{paths}]) AS cells FROM {source})"


class CopiedTable(NamedTuple):
    name: str
    type: str
    is_list: bool = False  # It has the user's list of seeds with its own columns, and not the type's rows.

    def texts(self, findings: Findings) -> Iterator[str]:
        return map(encode, own_rows(findings, self.type)) if self.is_list else findings.texts(self.type)


def _load(db: duckdb.DuckDBPyConnection, findings: Findings, table: CopiedTable) -> None:
    columns = Columns()
    db.execute("CREATE TEMP TABLE _records (json JSON)")
    with ThreadPoolExecutor(1) as thread:  # DuckDB takes in one batch while the next is read
        inserting = thread.submit(lambda: db)
        for texts in batches(table.texts(findings), _ROWS_AT_ONCE):
            listed = columns.add_texts(texts)
            inserting.result()
            inserting = thread.submit(
                db.execute, "INSERT INTO _records SELECT unnest(json_extract(?, '$[*]'))", [listed]
            )
        inserting.result()
    types = columns.types or dict.fromkeys(findings.types.key(table.type) or [VALUE], "VARCHAR")
    db.execute(f"CREATE TABLE {quoted(table.name)} AS {selection(types, '_records')}; DROP TABLE _records")


class Copy:
    """Holds a database that has copies of some tables of a fish."""

    def __init__(self) -> None:
        self.db = connect(temp_directory="")
        self.db.execute("SET enable_external_access = false; SET lock_configuration = true")
        self.equals_fish = True  # Nothing has been done to it that could make it differ from the fish.
        self._tables: set[CopiedTable] = set()

    def add(self, findings: Findings, table: CopiedTable, names: list[str]) -> None:
        if table in self._tables:
            return
        self.equals_fish = False
        _load(self.db, findings, table)
        if (alias := table.name.replace("-", "_")) not in names:
            self.db.execute(f"CREATE VIEW IF NOT EXISTS {quoted(alias)} AS FROM {quoted(table.name)}")
        self._tables.add(table)
        self.equals_fish = True


_kept: dict[Hashable, Copy] = {}  # It has the last copy, by the state of its fish, while no query uses it.


@contextlib.contextmanager
def copy_for(state: Hashable) -> Iterator[Copy]:
    """Lends the copy of a fish in this state. Without a state, the copy serves only once."""
    copy = _kept.pop(state, None) or Copy()
    try:
        yield copy
    finally:
        if state and copy.equals_fish:
            _kept.clear()
            _kept[state] = copy
        else:
            copy.db.close()
