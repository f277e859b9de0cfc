"""The half of `Fish` that only reads, and runs none of the code that a fish stores."""

from __future__ import annotations

import contextlib
import json
import math
import warnings
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, cast

from ..content.response import Response
from ..core.columns import Table
from ..core.completeness import Completeness, IncompleteWarning
from ..core.decisions import Decision
from ..core.errors import InvalidValue, UsageError, unknown_type
from ..core.goals import Planner
from ..core.infochunk import Fact
from ..core.plugins import missing, provided
from ..core.values import Json, as_text, plain
from ..store.db.database import Database
from ..store.db.places import Place
from ..store.queries import decisions, enriched, question_rows, records, reports, troubles
from ..store.queries.browsing import RowPager, version_of
from ..store.queries.changes import Change, changes, main_types
from ..store.queries.completeness import completeness
from ..store.queries.derivations import Derivations, Reason
from ..store.queries.findings import Finding, Findings
from ..store.queries.history import history
from ..store.queries.provenance import SOURCES_OF_SUBJECT, Explanation, explain
from ..store.queries.questions import ids_of
from ..store.queries.routes import loaded_rules, type_graph
from ..store.queries.row_details import Details, details_of
from ..store.queries.row_query import Test
from ..store.queries.sources import described_rules
from ..store.queries.spans import Moment, Round, Span, past_rounds, span_of
from ..store.tables.catalog import Catalog
from ..store.tables.outbox import Outbox
from ..store.tables.responses import Responses
from .rows import Rows
from .shapes import (
    BrowsedPage,
    FailureRow,
    FieldChange,
    LoadedSpec,
    Notification,
    Obstacle,
    QuestionRow,
    RuleDescription,
    RuleStats,
    Trouble,
    TypeDescription,
)
from .views import Filter, Where, names_in, order_of_browse, orders_of_show, row_query, view

if TYPE_CHECKING:
    from ..store.queries.lookups import Lookups

_LARGEST_ID = 2**62


