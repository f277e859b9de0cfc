"""One page of a type's findings, in any order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from ...core.errors import UsageError
from ...core.infochunk import FELT, Fact
from ...core.values import Json, batches
from ..db.database import marks
from ..tables.entities import IS_ROW, SHOWN
from .findings import Findings, Members

_FIELD = "data."
# What each order sorts by in SQL, and which of an entity's records gives it its place.
_ORDERS: dict[str, tuple[str, Callable[[Fact], float]]] = {
    "interest": ("f.interest", lambda fact: -fact.interest),
    "depth": ("f.distance", lambda fact: fact.distance),
    "id": ("f.chunk", lambda fact: fact.chunk),
}
_RECORDS_PER_ROW = 20  # sorted out at once; generous, since a second sort costs as much as the first


def page_of(
    findings: Findings, type_name: str, sort: str, start: int, limit: int, among: Collection[int] | None
) -> tuple[list[dict[str, Json]], int | None]:
    """The rows, and where the next page starts. Places count records, so no page needs those before it.

    `among` has the chunks of the rows that may come.
    """
    family, by = findings.types.family(type_name), sort.removeprefix("-")
    rank = _ORDERS[by][1] if by in _ORDERS else lambda fact: 0
    chosen: list[Members] = []
    place = start
    for numbers in batches(
        _in_order(findings, family, sort, start, limit * _RECORDS_PER_ROW, among), limit + 1
    ):
        facts = list(map(findings.by_id(numbers).__getitem__, numbers))
        for fact, members in zip(facts, findings.members(facts, family), strict=True):
            if fact.id == min(members.facts, key=lambda member: (rank(member), member.id)).id:
                if len(chosen) == limit:
                    return _rows(findings, chosen), place
                chosen.append(members)
            place += 1
    return _rows(findings, chosen), None


def _rows(findings: Findings, chosen: Sequence[Members]) -> list[dict[str, Json]]:
    felt = (next((fact.base for fact in row.facts if fact.tier == FELT), None) for row in chosen)
    return [
        vars(finding) | {"opinion": base and ("like" if base > 1 else "dislike")}
        for finding, base in zip(findings.findings(chosen), felt, strict=True)
    ]


def _in_order(
    findings: Findings,
    family: Sequence[str],
    sort: str,
    start: int,
    window: int,
    among: Collection[int] | None,
) -> Iterator[int]:
    db, by, direction = findings.db, sort.removeprefix("-"), "DESC" if sort.startswith("-") else "ASC"
    if by in _ORDERS:
        tables, path, order = "fact f" if among is None else SHOWN, [], f"{_ORDERS[by][0]} {direction}"
    elif by == "data" or by.startswith(_FIELD):
        tables, path = SHOWN, ["$" if by == "data" else _path(by.removeprefix(_FIELD))]
        order = f"json_extract(c.data, ?) COLLATE NOCASE {direction} NULLS LAST"
    else:
        raise UsageError(f"cannot sort by '{by}'; use interest, depth, id, data or data.FIELD")
    chosen = "" if among is None else f"AND +c.id IN ({','.join(map(str, among))})"
    for offset in count(start, window):
        rows = db.all(
            f"SELECT f.id FROM {tables} WHERE {_live(family)} {chosen} ORDER BY {order}, f.id LIMIT ? OFFSET ?",
            (*family, *path, window, offset),
        )
        yield from (number for (number,) in rows)
        if len(rows) < window:
            return


def _live(family: Sequence[str]) -> str:
    return f"f.type IN ({marks(family)}) AND f.retired IS NULL"


def _path(field: str) -> str:
    if {'"', "\\", "\0"} & set(field):
        raise UsageError(f"the field '{field}' cannot be chosen, since its name has a quote or a backslash")
    return f'$."{field}"'


def with_field(findings: Findings, type_name: str, field: str, text: str) -> set[int]:
    family = findings.types.family(type_name)
    sql = f"SELECT c.id FROM {SHOWN} WHERE {_live(family)} AND json_extract(c.data, ?) = ?"
    return {number for (number,) in findings.db.all(sql, (*family, _path(field), text))}


def tally(findings: Findings, type_name: str, field: str) -> dict[Json, int]:
    family = findings.types.family(type_name)
    sql = (
        f"SELECT json_extract(c.data, ?), count(*) FROM {SHOWN} WHERE {_live(family)} AND {IS_ROW} GROUP BY 1"
    )
    return dict(findings.db.all(sql, (_path(field), *family)))
