"""Finds what an application had read and found at an earlier time, and which applications are still to finish."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from ...core.infochunk import Fact
from ...core.values import batches
from ...core.work import Pair
from ..db.database import Database, marks
from ..tables.facts import FACT_COLUMNS

# Whether the fact `f` was live at the time that is the first parameter.
_WAS_LIVE = (
    "f.born <= ?1 AND "
    "coalesce((SELECT live FROM liveness WHERE fact = f.id AND at <= ?1 ORDER BY at DESC LIMIT 1), 1) = 1"
)
_TARGETS = "link l JOIN fact f ON f.id = l.target JOIN chunk c ON c.id = f.chunk"


class Fetch(NamedTuple):
    """Says when a stored response came, and to which request."""

    id: int
    request: bytes
    fetched: float


def first_fact_after(db: Database, since: float) -> int:
    """Returns the id from which on facts were born after that time. Ids grow with time."""

    def is_later(number: int) -> bool:
        born = db.value("SELECT born FROM fact WHERE id >= ? ORDER BY id LIMIT 1", (number,))
        return bool((born or math.inf) > since)

    return bisect_left(range(db.next_id("fact")), True, lo=1, key=is_later)


def was_live(db: Database, fact: int, at: float) -> bool:
    return bool(db.one(f"SELECT 1 FROM fact f WHERE f.id = ?2 AND {_WAS_LIVE}", (at, fact)))


def found_now(db: Database, application: Pair) -> list[Fact]:
    sql = f"SELECT {FACT_COLUMNS} FROM {_TARGETS} WHERE l.source = ? AND l.rule = ? AND l.retired IS NULL"
    return [Fact(*row) for row in db.all(sql, application)]


def found_then(db: Database, application: Pair, at: float) -> list[tuple[Fact, int | None]]:
    """Returns what an application had found at a time.

    Each fact has its response, unless its link was renewed since.
    """
    rows = db.all(
        f"SELECT CASE WHEN l.last_seen <= ?1 THEN l.evidence END, {FACT_COLUMNS} FROM {_TARGETS} "
        "WHERE l.source = ?2 AND l.rule = ?3 AND l.first_seen <= ?1 AND (l.retired IS NULL OR l.retired > ?1) "
        f"AND {_WAS_LIVE}",
        (at, *application),
    )
    return [(Fact(*row[1:]), row[0]) for row in rows]


def finders(db: Database, fact: int, source: int | None, retired_after: float = math.inf) -> list[Pair]:
    """Returns the applications whose links to the fact stand, or did until lately. A source narrows them down."""
    sql = "SELECT source, rule FROM link WHERE target = ? AND (retired IS NULL OR retired > ?)"
    parameters = (fact, min(retired_after, 1e99))
    if source is None:
        return db.all(sql, parameters)
    return db.all(f"{sql} AND source = ?", (*parameters, source))


def fetches(db: Database, responses: Collection[int]) -> list[Fetch]:
    sql = "SELECT id, request, fetched FROM response WHERE id IN"
    rows = (row for some in batches(responses) for row in db.all(f"{sql} ({marks(some)})", some))
    return [Fetch(number, bytes(request), fetched) for number, request, fetched in rows]


def fetch_then(db: Database, request: bytes, at: float) -> Fetch | None:
    """Returns the response that answered the request at that time."""
    row = db.one(
        "SELECT id, fetched FROM response WHERE request = ? AND fetched <= ? AND suspect = 0 "
        "ORDER BY checked DESC LIMIT 1",
        (request, at),
    )
    return Fetch(row[0], request, row[1]) if row else None


def unfinished_evidence(db: Database) -> list[tuple[int, int, int]]:
    """Returns the fact and rule of each unfinished application, with each response that its findings rest on."""
    return db.all(
        "SELECT DISTINCT a.fact, a.rule, l.evidence FROM application a "
        "JOIN link l ON l.source = a.fact AND l.rule = a.rule "
        "WHERE a.status <> 'done' AND a.status <> 'cut' AND l.retired IS NULL AND l.evidence IS NOT NULL"
    )


def never_finished(db: Database, first_fact: int) -> list[Pair]:
    """Returns the applications that have begun but never completed, and those that wait for facts from this id on."""
    begun = db.all(
        "SELECT fact, rule FROM application WHERE status <> 'done' AND status <> 'cut' AND asked IS NULL"
    )
    waiting = db.all(
        "SELECT t.fact, t.rule FROM agenda t WHERE t.fact >= ? AND +t.state <> 'unneeded' "
        "AND NOT EXISTS (SELECT 1 FROM application a WHERE a.fact = t.fact AND a.rule = t.rule)",
        (first_fact,),
    )
    return [*begun, *waiting]


def half_read(db: Database) -> list[Pair]:
    """Returns the applications that have stopped between two pages."""
    return db.all("SELECT fact, rule FROM application WHERE status <> 'done' AND status = 'partial'")


def failed_refreshes(db: Database) -> list[Pair]:
    """Returns the applications that have failed after an earlier run of theirs had completed."""
    sql = "SELECT fact, rule FROM application WHERE status <> 'done' AND status = 'failed'"
    return db.all(f"{sql} AND asked IS NOT NULL")


def is_confirming(db: Database) -> bool:
    """Tells whether a read that lacks rows has still to find out whether they are gone."""
    sql = "SELECT 1 FROM application a JOIN fact f ON f.id = a.fact WHERE a.status <> 'done'"
    return db.one(f"{sql} AND a.reason = 'confirming' AND +f.retired IS NULL LIMIT 1") is not None


def rules_under_way(db: Database) -> set[str]:
    """Returns the rules with an application that has begun again, and whose outcome is not known yet."""
    rows = db.all(
        "SELECT DISTINCT r.name FROM application a JOIN rule r ON r.id = a.rule JOIN fact f ON f.id = a.fact "
        "WHERE a.status <> 'done' AND a.status IN ('partial', 'outdated') AND +f.retired IS NULL"
    )
    return {name for (name,) in rows}
