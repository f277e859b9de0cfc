"""Letters as people type them when they search, and as a dictionary sorts them."""

from __future__ import annotations

import unicodedata

# Those that Unicode does not take apart into a letter and an accent.
UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


def without_accents(text: str) -> str:
    """In lower case."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(UNDECOMPOSED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
