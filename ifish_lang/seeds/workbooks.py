"""Reads the seeds of a workbook."""

from __future__ import annotations

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import IO, Any
from xml.parsers import expat

from ..core.errors import UsageError
from ..core.values import Json, plain
from .grids import Grid, Listed, Wanted, from_grid, grid_of, header_of, opening_of
from .layouts import Layout, as_shown, layouts_of

_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, expat.ExpatError)


def from_workbook(content: IO[bytes], wanted: Wanted) -> Listed:
    """Reads the first sheet that has the column."""
    from python_calamine import CalamineError, CalamineWorkbook

    grids: dict[str, Grid] = {}
    doubts: dict[str, str | None] = {}
    chosen = None
    try:
        book = CalamineWorkbook.from_filelike(content)
        layouts = layouts_of(content)
        others = 0
        for name in book.sheet_names:
            layout = layouts.get(name)
            if chosen is not None:
                if layout.filled if layout else _sheet(book, name).height:
                    others += 1
                continue
            if layout:
                layout.require_compact(wanted.file, name)
            if grid := grid_of(_rows(_sheet(book, name), layout.padded if layout else {})):
                grids[name] = grid
                doubts[name] = _doubt_about_formulas(grid, layout, wanted.file) if layout else None
                if header_of([row for _, row in opening_of(grid)], wanted) is not None:
                    chosen = name
    except (CalamineError, *_FAULTS) as error:
        raise UsageError(f"{wanted.file} cannot be read as a workbook: {error}") from None
    name = chosen or next(iter(grids), "")
    listed = from_grid(grids.get(name) or grid_of([]), wanted).doubting(doubts.get(name))
    if len(grids) + others > 1:
        return listed.doubting(f"{wanted.file} has several sheets; only '{name}' was read")
    return listed


def _doubt_about_formulas(grid: Grid, layout: Layout, file: str) -> str | None:
    """Names the formulas without a value. A program that writes a workbook leaves them to the spreadsheet."""
    empty = dict(layout.formulas)
    for line, row in grid if empty else ():
        if line in empty:
            empty[line] = [column for column in empty[line] if row[column - 1 : column] in ([], [""])]
    if not (lines := [line for line, columns in empty.items() for _ in columns]):
        return None
    return (
        f"{file}:{lines[0]}: a formula has no stored value, and was read as an empty cell ({len(lines):,} in all); "
        "open the file in a spreadsheet, and save it"
    )


def _rows(sheet: Any, padded: dict[int, dict[int, str]]) -> Iterator[tuple[int, list[Json]]]:
    """Yields the rows of a sheet with their numbers. All have one width, and begin in the column A."""
    margin = [""] * sheet.start[1] if sheet.start else []
    for line, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if values.count("") == len(values):
            yield line, []
            continue
        cells = [*margin, *map(_cell, values)]
        for column, shape in padded.get(line, {}).items():
            if column <= len(cells) and type(number := cells[column - 1]) is int and 0 <= number < 2**53:
                cells[column - 1] = as_shown(number, shape)
        yield line, cells


def _cell(value: object) -> Json:
    if isinstance(value, str):
        return value
    if isinstance(value, (int, float)):
        return plain(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, (date, time)) else str(value)


def _sheet(book: Any, name: str) -> Any:
    """Returns a sheet.

    Merged ranges are not read, so either default will do; older releases have no argument for it.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        return book.get_sheet_by_name(name)
