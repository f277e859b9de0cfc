"""Prints rows as a table."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from ..core.columns import INTEGER, NUMBER, Column, Table, kinds_in
from ..results.text_files import Order, Row, finding_as_row, own_columns_last
from ..store.queries.findings import Finding
from .text import one_line

_NARROW = re.compile("[ -~\xa1-\xac\xae-\u024f]*")  # Each of these Latin letters and signs takes one cell.
_SHORT = 12  # A column up to this wide never wraps.
_WRAPPED_ROWS = 1000  # A longer table is not fitted to the terminal, which would take too long.


def print_table(rows: Iterable[Row], width: int = 200, order: Order = list) -> bool:
    """Prints rows as a table, and tells whether there was any."""
    widths: dict[str, int] = {}

    def measured(name: str, column: Column) -> Column:
        cells = _cells(column, width)
        widths[name] = max(widths.get(name, 0), *_widths(_texts(cells)))
        return cells

    table = Table("", rows, measured)
    names = order(table.types)
    numeric = [table.types[name] in (INTEGER, NUMBER) for name in names]
    batches = ([_texts(batch[name]) for name in names] for batch in table.batches())
    header = [one_line(name) for name in names]
    widest = [widths[name] for name in names]
    if sys.stdout.isatty() and 0 < table.length <= _WRAPPED_ROWS:
        lines = (line for columns in batches for line in zip(*columns, strict=True))
        _print_wrapped(header, lines, widest, numeric)
    elif table.length:
        widest = list(map(max, widest, _widths(header)))
        for columns in chain([[[name] for name in header]], batches):
            padded = zip(*map(_padded, columns, widest, numeric), strict=True)
            print("\n".join(map(str.rstrip, map("  ".join, padded))))
    return table.length > 0


def _cells(column: Column, width: int) -> Column:
    """Returns the numbers as they are, and all else as a line of text. An empty line is None."""
    if kinds_in(column) <= {int, float}:
        return column
    return [cell if type(cell) in (int, float) else one_line(cell, width) or None for cell in column]


def _texts(cells: Column) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def _padded(texts: list[str], width: int, is_right_aligned: bool) -> Iterator[str]:
    lengths = [width - own + len(text) for text, own in zip(texts, _widths(texts), strict=True)]
    return map(str.rjust if is_right_aligned else str.ljust, texts, lengths)


def _widths(texts: Sequence[str]) -> Iterator[int]:
    """Yields how many cells of a terminal each text takes."""
    if _NARROW.fullmatch("".join(texts)):
        return map(len, texts)
    from rich.cells import cell_len

    return map(cell_len, texts)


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
        max(min(widest, _SHORT + 4), own) + 2 for own, widest in zip(_widths(header), widths, strict=True)
    )
    # Too wide a table is better than a figure that is cut off.
    console.size = (max(console.width, needed), console.height)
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
            row = finding_as_row(type_name, finding, bare)
            if not bare:
                row["interest"] = round(finding.interest, 3)
                row.pop("conflicts", None)
            if finding.count > 1:
                row = row | {"(count)" if "count" in row else "count": finding.count}
            yield row

    printed = print_table(rows(), 80 if sys.stdout.isatty() else 200, list if bare else own_columns_last)
    if disputes:
        print("\nconflicts", *disputes, sep="\n")
        if count > 20:
            print(f"  … and {count - 20:,} more; --format jsonl has them all")
    return printed
