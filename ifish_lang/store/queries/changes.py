"""Which rows have appeared, changed and gone since a given time."""

from __future__ import annotations

import heapq
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ...core import units
from ...core.entities import differences
from ...core.errors import UsageError
from ...core.infochunk import Fact
from ...core.values import Json, batches, decode, growing_batches
from ..db.database import Database, marks
from .findings import Finding, Findings, Members
from .past import first_fact_after

if TYPE_CHECKING:
    from .revisions import Revision

LAST_REFRESH, LAST_WORK = "refresh", "work"


@dataclass(frozen=True)
class Change:
    change: str  # new, changed or gone
    type: str
    time: float
    finding: Finding
    before: Json = None  # of a changed entity, the fields that differ, as they were
    lines: list[str] | None = None  # of a page whose text has changed, those that differ, after "- " or "+ "

    @property
    def fields_before(self) -> dict[str, Json]:
        """`before`, without a text whose differences are in `lines`."""
        return {name: old for name, old in (self.before or {}).items() if not (self.lines and name == "text")}


def moment(db: Database, since: str | float | datetime | timedelta | None) -> float:
    """By default, the start of the last run, or of the refresh that this run went on with."""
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
            f"--since '{since}' is not a time; write 7d, 2026-12-24, 2026-12-24T18:00, refresh or work"
        ) from None


def _last_run_with_work(db: Database) -> float:
    """The start of the last run that made a request, or changed a fact."""
    latest = db.meta("progress") or {}
    for started, summary in db.stream("SELECT started, summary FROM run ORDER BY id DESC"):
        told = decode(summary) if summary else latest if latest.get("started") == started else None
        if not told or any(told.get(figure) for figure in ("requests", "new_facts", "retired_facts")):
            return float(started)
    return 0.0


def _epoch(seconds: str | float) -> float:
    if isinstance(seconds, str) and 0 < float(seconds) < 1e9:
        raise ValueError  # a bare 7 or 20261224 is ambiguous
    return float(seconds)


class _Event(NamedTuple):
    """A row that came or went."""

    rank: float
    fact: int
    type: str
    time: float
    live: int
    text: str | None = None  # of a type that has a history


def changes(findings: Findings, since: float, type_name: str | None) -> Iterator[Change]:
    """The new and changed rows, most interesting first, and then those that are gone."""
    from .revisions import revision_between, revisions  # it reads pages, which is slow to import

    db = findings.db
    kinds = findings.types.family(type_name) if type_name else sorted(db.meta("changes", {}))
    logged = [kind for kind in kinds if kind in db.meta("entities", {})]
    plain = [kind for kind in kinds if kind not in logged]
    events = _logged(db, logged, since)
    gone: dict[int, _Event] = {}
    came: Iterable[_Event] = ()
    for number, event in enumerate(events):
        if event.live:
            came = chain([event], events)
            break
        gone[number] = event
    by_key: dict[bytes, list[int]] = {}
    for number, event in gone.items():
        for key in findings.clues(event.type, decode(event.text or "null")).surest:
            by_key.setdefault(key, []).append(number)
    pages: set[int] = set()  # that have been given already
    for some in growing_batches(heapq.merge(came, _came(db, plain, since))):
        for event, finding in zip(some, _findings(findings, some), strict=True):
            keys = findings.clues(event.type, finding.data).digests if gone else ()
            twin = next((number for key in keys for number in by_key.get(key, ()) if number in gone), None)
            is_page = event.type in findings.types.documents
            if is_page:
                pages.add(event.fact)
            if twin is None:
                yield Change("new", event.type, event.time, finding)
                continue
            earlier = gone.pop(twin)
            old = decode(earlier.text or "null")
            before = {name: old.get(name) for name in differences(old, finding.data)}
            change = Change("changed", event.type, event.time, finding, before)
            if is_page and (
                revision := revision_between(findings, earlier.fact, event.fact, since, event.time)
            ):
                yield _with_text(change, revision)
            elif before:
                yield change
    for revision in revisions(findings, kinds, since):
        if revision.fact.id not in pages:
            [page] = findings.findings([Members([revision.fact])])
            yield _with_text(Change("changed", revision.fact.type, revision.time, page, {}), revision)
    for some in batches(heapq.merge(gone.values(), _turned(db, plain, since, live=0))):
        for event, finding in zip(some, _findings(findings, some), strict=True):
            yield Change("gone", event.type, event.time, finding)


