"""Simplifies letters to those that people type when they search, and that a dictionary sorts by."""

from __future__ import annotations

import unicodedata

# Unicode does not take these apart into a letter and an accent.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
UNDECOMPOSED = str.maketrans(_PLAIN)


def without_strokes(text: str) -> str:
    for letter, plain in _PLAIN.items():  # `translate` would take ten times as long.
        text = text.replace(letter, plain)
    return text


def without_accents(text: str) -> str:
    """Returns the text in lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = without_strokes(unicodedata.normalize("NFKD", text.casefold()))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
