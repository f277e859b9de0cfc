"""Finds which rows have appeared, changed and gone since a given time."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ...core.clues import key_digests
from ...core.entities import differences
from ...core.infochunk import Fact
from ...core.types import BUILT_IN_TYPES
from ...core.values import Json, batches, decode, growing_batches
from ..db.database import Database, Row, marks
from ..tables.catalog import Catalog
from .findings import Finding, Findings, Members
from .past import first_fact_after
from .spans import Span

if TYPE_CHECKING:
    from .revisions import Revision

# Whether the fact `f` was live at a time.
_LIVE_AT = "coalesce((SELECT live FROM liveness WHERE fact = f.id AND at <= {} ORDER BY at DESC LIMIT 1), 1)"
_LAST_TURN = "(SELECT max(at) FROM liveness WHERE fact = f.id AND at <= ?2)"


@dataclass(frozen=True)
class Change:
    change: str  # It is new, changed or gone.
    type: str
    time: float
    finding: Finding
    before: Json = None  # It has the fields of a changed entity that differ, as they were.
    lines: list[str] | None = None  # It has the lines of a page that differ, after "- " or "+ ".

    @property
    def fields_before(self) -> dict[str, Json]:
        """Returns `before`, without a text whose differences are in `lines`."""
        return {name: old for name, old in (self.before or {}).items() if not (self.lines and name == "text")}


class _Event(NamedTuple):
    """Describes a row that came or went."""

    rank: float
    fact: int
    type: str
    time: float
    live: int
    text: str | None = None  # Only a type with a history has it.


def changes(findings: Findings, span: Span, types: Sequence[str] | None) -> Iterator[Change]:
    """Yields the new and changed rows, most interesting first, and then those that are gone."""
    db = findings.db
    if types is None:
        kinds = _public_types(db)
    else:
        kinds = list(dict.fromkeys(kind for name in types for kind in findings.types.family(name)))
    has_pages = any(kind in findings.types.documents for kind in kinds)
    if has_pages:
        from .revisions import revision_between, revisions  # It reads pages, which is slow to import.
    logged = [kind for kind in kinds if kind in db.meta("entities", {})]
    plain = [kind for kind in kinds if kind not in logged]
    events = _logged(db, logged, span)
    gone: dict[int, _Event] = {}
    came: Iterable[_Event] = ()
    for number, event in enumerate(events):
        if event.live:
            came = chain([event], events)
            break
        gone[number] = event
    known = [kind for kind in plain if findings.types.known_by(kind)]
    if known:
        retired = _with_texts(findings, _turned(db, known, span, live=0))
        gone = dict(enumerate(heapq.merge(gone.values(), retired)))
    by_key: dict[bytes, list[int]] = {}
    for number, event in gone.items():
        old = decode(event.text or "null")
        for key in _names(findings, event.type, old)[:1] or findings.clues(event.type, old).surest:
            by_key.setdefault(key, []).append(number)
    pages: set[int] = set()  # These have been given already.
    for some in growing_batches(heapq.merge(came, _came(db, plain, span))):
        for event, finding in zip(some, _findings(findings, some, span), strict=True):
            keys = _digests(findings, event.type, finding.data) if gone else ()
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
                revision := revision_between(findings, earlier.fact, event.fact, span, event.time)
            ):
                yield _with_text(change, revision)
            elif before:
                yield change
    for revision in revisions(findings, kinds, span) if has_pages else ():
        if revision.fact.id not in pages:
            [page] = findings.findings([Members([revision.fact])])
            yield _with_text(Change("changed", revision.fact.type, revision.time, page, {}), revision)
    others = [kind for kind in plain if kind not in known]
    for some in batches(heapq.merge(gone.values(), _turned(db, others, span, live=0))):
        for event, finding in zip(some, _findings(findings, some, span), strict=True):
            yield Change("gone", event.type, event.time, finding)


def _names(findings: Findings, kind: str, row: Json) -> list[bytes]:
    """Returns the digests of what the row states in the fields that its type is `known-by`."""
    return key_digests(kind, findings.types.known_by(kind), row)


def _digests(findings: Findings, kind: str, row: Json) -> list[bytes]:
    return _names(findings, kind, row) or findings.clues(kind, row).digests


def _with_texts(findings: Findings, events: Iterable[_Event]) -> Iterator[_Event]:
    for some in batches(events):
        facts = findings.by_id([event.fact for event in some])
        yield from (event._replace(text=facts[event.fact].text) for event in some)


def totals(findings: Findings, span: Span, kinds: Sequence[str]) -> Counter[str]:
    """Counts the rows that `changes` gives. It reads rows only where a new one may be a changed one."""
    db = findings.db
    logged = [kind for kind in kinds if kind in db.meta("entities", {})]
    counts = {kind: Counter[str]() for kind in kinds}
    for kind, change, count in _logged_totals(db, logged, span) if logged else ():
        counts[kind][change] = count
    plain = [kind for kind in kinds if kind not in logged]
    for event in chain(_came(db, plain, span), _turned(db, plain, span, live=0)):
        counts[event.type]["new" if event.live else "gone"] += 1
    for kind in (*logged, *filter(findings.types.known_by, plain)):
        if counts[kind]["gone"] or (kind in findings.types.documents and _has_revisions(db, span)):
            counts[kind] = Counter(
                each.change for each in changes(findings, span, [kind]) if each.type == kind
            )
    return sum(counts.values(), Counter[str]())


def _logged_totals(db: Database, kinds: Sequence[str], span: Span) -> list[Row]:
    """Returns each type with `new` or `gone`, and the number of such rows."""
    earlier_event = db.one("SELECT 1 FROM history WHERE at <= ? LIMIT 1", (span.since,))
    if earlier_event or first_fact_after(db, span.since) > 1:
        change = "CASE WHEN net > 0 THEN 'new' ELSE 'gone' END"
        return db.all(
            f"SELECT type, {change}, count(*) FROM ({_net(kinds)}) h GROUP BY 1, 2", (*span, *kinds)
        )
    # No row can have gone that did not come within the span, so the events need not be paired.
    sql = "SELECT sum(2 * live - 1) FROM history WHERE at <= ? AND type = ?"
    return [(kind, "new", int(db.value(sql, (span.until, kind)) or 0)) for kind in kinds]


def _public_types(db: Database) -> list[str]:
    """Returns the types that have ever changed, without those that hold a pack's working data."""
    declared = Catalog(db).type_definitions()
    return [kind for kind in sorted(db.meta("changes", {})) if not declared.get(kind, {}).get("internal")]


