"""Keeps a set that may be too large for memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable


class DigestSet:
    def __init__(self, digests: Iterable[bytes]) -> None:
        self._db = sqlite3.connect("")  # SQLite deletes this database when it is closed.
        self._db.execute("CREATE TABLE member (digest BLOB PRIMARY KEY) WITHOUT ROWID")
        self._db.executemany("INSERT OR IGNORE INTO member VALUES (?)", zip(digests))

    def __contains__(self, digest: bytes) -> bool:
        return self._db.execute("SELECT 1 FROM member WHERE digest = ?", (digest,)).fetchone() is not None

    def close(self) -> None:
        self._db.close()
