"""Spares the query for a digest that a table does not have, which is most of what a busy run looks up."""

from __future__ import annotations

from ..db.database import Database

_BYTES = 2**20  # a bit for each key; with a million keys, one new key in nine is looked up in vain
_ROWS_PER_LOOKUP = 50  # so many rows are read in the time of one


class BloomFilter:
    def __init__(self, db: Database, table: str, column: str, sized_like: str | None = None) -> None:
        self._db, self._table, self._column = db, table, column
        self._bits = bytearray(_BYTES)
        self._until_loading = 1 + db.next_id(sized_like or table) // _ROWS_PER_LOOKUP

    def add(self, key: bytes) -> None:
        hashed = hash(key)
        self._bits[(hashed >> 3) % _BYTES] |= 1 << (hashed & 7)

    def may_have(self, key: bytes) -> bool:
        if self._until_loading:
            self._until_loading -= 1
            if not self._until_loading:
                for (stored,) in self._db.stream(f"SELECT {self._column} FROM {self._table}"):
                    self.add(stored)
            return True
        hashed = hash(key)
        return bool(self._bits[(hashed >> 3) % _BYTES] & 1 << (hashed & 7))
