"""Finds pages and PDFs whose visible text has changed.

It reads the stored responses on demand, so a crawl pays nothing.
"""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...content import html, media
from ...content.response import Response
from ...core.errors import Failure
from ...core.infochunk import Fact
from ..db.database import Database, marks
from ..tables.responses import Responses
from .findings import Findings
from .spans import Span

_MOST_LINES = 20_000  # So many are compared in order. The lines of a longer text are only looked up.


class Revision(NamedTuple):
    fact: Fact
    time: float
    old: list[str]
    new: list[str]

    def lines(self) -> list[str]:
        """Returns the lines that differ, each after "- " or "+ "."""
        if len(self.old) + len(self.new) > _MOST_LINES:
            old = set(self.old)
            new = set(self.new)
            return [f"- {line}" for line in self.old if line not in new] + [
                f"+ {line}" for line in self.new if line not in old
            ]
        differing = list(difflib.unified_diff(self.old, self.new, n=0, lineterm=""))[2:]
        return [f"{line[0]} {line[1:]}" for line in differing if line[0] != "@"]


def _lines(response: Response | None) -> list[str] | None:
    with contextlib.suppress(Failure):  # Its body was not kept, or cannot be read.
        if response and response.format == "html":
            return html.visible_lines(response.html)
        if response and (page := media.read(response, {})):
            return [line for part in page.text.splitlines() if (line := " ".join(part.split()))]
    return None


def revisions(findings: Findings, kinds: Collection[str], span: Span) -> Iterator[Revision]:
    names = [kind for kind in kinds if kind in findings.types.documents]
    first: dict[int, tuple[int, float]] = {}  # It has each fact's response then, and when it last changed.
    for number, response, at in findings.db.stream(
        "SELECT r.fact, r.response, r.at FROM revision r JOIN fact f ON f.id = r.fact "
        f"WHERE r.at > ? AND r.at <= ? AND f.born <= ? AND +f.retired IS NULL "
        f"AND +f.type IN ({marks(names)}) ORDER BY r.at",
        (*span, span.since, *names),
    ):
        first[number] = (first.get(number, (response,))[0], at)
    for fact in sorted(findings.by_id(first).values(), key=lambda fact: (-fact.interest, fact.id)):
        if revision := _revision(findings.db, fact, span, *first[fact.id]):
            yield revision


def revision_between(findings: Findings, earlier: int, later: int, span: Span, at: float) -> Revision | None:
    """Returns the revision of a page that has become another fact, as it does when its title changes."""
    facts = findings.by_id([earlier, later])
    if earlier not in facts or later not in facts:
        return None
    response = _response_at(findings.db, facts[earlier], span.since)
    return _revision(findings.db, facts[later], span, response, at)


def _response_at(db: Database, page: Fact, moment: float) -> int | None:
    sql = "SELECT response FROM revision WHERE at > ? AND fact = ? ORDER BY at LIMIT 1"
    return db.value(sql, (moment, page.id)) or page.evidence


def _revision(db: Database, fact: Fact, span: Span, earlier: int | None, at: float) -> Revision | None:
    """Returns how the text has changed, or None if the words are the same, wherever the lines break."""
    responses = Responses(db)
    old = _lines(responses.find(earlier or 0))
    new = _lines(responses.find(_response_at(db, fact, span.until) or 0))
    if old is None or new is None or " ".join(old).split() == " ".join(new).split():
        return None
    return Revision(fact, at, old, new)
