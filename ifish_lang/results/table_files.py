"""Writes tables as an SQLite database, without holding their rows in memory."""

from __future__ import annotations

import contextlib
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import BinaryIO

from ..core.columns import (
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    TEXT,
    TIME,
    Column,
    Table,
    distinct_names,
    kinds_in,
    quoted,
    typed,
)
from ..core.errors import UsageError
from ..core.values import Json, encode

_SQLITE_COLUMNS = 2000
_DECLARED = {BOOLEAN: "BOOLEAN", INTEGER: "INTEGER", NUMBER: "REAL", DATE: "DATE", TIME: "TIMESTAMP"}


@contextlib.contextmanager
def file_for(stream: BinaryIO) -> Iterator[Path]:
    """Yields a path in a temporary folder for a library that needs one, and then copies the file to the stream."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tables")
        yield path
        with path.open("rb") as written:
            shutil.copyfileobj(written, stream)


def write_database(tables: Sequence[Table], stream: BinaryIO) -> None:
    with file_for(stream) as path:
        _database(tables, path)


def _database(tables: Sequence[Table], path: Path) -> None:
    names = distinct_names(re.sub("^(?i:sqlite_)", "_", table.name) for table in tables)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for name, table in zip(map(quoted, names), tables, strict=True):
            if len(kinds := list(table.types.values())) > _SQLITE_COLUMNS:
                raise UsageError(
                    f"{table.name} has more than SQLite's {_SQLITE_COLUMNS:,} columns; write .parquet"
                )
            declared = zip(map(quoted, distinct_names(table.types)), kinds, strict=True)
            db.execute(
                f"CREATE TABLE {name} ({', '.join(f'{c} ' + _DECLARED.get(k, 'TEXT') for c, k in declared)})"
            )
            for batch in table.batches():
                rows = zip(*map(_cells, batch.values(), kinds), strict=True)
                db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(kinds))})", rows)


def _cells(column: Column, kind: str) -> Column:
    if kind in (BOOLEAN, INTEGER, NUMBER, DATE) or (kind == TEXT and kinds_in(column) <= {str}):
        return column
    return [_stored(typed(value, kind)) for value in column]


def _stored(value: Json) -> Json:
    return str(value) if isinstance(value, date) else encode(value) if isinstance(value, list) else value
