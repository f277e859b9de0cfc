"""Tells whether words differ only as British and American spelling do, or as singular and plural."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Each pattern matches what only the British spelling has, or only the plural.
_RESPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"(?<=\w{3})s$", ""),
        (r"[ao]e(?=\w\w)", "e"),
        (r"(?<=\w\w)our", "or"),
        (r"(?<=\w\w[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w[bt])re$", "er"),
        (r"(?<=\w{3})ll(?=ed|ing|[eo]r|ment)", "l"),
        (r"(?<=gram)me$|(?<=log)ue$|(?<=^ag)e(?=ing)|(?<=judg)e(?=ment)", ""),
        (r"(?<=sul)ph", "f"),
    )
]


def are_variants(own: Sequence[str], theirs: Sequence[str]) -> bool:
    return len(own) == len(theirs) and all(
        _plain(one) == _plain(other) for one, other in zip(own, theirs, strict=True)
    )


def _plain(word: str) -> str:
    for pattern, plain in _RESPELLINGS:
        word = pattern.sub(plain, word)
    return word
