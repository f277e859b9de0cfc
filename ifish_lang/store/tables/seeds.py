"""Stores the user's seeds as they were given.

So a mended `normalize` can start from them again, and `table` can give a list back whole.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.spool import Spool
from ...core.values import Json, batches, decode, digest, encode
from ..db.database import Database

BLANK_ROW = "[]"  # These are the cells of a row that has nothing in it.
REMOVED = "you have removed it"  # This is the problem of a row whose seed was taken back.
_AT_ONCE = 500
_DELETED_AT_ONCE = 10_000  # SQLite keeps what one statement changes in memory.
_SAME_SEED = "SELECT 1 FROM seed_row r WHERE r.type = seed_row.type AND r.digest = seed_row.digest"


class Seeds:
    def __init__(self, db: Database) -> None:
        self._db = db

    def after(self, position: int = -1, limit: int = 2**62) -> Iterator[tuple[int, str, Json]]:
        sql = "SELECT position, type, data FROM seed WHERE position > ? ORDER BY position LIMIT ?"
        return (
            (number, kind, decode(text)) for number, kind, text in self._db.stream(sql, (position, limit))
        )

    def given_by(self, agent: bool) -> Iterator[tuple[str, Json]]:
        """Yields the seeds that only an agent has given, or else those of the user."""
        sql = f"SELECT type, data FROM seed WHERE by_agent {'= 1' if agent else 'IS NULL'}"
        return ((kind, decode(text)) for kind, text in self._db.stream(sql, ()))

    def _adopt(self, first: int) -> None:
        """Makes an agent's seeds the user's, where the rows from this position on give them too."""
        self._db.write(
            "UPDATE seed SET by_agent = NULL WHERE by_agent = 1 AND EXISTS (SELECT 1 FROM seed_row r "
            "WHERE r.type = seed.type AND r.digest = seed.digest AND r.position >= ?)",
            (first,),
        )

    def _positions(self, count: int) -> int:
        first: int = self._db.meta("seeds", 0)
        self._db.set_meta("seeds", first + count)
        return first

    def add(self, seeds: Sequence[tuple[str, Json]], by_agent: bool = False) -> None:
        """Stores seeds.

        One that is given twice in this call is listed twice, but a later call does not list it again.
        """
        first = self._positions(len(seeds))
        for batch in batches(enumerate(seeds, first), _AT_ONCE):
            rows = [(kind, digest(value), encode(value), position) for position, (kind, value) in batch]
            self._db.insert("seed (type, digest, data, position)", rows, "ON CONFLICT DO NOTHING")
            self._db.insert("seed_row (type, digest, position)", [(kind, key, n) for kind, key, _, n in rows])
        if by_agent:
            self._db.write("UPDATE seed SET by_agent = 1 WHERE position >= ?", (first,))
        else:
            self._adopt(first)
        self._db.write(
            f"DELETE FROM seed_row WHERE position >= ?1 AND EXISTS ({_SAME_SEED} AND r.position < ?1)",
            (first,),
        )

    def add_list(
        self, type_name: str, name: str, columns: Json, rows: Spool[tuple[Json, Json, str | None]]
    ) -> Spool[Json]:
        """Replaces a list's rows. Each row has a seed or null, its cells, and what went wrong in reading it.

        Gives the seeds that it had, and that are now in no list.
        """
        first = self._positions(len(rows))
        old = self._db.one("SELECT first, last FROM seed_list WHERE type = ? AND name = ?", (type_name, name))
        self._db.insert(
            "seed_list",
            [(type_name, name, encode(columns), first, first + len(rows) - 1, first)],
            "ON CONFLICT (type, name) DO UPDATE "
            "SET columns = excluded.columns, first = excluded.first, last = excluded.last",
        )
        for batch in batches(enumerate(rows, first), _AT_ONCE):
            listed = []
            seeds = []
            for position, (value, cells, problem) in batch:
                hashed = digest(value)
                listed.append(
                    (position, type_name, hashed, None if cells is None else encode(cells), problem)
                )
                if value is not None:
                    seeds.append((type_name, hashed, encode(value), position))
            self._db.insert("seed (type, digest, data, position)", seeds, "ON CONFLICT DO NOTHING")
            self._db.insert("seed_row", listed)
        self._adopt(first)
        # Format 1 did not note which file a seed came from.
        self._db.write(
            f"DELETE FROM seed_row WHERE position < ? AND EXISTS ({_SAME_SEED} AND r.position >= ?)",
            (self._db.meta("unlisted seeds", 0), first),
        )
        if not old:
            return Spool([])
        texts = self._db.stream(
            "SELECT s.data FROM seed_row JOIN seed s ON s.type = seed_row.type AND s.digest = seed_row.digest "
            f"WHERE seed_row.position BETWEEN ?1 AND ?2 "
            f"AND NOT EXISTS ({_SAME_SEED} AND r.position NOT BETWEEN seed_row.position AND ?2)",
            old,
        )
        dropped = Spool(decode(text) for (text,) in texts)
        for start in range(old[0], old[1] + 1, _DELETED_AT_ONCE):
            span = (start, min(start + _DELETED_AT_ONCE - 1, old[1]))
            self._db.write("DELETE FROM seed_row WHERE position BETWEEN ? AND ?", span)
        return dropped

    def has_first_rows(self, type_name: str, name: str, rows: Spool[tuple[Json, Json, str | None]]) -> bool:
        """Tells whether the stored list begins with these rows, and has more."""
        span = self._db.one(
            "SELECT first, last FROM seed_list WHERE type = ? AND name = ?", (type_name, name)
        )
        sql = "SELECT digest FROM seed_row WHERE position BETWEEN ? AND ? ORDER BY position LIMIT ?"
        stored = [bytes(hashed) for (hashed,) in self._db.all(sql, (*span, len(rows) + 1))] if span else []
        return stored[:-1] == [digest(row[0]) for row in rows]

    def remove(self, type_name: str, values: Sequence[Json]) -> None:
        self._db.write_many(
            "DELETE FROM seed WHERE type = ? AND digest = ?", [(type_name, digest(v)) for v in values]
        )

    def take_back(self, type_name: str, value: Json, normal: Json) -> int:
        """Gives the number of seeds that are the value, or have this normal form.

        A row of a list stays without its seed, so that the file's count of records stays true.
        """
        forms = (type_name, digest(value), digest(normal))
        seeds = "FROM seed WHERE type = ?1 AND (digest IN (?2, ?3) OR normal IN (?2, ?3))"
        rows = f"type = ?1 AND digest IN (SELECT digest {seeds})"
        is_listed = (
            "SELECT 1 FROM seed_list l WHERE l.type = ?1 AND seed_row.position BETWEEN l.first AND l.last"
        )
        self._db.write(
            f"UPDATE seed_row SET digest = ?4, cells = NULL, problem = ?5 WHERE {rows} AND EXISTS ({is_listed})",
            (*forms, digest(None), REMOVED),
        )
        self._db.write(f"DELETE FROM seed_row WHERE {rows}", forms)
        return self._db.write(f"DELETE {seeds}", forms)

    def prune(self) -> int:
        """Removes those that their lists no longer have, and counts them."""
        return self._db.write(
            "DELETE FROM seed WHERE NOT EXISTS "
            "(SELECT 1 FROM seed_row r WHERE r.type = seed.type AND r.digest = seed.digest)"
        )

    def set_forms(self, rows: Sequence[Json]) -> None:
        """Stores the normal form of each seed, or else why it has none."""
        self._db.write_many(
            "UPDATE seed SET normal = ?, problem = ? WHERE type = ? AND digest = ?",
            [
                (None if problem else digest(normal), problem, kind, digest(value))
                for kind, value, normal, problem in rows
            ],
        )
