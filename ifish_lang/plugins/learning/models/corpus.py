"""Holds the pages that a fish has studied, as matrices."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....plugin.learn import Array, Sparse, Style, embedder, terms_in, unit_rows
from .forms import KINDS, form_of_label, forms_of_url
from .profile import Profile

_CITATION_WEIGHT = 0.6
_MEANING_WEIGHT = 1.0


class Entry(NamedTuple):
    """Holds what is kept of a profile, besides its rows."""

    url: str
    title: str | None
    language: str
    counts: dict[str, float]
    meta: Sequence[str]


class Numbering(dict[str, int]):
    """Numbers names as they come."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return len(self.names) - 1


class _Rows:
    """Holds a sparse matrix that grows by rows."""

    def __init__(self) -> None:
        self.starts = array("q", [0])
        self.columns = array("i")

    def add(self, columns: Iterable[int]) -> None:
        self.columns.extend(columns)
        self.starts.append(len(self.columns))

    def part(self, low: int, high: int, weights: Array, values: Sequence[float] | None = None) -> Sparse:
        """Returns unit rows. Columns that `weights` does not know share its last one, which no model weighs."""
        first = self.starts[low]
        last = self.starts[high]
        columns = np.minimum(np.array(self.columns[first:last], np.int32), len(weights) - 1)
        data = weights[columns] * (
            1 if values is None else 1 + np.log(np.array(values[first:last], np.float32))
        )
        starts = np.array(self.starts[low : high + 1]) - first
        return unit_rows(sparse.csr_matrix((data, columns, starts), (high - low, len(weights))))


class Weighting(NamedTuple):
    """Holds the inverse document frequencies of one moment. A model reads later pages through those of its training."""

    terms: Array
    addresses: Array


@dataclass
class View:
    """Holds consecutive pages of a corpus with their links. It is a copy, so it can be used while the corpus grows."""

    first: int  # It is the number of its first page.
    weighting: Weighting
    address: Array  # It has one for each page.
    live: Array  # It is false for a page that is retired, or has a newer version.
    terms: Sparse  # It has the TF-IDF of each page and term.
    cites: Sparse  # It has a row for each page, and a column for each address.
    meaning: Array | None  # It has a row for each page, and a column for each dimension.
    source: Array  # It has the row of each link's page.
    target: Array  # It has the address that each link leads to.
    naming: Sparse  # It has a row for each link, and a column for each term.
    near: Sparse
    label: Array  # It has each link's row of `label_meaning`.
    label_meaning: Array | None
    forms: Array  # It has a number for each link and kind of form.

    def __len__(self) -> int:
        return len(self.address)

    @cached_property
    def features(self) -> Sparse:
        """Returns what classifiers see of each page: its terms in the first columns, then its links and its
        embedding.
        """
        return _side_by_side(self.terms, self.cites, self.meaning)


def _side_by_side(terms: Sparse, cites: Sparse, meaning: Array | None) -> Sparse:
    parts = [terms, cites * _CITATION_WEIGHT]
    if meaning is not None:
        parts.append(sparse.csr_matrix(meaning * _MEANING_WEIGHT))
    return unit_rows(sparse.hstack(parts, "csr", np.float64))


