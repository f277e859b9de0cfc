"""Finds what stands in the way of each rule at present. Its tally of errors counts the past too."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from ...core.units import timestamp
from ...core.values import Json
from ..db.database import Database
from ..tables.failures import FAILED, OF_LIVE_FACTS
from . import reports

_SUSPECT = "coalesce(a.reason, '') IN ('broken', 'shrunk')"
_KINDS = {
    "failed": f"{FAILED} AND NOT {_SUSPECT}",
    "suspect": f"{FAILED} AND {_SUSPECT}",
    "skipped": f"{OF_LIVE_FACTS} a.reason = 'skipped' AND a.status = 'done'",
}


def _active(rules: dict[int, dict[str, Json]]) -> set[int]:
    return {number for number, rule in rules.items() if rule.get("state") != "unloaded"}


def troubles(db: Database, lacking: Callable[[str], str | None]) -> Iterator[dict[str, Json]]:
    """Yields what holds up each rule. `lacking` gives the variable of a secret that is not set."""
    rules = reports.rules(db)

    def trouble(rule: int, kind: str, count: int | None, **more: Json) -> dict[str, Json]:
        about = {"rule": rules[rule]["rule"], "kind": kind, "count": count}
        return about | {"example": None, "host": None, "until": None} | more

    active = _active(rules)
    for rule in sorted(active):
        for variable in filter(None, map(lacking, rules[rule].get("secrets", ()))):
            yield trouble(rule, "secret", None, example=variable)
    for kind, condition in _KINDS.items():
        for rule, count, example in db.all(f"SELECT a.rule, count(*), max(a.detail) {condition} GROUP BY 1"):
            if rule in active:
                yield trouble(rule, kind, count, example=example)
    rests = {(rule, host): until for rule, host, until in (db.meta("progress") or {}).get("rests", ())}
    for rule, host, count in (
        db.all("SELECT rule, host, count(*) FROM agenda WHERE state = 'ready' OR attempts > 0 GROUP BY 1, 2")
        if rests
        else ()
    ):
        for kind, until in ("resting", rests.get((rule, host))), ("parked", rests.get((None, host))):
            if rule in active and until and until > time.time():
                yield trouble(rule, kind, count, host=host, until=timestamp(until))
    for rule in sorted(rules.keys() - active):
        if rules[rule]["rule"] != "seed" and db.one(
            "SELECT 1 FROM link WHERE rule = ? AND retired IS NULL LIMIT 1", (rule,)
        ):
            yield trouble(rule, "unloaded", None)
