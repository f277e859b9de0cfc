"""Describes what a link looks like, whatever it means. Kings, elements and chapters are each named alike."""

from __future__ import annotations

import re
from functools import lru_cache

KINDS = 4  # A link has one form of its text, and three of its URL.
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+")
_FILE_ENDING = re.compile(r"\.\w+$")


@lru_cache(20_000)
def form_of_label(label: str) -> str:
    """Returns the letter case of its first words."""
    words = label.split(maxsplit=3)[:3]
    return " ".join(
        "0" if w[0].isdigit() else "a" if w.islower() else "A" if w.isupper() else "Aa" for w in words
    )


def forms_of_url(url: str) -> tuple[str, str, str]:
    """Returns how the URL's last part ends, how it begins, and its pattern of words and numbers."""
    folder, _, name = url.rstrip("/").rpartition("/")
    pattern = _WORD.sub(lambda word: "a" if word[0].islower() else "A", _NUMBER.sub("0", name[:80]))
    return f"*{_FILE_ENDING.sub('', name)[-3:]}", f"{folder}/{name[:4]}*", f"{folder} {pattern[:7]}"
