"""Reads the questions: what each is about, and who asks it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from ...core.infochunk import ROOT
from ...core.values import Json, batches, decode, digest
from ..db.database import Database, marks
from ..tables.entities import public_name
from . import decisions

_MARK_BYTES = 8
_OF_RULE = "l.rule IN (SELECT id FROM rule WHERE name = ?)"
# The row of `show` for each fact that a standing link leads from.
_ASKERS = (
    "CROSS JOIN link l CROSS JOIN fact s LEFT JOIN entity e ON e.fact = s.id "
    "JOIN chunk c ON c.id = coalesce(e.chunk, s.chunk) "
    "WHERE l.target = q.id AND l.retired IS NULL AND s.id = l.source AND +s.retired IS NULL"
)


class Asker(NamedTuple):
    """Describes a record for which a rule asks a question, or once did."""

    fact: int
    live: bool
    still_asks: bool


class Question(NamedTuple):
    chunk: int
    data: Json


def subjects(db: Database, questions: Sequence[int]) -> dict[int, str]:
    """Returns what each question is about. Where equal questions were asked of several facts, that is the first."""
    if not questions:
        return {}
    sql = f"SELECT q.id, c.data FROM fact q {_ASKERS} AND q.id IN ({marks(questions)}) ORDER BY s.id DESC"
    return dict(db.all(sql, questions))


def record_marks(db: Database, questions: Sequence[int]) -> dict[int, set[str]]:
    """Returns the marks by which another fish knows each question, whatever its id is there.

    An entity's own question has the digests of its records, and any other has its own digest. The letter
    keeps a spreadsheet from taking a mark for a number.
    """
    found: dict[int, set[str]] = defaultdict(set)
    for batch in batches(questions):
        for question, note, own, record in db.all(
            "SELECT q.id, l.note, own.digest, c.digest FROM fact q CROSS JOIN link l "
            "JOIN chunk own ON own.id = q.chunk LEFT JOIN entity e ON e.leader = l.source "
            "JOIN fact r ON r.id = coalesce(e.fact, l.source) JOIN chunk c ON c.id = r.chunk "
            f"WHERE q.id IN ({marks(batch)}) AND l.target = q.id AND l.retired IS NULL",
            batch,
        ):
            known_by = record if decisions.terms_in(note).each else own
            found[question].add(f"r{bytes(known_by)[:_MARK_BYTES].hex()}")
    return found


def _asked(db: Database, rule: str, stage: str | None, column: str) -> dict[int, Json]:
    sql = f"SELECT q.chunk, l.note, {column} FROM fact q {_ASKERS} AND q.type = 'question' AND q.retired IS NULL"
    rows = db.all(f"{sql} AND {_OF_RULE} ORDER BY q.id, s.id DESC", (rule,))
    return {chunk: value for chunk, note, value in rows if decisions.terms_in(note).stage == stage}


def asked_by(db: Database, rule: str, stage: str | None) -> dict[int, Json]:
    """Returns what each live question of the rule is about, the oldest first."""
    return {chunk: decode(text) for chunk, text in _asked(db, rule, stage, "c.data").items()}


def ids_of(db: Database, rule: str) -> list[int]:
    """Returns the ids of the rule's live questions, the oldest first."""
    rows = db.all(
        "SELECT DISTINCT q.chunk FROM fact q JOIN link l ON l.target = q.id "
        "WHERE q.type = 'question' AND q.retired IS NULL AND l.retired IS NULL "
        "AND l.rule = (SELECT id FROM rule WHERE name = ?) ORDER BY q.chunk",
        (rule,),
    )
    return [chunk for (chunk,) in rows]


def paths_to(db: Database, rule: str, stage: str | None) -> dict[int, list[tuple[str, str]]]:
    """Returns, for each question that is about no seed, the rules and types on the shortest path from one."""

    @cache
    def step_to(fact: int) -> tuple[int, tuple[str, str]]:
        found = db.one(
            "SELECT f.parent, r.name, f.type FROM fact f JOIN link l ON l.target = f.id AND l.source = f.parent "
            "JOIN rule r ON r.id = l.rule WHERE f.id = ? AND l.retired IS NULL ORDER BY l.stride, r.name",
            (fact,),
        )
        parent, name, kind = found or (ROOT, "", "")
        return parent, (public_name(name), kind)

    def path_to(fact: int) -> list[tuple[str, str]]:
        steps: dict[int, tuple[str, str]] = {}
        while fact != ROOT and fact not in steps:
            parent, steps[fact] = step_to(fact)
            fact = parent
        return list(reversed(steps.values()))

    is_seed = (
        "EXISTS (SELECT 1 FROM link seed JOIN rule r ON r.id = seed.rule WHERE seed.source = 0 "
        "AND seed.target = s.id AND seed.retired IS NULL AND r.name LIKE 'seed%')"
    )
    found = _asked(db, rule, stage, f"CASE WHEN {is_seed} THEN NULL ELSE s.id END")
    return {question: path_to(fact) for question, fact in found.items() if fact}


def unanswered(db: Database, records: Sequence[int]) -> dict[tuple[int, int], int]:
    """Returns, for each of these records and each rule that waits for an answer about it, the question's id."""
    rows = db.all(
        "SELECT l.source, l.rule, q.chunk FROM link l CROSS JOIN fact q "
        f"WHERE l.source IN ({marks(records)}) AND l.retired IS NULL AND q.id = l.target AND +q.type = 'question'",
        records,
    )
    waiting = {
        question
        for batch in batches({row[2] for row in rows})
        for question, decision in decisions.decisions_of(db, batch).items()
        if decision.status != "decided"
    }
    return {(record, rule): question for record, rule, question in rows if question in waiting}


def ever_asked_of(db: Database, records: Collection[int], rule: int) -> list[Question]:
    found = {
        chunk: Question(chunk, decode(text))
        for batch in batches(records)
        for chunk, text in db.all(
            "SELECT c.id, c.data FROM link l CROSS JOIN fact q JOIN chunk c ON c.id = q.chunk "
            f"WHERE l.source IN ({marks(batch)}) AND l.rule = ? AND q.id = l.target AND +q.type = 'question'",
            (*batch, rule),
        )
    }
    return list(found.values())


def stored(db: Database, data: Json) -> Question | None:
    """Returns the stored question, if there is one. An answer outlasts its question, even through `gc`."""
    chunk = db.value("SELECT id FROM chunk WHERE digest = ?", (digest(data),))
    return None if chunk is None else Question(chunk, data)


def askers_of(db: Database, question: int, rule: int) -> list[Asker]:
    """Returns the records for which the rule asks the question, the earliest first."""
    rows = db.all(
        "SELECT s.id, s.retired, l.retired FROM fact q CROSS JOIN link l CROSS JOIN fact s WHERE q.chunk = ? "
        "AND q.type = 'question' AND l.target = q.id AND l.rule = ? AND s.id = l.source ORDER BY l.first_seen",
        (question, rule),
    )
    return [Asker(fact, gone is None, gone is None and ended is None) for fact, gone, ended in rows]