def _with_text(change: Change, revision: Revision) -> Change:
    page = replace(change.finding, data=change.finding.data | {"text": "\n".join(revision.new)})
    before = change.before | {"text": "\n".join(revision.old)}
    return replace(change, finding=page, before=before, lines=revision.lines())


def _findings(findings: Findings, events: Sequence[_Event]) -> list[Finding]:
    facts = findings.by_id([event.fact for event in events])
    chosen = []
    for event in events:
        fact = facts.get(event.fact) or Fact(
            event.fact, 0, event.type, event.text or "null", retired=event.time
        )
        if event.live and fact.retired is not None:  # other records have come to give the same row
            keys = findings.clues(event.type, decode(event.text or "null")).surest
            fact = next(iter(findings.sharing(keys, True)), fact)
        chosen.append(fact)
    rows = findings.members(chosen) if events[0].live else [Members([fact]) for fact in chosen]
    found = zip(events, findings.findings(rows), strict=True)
    return [
        row if event.live or not event.text else replace(row, data=decode(event.text)) for event, row in found
    ]


def _logged(db: Database, kinds: Sequence[str], since: float) -> Iterator[_Event]:
    """First the rows that went, and then those that came. A text is read only where its fact cannot give it."""
    net = (
        "SELECT type, chunk, max(fact) AS fact, max(at) AS at, sum(2 * live - 1) AS net FROM history "
        f"WHERE at > ? AND type IN ({marks(kinds)}) GROUP BY chunk, type HAVING sum(2 * live - 1) <> 0"
    )
    text = "SELECT data FROM chunk WHERE id = h.chunk"
    sql = (
        "SELECT -coalesce(f.interest, 0), h.fact, h.type, h.at, CASE WHEN net > 0 THEN 1 ELSE 0 END, "
        f"CASE WHEN net < 0 OR f.id IS NULL OR f.retired IS NOT NULL THEN ({text}) END "
        f"FROM ({net}) h LEFT JOIN fact f ON f.id = h.fact ORDER BY 5, 1, 2"
    )
    return map(_Event._make, db.stream(sql, (since, *kinds)) if kinds else ())


def _came(db: Database, kinds: Sequence[str], since: float) -> Iterator[_Event]:
    first_new = first_fact_after(db, since)
    sql = (
        "SELECT -interest, id, type, coalesce((SELECT max(at) FROM liveness WHERE fact = id), born), 1 FROM fact "
        "WHERE type = ? AND retired IS NULL AND +id >= ? ORDER BY interest DESC, id"
    )
    born = [map(_Event._make, ((*row, None) for row in db.stream(sql, (kind, first_new)))) for kind in kinds]
    return heapq.merge(*born, _turned(db, kinds, since, live=1))


def _turned(db: Database, kinds: Sequence[str], since: float, live: int) -> Iterator[_Event]:
    """The older facts that have returned, or else that were retired."""
    then = "coalesce((SELECT live FROM liveness WHERE fact = f.id AND at <= ?1 ORDER BY at DESC LIMIT 1), 1)"
    rows = db.stream(
        f"SELECT -interest, id, type, (SELECT max(at) FROM liveness WHERE fact = f.id), {live} FROM fact f "
        f"WHERE id IN (SELECT fact FROM liveness WHERE at > ?1) AND born <= ?1 AND {then} <> {live} "
        f"AND +retired IS {'' if live else 'NOT'} NULL ORDER BY 1, 2",
        (since,),
    )
    return (_Event(*row) for row in rows if row[2] in kinds)
