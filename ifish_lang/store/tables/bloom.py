"""Spares the query for a digest that a table does not have, which is most of what a busy run looks up."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable

from ..db.database import Database

_WORDS = 2**18  # With a million digests, one new digest in a hundred is looked up in vain.
_ROWS_PER_LOOKUP = 50  # So many rows are read in the time of one.
_BIT = [1 << number % 64 for number in range(256)]


class BloomFilter:
    """Sets three bits of one word for each digest. It reads the table only once that is cheaper than asking it."""

    def __init__(self, db: Database, table: str, column: str, sized_like: str | None = None) -> None:
        self._db = db
        self._query = f"SELECT {column} FROM {table}"
        self._words = array("Q", bytes(8 * _WORDS))
        self._lookups_until_loading = db.next_id(sized_like or table) // _ROWS_PER_LOOKUP
        self._is_loaded = False

    def add(self, digests: Collection[bytes]) -> list[bytes]:
        """Adds the digests, and returns those that the table may have had before."""
        if not self._is_loaded:
            self._lookups_until_loading -= len(digests)
            if self._lookups_until_loading > 0:
                self._set(digests)
                return list(digests)
            self._load()
        return self._set(digests)

    def _load(self) -> None:
        self._is_loaded = True
        self._set(stored for (stored,) in self._db.stream(self._query) if stored)  # The root's is empty.

    def _set(self, digests: Iterable[bytes]) -> list[bytes]:
        words = self._words
        known = []
        for digest in digests:
            place = (digest[0] << 16 | digest[1] << 8 | digest[2]) % _WORDS
            word = words[place]
            with_it = word | _BIT[digest[3]] | _BIT[digest[4]] | _BIT[digest[5]]
            if with_it == word:
                known.append(digest)
            else:
                words[place] = with_it
        return known
