"""Recognises what databases and programs write into a field that has no value."""

from __future__ import annotations

import re

from ....plugin.formats import REAL, standing_of
from .names import Name

_LONGEST = 80
_FIELD = r"(?:abstracts?|summary|title|keywords?|authors?(?: names?)?|source(?: title)?|journal)"
_GIVEN = r"(?:available|provided|given|found|listed|supplied|present|required)"
# No title, name or number reads like these.
_NEVER_A_VALUE = re.compile(
    r"[(\[<#]?(?:NA|NaN|nan|NULL|null|\\N|[-‐-―−?]+|(?i:n ?[/.] ?a"
    rf"|no {_FIELD}(?: is| was)?(?: {_GIVEN})?(?: for this \w+)?"
    rf"|{_FIELD}(?: is)? (?:not {_GIVEN}|unavailable|missing)(?: for this \w+)?"
    r"|(?:this \w+ (?:has no|does not have an)|without(?: an)?) abstract|not (?:available|applicable)))\.?[)\]>]?\.?"
)
_FIRST_SIGNS = frozenset("([<#\\-‐‑‒–—―−?AaJjKkNnSsTtWw")  # Each of those begins with one of these.
_NUMBER = re.compile(r"(?i)0|x+")  # There is an issue 0, and a volume XXX.


def is_placeholder(text: str) -> bool:
    """Tells whether the text is a placeholder in whatever field it stands."""
    return text[:1] in _FIRST_SIGNS and len(text) <= _LONGEST and bool(_NEVER_A_VALUE.fullmatch(text))


def says_nothing(text: str) -> bool:
    """Tells whether a text is a placeholder. It also counts words such as "Unknown", which only a title can mean."""
    return is_placeholder(text) or standing_of(text) != REAL


def cleaned(field: str, text: str) -> str:
    """Returns the text of a paper's field, or an empty text for a placeholder."""
    if not text or "1" <= text[0] <= "9":
        return text
    if field == "title":
        is_empty = is_placeholder(text)
    elif field in ("volume", "issue", "pages"):
        is_empty_range = all(map(is_placeholder, text.split("-")))
        is_empty = is_empty_range or (says_nothing(text) and not _NUMBER.fullmatch(text))
    else:
        is_empty = says_nothing(text)
    return "" if is_empty else text


def is_nobody(name: Name) -> bool:
    """Tells whether a name is a placeholder.

    Na is a family name and NA may be initials, so a name in parts needs two.
    """
    if name.given and not name.shown:
        return is_placeholder(name.family) and is_placeholder(name.given)
    return says_nothing(str(name)) or all(map(is_placeholder, str(name).split()))
