"""Tells whether the rows that a mirror's full read lacks are just its oldest, as in a source that forgets."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...core.values import Json

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COUNTER = re.compile(r"\D*(\d{1,18})")
_TIME_NAME = re.compile(r"(?i)time|date|created|updated|modified|(^|_)(at|ts)$")


def are_oldest(lacking: Sequence[Json], present: Sequence[Json], key: Sequence[str]) -> bool:
    """Tells whether the lacking rows are the oldest, by any of their dates or times, or by a key that counts up."""
    if not (lacking and present):
        return False
    rows = [row if isinstance(row, dict) else {"": row} for row in (*lacking, *present)]
    ages = ([_age(name, row.get(name), name in (*key, "")) for row in rows] for name in rows[0])
    orders = [order for order in ages if None not in order and len(set(map(type, order))) == 1]
    return any(_come_first(order, len(lacking)) for order in orders)


def _age(name: str, value: Json, is_key: bool) -> Json:
    """Returns what sorts the value by age, or None if it tells none."""
    if isinstance(value, str) and _DATE.match(value):
        return value
    if not (is_key or _TIME_NAME.search(name)):
        return None
    if type(value) in (int, float):
        return float(value)
    counter = _COUNTER.fullmatch(value) if isinstance(value, str) else None
    return float(counter[1]) if counter else None


def _come_first(ages: Sequence[Json], count: int) -> bool:
    first = ages[:count]
    rest = ages[count:]
    return bool(max(first) <= min(rest) and min(first) < max(rest))
