"""Reads the text of pages again from their stored responses."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...content import media
from ...core.errors import Failure
from ...core.values import Json
from ..db.database import Database
from ..tables.responses import Responses
from .findings import Finding


def with_text(db: Database, findings: Iterable[Finding]) -> Iterator[Finding]:
    responses = Responses(db)
    for finding in findings:
        data = finding.data if isinstance(finding.data, dict) else {"value": finding.data}
        yield replace(finding, data=data | text_of(db, responses, finding.id))


def text_of(db: Database, responses: Responses, chunk: int) -> dict[str, Json]:
    """Returns the text of a page. Reading runs no handler of the user's, so what one gave is in the link's note."""
    for evidence, note in db.all(
        "SELECT l.evidence, l.note FROM fact f JOIN link l ON l.target = f.id AND l.evidence = f.evidence "
        "WHERE f.chunk = ? AND +f.retired IS NULL AND l.retired IS NULL",
        (chunk,),
    ):
        noted = json.loads(note or "null")
        if isinstance(noted, dict) and "page-text" in noted:
            return {"language": noted.get("language"), "text": noted["page-text"]}
        try:
            if page := media.read(responses.get(evidence), {}):
                return {"language": page.language, "text": page.text}
        except Failure:
            continue  # Its body was not kept.
    return {"language": None, "text": None}
