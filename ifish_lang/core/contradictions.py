"""Finds evidence that two papers are not one, though they share an identifier or are alike."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .likeness import COMPARISONS, is_organisation, words_of
from .placeholders import REAL, standing_of
from .values import Json, as_text

_SAME_TITLE = 0.75  # Two titles must share so much of the words of the longer one.
_SMALL_WORDS = frozenset("a an and de der et for in la of on the to".split())
_ANY_PAPER = _SMALL_WORDS | frozenset(
    "abstract abstracts author authors book comment commentary conclusion conclusions correction correspondence "
    "discussion editor editorial editors erratum foreword from introduction letter letters preface review s".split()
)
_ANSWER = frozenset("reply replies respond responds response rejoinder".split())
_PAGES = re.compile(r"(?:pp?\.? ?)?[a-z]{0,2}0*(\d{1,9})(?: ?[-‐-―]+ ?[a-z]{0,2}(\d{1,9}))?(?![\w/])")


class Traits(NamedTuple):
    """Holds what a record says of a paper, in forms that can be compared. An empty field is not known."""

    title: tuple[str, ...]
    family_names: frozenset[str]  # These are the spellings of the first author's family name.
    name_words: frozenset[str]  # Databases disagree on which of them is the family name.
    pmid: str
    arxiv: str
    venue: tuple[str, ...]
    volume: str
    issue: str
    pages: range


def is_paper(key: Sequence[str], alike: Mapping[str, str]) -> bool:
    return "doi" in key and ("pmid" in key or "title" in alike)


def traits_of(paper: Mapping[str, Json]) -> Traits:
    def text(name: str) -> str:
        value = paper.get(name)
        return as_text(value).lower() if value and standing_of(value) == REAL else ""

    authors = paper.get("authors")
    first_entry = authors[0] if isinstance(authors, list) and authors else authors or ""
    first = as_text(first_entry).partition(";")[0]
    forms = [] if is_organisation(first) else COMPARISONS["author"](authors)
    return Traits(
        title=words_of(text("title")),
        family_names=frozenset(form.text for form in forms),
        name_words=frozenset(words_of(first)[:4]),
        pmid=text("pmid"),
        arxiv=text("arxiv"),
        venue=tuple(word for word in words_of(text("venue")) if word not in _SMALL_WORDS),
        volume=_number(text("volume")),
        issue=_number(text("issue")),
        pages=_pages(text("pages")),
    )


def _number(text: str) -> str:
    found = re.match(r"(?:vol\w*|no|issue)?\.? ?0*(\d+)", text)
    return found[1] if found else ""


def _pages(text: str) -> range:
    """Returns the range of pages. It completes a last page that is shortened, as in "288-97"."""
    if not (found := _PAGES.match(text)):
        return range(0)
    first = found[1]
    last = found[2] or first
    last = first[: max(0, len(first) - len(last))] + last
    return range(int(first), max(int(first), int(last)) + 1)


def differ_despite_key(one: Traits, other: Traits) -> bool:
    """Tells whether more speaks against two papers being one than for it, as for chapters with their book's DOI."""
    if len(one.pages) > 2 and one.pages == other.pages:
        return False
    authors = _same_author(one, other)
    pages = _same_pages(one, other)
    title = _same_title(one.title, other.title)
    if one.arxiv or other.arxiv:  # A preprint often has another title than its published form.
        title = title or None
    verdicts = [
        title,
        authors,
        None if pages and authors is False else pages,  # Letters and abstracts share their pages.
        _same(one.pmid, other.pmid),
        _same(one.arxiv, other.arxiv),
    ]
    return verdicts.count(False) > verdicts.count(True)


def differ_in_place(one: Traits, other: Traits) -> bool:
    """Tells whether two papers were printed in different places. One difference may be a database's mistake."""
    venue = _same_venue(one.venue, other.venue)
    volume = _same(one.volume, other.volume)
    issue = _same(one.issue, other.issue)
    pages = _same_pages(one, other)
    if venue is False and False in (volume, pages):
        return True
    if pages is False:
        return not (volume and issue is not False and _may_be_renumbered(one, other))
    return False in (volume, issue) and not (pages and one.pages == other.pages and one.pages.start > 1)


def _may_be_renumbered(one: Traits, other: Traits) -> bool:
    """Tells whether one paper may count its pages from 1, as when it appears online first."""
    return 1 in (one.pages.start, other.pages.start) and not _fits_any_paper(one.title)


def _same(one: str, other: str) -> bool | None:
    return one == other if one and other else None


def _same_pages(one: Traits, other: Traits) -> bool | None:
    if not (one.pages and other.pages):
        return None
    return (
        one.pages.start in other.pages[:-1]
        or other.pages.start in one.pages[:-1]
        or (one.pages.start == other.pages.start)
    )


def _same_author(one: Traits, other: Traits) -> bool | None:
    if not (one.family_names and other.family_names):
        return None
    return bool(
        one.family_names & (other.family_names | other.name_words) or other.family_names & one.name_words
    )


def _fits_any_paper(title: Sequence[str]) -> bool:
    distinctive = [word for word in title if word not in _ANY_PAPER]
    return not distinctive or distinctive[0] in _ANSWER


def _same_title(one: Sequence[str], other: Sequence[str]) -> bool | None:
    """Tells whether two titles agree but for a subtitle or a misspelt word. A title such as "Reply" gives None."""
    if not (one and other):
        return None
    own = {*one} - {*other}
    theirs = {*other} - {*one}
    if own and theirs and "".join(one) != "".join(other):
        are_numbered = all(any(re.fullmatch(r"\d+|[ivx]+", word) for word in some) for some in (own, theirs))
        if are_numbered or len({*one} & {*other}) < _SAME_TITLE * max(len({*one}), len({*other})):
            return False
    return None if _fits_any_paper(one) or _fits_any_paper(other) else True


def _same_venue(one: Sequence[str], other: Sequence[str]) -> bool | None:
    """Tells whether two venues agree, though one may be abbreviated, as in "J Clin Pathol", or have a subtitle."""
    if not (one and other):
        return None
    return _abbreviates(one, other) or _abbreviates(other, one)


def _abbreviates(short: Sequence[str], full: Sequence[str]) -> bool:
    words = iter(full)
    return "".join(short) == "".join(word[0] for word in full) or all(
        any(word.startswith(part) for word in words) for part in short
    )
