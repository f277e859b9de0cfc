"""Runs SQL over the rows of a fish in DuckDB, which is given no access to any file."""

from __future__ import annotations

import contextlib
import math
import re
import threading
from collections.abc import Hashable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any

import duckdb

from ...core.columns import JSON, distinct_names, quoted
from ...core.errors import UsageError
from ...core.values import Json, decode
from ...store.queries.enriched import seeded_types
from ...store.queries.findings import Findings
from .copies import CopiedTable, connect, copy_for

_ONLY_READS = "`sql` only reads: the query must be, or end with, a SELECT"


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


def _tables(findings: Findings) -> list[CopiedTable]:
    tables = [CopiedTable(kind, kind) for kind in sorted(findings.known_types())]
    tables += [CopiedTable(f"{kind}_list", kind, True) for kind in seeded_types(findings)]
    names = distinct_names(table.name for table in tables)
    return [table._replace(name=name) for table, name in zip(tables, names, strict=True)]


def table_names(findings: Findings) -> list[str]:
    """Returns the tables that have had rows."""
    filled = findings.db.meta("changes", {})
    return sorted(table.name for table in _tables(findings) if table.is_list or table.type in filled)


def _is_named(table: str, text: str) -> bool:
    """Tells whether the query names a table. One with a hyphen can also be spelt with an underscore."""
    spellings = f"{re.escape(table)}|{re.escape(table.replace('-', '_'))}"
    return bool(re.search(rf"(?<![\w-])({spellings})(?![\w-])", text, re.I))


@cache
def parser() -> duckdb.DuckDBPyConnection:
    """Returns a database that only parses queries. It is kept, since opening one takes far longer than parsing."""
    return connect(threads=1)


def types_read(findings: Findings, query: str) -> list[str]:
    """Returns the types that a query reads. Where DuckDB gives its tree, a column is never taken for a type."""
    with contextlib.closing(parser().cursor()) as db, contextlib.suppress(duckdb.Error):
        [(tree,)] = db.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()
        if not tree.startswith('{"error":true') and '"TABLE_FUNCTION"' not in tree:
            query = " ".join(map(decode, re.findall(r'"table_name":("(?:[^"\\]|\\.)*")', tree)))
    return list(dict.fromkeys(table.type for table in _tables(findings) if _is_named(table.name, query)))


@contextlib.contextmanager
def _answering(
    findings: Findings,
    query: str,
    only: str | None = None,
    timeout: float | None = None,
    state: Hashable = None,
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Runs the query, and yields the connection with its result. Only the types that it names are read."""
    tables = _tables(findings)
    names = [table.name for table in tables]
    if only:
        tables = [table for table in tables if table.type == only and not table.is_list]
        query = f"FROM {quoted(tables[0].name)}"
    lists_tables = re.search(r"\b(show\s+(all\s+)?tables|information_schema|duckdb_\w+)\b", query, re.I)
    try:
        with copy_for(state) as copy:
            db = copy.db
            with findings.db.snapshot():
                for table in tables:
                    if only or lists_tables or _is_named(table.name, query):
                        copy.add(findings, table, names)
            statements = db.extract_statements(query)
            if not statements or statements[-1].type.name not in ("SELECT", "EXPLAIN", "MULTI"):
                raise UsageError(_ONLY_READS)
            copy.equals_fish = all(statement.type.name == "SELECT" for statement in statements)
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
    if isinstance(value, Decimal) and Decimal(repr(float(value))) != value:  # A float would lose digits.
        return int(value) if value == int(value) else str(value)
    if isinstance(value, (float, Decimal)):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (date, datetime, time)):
        return value.isoformat()
    return value if value is None or isinstance(value, (int, str)) else str(value)


def answer(
    findings: Findings, query: str, names: list[str], timeout: float | None, state: Hashable
) -> Iterator[dict[str, Json]]:
    """Yields the answer's rows, and puts its columns into `names`. Dates come as ISO text, as everywhere in a fish."""
    with _answering(findings, query, timeout=timeout, state=state) as result:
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
