"""Gives `Fish` the methods that count, list and search its rows."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any, cast

from ..core.columns import Table
from ..core.completeness import Completeness, IncompleteWarning
from ..core.errors import UsageError
from ..core.plugins import missing, provided
from ..core.values import Json
from ..store.db.database import Database
from ..store.db.places import Place
from ..store.queries import enriched, records
from ..store.queries.browsing import RowPager, version_of
from ..store.queries.completeness import completeness
from ..store.queries.findings import Finding, Findings
from ..store.queries.row_query import Test
from ..store.tables.catalog import Catalog
from .base_reader import LARGEST_ID, BaseReader
from .rows import Rows
from .shapes import (
    BrowsedPage,
    TypeDescription,
)
from .views import Filter, Where, names_in, order_of_browse, orders_of_show, row_query, view


class RowReader(BaseReader):
    def __init__(self, db: Database, place: Place) -> None:
        super().__init__(db, place)
        self._browser = RowPager(db, place)
        self._counted = lru_cache(3)(self._count)

    def counts(self, raw: bool = False, *, subtypes: bool = False) -> dict[str, int]:
        """Returns how many live chunks or entities each type has. With `subtypes`, it counts all that `show` lists."""
        return dict(self._counted(version_of(self._db), raw and not subtypes, subtypes))

    def _count(self, version: str, raw: bool, subtypes: bool) -> dict[str, int]:
        findings = Findings(self._db)
        return (
            findings.with_subtypes(self._counted(version, raw, False)) if subtypes else findings.counts(raw)
        )

    def seeded(self) -> list[str]:
        """Returns the types that have seeds."""
        return enriched.seeded_types(Findings(self._db))

    def types(self) -> dict[str, TypeDescription]:
        """Returns every type that has had a fact, is declared, or is named by a rule."""
        findings = Findings(self._db)
        declared = Catalog(self._db).type_definitions()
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
        """Tells whether all the work that leads to a type is done, and if not, the reasons.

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
        """Yields the live chunks of a type, most interesting first. Unless `raw`, records that share a key are merged.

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
        """Returns duckDB's answer, over one table for each type."""
        rows: Rows = self._from_plugin("sql", "SQL", query=query, timeout=timeout)
        return rows

    def frame(self, type: str) -> Any:
        """Returns the rows of a type as a pandas DataFrame. It warns if the type is incomplete."""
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
        """Returns the seeds as they were given, each with the nearest facts of these types, and a `_status`."""
        return self._table(seed_type, types, slice(start, limit and start + limit))

    def _table(self, seed_type: str, types: Sequence[str], span: slice, take: enriched.Taking = iter) -> Rows:
        """Returns a span of `table`. `take` may end the rows early, and those that it leaves are not worked out."""
        findings = self._knowing(seed_type, *types)
        wanted = list(dict.fromkeys(types))
        if not wanted:
            raise UsageError("name the types that are to stand beside the seeds")

        def read() -> Iterator[dict[str, Json]]:
            with self._db.snapshot():
                spellings = partial(self._spellings, findings)
                rows = Table("", take(enriched.enriched(findings, seed_type, wanted, spellings, span)))
            yield from enriched.in_column_order(rows, wanted)

        return Rows(seed_type, read, [seed_type, *wanted, enriched.STATUS], partial(enriched.is_own, wanted))

    def _seeds_awaiting(self, observer: str, types: Sequence[str]) -> list[tuple[str, Json]]:
        return enriched.seeds_awaiting(Findings(self._db), observer, types)

    def records(self, type: str, *, summary: bool = False) -> Rows:
        """Returns what became of each record that was given as a seed, or with `summary` the counts for each file."""
        findings = self._knowing(type)

        def read() -> Iterator[dict[str, Json]]:
            with self._db.snapshot():
                yield from (records.summary if summary else records.listing)(findings, type)

        return Rows(type, read, records.SUMMARY_COLUMNS if summary else records.COLUMNS)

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
        """Returns one page of `show`, in any order. A search first spends up to `patience` seconds on its index."""
        query = row_query(type, where, [order_of_browse(sort)], filters)
        unindexed = self.index(patience) if search.strip() else 0
        first = min(start, LARGEST_ID)
        page = self._browser.page(query, search, range(first, first + limit))
        return cast(BrowsedPage, page | {"unindexed": unindexed})

    def tally(self, type: str, field: str) -> dict[Json, int]:
        """Returns how many live records have each text in a field."""
        return self._browser.tally(type, field)

    def index(self, seconds: float = math.inf) -> int:
        """Works ahead on the search index, and returns about how many facts and pages it has still to read."""
        return self._browser.index.catch_up(seconds)
