"""Copies the write-ahead log into the file on another thread, so that the loop does not wait for the disk."""

from __future__ import annotations

import contextlib
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path


class Checkpoints:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None

    def request(self) -> None:
        if self._latest is None or self._latest.done():
            with contextlib.suppress(RuntimeError):  # Python is exiting, and takes no more work
                self._latest = self._thread.submit(self._copy)

    def _copy(self) -> None:
        # On any trouble, the owner's own connection will meet it and report it.
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(self._path)) as connection,
        ):
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self._thread.shutdown()
