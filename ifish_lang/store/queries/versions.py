"""Finds the stored replies to one request over time, for the requests of one rule."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...content.response import Response
from ...core.values import Json, decode
from ..db.database import Database
from ..tables.responses import Responses

_KEPT = 8
_REDIRECTS = 5


class Versions(NamedTuple):
    input: Json
    replies: list[Response]  # The latest comes first, suspect or not.


def versions_for(db: Database, rule: str, most: int) -> Iterator[Versions]:
    """Yields the replies of up to `most` live inputs: those that have failed, and then those last asked about."""
    responses = Responses(db)
    applications = db.all(
        "SELECT a.fact, a.rule, c.data, a.evidence, a.baseline, a.replied "
        "FROM rule r JOIN application a ON a.rule = r.id "
        "JOIN fact f ON f.id = a.fact JOIN chunk c ON c.id = f.chunk WHERE r.name = ? AND f.retired IS NULL "
        "ORDER BY a.status = 'done', a.finished DESC LIMIT ?",
        (rule, most),
    )
    for fact, rule_id, text, evidence, baseline, replied in applications:
        sql = "SELECT DISTINCT evidence FROM link WHERE source = ? AND rule = ? AND evidence IS NOT NULL"
        used = [
            *decode(baseline or "[]"),
            *decode(evidence or "[]"),
            *(n for (n,) in db.all(sql, (fact, rule_id))),
        ]
        for request in dict.fromkeys(
            db.value("SELECT request FROM response WHERE id = ?", (n,)) for n in used
        ):
            rows = db.all(
                "SELECT id FROM response WHERE request = ? ORDER BY checked DESC LIMIT ?", (request, _KEPT)
            )
            replies = [_followed(db, responses, responses.get(number)) for (number,) in rows]
            if not replies or replies[0].checked < (replied or 0):
                continue  # Its latest run has read newer replies, so this may show a fault that has passed.
            if all(reply.stored_body and not reply.batch for reply in replies):
                yield Versions(decode(text), replies)


def _followed(db: Database, responses: Responses, response: Response) -> Response:
    for _ in range(_REDIRECTS):
        sql = "SELECT id FROM response WHERE url = ? ORDER BY checked DESC LIMIT 1"
        if not (number := response.location and db.value(sql, (response.location,))):
            break
        response = responses.get(number)
    return response
