"""What is kept of applications, and of the values that their types refused."""

from __future__ import annotations

import orjson

from ...core.values import decode, encode
from ...core.work import FAILED, RATED_INPUT, VOID, ApplicationRow
from ..db.database import Database, Row

APPLICATION_COLUMNS = (
    "a.rule, a.version, a.status, a.started, a.asked, a.since, a.resume, "
    "a.detail, a.evidence, a.joined, a.baseline"
)
_VOIDED_AT_ONCE = 20_000
_MARKS = 2**21 - 9
_SELECT = f"SELECT {APPLICATION_COLUMNS} FROM application a"
_CHANGING = "version status started asked since resume detail evidence finished joined baseline".split()
_REPLACE = "ON CONFLICT (fact, rule) DO UPDATE SET " + ", ".join(f"{c} = excluded.{c}" for c in _CHANGING)


def application_of(row: Row) -> ApplicationRow:
    _, version, status, started, asked, since, resume, detail, evidence, joined, baseline = row
    cursor, responses = resume and decode(resume), orjson.loads(evidence) if evidence else ()
    return ApplicationRow(
        version,
        status,
        started,
        asked,
        since,
        cursor,
        detail,
        responses,
        joined and decode(joined),
        decode(baseline) if baseline else (),
    )


def _columns(row: ApplicationRow, finished: float) -> Row:
    cursor, evidence = (
        None if row.cursor is None else encode(row.cursor),
        encode(row.evidence) if row.evidence else None,
    )
    return (
        *row[:5],
        cursor,
        row.detail,
        evidence,
        finished,
        *(encode(part) if part else None for part in row[8:]),
    )


class Applications:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unwritten: dict[int, dict[int, tuple[ApplicationRow, float]]] = {}
        # Spares the query for a new fact that the rule has not been applied to, which is most that are started.
        self._first_new_fact, self._applied = db.next_id("fact"), bytearray(_MARKS)

    def get(self, fact: int, rule: int) -> ApplicationRow | None:
        if unwritten := self._unwritten.get(fact, {}).get(rule):
            return unwritten[0]
        if fact >= self._first_new_fact and not self._applied[(fact * 31 + rule) % _MARKS]:
            return None
        row = self._db.one(f"{_SELECT} WHERE fact = ? AND rule = ?", (fact, rule))
        return application_of(row) if row else None

    def all_of(self, fact: int) -> dict[int, ApplicationRow]:
        written = {row[0]: application_of(row) for row in self._db.all(f"{_SELECT} WHERE fact = ?", (fact,))}
        return written | {rule: kept for rule, (kept, _) in self._unwritten.get(fact, {}).items()}

    def put(self, fact: int, rule: int, row: ApplicationRow, now: float) -> None:
        self._db.begin()
        self._applied[(fact * 31 + rule) % _MARKS] = 1
        self._unwritten.setdefault(fact, {})[rule] = (row, now)

    def flush(self) -> None:
        with self._db.writing():
            unwritten, self._unwritten = self._unwritten, {}
            rows = [
                (fact, rule, *_columns(kept, now))
                for fact, rules in unwritten.items()
                for rule, (kept, now) in rules.items()
            ]
            self._db.insert("application", rows, _REPLACE)

    def failed(self, opening: str = "") -> list[tuple[int, int]]:
        """Those whose error begins so."""
        self.flush()
        sql = "SELECT fact, rule FROM application WHERE status <> 'done' AND status = ? AND coalesce(detail, '') LIKE ?"
        return self._db.all(sql, (FAILED, f"{opening}%"))

    def rated_by(self, rule: int) -> list[int]:
        self.flush()
        return [
            row[0]
            for row in self._db.all(
                "SELECT fact FROM application WHERE rule = ? AND detail = ?", (rule, RATED_INPUT)
            )
        ]

    def void_all(self, rule: int) -> None:
        self.flush()
        # In parts, since SQLite holds all that one statement overwrites in memory.
        for first in range(0, self._db.next_id("fact"), _VOIDED_AT_ONCE):
            self._db.write(
                "UPDATE application SET version = ?, status = 'done', resume = NULL, detail = NULL "
                "WHERE fact >= ? AND fact < ? AND rule = ?",
                (VOID, first, first + _VOIDED_AT_ONCE, rule),
            )
        self.forget_rejects(rule)

    def reject(self, rule: int, type_name: str, count: int, example: str, reason: str) -> None:
        self._db.write(
            "INSERT INTO reject VALUES (?, ?, ?, ?, ?) ON CONFLICT (rule, type) "
            "DO UPDATE SET count = reject.count + excluded.count",
            (rule, type_name, count, example, reason),
        )

    def forget_rejects(self, rule: int) -> None:
        self._db.write("DELETE FROM reject WHERE rule = ?", (rule,))
