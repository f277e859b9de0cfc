"""Copies a whole fish to another place, from one snapshot and in one transaction."""

from __future__ import annotations

import contextlib
from pathlib import Path

from ...core.errors import StoreError, UsageError
from ...core.files import PRIVATE, replacing
from ...core.values import batches
from . import schema
from .database import Database
from .locks import lock_on
from .places import Place, exists, remove
from .sqlite import Sqlite, mode_of

_ROWS_AT_ONCE = 1000
_BODIES_AT_ONCE = 8  # Each may have megabytes.


def copy(source: Database, home: Path, target: Place) -> None:
    is_new = not exists(target)
    is_at_home = isinstance(target, Path) and target.absolute().parent.resolve() == home.resolve()
    other_home = None if is_at_home else home
    lock = lock_on(target)
    try:
        if not lock.acquire("change"):
            raise UsageError(f"{target} is in use; name a new place for the copy")
        if isinstance(target, Path) and is_new:
            _copy_to_new_file(source, target, other_home)
            return
        db = lock.database()
        if any(db.one(f"SELECT 1 FROM {table} LIMIT 1") for table in ("rule", "spec", "seed", "state")):
            raise UsageError(f"{target} already holds a fish, and was left untouched; name a new place")
        if isinstance(target, Path):
            target.chmod(_mode(source))
        try:
            _fill(source, db, other_home)
        except (StoreError, KeyboardInterrupt):
            if is_new:
                db.close()
                remove(target)
            raise
    finally:
        lock.release()


def _mode(source: Database) -> int:
    return mode_of(source.path) if isinstance(source, Sqlite) else PRIVATE


def _copy_to_new_file(source: Database, target: Path, other_home: Path | None) -> None:
    # The log of a fish that was deleted would be taken for that of the copy.
    _remove_log(target)
    with replacing(target, mode=_mode(source)) as draft:
        try:
            with contextlib.closing(Sqlite(draft)) as db:
                _fill(source, db, other_home)
                db.all("PRAGMA wal_checkpoint(TRUNCATE)")  # Closing would do it too, but hide a full disk.
        except StoreError as error:
            raise StoreError(str(error).replace(str(draft), str(target))) from None
        finally:
            _remove_log(draft)


def _remove_log(fish: Path) -> None:
    for ending in ("wal", "shm"):
        Path(f"{fish.resolve()}-{ending}").unlink(missing_ok=True)


def _fill(source: Database, target: Database, other_home: Path | None) -> None:
    with source.snapshot(), target.transaction():
        _copy_tables(source, target)
        target.write("DELETE FROM meta WHERE name = 'home'")
        if other_home:
            target.set_meta("home", str(other_home))


def _copy_tables(source: Database, target: Database) -> None:
    for table in schema.TABLES:
        if table != "inbox":  # Its messages are for the owner of the original.
            target.write(f"DELETE FROM {table}")
            at_once = _BODIES_AT_ONCE if table == "body" else _ROWS_AT_ONCE
            for batch in batches(source.stream(f"SELECT * FROM {table}", at_once=at_once), at_once):
                target.insert(table, batch)