class Corpus:
    """Holds the studied pages, which are numbered as they come and never move."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.pages: list[Entry] = []
        self.page_at: dict[str, int] = {}  # It has the live page of each URL.
        self.terms = Numbering()
        self.addresses = Numbering()
        self._labels = Numbering()
        self._spellings: dict[str, str] = {}
        self._terms = _Rows()
        self._counts = array("f")
        self._links = _Rows()
        self._naming = _Rows()
        self._near = _Rows()
        self._label = array("i")
        self._forms = Numbering()
        self._label_forms = array("i")
        self._url_forms = array("i")
        self._meanings: list[Array] = []
        self._label_meanings: list[Array] = []

    def add(self, profile: Profile, meaning: Array | None = None) -> int:
        """Adds a page, and returns its number. `meaning` is the embedding of its opening, if that is known."""
        url, title, language, terms, spellings, opening, links, counts, meta = profile
        labels = [self._labels[label] for _, label, _, _ in links] if self.style.model else []
        if self.style.model:
            embed = embedder(self.style.model).embed
            if unknown := self._labels.names[len(self._label_meanings) :]:
                self._label_meanings.extend(embed(unknown))
            self._meanings.append(embed([opening])[0] if meaning is None else meaning)
        number = self.terms.__getitem__
        self._terms.add(map(number, terms))
        self._counts.extend(terms.values())
        for term, word in spellings.items():
            self._spellings.setdefault(term, word)
        self.addresses[url]
        self._links.add(self.addresses[link[0]] for link in links)
        self._label.extend(labels)
        self._label_forms.extend(self._forms[form_of_label(link[1])] for link in links)
        for address in self.addresses.names[len(self._url_forms) // (KINDS - 1) :]:
            self._url_forms.extend(map(self._forms.__getitem__, forms_of_url(address)))
        for _, _, naming, near in links:
            self._naming.add(map(number, naming.split()))
            self._near.add(map(number, near.split()))
        self.page_at[url] = len(self.pages)
        self.pages.append(Entry(url, title, language, counts, meta))
        return len(self.pages) - 1

    def word(self, term: int) -> str:
        """Returns a term as a page has spelt it."""
        return self._spellings.get(name := self.terms.names[term], name)

    def weighting(self) -> Weighting:
        def rarity(rows: _Rows, width: int) -> Array:
            frequency = np.bincount(np.array(rows.columns, np.int32), minlength=width + 1)
            return (np.log((len(self.pages) + 1) / (frequency + 1)) + 1).astype(np.float32)

        return Weighting(rarity(self._terms, len(self.terms)), rarity(self._links, len(self.addresses)))

    def features_of(self, text: str, weighting: Weighting) -> Sparse:
        """Returns the features of a few words, read in each language that the pages have."""
        languages = {page.language for page in self.pages}
        terms = {term for language in languages for term in terms_in(text, language, self.style)}
        rows = _Rows()
        rows.add(sorted(self.terms[term] for term in terms if term in self.terms))
        meaning = embedder(self.style.model).embed([text]) if self.style.model else None
        return _side_by_side(
            rows.part(0, 1, weighting.terms), sparse.csr_matrix((1, len(weighting.addresses))), meaning
        )

    def view(self, first: int = 0, weighting: Weighting | None = None, end: int | None = None) -> View:
        """Returns the pages from `first` on, and before `end`; there must be one."""
        weighting = weighting or self.weighting()
        end = end or len(self.pages)
        low = self._links.starts[first]
        high = self._links.starts[end]
        labels, label = np.unique(np.array(self._label[low:high], np.int32), return_inverse=True)
        pages = self.pages[first:end]
        target = np.array(self._links.columns[low:high], np.int32)
        url_forms = np.frombuffer(self._url_forms, np.int32).reshape(-1, KINDS - 1)[target]
        return View(
            first,
            weighting,
            np.array([self.addresses[page.url] for page in pages]),
            np.array([self.page_at.get(page.url) == number for number, page in enumerate(pages, first)]),
            self._terms.part(first, end, weighting.terms, self._counts),
            self._links.part(first, end, weighting.addresses),
            np.array(self._meanings[first:end]) if self.style.model else None,
            np.repeat(np.arange(end - first), np.diff(self._links.starts[first : end + 1])),
            target,
            self._naming.part(low, high, weighting.terms),
            self._near.part(low, high, weighting.terms),
            label,
            np.array([self._label_meanings[number] for number in labels]) if len(labels) else None,
            np.column_stack((np.array(self._label_forms[low:high], np.int32), url_forms)),
        )
