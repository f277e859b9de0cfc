"""Writes rows as CSV or JSON Lines."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from typing import BinaryIO, TextIO, cast

from ..core.columns import VALUE, Table, joined, quoted
from ..core.escaping import as_json, spreadsheet_cell
from ..core.values import Json
from ..store.queries.findings import Finding
from .rows import Rows

Row = Mapping[str, Json]
# A list may have come from elsewhere, so its cells still cannot call a function or another program.
_ACTIVE = re.compile(r"^\s*[=＝]|[^\W\d][\w.]*\s*[(（]|[|｜]|!\S")
_OWN_COLUMNS = ("id", "interest", "depth", "sources", "conflicts", "change")


def finding_as_json(finding: Finding) -> dict[str, Json]:
    return {key: value for key, value in vars(finding).items() if key != "conflicts" or value is not None}


def finding_as_row(type_name: str, finding: Finding, bare: bool = False) -> dict[str, Json]:
    """A record's fields become columns. A `bare` row has no others."""
    data = finding.data if isinstance(finding.data, dict) else {type_name: finding.data}
    if bare:
        return data
    return {
        "id": finding.id,
        **{f"data.{name}" if name in _OWN_COLUMNS else name: value for name, value in data.items()},
        "interest": finding.interest,
        "depth": finding.depth,
        "sources": " ".join(finding.sources),
        **({"conflicts": finding.conflicts} if finding.conflicts else {}),
    }


def own_columns_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: name in _OWN_COLUMNS[1:5] and _OWN_COLUMNS.index(name))


def write_jsonl(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(as_json(row) + "\n")


Order = Callable[[Iterable[str]], list[str]]


def write_csv(
    rows: Iterable[Row],
    stream: TextIO,
    verbatim: bool = False,
    order: Order = list,
    is_own: Callable[[str], bool] | None = None,
) -> None:
    """`is_own` tells the columns that the user wrote, which are given back as they were."""
    table = Table("", rows)
    writer = csv.writer(stream, lineterminator="\n")
    columns = order(table.types)
    own = set(filter(is_own, columns)) if is_own else set()

    has_papers = "authors" in columns  # People read such a list, so it has no JSON for names.

    def cell(name: str, value: Json) -> str:
        value = joined(value) if has_papers else value
        is_kept = name in own and isinstance(value, str) and not _ACTIVE.search(value)
        return spreadsheet_cell(value, verbatim or is_kept)

    if columns:
        writer.writerow(cell(name, name) for name in columns)
    writer.writerows([cell(name, row[name]) for name in columns] for row in table)


def as_text_stream(stream: BinaryIO) -> TextIO:
    return cast(TextIO, codecs.getwriter("utf-8")(stream))


def export_csv(rows: Rows, stream: BinaryIO) -> None:
    """Writes each list as one cell. A file without rows still gets its header."""
    remaining = ({name: joined(cell) for name, cell in row.items()} for row in rows)
    if first := list(islice(remaining, 1)):
        write_csv(chain(first, remaining), as_text_stream(stream), rows._verbatim, is_own=rows._is_own)
    else:
        header = (quoted(spreadsheet_cell(name, rows._verbatim)) for name in rows._columns or [VALUE])
        stream.write(f"{','.join(header)}\n".encode())


def export_jsonl(rows: Rows, stream: BinaryIO) -> None:
    write_jsonl(rows, as_text_stream(stream))
