"""Reads what a record says of a paper into forms that can be compared. An empty field is not known."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ....plugin.judges import REAL, REMEMBERED_RECORDS, Json, as_text, standing_of
from .authors import MOST_AUTHORS, read_author, split_names
from .places import Place, read_place
from .titles import Title, read_title

LONGEST_TEXT = 1000  # A longer title or other field is compared by its beginning.
_FIELDS = ("title", "year", "venue", "volume", "issue", "pages", "doi", "pmid", "arxiv", "abstract", "kind")
_OPENING = 400  # So many characters of an abstract are compared.
_SHORTEST_ABSTRACT = 100  # A shorter one is a note, such as "No abstract available".
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_BLOCK_LETTERS = 20


class Paper(NamedTuple):
    title: Title
    authors: tuple[str, ...]
    year: int | None
    place: Place
    pmid: str
    arxiv: str
    abstract: str
    kind: str
    mark: str

    def is_copy_of(self, other: Paper) -> bool:
        own = (self.title.words, self.authors, self.year, self.place)
        return own == (other.title.words, other.authors, other.year, other.place)


def read_paper(record: Mapping[str, Json]) -> Paper:
    listed = record.get("authors") or []
    names = listed if isinstance(listed, list) else split_names(_name(listed))
    texts = [as_text(value)[:LONGEST_TEXT] if value else "" for value in map(record.get, _FIELDS)]
    return _paper(tuple(map(_name, names[:MOST_AUTHORS])), *texts)


def _name(author: Json) -> str:
    if isinstance(author, dict):
        author = author.get("literal") or f"{author.get('family') or ''}, {author.get('given') or ''}"
    return as_text(author or "")[:LONGEST_TEXT]


@lru_cache(REMEMBERED_RECORDS)
def _paper(authors: tuple[str, ...], *texts: str) -> Paper:
    stated = {
        name: text.lower() if text and standing_of(text) == REAL else ""
        for name, text in zip(_FIELDS, texts, strict=True)
    }
    found = _YEAR.search(stated["year"])
    year = int(found[0]) if found else None
    abstract = stated["abstract"][:_OPENING] if len(stated["abstract"]) >= _SHORTEST_ABSTRACT else ""
    # Stored rulings know a record by this, so it must never be worked out in another way.
    marked = (*authors, *texts[:9], texts[9][:100] if len(texts[9]) >= 100 else "")
    return Paper(
        title=read_title(stated["title"]),
        authors=authors,
        year=year,
        place=read_place(stated["venue"], stated["volume"], stated["issue"], stated["pages"], year),
        pmid=stated["pmid"],
        arxiv=stated["arxiv"],
        abstract=abstract,
        kind=stated["kind"],
        mark="\n".join(marked).lower(),
    )


def blocks_of(paper: Paper) -> Iterator[str]:
    """Yields texts of which two copies share at least one, unless most of their fields are flawed."""
    title = paper.title
    place = paper.place
    first = read_author(paper.authors[0]) if paper.authors else None
    family = min(first.family, key=lambda name: (len(name), name)) if first else ""
    if title.size > 2 and not title.fits_any_paper:
        yield f"title {title.letters}"
    if len(title.aside) > _BLOCK_LETTERS:
        yield f"title {title.aside}"
    if title.letters and not title.fits_any_paper:
        # With the numbers, a long series of reports does not fall into one block.
        author_and_year = f"{family} {paper.year} {[word for word in title.words if word.isdigit()]}"
        yield f"opening {author_and_year} {title.letters[:_BLOCK_LETTERS]}"
        yield f"ending {author_and_year} {title.letters[-_BLOCK_LETTERS:]}"
    if place.pages and (family or place.venue):
        yield f"page {family or place.venue} {place.volume or paper.year} {place.pages.start}"
    if place.spans_pages and place.volume and place.pages.start > 1:
        yield f"pages {paper.year} {place.volume} {place.pages}"
