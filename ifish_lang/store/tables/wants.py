"""Stores what seeds want, which facts lie on the way to that, and which seeds still look for a first answer."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import lru_cache

from ...core.goals import Need, Purpose, Search, SeedWants, Trail, Want
from ...core.values import Json, batches, decode, encode
from ..db.database import Database, marks

_LOST_LINKS = "needs have lost links"
_CACHED_FACTS = 40_000
_NO_NEEDS: frozenset[Need] = frozenset()


class Wants:
    """Keeps the wants of each seed by its fact. Those of the root hold for what the specs themselves start from."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def exist(self) -> bool:
        return self._db.one("SELECT 1 FROM want LIMIT 1") is not None

    def of(self, fact: int) -> SeedWants | None:
        row = self._db.one("SELECT wants, restricts FROM want WHERE fact = ?", (fact,))
        return _seed_wants(*row) if row else None

    def all(self) -> list[tuple[int, Json, SeedWants]]:
        """Returns each fact, with the seed as it was given and its wants."""
        rows = self._db.all("SELECT fact, given, wants, restricts FROM want ORDER BY fact")
        return [(fact, decode(given), _seed_wants(*rest)) for fact, given, *rest in rows]

    def put(self, fact: int, given: Json, wants: SeedWants) -> None:
        self._db.write(
            "INSERT INTO want VALUES (?, ?, ?, ?) ON CONFLICT (fact) "
            "DO UPDATE SET given = excluded.given, wants = excluded.wants, restricts = excluded.restricts",
            (fact, encode(given), encode([list(want) for want in sorted(wants.wants)]), int(wants.restricts)),
        )

    def remove(self, facts: Collection[int]) -> int:
        return sum(
            self._db.write(f"DELETE FROM want WHERE fact IN ({marks(some)})", some) for some in batches(facts)
        )

    def has_lost_links(self) -> bool:
        return bool(self._db.meta(_LOST_LINKS, False))

    def note_lost_links(self) -> None:
        self._db.set_meta(_LOST_LINKS, True)

    def forget_lost_links(self) -> None:
        self._db.set_meta(_LOST_LINKS, False)


@lru_cache(100)
def _seed_wants(wants: str, restricts: int) -> SeedWants:
    return SeedWants(frozenset(Want(*want) for want in decode(wants)), bool(restricts))


class Needs:
    """Keeps the needs of each fact, behind a bounded cache."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._cached: dict[int, set[Need]] = {}
        self._unwritten: list[tuple[object, ...]] = []
        self._last_fact: int | None = None  # No later fact has a need.

    def of(self, fact: int) -> Collection[Need]:
        return _NO_NEEDS if fact > self._last() else self._own(fact)

    def _last(self) -> int:
        if self._last_fact is None:
            self._last_fact = self._db.value("SELECT coalesce(max(fact), -1) FROM need")
        assert self._last_fact is not None
        return self._last_fact

    def _own(self, fact: int) -> set[Need]:
        if fact not in self._cached:
            sql = "SELECT type, purpose, seed, trail FROM need WHERE fact = ?"
            rows = self._db.all(sql, (fact,)) if fact <= self._last() else ()
            self._cached[fact] = {
                Need(kind, Purpose(purpose), seed, _trail(trail)) for kind, purpose, seed, trail in rows
            }
        return self._cached[fact]

    def add(self, fact: int, need: Need) -> bool:
        """Tells whether the need is new to the fact."""
        own = self._own(fact)
        if need in own:
            return False
        own.add(need)
        self._last_fact = max(self._last(), fact)
        self._db.begin()
        self._unwritten.append(_row(fact, need))
        return True

    def discard(self, fact: int, need: Need) -> bool:
        """Tells whether the fact had the need."""
        if need not in self.of(fact):
            return False
        self._own(fact).remove(need)
        self.flush()
        sql = "DELETE FROM need WHERE fact = ? AND type = ? AND purpose = ? AND seed = ? AND trail = ?"
        self._db.write(sql, _row(fact, need))
        return True

    def clear(self) -> list[int]:
        """Removes all needs, and returns the facts that were restricted."""
        self.flush()
        restricted = [fact for (fact,) in self._db.all("SELECT fact FROM need WHERE type = '' ORDER BY fact")]
        self._db.write("DELETE FROM need")
        self._cached = {}
        self._last_fact = -1
        return restricted

    def flush(self) -> None:
        if self._unwritten:
            with self._db.writing():
                self._db.insert("need", self._unwritten)
                self._unwritten = []
        if len(self._cached) > _CACHED_FACTS:
            self._cached = {}


def _row(fact: int, need: Need) -> tuple[object, ...]:
    return fact, need.type, need.purpose.value, need.seed, _spelt(need.trail)


@lru_cache(1000)
def _spelt(trail: Trail) -> str:
    return encode([sorted(trail.earlier), sorted(trail.recent)])


@lru_cache(1000)
def _trail(text: str) -> Trail:
    return Trail(*map(frozenset, decode(text)))


class Searches:
    """Keeps the seeds that look for their first answer, and those that have it."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, search: Search, is_answered: bool) -> None:
        self._db.write(
            "INSERT INTO search VALUES (?, ?, ?) ON CONFLICT (fact, type) DO UPDATE SET answered = excluded.answered",
            (*search, int(is_answered)),
        )

    def remove(self, search: Search) -> None:
        self._db.write("DELETE FROM search WHERE fact = ? AND type = ?", search)

    def clear(self) -> None:
        self._db.write("DELETE FROM search")

    def is_answered(self, search: Search) -> bool | None:
        """Returns None for a seed that has nothing left to try."""
        answered = self._db.value("SELECT answered FROM search WHERE fact = ? AND type = ?", search)
        return None if answered is None else bool(answered)

    def shares(self, wanted: str) -> Json:
        return self._db.meta(f"shares of {wanted}", {})

    def save_shares(self, wanted: str, shares: Json) -> None:
        self._db.set_meta(f"shares of {wanted}", shares)

    def unfinished(self) -> Iterator[Search]:
        return map(
            Search._make, self._db.all("SELECT fact, type FROM search WHERE answered = 0 ORDER BY fact")
        )
