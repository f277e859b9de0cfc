"""Finds the rows of a table that only sum up the others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..core.columns import number_in
from ..core.values import Json, as_text

Rows = Iterable[tuple[int, list[Json]]]  # Each row comes with its line.
Sums = Counter[tuple[int, str]]  # A column is summed for each decimal mark.

_WORD = (
    r"(?:grand |sub-?|sous-)?tota(?:ls?|le|al|ux)(?: g[eé]n[eé]ral)?|sum|summa|suma|somme|(?:zwischen|gesamt)?summe"
    r"|gesamt(?:ergebnis)?|insgesamt|razem|celkem|итого|всего|合計|合计|总计|합계"
)
_LABEL = re.compile(rf"(?i)(?:{_WORD})\W*")
_IN_LABEL = re.compile(rf"(?i)(?:{_WORD})\b|.* (?:{_WORD})\W*$")
_DIGIT = re.compile(r"\d")
_AMOUNT = re.compile(r"[-−]?\d(?:.*\d)?")


def total_lines(rows: Rows, seed_columns: Sequence[int]) -> set[int]:
    """Returns the lines that hold totals. The table must bear a label out, since a firm may be called Total."""
    labelled = set()
    unnumbered = 0  # This counts the rows whose seed has no digit, and that have no label.
    count = 0
    last: tuple[int, list[Json]] = (0, [])
    for line, row in rows:
        if row:
            last = (line, row)
            count += 1
            first = _first(row)
            if not first.isdigit() and _IN_LABEL.match(first):
                labelled.add(line)
            elif not _DIGIT.search(_seed(row, seed_columns)):
                unnumbered += 1
    line, row = last
    seed = _seed(row, seed_columns)
    ends_numbered = count > 1 and unnumbered == (line not in labelled) and not _DIGIT.search(seed)
    has_gaps = sum(cell != "" and not _DIGIT.search(as_text(cell)) for cell in row) <= (seed != "")
    closing = {line} if ends_numbered and has_gaps and count > 2 else set()
    found = set(_summing(rows, labelled | closing, seed_columns)) if labelled or closing else set()
    return found | {line} if ends_numbered and _LABEL.fullmatch(_first(row)) else found


def _first(row: list[Json]) -> str:
    return as_text(row[0] or next(filter(None, row), "")).strip()


def _seed(row: list[Json], columns: Sequence[int]) -> str:
    if len(columns) == 1 and columns[0] < len(row):
        return as_text(row[columns[0]])
    return "".join([as_text(row[index]) for index in columns if index < len(row)])


def _amounts(row: list[Json], skipped: Sequence[int]) -> Iterator[tuple[tuple[int, str], float]]:
    for index, cell in enumerate(row):
        if index not in skipped and (found := _AMOUNT.search(as_text(cell))):
            yield from (((index, mark), number) for mark in ".," if (number := number_in(found[0], mark)))


def _summing(rows: Rows, candidates: set[int], seed_columns: Sequence[int]) -> Iterator[int]:
    """Returns the candidates with a cell that is the sum of all rows above it, or of those since the last total."""
    overall = Sums()
    section = Sums()
    filled = Counter[int]()
    count = 0
    for line, row in rows:
        amounts = dict(_amounts(row, seed_columns))
        if line in candidates:
            seed = _seed(row, seed_columns)
            # A true record has an identifier and fills its row, and one number above it is no sum.
            is_record = _DIGIT.search(seed) and not _IN_LABEL.match(seed)
            has_gap = any(index >= len(row) or row[index] == "" for index in filled)
            is_plain = (
                has_gap or (count > 1 and _LABEL.fullmatch(_first(row))) or not _IN_LABEL.match(_first(row))
            )
            adds_up = any(
                abs(sums[column] - amount) < 0.011 and sums[column]
                for sums in (overall, section)
                for column, amount in amounts.items()
            )
            if adds_up and is_plain and not is_record:
                section.clear()
                yield line
                continue
        if row:
            count += 1
        filled.update(index for index, cell in enumerate(row) if cell != "")
        overall.update(amounts)
        section.update(amounts)
