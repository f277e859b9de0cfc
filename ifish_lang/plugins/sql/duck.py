"""SQL over the rows of a fish, by DuckDB, which is given no access to any file."""

from __future__ import annotations

import contextlib
import math
import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

import duckdb

from ...core.columns import JSON, TIME, VALUE, Columns, distinct_names, quoted
from ...core.errors import UsageError
from ...core.values import Json, batches, decode, encode
from ...store.queries.enriched import own_rows, seeded_types
from ...store.queries.findings import Findings

_ROWS_AT_ONCE = 10_000
_ONLY_READS = "`sql` only reads: the query must be, or end with, a SELECT"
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


class _Table(NamedTuple):
    name: str
    type: str
    is_list: bool = False  # It has the user's list of seeds with its own columns, and not the type's rows.

    def texts(self, findings: Findings) -> Iterator[str]:
        return map(encode, own_rows(findings, self.type)) if self.is_list else findings.texts(self.type)


def _load(db: duckdb.DuckDBPyConnection, findings: Findings, table: _Table) -> None:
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


@contextlib.contextmanager
def _interrupted_after(db: duckdb.DuckDBPyConnection, seconds: float | None) -> Iterator[None]:
    timer = threading.Timer(seconds or 0, db.interrupt)
    timer.daemon = True
    if seconds:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _tables(findings: Findings) -> list[_Table]:
    tables = [_Table(kind, kind) for kind in sorted(findings.known_types())]
    tables += [_Table(f"{kind}_list", kind, True) for kind in seeded_types(findings)]
    names = distinct_names(table.name for table in tables)
    return [table._replace(name=name) for table, name in zip(tables, names, strict=True)]


def table_names(findings: Findings) -> list[str]:
    """Returns the tables that have had rows."""
    filled = findings.db.meta("changes", {})
    return sorted(table.name for table in _tables(findings) if table.is_list or table.type in filled)


def _is_named(table: str, text: str) -> bool:
    """One with a hyphen can also be spelt with an underscore."""
    spellings = f"{re.escape(table)}|{re.escape(table.replace('-', '_'))}"
    return bool(re.search(rf"(?<![\w-])({spellings})(?![\w-])", text, re.I))


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    """Returns a database that only parses queries. It is kept, since opening one takes far longer than parsing."""
    return connect(threads=1)


def types_read(findings: Findings, query: str) -> list[str]:
    """Where DuckDB can give the query's tree, a column with the name of a type is not taken for that type."""
    with contextlib.closing(_parser().cursor()) as db, contextlib.suppress(duckdb.Error):
        [(tree,)] = db.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()
        if not tree.startswith('{"error":true') and '"TABLE_FUNCTION"' not in tree:
            query = " ".join(map(decode, re.findall(r'"table_name":("(?:[^"\\]|\\.)*")', tree)))
    return list(dict.fromkeys(table.type for table in _tables(findings) if _is_named(table.name, query)))


@contextlib.contextmanager
def _answering(
    findings: Findings, query: str, only: str | None = None, timeout: float | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Runs the query, and yields the connection with its result. Only the types that it names are read."""
    tables = _tables(findings)
    names = [table.name for table in tables]
    if only:
        tables = [table for table in tables if table.type == only and not table.is_list]
        query = f"FROM {quoted(tables[0].name)}"
    lists_tables = re.search(r"\b(show\s+(all\s+)?tables|information_schema|duckdb_\w+)\b", query, re.I)
    try:
        with contextlib.closing(connect(temp_directory="")) as db:
            with findings.db.snapshot():
                for table in tables:
                    alias = table.name.replace("-", "_")
                    if only or lists_tables or _is_named(table.name, query):
                        _load(db, findings, table)
                        if alias not in names:
                            db.execute(
                                f"CREATE VIEW IF NOT EXISTS {quoted(alias)} AS FROM {quoted(table.name)}"
                            )
            db.execute("SET enable_external_access = false; SET lock_configuration = true")
            statements = db.extract_statements(query)
            if not statements or statements[-1].type.name not in ("SELECT", "EXPLAIN", "MULTI"):
                raise UsageError(_ONLY_READS)
            with _interrupted_after(db, timeout):
                for statement in statements[:-1]:
                    db.execute(statement)
                if statements[-1].type.name == "MULTI":  # A PIVOT has this type, but so do some changes.
                    db.execute("BEGIN TRANSACTION READ ONLY")
                db.execute(statements[-1])
                yield db
    except duckdb.InterruptException:
        raise UsageError(
            f"the query was stopped after {timeout:g} s; `ifish sql` has no such limit"
        ) from None
    except duckdb.Error as error:
        if isinstance(error, duckdb.TransactionException) and "read-only" in str(error):
            raise UsageError(_ONLY_READS) from None
        there = f"\nThe tables are: {', '.join(names)}" if "Table with name" in str(error) else ""
        lists = [table.name for table in tables if table.is_list and _is_named(table.type, query)]
        if lists and isinstance(error, duckdb.BinderException) and "column" in str(error):
            there = f"\nThe columns of your own list are in the table {lists[0]}"
        if near := re.search(r'syntax error at or near "(\w+)"', str(error)):
            there = (
                f'\nIf you mean the table, write it in double quotes: "{near[1]}"' if near[1] in names else ""
            )
        raise UsageError(
            re.sub(r'\nDid you mean "(pg_|sqlite_|duckdb_|pragma_).*', "", str(error)) + there
        ) from None


def _plain(value: Any) -> Json:
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (float, Decimal)):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (date, datetime, time)):
        return value.isoformat()
    return value if value is None or isinstance(value, (int, str)) else str(value)


def answer(
    findings: Findings, query: str, names: list[str], timeout: float | None
) -> Iterator[dict[str, Json]]:
    """Dates come as ISO text, as they are everywhere in a fish. It puts the columns into `names`."""
    with _answering(findings, query, timeout=timeout) as result:
        names[:] = distinct_names(column[0] for column in result.description)
        is_json = [str(column[1]) == JSON for column in result.description]
        while rows := result.fetchmany(1000):
            for row in rows:
                cells = zip(names, row, is_json, strict=True)
                yield {
                    name: decode(cell) if nested and cell else _plain(cell) for name, cell, nested in cells
                }


def frame(findings: Findings, type_name: str) -> Any:
    with _answering(findings, "", only=type_name) as result:
        return result.df()
