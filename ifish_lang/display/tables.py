"""Rows as a table, JSON Lines or CSV."""

from __future__ import annotations

import csv
import json
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from ..core.values import Json
from ..store.queries.findings import Finding
from .text import as_json, one_line, spreadsheet_cell

Row = Mapping[str, Json]
_SHORT = 12  # a column up to this wide never wraps
_OWN_COLUMNS = ("id", "interest", "depth", "sources", "conflicts", "change")


def finding_as_json(finding: Finding) -> dict[str, Json]:
    return {key: value for key, value in vars(finding).items() if key != "conflicts" or value is not None}


def finding_as_row(type_name: str, finding: Finding) -> dict[str, Json]:
    """A record's fields become columns."""
    data = finding.data if isinstance(finding.data, dict) else {type_name: finding.data}
    return {
        "id": finding.id,
        **{f"data.{name}" if name in _OWN_COLUMNS else name: value for name, value in data.items()},
        "interest": finding.interest,
        "depth": finding.depth,
        "sources": " ".join(finding.sources),
        **({"conflicts": finding.conflicts} if finding.conflicts else {}),
    }


def _ordered(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: name in _OWN_COLUMNS[1:5] and _OWN_COLUMNS.index(name))


def write_jsonl(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(as_json(row) + "\n")


def write_csv(rows: Iterable[Row], stream: TextIO) -> None:
    """Any row may bring a new column, so the rows wait in a file until the header is known."""
    names: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for row in rows:
            names.update(dict.fromkeys(row))
            spool.write(json.dumps(row) + "\n")
        spool.seek(0)
        columns, writer = _ordered(names), csv.writer(stream, lineterminator="\n")
        if columns:
            writer.writerow(map(spreadsheet_cell, columns))
        for row in map(json.loads, spool):
            writer.writerow(spreadsheet_cell(row.get(name)) for name in columns)


def print_table(rows: Sequence[Row], width: int = 200) -> None:
    if not rows:
        return
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 100_000, highlight=False)
    table = Table(box=None, pad_edge=False, header_style="bold")
    names = _ordered({name: None for row in rows for name in row})
    cells = [[one_line(row.get(name), width) for name in names] for row in rows]
    needed = 0
    for index, name in enumerate(names):
        numeric = all(isinstance(row.get(name) or 0, (int, float)) for row in rows)
        widest = max(cell_len(row[index]) for row in cells)
        short = widest <= _SHORT
        needed += max(min(widest, _SHORT + 4), cell_len(name)) + 2
        table.add_column(
            Text(one_line(name)), justify="right" if numeric else "left", no_wrap=short, overflow="fold"
        )
    console.size = (max(console.width, needed), console.height)  # better too wide than a figure cut off
    for row in cells:
        table.add_row(*map(Text, row))
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_counts(counts: Mapping[str, int]) -> None:
    print_table([{"type": name, "count": count} for name, count in counts.items()])


def print_findings(type_name: str, findings: Sequence[Finding]) -> None:
    """Disagreements are listed under the table, where there is room for them."""
    rows = [finding_as_row(type_name, finding) for finding in findings]
    for row in rows:
        row["interest"] = round(row["interest"], 3)
        row.pop("conflicts", None)
    print_table(rows, 80 if sys.stdout.isatty() else 200)
    disputes = [
        f"  #{finding.id} {one_line(name)}: {one_line(finding.data[name], 50)}, but "
        + "; ".join(
            f"{one_line(rival['value'], 50)} from {one_line(rival['sources'])}" for rival in rivals[:3]
        )
        + (f"; and {len(rivals) - 3} more" if len(rivals) > 3 else "")
        for finding in findings
        for name, rivals in (finding.conflicts or {}).items()
    ]
    if disputes:
        more = (
            [f"  … and {len(disputes) - 20} more; --format jsonl has them all"] if len(disputes) > 20 else []
        )
        print("\nconflicts", *disputes[:20], *more, sep="\n")
