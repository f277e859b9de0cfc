"""Reads the authors of a paper, and says how far two lists of them agree."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ....plugin.judges import COMPARISONS, is_organisation, letters_of, words_of
from .titles import is_latin

MOST_AUTHORS = 6  # Databases cut longer lists at different places.
_NO_NAMES = frozenset("al and bin da de del den der di du el et jr la le null sr ten ter van von".split())
_BETWEEN_NAMES = re.compile(r";|\s(?:and|&)\s")


class Author(NamedTuple):
    family: frozenset[str]  # These are the spellings of the family name.
    initial: str
    words: frozenset[str]  # Databases disagree on which of them is the family name.
    initials: frozenset[str]  # These begin all of the words, and the initials.
    is_organisation: bool


class Agreement(IntEnum):
    NONE = 0
    UNKNOWN = 1
    SOME = 2  # At least half of the shorter list is in the other.
    FIRST = 3


def split_names(text: str) -> list[str]:
    return _BETWEEN_NAMES.split(text)


@lru_cache(20_000)
def read_author(name: str) -> Author | None:
    forms = COMPARISONS["author"](name)
    if not forms:
        return None
    head, _, rest = name.partition(",")
    is_list = "," in rest or (len(head.split()) > 1 and len(words_of(rest)) > 1)  # as "Marsh AB, Reed B"
    words = words_of(head if is_list else name)[:5]
    return Author(
        family=frozenset(form.text for form in forms),
        initial=forms[0].initial if len({form.initial for form in forms}) == 1 else "",
        words=frozenset(word for word in words if len(word) > 1 and word not in _NO_NAMES),
        initials=frozenset(letters_of(word)[:1] for word in words) | {forms[0].initial},
        is_organisation=is_organisation(name),
    )


def compare_authors(one: Sequence[str], other: Sequence[str]) -> Agreement:
    own = list(filter(None, map(read_author, one)))
    theirs = list(filter(None, map(read_author, other)))
    if not (own and theirs):
        return Agreement.UNKNOWN
    if _same_person(own[0], theirs[0]):
        return Agreement.FIRST
    shared = min(_count_among(own, theirs), _count_among(theirs, own))
    if shared * 2 >= min(len(own), len(theirs)):
        return Agreement.SOME
    is_unclear = own[0].is_organisation != theirs[0].is_organisation or _is_latin(own[0]) != _is_latin(
        theirs[0]
    )
    return Agreement.UNKNOWN if is_unclear else Agreement.NONE


def are_the_same_people(one: Sequence[str], other: Sequence[str]) -> bool:
    own = list(filter(None, map(read_author, one)))
    theirs = list(filter(None, map(read_author, other)))
    return 0 < len(own) == len(theirs) == _count_among(own, theirs) == _count_among(theirs, own)


def have_other_coauthors(one: Sequence[str], other: Sequence[str]) -> bool:
    """Tells whether both name further authors, and share none of them."""
    own = list(filter(None, map(read_author, one[1:])))
    theirs = list(filter(None, map(read_author, other[1:])))
    return bool(own and theirs) and not _count_among(own, theirs)


def _count_among(some: Sequence[Author], others: Sequence[Author]) -> int:
    return sum(any(_same_person(author, other) for other in others) for author in some)


def _is_latin(author: Author) -> bool:
    return is_latin(min(author.family))


def _same_person(one: Author, other: Author) -> bool:
    if one.is_organisation and other.is_organisation:
        return bool(one.family & other.family)
    if one.family & other.family or _is_misspelt(one, other):
        return (
            not (one.initial and other.initial)
            or one.initial in other.initials
            or other.initial in one.initials
        )
    return _is_turned(one, other) or _is_turned(other, one)


def _is_turned(one: Author, other: Author) -> bool:
    """Tells whether one has a given name of the other's for its family name, as "C. Andrea" for "Andrea Carignani"."""
    return bool(one.family & other.words) and (not one.initial or one.initial in other.initials)


def _is_misspelt(one: Author, other: Author) -> bool:
    """Tells whether a family name lacks a letter, as it does where a database has dropped one with an accent."""
    from rapidfuzz.distance import Indel

    return any(
        min(len(own), len(theirs)) > 4 and Indel.distance(own, theirs) == 1
        for own in one.family
        for theirs in other.family
    )
