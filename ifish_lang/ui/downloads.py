"""Exports, as files for the browser to save."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TextIO, cast
from urllib.parse import quote

from ..core.columns import VALUE
from ..display import tables
from ..fish import Fish
from ..plugins.review.citations import ENDINGS, formats
from ..results.rows import Rows
from ..store.queries.findings import Finding, repeated
from ..store.tabular import files
from .params import Params
from .reading import SQL_SECONDS

_ENDINGS = ENDINGS | {"prov": "json"}
_AT_ONCE = 20_000
_TEXTS = ("csv", "jsonl")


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


def _write_rows(format_name: str, rows: Rows, file: BinaryIO) -> None:
    if format_name == "csv":
        tables.write_csv(rows, _as_text(file), is_own=rows._is_own)
    elif format_name == "jsonl":
        tables.write_jsonl(rows, _as_text(file))
    else:
        rows.export(format_name, file)


def _write_findings(
    format_name: str, kind: str, rows: Iterable[Finding], fields: list[str], file: BinaryIO
) -> None:
    if format_name in ENDINGS:
        formats.write(format_name, (row.data for row in rows), file)
    elif fields or format_name not in _TEXTS:
        records = (row.data if isinstance(row.data, dict) else {VALUE: row.data} for row in rows)
        chosen = ({name: record.get(name) for name in fields or record} for record in records)
        _write_rows(format_name, Rows(kind, lambda: chosen, fields), file)
    elif format_name == "csv":
        tables.write_csv(
            (tables.finding_as_row(kind, row) for row in rows), _as_text(file), order=tables.own_columns_last
        )
    else:
        tables.write_jsonl(map(tables.finding_as_json, rows), _as_text(file))


def _as_text(file: BinaryIO) -> TextIO:
    return cast(TextIO, codecs.getwriter("utf-8")(file))


def _write(fish: Fish, format_name: str, params: Params, file: BinaryIO) -> str:
    """Gives a name for the file."""
    if params.value("query") or params.value("seeds"):
        query = params.text("query", "")
        rows = (
            fish.sql(query, timeout=SQL_SECONDS)
            if query
            else fish.table(params.text("seeds"), *params.texts("types"))
        )
        _write_rows(format_name, rows, file)
        return rows.name
    is_view = format_name in files.FORMATS and params.value("sort")  # else `type` may name several
    if not (is_view or format_name in (*_TEXTS, *ENDINGS)):
        fish.export(format_name, file, params.text("type", ""))
        return fish.name
    kind = params.text("type", "paper" if format_name in ENDINGS else None)
    _write_findings(format_name, kind, repeated(_found(fish, kind, params)), params.texts("fields"), file)
    return kind


def write_download(location: str, params: Params, file: BinaryIO) -> dict[str, str]:
    """Gives the headers to send with it. It opens the fish anew, since it may take long."""
    format_name = params.text("format")
    with Fish(location) as fish:
        name = _write(fish, format_name, params, file)
    file_name = quote(f"{name}.{_ENDINGS.get(format_name, format_name)}", safe="")
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{file_name}",
    }
