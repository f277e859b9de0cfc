"""Writes tables as a workbook or an SQLite database, without holding their rows in memory."""

from __future__ import annotations

import contextlib
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO

from ..core.columns import BOOLEAN, DATE, INTEGER, NUMBER, TIME, Table, distinct_names, joined, quoted, typed
from ..core.errors import UsageError
from ..core.values import Json, as_text, encode

# These three are Excel's limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
_SQLITE_COLUMNS = 2000
_EXACT = 10**15  # Excel keeps 15 digits
_DECLARED = {BOOLEAN: "BOOLEAN", INTEGER: "INTEGER", NUMBER: "REAL", DATE: "DATE", TIME: "TIMESTAMP"}


@contextlib.contextmanager
def file_for(stream: BinaryIO) -> Iterator[Path]:
    """Yields a path in a temporary folder for a library that needs one, and then copies the file to the stream."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tables")
        yield path
        with path.open("rb") as written:
            shutil.copyfileobj(written, stream)


def write_workbook(tables: Sequence[Table], stream: BinaryIO) -> list[str]:
    """Writes a sheet for each table, and returns a warning for each column with cells that were cut."""
    with file_for(stream) as path:
        return _workbook(tables, path)


def write_database(tables: Sequence[Table], stream: BinaryIO) -> None:
    with file_for(stream) as path:
        _database(tables, path)


def _workbook(tables: Sequence[Table], path: Path) -> list[str]:
    from xlsxwriter import Workbook

    for table in tables:
        if table.length >= SHEET_ROWS or len(table.types) > SHEET_COLUMNS:
            raise UsageError(
                f"{table.name} has {table.length:,} rows of {len(table.types):,} columns, and a sheet holds "
                f"{SHEET_ROWS - 1:,} of {SHEET_COLUMNS:,}; write .csv, .sqlite or .parquet"
            )
    names = distinct_names((re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", table.name) for table in tables), 31)
    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        styles = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", int: "0"}
        formats = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        formats[str] = book.add_format({"bold": True})
        cut = [
            (table, _sheet(book.add_worksheet(name), table, formats))
            for name, table in zip(names, tables, strict=True)
        ]
    return [
        f"{count:,} of the cells in {table.name}'s column '{name}' were cut to Excel's {CELL_CHARACTERS:,} characters"
        for table, counts in cut
        for name, count in counts.items()
    ]


def _sheet(sheet: Any, table: Table, formats: dict[type, Any]) -> dict[str, int]:
    """Fills a sheet, and returns the number of cells that were cut in each column."""
    cut: dict[str, int] = {}
    for column, name in enumerate(table.types):
        sheet.set_column(
            column, column, min(40, max(len(name) + 4, 12 if table.types[name] in (BOOLEAN, NUMBER) else 20))
        )
        _text_cell(sheet, 0, column, name, formats[str])
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.length, max(0, len(table.types) - 1))
    for number, row in enumerate(table, 1):
        for column, (name, held) in enumerate(row.items()):
            value = joined(held)
            kind = table.types[name].removesuffix("[]")
            if (
                kind in (DATE, TIME) and isinstance(held, str) and held >= "1900-03"
            ):  # Excel has no earlier dates
                value = typed(held, kind)
                sheet.write_datetime(number, column, value, formats[type(value)])
            elif isinstance(value, bool):
                sheet.write_boolean(number, column, value)
            elif isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXACT):
                sheet.write_number(number, column, value, formats.get(type(value)))
            elif value is not None and not _text_cell(sheet, number, column, as_text(value)):
                cut[name] = cut.get(name, 0) + 1
    return cut


def _text_cell(sheet: Any, row: int, column: int, text: str, style: Any = None) -> bool:
    """Writes a text into a cell, and tells whether all of it fitted."""
    kept = (
        text.encode("utf-16-le")[: 2 * CELL_CHARACTERS].decode("utf-16-le", "ignore")
        if len(text) > 16_000
        else text
    )
    if kept.startswith("<r>") and kept.endswith("</r>"):  # XlsxWriter would take it for markup of its own
        sheet.write_rich_string(row, column, kept[:1], kept[1:2], kept[2:])
    else:
        sheet.write_string(row, column, kept, style)
    return len(kept) == len(text)


def _database(tables: Sequence[Table], path: Path) -> None:
    def cell(value: Json, kind: str) -> object:
        value = typed(value, kind) if kind == TIME or kind not in _DECLARED else value
        return str(value) if isinstance(value, date) else encode(value) if isinstance(value, list) else value

    names = distinct_names(re.sub("^(?i:sqlite_)", "_", table.name) for table in tables)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for name, table in zip(map(quoted, names), tables, strict=True):
            if len(kinds := list(table.types.values())) > _SQLITE_COLUMNS:
                raise UsageError(
                    f"{table.name} has more than SQLite's {_SQLITE_COLUMNS:,} columns; write .parquet"
                )
            declared = zip(map(quoted, distinct_names(table.types)), kinds, strict=True)
            db.execute(
                f"CREATE TABLE {name} ({', '.join(f'{c} ' + _DECLARED.get(k, 'TEXT') for c, k in declared)})"
            )
            rows = (list(map(cell, row.values(), kinds)) for row in table)
            db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(kinds))})", rows)
