"""Turns a statement that is to run for many rows into one statement, whose parameters are whole columns.

The client's work for each row is what makes PostgreSQL slow, even in a pipeline.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import orjson

from . import dialect

Rows = Sequence[Sequence[Any]]
_MOST_BYTES = 2**18  # It limits blobs, which JSON suits badly.
_NULL = type(None)
_TYPES: dict[frozenset[type], str] = {
    frozenset(): "",
    frozenset([int]): "bigint",
    frozenset([float]): "float8",
    frozenset([int, float]): "float8",
    frozenset([str]): "text",
    frozenset([bytes]): "bytea",
}


def as_one(sql: str, rows: Rows) -> tuple[str, list[str]] | None:
    """Returns one statement for all the rows, with its parameters, or None if they must go one by one."""
    columns = list(zip(*rows, strict=True))
    types = [_column_type(frozenset(map(type, column))) for column in columns]
    numbers = (column for column, kind in zip(columns, types, strict=True) if kind == "float8")
    if None in types or not all(math.isfinite(sum(filter(None, column))) for column in numbers):
        return None
    blobs = (column for column, kind in zip(columns, types, strict=True) if kind == "bytea")
    if sum(len(blob or "") for column in blobs for blob in column) > _MOST_BYTES:
        return None
    key = _updated_key(sql)  # One statement may not update a row twice.
    if key and len(set(zip(*columns[:key], strict=True))) < len(rows):
        return None
    texts = [orjson.dumps(column, default=lambda blob: f"\\x{blob.hex()}").decode() for column in columns]
    return None if any("\\u0000" in text for text in texts) else (_statement(sql, tuple(types)), texts)


@lru_cache(256)
def _column_type(classes: frozenset[type]) -> str | None:
    """Returns the SQL type for values of these classes. A member of a StrEnum counts as text."""
    return _TYPES.get(frozenset(str if issubclass(kind, str) else kind for kind in classes) - {_NULL})


def _updated_key(sql: str) -> int:
    """Returns the number of columns of an upsert's key. They come first in its rows."""
    key = re.search(r"ON CONFLICT \((.*?)\) DO UPDATE", sql)
    return key[1].count(",") + 1 if key else 0


@lru_cache(256)
def _statement(sql: str, types: Sequence[str]) -> str:
    numbers = range(1, len(types) + 1)
    elements = ", ".join(f"json_array_elements_text(${n}::json)" for n in numbers)
    source = f"ROWS FROM ({elements}) AS given ({', '.join(f'c{n}' for n in numbers)})"

    def cell(mark: re.Match[str]) -> str:
        kind = types[int(mark[1]) - 1]
        return f"given.c{mark[1]}::{kind}" if kind else "NULL"

    sql = re.sub(r"\$(\d+)", cell, dialect.statement(sql))
    if sql.startswith("INSERT"):
        return re.sub(r" VALUES \((.*?)\)", lambda cells: f" SELECT {cells[1]} FROM {source}", sql, count=1)
    return sql.replace(" WHERE ", f" {'FROM' if sql.startswith('UPDATE') else 'USING'} {source} WHERE ", 1)
