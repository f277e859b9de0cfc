"""Cuts a long message into a few parts that its receiver can take."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable

Fits = Callable[[str], bool]


def in_parts(text: str, fits: Fits, most: int) -> list[str]:
    """Cuts between lines where it can. The last part counts the lines that found no room."""
    parts: list[str] = []
    rest = text
    while not fits(rest) and len(parts) < most - 1:
        part, rest = _cut(rest, fits)
        parts.append(part)
    if fits(rest):
        return [*parts, rest]
    longest_note = _note(rest)
    part, rest = _cut(rest, lambda start: fits(start + longest_note))
    return [*parts, part + _note(rest)]


def _cut(text: str, fits: Fits) -> tuple[str, str]:
    """Returns the longest start that fits, and the rest."""
    length = bisect_right(range(1, len(text)), False, key=lambda length: not fits(text[:length]))
    line_end = text.rfind("\n", 1, length + 1)
    if line_end > 0:
        return text[:line_end], text[line_end + 1 :]
    return text[:length], text[length:]


def _note(rest: str) -> str:
    lines = rest.count("\n") + 1
    return f"\n... and {lines:,} more; see `ifish notify`"
