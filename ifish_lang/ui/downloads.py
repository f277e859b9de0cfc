"""Exports, as files for the browser to save."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import BinaryIO, TextIO, cast
from urllib.parse import quote

from ..citations import ENDINGS, formats
from ..display import tables
from ..fish import Fish
from ..store.queries.findings import Finding
from .params import Params

_ENDINGS = ENDINGS | {"prov": "json"}
_AT_ONCE = 20_000


def _found(fish: Fish, kind: str, sort: str, search: str) -> Iterator[Finding]:
    start: int | None = 0
    while start is not None:
        page = fish.browse(kind, sort, search, start, _AT_ONCE)
        start = page["next"]
        yield from (Finding(**{name: row[name] for name in Finding.__annotations__}) for row in page["rows"])


def write_download(location: str, params: Params, file: BinaryIO) -> dict[str, str]:
    """Gives the headers to send with it. It opens the fish anew, since it may take long."""
    format_name, sort, search = (
        params.text("format"),
        params.text("sort", "-interest"),
        params.text("search", ""),
    )
    with Fish(location) as fish:
        name = fish.name
        if format_name in ("csv", "jsonl", *ENDINGS):
            name = params.text("type", "paper") if format_name in ENDINGS else params.text("type")
            text = cast(TextIO, codecs.getwriter("utf-8")(file))
            rows = _found(fish, name, sort, search) if search or sort != "-interest" else fish.show(name)
            if format_name == "csv":
                tables.write_csv(
                    (tables.finding_as_row(name, row) for row in rows), text, order=tables.own_columns_last
                )
            elif format_name == "jsonl":
                tables.write_jsonl(map(tables.finding_as_json, rows), text)
            else:
                formats.write(format_name, (row.data for row in rows), file)
        else:
            fish.export(format_name, file, params.text("type", ""))
    file_name = quote(f"{name}.{_ENDINGS.get(format_name, format_name)}", safe="")
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{file_name}",
    }
