"""Stores the entity table, the history of its rows, and the index through which joins find them."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...core.clues import Clues
from ...core.entities import Index
from ...core.rulings import Ruling
from ...core.storage import HistoryRow, IndexRow, Membership
from ...core.types import Types
from ...core.values import Json, batches, decode
from ..db.database import Database, marks
from .facts import Facts
from .links import Links

SEED_RULE = "seed"
_MERGING = 3  # Raise it when the same records would be filed or merged in another way.
# Each live fact with the chunk that `show` gives for it, and the condition that leaves one fact for each row.
SHOWN = "fact f LEFT JOIN entity e ON e.fact = f.id JOIN chunk c ON c.id = coalesce(e.chunk, f.chunk)"
IS_ROW = "f.retired IS NULL AND coalesce(e.leader, f.id) = f.id"


def public_name(rule: str) -> str:
    """Returns the name that users see. Each spec's seeds are a rule of their own, so that an edit replaces them."""
    return SEED_RULE if rule.startswith(f"{SEED_RULE} of ") else rule


def link_counts(db: Database, facts: Collection[int], ever: bool = False) -> Iterator[tuple[int, str, int]]:
    """Yields each fact with a rule and the number of its standing links; or of all that it `ever` had."""
    live = "" if ever else "AND l.retired IS NULL AND +s.retired IS NULL"
    for batch in batches(facts):
        yield from db.all(
            "SELECT l.target, r.name, count(*) FROM link l JOIN fact s ON s.id = l.source JOIN rule r ON r.id = l.rule "
            f"WHERE l.target IN ({marks(batch)}) {live} GROUP BY l.target, r.name",
            batch,
        )


def supports(db: Database, facts: Collection[int], ever: bool = False) -> dict[int, Counter[str]]:
    """Returns the `link_counts` of each fact, by the names of the rules that users see."""
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for fact, rule, count in link_counts(db, facts, ever):
        found[fact][public_name(rule)] += count
    return found


def memberships(db: Database, facts: Collection[int]) -> list[Membership]:
    """Returns the memberships of all records of the entities that the facts are in."""
    rows = (
        db.all(
            f"SELECT * FROM entity WHERE leader IN (SELECT leader FROM entity WHERE fact IN ({marks(batch)}))",
            batch,
        )
        for batch in batches(facts)
    )
    return list({row[0]: Membership(*row) for some in rows for row in some}.values())


def own_memberships(db: Database, facts: Collection[int]) -> list[Membership]:
    """Returns those of the facts alone, without their conflicts, which may be as many as the entity has records."""
    sql = "SELECT fact, leader, type, chunk, NULL FROM entity WHERE fact IN"
    return [Membership(*row) for batch in batches(facts) for row in db.all(f"{sql} ({marks(batch)})", batch)]


def rulings(db: Database, record_marks: Collection[bytes]) -> list[Ruling]:
    """Returns the user's rulings about the records that have these marks."""
    rows = (
        db.all(f"SELECT * FROM ruling WHERE {side} IN ({marks(batch)})", batch)
        for batch in batches(record_marks)
        for side in ("one", "other")
    )
    return list({Ruling(bytes(one), bytes(other), *rest) for some in rows for one, other, *rest in some})


def data_of(db: Database, chunk: int) -> Json:
    return decode(db.value("SELECT data FROM chunk WHERE id = ?", (chunk,)))


def texts_of(db: Database, chunks: Collection[int]) -> dict[int, str]:
    sql = "SELECT id, data FROM chunk WHERE id IN"
    return {chunk: text for some in batches(chunks) for chunk, text in db.all(f"{sql} ({marks(some)})", some)}


