"""Pairs the old records of a list with its new rows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from ...lang.templates.selectors import Match, value_of
from ..infer.paths import Data
from ..infer.selector import Selector
from ..infer.texts import key
from .cases import Case
from .quantities import (
    is_numeric,
    text_of,
)

_ROWS = 200


def texts_in(case: Case, row: Any) -> set[str]:
    document = case.search.document
    if not (document and isinstance(row, Match)):
        return set(Data([value_of(row)]).leaves)
    first = document.numbers[row.element]
    numbers = range(first, document.last[first] + 1)
    return {document.key_at(number, suffix) for number in numbers for suffix in ("", "::attr(href)")}


def paired_rows(
    case: Case, records: Sequence[Mapping[str, Sequence[Any]]], container: Selector
) -> list[tuple[Case, Mapping[str, Sequence[Any]], Any]]:
    """Pairs old records with new rows, by the field whose values tell the most of them apart."""
    rows = container.matches(case.new)[:_ROWS]
    if len(records) == 1 == len(rows):
        return [(case, records[0], rows[0])]
    holders = defaultdict(list)
    for row in rows:
        for text in texts_in(case, row):
            holders[text].append(row)
    pairings = []
    for name in records[0] if records else ():
        keys = [key(text_of(record[name][0])) if record[name] else "" for record in records]
        counts = Counter(keys)
        pairs = [
            (case, record, holders[text][0])
            for record, text in zip(records, keys, strict=True)
            if text and counts[text] == 1 == len(holders[text])
        ]
        # A number may be in another row by chance.
        is_number = is_numeric([match for record in records for match in record[name]])
        pairings.append((len(pairs) / 2 if is_number else len(pairs), pairs))
    best = max(pairings, key=itemgetter(0), default=(0, []))[1]
    return best if 2 * len(best) >= min(len(records), _ROWS) else []
