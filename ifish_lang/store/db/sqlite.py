"""Connects to a fish's SQLite file. It opens and migrates the file, runs transactions, and explains errors."""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from ...core.errors import StoreError
from ...core.files import PRIVATE
from . import schema
from .checkpoints import Checkpoints
from .database import LOCK_PATIENCE, Database, Row, marks

_ROWS_AT_ONCE = 50
_ROWS_PER_CHECKPOINT = 5000
_ROWS_PER_FIT = 20_000
_LEAST_CACHE_KB = 10_000
_MOST_CACHE_KB = 70_000
_CACHED_SHARE = 1 / 6  # So much of the file is kept in the cache.


def is_protected(path: Path) -> bool:
    return path.is_file() and not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


def is_fish(path: Path) -> bool:
    """Tells whether the file is a fish. This process must not have it open, since closing it lifts SQLite's locks."""
    with path.open("rb") as stream:
        header = stream.read(72)
    return header.startswith(b"SQLite format 3") and header[68:] == schema.APPLICATION_ID.to_bytes(4)


def mode_of(path: Path) -> int:
    """Gives the permissions for a file that belongs to this fish, which may not exist yet."""
    try:
        return path.stat().st_mode & 0o666 | PRIVATE
    except OSError:
        return PRIVATE


def _create_private(path: Path) -> None:
    """Creates the file for its user alone, as its side files will then be. It leaves any error to SQLite."""
    with contextlib.suppress(OSError):
        Path(os.path.realpath(path)).touch(PRIVATE, exist_ok=False)


def _unprotect_side_files(path: Path) -> None:
    """Makes the side files writable that a reader made while the fish was write-protected."""
    for side in (Path(f"{path.resolve()}-{ending}") for ending in ("shm", "wal")):
        with contextlib.suppress(OSError):
            if not os.access(side, os.W_OK):
                side.chmod(path.stat().st_mode)


