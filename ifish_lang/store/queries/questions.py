"""Reads the questions: what each is about, who asks it, and the answers in their order."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import orjson

from ...core.context import QUESTION_RANKING
from ...core.values import Json, batches, decode, digest
from ..db.database import Database, marks
from ..tables.entities import supports

_FIRST_BATCH = 16  # most callers want only the next few
_LIVE = "q.type = 'question' AND +q.retired IS NULL"
_ANSWERED = f"answer a CROSS JOIN fact q WHERE q.chunk = a.question AND {_LIVE}"
_OF_RULE = "l.rule IN (SELECT id FROM rule WHERE name = ?)"
# The row of `show` for each fact that a standing link leads from.
_ASKERS = (
    "CROSS JOIN link l CROSS JOIN fact s LEFT JOIN entity e ON e.fact = s.id "
    "JOIN chunk c ON c.id = coalesce(e.chunk, s.chunk) "
    "WHERE l.target = q.id AND l.retired IS NULL AND s.id = l.source AND +s.retired IS NULL"
)


class Asker(NamedTuple):
    """A record for which a rule asks a question, or once did."""

    fact: int
    live: bool
    still_asks: bool


class Question(NamedTuple):
    chunk: int
    data: Json
    answer: Json
    changed: float | None  # when the answer was last given


def listed(db: Database, answered_too: bool) -> Iterator[dict[str, Json]]:
    """Those that a rule has ranked, and then the others by their interest."""
    stored = db.value("SELECT value FROM state WHERE name = ?", (QUESTION_RANKING,))
    ranking = orjson.loads(stored) if stored else {"ids": [], "interests": [], "notes": {}}
    ranked = dict(zip(ranking["ids"], ranking["interests"], strict=True))

    def ids() -> Iterator[int]:
        yield from ranked
        sql = "SELECT chunk FROM fact WHERE type = 'question' AND retired IS NULL ORDER BY interest DESC, id"
        yield from (chunk for (chunk,) in db.stream(sql) if chunk not in ranked)

    return _rows(db, ids(), answered_too, ranked, ranking["notes"])


def with_id(db: Database, chunk: int) -> dict[str, Json] | None:
    return next(_rows(db, [chunk], True, {}, {}), None)


def answered(db: Database) -> Iterator[dict[str, Json]]:
    """In the order of their first answers."""
    return _rows(
        db, [chunk for (chunk,) in db.all(f"SELECT q.chunk FROM {_ANSWERED} ORDER BY a.at")], True, {}, {}
    )


def _rows(
    db: Database,
    ids: Iterable[int],
    answered_too: bool,
    ranked: Mapping[int, float],
    notes: Mapping[str, Json],
) -> Iterator[dict[str, Json]]:
    remaining = iter(ids)
    for part in (islice(remaining, _FIRST_BATCH), remaining):
        for batch in batches(part):
            found = {
                row[0]: row
                for row in db.all(
                    "SELECT q.chunk, q.id, q.interest, c.data, a.value FROM fact q JOIN chunk c ON c.id = q.chunk "
                    f"LEFT JOIN answer a ON a.question = q.chunk WHERE q.chunk IN ({marks(batch)}) AND {_LIVE}"
                    + ("" if answered_too else " AND a.value IS NULL"),
                    batch,
                )
            }
            facts = [row[1] for row in found.values()]
            sources, about = supports(db, facts), _subjects(db, facts)
            for chunk, fact, interest, text, answer in filter(None, map(found.get, batch)):
                if isinstance(data := decode(text), dict) and "text" in data:
                    yield {
                        "id": chunk,
                        "text": data["text"],
                        "choices": data.get("choices"),
                        "interest": ranked.get(chunk, round(interest, 9)),
                        "sources": sorted(sources[fact]),
                        "answer": answer and decode(answer),
                        "about": decode(about.get(fact, "null")),
                        "note": notes.get(str(chunk)),
                    }


def _subjects(db: Database, questions: Sequence[int]) -> dict[int, str]:
    """Where equal questions were asked of several facts, the first of those."""
    if not questions:
        return {}
    sql = f"SELECT q.id, c.data FROM fact q {_ASKERS} AND q.id IN ({marks(questions)}) ORDER BY s.id DESC"
    return dict(db.all(sql, questions))


def asked_by(db: Database, rule: str) -> dict[int, Json]:
    """What each live question of the rule is about, the oldest first."""
    sql = f"SELECT q.chunk, c.data FROM fact q {_ASKERS} AND q.type = 'question' AND q.retired IS NULL AND {_OF_RULE}"
    return {chunk: decode(text) for chunk, text in db.all(f"{sql} ORDER BY q.id, s.id DESC", (rule,))}


def unanswered(db: Database, records: Sequence[int]) -> dict[tuple[int, int], int]:
    """For each of these records and each rule that waits for an answer about it, the question's id."""
    rows = db.all(
        "SELECT l.source, l.rule, q.chunk FROM link l CROSS JOIN fact q LEFT JOIN answer a ON a.question = q.chunk "
        f"WHERE l.source IN ({marks(records)}) AND l.retired IS NULL AND q.id = l.target "
        "AND +q.type = 'question' AND a.value IS NULL",
        records,
    )
    return {(record, rule): question for record, rule, question in rows}


def answers_to(db: Database, rule: str) -> dict[int, Json]:
    """For the live questions of the rule, in the order of their first answers."""
    asks = f"SELECT 1 FROM link l WHERE l.target = q.id AND l.retired IS NULL AND {_OF_RULE}"
    rows = db.all(f"SELECT q.chunk, a.value FROM {_ANSWERED} AND EXISTS ({asks}) ORDER BY a.at", (rule,))
    return {chunk: decode(text) for chunk, text in rows}


def ever_asked_of(db: Database, records: Collection[int], rule: int) -> list[Question]:
    found = {
        row[0]: _question(*row)
        for batch in batches(records)
        for row in db.all(
            "SELECT c.id, c.data, a.value, coalesce(a.changed, a.at) FROM link l CROSS JOIN fact q "
            "JOIN chunk c ON c.id = q.chunk LEFT JOIN answer a ON a.question = c.id "
            f"WHERE l.source IN ({marks(batch)}) AND l.rule = ? AND q.id = l.target AND +q.type = 'question'",
            (*batch, rule),
        )
    }
    return list(found.values())


def stored(db: Database, data: Json) -> Question | None:
    """An answer outlasts its question, even through `gc`."""
    row = db.one(
        "SELECT c.id, c.data, a.value, coalesce(a.changed, a.at) FROM chunk c "
        "LEFT JOIN answer a ON a.question = c.id WHERE c.digest = ?",
        (digest(data),),
    )
    return _question(*row) if row else None


def _question(chunk: int, text: str, answer: str | None, changed: float | None) -> Question:
    return Question(chunk, decode(text), answer and decode(answer), changed)


def askers_of(db: Database, question: int, rule: int) -> list[Asker]:
    """The earliest first."""
    rows = db.all(
        "SELECT s.id, s.retired, l.retired FROM fact q CROSS JOIN link l CROSS JOIN fact s WHERE q.chunk = ? "
        "AND q.type = 'question' AND l.target = q.id AND l.rule = ? AND s.id = l.source ORDER BY l.first_seen",
        (question, rule),
    )
    return [Asker(fact, gone is None, gone is None and ended is None) for fact, gone, ended in rows]
