"""Reads how the work stands: what failed, what waits, and what each rule has done."""

from __future__ import annotations

import json
import math
import time
from collections import Counter
from collections.abc import Iterator

from ...core.infochunk import DEPTH, ROOT
from ...core.limits import Limits
from ...core.reasons import SUSPECT, sentence
from ...core.rulings import ASKING_RULE
from ...core.units import timestamp
from ...core.values import Json
from ..db.database import Database, marks
from ..tables.catalog import Catalog
from ..tables.entities import SEED_RULE, public_name
from ..tables.failures import FAILED, IS_CURRENT, IS_UNNEEDED, OF_LIVE_FACTS
from ..tables.tasks import is_outstanding
from . import decisions
from .findings import Findings

USER_RULE = "user"
OWN_RULES = (SEED_RULE, USER_RULE, ASKING_RULE)  # These are ifish's, and belong to no spec.
UNDER_WAY = ("running", "idle", "paused")  # These are the reasons of a run that has not ended.
# Each rule's invalid values of one type, with the first as an example.
_REJECTS = (
    "SELECT rule, type, total, example, reason FROM (SELECT r.rule, r.type, r.example, r.reason, "
    "CAST(sum(r.count) OVER (PARTITION BY r.rule, r.type) AS INTEGER) AS total, "
    "row_number() OVER (PARTITION BY r.rule, r.type ORDER BY r.fact, r.started) AS place "
    "FROM reject r CROSS JOIN fact f WHERE f.id = r.fact AND +f.retired IS NULL) t WHERE place = 1 ORDER BY 1, 2"
)


def _count_invalid_seeds(db: Database, type_name: str) -> int:
    """Counts each seed once, however often it was given and refused."""
    sql = "SELECT count(*) FROM seed WHERE type = ? AND problem <> 'it is empty'"
    return int(db.value(sql, (type_name,)))


def abouts(db: Database) -> dict[str, dict[str, Json]]:
    return {name: json.loads(about) for name, about in db.all("SELECT name, about FROM rule")}


def rules(db: Database) -> dict[int, dict[str, Json]]:
    return {
        rule_id: {"rule": public_name(name), **json.loads(about), "tally": Counter(json.loads(tally))}
        for rule_id, name, about, tally in db.all("SELECT id, name, about, tally FROM rule ORDER BY name")
    }


def failures(db: Database, rule_name: str | None) -> Iterator[dict[str, Json]]:
    """Yields failed applications, and values that did not fit their types."""
    known = {
        rule_id: rule
        for rule_id, rule in rules(db).items()
        if rule.get("state") != "unloaded" and rule_name in (None, rule["rule"])
    }
    for rule_id, reason, detail, at, evidence, fact, chunk, type_name, text in db.stream(
        "SELECT a.rule, a.reason, a.detail, a.finished, a.evidence, f.id, f.chunk, f.type, c.data FROM application a "
        "JOIN fact f ON f.id = a.fact JOIN chunk c ON c.id = f.chunk "
        "WHERE a.status <> 'done' AND a.status = 'failed' AND +f.retired IS NULL "
        f"AND {IS_CURRENT} AND a.rule IN ({marks(list(known))}) ORDER BY a.rule, a.fact",
        list(known),
    ):
        if evidence and known[rule_id].get("service") and reason not in SUSPECT:
            status, answered = _last_reply(db, evidence)
            if status >= 400:  # An edit fails on a stored reply again, which is no news from the server.
                at = min(at, answered)
        yield {
            "kind": "suspect" if reason in SUSPECT else "failed",
            "rule": known[rule_id]["rule"],
            "id": None if fact == ROOT else chunk,
            "type": type_name or None,
            "input": json.loads(text),
            "error": sentence(reason, detail),
            "count": 1,
            "time": timestamp(at),
        }
    for rule_id, type_name, count, example, reason in db.all(_REJECTS):
        if rule_id in known:
            if known[rule_id]["rule"] == SEED_RULE:  # A fish of format 1 has not noted its seeds' problems.
                count = _count_invalid_seeds(db, type_name) or count
            yield {
                "kind": "invalid",
                "rule": known[rule_id]["rule"],
                "id": None,
                "type": type_name,
                "input": example,
                "error": reason,
                "count": count,
                "time": None,
            }
    for entry, error, count, at in db.all(
        "SELECT entry, max(error), count(*), min(created) FROM outbox WHERE sent IS NULL "
        "GROUP BY entry HAVING max(error) IS NOT NULL"
    ):
        if rule_name in (None, entry):
            about = {"error": f"its message waits: {error}", "count": count, "time": timestamp(at)}
            yield {"kind": "notify", "rule": entry, "id": None, "type": None, "input": None, **about}
    for name, failure in db.meta("listener failures", {}).items():
        if rule_name in (None, name):
            yield {"kind": "listener", "rule": name, "id": None, **failure}


