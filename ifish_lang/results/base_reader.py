"""Finds the types and facts that a user names, for all the methods of `Fish` that read."""

from __future__ import annotations

import contextlib
import json

from ..core.errors import InvalidValue, UsageError, unknown_type
from ..core.infochunk import Fact
from ..core.values import Json, as_text, plain
from ..store.db.database import Database
from ..store.db.places import Place
from ..store.queries.findings import Findings
from ..store.tables.catalog import Catalog

LARGEST_ID = 2**62


class BaseReader:
    def __init__(self, db: Database, place: Place) -> None:
        self._db = db
        self._place = place

    def _knowing(self, *types: str) -> Findings:
        findings = Findings(self._db)
        for name in types:
            if name not in (known := findings.known_types()):
                raise UsageError(unknown_type(name, known))
        return findings

    def _find(self, findings: Findings, value: Json, chunk: int | None) -> list[Fact]:
        if chunk is not None:
            facts = findings.with_id(chunk)
            if not facts:
                raise UsageError(f"this fish has no chunk #{chunk}; `ifish show TYPE` lists the ids")
            return [fact for fact in facts if fact.retired is None] or facts
        return findings.lookup(self._spellings(findings, plain(value)), as_text(plain(value)))

    def _spellings(self, findings: Findings, value: Json) -> list[Json]:
        """Returns what a user may mean by a value: itself, the JSON that it spells, or else a normal form of it."""
        spellings = [value]
        with contextlib.suppress(ValueError, RecursionError, InvalidValue):
            spellings += [plain(json.loads(value))] if isinstance(value, str) else []
        if not any(map(findings.with_value, spellings)):
            from ..content.urls import resolve_link
            from ..lang.compile.typedefs import normal_forms

            spellings += normal_forms(Catalog(self._db).type_definitions(), value)
            spellings += filter(None, [resolve_link(as_text(value), None)])
        return spellings
