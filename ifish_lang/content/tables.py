"""Reads rows of text as spreadsheets and servers write them."""

from __future__ import annotations

import csv
import io
from collections import Counter
from itertools import islice

from ..core.values import MAX_TEXT

SEPARATORS = (",", ";", "\t", "|")
csv.field_size_limit(MAX_TEXT)


def read_rows(text: str, separator: str, limit: int | None = None) -> list[list[str]]:
    """Returns the rows that are not empty, with their cells trimmed. Raises csv.Error."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = ([cell.strip() for cell in row] for row in reader)
    return list(islice((row for row in rows if any(row)), limit))


def split_hint(text: str) -> tuple[str | None, str]:
    """Takes off the `sep=;` line with which Excel names its separator."""
    first, _, rest = text.partition("\n")
    first = first.strip('\r"')
    return (first[4], rest) if first.lower().startswith("sep=") and len(first) == 5 else (None, text)


def likely_separator(text: str) -> str:
    """Returns the separator that splits the most of the first rows into the same number of cells."""

    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in read_rows(text, separator, 50) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(SEPARATORS, key=evenness)


def read_records(text: str) -> list[dict[str, str | None]]:
    """Returns a record for each row under the header, which is the first row that fills the table's width."""
    hinted, text = split_hint(text)
    rows = read_rows(text, hinted or likely_separator(text))
    if not rows:
        return []
    widest = max(sum(map(bool, row)) for row in rows[:50])
    start = next(i for i, row in enumerate(rows) if sum(map(bool, row)) > 1 or widest == 1)
    header = rows[start]
    return [
        {name: (row[i] if i < len(row) else "") or None for i, name in enumerate(header) if name}
        for row in rows[start + 1 :]
    ]