class Entities:
    def __init__(self, db: Database, facts: Facts, links: Links) -> None:
        self._db = db
        self._facts = facts
        self._links = links
        self._events: list[HistoryRow] = []
        # Joins keep the best of several rows here, by their digest, until a row of a joined type changes.
        self.best_matches: dict[bytes, dict[int, str]] = {}
        self.has_rulings = db.one("SELECT 1 FROM ruling LIMIT 1") is not None
        self.judged_anew: list[str] = []

    def rulings(self, records: Iterable[Clues]) -> list[Ruling]:
        return rulings(self._db, {own.mark for own in records}) if self.has_rulings else []

    def decide(self, ruling: Ruling) -> None:
        self.forget_ruling(ruling.one, ruling.other)
        self._db.insert("ruling", [ruling])
        self.has_rulings = True

    def forget_ruling(self, one: bytes, other: bytes) -> None:
        self._db.write("DELETE FROM ruling WHERE one = ? AND other = ?", (one, other))

    def sharing(self, keys: Collection[bytes], retired_after: float) -> list[int]:
        """Returns the records that have one of the keys, and are live or were until lately."""
        sql = "SELECT k.fact FROM entity_key k JOIN fact f ON f.id = k.fact WHERE coalesce(f.retired, 1e99) >= ?"
        return [
            fact
            for batch in batches(keys)
            for (fact,) in self._db.all(
                f"{sql} AND k.digest IN ({marks(batch)})", (min(retired_after, 1e99), *batch)
            )
        ]

    def memberships(self, facts: Collection[int]) -> list[Membership]:
        return memberships(self._db, facts)

    def membership(self, fact: int) -> Membership | None:
        row = self._db.one("SELECT * FROM entity WHERE fact = ?", (fact,))
        return Membership(*row) if row else None

    def replace(self, facts: Collection[int], memberships: Sequence[Membership]) -> None:
        self._facts.flush()
        self._db.write_many("DELETE FROM entity WHERE fact = ?", [(fact,) for fact in facts])
        self._db.insert("entity", memberships)

    def supports(self, facts: Collection[int], ever: bool = False) -> dict[int, Counter[str]]:
        if facts:
            self._facts.flush()
            self._links.flush()
        return supports(self._db, facts, ever)

    def data_of(self, chunk: int) -> Json:
        return data_of(self._db, chunk)

    def log(self, events: Sequence[HistoryRow]) -> None:
        self._events += events

    def flush(self) -> None:
        with self._db.writing():
            events = self._events
            self._events = []
            self._db.insert("history", events)

    def index(self, gone: Sequence[IndexRow], come: Sequence[IndexRow]) -> None:
        self.forget_best_matches()
        self._facts.flush()
        self._db.write_many("DELETE FROM join_key WHERE digest = ? AND fact = ? AND chunk = ?", gone)
        self._db.insert("join_key", come, "ON CONFLICT DO NOTHING")

    def forget_best_matches(self) -> None:
        self.best_matches.clear()

    def matches(self, key: bytes) -> dict[int, str]:
        """Returns the text of each row that is filed under the digest, by its leader."""
        sql = "SELECT j.fact, c.data FROM join_key j JOIN chunk c ON c.id = j.chunk WHERE j.digest = ?"
        return dict(self._db.all(sql, (key,)))

    def reshape(self, types: Types, indexes: Collection[Index]) -> tuple[Iterable[int], Collection[str]]:
        """Follows a change of keys, preferences or joins.

        Gives the records that must be merged anew, and the types whose rows have a history.
        """
        db = self._db
        reshaped = array("q")
        self._facts.flush()
        before = db.meta("entities", {})
        now = {name: _shape(types, name) for name in sorted({*before, *types.keys})}
        is_outdated = db.meta("merging") != _MERGING
        if now and is_outdated:
            db.set_meta("merging", _MERGING)
        judges = {name: [judge, types.judges[name].version] for name, judge in types.judge_names.items()}
        judges_before = db.meta("judges", {})
        if judges != judges_before:
            db.set_meta("judges", judges)
        outdated = [name for name in now if is_outdated or judges.get(name) != judges_before.get(name)]
        self.judged_anew = [name for name in outdated if name in before and name in types.keys]
        for name in (name for name in now if name in outdated or now[name] != before.get(name)):
            if name not in before:
                log_liveness(db, name)
            old = before.get(name, [[]])
            if name in outdated or (now[name][0], now[name][2:3]) != (old[0], old[2:3]):
                self._facts.reindex(name, types)
            reshaped.extend(
                n for (n,) in db.stream("SELECT id FROM fact WHERE type = ? AND retired IS NULL", (name,))
            )
            db.set_meta("entities", now)
        self._reindex(types, indexes)
        return reshaped, now.keys()

    def _reindex(self, types: Types, indexes: Collection[Index]) -> None:
        db = self._db
        wanted = sorted(repr((*index, types.family(index.type))) for index in indexes)
        stored = db.meta("joins", [])
        may_be_cut = bool(stored) and not db.meta("whole joins")
        if wanted == stored and not may_be_cut:
            return
        db.set_meta("joins", wanted)
        db.set_meta("whole joins", True)
        db.write("DELETE FROM join_key")
        self.forget_best_matches()
        for index in indexes:
            family = types.family(index.type)
            sql = f"SELECT f.id, c.id, c.data FROM {SHOWN} WHERE f.type IN ({marks(family)}) AND {IS_ROW}"
            for rows in batches(db.stream(sql, family), 5000):
                entries = [
                    (key, fact, chunk) for fact, chunk, text in rows for key in index.digests(decode(text))
                ]
                self.index((), entries)
        if may_be_cut:
            self._outdate_joins()

    def _outdate_joins(self) -> None:
        """Has every join look again, since earlier releases cut long lists short on both sides of a join."""
        readers = "SELECT DISTINCT fact, rule FROM read WHERE key > 'match ' AND key < 'match!'"
        self._db.write(
            "UPDATE application SET status = 'outdated', resume = NULL "
            f"WHERE version <> '' AND (fact, rule) IN ({readers})"
        )
        self._db.write(
            "INSERT INTO agenda (fact, rule, host, priority, boost, due, attempts, fresh, state) "
            f"SELECT f.id, r.id, '', f.interest, 1, 0, 0, 0, 'deferred' FROM ({readers}) j "
            "JOIN fact f ON f.id = j.fact JOIN rule r ON r.id = j.rule WHERE f.retired IS NULL AND r.signature <> '' "
            "ON CONFLICT (fact, rule) DO UPDATE SET host = '', due = 0, state = 'deferred' "
            "WHERE agenda.state = 'sleeping' AND agenda.attempts = 0"
        )


def _shape(types: Types, name: str) -> list[Json]:
    """Returns all that decides how a type's records merge. The key and `alike` also decide how they are filed."""
    likeness = [dict(types.alike(name)), list(types.distinct(name))] if types.alike(name) else []
    return [list(types.key(name)), list(types.prefer(name)), *likeness]


def log_liveness(db: Database, type_name: str) -> None:
    """Starts the history of a type, each of whose facts has been a row of its own so far."""
    columns = "INSERT INTO history (at, chunk, type, live, fact)"
    db.write(f"{columns} SELECT born, chunk, type, 1, id FROM fact WHERE type = ?", (type_name,))
    db.write(
        f"{columns} SELECT l.at, f.chunk, f.type, l.live, f.id FROM liveness l JOIN fact f ON f.id = l.fact "
        "WHERE f.type = ? ON CONFLICT DO NOTHING",
        (type_name,),
    )
