"""Gives `Fish` the methods that say where a fact came from, why one is missing, and what has changed."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import cast

from ..content.response import Response
from ..core.errors import UsageError
from ..core.values import Json, plain
from ..store.queries import enriched
from ..store.queries.changes import Change, changes, main_types
from ..store.queries.derivations import Derivations, Reason
from ..store.queries.findings import Findings
from ..store.queries.history import history
from ..store.queries.provenance import SOURCES_OF_SUBJECT, Explanation, explain
from ..store.queries.row_details import Details, details_of
from ..store.queries.spans import Moment, Round, Span, past_rounds, span_of
from ..store.tables.outbox import Outbox
from ..store.tables.responses import Responses
from .base_reader import LARGEST_ID, BaseReader
from .shapes import (
    FieldChange,
    Notification,
    Obstacle,
)


class HistoryReader(BaseReader):
    def why(
        self,
        value: Json = None,
        *,
        id: int | None = None,
        all: bool = False,
        sources: int = SOURCES_OF_SUBJECT,
    ) -> Explanation:
        """Returns the derivations of a value, or of the chunk with this id. `all` lifts the limits on their number."""
        findings = Findings(self._db)
        subjects = self._find(findings, value, id)
        if id is None:
            subjects = findings.judgements_of(subjects) + subjects
        return explain(findings, subjects, all, min(max(sources, 1), LARGEST_ID))

    def _why_for(self, id: int, inputs: Collection[int]) -> Explanation:
        """Returns the derivations of a chunk, and keeps to those by way of these facts if there are any."""
        findings = Findings(self._db)
        return explain(findings, self._find(findings, None, id), False, SOURCES_OF_SUBJECT, inputs)

    def why_not(
        self, type: str, value: Json = None, *, id: int | None = None, row: int | None = None
    ) -> list[Obstacle]:
        """Returns why the value has led to no fact of the type. The list is empty if it has led to one.

        With the `row` of a sheet that `table` wrote, the value is not needed, or names the type of the seeds.
        """
        findings = self._knowing(type)
        value = value if row is None else enriched.seed_in_row(findings, value, row)
        if id is None and value in (None, ""):
            return cast(list[Obstacle], [Reason("seed", "invalid", "it is empty")._asdict()])
        if id is None and (refusal := enriched.refused_seed(findings, plain(value))):
            return cast(list[Obstacle], [refusal._asdict()])
        derivations = Derivations(findings, [type])
        starts = (id is None and enriched.seeded_as(findings, plain(value))) or self._find(
            findings, value, id
        )
        if all(start.retired for start in starts):
            raise UsageError("that fact is retired; `ifish why` says what it came from")
        reasons = derivations.why_not(starts, type)
        if reasons and not reasons[0].rule and id is None:  # The value may also be the key of a record.
            keyed = [fact for fact in findings.kin(starts) if fact.type in findings.types.keys]
            reasons = [reason for reason in derivations.why_not(keyed, type) if reason.rule] or reasons
        return cast(list[Obstacle], [reason._asdict() for reason in reasons])

    def response(self, id: int) -> Response:
        """Returns a stored response, by the number in a link of `why`."""
        if response := Responses(self._db).find(min(max(id, 0), LARGEST_ID)):
            return response
        raise UsageError(f"this fish has no response #{id}")

    def _details(self, id: int, type: str | None) -> Details:
        findings = Findings(self._db)
        return details_of(findings, self._find(findings, None, id), type)

    def history(self, value: Json = None, *, id: int | None = None) -> list[FieldChange]:
        """Returns how the fields of an entity have changed, the oldest change first."""
        findings = Findings(self._db)
        return cast(list[FieldChange], history(findings, self._find(findings, value, id)))

    def changes(
        self, type: str | None = None, since: Moment = None, until: Moment = None
    ) -> Iterator[Change]:
        """Yields what is new, changed or gone since a time; by default, from the start of the last run until now."""
        return changes(Findings(self._db), span_of(self._db, since, until), [type] if type else None)

    def _scope_of_changes(
        self, type: str | None, since: Moment, until: Moment
    ) -> tuple[Findings, Span, list[str]]:
        """Returns where the page looks for changes. Without a type, that is in those whose changes are news."""
        findings = Findings(self._db)
        span = span_of(self._db, since, until)
        return findings, span, list(findings.types.family(type)) if type else main_types(findings, span)

    def _past_rounds(self, limit: int) -> list[Round]:
        return past_rounds(self._db, limit)

    def notifications(self) -> list[Notification]:
        """Returns the messages that were sent or wait, the latest first."""
        return cast(list[Notification], Outbox(self._db).listed())
