"""Answers what a rule asks about a chunk or the fish, from whichever thread the rule runs in."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ...content.response import Response
from ...core.context import RECORDS, TYPES, reading_types
from ...core.decisions import Decision
from ...core.errors import Failure
from ...core.infochunk import ROOT, Fact, Infochunk, Link
from ...core.values import Json
from ..db.database import marks
from ..tables.catalog import Catalog
from ..tables.facts import FACT_COLUMNS
from ..tables.responses import Responses
from . import decisions, questions, records, reports
from .findings import Findings

T = TypeVar("T")


class Lookups:
    def __init__(
        self,
        findings: Findings,
        responses: Responses,
        flush: Callable[[], None] = lambda: None,
        kinds_read: set[str] | None = None,
    ) -> None:
        self.findings = findings
        self._db = findings.db
        self._responses = responses
        self._flush = flush
        self._kinds_read = set() if kinds_read is None else kinds_read

    def read(self, function: Callable[..., T], *arguments: Any) -> T:
        def flushed() -> T:
            self._flush()
            return function(*arguments)

        result: T = self._responses.call(flushed)
        return result

    def chunk(self, fact: Fact) -> Infochunk:
        return Infochunk._of(fact, self)

    def ranked(self, type_name: str) -> Iterator[Infochunk]:
        return map(self.chunk, self.findings.ranked(type_name))

    def ids(self, type_name: str) -> list[int]:
        family = self.findings.types.family(type_name)
        rows = self._db.all(
            f"SELECT id FROM fact WHERE type IN ({marks(family)}) AND retired IS NULL", family
        )
        return sorted(row[0] for row in rows)

    def find(self, type_name: str, value: Json) -> Infochunk | None:
        found = self.findings.with_value(value)
        return next((self.chunk(f) for f in found if f.type == type_name and f.retired is None), None)

    def by_id(self, fact_id: int) -> Infochunk:
        return self.chunk(self.findings.facts("f.id = ?", fact_id)[0])

    def counts(self) -> dict[str, int]:
        return self.findings.counts(raw=True)

    def record_counts(self, type_name: str) -> dict[str, int]:
        self._kinds_read.add(RECORDS)
        if type_name not in self.findings.types.keys:
            raise Failure(f"`record_counts` is for a type with a `key`, and '{type_name}' has none")
        return records.record_counts(self.findings, type_name)

    def record_sources(self, type_name: str) -> list[dict[str, Json]]:
        self._kinds_read.add(RECORDS)
        return records.summary(self.findings, type_name)

    def stats(self) -> list[dict[str, Json]]:
        return reports.stats(self.findings)

    def state(self, name: str, default: Json) -> Json:
        return Catalog(self._db).state(name, default)

    def asked(self, rule: str, stage: str | None) -> dict[int, Json]:
        return questions.asked_by(self._db, rule, stage)

    def paths(self, rule: str, stage: str | None) -> dict[int, list[tuple[str, str]]]:
        return questions.paths_to(self._db, rule, stage)

    def decisions(self, rule: str) -> dict[int, Decision]:
        return decisions.answered(self._db, rule)

    def types_of(self, fact: Fact) -> Sequence[str]:
        return self.read(self.types_for, fact.chunk, reading_types(fact))

    def types_for(self, chunk: int, reader: tuple[int, int] | None) -> list[str]:
        """Returns the chunk's types, but for one that the reader's own last run gave it.

        So a rule can add a missing type.
        """
        if reader is None:
            return self.findings.types_of(chunk)
        self._kinds_read.add(TYPES)
        rows = self._db.all(
            "SELECT type FROM fact f WHERE chunk = ?1 AND +retired IS NULL AND NOT (parent = ?2 "
            "AND EXISTS (SELECT 1 FROM link WHERE source = ?2 AND rule = ?3 AND target = f.id AND retired IS NULL)) "
            "ORDER BY type",
            (chunk, *reader),
        )
        return [kind for (kind,) in rows]

    def links_into(self, fact: Fact) -> Sequence[Link]:
        return self.read(self._links, fact, "target", "source")

    def links_out_of(self, fact: Fact) -> Sequence[Link]:
        return self.read(self._links, fact, "source", "target")

    def _links(self, fact: Fact, here: str, there: str) -> list[Link]:
        links = []
        this = self.chunk(fact)
        for rule, first, last, note, *columns in self._db.all(
            f"SELECT l.rule, l.first_seen, l.last_seen, l.note, {FACT_COLUMNS} FROM link l "
            f"JOIN fact f ON f.id = l.{there} JOIN chunk c ON c.id = f.chunk "
            f"WHERE l.{here} = ? AND l.retired IS NULL AND f.retired IS NULL",
            (fact.id,),
        ):
            other = self.chunk(Fact(*columns))
            source, target = (this, other) if here == "source" else (other, this)
            name = self.findings.rule_name(rule)
            from_root = source._fact.id == ROOT
            links.append(
                Link(None if from_root else source, name, target, first, last, note and json.loads(note))
            )
        return links

    def applied_to(self, fact: Fact) -> dict[str, float]:
        sql = "SELECT r.name, a.finished FROM application a JOIN rule r ON r.id = a.rule WHERE a.fact = ?"
        return dict(self.read(self._db.all, f"{sql} AND a.version <> ''", (fact.id,)))

    def responses_of(self, fact: Fact) -> Sequence[Response]:
        if fact.evidence is None:
            return []
        if fact.type in self.findings.types.documents:
            return [self._responses.call(self._responses.get, fact.evidence)]
        return self.read(self._all_responses, fact)

    def _all_responses(self, fact: Fact) -> list[Response]:
        rows = self._db.all(
            "SELECT DISTINCT l.evidence FROM link l JOIN fact s ON s.id = l.source WHERE l.target = ? "
            "AND l.evidence IS NOT NULL AND l.retired IS NULL AND s.retired IS NULL ORDER BY l.evidence DESC",
            (fact.id,),
        )
        return [self._responses.get(row[0]) for row in rows]
