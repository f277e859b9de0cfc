"""Copies a whole fish to another place, from one snapshot and in one transaction."""

from __future__ import annotations

from pathlib import Path

from ...core.errors import StoreError, UsageError
from ...core.values import batches
from . import schema
from .database import Database
from .locks import lock_on
from .places import Place, exists, remove

_ROWS_AT_ONCE = 1000
_BODIES_AT_ONCE = 8  # each may have megabytes


def copy(source: Database, home: Path, target: Place) -> None:
    is_new, lock = not exists(target), lock_on(target)
    try:
        if not lock.acquire("change"):
            raise UsageError(f"{target} is in use; name a new place for the copy")
        db = lock.database()
        if any(db.one(f"SELECT 1 FROM {table} LIMIT 1") for table in ("rule", "spec", "seed", "state")):
            raise UsageError(f"{target} already holds a fish, and was left untouched; name a new place")
        try:
            with source.snapshot(), db.transaction():
                _copy_tables(source, db)
                db.write("DELETE FROM meta WHERE name = 'home'")
                if not (isinstance(target, Path) and target.absolute().parent.resolve() == home.resolve()):
                    db.set_meta("home", str(home))
        except (StoreError, KeyboardInterrupt):
            if is_new:
                db.close()
                remove(target)
            raise
    finally:
        lock.release()


def _copy_tables(source: Database, target: Database) -> None:
    for table in schema.TABLES:
        if table != "inbox":  # its messages are for the owner of the original
            target.write(f"DELETE FROM {table}")
            at_once = _BODIES_AT_ONCE if table == "body" else _ROWS_AT_ONCE
            for batch in batches(source.stream(f"SELECT * FROM {table}", at_once=at_once), at_once):
                target.insert(table, batch)
