"""Tells whether two titles that are nearly equal may yet mean two things, as with Iceland and Ireland."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum

from ....plugin.judges import bare_text, words_of
from .numerals import ROMAN
from .spelling import are_variants
from .titles import SMALL_WORDS, Title, changed_words

_THOUSANDS = re.compile(r"(?<=\d)[,\s](?=\d{3}(?!\d))")
_POINT = re.compile(r"(?<=\d)[,·](?=\d)")
_SIGNS = str.maketrans("≤⩽≥⩾−–", "<<>>--")
# These are a number with the sign before it, and the sharp of C#. A dash after a word or number is no sign.
_FIGURE = re.compile(r"(?:[<>](?= ?\d)|(?<=[a-z][ (])-(?=\d))|\d+(?:\.\d+)?|(?<=[a-z])#")
_BREAK = re.compile(r"[:.?!|—\[(]|\s[-–]+\s")
_LONGEST_HEADING = 3
_SHORTEST_CUT = 100  # A database cuts only a title of more letters in the middle of a word.


class Difference(IntEnum):
    """Says what keeps two titles from being the same. The higher it is, the likelier they are two papers'."""

    NONE = 0
    SLIP = 1  # A letter is dropped or has changed places, or a note in brackets is added.
    SUBTITLE = 2
    MEANING = 3


def difference_in_wording(one: Title, other: Title) -> Difference:
    if one.text == other.text:
        return Difference.NONE
    shorter, longer = sorted((one, other), key=lambda title: (len(title.letters), title.letters))
    if shorter.letters == longer.aside:
        return Difference.NONE
    if shorter.letters != longer.letters and shorter.letters in longer.letters:
        addition = _addition(shorter, longer)
        if addition is not None:
            return addition
    if _figures(one) != _figures(other):
        return Difference.MEANING
    changes = changed_words(shorter.words, longer.words)
    return max((_change(*change) for change in changes), default=Difference.NONE)


def _addition(shorter: Title, longer: Title) -> Difference | None:
    """Judges what stands before or after the shorter title. Returns None if no punctuation sets that off."""
    if longer.letters == shorter.letters + longer.aside:
        return Difference.SLIP
    for found in _BREAK.finditer(longer.text):
        before = words_of(longer.text[: found.start()])
        after = words_of(longer.text[found.end() :])
        if "".join(after).endswith(shorter.letters) and len(after) <= len(shorter.words) + 1:
            return Difference.NONE if len(before) <= _LONGEST_HEADING else Difference.SUBTITLE
        if "".join(before).endswith(shorter.letters):
            return Difference.SUBTITLE
    is_cut_in_word = longer.letters.startswith(shorter.letters) and shorter.words[-1] not in longer.words
    return Difference.SLIP if is_cut_in_word and len(shorter.letters) > _SHORTEST_CUT else None


def _figures(title: Title) -> list[str]:
    text = unicodedata.normalize("NFKC", bare_text(title.text)).translate(_SIGNS)
    return _FIGURE.findall(_POINT.sub(".", _THOUSANDS.sub("", text)))


def _change(own: Sequence[str], theirs: Sequence[str]) -> Difference:
    from rapidfuzz.distance import OSA

    if "".join(own) == "".join(theirs):
        is_negated = ("a" in own[:1]) != ("a" in theirs[:1])  # It is so, as in "a typical" and "atypical".
        return Difference.MEANING if is_negated else Difference.NONE
    if not (own and theirs) and all(word in SMALL_WORDS for word in (*own, *theirs)):
        return Difference.NONE
    if are_variants(own, theirs):
        return Difference.NONE
    one = "".join(own)
    other = "".join(theirs)
    if one in ROMAN and other in ROMAN:
        return Difference.MEANING
    is_replaced = len(one) == len(other) and sorted(one) != sorted(other)
    is_slip = one[:1] == other[:1] and OSA.distance(one, other) == 1 and not is_replaced
    return Difference.SLIP if is_slip and (one + other).isalpha() else Difference.MEANING
