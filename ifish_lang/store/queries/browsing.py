"""Gives one page of a type's findings, which may be searched, filtered and sorted."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from ...core.infochunk import USER_RATED, Fact
from ...core.values import Json, batches, decode_all, encode
from ..db.database import Database, marks
from ..db.places import Place, index_of
from ..tables.catalog import Catalog
from ..tables.entities import IS_ROW, SHOWN
from .findings import Findings, Members
from .row_query import RowQuery, field_of
from .seed_links import own_seeds
from .sorting import keys_in_order

if TYPE_CHECKING:
    from .search import Index

# What each order sorts by in SQL, and which of an entity's records gives it its place.
_ORDERS: dict[str, tuple[str, Callable[[Fact], float]]] = {
    "interest": ("f.interest", lambda fact: -fact.interest),
    "depth": ("f.distance", lambda fact: fact.distance),
    "id": ("f.chunk", lambda fact: fact.chunk),
}
_RECORDS_PER_ROW = 20  # So many are sorted out at once, since a second sort costs as much as the first.
_COLUMNS_KEPT = 6
_ROWS_AT_ONCE = 1000


class Column(NamedTuple):
    """Holds one field of all the rows of a type."""

    facts: dict[int, int]  # It has the leader of each row, by the row's chunk.
    values: dict[int, Json]  # These are by the row's chunk too.


def version_of(db: Database) -> str:
    """Returns a text that changes whenever a row does."""
    catalog = Catalog(db)
    last_merge = db.value("SELECT max(at) FROM history")  # Records can merge anew while no fact changes.
    return encode([catalog["changes"], last_merge, catalog["entities"], catalog.type_definitions()])


class RowPager:
    def __init__(self, db: Database, place: Place) -> None:
        self._db = db
        self._place = place
        self._column = lru_cache(_COLUMNS_KEPT)(self._read_column)
        self._sorted = lru_cache(_COLUMNS_KEPT)(self._sort)

    @cached_property
    def index(self) -> Index:
        from .search import Index

        return Index(self._db, *index_of(self._place))

    def close(self) -> None:
        if "index" in vars(self):
            self.index.close()

    def page(self, query: RowQuery, search: str, span: range) -> dict[str, Json]:
        """Returns the rows at these places. The query has one order."""
        findings = Findings(self._db)
        family = tuple(findings.types.family(query.type))
        [(sort_field, sort_column, is_descending)] = query.orders
        found = None
        if search.strip():
            found = dict[str, set[int]]()
            for kind, chunks in self.index.matches(search).items():
                for ancestor in findings.types.lineage(kind):
                    found.setdefault(ancestor, set()).update(chunks)
        among = None if found is None else found.get(query.type, set())
        with self._db.snapshot():
            version = version_of(self._db)
            for field, passes in query.tests:
                values = self._column(version, family, field).values
                among = {
                    chunk
                    for chunk in (values if among is None else among & values.keys())
                    if passes(values[chunk])
                }
            if sort_column:
                chosen, following = _ranked(findings, family, sort_column, is_descending, span, among)
            else:
                in_order = self._sorted(version, family, sort_field, is_descending)
                facts = [fact for chunk, fact in in_order if among is None or chunk in among]
                numbers = facts[span.start : span.stop]
                chosen = findings.members(list(map(findings.by_id(numbers).__getitem__, numbers)), family)
                following = span.stop if len(facts) > span.stop else None
            rows = _rows(findings, chosen)
        if found:
            for row, excerpt in zip(
                rows, self.index.excerpts(search, [r["data"] for r in rows]), strict=True
            ):
                row["excerpt"] = excerpt
        return {
            "rows": rows,
            "next": following,
            "chosen": None if among is None else len(among),
            "matches": None if found is None else {kind: len(chunks) for kind, chunks in found.items()},
        }

    def chunks_with(self, search: str, raw: bool) -> set[int]:
        """Returns the chunks of the rows that have the words, or if `raw` those of the single records."""
        self.index.catch_up(math.inf)
        if raw:
            return set(map(int, filter(None, self.index.matching_chunks(search).split(","))))
        return {chunk for chunks in self.index.matches(search).values() for chunk in chunks}

    def tally(self, type_name: str, field: str) -> dict[Json, int]:
        family = tuple(Findings(self._db).types.family(type_name))
        values = self._column(version_of(self._db), family, field).values.values()
        return dict(Counter(encode(value) if isinstance(value, (list, dict)) else value for value in values))

    def _read_column(self, _version: str, family: Sequence[str], field: str) -> Column:
        """Reads one field of every row of a family of types, which begins with the type that was asked for."""
        column = Column({}, {})
        sql = f"SELECT f.id, c.id, c.data FROM {SHOWN} WHERE f.type IN ({marks(family)}) AND {IS_ROW}"
        for some in batches(self._db.stream(sql, family, _ROWS_AT_ONCE), _ROWS_AT_ONCE):
            facts, chunks, texts = zip(*some, strict=True)
            values = [field_of(data, field, family[0]) for data in decode_all(texts)]
            column.facts.update(zip(chunks, facts, strict=True))
            column.values.update(zip(chunks, values, strict=True))
        return column

    def _sort(
        self, version: str, family: Sequence[str], field: str, is_descending: bool
    ) -> list[tuple[int, int]]:
        """Returns each row's chunk and fact, in the order of a field."""
        facts, values = self._column(version, family, field)
        oldest_first = {chunk: values[chunk] for chunk in sorted(facts, key=facts.__getitem__)}
        return [(chunk, facts[chunk]) for chunk in keys_in_order(oldest_first, is_descending)]


