"""Reads where a paper was printed, and compares two such places. A comparison gives None if it cannot tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....plugin.judges import words_of
from .numerals import in_digits
from .titles import SMALL_WORDS, is_latin

_PAGES = re.compile(
    r"(?:pp?\. ?|pp? )?([a-z]{0,3})\.?0*(\d{1,9})[a-z]?"
    r"(?: ?[-‐-―]+ ?[a-z]{0,3}(\d{1,9})[a-z]?)?(?![\w/])"
)
_COUNT_OF_PAGES = re.compile(r"\d+ ?p(?:p|ages)?\.?")
_NUMBER = re.compile(r"(?:vol[a-z]*|no|issue|band|bd|tom[eo]|heft)?\.? ?0*(\d+)")
_LONE_LETTER = re.compile(r"(?<![a-z])[a-h](?![a-z])")
_SEASON = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spr|sum|aut|fal|win)")
# These say nothing of which conference it is.
_OF_ANY_VENUE = re.compile(r"\d+(?:st|nd|rd|th)?|proceedings|proc|annual|vols?|und|des|du|di|le|fur")
_SUPPLEMENT = re.compile(r"sup|conference|abstract|\bs ?\d")
_AT_CONFERENCE = ". conference:"  # Ovid adds this to the journal that has printed a conference's abstracts.
_YEAR = re.compile(r"(?:19|20)\d\d")
_BETWEEN_NAMES = re.compile(r"[:;=/(\[]| - |[-.] ?(?=the |journal )")
_LONGEST_SISTER = 3  # A longer name that lacks words of another is an abbreviation, or that of a conference.
_ARTICLE_NUMBER = 1000  # From here on, a single number after a letter is an article's and no page's.
_LONG_RANGE = 3


class Stated(NamedTuple):
    """Holds the fields of a place as the record writes them."""

    venue: str
    volume: str
    issue: str
    pages: str


class Place(NamedTuple):
    venue: tuple[str, ...]
    volume: str
    issue: str
    series: str  # These letters stand before a page's number, as the S of a supplement.
    pages: range
    is_supplement: bool
    stated: Stated

    def reads_as(self, other: Place) -> bool:
        return self._replace(stated=other.stated) == other

    @property
    def spans_pages(self) -> bool:
        """Tells whether it has so many pages that no other paper can have the same."""
        return len(self.pages) >= _LONG_RANGE

    @property
    def has_updates(self) -> bool:
        """Tells whether its number is that of a Cochrane review, which each update keeps."""
        return self.series == "cd"


def read_place(venue: str, volume: str, issue: str, pages: str, year: int | None) -> Place:
    found = None if _COUNT_OF_PAGES.fullmatch(pages) else _PAGES.match(pages)
    series, first, last = found.groups() if found else ("", "", "")
    number, issue_number, is_supplement = _volume_and_issue(volume, issue)
    if number == str(year):  # Some databases put the year for a volume that they lack.
        number = ""
    span = _range(first, last or first) if found else range(0)
    is_supplement = is_supplement or series == "s" or _AT_CONFERENCE in venue
    stated = Stated(venue, volume, issue, pages)
    return Place(_venue_words(venue), number, issue_number, series, span, is_supplement, stated)


@lru_cache(5000)
def _volume_and_issue(volume: str, issue: str) -> tuple[str, str, bool]:
    """Returns their numbers, and whether they name a supplement."""
    return _number(volume), _number(issue) or _season(issue), bool(_SUPPLEMENT.search(f"{volume} {issue}"))


@lru_cache(5000)
def _venue_words(venue: str) -> tuple[str, ...]:
    return tuple(
        word for word in words_of(venue) if not (word in SMALL_WORDS or _OF_ANY_VENUE.fullmatch(word))
    )


def _number(text: str) -> str:
    found = _NUMBER.match(in_digits(text))
    return found[1] if found else ""


def _season(text: str) -> str:
    """Returns the month or season by which a magazine names its issue."""
    found = _SEASON.search(text)
    return found[0].replace("fal", "aut") if found else ""


def _range(first: str, last: str) -> range:
    """Completes a last page that is shortened, as in "288-97"."""
    start = int(first)
    return range(start, max(start, int(first[: -len(last)] + last)) + 1)


def same(one: str, other: str) -> bool | None:
    return one == other if one and other else None


def read_edition(text: str) -> str:
    """Returns the number of an edition, or else the beginnings of its words, which are often abbreviated."""
    if found := re.search(r"\d+(?:\.\d+)*", in_digits(text)):
        return found[0].removesuffix(".0")
    return " ".join(word[:3] for word in words_of(text) if word not in ("ed", "edn", "edition"))


def same_issue(one: Place, other: Place) -> bool | None:
    return same(one.issue, other.issue) if one.issue.isdigit() == other.issue.isdigit() else None


def same_pages(one: Place, other: Place) -> bool | None:
    """Tells whether pages overlap by more than the one on which one paper ends and the next begins."""
    if not (one.pages and other.pages):
        return None
    if one.series != other.series and (_is_article_number(one) or _is_article_number(other)):
        return one.pages.start == other.pages.start or None
    if one.series != other.series and ((one.series and other.series) or one.pages != other.pages):
        return False
    shorter, longer = sorted((one.pages, other.pages), key=lambda pages: (len(pages), pages.start))
    if len(shorter) == 1:
        return shorter.start in longer
    return shorter.start in longer[:-1] or longer.start in shorter[:-1]


def field_with_other_numbers(one: Place, other: Place) -> str | None:
    """Returns a field in which each has a number that the other lacks, as "Suppl 1" and "Suppl 2" have."""
    for field, own, theirs in zip(Stated._fields, one.stated, other.stated, strict=True):
        if own == theirs or (field == "pages" and (one.pages or other.pages)):
            continue
        if _each_has_more(_numbers(own), _numbers(theirs)):
            return field
        if field in ("volume", "issue") and _each_has_more(_letters(own), _letters(theirs)):
            return field
    return None


def _each_has_more(own: set[str], theirs: set[str]) -> bool:
    return bool(own - theirs and theirs - own)


def _numbers(text: str) -> set[str]:
    numbers = re.findall(r"\d+", in_digits(text))
    return {number.lstrip("0") for number in numbers if not _YEAR.fullmatch(number)}


def _letters(text: str) -> set[str]:
    """Returns the letters that count the parts of a volume, as in "12B" and "Part A"."""
    return set(_LONE_LETTER.findall(text))


def is_place_of_one_paper(one: Place, other: Place) -> bool:
    """Tells whether both begin where only one paper can, unlike letters, abstracts and pages that count from 1."""
    if not (one.pages and other.pages) or one.pages.start != other.pages.start or one.pages.start == 1:
        return False
    return any(place.spans_pages or _is_article_number(place) for place in (one, other))


def _is_article_number(place: Place) -> bool:
    return (
        place.series not in ("", "s", "p") and len(place.pages) == 1 and place.pages.start >= _ARTICLE_NUMBER
    )


def same_venue(one: Place, other: Place) -> bool | None:
    """Tells whether two venues agree. One may be abbreviated, as in "J Clin Pathol" or "JAMA", or have a subtitle."""
    if one.venue and one.venue == other.venue:
        return True
    if not (one.venue and other.venue) or is_latin("".join(one.venue)) != is_latin("".join(other.venue)):
        return None
    return _abbreviates(one.venue, other.venue) or _abbreviates(other.venue, one.venue)


def may_be_sister_journals(one: Place, other: Place) -> bool:
    """Tells whether one name has words that the other lacks and that are no subtitle, as "Diabetes Care" has."""
    short, full = sorted((one, other), key=lambda place: len(place.venue))
    if (
        len(short.venue) == len(full.venue)
        or len(short.venue) > _LONGEST_SISTER
        or not same_venue(one, other)
    ):
        return False
    letters = "".join(short.venue)
    if letters in ("".join(full.venue), _initials([word for word in full.venue if word != letters])):
        return False
    names = map(_venue_words, _BETWEEN_NAMES.split(full.stated.venue))
    return not any(len(name) == len(short.venue) and _abbreviates(short.venue, name) for name in names)


def _initials(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words)


@lru_cache(5000)
def _abbreviates(short: Sequence[str], full: Sequence[str]) -> bool:
    initials = _initials(full)
    if "".join(short) == initials or (len(initials) > 2 and initials in short):
        return True
    if len(short) == 1 and "journal" in full[:2] and not _shortens(short[0], full[0]):
        return False  # "Stroke" is not the "Journal of Stroke".
    words = iter(full)
    return "".join(short) == "".join(full) or all(
        any(_shortens(part, word) for word in words) for part in short
    )


def _shortens(part: str, word: str) -> bool:
    """Tells whether the part begins the word, or is a contraction of it such as "natl"."""
    letters = iter(word)
    is_contraction = len(part) > 2 and (part[0], part[-1]) == (word[0], word[-1])
    return word.startswith(part) or (is_contraction and all(letter in letters for letter in part))
