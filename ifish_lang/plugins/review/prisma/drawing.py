"""Lays the boxes out as the PRISMA 2020 template does, in an SVG file that needs no style sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from .boxes import Line, Step
from .wrapping import wrapped

_FONT_SIZE = 12
_LINE = 15
_SPACING = 3  # It stands between two entries of a box.
_INDENT = 10
_PADDING = 9
_WIDTH = 224
_GAP = 28
_MARGIN = 8
_BAND = 26  # This is the thickness of a heading, and of a phase's label.
_LEAST_HEIGHT = 48
_LEAST_PHASE = 100  # The phase's name must fit beside the row.
_LEFT = _MARGIN + _BAND + 12
_COLUMN = 2 * (_WIDTH + _GAP)
_HEADINGS = (
    ("Identification of studies via databases and registers", "#ffd34d"),
    ("Identification of studies via other methods", "#d9d9d9"),
)
_PHASE_COLOUR = "#b4d1ee"
_SOURCE = (
    "Template: Page MJ, et al. The PRISMA 2020 statement. BMJ 2021;372:n71. doi:10.1136/bmj.n71 (CC BY 4.0)"
)
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class _Row(NamedTuple):
    top: int
    height: int

    @property
    def middle(self) -> int:
        return self.top + self.height // 2

    @property
    def bottom(self) -> int:
        return self.top + self.height


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = SubElement(
        parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    )
    element.text = text
    element.tail = None if tag == "tspan" else "\n"
    return element


def _broken(line: Line) -> list[str]:
    words = _NOT_IN_XML.sub(" ", line.label).split()
    if line.number is not None:
        words.append(f"(n = {line.number:,})")
    return wrapped(words, (_WIDTH - 2 * _PADDING - line.indent * _INDENT) / _FONT_SIZE)


def _text_height(lines: Sequence[Line]) -> int:
    return sum(len(_broken(line)) * _LINE + _SPACING for line in lines) - _SPACING


def _box(picture: Element, left: int, row: _Row, lines: Sequence[Line]) -> None:
    group = _add(picture, "g")
    _add(group, "rect", x=left, y=row.top, width=_WIDTH, height=row.height, fill="white", stroke="black")
    baseline = row.middle - _text_height(lines) // 2 + _FONT_SIZE - 1
    for line in lines:
        start = left + _PADDING + line.indent * _INDENT
        first, *others = _broken(line)
        text = _add(group, "text", first, x=start, y=baseline)
        for part in others:
            baseline += _LINE
            _add(text, "tspan", part, x=start, y=baseline)
        baseline += _LINE + _SPACING


def _arrow(picture: Element, *points: tuple[int, int]) -> None:
    """Draws an arrow. Its head is a shape of its own, since word processors drop SVG's markers."""
    (from_x, _), (x, y) = points[-2:]
    _add(picture, "polyline", points=" ".join(f"{x},{y}" for x, y in points), fill="none", stroke="black")
    head = "l-4 -8h8z" if from_x == x else "l-8 -4v8z" if from_x < x else "l8 -4v8z"
    _add(picture, "path", d=f"M{x} {y}{head}")


def _label(picture: Element, text: str, x: int, y: int, **attributes: object) -> None:
    _add(picture, "text", text, x=x, y=y + 4, text_anchor="middle", font_weight="bold", **attributes)


def _phase(picture: Element, name: str, first: _Row, last: _Row) -> None:
    band = _Row(first.top, last.bottom - first.top)
    _add(picture, "rect", x=_MARGIN, y=band.top, width=_BAND, height=band.height, rx=6, fill=_PHASE_COLOUR)
    centre = _MARGIN + _BAND // 2
    _label(picture, name, centre, band.middle, transform=f"rotate(-90 {centre} {band.middle})")


def _heading(picture: Element, left: int, text: str, colour: str) -> None:
    width = _COLUMN - _GAP
    _add(picture, "rect", x=left, y=_MARGIN, width=width, height=_BAND, rx=8, fill=colour)
    _label(picture, text, left + width // 2, _MARGIN + _BAND // 2)


def _column(picture: Element, left: int, steps: Sequence[Step], rows: Sequence[_Row]) -> None:
    drawn = [(step, row) for step, row in zip(steps, rows, strict=True) if step.box]
    for step, row in drawn:
        _box(picture, left, row, step.box)
        if step.aside:
            _box(picture, left + _WIDTH + _GAP, row, step.aside)
            _arrow(picture, (left + _WIDTH, row.middle), (left + _WIDTH + _GAP, row.middle))
    centre = left + _WIDTH // 2
    for (_, upper), (_, lower) in pairwise(drawn):
        _arrow(picture, (centre, upper.bottom), (centre, lower.top))


def _rows(columns: Sequence[Sequence[Step]], included: Sequence[Line]) -> list[_Row]:
    boxes = [[box for step in steps for box in step] for steps in zip(*columns, strict=True)]
    heights = [
        max(_LEAST_HEIGHT, max(map(_text_height, row)) + 2 * _PADDING) for row in [*boxes, [[*included]]]
    ]
    for end in (0, -1):
        heights[end] = max(heights[end], _LEAST_PHASE)
    tops = accumulate((height + _GAP for height in heights[:-1]), initial=_MARGIN + _BAND + 14)
    return list(map(_Row, tops, heights))


def draw(databases: Sequence[Step], others: Sequence[Step], included: Sequence[Line]) -> Element:
    *rows, last = _rows([databases, others], included)
    width = _LEFT + 2 * _COLUMN - _GAP + _MARGIN
    height = last.bottom + _GAP + _MARGIN
    picture = _add(
        Element("file"),
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="Arial, Helvetica, sans-serif",
        font_size=_FONT_SIZE,
    )
    _add(picture, "title", "PRISMA 2020 flow diagram")
    _add(picture, "rect", width=width, height=height, fill="white")
    _phase(picture, "Identification", rows[0], rows[0])
    _phase(picture, "Screening", rows[1], rows[-1])
    _phase(picture, "Included", last, last)
    _heading(picture, _LEFT, *_HEADINGS[0])
    _column(picture, _LEFT, [*databases, Step([*included], [])], [*rows, last])
    _heading(picture, _LEFT + _COLUMN, *_HEADINGS[1])
    _column(picture, _LEFT + _COLUMN, others, rows)
    centre = _LEFT + _COLUMN + _WIDTH // 2
    _arrow(picture, (centre, rows[-1].bottom), (centre, last.middle), (_LEFT + _WIDTH, last.middle))
    _add(picture, "text", _SOURCE, x=_LEFT, y=height - _MARGIN, font_size=_FONT_SIZE - 2)
    return picture
