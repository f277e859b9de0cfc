"""Reads the answers to questions, together with the terms on which they were asked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ...core.decisions import Decision, GivenAnswer, Terms
from ...core.values import batches, decode
from ..db.database import Database, marks

_ANSWERS = "SELECT question, reviewer, final, value, reason, note, at, coalesce(changed, at) FROM answer"
# A link that stands says on which terms its rule asks the question `q`.
_ASKED = (
    "fact q CROSS JOIN link l CROSS JOIN fact s WHERE +q.type = 'question' AND +q.retired IS NULL "
    "AND l.target = q.id AND l.retired IS NULL AND s.id = l.source AND +s.retired IS NULL"
)


@lru_cache(64)
def terms_in(note: str | None) -> Terms:
    stated = decode(note) if note else None
    if not isinstance(stated, dict):
        return Terms()
    return Terms(**{name: stated[name] for name in Terms._fields if name in stated})


def _given(rows: Iterable[Sequence[Any]]) -> list[GivenAnswer]:
    return [
        GivenAnswer(question, by, bool(final), decode(value), reason, note, at, changed)
        for question, by, final, value, reason, note, at, changed in rows
    ]


def given_to(db: Database, questions: Collection[int]) -> list[GivenAnswer]:
    """Returns the answers as they are stored, in the order in which they were first given."""
    rows = (
        row
        for batch in batches(questions)
        for row in db.all(f"{_ANSWERS} WHERE question IN ({marks(batch)})", batch)
    )
    return sorted(_given(rows), key=lambda answer: answer.at)


def _decisions(terms: Mapping[int, Terms], given: Iterable[GivenAnswer]) -> dict[int, Decision]:
    """Returns the decisions of the questions that have answers, in the order of their first ones."""
    whole_of = {part: question for question, own in terms.items() for part in own.parts}
    gathered = defaultdict(list)
    for answer in given:
        gathered[whole_of.get(answer.question, answer.question)].append(answer)
    return {
        question: Decision(terms[question], own) for question, own in gathered.items() if question in terms
    }


def decisions_of(db: Database, questions: Sequence[int]) -> dict[int, Decision]:
    """Returns a decision for each of one batch of questions, also if it has no answer."""
    rows = db.all(f"SELECT q.chunk, l.note FROM {_ASKED} AND q.chunk IN ({marks(questions)})", questions)
    terms = dict.fromkeys(questions, Terms()) | {question: terms_in(note) for question, note in rows}
    parts = (part for own in terms.values() for part in own.parts)
    answered = _decisions(terms, given_to(db, {*questions, *parts}))
    return {question: answered.get(question) or Decision(own, []) for question, own in terms.items()}


def decision_of(db: Database, question: int) -> Decision:
    return decisions_of(db, [question])[question]


def answered(db: Database, rule: str | None = None) -> dict[int, Decision]:
    """Returns the decisions of the live questions that anybody has answered, in the order of their first answers."""
    with_answers = "(SELECT DISTINCT question FROM answer)"
    sql = f"SELECT q.chunk, l.note FROM {with_answers} a CROSS JOIN {_ASKED} AND q.chunk = a.question"
    if rule is None:
        rows = db.all(sql)
    else:
        rows = db.all(f"{sql} AND +l.rule IN (SELECT id FROM rule WHERE name = ?)", (rule,))
    terms = {question: terms_in(note) for question, note in rows}
    return _decisions(terms, _given(db.all(f"{_ANSWERS} ORDER BY at")))


def decided(db: Database) -> set[int]:
    return {question for question, decision in answered(db).items() if decision.status == "decided"}


def standing_for(db: Database, chunk: int) -> int | None:
    """Returns the live question that stands for a merged one, or that a rule asked when it found this chunk."""
    rows = db.all(
        "SELECT DISTINCT f.type, q.chunk, own.note FROM fact f JOIN link l ON l.target = f.id "
        "LEFT JOIN entity e ON e.fact = l.source "
        "JOIN link own ON own.source = coalesce(e.leader, l.source) AND own.rule = l.rule AND own.retired IS NULL "
        "JOIN fact q ON q.id = own.target WHERE f.chunk = ? AND +q.type = 'question' AND +q.retired IS NULL",
        (chunk,),
    )
    for kind, question, note in rows:
        if kind == "question" and chunk in terms_in(note).parts:
            return int(question)
        if kind != "question" and decision_of(db, question).status == "conflict":
            return int(question)
    return None
