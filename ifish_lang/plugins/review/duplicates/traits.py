"""Reads what a record says of a paper into forms that can be compared. An empty field is not known."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ....plugin.judges import REAL, REMEMBERED_RECORDS, Json, as_text, standing_of
from .authors import MOST_AUTHORS, shortest_family_name, split_names
from .places import Place, read_edition, read_place
from .titles import Title, read_title

LONGEST_TEXT = 1000  # A longer title or other field is compared by its beginning.
_FIELDS = (
    "title",
    "year",
    "venue",
    "volume",
    "issue",
    "pages",
    "doi",
    "pmid",
    "arxiv",
    "abstract",
    "kind",
    "edition",
)
_OPENING = 400  # So many characters of an abstract are compared.
_SHORTEST_ABSTRACT = 100  # A shorter one is a note, such as "No abstract available".
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_BLOCK_LETTERS = 20
_REMEMBERED_TEXTS = 5000


class Paper(NamedTuple):
    title: Title
    authors: tuple[str, ...]
    year: int | None
    place: Place
    pmid: str
    arxiv: str
    abstract: str
    kind: str
    edition: str
    mark: str

    def is_copy_of(self, other: Paper) -> bool:
        own = (self.title.words, self.authors, self.year)
        return own == (other.title.words, other.authors, other.year) and self.place.reads_as(other.place)


def read_paper(record: Mapping[str, Json]) -> Paper:
    listed = record.get("authors") or []
    names = listed if isinstance(listed, list) else split_names(_name(listed))
    texts = [
        (value if type(value) is str else as_text(value))[:LONGEST_TEXT] if value else ""
        for value in map(record.get, _FIELDS)
    ]
    return _paper(tuple(map(_name, names[:MOST_AUTHORS])), *texts)


def _name(author: Json) -> str:
    if isinstance(author, dict):
        author = author.get("literal") or f"{author.get('family') or ''}, {author.get('given') or ''}"
    return (author if type(author) is str else as_text(author or ""))[:LONGEST_TEXT]


@lru_cache(REMEMBERED_RECORDS)
def _paper(authors: tuple[str, ...], *texts: str) -> Paper:
    title, date, venue, volume, issue, pages, _, pmid, arxiv, abstract, kind, edition = texts
    year = _year(date)
    place = read_place(_recurring(venue), _recurring(volume), _recurring(issue), _stated(pages), year)
    opening = abstract[:_OPENING].lower() if len(abstract) >= _SHORTEST_ABSTRACT else ""
    # Stored rulings know a record by this, so it must never be worked out in another way.
    mark = "\n".join((*authors, *texts[:9], abstract[:100] if len(abstract) >= 100 else "")).lower()
    # EndNote keeps the day on which an article went online as its edition.
    edition = read_edition(_stated(edition)) if edition and kind != "article-journal" else ""
    return Paper(
        read_title(_stated(title)),
        authors,
        year,
        place,
        _stated(pmid),
        _stated(arxiv),
        opening,
        _recurring(kind),
        edition,
        f"{mark}\n{edition}" if edition else mark,
    )


def _stated(text: str) -> str:
    return text.lower() if text and standing_of(text) == REAL else ""


_recurring = lru_cache(_REMEMBERED_TEXTS)(_stated)


@lru_cache(_REMEMBERED_TEXTS)
def _year(date: str) -> int | None:
    found = _YEAR.search(_stated(date))
    return int(found[0]) if found else None


def blocks_of(paper: Paper) -> Iterator[str]:
    """Yields texts of which two copies share at least one, unless most of their fields are flawed."""
    title = paper.title
    place = paper.place
    family = shortest_family_name(paper.authors[0]) if paper.authors else ""
    if title.size > 2 and not title.fits_any_paper:
        yield f"title {title.letters}"
    if len(title.aside) > _BLOCK_LETTERS:
        yield f"title {title.aside}"
    if title.letters and not title.fits_any_paper:
        # With the numbers, a long series of reports does not fall into one block.
        author_and_year = f"{family} {paper.year} {list(filter(str.isdigit, title.words))}"
        yield f"opening {author_and_year} {title.letters[:_BLOCK_LETTERS]}"
        yield f"ending {author_and_year} {title.letters[-_BLOCK_LETTERS:]}"
    if place.pages and (family or place.venue):
        yield f"page {family or place.venue} {place.volume or paper.year} {place.pages.start}"
    if place.spans_pages and place.volume and place.pages.start > 1:
        yield f"pages {paper.year} {place.volume} {place.pages}"
