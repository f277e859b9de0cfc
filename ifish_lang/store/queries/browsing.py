"""One page of a type's findings: searched, filtered, and in any order."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from ...core.errors import UsageError
from ...core.infochunk import USER_RATED, Fact
from ...core.values import Json, batches, decode, encode
from ..db.database import Database, marks
from ..db.places import Place, index_of
from ..tables.catalog import Catalog
from ..tables.entities import IS_ROW, SHOWN
from .filters import test_of
from .findings import Findings, Members
from .sorting import sort_key

if TYPE_CHECKING:
    from .search import Index

Filter = Sequence[str]  # a field, the name of a test, and a text
_FIELD = "data."
# What each order sorts by in SQL, and which of an entity's records gives it its place.
_ORDERS: dict[str, tuple[str, Callable[[Fact], float]]] = {
    "interest": ("f.interest", lambda fact: -fact.interest),
    "depth": ("f.distance", lambda fact: fact.distance),
    "id": ("f.chunk", lambda fact: fact.chunk),
}
_RECORDS_PER_ROW = 20  # sorted out at once; generous, since a second sort costs as much as the first
_COLUMNS_KEPT = 6


class Column(NamedTuple):
    """One field of all the rows of a type."""

    facts: dict[int, int]  # the leader of each row, by the row's chunk
    values: dict[int, Json]  # by the same


def version_of(db: Database) -> str:
    """It changes whenever a row does."""
    catalog = Catalog(db)
    return encode([catalog["changes"], catalog["entities"], catalog.type_definitions()])


class RowPager:
    def __init__(self, db: Database, place: Place) -> None:
        self._db, self._place = db, place
        self._column = lru_cache(_COLUMNS_KEPT)(self._read_column)
        self._sorted = lru_cache(_COLUMNS_KEPT)(self._sort)

    @cached_property
    def index(self) -> Index:
        from .search import Index

        return Index(self._db, *index_of(self._place))

    def close(self) -> None:
        if "index" in vars(self):
            self.index.close()

    def page(
        self,
        type_name: str,
        sort: str,
        search: str,
        span: range,
        where: Mapping[str, str],
        filters: Sequence[Filter],
    ) -> dict[str, Json]:
        findings = Findings(self._db)
        family, found = tuple(findings.types.family(type_name)), None
        if search.strip():
            found = dict[str, set[int]]()
            for kind, chunks in self.index.matches(search).items():
                for ancestor in findings.types.lineage(kind):
                    found.setdefault(ancestor, set()).update(chunks)
        among = None if found is None else found.get(type_name, set())
        tests = [(field, test_of(name, text)) for field, name, text in filters]
        tests += [(field, partial(operator.eq, text)) for field, text in where.items()]
        with self._db.snapshot():
            version = version_of(self._db)
            for field, passes in tests:
                values = self._column(version, family, field).values
                among = {
                    chunk
                    for chunk in (values if among is None else among & values.keys())
                    if passes(values[chunk])
                }
            if sort.removeprefix("-") in _ORDERS:
                chosen, following = _ranked(findings, family, sort, span, among)
            else:
                facts = [
                    f for chunk, f in self._sorted(version, family, sort) if among is None or chunk in among
                ]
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

    def tally(self, type_name: str, field: str) -> dict[Json, int]:
        family = tuple(Findings(self._db).types.family(type_name))
        values = self._column(version_of(self._db), family, field).values.values()
        return dict(Counter(encode(value) if isinstance(value, (list, dict)) else value for value in values))

    def _read_column(self, _version: str, family: Sequence[str], field: str) -> Column:
        """The field without a name is the whole value."""
        column = Column({}, {})
        sql = f"SELECT f.id, c.id, c.data FROM {SHOWN} WHERE f.type IN ({marks(family)}) AND {IS_ROW}"
        for fact, chunk, text in self._db.stream(sql, family, 5000):
            value = decode(text)
            column.facts[chunk] = fact
            column.values[chunk] = value if not field else value.get(field) if type(value) is dict else None
        return column

    def _sort(self, version: str, family: Sequence[str], sort: str) -> list[tuple[int, int]]:
        """Chunks with their facts. Numbers come before texts, and rows without a value last."""
        by = sort.removeprefix("-")
        if by != "data" and not by.startswith(_FIELD):
            raise UsageError(f"cannot sort by '{by}'; use interest, depth, id, data or data.FIELD")
        column = self._column(version, family, by[len(_FIELD) :])
        keys: dict[int, Json] = {chunk: sort_key(value) for chunk, value in column.values.items()}
        chunks = sorted(keys, key=column.facts.__getitem__)
        numbers = [chunk for chunk in chunks if isinstance(keys[chunk], (int, float))]
        texts = [chunk for chunk in chunks if isinstance(keys[chunk], str)]
        for part in numbers, texts:
            part.sort(key=keys.__getitem__, reverse=by != sort)
        order = (numbers + texts if by == sort else texts + numbers) + [c for c in chunks if keys[c] is None]
        return [(chunk, column.facts[chunk]) for chunk in order]


def _ranked(
    findings: Findings, family: Sequence[str], sort: str, span: range, among: Collection[int] | None
) -> tuple[list[Members], int | None]:
    """The rows, and where the next page starts. Places count records, so no page needs those before it."""
    rank, limit, place = _ORDERS[sort.removeprefix("-")][1], len(span), span.start
    chosen: list[Members] = []
    in_order = _in_order(findings.db, family, sort, span.start, limit * _RECORDS_PER_ROW, among)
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
    db: Database, family: Sequence[str], sort: str, start: int, window: int, among: Collection[int] | None
) -> Iterator[int]:
    order = f"{_ORDERS[sort.removeprefix('-')][0]} {'DESC' if sort.startswith('-') else 'ASC'}"
    tables, chosen = "fact f", ""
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
    return [
        vars(finding) | {"opinion": base and ("like" if base > 1 else "dislike")}
        for finding, base in zip(findings.findings(chosen), felt, strict=True)
    ]