def failures_before(db: Database, moment: float) -> int:
    """Counts the applications that failed earlier, have not run since, and are still needed."""
    active = {number for number, rule in rules(db).items() if rule.get("state") != "unloaded"}
    sql = f"SELECT a.rule, count(*) {FAILED} AND a.finished < ? AND NOT EXISTS ({IS_UNNEEDED}) GROUP BY 1"
    counts = db.all(sql, (min(moment, 1e99),))
    return sum(count for rule, count in counts if rule in active)


def _last_reply(db: Database, evidence: str) -> tuple[int, float]:
    """Returns the status of the last reply that an application read, and when the server gave it."""
    sql = "SELECT status, checked FROM response WHERE id = ?"
    return db.one(sql, (json.loads(evidence)[-1],)) or (0, 0.0)


def last_reads(db: Database) -> dict[str, tuple[float | None, int]]:
    """Returns, for each service when it last got a reply that it could use, and for how many inputs it has one."""
    names = {number: rule["rule"] for number, rule in rules(db).items() if rule.get("service")}
    read = "CASE WHEN status = 'cut' THEN coalesce(replied, started) ELSE asked END"
    sql = f"SELECT a.rule, max({read}), count({read}) {OF_LIVE_FACTS} a.rule IN ({marks(list(names))}) GROUP BY 1"
    return {names[rule]: (at, count) for rule, at, count in (db.all(sql, list(names)) if names else ())}


def has_a_rule_only_failed(db: Database) -> bool:
    """Tells whether some rule has failed, and has not completed on any input."""
    failing = db.all("SELECT DISTINCT rule FROM application WHERE status <> 'done' AND status = 'failed'")
    completed = "SELECT 1 FROM application WHERE rule = ? AND (status = 'done' OR asked IS NOT NULL) LIMIT 1"
    return any(not db.one(completed, tuple(rule)) for rule in failing)


def has_ready_task(db: Database) -> bool:
    return db.one("SELECT 1 FROM agenda WHERE state = 'ready' LIMIT 1") is not None


def waiting(db: Database, limits: Limits) -> Counter[str]:
    """Counts the tasks that are left, by what holds them."""
    services = {rule_id for rule_id, rule in rules(db).items() if rule.get("service")}
    counts = Counter(ready=db.value("SELECT count(*) FROM agenda WHERE state IN ('ready', 'deferred')"))
    counts["ready"] += db.value("SELECT count(*) FROM agenda WHERE due > 0 AND attempts > 0")
    counts["ready"] += _left_to_backfill(db).total()
    counts["ready"] = max(counts["ready"], unfinished_searches(db))
    for rule_id, depth, count in db.all(
        f"SELECT a.rule, f.distance / {DEPTH}, count(*) FROM agenda a JOIN fact f ON f.id = a.fact "
        "WHERE a.state = 'held' GROUP BY 1, 2"
    ):
        too_deep = limits.max_depth is not None and depth > limits.max_depth
        counts["steps" if rule_id not in services else "depth" if too_deep else "ready"] += count
    return counts


def _left_to_backfill(db: Database) -> Counter[int]:
    """Counts, for each local rule, the inputs that are new to it and that its back-fill has not reached."""
    left = Counter[int]()
    behind = db.all("SELECT id, about, scanned, scan_end FROM rule WHERE scanned < scan_end")
    for number, text, scanned, scan_end in behind:
        rule = json.loads(text)
        inputs = rule.get("inputs")
        if not inputs or rule.get("state") != "active" or rule.get("service") or rule.get("on_demand"):
            continue
        types = Catalog(db).types()
        kinds = [] if "*" in inputs else [kind for name in inputs for kind in types.family(name)]
        left[number] = db.value(
            "SELECT count(*) FROM fact f WHERE id > ? AND id <= ? AND +retired IS NULL "
            f"AND {f'+type IN ({marks(kinds)})' if kinds else 'id > 0'} "
            "AND NOT EXISTS (SELECT 1 FROM application a WHERE a.fact = f.id AND a.rule = ?) "
            "AND NOT EXISTS (SELECT 1 FROM agenda t WHERE t.fact = f.id AND t.rule = ?)",
            (scanned, scan_end, *kinds, number, number),
        )
    return left


