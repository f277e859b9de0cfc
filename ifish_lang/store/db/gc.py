"""Deletes retired data and responses that nothing rests on. Nothing else in ifish deletes a fact."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass

from .database import Database, marks

_TABLES_BY_FACT = "application liveness entity_key read rule_source revision want need search".split()
# A merged record keeps its answered question, and the link to it, since those answers still count.
_ANSWERED = (
    "SELECT q.id FROM answer a JOIN fact q ON q.chunk = a.question JOIN link l ON l.target = q.id "
    "JOIN fact s ON s.id = l.source WHERE q.type = 'question' AND s.retired IS NULL"
)
_DOOMED = f"(SELECT id FROM fact WHERE retired <= ?1 EXCEPT {_ANSWERED})"


@dataclass(frozen=True)
class Garbage:
    facts: int
    links: int
    responses: int
    bytes: int


def collect(db: Database, documents: Collection[str], before: float, delete: bool) -> Garbage:
    """Removes what is no longer needed. Without `delete` it takes the work back, so that its figures are exact."""
    db.commit()
    db.begin()
    try:
        used = db.used_bytes()
        for table in ("chunk", "fact", "response", "body"):
            db.set_meta(f"last {table}", db.next_id(table) - 1)  # An id is never given twice.
        links = db.write(
            f"DELETE FROM link WHERE (retired <= ?1 AND target NOT IN ({_ANSWERED})) "
            f"OR source IN {_DOOMED} OR target IN {_DOOMED}",
            (before,),
        )
        # The history of an entity stays for as long as the entity does.
        db.write(
            f"DELETE FROM history WHERE at <= ?1 AND fact IN {_DOOMED} AND NOT EXISTS (SELECT 1 FROM entity_key k "
            "JOIN fact f ON f.id = k.fact WHERE k.digest = history.key AND +f.retired IS NULL)",
            (before,),
        )
        for table in _TABLES_BY_FACT:
            db.write(f"DELETE FROM {table} WHERE fact IN {_DOOMED}", (before,))
        facts = db.write(f"DELETE FROM fact WHERE id IN {_DOOMED}", (before,))
        # EXCEPT, because PostgreSQL's NOT IN is quadratic once it outgrows memory.
        db.write(
            "DELETE FROM chunk WHERE id IN "
            "(SELECT id FROM chunk EXCEPT SELECT chunk FROM fact EXCEPT SELECT question FROM answer "
            "EXCEPT SELECT chunk FROM entity EXCEPT SELECT chunk FROM history)"
        )
        responses = _unused_responses(db, list(documents), before)
        db.write_many("DELETE FROM response WHERE id = ?", responses)
        # A record names the response in which it was first found, which a later one may have replaced.
        db.write(
            "UPDATE fact SET evidence = (SELECT max(l.evidence) FROM link l WHERE l.target = fact.id) "
            "WHERE evidence IS NOT NULL AND NOT EXISTS (SELECT 1 FROM response r WHERE r.id = fact.evidence)"
        )
        for table in ("part", "request"):
            db.write_many(f"DELETE FROM {table} WHERE response = ?", responses)
        db.write("DELETE FROM body WHERE id IN (SELECT id FROM body EXCEPT SELECT body FROM response)")
        garbage = Garbage(facts, links, len(responses), max(0, used - db.used_bytes()))
        if delete:
            db.set_meta("clock", db.meta("clock", 0.0) + 1e-6)  # An open web page then shows what is left.
            db.commit()
            db.vacuum()
    finally:
        db.rollback()
    return garbage


def _unused_responses(db: Database, documents: list[str], before: float) -> list[tuple[int]]:
    read = {
        n
        for (text,) in db.stream(
            "SELECT evidence FROM application WHERE evidence IS NOT NULL "
            "UNION ALL SELECT baseline FROM application WHERE baseline IS NOT NULL"
        )
        for n in json.loads(text)
    }
    # No application notes the redirects or the robots.txt on its way, but a replay needs the latest of them.
    candidates = db.stream(
        "SELECT id FROM response r WHERE checked <= ? "
        "AND (NOT (status BETWEEN 300 AND 399 OR url LIKE '%/robots.txt') "
        "OR EXISTS (SELECT 1 FROM response n WHERE n.request = r.request AND n.checked > r.checked AND n.suspect = 0)) "
        f"EXCEPT SELECT evidence FROM link EXCEPT SELECT evidence FROM fact WHERE type IN ({marks(documents)})",
        (before, *documents),
    )
    unused = {number for (number,) in candidates if number not in read}
    batches = {batch for part, batch in db.stream("SELECT response, batch FROM part") if part not in unused}
    return [(number,) for number in sorted(unused - batches)]