def _in_groups(rows: Sequence[Sequence[object]]) -> tuple[str, list[Row]]:
    """Returns a query that gives many rows at once, and its parameters for each group of rows.

    A value that all rows have in a column is bound once, since binding takes much of the time of an insert.
    """
    first, *others = zip(*rows, strict=True)
    constants = []
    varying = [first]
    selected = ["column1"]
    for column in others:
        if column[0] == column[-1] and column.count(column[0]) == len(column):
            constants.append(column[0])
            selected.append("?")
        else:
            varying.append(column)
            selected.append(f"column{len(varying)}")
    values = list(chain.from_iterable(zip(*varying, strict=True)))
    size = _ROWS_AT_ONCE * len(varying)
    groups = [(*constants, *values[start : start + size]) for start in range(0, len(values), size)]
    placeholders = ",".join([f"({marks(varying)})"] * _ROWS_AT_ONCE)
    return f"SELECT {','.join(selected)} FROM (VALUES {placeholders}) WHERE true", groups


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        self.path = path
        self._checkpoints = Checkpoints(path.absolute())
        self._checkpointed = 0
        self._is_protected = is_protected(path)
        self._fitted = 0
        # Without `immutable`, a reader would make files beside it, and these would be write-protected too.
        mode = ("mode=ro" if self._has_log() else "immutable=1") if self._is_protected else "mode=rwc"
        if not self._is_protected:
            _create_private(path)
            _unprotect_side_files(path)
        try:
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?{mode}",
                uri=True,
                isolation_level=None,
                timeout=LOCK_PATIENCE,
                check_same_thread=False,
                cached_statements=512,
            )
        except sqlite3.Error as error:
            raise self._explain(error) from None
        try:
            self._prepare()
        except BaseException:
            self._connection.close()
            raise

    def _format(self) -> int:
        [(owner, version, tables)] = self.all(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        # SQLite takes any file of one byte for an empty database.
        if owner != schema.APPLICATION_ID and (tables or self.path.stat().st_size == 1):
            raise StoreError(
                f"{self.path} is not a fish, and was left untouched; name another file with --fish"
            )
        return self._known(self.path, version)

    def _prepare(self) -> None:
        version = self._format()
        # SQLite reads the missing end of a last page as zeros. With a log, that page may be half-way to the file.
        if self.path.stat().st_size % self.value("PRAGMA page_size") and not self._has_log():
            raise StoreError(f"{self.path} is damaged: its end is missing; restore it from a copy")
        if version < len(schema.MIGRATIONS):
            if version and self._is_locked():
                raise self._in_older_hands(self.path)
            if self._is_protected:  # It is upgraded in a temporary copy.
                original = self._connection
                self._connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                with contextlib.closing(original):
                    original.backup(self._connection)
            self.all("PRAGMA page_size = 8192")
            self._execute_when_unlocked("PRAGMA journal_mode = WAL")
            with self.transaction():
                self._migrate_from(self._format())
                self.write(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                self.write(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
        # In WAL mode NORMAL survives any crash of the process; a power cut may lose the last commits.
        for pragma in (
            "synchronous = NORMAL",
            f"cache_size = -{_LEAST_CACHE_KB}",
            "wal_autocheckpoint = 8000",
            "temp_store = MEMORY",
        ):
            self.all(f"PRAGMA {pragma}")

    def _has_log(self) -> bool:
        with contextlib.suppress(OSError):
            return Path(f"{self.path.resolve()}-wal").stat().st_size > 0
        return False

    def _is_locked(self) -> bool:
        with contextlib.suppress(FileNotFoundError), open(f"{self.path.resolve()}-lock") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return self._format() < len(schema.MIGRATIONS)  # Otherwise its holder has just migrated it.
        return False

    def _explain(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        advice = {
            sqlite3.SQLITE_NOTADB: "is not a fish, and was left untouched; name another file with --fish",
            sqlite3.SQLITE_FULL: "cannot grow: the disk is full. What was committed is safe; "
            "free some space and run again",
            sqlite3.SQLITE_IOERR: f"cannot be written ({error}): is the disk full, or a quota reached? "
            "What was committed is safe; free some space and run again",
            sqlite3.SQLITE_CORRUPT: f"is damaged ({error}); restore it from a copy",
            sqlite3.SQLITE_CANTOPEN: "cannot be opened: check that its folder exists and that you may write there",
            sqlite3.SQLITE_READONLY: "cannot be written: check the permissions of the file and its folder",
            sqlite3.SQLITE_BUSY: f"has been locked by another program for {LOCK_PATIENCE:g} s",
        }
        problem = StoreError(f"{self.path} {advice.get(code, f'cannot be used: {error}')}")
        if self.open_since is not None:
            self._broken = problem  # SQLite may have rolled back, so later writes must not go through
        return problem

    def _execute_when_unlocked(self, statement: str) -> None:
        """Polls for the write lock. SQLite's own back-off is too slow to catch a busy loop's gaps."""
        deadline = time.monotonic() + LOCK_PATIENCE
        self._connection.execute("PRAGMA busy_timeout = 0")
        try:
            while True:
                try:
                    self._connection.execute(statement)
                    return
                except sqlite3.Error as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise self._explain(error) from None
                    time.sleep(0.0003)
        finally:
            self._connection.execute(f"PRAGMA busy_timeout = {int(LOCK_PATIENCE * 1000)}")

    @property
    def writes(self) -> int:
        return self._connection.total_changes

    def begin(self) -> None:
        if self._broken:
            raise self._broken
        if self.open_since is None:
            self._execute_when_unlocked("BEGIN IMMEDIATE")
            self.open_since = time.monotonic()

    def all(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def stream(self, sql: str, parameters: Sequence[object] = (), at_once: int = 256) -> Iterator[Row]:
        try:
            cursor = self._connection.execute(sql, parameters)
            while rows := cursor.fetchmany(at_once):
                yield from rows
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        self.begin()
        try:
            return self._connection.execute(sql, parameters).rowcount
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def write_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if not rows:
            return
        self.begin()
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from None
        self._fit_cache()

    def insert(self, into: str, rows: Sequence[Sequence[object]], otherwise: str = "") -> None:
        # After a failure the whole transaction is given up, so SQLite need not be able to undo one statement.
        start = f"INSERT OR FAIL INTO {into}"
        singly = f"{start} VALUES ({marks(rows[0] if rows else ())}) {otherwise}"
        whole = len(rows) - len(rows) % _ROWS_AT_ONCE
        if whole:
            selection, groups = _in_groups(rows[:whole])
            inserted = self._insert_until_conflict(f"{start} {selection}", groups) if otherwise else 0
            begun = math.ceil(inserted / _ROWS_AT_ONCE)
            self.write_many(singly, rows[inserted : begun * _ROWS_AT_ONCE])
            self.write_many(f"{start} {selection} {otherwise}", groups[begun:])
        self.write_many(singly, rows[whole:])

    def _insert_until_conflict(self, sql: str, groups: Sequence[Row]) -> int:
        """Returns how many rows have gone in. For an upsert, SQLite would first copy each page that it changes."""
        self.begin()
        before = self.writes
        try:
            self._connection.executemany(sql, groups)
        except sqlite3.IntegrityError:
            pass
        except sqlite3.Error as error:
            raise self._explain(error) from None
        self._fit_cache()
        return self.writes - before

    def commit(self) -> None:
        if self.open_since is not None:
            self.write("COMMIT")
            self.open_since = None
            if self.writes - self._checkpointed > _ROWS_PER_CHECKPOINT:
                self._checkpointed = self.writes
                self._checkpoints.request()

    def _fit_cache(self) -> None:
        """Enlarges the page cache as the fish grows, since the indexes of digests are read and written at random."""
        if self.writes - self._fitted <= _ROWS_PER_FIT:
            return
        self._fitted = self.writes
        wanted = int(self.used_bytes() / 1024 * _CACHED_SHARE)
        if wanted > _LEAST_CACHE_KB:
            self.all(f"PRAGMA cache_size = -{min(wanted, _MOST_CACHE_KB)}")

    def rollback(self) -> None:
        self._connection.rollback()
        self.open_since = self._broken = None

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        self.all("SAVEPOINT reading")
        try:
            yield
        finally:
            self.all("RELEASE reading")

    def used_bytes(self) -> int:
        return int(
            self.value(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
        )

    def vacuum(self) -> None:
        self.all("VACUUM")

    def close(self) -> None:
        self._checkpoints.close()
        self._connection.close()