def _ranked(
    findings: Findings,
    family: Sequence[str],
    column: str,
    is_descending: bool,
    span: range,
    among: Collection[int] | None,
) -> tuple[list[Members], int | None]:
    """Returns the rows, and where the next page starts. Places count records, so no page needs those before it."""
    expression, rank = _ORDERS[column]
    order = f"{expression} {'DESC' if is_descending else 'ASC'}"
    limit = len(span)
    place = span.start
    chosen: list[Members] = []
    in_order = _in_order(findings.db, family, order, span.start, limit * _RECORDS_PER_ROW, among)
    for numbers in batches(in_order, limit + 1):
        facts = list(map(findings.by_id(numbers).__getitem__, numbers))
        for fact, members in zip(facts, findings.members(facts, family), strict=True):
            if fact.id == min(members.facts, key=lambda member: (rank(member), member.id)).id:
                if len(chosen) == limit:
                    return chosen, place
                chosen.append(members)
            place += 1
    return chosen, None


def _in_order(
    db: Database, family: Sequence[str], order: str, start: int, window: int, among: Collection[int] | None
) -> Iterator[int]:
    tables = "fact f"
    chosen = ""
    if among is not None:
        tables += " LEFT JOIN entity e ON e.fact = f.id"
        chosen = f"AND coalesce(e.chunk, f.chunk) IN ({','.join(map(str, among))})"
    for offset in count(start, window):
        rows = db.all(
            f"SELECT f.id FROM {tables} WHERE f.type IN ({marks(family)}) AND f.retired IS NULL {chosen} "
            f"ORDER BY {order}, f.id LIMIT ? OFFSET ?",
            (*family, window, offset),
        )
        yield from (number for (number,) in rows)
        if len(rows) < window:
            return


def _rows(findings: Findings, chosen: Sequence[Members]) -> list[dict[str, Json]]:
    felt = (next((fact.base for fact in row.facts if fact.tier == USER_RATED), None) for row in chosen)
    seeds = own_seeds(findings.db, (fact.id for row in chosen for fact in row.facts))
    return [
        vars(finding)
        | {"opinion": base and ("like" if base > 1 else "dislike")}
        | {"removable": any(fact.id in seeds for fact in row.facts)}
        for finding, base, row in zip(findings.findings(chosen), felt, chosen, strict=True)
    ]
