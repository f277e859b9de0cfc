"""Prints rows as a table."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..core.columns import INTEGER, NUMBER, Table
from ..results.text_files import Order, Row, finding_as_row, own_columns_last
from ..store.queries.findings import Finding
from .text import one_line

_SHORT = 12  # a column up to this wide never wraps
_WRAPPED_ROWS = 1000  # a longer table is not fitted to the terminal, which would take too long


def print_table(rows: Iterable[Row], width: int = 200, order: Order = list) -> bool:
    """Prints rows as a table, and tells whether there was any."""
    widths: dict[str, int] = {}

    def measured() -> Iterator[Row]:
        for row in rows:
            cells = {
                name: cell if type(cell) in (int, float) else one_line(cell, width) or None
                for name, cell in row.items()
            }
            for name, cell in cells.items():
                widths[name] = max(widths.get(name, 0), _width("" if cell is None else str(cell)))
            yield cells

    table = Table("", measured())
    names = order(table.types)
    numeric = [table.types[name] in (INTEGER, NUMBER) for name in names]
    lines = (["" if row[name] is None else str(row[name]) for name in names] for row in table)
    header = [one_line(name) for name in names]
    widest = [widths[name] for name in names]
    if sys.stdout.isatty() and 0 < table.length <= _WRAPPED_ROWS:
        _print_wrapped(header, lines, widest, numeric)
    elif table.length:
        widest = [max(most, _width(name)) for most, name in zip(widest, header, strict=True)]
        for line in chain([header], lines):
            gaps = (" " * (most - _width(cell)) for cell, most in zip(line, widest, strict=True))
            cells = (
                gap + cell if right else cell + gap
                for cell, gap, right in zip(line, gaps, numeric, strict=True)
            )
            print("  ".join(cells).rstrip())
    return table.length > 0


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _print_wrapped(
    header: Sequence[str], lines: Iterable[Sequence[str]], widths: Sequence[int], numeric: Sequence[bool]
) -> None:
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    console = Console(highlight=False)
    table = Grid(box=None, pad_edge=False, header_style="bold")
    for name, widest, right in zip(header, widths, numeric, strict=True):
        table.add_column(
            Text(name), justify="right" if right else "left", no_wrap=widest <= _SHORT, overflow="fold"
        )
    needed = sum(
        max(min(widest, _SHORT + 4), _width(name)) + 2 for name, widest in zip(header, widths, strict=True)
    )
    console.size = (max(console.width, needed), console.height)  # better too wide than a figure cut off
    for row in lines:
        table.add_row(*map(Text, row))
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_counts(counts: Mapping[str, int]) -> None:
    print_table([{"type": name, "count": count} for name, count in counts.items()])


def print_findings(type_name: str, findings: Iterable[Finding], bare: bool = False) -> bool:
    """Disagreements are listed under the table, where there is room for them. False if there was no row."""
    disputes = []
    count = 0

    def rows() -> Iterator[Row]:
        nonlocal count
        for finding in findings:
            for name, rivals in (finding.conflicts or {}).items():
                if (count := count + 1) <= 20:
                    others = [
                        f"{one_line(rival['value'], 50)} from {one_line(rival['sources'])}"
                        for rival in rivals[:3]
                    ]
                    if len(rivals) > 3:
                        others.append(f"and {len(rivals) - 3} more")
                    disputes.append(
                        f"  #{finding.id} {one_line(name)}: {one_line(finding.data[name], 50)}, but {'; '.join(others)}"
                    )
            row = finding_as_row(
                type_name, replace(finding, interest=round(finding.interest, 3), conflicts=None), bare
            )
            if finding.count > 1:
                row = row | {"(count)" if "count" in row else "count": finding.count}
            yield row

    printed = print_table(rows(), 80 if sys.stdout.isatty() else 200, list if bare else own_columns_last)
    if disputes:
        print("\nconflicts", *disputes, sep="\n")
        if count > 20:
            print(f"  … and {count - 20:,} more; --format jsonl has them all")
    return printed
