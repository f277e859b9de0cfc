"""Stores applications, and the values that their types refused."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields

import orjson

from ...core.listing import Doubt, Listing
from ...core.reasons import Reason
from ...core.storage import InputCounts
from ...core.values import decode, encode
from ...core.work import DONE, VOID, ApplicationRow, Pair
from ..db.database import Database, Row, marks

_COLUMNS = (
    "version status started asked since resume detail evidence joined baseline reason rated_input listing doubt replied"
).split()
APPLICATION_COLUMNS = ", ".join(f"a.{name}" for name in ("rule", *_COLUMNS))
_VOIDED_AT_ONCE = 20_000
_MARKS = 2**21 - 9
_SELECT = f"SELECT {APPLICATION_COLUMNS} FROM application a"
_INTO = f"application (fact, rule, finished, {', '.join(_COLUMNS)})"
_REPLACE = "ON CONFLICT (fact, rule) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in ("finished", *_COLUMNS)
)
_LISTING_DEFAULTS = [(field.name, field.default) for field in fields(Listing)]


def application_of(row: Row) -> ApplicationRow:
    _, version, status, started, asked, since, resume, detail, evidence, joined, baseline = row[:11]
    reason, rated_input, listing, doubt, replied = row[11:]
    return ApplicationRow(
        version,
        status,
        started,
        asked,
        since,
        resume and decode(resume),
        detail,
        orjson.loads(evidence) if evidence else (),
        joined and decode(joined),
        decode(baseline) if baseline else (),
        reason and Reason(reason),
        bool(rated_input),
        listing and Listing(**orjson.loads(listing)),
        doubt and Doubt(**orjson.loads(doubt)),
        replied,
    )


def _columns(row: ApplicationRow) -> Row:
    return (
        *row[:5],
        None if row.cursor is None else encode(row.cursor),
        row.detail,
        encode(row.evidence) if row.evidence else None,
        encode(row.joined) if row.joined else None,
        encode(row.baseline) if row.baseline else None,
        row.reason and row.reason.value,
        int(row.rated_input),
        row.listing and _spelt(row.listing),
        row.doubt and encode(row.doubt),
        row.replied,
    )


def _spelt(listing: Listing) -> str:
    """Leaves out the defaults, since every application of a service has a listing."""
    return encode(
        {name: value for name, default in _LISTING_DEFAULTS if (value := getattr(listing, name)) != default}
    )


class Applications:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unwritten: dict[int, dict[int, tuple[ApplicationRow, float]]] = {}
        self._ahead: dict[tuple[int, int], ApplicationRow] = {}  # They hold until anything is written.
        # Spares the query for a new fact that the rule has not been applied to, which is most that are started.
        self._first_new_fact = db.next_id("fact")
        self._applied = bytearray(_MARKS)
        self._rejecting = {rule for (rule,) in db.all("SELECT DISTINCT rule FROM reject")}

    def get(self, fact: int, rule: int) -> ApplicationRow | None:
        if unwritten := self._unwritten.get(fact, {}).get(rule):
            return unwritten[0]
        if fact >= self._first_new_fact and not self._applied[(fact * 31 + rule) % _MARKS]:
            return None
        if ahead := self._ahead.get((fact, rule)):
            return ahead
        row = self._db.one(f"{_SELECT} WHERE fact = ? AND rule = ?", (fact, rule))
        return application_of(row) if row else None

    def read_ahead(self, rule: int, facts: Sequence[int]) -> list[ApplicationRow]:
        """Reads in one query what `get` is about to be asked for."""
        if not facts:
            return []
        sql = f"SELECT {APPLICATION_COLUMNS}, a.fact FROM application a WHERE rule = ? AND fact IN ({marks(facts)})"
        found = {(row[-1], rule): application_of(row[:-1]) for row in self._db.all(sql, (rule, *facts))}
        self._ahead |= found
        return list(found.values())

    def all_of(self, fact: int) -> dict[int, ApplicationRow]:
        written = {row[0]: application_of(row) for row in self._db.all(f"{_SELECT} WHERE fact = ?", (fact,))}
        return written | {rule: kept for rule, (kept, _) in self._unwritten.get(fact, {}).items()}

    def between(self, rule: int, low: int, high: int) -> dict[int, ApplicationRow]:
        """Returns the rule's applications to the facts in (low, high]."""
        self.flush()
        sql = f"SELECT {APPLICATION_COLUMNS}, a.fact FROM application a WHERE fact > ? AND fact <= ? AND +rule = ?"
        return {row[-1]: application_of(row[:-1]) for row in self._db.all(sql, (low, high, rule))}

    def put(self, fact: int, rule: int, row: ApplicationRow, now: float) -> None:
        self._db.begin()
        self._applied[(fact * 31 + rule) % _MARKS] = 1
        self._unwritten.setdefault(fact, {})[rule] = (row, now)

    def flush(self) -> None:
        self._ahead = {}
        with self._db.writing():
            unwritten = self._unwritten
            self._unwritten = {}
            rows = [
                (fact, rule, now, *_columns(kept))
                for fact, rules in unwritten.items()
                for rule, (kept, now) in rules.items()
            ]
            self._db.insert(_INTO, rows, _REPLACE)

    def ended_with(self, status: str, reasons: Collection[Reason] = ()) -> list[tuple[int, int]]:
        """Returns each fact and rule whose application has the status, and one of the reasons if any are given."""
        self.flush()
        names = [reason.value for reason in reasons]
        sql = "SELECT fact, rule FROM application WHERE status = ?"
        if status != DONE:
            sql += " AND status <> 'done'"  # This lets the index serve.
        if names:
            sql += f" AND reason IN ({marks(names)})"
        return self._db.all(sql, (status, *names))

    def count_inputs(self, rule: int, since: float) -> InputCounts:
        """Counts the rule's inputs that have findings.

        The caller has written the links and facts that were in memory.
        """
        self.flush()
        [counts] = self._db.all(
            "SELECT count(*), count(CASE WHEN a.finished >= ?2 THEN 1 END), count(CASE WHEN f.parent <= 0 THEN 1 END) "
            "FROM application a JOIN fact f ON f.id = a.fact WHERE a.rule = ?1 AND +f.retired IS NULL AND EXISTS "
            "(SELECT 1 FROM link l WHERE l.source = a.fact AND l.rule = ?1 AND l.retired IS NULL)",
            (rule, since),
        )
        return InputCounts(*counts)

    def order_full_reads(self, rule: int) -> None:
        """Has a mirror read everything at its next refresh."""
        self.flush()
        rows = self._db.all("SELECT fact, listing FROM application WHERE rule = ?", (rule,))
        self._db.write_many(
            "UPDATE application SET listing = ? WHERE fact = ? AND rule = ?",
            [(encode(orjson.loads(listing or "{}") | {"synced": 0.0}), fact, rule) for fact, listing in rows],
        )

    def rated_by(self, rule: int) -> list[int]:
        self.flush()
        rows = self._db.all("SELECT fact FROM application WHERE rule = ? AND rated_input = 1", (rule,))
        return [fact for (fact,) in rows]

    def void_all(self, rule: int) -> None:
        self.flush()
        # In parts, since SQLite holds all that one statement overwrites in memory.
        for first in range(0, self._db.next_id("fact"), _VOIDED_AT_ONCE):
            self._db.write(
                "UPDATE application SET version = ?, status = 'done', resume = NULL, detail = NULL, "
                "baseline = NULL, reason = NULL, rated_input = 0, listing = NULL, doubt = NULL "
                "WHERE fact >= ? AND fact < ? AND rule = ?",
                (VOID, first, first + _VOIDED_AT_ONCE, rule),
            )
        self.forget_rejects(rule)

    def reject(self, pair: Pair, started: float, rejects: Mapping[str, tuple[int, str, str]]) -> None:
        """Adds to the invalid values that an application has met since it started, page by page."""
        fact, rule = pair
        self._rejecting.add(rule)
        self._db.write_many(
            "INSERT INTO reject VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (rule, fact, type, started) "
            "DO UPDATE SET count = reject.count + excluded.count",
            [(rule, fact, type_name, started, *about) for type_name, about in rejects.items()],
        )

    def forget_earlier_rejects(self, pair: Pair, started: float) -> None:
        if pair[1] in self._rejecting:
            self._db.write("DELETE FROM reject WHERE fact = ? AND rule = ? AND started < ?", (*pair, started))

    def forget_rejects(self, rule: int) -> None:
        self._db.write("DELETE FROM reject WHERE rule = ?", (rule,))
