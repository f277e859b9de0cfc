"""Exports, as files for the browser to save."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO
from urllib.parse import quote

from ..core.columns import as_record
from ..core.errors import UsageError
from ..core.values import Json
from ..fish import Fish
from ..operations.answers import QUERY_SECONDS
from ..operations.lists import chosen_places
from ..operations.reading import checked_filters
from ..results import text_files
from ..results.formats import endings_of, export_format
from ..results.rows import Rows
from ..store.queries.findings import Finding, repeated

_AT_ONCE = 20_000


def _found(fish: Fish, kind: str, asked: Mapping[str, Json]) -> Iterator[Finding]:
    sort = asked["sort"] or "-interest"
    search = asked["search"]
    filters = checked_filters(asked["filters"])
    start: int | None = 0
    if sort == "-interest" and not (search or filters):
        yield from fish.show(kind)
        return
    while start is not None:
        page = fish.browse(kind, sort, search, start, _AT_ONCE, filters=filters)
        start = page["next"]
        for row in page["rows"]:
            fields: Mapping[str, Json] = row
            yield Finding(**{name: fields[name] for name in Finding.__annotations__})


def _without(row: Finding, names: Collection[str]) -> Finding:
    if not (names and isinstance(row.data, dict)):
        return row
    data = {name: value for name, value in row.data.items() if name not in names}
    conflicts = row.conflicts and {name: lost for name, lost in row.conflicts.items() if name not in names}
    return replace(row, data=data, conflicts=conflicts)


def _write_findings(fish: Fish, kind: str, asked: Mapping[str, Json], file: BinaryIO) -> None:
    format_name = asked["format"]
    needs_all_fields = export_format(format_name).takes == "records"
    fields = [] if needs_all_fields else asked["fields"]
    hidden = [] if needs_all_fields else asked["without"]
    found = (_without(row, hidden) for row in repeated(_found(fish, kind, asked)))
    first = list(islice(found, 1))
    rows = chain(first, found)
    text = text_files.as_text_stream(file)
    if not first:
        columns = [name for name in fields or _columns_of(fish, kind) if name not in hidden]
        Rows(kind, lambda: iter(()), columns).export(format_name, file)
    elif format_name == "csv" and not fields:
        cells = (text_files.finding_as_row(kind, row) for row in rows)
        text_files.write_csv(cells, text, order=text_files.own_columns_last)
    elif format_name == "jsonl" and not fields:
        text_files.write_jsonl(map(text_files.finding_as_json, rows), text)
    else:
        records = (as_record(row.data) for row in rows)
        if fields:
            records = ({name: record.get(name) for name in fields} for record in records)
        Rows(kind, lambda: records, fields).export(format_name, file)


def _columns_of(fish: Fish, kind: str) -> list[str]:
    """Returns the header for a file without rows, from the rows that its search or filters have left out."""
    records = (as_record(row.data) for row in islice(fish.show(kind), _AT_ONCE))
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return names or (fish.types()[kind]["key"] if kind in fish.types() else [])


def _users_list(fish: Fish, asked: Mapping[str, Json]) -> Rows:
    table = fish.table(asked["seeds"], *asked["types"])
    if not (asked["search"] or asked["filters"] or asked["sort"]):
        return table
    whole = list(table)
    places = chosen_places(whole, asked["search"], asked["filters"], asked["sort"])
    columns = list(whole[0]) if whole else table._columns
    return Rows(table.name, lambda: (whole[place] for place in places), columns, table._is_own)


def _write(fish: Fish, format_name: str, asked: Mapping[str, Json], file: BinaryIO) -> str:
    """Writes the file, and returns a name for it."""
    if asked["query"] or asked["seeds"]:
        rows = fish.sql(asked["query"], timeout=QUERY_SECONDS) if asked["query"] else _users_list(fish, asked)
        rows.export(format_name, file)
        return rows.name
    chosen = export_format(format_name)
    # Without a `sort`, the `type` of a workbook may name several.
    if chosen.takes == "fish" or (chosen.takes == "tables" and not asked["sort"]):
        fish.export(format_name, file, asked["type"])
        return fish.name
    kind = asked["type"] or chosen.default_type
    if not kind:
        raise UsageError("`type` must be given")
    _write_findings(fish, kind, asked, file)
    return kind


def write_download(location: str, asked: Mapping[str, Json], file: BinaryIO) -> dict[str, str]:
    """Writes an export, and returns the headers to send with it. It opens the fish anew, since it may take long."""
    format_name = asked["format"]
    with Fish(location) as fish:
        name = _write(fish, format_name, asked, file)
    file_name = quote(f"{name}.{endings_of(format_name)[0]}", safe="")
    return {
        # A browser shows an SVG picture only under its own media type.
        "Content-Type": "image/svg+xml" if file_name.endswith(".svg") else "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{file_name}",
    }
