"""Makes the column that is added to a list in HTML so that its rows have a key."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...lang.templates.selectors import Match
from .columns import Column
from .row_links import is_lasting, lasting_part
from .selector import Selector

_ID_ATTRIBUTE = re.compile(r"data-(?!test|react)(?:[a-z]+[-_])?(id|pk|uuid|sku|asin)")


def id_column(rows: Sequence[Match], columns: Sequence[Column], own: Column | None) -> list[Column]:
    """Gives a column that identifies the rows, if their own link does not do so as it stands."""

    def identifies(column: Column) -> bool:
        return len(set(column.texts(rows))) == len(rows)

    permalinks = list(filter(identifies, _permalinks(rows, own))) if own else []
    if own and not permalinks and identifies(own) and all(map(is_lasting, own.texts(rows))):
        return []
    names = {column.name for column in columns}
    return [each for each in (*_in_markup(rows), *permalinks) if each.name not in names and identifies(each)][
        :1
    ]


def _in_markup(rows: Sequence[Match]) -> Iterator[Column]:
    """Yields the ids in the attributes of the rows. A count is no id."""
    for found in filter(None, map(_ID_ATTRIBUTE.fullmatch, rows[0].element.keys())):
        if [row.element.get(found[0]) for row in rows[:2]] not in (["0", "1"], ["1", "2"]):
            yield Column(found[1], Selector("xpath", f"@{found[0]}", 0))


def _permalinks(rows: Sequence[Match], own: Column) -> Iterator[Column]:
    pages = [own.texts(list(page)) for _, page in groupby(rows, lambda row: id(row.tree))]
    if pattern := lasting_part(pages):
        yield Column("permalink", replace(own.selector, pattern=pattern), is_typed=True)
