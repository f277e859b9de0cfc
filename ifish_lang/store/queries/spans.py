"""Works out the spans of time in which changes are looked for: those that a user names, and the past refreshes."""

from __future__ import annotations

import time
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from ...core import units
from ...core.errors import UsageError
from ...core.values import decode
from ..db.database import Database
from ..tables.catalog import ROUNDS_KEPT, Catalog
from ..tables.failures import has_failures
from .past import first_fact_after

LAST_REFRESH = "refresh"
LAST_WORK = "work"
NO_END = 1e99
Moment = str | float | datetime | timedelta | None


class Span(NamedTuple):
    since: float
    until: float = NO_END

    @property
    def is_past(self) -> bool:
        return self.until < NO_END


def span_of(db: Database, since: Moment, until: Moment) -> Span:
    return Span(moment(db, since), NO_END if until is None else moment(db, until, "until"))


class Round(NamedTuple):
    span: Span  # It lasts until the next one begins.
    is_refresh: bool
    has_failures: bool


def past_rounds(db: Database, limit: int) -> list[Round]:
    """Returns the refreshes, and the other runs that have changed something, the latest first."""
    noted: dict[float, bool] = dict(Catalog(db)["rounds"])
    if len(noted) < ROUNDS_KEPT:  # An earlier release has noted only its runs.
        earlier = db.all("SELECT started FROM run WHERE started < ?", (min(noted, default=NO_END),))
        noted |= {started: False for (started,) in earlier}
    spans = [Span(*ends) for ends in pairwise([*sorted(noted), NO_END])]
    wanted = (span for span in reversed(spans) if noted[span.since] or _has_changes(db, span))
    failed = set(Catalog(db)["failed rounds"])
    return [
        Round(span, noted[span.since], span.since in failed if span.is_past else has_failures(db))
        for span in islice(wanted, limit)
    ]


def _has_changes(db: Database, span: Span) -> bool:
    return first_fact_after(db, span.since) < first_fact_after(db, span.until) or any(
        db.one(f"SELECT 1 FROM {table} WHERE at > ? AND at <= ? LIMIT 1", span)
        for table in ("history", "revision", "liveness")
    )


def moment(db: Database, since: Moment, flag: str = "since") -> float:
    """Returns the time that a user means.

    By default it is the start of the last run, or of the refresh that it resumed.
    """
    word = str(since).strip().lower()
    if since is None or word in (LAST_REFRESH, LAST_WORK):
        started = float(db.value("SELECT max(started) FROM run") or 0.0)
        begun = float(db.meta("changes since") or started)
        if since is None:
            return begun
        run = min(_last_run_with_work(db), begun) if word == LAST_WORK else begun
        refreshed = float(db.meta("last refresh", 0.0))  # A run that stays has many refreshes.
        return max(run, refreshed)
    if isinstance(since, timedelta):
        return time.time() - since.total_seconds()
    try:
        if isinstance(since, str) and not since.strip().replace(".", "").isdigit():
            try:
                return time.time() - units.duration(since)
            except ValueError:
                since = datetime.fromisoformat(since.strip().upper().replace("/", "-"))
        return since.timestamp() if isinstance(since, datetime) else _epoch(since)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--{flag} '{since}' is not a time; write 7d, 2026-12-24, 2026-12-24T18:00, refresh or work"
        ) from None


def _last_run_with_work(db: Database) -> float:
    """Returns the start of the last run that made a request, or changed a fact."""
    latest = db.meta("progress") or {}
    for started, summary in db.stream("SELECT started, summary FROM run ORDER BY id DESC"):
        told = decode(summary) if summary else latest if latest.get("started") == started else None
        if not told or any(told.get(figure) for figure in ("requests", "new_facts", "retired_facts")):
            return float(started)
    return 0.0


def _epoch(seconds: str | float) -> float:
    if isinstance(seconds, str) and 0 < float(seconds) < 1e9:
        raise ValueError  # A bare 7 or 20261224 is ambiguous.
    return float(seconds)
