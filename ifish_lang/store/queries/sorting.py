"""Sorts any number of rows by their fields, in a temporary file."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...core.letters import without_accents
from ...core.values import Json, as_text, decode, encode
from .findings import Finding


def sort_key(value: Json) -> float | str | None:
    """Numbers come before texts. Those are compared without their case and accents."""
    if isinstance(value, (int, float)):
        return value if abs(value) < 2**63 else float(max(-(10**308), min(value, 10**308)))
    return None if value in (None, []) else without_accents(as_text(value))


def in_order(
    rows: Iterable[Finding], keys: Callable[[Finding], Sequence[Json]], descending: Sequence[bool]
) -> Iterator[Finding]:
    """Rows without a value come last. Equal ones keep their order."""
    columns = [f"k{number}" for number in range(len(descending))]
    order = ", ".join(
        f"{name} {'DESC' * down} NULLS LAST" for name, down in zip(columns, descending, strict=True)
    )
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as db:
        db.execute(f"CREATE TABLE row (finding, {', '.join(columns)})")
        values = ((encode(vars(row)), *map(sort_key, keys(row))) for row in rows)
        db.executemany(f"INSERT INTO row VALUES (?{', ?' * len(columns)})", values)
        for (text,) in db.execute(f"SELECT finding FROM row ORDER BY {order}, rowid"):
            yield Finding(**decode(text))
