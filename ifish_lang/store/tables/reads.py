"""Stores which applications have read what. A key such as `types 17` stands for the thing that was read."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ...core.values import batches
from ..db.database import Database, marks


class Reads:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unwritten: list[tuple[str, int, int]] = []
        self.kinds: set[str] = set()
        first = "SELECT key FROM read WHERE key > ? ORDER BY key LIMIT 1"
        while key := db.value(first, (max(self.kinds, default="") + "!",)):  # "!" comes after the space
            self.kinds.add(key.partition(" ")[0])

    def add(self, keys: Iterable[str], fact: int, rule: int) -> None:
        for key in keys:
            self._db.begin()
            self._unwritten.append((key, fact, rule))
            self.kinds.add(key.partition(" ")[0])

    def pop_readers(self, keys: Collection[str]) -> set[tuple[int, int]]:
        """Removes and returns the applications that read one of the keys.

        They will run again, and say anew what they read.
        """
        readers: set[tuple[int, int]] = set()
        for batch in batches(keys):
            self.flush()
            if found := self._db.all(f"SELECT fact, rule FROM read WHERE key IN ({marks(batch)})", batch):
                readers.update(found)
                self._db.write(f"DELETE FROM read WHERE key IN ({marks(batch)})", batch)
        return readers

    def flush(self) -> None:
        with self._db.writing():
            rows = self._unwritten
            self._unwritten = []
            self._db.insert("read", rows, "ON CONFLICT DO NOTHING")
