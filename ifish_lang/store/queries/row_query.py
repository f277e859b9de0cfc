"""Says which rows of a type are wanted, and in which order. `show` and `browse` both ask with it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...core.columns import VALUE
from ...core.values import Json
from .findings import Finding

WHOLE = ""  # As the name of a field, this stands for a row's whole value.
ROW_COLUMNS = ("id", "interest", "depth")
Test = Callable[[Json], bool]


class Order(NamedTuple):
    """Sorts by a field of the record, or, where it has no such field, by one of `ROW_COLUMNS`."""

    field: str | None
    column: str | None
    is_descending: bool


class RowQuery(NamedTuple):
    type: str
    tests: Sequence[tuple[str, Test]] = ()  # Each field must pass its test.
    orders: Sequence[Order] = ()
    named: frozenset[str] = frozenset()  # The user has named these fields.

    def passes(self, data: Json) -> bool:
        for field, test in self.tests:  # noqa: SIM110 (A generator would cost more than most tests.)
            if not test(field_of(data, field, self.type)):
                return False
        return True

    def sort_values(self, row: Finding) -> list[Json]:
        return [
            field_of(row.data, field, self.type, getattr(row, column) if column else None)
            for field, column, _ in self.orders
        ]


def field_of(data: Json, field: str | None, type_name: str, default: Json = None) -> Json:
    """Returns a field of a record. A plain value goes by the names `value` and that of its type."""
    if field == WHOLE:
        return data
    if isinstance(data, dict):
        return data.get(field, default)
    return data if field in (VALUE, type_name) else default
