"""Exports, as files for the browser to save."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO
from urllib.parse import quote

from ..core.columns import as_record
from ..fish import Fish
from ..results import text_files
from ..results.formats import endings_of, export_format
from ..results.rows import Rows
from ..store.queries.findings import Finding, repeated
from .params import Params
from .reading import SQL_SECONDS

_AT_ONCE = 20_000


def _found(fish: Fish, kind: str, params: Params) -> Iterator[Finding]:
    sort, search, filters = params.text("sort", "-interest"), params.text("search", ""), params.filters()
    start: int | None = 0
    if sort == "-interest" and not (search or filters):
        yield from fish.show(kind)
        return
    while start is not None:
        page = fish.browse(kind, sort, search, start, _AT_ONCE, filters=filters)
        start = page["next"]
        yield from (Finding(**{name: row[name] for name in Finding.__annotations__}) for row in page["rows"])


def _write_findings(
    format_name: str, kind: str, rows: Iterable[Finding], fields: list[str], file: BinaryIO
) -> None:
    text = text_files.as_text_stream(file)
    if format_name == "csv" and not fields:
        cells = (text_files.finding_as_row(kind, row) for row in rows)
        text_files.write_csv(cells, text, order=text_files.own_columns_last)
    elif format_name == "jsonl" and not fields:
        text_files.write_jsonl(map(text_files.finding_as_json, rows), text)
    else:
        records = (as_record(row.data) for row in rows)
        if fields and export_format(format_name).takes != "records":
            records = ({name: record.get(name) for name in fields} for record in records)
        Rows(kind, lambda: records, fields).export(format_name, file)


def _write(fish: Fish, format_name: str, params: Params, file: BinaryIO) -> str:
    """Gives a name for the file."""
    if params.value("query") or params.value("seeds"):
        query = params.text("query", "")
        rows = (
            fish.sql(query, timeout=SQL_SECONDS)
            if query
            else fish.table(params.text("seeds"), *params.texts("types"))
        )
        rows.export(format_name, file)
        return rows.name
    chosen = export_format(format_name)
    # Without a `sort`, the `type` of a workbook may name several.
    if chosen.takes == "fish" or (chosen.takes == "tables" and not params.value("sort")):
        fish.export(format_name, file, params.text("type", ""))
        return fish.name
    kind = params.text("type", chosen.default_type)
    _write_findings(format_name, kind, repeated(_found(fish, kind, params)), params.texts("fields"), file)
    return kind


def write_download(location: str, params: Params, file: BinaryIO) -> dict[str, str]:
    """Gives the headers to send with it. It opens the fish anew, since it may take long."""
    format_name = params.text("format")
    with Fish(location) as fish:
        name = _write(fish, format_name, params, file)
    file_name = quote(f"{name}.{endings_of(format_name)[0]}", safe="")
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{file_name}",
    }