class Reader:
    def __init__(self, db: Database, place: Place) -> None:
        self._db, self._browser = db, RowPager(db, place)
        self._place = place
        self._counted = lru_cache(3)(self._count)

    def counts(self, raw: bool = False, *, subtypes: bool = False) -> dict[str, int]:
        """How many live chunks or entities each type has; with `subtypes`, as many as `show` lists."""
        return dict(self._counted(version_of(self._db), raw and not subtypes, subtypes))

    def _count(self, version: str, raw: bool, subtypes: bool) -> dict[str, int]:
        findings = Findings(self._db)
        return (
            findings.with_subtypes(self._counted(version, raw, False)) if subtypes else findings.counts(raw)
        )

    def seeded(self) -> list[str]:
        """The types that have seeds."""
        return enriched.seeded_types(Findings(self._db))

    def types(self) -> dict[str, TypeDescription]:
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

    def completeness(
        self, type: str | Sequence[str] | None = None, *, query: str | None = None
    ) -> Completeness:
        """Whether all the work that leads to a type is done, and if not, the reasons.

        It also takes several types, or those that a `query` of `sql` reads. With neither, it covers the whole fish.
        """
        if query is not None:
            return completeness(Findings(self._db), self._from_plugin("types-read", "SQL", query=query))
        types = names_in(type)
        return completeness(self._knowing(*types), types or None)

    def show(
        self,
        type: str,
        raw: bool = False,
        text: bool = False,
        *,
        where: Where = None,
        sort: str | Sequence[str] | None = None,
        fields: str | Sequence[str] | None = None,
        search: str | None = None,
    ) -> Iterator[Finding]:
        """The live chunks of a type, most interesting first. Unless `raw`, records that share a key are merged.

        With `search`, it gives only the rows that have all these words, as the web page's search does.
        """
        findings = Findings(self._db)
        found = self._browser.chunks_with(search, raw) if search and search.strip() else None

        def read(passes: Test | None) -> Iterator[Finding]:
            if found is None and not text:
                return findings.rows(type, raw, passes)
            rows = (row for row in findings.rows(type, raw) if found is None or row.id in found)
            return (
                row for row in (self._with_text(rows) if text else rows) if not passes or passes(row.data)
            )

        if not (where or sort or fields):
            return read(None)
        return view(read, row_query(type, where, orders_of_show(sort)), names_in(fields))

    def _with_text(self, rows: Iterator[Finding]) -> Iterator[Finding]:
        from ..store.queries.texts import with_text

        return with_text(self._db, rows)

    def sql(self, query: str, *, timeout: float | None = None) -> Rows:
        """DuckDB's answer, over one table for each type."""
        rows: Rows = self._from_plugin("sql", "SQL", query=query, timeout=timeout)
        return rows

    def frame(self, type: str) -> Any:
        """The rows of a type as a pandas DataFrame. It warns if the type is incomplete."""
        if not find_spec("pandas"):
            raise UsageError("a DataFrame needs pandas; run `pip install pandas`")
        if not (state := self.completeness(type)).complete:
            warnings.warn(state.sentence(), IncompleteWarning, stacklevel=2)
        return self._from_plugin("frame", "DataFrames", type=type)

    def _from_plugin(self, operation: str, feature: str, **values: object) -> Any:
        """Returns the result of an operation that a plug-in provides."""
        if operation not in provided("operations"):
            raise UsageError(missing(feature))
        return provided("operations")[operation].call(self, values)

    def table(self, seed_type: str, *types: str, start: int = 0, limit: int | None = None) -> Rows:
        """The seeds as they were given, each with the nearest facts of these types, and a `_status`."""
        return self._table(seed_type, types, slice(start, limit and start + limit))

    def _table(self, seed_type: str, types: Sequence[str], span: slice, take: enriched.Taking = iter) -> Rows:
        """`take` may end the rows early. Those that it leaves are not worked out."""
        findings, wanted = self._knowing(seed_type, *types), list(dict.fromkeys(types))
        if not wanted:
            raise UsageError("name the types that are to stand beside the seeds")

        def read() -> Iterator[dict[str, Json]]:
            with self._db.snapshot():
                spellings = partial(self._spellings, findings)
                rows = Table("", take(enriched.enriched(findings, seed_type, wanted, spellings, span)))
            yield from enriched.in_column_order(rows, wanted)

        return Rows(seed_type, read, [seed_type, *wanted, enriched.STATUS], partial(enriched.is_own, wanted))

    def records(self, type: str, *, summary: bool = False) -> Rows:
        """What became of each record that was given as a seed; or with `summary`, the counts for each file."""
        findings = self._knowing(type)

        def read() -> Iterator[dict[str, Json]]:
            with self._db.snapshot():
                yield from (records.summary if summary else records.listing)(findings, type)

        return Rows(type, read, records.SUMMARY_COLUMNS if summary else records.COLUMNS)

    def history(self, value: Json = None, *, id: int | None = None) -> list[FieldChange]:
        """How the fields of an entity have changed, the oldest change first."""
        findings = Findings(self._db)
        return cast(list[FieldChange], history(findings, self._find(findings, value, id)))

    def why_not(
        self, type: str, value: Json = None, *, id: int | None = None, row: int | None = None
    ) -> list[Obstacle]:
        """Why the value has led to no fact of the type. Empty if it has led to one.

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
        if reasons and not reasons[0].rule and id is None:  # the value may also be the key of a record
            keyed = [fact for fact in findings.kin(starts) if fact.type in findings.types.keys]
            reasons = [reason for reason in derivations.why_not(keyed, type) if reason.rule] or reasons
        return cast(list[Obstacle], [reason._asdict() for reason in reasons])

    def _knowing(self, *types: str) -> Findings:
        findings = Findings(self._db)
        for name in types:
            if name not in (known := findings.known_types()):
                raise UsageError(unknown_type(name, known))
        return findings

    def browse(
        self,
        type: str,
        sort: str = "-interest",
        search: str = "",
        start: int = 0,
        limit: int = 50,
        patience: float = math.inf,
        where: Where = None,
        filters: Sequence[Filter] = (),
    ) -> BrowsedPage:
        """One page of `show`, in any order. A search first spends up to `patience` seconds on its index."""
        query = row_query(type, where, [order_of_browse(sort)], filters)
        unindexed = self.index(patience) if search.strip() else 0
        first = min(start, _LARGEST_ID)
        page = self._browser.page(query, search, range(first, first + limit))
        return cast(BrowsedPage, page | {"unindexed": unindexed})

    def tally(self, type: str, field: str) -> dict[Json, int]:
        """How many live records have each text in a field."""
        return self._browser.tally(type, field)

    def index(self, seconds: float = math.inf) -> int:
        """Works ahead on the search index. Gives about how many facts and pages it has still to read."""
        return self._browser.index.catch_up(seconds)

    def response(self, id: int) -> Response:
        """A stored response, by the number in a link of `why`."""
        if response := Responses(self._db).find(min(max(id, 0), _LARGEST_ID)):
            return response
        raise UsageError(f"this fish has no response #{id}")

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

    def failures(self, rule: str | None = None) -> Iterator[FailureRow]:
        return cast(Iterator[FailureRow], reports.failures(self._db, rule))

    def troubles(self) -> list[Trouble]:
        """What stands in the way of each rule at present, with the number of inputs that it holds up."""
        return cast(list[Trouble], list(troubles.troubles(self._db, self._lacking)))

    def _lacking(self, secret: str) -> str | None:
        """Returns the variable of a secret that the run lacks, or that a run from this process would."""
        from ..net.middleware.secrets import placeholder, variable_of

        catalog = Catalog(self._db)
        is_running = (catalog["progress"] or {}).get("reason") in reports.UNDER_WAY
        is_unset = secret in catalog["unset secrets"] if is_running else not placeholder(secret)
        return variable_of(secret) if is_unset else None

    def changes(
        self, type: str | None = None, since: Moment = None, until: Moment = None
    ) -> Iterator[Change]:
        """What is new, changed or gone since a time; by default, from the start of the last run until now."""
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

    def _last_reads(self) -> dict[str, tuple[float | None, int]]:
        return reports.last_reads(self._db)

    def _seeds_awaiting(self, observer: str, types: Sequence[str]) -> list[tuple[str, Json]]:
        return enriched.seeds_awaiting(Findings(self._db), observer, types)

    def _details(self, id: int, type: str | None) -> Details:
        findings = Findings(self._db)
        return details_of(findings, self._find(findings, None, id), type)

    def notifications(self) -> list[Notification]:
        """The messages that were sent or wait, the latest first."""
        return cast(list[Notification], Outbox(self._db).listed())

    def questions(
        self, all: bool = False, *, by: str | None = None, answered: bool = False, conflicts: bool = False
    ) -> Iterator[QuestionRow]:
        """The open questions, most interesting first; with `all`, the answered ones too.

        With `by`, they are those of one reviewer, in that person's own order.
        """
        if conflicts:
            return cast(Iterator[QuestionRow], question_rows.conflicts(self._db))
        if answered:
            return self.answers(by=by)
        return cast(Iterator[QuestionRow], question_rows.listed(self._db, all, by))

    def answers(self, *, by: str | None = None) -> Iterator[QuestionRow]:
        """The questions that one reviewer has answered, or else all have, in the order of their first answers."""
        return cast(Iterator[QuestionRow], question_rows.answered(self._db, by))

    def answers_to(self, rule: str) -> dict[int, Json]:
        """The answer to each of a rule's decided questions by the question's id, in the order of `answers`."""
        found = self._decisions(rule).items()
        return {question: decision.value for question, decision in found if decision.status == "decided"}

    def _question_ids(self, rule: str) -> list[int]:
        return ids_of(self._db, rule)

    def _decisions(self, rule: str) -> dict[int, Decision]:
        return decisions.answered(self._db, rule)

    def question(self, id: int, *, by: str | None = None) -> QuestionRow:
        """One row of `questions`, open or answered."""
        if row := question_rows.with_id(self._db, min(max(id, 0), _LARGEST_ID), by):
            return cast(QuestionRow, row)
        raise UsageError(f"this fish has no question #{id}")

    def stats(self) -> list[RuleStats]:
        return cast(list[RuleStats], reports.stats(Findings(self._db)))

    def rules(self) -> list[RuleDescription]:
        """The rows of `stats`, with each rule's types and source."""
        return cast(list[RuleDescription], described_rules(Findings(self._db)))

    def specs(self) -> list[LoadedSpec]:
        return [
            {"name": spec.name, "language": spec.language, "source": spec.source}
            for spec in Catalog(self._db).specs()
        ]

    def _why_for(self, id: int, inputs: Collection[int]) -> Explanation:
        """Returns the derivations of a chunk, and keeps to those by way of these facts if there are any."""
        findings = Findings(self._db)
        return explain(findings, self._find(findings, None, id), False, SOURCES_OF_SUBJECT, inputs)

    def _planner(self) -> Planner[int]:
        findings = Findings(self._db)
        return Planner(type_graph(findings, loaded_rules(findings)))

    def _reader(self) -> Lookups:
        from ..store.queries.lookups import Lookups  # It brings in asyncio, which is slow to import.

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
            from ..content.urls import resolve_link
            from ..lang.compile.typedefs import normal_forms

            spellings += normal_forms(Catalog(self._db).type_definitions(), value)
            spellings += filter(None, [resolve_link(as_text(value), None)])
        return spellings
