"""Breaks text into lines. An SVG file cannot, and its font is the viewer's, so the widths are those of a wide one."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence

# These are shares of the font's size.
_WIDTHS = {
    " ijlI.,:;'|/": 0.34,
    "frt()-![]": 0.42,
    "cszJL_": 0.56,
    "abdeghknopquvxy0123456789": 0.64,
    "wABCDEFGHKNOPQRSTUVXYZ=&+<>#": 0.82,
}
_WIDTH_OF = {sign: width for signs, width in _WIDTHS.items() for sign in signs}
_OTHER = 1.0
_PICTURE = 1.4


def _sign_width(sign: str) -> float:
    if unicodedata.combining(sign):
        return 0
    return _WIDTH_OF.get(sign, _PICTURE if unicodedata.category(sign) == "So" else _OTHER)


def width_of(text: str) -> float:
    return sum(map(_sign_width, unicodedata.normalize("NFD", text)))


def _pieces(word: str, width: float) -> Iterator[str]:
    """Yields a word that fits, or else its parts, which end with a sign such as `_` or `/` if they can."""
    piece = ""
    for sign in word:
        while piece and width_of(piece + sign) > width:
            end = max(map(piece.rfind, "_-/.")) + 1 or len(piece)
            yield piece[:end]
            piece = piece[end:]
        piece += sign
    yield piece


def wrapped(words: Sequence[str], width: float) -> list[str]:
    """Returns the lines. Those that end between two words keep the space, so that they join to the whole text."""
    lines: list[str] = []
    for word in words:
        first, *others = _pieces(word, width)
        if lines and width_of(lines[-1] + first) <= width:
            lines[-1] += first
        else:
            lines.append(first)
        lines += others
        lines[-1] += " "
    return [*lines[:-1], lines[-1].rstrip()] if lines else []