def main_types(findings: Findings, span: Span) -> list[str]:
    """Returns the types whose changes are news.

    Those leave out the user's own likes, internal types, and the key of a type that has changed, as a page's url.
    """
    db = findings.db
    kinds = [kind for kind in _public_types(db) if kind not in BUILT_IN_TYPES]
    has_changed = "SELECT 1 FROM history WHERE at > ? AND at <= ? AND type = ? LIMIT 1"
    keys = {
        name
        for kind in kinds
        for name in findings.types.key(kind)
        if name in kinds and name != kind and db.one(has_changed, (*span, kind))
    }
    return [kind for kind in kinds if kind not in keys]


def _has_revisions(db: Database, span: Span) -> bool:
    return db.one("SELECT 1 FROM revision WHERE at > ? AND at <= ? LIMIT 1", span) is not None


def _with_text(change: Change, revision: Revision) -> Change:
    page = replace(change.finding, data=change.finding.data | {"text": "\n".join(revision.new)})
    before = change.before | {"text": "\n".join(revision.old)}
    return replace(change, finding=page, before=before, lines=revision.lines())


def _findings(findings: Findings, events: Sequence[_Event], span: Span) -> list[Finding]:
    facts = findings.by_id([event.fact for event in events])
    chosen = []
    for event in events:
        fact = facts.get(event.fact) or Fact(
            event.fact, 0, event.type, event.text or "null", retired=event.time
        )
        if event.live and fact.retired is not None:  # Other records have come to give the same row.
            keys = findings.clues(event.type, decode(event.text or "null")).surest
            fact = next(iter(findings.sharing(keys, True)), fact)
        chosen.append(fact)
    rows = findings.members(chosen) if events[0].live else [Members([fact]) for fact in chosen]
    found = zip(events, findings.findings(rows), strict=True)
    return [
        replace(row, data=decode(event.text)) if event.text and (span.is_past or not event.live) else row
        for event, row in found
    ]


def _net(kinds: Sequence[str]) -> str:
    """Returns the query for the rows that came or went on balance. It takes the span, and then the types."""
    return (
        "SELECT type, chunk, max(fact) AS fact, max(at) AS at, sum(2 * live - 1) AS net FROM history "
        f"WHERE at > ? AND at <= ? AND type IN ({marks(kinds)}) GROUP BY chunk, type HAVING sum(2 * live - 1) <> 0"
    )


def _logged(db: Database, kinds: Sequence[str], span: Span) -> Iterator[_Event]:
    """Yields the rows that went, and then those that came. A text is read only where its fact cannot give it."""
    text = "SELECT data FROM chunk WHERE id = h.chunk"
    needs_text = "1 = 1" if span.is_past else "net < 0 OR f.id IS NULL OR f.retired IS NOT NULL"
    sql = (
        "SELECT -coalesce(f.interest, 0), h.fact, h.type, h.at, CASE WHEN net > 0 THEN 1 ELSE 0 END, "
        f"CASE WHEN {needs_text} THEN ({text}) END "
        f"FROM ({_net(kinds)}) h LEFT JOIN fact f ON f.id = h.fact ORDER BY 5, 1, 2"
    )
    return map(_Event._make, db.stream(sql, (*span, *kinds)) if kinds else ())


def _came(db: Database, kinds: Sequence[str], span: Span) -> Iterator[_Event]:
    first_new = first_fact_after(db, span.since)
    was_live = f"born <= ?2 AND id >= ?3 AND {_LIVE_AT.format('?2')} = 1"
    sql = (
        f"SELECT -interest, id, type, coalesce({_LAST_TURN}, born), 1 FROM fact f WHERE type = ?1 AND "
        f"{was_live if span.is_past else 'retired IS NULL AND +id >= ?3'} ORDER BY interest DESC, id"
    )
    born = [(_Event(*row) for row in db.stream(sql, (kind, span.until, first_new))) for kind in kinds]
    return heapq.merge(*born, _turned(db, kinds, span, live=1))


def _turned(db: Database, kinds: Sequence[str], span: Span, live: int) -> Iterator[_Event]:
    """Yields the older facts that have returned if `live` is true, and else those that were retired."""
    at_end = (
        f"{_LIVE_AT.format('?2')} = {live}" if span.is_past else f"+retired IS {'' if live else 'NOT'} NULL"
    )
    rows = db.stream(
        f"SELECT -interest, id, type, {_LAST_TURN}, {live} FROM fact f "
        "WHERE id IN (SELECT fact FROM liveness WHERE at > ?1) AND born <= ?1 "
        f"AND {_LIVE_AT.format('?1')} <> {live} AND {at_end} ORDER BY 1, 2",
        span,
    )
    return (_Event(*row) for row in rows if row[2] in kinds)
