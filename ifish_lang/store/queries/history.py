"""Finds how the fields of one entity have changed."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...core import units
from ...core.entities import differences
from ...core.errors import UsageError
from ...core.infochunk import Fact
from ...core.values import Json, batches, decode
from ..db.database import Database, Row, marks
from .findings import Findings

_ENDED_BY_ITSELF = ("done", "max-requests", "offline", "waiting")
_BRIEF_SECONDS = 60.0


class _Gap(NamedTuple):
    """Notes that a field has lost its value. That is no change while its rule is applied to the row's new version."""

    row: dict[str, Json]
    since: float
    rules: Collection[str]  # These gave the other fields meanwhile.


def history(findings: Findings, facts: Sequence[Fact]) -> list[dict[str, Json]]:
    """Returns each change of a field of the entities that the facts are records or keys of, the oldest first."""
    records = [fact for fact in findings.kin(facts, retired_too=True) if fact.type in findings.types.keys]
    if not records:
        raise UsageError(
            f"a {facts[0].type} has no history: only a type with a `key` has entities that can change"
        )
    rows: list[dict[str, Json]] = []
    last: dict[bytes, Json] = {}  # For each key, it has the latest row that went.
    gaps: dict[tuple[bytes, str], _Gap] = {}
    for at, live, kind, text, rules in _lasting_events(findings.db, findings.versions(records)[1]):
        own = findings.clues(kind, data := decode(text))
        if not live:
            last |= dict.fromkeys(own.surest, data)
        elif old := next((last[key] for key in own.digests if key in last), None):
            told = decode(rules or "null")
            entity = min(own.surest, default=b"")
            for name in differences(old, data):
                rule = told.get(name, min(told.values(), default=None)) if isinstance(told, dict) else told
                change = {"field": name, "old": old.get(name), "new": data.get(name), "rule": rule}
                row = {"time": units.timestamp(at)} | change
                gap = gaps.pop((entity, name), None)
                if gap and rule not in gap.rules and at - gap.since < _BRIEF_SECONDS:
                    row["old"] = gap.row["old"]
                    gap.row.clear()
                    if row["old"] == row["new"]:
                        continue
                elif row["new"] is None:
                    gaps[entity, name] = _Gap(row, at, told.values() if isinstance(told, dict) else [told])
                rows.append(row)
    return [row for row in rows if row]


def last_values(findings: Findings, type_name: str, row: Json, before: Json, since: float) -> Json:
    """Returns the row `before` a change with each null replaced by its last value, or None if it has no past."""
    if not isinstance(row, dict):
        return before
    last = dict(before or {})
    keys = findings.clues(type_name, row).surest
    if keys and any(last.get(name) is None for name in row | last):
        for (text,) in findings.db.all(
            "SELECT c.data FROM history h JOIN chunk c ON c.id = h.chunk "
            f"WHERE h.key IN ({marks(keys)}) AND h.live = 0 AND +h.at <= ? ORDER BY +h.at DESC",
            (*keys, since),
        ):
            last |= {name: value for name, value in decode(text).items() if last.get(name) is None}
    return last or None


def _lasting_events(db: Database, keys: Iterable[bytes]) -> Iterator[Row]:
    """Yields the events of the keys, but for rows that came and went within one run, as replies arrived in turn.

    A run that stays has many refreshes, so it keeps them all.
    """
    runs = [
        (started, ended)
        for started, ended, summary in db.all("SELECT started, ended, summary FROM run ORDER BY started")
        if summary and decode(summary).get("reason") in _ENDED_BY_ITSELF
    ]

    def occasion(at: float) -> float:
        number = bisect_right(runs, (at, math.inf))
        return float(runs[number - 1][0] if number and at <= runs[number - 1][1] else at)

    sql = (
        "SELECT h.at, h.live, h.type, c.data, h.rules, coalesce(f.born, 0) FROM history h "
        "JOIN chunk c ON c.id = h.chunk LEFT JOIN fact f ON f.id = h.fact WHERE h.key IN"
    )
    events = sorted(row for some in batches(keys) for row in db.all(f"{sql} ({marks(some)})", some))
    for began, together in groupby(events, lambda event: occasion(event[0])):
        came: dict[tuple[str, str], Row] = {}
        for *event, born in together:
            if event[1]:
                came[event[2], event[3]] = tuple(event)
            elif not came.pop((event[2], event[3]), None) and occasion(born) != began:
                yield tuple(event)
        yield from came.values()
