"""Puts what has changed since a notification last told of it into one message."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from ...core.errors import describe
from ...core.values import Json, as_text, brief
from ...runtime.causes import Causes
from ...store.queries import past, reports
from ...store.queries.changes import Change, changes
from ...store.queries.findings import Findings
from ...store.queries.history import last_values
from ...store.store import Store
from .entries import FAILURE, News, Notification

MAX_LINES = 1000  # changes in one message
_TEXT_LINES = 20  # of one page
_VALUE = 200  # characters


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
    parts = [f"{name}: {_short(old)} → {_short(row.get(name))}" for name, old in change.fields_before.items()]
    if change.lines:
        lines = [_short(line) for line in change.lines[:_TEXT_LINES]]
        if len(change.lines) > _TEXT_LINES:
            lines.append(f"… and {len(change.lines) - _TEXT_LINES:,} more lines")
        return "\n  ".join([f"{head}:", *parts, *lines])
    parts = parts or [
        f"{name}: {_short(value)}" for name, value in row.items() if name not in naming and value is not None
    ]
    return f"{head}: {'; '.join(parts)}" if parts else head


def _of_rows(store: Store, entry: Notification, since: float, causes: Causes | None) -> Iterator[News]:
    if causes and causes.is_first_fill:
        return
    findings = Findings(store.db)
    found = (change for kind in entry.types if kind != FAILURE for change in changes(findings, since, kind))
    for change in filter(None, map(causes.news, found)) if causes else found:
        row = change.finding.data
        before = None if change.change == "new" else row | change.before if change.before else row
        last = last_values(findings, change.type, row, before, since) if entry.reads_last else None
        yield News(change.change, row, before, last, _words(findings, change))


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
        error = brief(" ".join(row["error"].split()), 500)
        yield News("new", row, None, None, f"{name} fails{inputs}: {error}")
    if recovered := told.keys() - failing.keys():
        for name in sorted(recovered - past.rules_under_way(store.db)):  # A later page may still fail.
            row = told.pop(name)
            yield News("gone", row, row, row, f"{name} has recovered: it works again")


def compose(
    store: Store, entry: Notification, state: Json, causes: Causes | None, call: Callable[..., Json]
) -> tuple[str, str] | None:
    """The message's summary and text. `call` runs the entry's templates, and `causes` is given while quiet."""
    lines, counts = [], Counter[str]()
    failures = _of_failures(store, state["failing"]) if FAILURE in entry.types else ()
    for news in chain(failures, _of_rows(store, entry, state["since"], causes)):
        try:
            line = call(entry.line, news)
        except Exception as error:  # better a message too many than a change that is never told
            line = f"{news.words} (its `when` or `text` failed: {describe(error, entry.node.where)})"
        if line is not None:
            counts[news.change] += 1
            if counts.total() <= MAX_LINES:
                lines.append(line)
    if counts.total() > MAX_LINES:
        lines.append(f"… and {counts.total() - MAX_LINES:,} more; `ifish changes` lists them")
    words = {"new": "failing", "gone": "recovered"} if entry.types == [FAILURE] else {}
    summary = ", ".join(f"{count:,} {words.get(kind, kind)}" for kind, count in counts.items())
    return (summary, "\n".join(lines)) if counts else None