def unfinished_searches(db: Database) -> int:
    """Counts the seeds that still look for their first answer."""
    return int(db.value("SELECT count(*) FROM search WHERE answered = 0"))


def waiting_at_hosts(db: Database) -> list[tuple[int, str, int]]:
    return db.all("SELECT rule, host, count(*) FROM agenda WHERE state = 'ready' GROUP BY rule, host")


def stats(findings: Findings) -> list[dict[str, Json]]:
    db = findings.db
    liked = _liked_through(findings)
    waits = _left_to_backfill(db)
    waits.update(
        dict(db.all(f"SELECT rule, count(*) FROM agenda WHERE {is_outstanding('agenda')} GROUP BY rule"))
    )
    return [
        {
            "rule": rule["rule"],
            **{
                figure: rule["tally"][figure] for figure in ("runs", "requests", "new", "confirmed", "errors")
            },
            "seconds": round(rule["tally"]["microseconds"] / 1e6, 3),
            "liked": liked[rule_id],
            "waiting": waits.get(rule_id, 0),
            "cost": rule.get("cost", 1.0 if rule.get("service") else None),
            "share": share_of(rule["tally"]),
            "rested": rule["tally"]["rests"],
            "state": rule.get("state"),
            **({"paging": stops} if (stops := _paging_stops(rule["tally"])) else {}),
        }
        for rule_id, rule in rules(db).items()
        if rule["rule"] not in OWN_RULES
    ]


def share_of(tally: Counter[str]) -> float | None:
    """Returns the share of its inputs that a service has answered, if it has finished any."""
    return round(tally["answered"] / tally["asked"], 3) if tally["asked"] else None


def _paging_stops(tally: Counter[str]) -> dict[str, int]:
    return {
        name.removeprefix("paging: "): count for name, count in tally.items() if name.startswith("paging: ")
    }


def _liked_through(findings: Findings) -> Counter[int]:
    """Returns, for each rule, the liked facts that it asserts, or that have it on their shortest path from a seed."""
    db = findings.db
    through = Counter[int]()
    for (fact,) in db.all(
        "SELECT DISTINCT parent FROM fact WHERE type = 'like' AND retired IS NULL AND parent > 0"
    ):
        rows = db.all(
            "WITH RECURSIVE path (id, parent) AS (SELECT id, parent FROM fact WHERE id = ?1 "
            "UNION SELECT f.id, f.parent FROM fact f JOIN path p ON f.id = p.parent) "
            "SELECT l.rule FROM path p JOIN link l ON l.source = p.parent AND l.target = p.id WHERE l.retired IS NULL "
            "UNION SELECT rule FROM link WHERE target = ?1 AND retired IS NULL",
            (fact,),
        )
        through.update(rule for (rule,) in rows)
    return through


def _is_spent(run: Json) -> bool:
    budget = run.get("max_requests")
    return bool(run.get("budget_spent")) or (budget is not None and run["requests"] >= budget)


def _next_due(db: Database) -> float | None:
    due: float | None = db.value("SELECT due FROM agenda WHERE state = 'sleeping' ORDER BY due LIMIT 1")
    return due


def _has_work(db: Database, next_due: float | None) -> bool:
    """Tells whether a task waits or is due, or a new or edited rule has yet to look at the facts."""
    if db.one("SELECT 1 FROM agenda WHERE state IN ('ready', 'deferred') LIMIT 1"):
        return True
    if next_due and next_due <= time.time():
        return True
    behind = (json.loads(about) for (about,) in db.all("SELECT about FROM rule WHERE scanned < scan_end"))
    return any(rule.get("state") == "active" and not rule.get("on_demand") for rule in behind)


def status(db: Database, running: bool) -> dict[str, Json]:
    run = db.meta("progress")
    reason = run and run["reason"]
    run = run and {name: value for name, value in run.items() if name != "rests"}
    under_way = reason in UNDER_WAY
    state = "resting" if not running else reason if under_way else "running"
    if state == "idle" and run["waiting"] and _is_spent(run):
        state = "spent"
    if under_way and not running:  # It was killed.
        run["reason"] = "interrupted"
    asked = db.value("SELECT count(*) FROM fact WHERE type = 'question' AND retired IS NULL")
    open_questions = asked and asked - len(decisions.decided(db))
    next_due = _next_due(db)
    return {
        "state": state,
        "version": db.meta("clock", 0),
        "questions": open_questions,
        "failures": failures_before(db, math.inf),
        "has_work": _has_work(db, next_due),
        "next_due": next_due,
        "run": run,
    }
