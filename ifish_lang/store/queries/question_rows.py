"""Lists the questions as one person may see them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

import orjson

from ...core.decisions import Decision, GivenAnswer, ranking_name
from ...core.errors import UsageError
from ...core.values import Json, batches, decode
from ..db.database import Database, marks
from ..tables.entities import supports
from . import decisions
from .questions import record_marks, subjects

_FIRST_BATCH = 16  # Most callers want only the next few.
Row = dict[str, Json]


def require_reviewer(decision: Decision, name: str) -> None:
    reviewers = decision.terms.reviewers
    if reviewers and name not in reviewers:
        raise UsageError(f"'{name}' is not among the reviewers: {', '.join(reviewers)}")


def _own(decision: Decision, by: str) -> GivenAnswer | None:
    name = decision.terms.name_of(by)
    require_reviewer(decision, name)
    return decision.answer_of(name)


def _waits(decision: Decision, by: str | None) -> bool:
    return decision.status == "open" and not (by and _own(decision, by))


def listed(db: Database, answered_too: bool, by: str | None) -> Iterator[Row]:
    """Yields the questions that a rule has ranked, then the others by interest, and without a name the conflicts."""
    sql = "SELECT value FROM state WHERE name = ?"
    stored = db.value(sql, (ranking_name(by),)) or db.value(sql, (ranking_name(None),))
    ranking = orjson.loads(stored) if stored else {"ids": [], "interests": [], "notes": {}}
    ranked = dict(zip(ranking["ids"], ranking["interests"], strict=True))

    def ids() -> Iterator[int]:
        yield from ranked
        sql = "SELECT chunk FROM fact WHERE type = 'question' AND retired IS NULL ORDER BY interest DESC, id"
        yield from (chunk for (chunk,) in db.stream(sql) if chunk not in ranked)

    rows = _rows(db, ids(), by, lambda each: answered_too or _waits(each, by), ranked, ranking["notes"])
    return rows if answered_too or by else chain(rows, conflicts(db))


def with_id(db: Database, chunk: int, by: str | None) -> Row | None:
    return next(_rows(db, [chunk], by), None)


def conflicts(db: Database) -> Iterator[Row]:
    found = decisions.answered(db).items()
    yield from _rows(db, [question for question, decision in found if decision.status == "conflict"], None)


def answered(db: Database, by: str | None) -> Iterator[Row]:
    """Yields questions in the order of their first answers. Without a name, it yields those that wait for nobody."""
    found = decisions.answered(db).items()
    if not by:
        return _rows(db, [question for question, decision in found if decision.status != "open"], None)
    times = {question: own.at for question, decision in found if (own := _own(decision, by))}
    return _rows(db, sorted(times, key=times.__getitem__), by)


def _rows(
    db: Database,
    ids: Iterable[int],
    by: str | None,
    is_wanted: Callable[[Decision], bool] = bool,
    ranked: Mapping[int, float] = {},
    notes: Mapping[str, Json] = {},
) -> Iterator[Row]:
    remaining = iter(ids)
    for batch in chain(batches(islice(remaining, _FIRST_BATCH)), batches(remaining)):
        wanted = {chunk: each for chunk, each in decisions.decisions_of(db, batch).items() if is_wanted(each)}
        for row in _described(db, list(wanted)):
            decision = wanted[row["id"]]
            row["choices"] = decision.terms.choices or row["choices"]
            row["interest"] = ranked.get(row["id"], row["interest"])
            row["note"] = notes.get(str(row["id"]))
            yield row | _answer_fields(decision, by)


def _described(db: Database, chunks: Sequence[int]) -> Iterator[Row]:
    if not chunks:
        return
    found = {
        row[0]: row
        for row in db.all(
            "SELECT q.chunk, q.id, q.interest, c.data FROM fact q JOIN chunk c ON c.id = q.chunk "
            f"WHERE q.chunk IN ({marks(chunks)}) AND q.type = 'question' AND +q.retired IS NULL",
            chunks,
        )
    }
    facts = [row[1] for row in found.values()]
    sources = supports(db, facts)
    about = subjects(db, facts)
    records = record_marks(db, facts)
    for chunk, fact, interest, text in filter(None, map(found.get, chunks)):
        if isinstance(data := decode(text), dict) and "text" in data:
            yield {
                "id": chunk,
                "text": data["text"],
                "choices": data.get("choices"),
                "interest": round(interest, 9),
                "sources": sorted(sources[fact]),
                "answer": None,
                "about": data.get("about") or decode(about.get(fact, "null")),
                "note": None,
                "records": " ".join(sorted(records[fact])),
            }


def _answer_fields(decision: Decision, by: str | None) -> Row:
    """Returns the person's own answer, or without a name the one that was decided on."""
    fields: Row = {
        "by": decision.terms.name_of(by) if by else None,
        "reason": None,
        "final": False,
        "stage": decision.terms.stage,
        "status": decision.status,
        "reviewers": list(decision.terms.reviewers),
        "answers": [answer.shown() for answer in decision.visible],
    }
    if by and (own := _own(decision, by)):
        return fields | {"answer": own.value, "reason": own.reason, "note": own.note}
    if by or decision.status == "open":
        return fields
    latest = max(decision.answers, key=lambda answer: (answer.final, answer.changed))
    is_alone = len(decision.visible) == 1
    return fields | {
        "answer": latest.value if is_alone else decision.value,
        "reason": latest.reason if is_alone else decision.reason,
        "note": latest.note if is_alone or latest.final else None,
        "final": decision.is_final,
    }
