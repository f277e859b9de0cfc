"""Spares the query for a digest that a table does not have, which is most of what a busy run looks up."""

from __future__ import annotations

from ..db.database import Database

_BYTES = 2**20  # a bit for each key; with a million keys, one new key in nine is looked up in vain
_ROWS_PER_LOOKUP = 50  # so many rows are read in the time of one


class Bits(bytearray):
    """A set of digests, which need no further hashing."""

    def add(self, key: bytes) -> None:
        hashed = int.from_bytes(key[:3])
        self[hashed >> 3 & _BYTES - 1] |= 1 << (hashed & 7)

    def may_have(self, key: bytes) -> bool:
        hashed = int.from_bytes(key[:3])
        return bool(self[hashed >> 3 & _BYTES - 1] & 1 << (hashed & 7))


class BloomFilter:
    def __init__(self, db: Database, table: str, column: str, sized_like: str | None = None) -> None:
        self._db, self._table, self._column = db, table, column
        self._bits = Bits(_BYTES)
        self.add = self._bits.add
        self._until_loading = 1 + db.next_id(sized_like or table) // _ROWS_PER_LOOKUP

    def _loaded(self) -> Bits:
        if self._until_loading:
            for (stored,) in self._db.stream(f"SELECT {self._column} FROM {self._table}"):
                self.add(stored or b"")  # the root's is an empty text
            self._until_loading = 0
        return self._bits

    def may_have(self, key: bytes) -> bool:
        if self._until_loading > 1:
            self._until_loading -= 1
            return True
        return (self._loaded() if self._until_loading else self._bits).may_have(key)
