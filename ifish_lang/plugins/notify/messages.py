"""Puts what has changed since a notification's last message into one message."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from ...plugin.runs import Change, Json, Update, as_text, brief, describe
from .entries import FAILURE, News, Notification

MAX_LINES = 1000  # One message lists so many changes.
_TEXT_LINES = 20  # It shows so many changed lines of one page.
_VALUE = 200  # It shows so many characters of a value.


def _short(value: Json) -> str:
    return brief(" ".join(as_text(value).split()), _VALUE) if value is not None else "none"


def _words(update: Update, change: Change) -> str:
    row = change.finding.data
    if not isinstance(row, dict):
        return f"{change.change} {change.type} {_short(row)}"
    naming = dict.fromkeys(
        name for name in (*update.key(change.type), "title", "name") if row.get(name) is not None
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


def _of_rows(update: Update, entry: Notification) -> Iterator[News]:
    types = [kind for kind in entry.types if kind != FAILURE]
    for change in chain.from_iterable(map(update.changes, types)):
        before = _row_before(change)
        last = update.last_values(change, before) if entry.reads_last else None
        yield News(change.change, change.finding.data, before, last, _words(update, change))


def _row_before(change: Change) -> Json:
    if change.change == "new":
        return None
    row = change.finding.data
    return row | change.before if change.before else row


def _of_failures(update: Update) -> Iterator[News]:
    """Yields the rules that have begun to fail or have recovered, and notes which are failing now."""
    told = update.notes.setdefault("failing", {})
    failing: dict[str, Json] = {}
    for row in update.failures():
        if row["kind"] in ("failed", "suspect"):
            first = failing.setdefault(
                row["rule"], {name: row[name] for name in ("rule", "kind", "input", "error")} | {"count": 0}
            )
            first["count"] += 1
    for name in sorted(failing.keys() - told.keys()):
        row = failing[name]
        told[name] = row
        inputs = f" on {row['count']:,} inputs, such as {_short(row['input'])}" if row["count"] > 1 else ""
        error = brief(" ".join(row["error"].split()), 500)
        yield News("new", row, None, None, f"{name} fails{inputs}: {error}")
    if recovered := told.keys() - failing.keys():
        for name in sorted(recovered - update.rules_under_way()):  # A later page may still fail.
            row = told.pop(name)
            yield News("gone", row, row, row, f"{name} has recovered: it works again")


def compose(update: Update, entry: Notification, call: Callable[..., Json]) -> tuple[str, str] | None:
    """Returns the message's summary and text, or None if there is no news. `call` runs the entry's templates."""
    lines = []
    counts = Counter[str]()
    failures = _of_failures(update) if FAILURE in entry.types else ()
    for news in chain(failures, _of_rows(update, entry)):
        try:
            line = call(entry.line, news)
        except Exception as error:  # One message too many is better than a change that is never reported.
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
