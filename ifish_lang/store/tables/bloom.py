"""Spares the query for a digest that a table does not have, which is most of what a busy run looks up."""

from __future__ import annotations

from collections.abc import Collection

from rbloom import Bloom

from ..db.database import Database

# With so many digests, this share of the new ones is looked up in vain.
_EXPECTED = 2_000_000
_IN_VAIN = 0.03
_ROWS_PER_LOOKUP = 50  # So many rows are read in the time of one.


class BloomFilter:
    """Knows which digests a column may have. It reads the table only once that is cheaper than asking it."""

    def __init__(self, db: Database, table: str, column: str, sized_like: str | None = None) -> None:
        self._db = db
        self._query = f"SELECT {column} FROM {table}"
        self._filter = Bloom(_EXPECTED, _IN_VAIN)
        self._lookups_until_loading = db.next_id(sized_like or table) // _ROWS_PER_LOOKUP
        self._is_loaded = False

    def add(self, digests: Collection[bytes]) -> list[bytes]:
        """Adds the digests, and returns those that the table may have had before this call."""
        if not self._is_loaded:
            self._load_if_cheaper(len(digests))
        known = list(filter(self._filter.__contains__, digests) if self._is_loaded else digests)
        self._filter.update(digests)
        return known

    def _load_if_cheaper(self, lookups: int) -> None:
        self._lookups_until_loading -= lookups
        if self._lookups_until_loading <= 0:
            self._is_loaded = True
            self._filter.update(stored for (stored,) in self._db.stream(self._query))
