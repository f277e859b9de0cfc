"""Implements `table`, and the routes that search, filter, sort and count the user's list."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, islice
from typing import TypedDict

from ..core.letters import without_accents
from ..core.values import Json, as_text
from ..fish import Fish
from ..results.rows import Rows
from ..store.queries.enriched import FIRST_ROW, STATUS
from ..store.queries.filters import test_of
from ..store.queries.sorting import keys_in_order
from .answers import TablePage, completeness_of, table_page
from .reading import checked_filters

Row = dict[str, Json]
_ITEMS_ON_A_PAGE = 4000  # A page ends early once its rows stand for so many findings.


class ListPage(TablePage):
    numbers: list[int]  # Each row has this number in the whole list, as in a sheet.
    chosen: int | None  # So many rows pass the search and the filters.


class ListSummary(TypedDict):
    rows: int
    statuses: dict[str, int]
    columns: list[str]


def _page_and_one_more(rows: Iterable[Row], limit: int) -> Iterator[Row]:
    """Yields the rows of a page, and then the first of the next page."""
    items = 0
    for row in islice(rows, limit + 1):
        yield row
        if items >= _ITEMS_ON_A_PAGE:
            return
        items += _items_in(row)


def _items_in(row: Row) -> int:
    return max((len(cell) for cell in row.values() if isinstance(cell, list)), default=0)


def _page_length(rows: Sequence[Row], limit: int) -> int:
    items_before = accumulate(map(_items_in, rows[:limit]), initial=0)
    return min(sum(items < _ITEMS_ON_A_PAGE for items in items_before), limit)


class _KeptRows:
    """Holds the rows of one table, which are costly to work out, for as long as the fish stays the same."""

    def __init__(self, seeds: str, types: Sequence[str]) -> None:
        self._seeds = seeds
        self._types = types
        self._reading = threading.Lock()
        self._whole: list[Row] | None = None
        self._parts: dict[tuple[int, int], list[Row]] = {}

    def whole(self, fish: Fish) -> list[Row]:
        with self._reading:
            if self._whole is None:
                self._whole = list(fish.table(self._seeds, *self._types))
            return self._whole

    def part(self, fish: Fish, start: int, limit: int) -> list[Row]:
        """Returns at least a page of rows and one more, if there are so many."""
        if self._whole is not None:
            return self._whole[start : start + limit + 1]
        if (start, limit) not in self._parts:
            take = partial(_page_and_one_more, limit=limit)
            self._parts[start, limit] = list(fish._table(self._seeds, self._types, slice(start, None), take))
        return self._parts[start, limit]


@lru_cache(3)
def _kept_rows(_place: str, _version: float, seeds: str, types: Sequence[str]) -> _KeptRows:
    return _KeptRows(seeds, types)


def _rows_of(fish: Fish, seeds: str, types: Sequence[str]) -> _KeptRows:
    return _kept_rows(str(fish._location), fish.status()["version"], seeds, tuple(types))


def chosen_places(rows: Sequence[Row], search: str, filters: list[Json], sort: str | None) -> list[int]:
    """Returns the places of the rows that have all the words and pass the filters, in the order of a column."""
    tests = [(column, test_of(name, text)) for column, name, text in checked_filters(filters)]
    words = without_accents(search).split()

    def has_words(row: Row) -> bool:
        text = without_accents(" ".join(as_text(cell) for cell in row.values() if cell is not None))
        return all(word in text for word in words)

    places = [
        place
        for place, row in enumerate(rows)
        if all(passes(row.get(column)) for column, passes in tests) and (not words or has_words(row))
    ]
    if not sort:
        return places
    is_descending = sort.startswith("-")
    column = sort.removeprefix("-").removeprefix("data.")
    return keys_in_order({place: rows[place].get(column) for place in places}, is_descending)


def table(fish: Fish, type: str, types: list[str]) -> Rows:
    return fish.table(type, *types)


def page_of_table(
    fish: Fish,
    type: str,
    types: list[str],
    sort: str | None,
    search: str,
    filters: list[Json],
    start: int,
    limit: int,
) -> ListPage:
    state = completeness_of(fish, *types)
    kept = _rows_of(fish, type, types)
    chosen = None
    if sort or search.strip() or filters:
        whole = kept.whole(fish)
        places = chosen_places(whole, search, filters, sort)
        chosen = len(places)
        found = [(place, whole[place]) for place in places[start : start + limit + 1]]
    else:
        found = list(enumerate(kept.part(fish, start, limit), start))
    rows = [row for _, row in found]
    length = _page_length(rows, limit)
    following = start + length if len(found) > length else None
    page = table_page({"rows": rows[:length], "next": following}, state)
    return {**page, "numbers": [FIRST_ROW + place for place, _ in found[:length]], "chosen": chosen}


def table_summary(fish: Fish, type: str, types: list[str]) -> ListSummary:
    rows = _rows_of(fish, type, types).whole(fish)
    statuses = Counter(row[STATUS] for row in rows if row[STATUS])
    return {"rows": len(rows), "statuses": dict(statuses), "columns": list(rows[0]) if rows else []}
