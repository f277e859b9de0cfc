"""Reads the authors of a paper, and says how far two lists of them agree."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ....plugin.judges import COMPARISONS, is_organisation, letters_of, words_of
from .titles import is_latin

MOST_AUTHORS = 6  # Databases cut longer lists at different places.
_MOST_INITIALS = 3
_NO_NAMES = frozenset("al and bin da de del den der di du el et jr la le null sr ten ter van von".split())
_PART_OF_NAME = re.compile(r"\b(?!II+\b|[JS]nr\b)[^\W\d]+\b")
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
    words = words_of(_first_in(name))[:5]
    return Author(
        family=frozenset(form.text for form in forms),
        initial=forms[0].initial if len({form.initial for form in forms}) == 1 else "",
        words=frozenset(word for word in words if len(word) > 1 and word not in _NO_NAMES),
        initials=frozenset(letters_of(word)[:1] for word in words) | {forms[0].initial},
        is_organisation=is_organisation(name),
    )


def shortest_family_name(name: str) -> str:
    forms = COMPARISONS["author"](name)
    return min([(len(form.text), form.text) for form in forms])[1] if forms else ""


def _first_in(text: str) -> str:
    head, _, rest = text.partition(",")
    # A list looks like "Marsh AB, Reed B".
    is_list = "," in rest or (len(head.split()) > 1 and len(words_of(rest)) > 1)
    return head if is_list else text


def compare_authors(one: Sequence[str], other: Sequence[str]) -> Agreement:
    first, their_first = (next(filter(None, map(read_author, names)), None) for names in (one, other))
    if not (first and their_first):
        return Agreement.UNKNOWN
    if _same_person(first, their_first):
        return Agreement.FIRST
    own = list(filter(None, map(read_author, one)))
    theirs = list(filter(None, map(read_author, other)))
    shared = min(_count_among(own, theirs), _count_among(theirs, own))
    if shared * 2 >= min(len(own), len(theirs)):
        return Agreement.SOME
    is_other_script = _is_latin(first) != _is_latin(their_first)
    is_unclear = is_other_script or first.is_organisation != their_first.is_organisation
    return Agreement.UNKNOWN if is_unclear else Agreement.NONE


def are_the_same_people(one: Sequence[str], other: Sequence[str]) -> bool:
    own = list(filter(None, map(read_author, one)))
    theirs = list(filter(None, map(read_author, other)))
    return 0 < len(own) == len(theirs) == _count_among(own, theirs) == _count_among(theirs, own)


def have_other_coauthors(one: Sequence[str], other: Sequence[str]) -> bool:
    """Tells whether both name further authors, and share none of them."""
    own = list(filter(None, map(read_author, one)))
    theirs = list(filter(None, map(read_author, other)))
    return bool(own[1:] and theirs[1:]) and not (
        _count_among(own[1:], theirs) or _count_among(theirs[1:], own)
    )


def may_be_namesakes(one: Sequence[str], other: Sequence[str]) -> bool:
    """Tells whether first authors who pass for one person differ where both are spelt out, as Yan and Yong Wang."""
    own = read_author(one[0])
    theirs = read_author(other[0])
    if one[0] == other[0] or not (own and theirs) or own.is_organisation or theirs.is_organisation:
        return False
    if not (own.family & theirs.family or _is_turned(own, theirs) or _is_turned(theirs, own)):
        # Only a letter with an accent is often dropped or spelt out.
        is_umlaut = {*map(_without_umlaut, own.family)} & {*map(_without_umlaut, theirs.family)}
        return (one[0] + other[0]).isascii() and not is_umlaut
    own_names, own_initials = _given_names(one[0], own)
    their_names, their_initials = _given_names(other[0], theirs)
    if own.family & theirs.family and own_initials - their_initials and their_initials - own_initials:
        return True
    pairs = list(product(own_names - theirs.words, their_names - own.words))
    return bool(pairs) and not any(_is_same_given_name(*pair) for pair in pairs)


def _given_names(name: str, author: Author) -> tuple[set[str], set[str]]:
    """Returns the given names that are spelt out, and the initials of all."""
    names = set()
    initials: set[str] = set()
    for part in _PART_OF_NAME.findall(_first_in(name)):
        word = letters_of(part)
        if word in _NO_NAMES or any(word in family for family in author.family if len(word) > 1):
            continue
        is_short_name = name.isupper() and len(word) == _MOST_INITIALS  # Such a name is in "ADA MARSH".
        if part.isupper() and len(word) <= _MOST_INITIALS and not is_short_name:
            initials.update(word)
        else:
            names.add(word)
            initials.add(word[:1])
    return names, initials


def _is_same_given_name(one: str, other: str) -> bool:
    """Tells whether two given names agree. One may be short for the other, or have its umlaut spelt out."""
    one = _without_umlaut(one)
    other = _without_umlaut(other)
    return one in other or other in one


def _without_umlaut(name: str) -> str:
    return re.sub("(?<=[aou])e", "", name)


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
