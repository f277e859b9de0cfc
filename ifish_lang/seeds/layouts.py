"""Finds what calamine does not tell of a sheet: how far it reaches, and which numbers it pads with zeros."""

from __future__ import annotations

import posixpath
import re
import zipfile
from functools import lru_cache
from itertools import product
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from ..core.errors import UsageError

MAX_EMPTY_CELLS = 10_000_000  # Calamine takes memory for each cell of the rectangle around the filled ones.
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LITERAL = r'"[^"]*"|\\.|[-+/() ]'
_PADDED = re.compile(rf"(?:\[[^\]<>=]*\])*((?:{_LITERAL})*(?:0(?:{_LITERAL})*){{2,}})(?:;.*)?")


def as_shown(number: int, shape: str) -> str:
    """Returns the number as its format shows it. The first zero takes the digits for which the others have no room."""
    parts = re.findall(f"0|{_LITERAL}", shape)
    places = parts.count("0")
    digits = str(number).zfill(places)
    pieces = iter([digits[: 1 - places], *digits[1 - places :]])
    return "".join(next(pieces) if part == "0" else part.strip('"').removeprefix("\\") for part in parts)


class Layout:
    def __init__(self) -> None:
        self.filled = 0
        self.padded: dict[int, dict[int, str]] = {}  # It holds the formats by row and column, both from 1.
        # It holds by row the columns whose formula must have left a value, if it was ever calculated.
        self.formulas: dict[int, list[int]] = {}
        self._lowest = (0, 0)
        self._rightmost = (0, 0)

    def add(self, row: int, column: int, shape: str | None) -> None:
        self.filled += 1
        if row > self._lowest[0]:
            self._lowest = (row, column)
        if column > self._rightmost[1]:
            self._rightmost = (row, column)
        if shape:
            self.padded.setdefault(row, {})[column] = shape

    def require_compact(self, file: str, name: str) -> None:
        if self._lowest[0] * self._rightmost[1] - self.filled > max(MAX_EMPTY_CELLS, 4 * self.filled):
            from xlsxwriter.utility import xl_rowcol_to_cell

            outer = dict.fromkeys((self._lowest, self._rightmost))
            cells = " and ".join(xl_rowcol_to_cell(row - 1, column - 1) for row, column in outer)
            raise UsageError(
                f"{file}: the sheet '{name}' is nearly empty, but reaches out to {cells}; "
                "delete what lies far from the table, or copy the table to a new workbook"
            )


class _XlsxSheet:
    def __init__(self, sheet: IO[bytes], shapes: dict[str, str]) -> None:
        self.layout = Layout()
        self._shapes = shapes
        self._row = 0
        self._column = 0
        self._cell: dict[str, str] = {}
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._open
        parser.ParseFile(sheet)

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._cell = attributes
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self._column = _column_number(letters)
                self._row = int(place[len(letters) :])
            else:
                self._column += 1
        elif tag in ("v", "is"):
            self.layout.add(self._row, self._column, self._shapes.get(self._cell.get("s", "0")))
        elif tag == "f" and self._cell.get("t") not in ("str", "e"):
            self.layout.formulas.setdefault(self._row, []).append(self._column)
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 1))
            self._column = 0


@lru_cache(1024)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _ods_layouts(content: IO[bytes]) -> dict[str, Layout]:
    """Returns each sheet's layout. An ODS file has each cell's text as shown, and writes equal neighbours once."""
    layouts = {}
    layout = Layout()
    line = 1
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table":
            layouts[element.attrib[f"{_TABLE}name"]] = layout
            layout = Layout()
            line = 1
        elif element.tag == f"{_TABLE}table-row":
            lines = range(line, line + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            column = 1
            for cell in element:
                columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                if shown := "".join(cell.itertext()).strip():
                    shape = re.sub(r"\d", "0", shown) if re.fullmatch(r"0[-\d ]*\d", shown) else None
                    for place in product(lines, columns):
                        layout.add(*place, shape)
                column = columns.stop
            line = lines.stop
            element.clear()
    return layouts


def layouts_of(content: IO[bytes]) -> dict[str, Layout]:
    """Returns the layouts by the sheet's name, and none for a workbook that is neither xlsx nor ods."""
    if not zipfile.is_zipfile(content):
        return {}
    with zipfile.ZipFile(content) as archive:
        parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

        if "content.xml" in parts:
            return _ods_layouts(archive.open(parts["content.xml"]))

        def found(part: str, path: str) -> list[dict[str, str]]:
            if part not in parts:
                return []
            elements = ElementTree.fromstring(archive.read(parts[part])).iterfind(path)
            return [{name.rpartition("}")[2]: value for name, value in e.attrib.items()} for e in elements]

        formats = {
            given["numFmtId"]: padded[1]
            for given in found("xl/styles.xml", "{*}numFmts/{*}numFmt")
            if (padded := _PADDED.fullmatch(given["formatCode"]))
        }
        shapes = {
            str(number): formats[style["numFmtId"]]
            for number, style in enumerate(found("xl/styles.xml", "{*}cellXfs/{*}xf"))
            if style.get("numFmtId") in formats
        }
        targets = {
            link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"].lower()))[1:]
            for link in found("xl/_rels/workbook.xml.rels", "{*}Relationship")
        }
        return {
            sheet["name"]: _XlsxSheet(archive.open(parts[target]), shapes).layout
            for sheet in found("xl/workbook.xml", "{*}sheets/{*}sheet")
            if (target := targets.get(sheet.get("id", ""), "")) in parts
        }
