"""Letters as people type them when they search, and as a dictionary sorts them."""

from __future__ import annotations

import unicodedata

# Those that Unicode does not take apart into a letter and an accent.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
UNDECOMPOSED = str.maketrans(_PLAIN)


def without_strokes(text: str) -> str:
    for letter, plain in _PLAIN.items():  # `translate` takes ten times as long
        text = text.replace(letter, plain)
    return text


def without_accents(text: str) -> str:
    """In lower case."""
    if text.isascii():
        return text.lower()
    letters = without_strokes(unicodedata.normalize("NFKD", text.casefold()))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
