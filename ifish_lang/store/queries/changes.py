"""What appeared, changed and went since a given time."""

from __future__ import annotations

import heapq
import json
import math
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...core import units
from ...core.errors import UsageError
from ...core.infochunk import Fact
from ...core.values import Json, canonical
from ..db.database import Database, marks
from .findings import Finding, Findings, merge


@dataclass(frozen=True)
class Change:
    change: str  # new, changed or gone
    type: str
    time: float
    finding: Finding
    before: Json = None  # of a changed entity, the fields that differ, as they were


def moment(db: Database, since: str | float | datetime | timedelta | None) -> float:
    """By default, the start of the last run."""
    if since is None:
        return float(db.value("SELECT max(started) FROM run") or 0.0)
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
            f"--since '{since}' is not a time; write 7d, 2026-12-24 or 2026-12-24T18:00"
        ) from None


def _epoch(seconds: str | float) -> float:
    if isinstance(seconds, str) and 0 < float(seconds) < 1e9:
        raise ValueError  # a bare 7 or 20261224 is ambiguous
    return float(seconds)


def changes(findings: Findings, since: float, type_name: str | None) -> Iterator[Change]:
    db, done = findings.db, set[int]()
    family = type_name and findings.types.family(type_name)

    def live_then(fact: Fact) -> bool:
        born, live = db.all(
            "SELECT born, (SELECT live FROM liveness WHERE fact = ?1 AND at <= ?2 ORDER BY at DESC LIMIT 1) "
            "FROM fact WHERE id = ?1",
            (fact.id, since),
        )[0]
        return bool(born <= since and live != 0)

    for fact in _touched(findings, since, family or sorted(db.meta("changes", {}))):
        if fact.id in done or live_then(fact) == (fact.retired is None):
            continue
        keyed = bool(findings.types.key(fact.type)) and fact.text.startswith("{")
        members = findings.entity(fact, retired_too=True)
        done.update(member.id for member in members[1:])
        then, now = [m for m in members if live_then(m)], [m for m in members if m.retired is None]
        at = max(_last_change(db, member) for member in members)
        if not (then and now):
            yield Change("new" if now else "gone", fact.type, at, findings.row(now or then, keyed))
            continue
        finding = findings.row(now, keyed)
        old, _ = merge(
            [(json.loads(member.text), findings.support_by_rule(member, since)) for member in then]
        )
        before = {
            name: old.get(name)
            for name in old | finding.data
            if canonical(old.get(name)) != canonical(finding.data.get(name))
        }
        if before:
            yield Change("changed", fact.type, at, finding, before)


def _touched(findings: Findings, since: float, kinds: Sequence[str]) -> Iterator[Fact]:
    """The facts that were born, retired or revived since then, most interesting first."""
    db = findings.db

    def born_since(number: int) -> bool:
        return (
            db.value("SELECT born FROM fact WHERE id >= ? ORDER BY id LIMIT 1", (number,)) or math.inf
        ) > since

    first_new = bisect_left(range(db.next_id("fact")), True, lo=1, key=born_since)  # ids grow with time
    ranked = "SELECT -interest, id FROM fact WHERE {} ORDER BY interest DESC, id"
    streams = [
        db.stream(ranked.format("type = ? AND retired IS NULL AND +id >= ?"), (kind, first_new))
        for kind in kinds
    ]
    older = f"id IN (SELECT fact FROM liveness WHERE at > ? AND fact < ?) AND +type IN ({marks(kinds)})"
    for _, number in heapq.merge(*streams, db.stream(ranked.format(older), (since, first_new, *kinds))):
        yield from findings.facts("f.id = ?", number)


def _last_change(db: Database, fact: Fact) -> float:
    sql = "SELECT coalesce((SELECT max(at) FROM liveness WHERE fact = ?1), born) FROM fact WHERE id = ?1"
    return float(db.value(sql, (fact.id,)))
