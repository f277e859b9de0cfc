"""Writes tables as a workbook, without holding their rows in memory.

XlsxWriter makes the workbook, with its sheets and styles. It would take five times as long over the cells as
`sheet_rows` does, so those are put into its sheets afterwards.
"""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from ..core.columns import BOOLEAN, NUMBER, Table, distinct_names
from ..core.errors import UsageError
from .sheet_rows import CELL_CHARACTERS, NUMBER_FORMATS, SheetRows
from .table_files import file_for

# These two are Excel's limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
_COMPRESSION = 3  # The default takes twice as long.


def write_workbook(tables: Sequence[Table], stream: BinaryIO) -> list[str]:
    """Writes a sheet for each table, and returns a warning for each column with cells that were cut."""
    for table in tables:
        if table.length >= SHEET_ROWS or len(table.types) > SHEET_COLUMNS:
            raise UsageError(
                f"{table.name} has {table.length:,} rows of {len(table.types):,} columns, and a sheet holds "
                f"{SHEET_ROWS - 1:,} of {SHEET_COLUMNS:,}; write .csv, .sqlite or .parquet"
            )
    sheets = {f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(tables, 1)}
    warnings = []
    with file_for(stream) as path:
        _write_frame(tables, path.with_name("frame"))
        with (
            zipfile.ZipFile(path.with_name("frame")) as frame,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION) as book,
        ):
            for part in frame.infolist():
                if part.filename in sheets:
                    # With a file, the archive knows in advance whether it needs the format for large parts.
                    filled = path.with_name("sheet")
                    warnings += _fill(frame.read(part).decode(), sheets[part.filename], filled)
                    book.write(filled, part.filename)
                else:
                    book.writestr(part, frame.read(part))
    return warnings


def _write_frame(tables: Sequence[Table], path: Path) -> None:
    """Writes the workbook without its rows. In their place, each sheet has an empty cell in each style."""
    names = distinct_names((re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", table.name) for table in tables), 31)
    with Workbook(path, {"in_memory": True}) as book:
        styles = [book.add_format({"bold": True})]
        styles += [book.add_format({"num_format": pattern}) for pattern in NUMBER_FORMATS.values()]
        for name, table in zip(names, tables, strict=True):
            sheet = book.add_worksheet(name)
            for column, (field, kind) in enumerate(table.types.items()):
                least = 12 if kind in (BOOLEAN, NUMBER) else 20
                sheet.set_column(column, column, min(40, max(len(field) + 4, least)))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, table.length, max(0, len(table.types) - 1))
            for column, style in enumerate(styles):
                sheet.write_blank(0, column, None, style)


def _fill(frame: str, table: Table, path: Path) -> list[str]:
    """Writes a sheet of the frame with its rows, and returns the warnings."""
    opening, examples, closing = re.split("</?sheetData>", frame)
    bold, *styles = re.findall(r' s="\d+"', examples)
    rows = SheetRows(table, bold, dict(zip(NUMBER_FORMATS, styles, strict=True)))
    extent = xl_range(0, 0, table.length, max(0, len(table.types) - 1))
    with path.open("w", encoding="utf-8", newline="") as sheet:
        sheet.write(re.sub('(?<=<dimension ref=")[^"]*', extent, opening) + "<sheetData>")
        sheet.writelines(rows)
        sheet.write("</sheetData>" + closing)
    return [
        f"{count:,} of the cells in {table.name}'s column '{name}' were cut to Excel's {CELL_CHARACTERS:,} characters"
        for name, count in rows.cut.items()
    ]
