"""Writes rows as CSV or JSON Lines."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Mapping
from types import SimpleNamespace
from typing import BinaryIO, TextIO, cast

from ..core.columns import VALUE, Column, Table, joined_column, kinds_in, quoted
from ..core.escaping import as_json, need_no_escaping, spreadsheet_cell
from ..core.values import Json
from ..store.queries.findings import Finding
from .rows import Rows

Row = Mapping[str, Json]
# A list may have come from elsewhere, so its cells still cannot call a function or another program.
_ACTIVE = re.compile(r"^\s*[=＝]|[^\W\d][\w.]*\s*[(（]|[|｜]|!\S")
_OWN_COLUMNS = ("id", "interest", "depth", "sources", "conflicts", "change")


def finding_as_json(finding: Finding) -> dict[str, Json]:
    fields = vars(finding).copy()
    if finding.conflicts is None:
        del fields["conflicts"]
    return fields


def finding_as_row(type_name: str, finding: Finding, bare: bool = False) -> dict[str, Json]:
    """Returns a finding as a row, in which a record's fields are columns. A `bare` row has no others."""
    data = finding.data if isinstance(finding.data, dict) else {type_name: finding.data}
    if bare:
        return data
    if not data.keys().isdisjoint(_OWN_COLUMNS):
        data = {f"data.{name}" if name in _OWN_COLUMNS else name: value for name, value in data.items()}
    sources = " ".join(finding.sources)
    row = {"id": finding.id, **data, "interest": finding.interest, "depth": finding.depth, "sources": sources}
    if finding.conflicts:
        row["conflicts"] = finding.conflicts
    return row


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
    """Writes rows as CSV. `is_own` tells the columns that the user wrote, which are given back as they were."""
    _write_table(Table("", rows), stream, verbatim, order, is_own, is_printed=True)


def _write_table(
    table: Table,
    stream: TextIO,
    verbatim: bool,
    order: Order,
    is_own: Callable[[str], bool] | None,
    is_printed: bool,
) -> None:
    names = order(table.types)
    own = set(filter(is_own, names)) if is_own else set()
    has_papers = "authors" in names  # People read such a list, so it has no JSON for names.

    def cell(name: str, value: Json) -> str:
        if verbatim and not is_printed and isinstance(value, str):
            return value
        is_kept = name in own and isinstance(value, str) and not _ACTIVE.search(value)
        return spreadsheet_cell(value, verbatim or is_kept, is_printed)

    def cells(name: str, column: Column) -> Column:
        column = joined_column(column) if has_papers else column
        kinds = kinds_in(column)
        if kinds <= {int, float} or (kinds == {str} and need_no_escaping(list(filter(None, column)))):
            return column
        return [cell(name, value) for value in column]

    if names:
        stream.write(_as_csv([[cell(name, name) for name in names]]))
    for batch in table.batches():
        stream.write(_as_csv(zip(*(cells(name, batch[name]) for name in names), strict=True)))


def _as_csv(rows: Iterable[Iterable[Json]]) -> str:
    """Returns the rows with line feeds. The writer quotes a carriage return only if its own lines end in one."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return "".join([line[:-2] + "\n" for line in lines])


def as_text_stream(stream: BinaryIO) -> TextIO:
    return cast(TextIO, codecs.getwriter("utf-8")(stream))


def export_csv(rows: Rows, stream: BinaryIO) -> None:
    """Writes each list as one cell. A file without rows still gets its header."""
    table = Table("", rows, lambda _, column: joined_column(column))
    if table.length:
        _write_table(table, as_text_stream(stream), rows._verbatim, list, rows._is_own, stream.isatty())
    else:
        header = (quoted(spreadsheet_cell(name, rows._verbatim)) for name in rows._columns or [VALUE])
        stream.write(f"{','.join(header)}\n".encode())


def export_jsonl(rows: Rows, stream: BinaryIO) -> None:
    write_jsonl(rows, as_text_stream(stream))
