"""The half of `Fish` that only reads, and runs none of the code that a fish stores."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

from .content.response import Response
from .core.errors import InvalidValue, UsageError
from .core.infochunk import Fact
from .core.values import Json, as_text, plain
from .store.db.database import Database
from .store.queries import reports
from .store.queries.browsing import page_of, tally, with_field
from .store.queries.changes import Change, changes, moment
from .store.queries.findings import Finding, Findings
from .store.queries.lookups import Lookups
from .store.queries.provenance import SOURCES_OF_SUBJECT, Explanation, explain
from .store.queries.sources import described_rules
from .store.tables.catalog import Catalog
from .store.tables.responses import Responses

if TYPE_CHECKING:
    from .store.queries.search import Index

_LARGEST_ID = 2**62


class Reader:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._counted: tuple[Json, dict[str, int]] | None = None

    def counts(self, raw: bool = False) -> dict[str, int]:
        """How many live chunks or entities each type has."""
        version = [Catalog(self._db)["changes"], Catalog(self._db).type_definitions(), raw]
        if not (self._counted and self._counted[0] == version):
            self._counted = version, Findings(self._db).counts(raw)
        return dict(self._counted[1])

    def types(self) -> dict[str, dict[str, Json]]:
        """Every type that has had a fact, is declared, or is named by a rule."""
        findings, declared = Findings(self._db), Catalog(self._db).type_definitions()
        return {
            name: {
                "is": told.get("is"),
                "key": list(findings.types.key(name)),
                "internal": told.get("internal", False),
            }
            for name in sorted(findings.known_types())
            for told in [declared.get(name, {})]
        }

    def show(self, type: str, raw: bool = False, text: bool = False) -> Iterator[Finding]:
        """The live chunks of a type, most interesting first. Unless `raw`, records that share a key are merged."""
        rows = Findings(self._db).rows(type, raw)
        if text:
            from .store.queries.texts import with_text

            return with_text(self._db, rows)
        return rows

    def browse(
        self,
        type: str,
        sort: str = "-interest",
        search: str = "",
        start: int = 0,
        limit: int = 50,
        patience: float = math.inf,
        where: Mapping[str, str] | None = None,
    ) -> dict[str, Json]:
        """One page of `show`, in any order. A search first spends up to `patience` seconds on its index."""
        findings = Findings(self._db)
        unindexed, found = 0, None
        if search.strip():
            unindexed, found = self.index(patience), self._index.matches(search)
        among = (
            None
            if found is None
            else {n for kind in findings.types.family(type) for n in found.get(kind, ())}
        )
        with self._db.snapshot():
            for field, text in (where or {}).items():
                having = with_field(findings, type, field, text)
                among = having if among is None else among & having
            rows, following = page_of(findings, type, sort, min(start, _LARGEST_ID), limit, among)
        if found:
            for row, excerpt in zip(
                rows, self._index.excerpts(search, [r["data"] for r in rows]), strict=True
            ):
                row["excerpt"] = excerpt
        matches = None if found is None else {kind: len(numbers) for kind, numbers in found.items()}
        return {"rows": rows, "next": following, "matches": matches, "unindexed": unindexed}

    def tally(self, type: str, field: str) -> dict[Json, int]:
        """How many live records have each text in a field."""
        return tally(Findings(self._db), type, field)

    def index(self, seconds: float = math.inf) -> int:
        """Works ahead on the search index. Gives about how many facts and pages it has still to read."""
        return self._index.catch_up(seconds)

    @cached_property
    def _index(self) -> Index:
        from .store.queries.search import Index

        return Index(self._db)

    def response(self, id: int) -> Response:
        """A stored response, by the number in a link of `why`."""
        if response := Responses(self._db).find(min(max(id, 0), _LARGEST_ID)):
            return response
        raise UsageError(f"this fish has no response #{id}")

    def export(self, format: str, stream: BinaryIO) -> None:
        """Writes the responses as `warc` or `warc.gz`, or the live graph as `graphml` or `prov`."""
        from .store.queries.exports import export

        export(self._db, format, stream)

    def why(
        self,
        value: Json = None,
        *,
        id: int | None = None,
        all: bool = False,
        sources: int = SOURCES_OF_SUBJECT,
    ) -> Explanation:
        """The derivations of a value, or of the chunk with this id. `all` lifts the limits on their number."""
        findings = Findings(self._db)
        subjects = self._find(findings, value, id)
        if id is None:
            subjects = findings.judgements_of(subjects) + subjects
        return explain(findings, subjects, all, min(max(sources, 1), _LARGEST_ID))

    def failures(self, rule: str | None = None) -> Iterator[dict[str, Json]]:
        return reports.failures(self._db, rule)

    def changes(
        self, type: str | None = None, since: str | float | datetime | timedelta | None = None
    ) -> Iterator[Change]:
        """What is new, changed or gone since a time; by default, since the last run started."""
        return changes(Findings(self._db), moment(self._db, since), type)

    def questions(self, all: bool = False) -> Iterator[dict[str, Json]]:
        """The open questions, most interesting first; with `all`, the answered ones too."""
        return reports.questions(Findings(self._db), all)

    def stats(self) -> list[dict[str, Json]]:
        return reports.stats(Findings(self._db))

    def rules(self) -> list[dict[str, Json]]:
        """The rows of `stats`, with each rule's types and source."""
        return described_rules(Findings(self._db))

    def specs(self) -> list[dict[str, Json]]:
        return [
            {"name": spec.name, "language": spec.language, "source": spec.source}
            for spec in Catalog(self._db).specs()
        ]

    def _reader(self) -> Lookups:
        return Lookups(Findings(self._db), Responses(self._db))

    def _find(self, findings: Findings, value: Json, chunk: int | None) -> list[Fact]:
        if chunk is not None:
            facts = findings.with_id(chunk)
            if not facts:
                raise UsageError(f"this fish has no chunk #{chunk}; `ifish show TYPE` lists the ids")
            return [fact for fact in facts if fact.retired is None] or facts
        return findings.lookup(self._spellings(findings, plain(value)), as_text(plain(value)))

    def _spellings(self, findings: Findings, value: Json) -> list[Json]:
        """What a user may mean by a value: itself, the JSON that it spells, or else a normal form of it."""
        spellings = [value]
        with contextlib.suppress(ValueError, RecursionError, InvalidValue):
            spellings += [plain(json.loads(value))] if isinstance(value, str) else []
        if not any(map(findings.with_value, spellings)):
            from .content.urls import resolve_link
            from .lang.compile.typedefs import normal_forms

            spellings += normal_forms(Catalog(self._db).type_definitions(), value)
            spellings += filter(None, [resolve_link(as_text(value), None)])
        return spellings
