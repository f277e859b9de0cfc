"""Sorts rows: numbers go before texts, rows without a value go last, and equal ones stay as they came."""

from __future__ import annotations

import contextlib
import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Mapping

from ...core.letters import without_accents
from ...core.values import Json, as_text
from .findings import Finding
from .row_query import RowQuery


def sort_key(value: Json) -> float | str | None:
    """Returns what a value is sorted by. Texts are compared without their case and accents."""
    if isinstance(value, str):
        return without_accents(value)
    if isinstance(value, (int, float)):
        return value if abs(value) < 2**63 else float(max(-(10**308), min(value, 10**308)))
    return None if value in (None, []) else without_accents(as_text(value))


def keys_in_order(values: Mapping[int, Json], is_descending: bool) -> list[int]:
    """Returns the keys in the order of their values, which are in memory already."""
    by: dict[int, Json] = {key: sort_key(value) for key, value in values.items()}
    numbers = [key for key, value in by.items() if isinstance(value, (int, float))]
    texts = [key for key, value in by.items() if isinstance(value, str)]
    for part in numbers, texts:
        part.sort(key=by.__getitem__, reverse=is_descending)
    filled = texts + numbers if is_descending else numbers + texts
    return filled + [key for key, value in by.items() if value is None]


def in_order(rows: Iterable[Finding], query: RowQuery) -> Iterator[Finding]:
    """Sorts any number of rows, in a temporary file."""
    columns = [f"k{number}" for number in range(len(query.orders))]
    order = ", ".join(
        f"{name} {'DESC' if by.is_descending else 'ASC'} NULLS LAST"
        for name, by in zip(columns, query.orders, strict=True)
    )
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as db:
        db.execute(f"CREATE TABLE row (finding, {', '.join(columns)})")
        values = (
            (pickle.dumps([*vars(row).values()]), *map(sort_key, query.sort_values(row))) for row in rows
        )
        db.executemany(f"INSERT INTO row VALUES (?{', ?' * len(columns)})", values)
        for (fields,) in db.execute(f"SELECT finding FROM row ORDER BY {order}, rowid"):
            yield Finding(*pickle.loads(fields))
