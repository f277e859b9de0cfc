"""Puts what has changed since a notification last told of it into one message."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from ..core.errors import describe
from ..core.infochunk import ROOT
from ..core.values import Json, as_text, brief
from ..lang.compile.notifications import FAILURE, Notification
from ..store.queries import reports
from ..store.queries.changes import Change, changes
from ..store.queries.findings import Findings
from ..store.store import Store

MAX_LINES = 1000  # changes in one message
_TEXT_LINES = 20  # of one page
_VALUE = 200  # characters
News = tuple[str, Json, Json, str]  # the kind of change, the row, the row before, and the default words


def _short(value: Json) -> str:
    return brief(" ".join(as_text(value).split()), _VALUE) if value is not None else "none"


def _words(findings: Findings, change: Change) -> str:
    row = change.finding.data
    if not isinstance(row, dict):
        return f"{change.change} {change.type} {_short(row)}"
    naming = dict.fromkeys(
        name for name in (*findings.types.key(change.type), "title", "name") if row.get(name) is not None
    )
    head = f"{change.change} {change.type} {', '.join(_short(row[name]) for name in naming)}".rstrip()
    if change.lines:
        more = [f"… and {len(change.lines) - _TEXT_LINES:,} more lines"] * (len(change.lines) > _TEXT_LINES)
        return "\n  ".join([f"{head}:", *map(_short, change.lines[:_TEXT_LINES]), *more])
    parts = [
        f"{name}: {_short(old)} → {_short(row.get(name))}" for name, old in (change.before or {}).items()
    ]
    parts = parts or [
        f"{name}: {_short(value)}" for name, value in row.items() if name not in naming and value is not None
    ]
    return f"{head}: {'; '.join(parts)}" if parts else head


def _is_from_first_fill(store: Store, findings: Findings, change: Change, since: float) -> bool:
    """Whether it comes from work that was done for the first time, and not from a refresh."""
    fact = min(
        (fact for fact in findings.with_id(change.finding.id) if fact.retired is None),
        key=lambda f: f.distance,
    )
    while True:
        rows = [
            store.applications.get(fact.parent, rule) for rule in findings.rules_between(fact.parent, fact.id)
        ]
        if any(row and row.since is not None and row.started > since for row in rows):
            return False
        if fact.parent == ROOT:
            return True
        fact = store.facts.get(fact.parent)


def _of_rows(store: Store, entry: Notification, since: float, filling: bool) -> Iterator[News]:
    findings = Findings(store.db)
    for change in (
        change for kind in entry.types if kind != FAILURE for change in changes(findings, since, kind)
    ):
        row = change.finding.data
        if not (filling and change.change == "new" and _is_from_first_fill(store, findings, change, since)):
            before = None if change.change == "new" else row | change.before if change.before else row
            yield change.change, row, before, _words(findings, change)


def _of_failures(store: Store, told: dict[str, Json]) -> Iterator[News]:
    """`told` has a failure of each rule that was failing when it last looked. It is brought up to date."""
    failing: dict[str, Json] = {}
    for row in reports.failures(store.db, None):
        if row["kind"] in ("failed", "suspect"):
            first = failing.setdefault(
                row["rule"], {name: row[name] for name in ("rule", "kind", "input", "error")} | {"count": 0}
            )
            first["count"] += 1
    for name in sorted(failing.keys() - told.keys()):
        row = told[name] = failing[name]
        inputs = f" on {row['count']:,} inputs, such as {_short(row['input'])}" if row["count"] > 1 else ""
        yield "new", row, None, f"{name} fails{inputs}: {brief(' '.join(row['error'].split()), 500)}"
    for name in sorted(told.keys() - failing.keys()):
        yield "gone", told[name], told.pop(name), f"{name} has recovered: it works again"


def compose(
    store: Store, entry: Notification, state: Json, filling: bool, call: Callable[..., Json]
) -> tuple[str, str] | None:
    """The message's summary and text. `call` runs the entry's templates."""
    lines, counts = [], Counter[str]()
    failures = _of_failures(store, state["failing"]) if FAILURE in entry.types else ()
    for news in (*failures, *_of_rows(store, entry, state["since"], filling)):
        try:
            line = call(entry.line, *news)
        except Exception as error:  # better a message too many than a change that is never told
            line = f"{news[3]} (its `when` or `text` failed: {describe(error, entry.node.where)})"
        if line is not None:
            counts[news[0]] += 1
            lines += [line] * (counts.total() <= MAX_LINES)
    if counts.total() > MAX_LINES:
        lines.append(f"… and {counts.total() - MAX_LINES:,} more; `ifish changes` lists them")
    words = {"new": "failing", "gone": "recovered"} if entry.types == [FAILURE] else {}
    summary = ", ".join(f"{count:,} {words.get(kind, kind)}" for kind, count in counts.items())
    return (summary, "\n".join(lines)) if counts else None
