"""One page of a type's findings, in any order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from ...core.errors import UsageError
from ...core.infochunk import FELT, Fact
from ...core.values import Json, decode
from ..db.database import marks
from .findings import Findings

_FIELD = "data."
_WITH_DATA = "fact f JOIN chunk c ON c.id = f.chunk"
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
    """The rows, and where the next page starts. Places count records, so no page needs those before it."""
    family, by = findings.types.family(type_name), sort.removeprefix("-")
    rows: list[dict[str, Json]] = []
    entities: dict[
        int, tuple[int, dict[str, Json]]
    ] = {}  # by record: the one that stands for it, and the row
    for place, number in enumerate(
        _in_order(findings, family, sort, start, limit * _RECORDS_PER_ROW, among), start
    ):
        if number not in entities:
            [fact] = findings.facts("f.id = ?", number)
            members = findings.members(fact, family)
            row = vars(findings.row(members, merged=bool(findings.types.key(fact.type))))
            felt = next((member.base for member in members if member.tier == FELT), None)
            row = row | {"opinion": felt and ("like" if felt > 1 else "dislike")}
            listed = [member for member in members if among is None or member.id in among]
            entities |= dict.fromkeys((m.id for m in members), (_leader(listed, by, row["data"]).id, row))
        leader, row = entities[number]
        if leader == number:
            if len(rows) == limit:
                return rows, place
            rows.append(row)
    return rows, None


def _leader(members: Sequence[Fact], by: str, shown: Json) -> Fact:
    if by in _ORDERS:
        return min(members, key=lambda fact: (_ORDERS[by][1](fact), fact.id))

    def field(data: Json) -> Json:
        return data.get(by.removeprefix(_FIELD)) if isinstance(data, dict) else data

    return min(members, key=lambda fact: (field(decode(fact.text)) != field(shown), fact.id))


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
        tables, path, order = "fact f", [], f"{_ORDERS[by][0]} {direction}"
    elif by == "data" or by.startswith(_FIELD):
        tables, path = _WITH_DATA, ["$" if by == "data" else _path(by.removeprefix(_FIELD))]
        order = f"json_extract(c.data, ?) COLLATE NOCASE {direction} NULLS LAST"
    else:
        raise UsageError(f"cannot sort by '{by}'; use interest, depth, id, data or data.FIELD")
    chosen = "" if among is None else f"AND +f.id IN ({','.join(map(str, among))})"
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
    sql = f"SELECT f.id FROM {_WITH_DATA} WHERE {_live(family)} AND json_extract(c.data, ?) = ?"
    return {number for (number,) in findings.db.all(sql, (*family, _path(field), text))}


def tally(findings: Findings, type_name: str, field: str) -> dict[Json, int]:
    family = findings.types.family(type_name)
    sql = f"SELECT json_extract(c.data, ?), count(*) FROM {_WITH_DATA} WHERE {_live(family)} GROUP BY 1"
    return dict(findings.db.all(sql, (_path(field), *family)))
