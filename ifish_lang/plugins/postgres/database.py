"""Keeps a fish as one schema of a PostgreSQL database."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import TypeVar

import psycopg
from psycopg.pq import TransactionStatus

from ...core.errors import StoreError
from ...core.values import Json
from ...store.db import schema
from ...store.db.database import LOCK_PATIENCE, Database, Row, marks
from . import dialect
from .bulk import as_one
from .connection import open_connection
from .options import Settings

T = TypeVar("T")
# These are the two kinds of advisory lock.
_OWNING = schema.APPLICATION_ID
_WRITING = schema.APPLICATION_ID + 1
_ROWS_PER_LOOK_AT_STATISTICS = 5000
_ADVICE = {
    "53100": "cannot grow: the server's disk is full. What was committed is safe; free some space and run again",
    "55P03": f"has been locked by another program for {LOCK_PATIENCE:g} s",
}


class Postgres(Database):
    """Connects to a fish.

    A reader connects again when it must. An owner never does: its lock went with its connection.
    """

    def __init__(self, url: Settings, create: bool) -> None:
        super().__init__(url.stem)
        self._url = url
        self._key = zlib.crc32(url.schema.encode()) >> 1
        self._turn = threading.RLock()
        self._writes = 0
        self._writes_at_last_look = 0
        self._is_final = False
        self._in_snapshot = False
        self._cursor_numbers = count()
        self._streams: set[str] = set()
        self._ended_streams: list[str] = []
        self._pipeline: contextlib.ExitStack | None = None  # It is set while writes are under way.
        self._connect()
        try:
            if create and self.format() < len(schema.MIGRATIONS):
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> None:
        try:
            self._connection = open_connection(self._url)
        except psycopg.Error as error:
            raise StoreError(f"cannot connect to {self._url}: {_first_line(error)}") from None
        self._cursor = self._connection.cursor()

    def format(self) -> int:
        """Returns the number of the fish's format, or 0 where there is no fish yet."""
        sql = "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ?"
        tables = {name for (name,) in self.all(sql, (self._url.schema,))}
        if tables and "ifish_format" not in tables:
            raise StoreError(
                f"{self._url} is not a fish: the schema {self._url.schema} holds other tables, and was left "
                "untouched; name another with ?schema=NAME"
            )
        return self._known(self._url, self.value("SELECT version FROM ifish_format") if tables else 0)

    def _migrate(self) -> None:
        if (encoding := self.value("SHOW server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{self._url} has the encoding {encoding}; a fish needs a database in UTF8")
        with self.transaction():
            if 0 < (version := self.format()) < len(schema.MIGRATIONS) and self.holder():
                raise self._in_older_hands(self._url)
            if version == 0:
                is_ours = not self.one("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._url.schema,))
                if is_ours:
                    self.write(f'CREATE SCHEMA "{self._url.schema}"')
                self.write("CREATE TABLE ifish_format (version bigint, made_schema bigint)")
                self.write("INSERT INTO ifish_format VALUES (0, ?)", (is_ours,))
            self._migrate_from(version, dialect.migration)
            self.write("UPDATE ifish_format SET version = ?", (len(schema.MIGRATIONS),))
            if version == 0:
                self.set_meta("home", os.getcwd())

    def drop(self) -> None:
        with self.transaction():
            if self.format():
                made_schema = self.value("SELECT made_schema FROM ifish_format")
                self.write(f"DROP TABLE ifish_format, {', '.join(schema.TABLES)}")
                if made_schema:
                    self.write(f'DROP SCHEMA "{self._url.schema}"')

    def _attempt(self, action: Callable[[], T], in_pipeline: bool = False) -> T:
        with self._turn:
            if self._broken:
                raise self._broken
            may_reconnect = not (self._is_final or self._in_snapshot or self.open_since is not None)
            try:
                try:
                    if not in_pipeline:
                        self._await_writes()
                        self._close_ended_streams()
                    return action()
                except psycopg.Error:
                    if not (may_reconnect and self._connection.closed):
                        raise
                self._streams.clear()
                self._connect()
                return action()
            except psycopg.Error as error:
                raise self._explain(error) from None

    def _send(self, sql: str, parameters: Sequence[object]) -> None:
        """Sends a write without waiting for it. The next call of another kind, such as the commit, waits."""
        if not self._pipeline:
            self._pipeline = contextlib.ExitStack()
            self._pipeline.enter_context(self._connection.pipeline())
        self._cursor.execute(sql, parameters)

    def _await_writes(self) -> None:
        if pipeline := self._pipeline:
            self._pipeline = None
            pipeline.close()

    def _explain(self, error: psycopg.Error) -> StoreError:
        if self._connection.closed:
            problem = self._lost()
        else:
            advice = _ADVICE.get(error.sqlstate or "", f"cannot be used: {_first_line(error)}")
            problem = StoreError(f"{self._url} {advice}")
        if self.open_since is not None:
            self._broken = problem
        elif not self._in_snapshot:
            self.rollback()  # This ends the transaction that streams are read in.
        return problem

    def _lost(self) -> StoreError:
        return StoreError(
            f"the connection to {self._url} was lost. What was committed is safe; run again when the server is back"
        )

    def _execute(self, sql: str) -> None:
        self._cursor.execute(sql, prepare=False)

    @property
    def _in_transaction(self) -> bool:
        return self._connection.pgconn.transaction_status != TransactionStatus.IDLE

    @property
    def writes(self) -> int:
        return self._writes

    def begin(self) -> None:
        """Writers take turns, as they do at a file."""
        if self._broken:
            raise self._broken
        if self.open_since is None:
            with self._turn:
                self._attempt(
                    lambda: self._execute(f"BEGIN; SELECT pg_advisory_xact_lock({_WRITING}, {self._key})")
                )
                self.open_since = time.monotonic()

    def all(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self._attempt(lambda: self._cursor.execute(dialect.statement(sql), parameters).fetchall())

    def stream(self, sql: str, parameters: Sequence[object] = (), at_once: int = 256) -> Iterator[Row]:
        """Yields rows from a cursor that outlives a commit.

        Until one comes, the server works out only the rows that are read.
        """
        name = f"stream_{next(self._cursor_numbers)}"

        def declare() -> None:
            if not self._in_transaction:
                self._execute("BEGIN")
            declaration = f"DECLARE {name} NO SCROLL CURSOR WITH HOLD FOR {dialect.statement(sql)}"
            self._cursor.execute(declaration, parameters, prepare=False)
            self._streams.add(name)

        def fetch() -> list[Row]:
            if name not in self._streams:
                raise self._lost()
            return self._cursor.execute(f"FETCH {at_once} FROM {name}", prepare=False).fetchall()

        self._attempt(declare)
        try:
            while len(rows := self._attempt(fetch)) == at_once:
                yield from rows
        finally:
            self._ended_streams.append(name)  # The garbage collector may run this amid another query.
        self._attempt(self._close_ended_streams)
        yield from rows

    def _close_ended_streams(self) -> None:
        while self._ended_streams:
            if (name := self._ended_streams.pop()) in self._streams:
                self._streams.remove(name)
                is_needed = self._streams or self._in_snapshot or self.open_since is not None
                self._execute(f"CLOSE {name}" if is_needed else f"CLOSE {name}; COMMIT")

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        self.begin()
        changed = self._attempt(lambda: self._cursor.execute(dialect.statement(sql), parameters).rowcount)
        self._writes += max(changed, 0)
        return changed

    def write_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        self._write_rows(sql, rows, lambda: self._cursor.executemany(dialect.statement(sql), rows))

    def insert(self, into: str, rows: Sequence[Sequence[object]], otherwise: str = "") -> None:
        def copy() -> None:
            with self._cursor.copy(f"COPY {into} FROM STDIN") as stream:
                for row in rows:
                    stream.write_row(row)

        sql = f"INSERT INTO {into} VALUES ({marks(rows[0] if rows else ())}) {otherwise}"
        if otherwise:
            self.write_many(sql, rows)
        else:
            self._write_rows(sql, rows, copy)

    def _write_rows(self, sql: str, rows: Sequence[Sequence[object]], one_by_one: Callable[[], None]) -> None:
        if rows:
            self.begin()
            whole = as_one(sql, rows) if len(rows) > 1 else (dialect.statement(sql), rows[0])
            self._attempt(partial(self._send, *whole) if whole else one_by_one, in_pipeline=bool(whole))
            self._writes += len(rows)

    def commit(self) -> None:
        if self.open_since is not None:
            with self._turn:
                self._attempt(lambda: self._execute("COMMIT"))
                self.open_since = None
            if self._writes - self._writes_at_last_look > _ROWS_PER_LOOK_AT_STATISTICS:
                self._writes_at_last_look = self._writes
                self._update_statistics()

    def _update_statistics(self) -> None:
        """Analyses the tables each time the fish has doubled, since autovacuum looks only once a minute."""
        if self.next_id("fact") > 2 * self.value(
            "SELECT reltuples FROM pg_class WHERE oid = 'fact'::regclass"
        ):
            self._attempt(lambda: self._execute(f"ANALYZE (SKIP_LOCKED) {', '.join(schema.TABLES)}"))

    def rollback(self) -> None:
        with self._turn, contextlib.suppress(psycopg.Error):  # A lost connection has rolled back.
            self.open_since = None
            self._broken = None
            with contextlib.suppress(psycopg.Error):
                self._await_writes()
            if self._in_transaction:
                self._streams.clear()
                self._execute("ROLLBACK; CLOSE ALL")

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        if self._in_snapshot or self.open_since is not None:
            yield
            return
        self._attempt(lambda: self._execute("COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"))
        self._in_snapshot = True
        try:
            yield
            self._attempt(lambda: self._execute("COMMIT"))
        finally:
            self._in_snapshot = False
            self.rollback()

    def used_bytes(self) -> int:
        sizes = (self.value(f"SELECT sum(pg_column_size(t.*)) FROM {table} t") for table in schema.TABLES)
        return sum(size or 0 for size in sizes)

    def vacuum(self) -> None:
        self._attempt(lambda: self._execute("COMMIT"))
        self._attempt(lambda: self._execute(f"VACUUM (ANALYZE) {', '.join(schema.TABLES)}"))

    def acquire(self, purpose: str) -> bool:
        """Tries to take the lock, and names the session so that others can tell who holds it."""
        name = f"ifish {purpose} {os.getpid()} {time.time():.0f} {socket.gethostname()}"
        self.all("SELECT set_config('application_name', ?, false)", (name,))
        self._is_final = bool(self.value(f"SELECT pg_try_advisory_lock({_OWNING}, {self._key})"))
        return self._is_final

    def holder(self) -> dict[str, Json]:
        name = self.value(
            "SELECT a.application_name FROM pg_locks l, pg_stat_get_activity(l.pid) a WHERE locktype = 'advisory' "
            f"AND granted AND classid = {_OWNING} AND objid = {self._key} "
            "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        if len(words := (name or "").split(" ", 4)) < 5:
            return {}
        return {"purpose": words[1], "pid": int(words[2]), "since": float(words[3]), "host": words[4]}

    def close(self) -> None:
        with self._turn:
            # The server would lift the lock only a moment after we have gone.
            if self._is_final or self._pipeline:
                self.rollback()
                with contextlib.suppress(psycopg.Error):
                    self._execute("SELECT pg_advisory_unlock_all()")
            self._is_final = True
            self._connection.close()


def _first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
