"""Keeps the advisors' collection: its pages, their hittage, and what they are measured against."""

from __future__ import annotations

import random
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ....plugin.learn import Array
from ....plugin.rules import Infochunk, Json, chunks, emit, find_chunk, set_interests, var
from ..study.memory import Study, said_of_pages
from .fingerprints import Sample, Traits
from .lighthouses import hittage, say_of

_SAMPLED = 300


class Admission(NamedTuple):
    number: int  # It grows with time.
    filter: str  # It is its lighthouse's URL.
    passed_over: bool  # The user has opened other pages since, but not this one.


class Collection:
    """Holds pages by their numbers in the corpus. It is read anew from the facts at each review."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.corpus = study.corpus
        self.bookmarks = {str(bookmark.data) for bookmark in chunks("bookmark")}
        self.hittage: dict[int, float] = {}  # It has that of every member.
        self.admissions: dict[int, Admission] = {}
        self.disliked: set[int] = set()
        self._read_facts()

    def _read_facts(self) -> None:
        opinions: dict[int, str] = {}
        visits: dict[int, list[datetime]] = defaultdict(list)
        last_heard = 0
        for kind, url, fact in said_of_pages("visit", "like", "dislike"):
            if (page := self.study.page_of(url)) is not None:
                last_heard = fact.id
                if kind == "visit":
                    visits[page].append(datetime.fromisoformat(fact.data["at"]))
                else:
                    opinions[page] = kind
        # Ages count from the last visit, so that a holiday does not make the user indifferent.
        latest = max((max(times) for times in visits.values()), default=datetime.min)
        self.disliked = {page for page, opinion in opinions.items() if opinion == "dislike"}
        bookmarked = {page for url in self.bookmarks if (page := self.study.page_of(url)) is not None}
        held: dict[int, Infochunk] = {
            page: fact
            for fact in chunks("collected")
            if (page := self.corpus.page_at.get(fact.data["url"])) is not None
        }
        ratings = []
        for page in sorted({*held, *bookmarked, *visits, *opinions}):
            ages = [(latest - time).days for time in visits.get(page, ())]
            hits = 0 if page in self.disliked else hittage(page in bookmarked, page in opinions, ages)
            if page not in self.disliked:
                self.hittage[page] = hits
            if page in held:
                fact = held[page]
                if fact.data["filter"]:
                    ignored = not hits and (fact.id < last_heard or page in self.disliked)
                    self.admissions[page] = Admission(fact.id, fact.data["filter"], ignored)
                if hits:
                    ratings.append((fact.data, _interest(hits)))
            elif hits:
                note = "your bookmark" if page in bookmarked else "you opened or liked it"
                emit(
                    "collected",
                    self._record(page),
                    note=note,
                    interest=_interest(hits),
                    source=self.fact(page),
                )
        set_interests("collected", ratings)

    def url(self, page: int) -> str:
        return self.corpus.pages[page].url

    def fact(self, page: int) -> Infochunk:
        """Returns the fact that findings about a page follow from. Its URL outlasts a change of its text."""
        return find_chunk("url", self.url(page)) or self.study.profiles[page]

    def described(self, page: int) -> dict[str, Json]:
        return {"url": self.url(page), "title": self.corpus.pages[page].title}

    def _record(self, page: int) -> dict[str, Json]:
        return self.described(page) | {"seed": None, "feature": None, "filter": None}

    def admit(self, page: int, seed: int, feature: str, lighthouse: int, fit: float) -> None:
        self.hittage[page] = 0
        name = (self.corpus.pages[lighthouse].title or self.url(lighthouse))[:40]
        note = f"ferret for {feature}; filter of {name}; seed page {self.url(seed)}"
        story = {"seed": self.url(seed), "feature": feature, "filter": self.url(lighthouse)}
        interest = round(0.2 + 0.3 * min(fit, 0.99), 4)
        emit("collected", self._record(page) | story, note=note, interest=interest, source=self.fact(page))
        emit("admitted", self.url(page), interest=interest, source=self.fact(page))

    def cared_for(self) -> list[int]:
        return [page for page, hits in self.hittage.items() if hits]

    def is_passed_over(self, page: int) -> bool:
        return page in self.admissions and self.admissions[page].passed_over

    def hittages(self, pages: list[int]) -> Array:
        return np.array([self.hittage[page] for page in pages], float)

    def taste(self, sample: Sample) -> Array:
        pages = self.cared_for()
        return sample.taste(sample.traits.rows(pages, terms_only=True), say_of(self.hittages(pages)))

    def sample(self, traits: Traits) -> Sample:
        others = [
            page
            for page in self.corpus.page_at.values()
            if page < len(traits.links) and not self.hittage.get(page)
        ]
        return Sample(traits, random.Random(var("random-seed")).sample(others, min(_SAMPLED, len(others))))


def _interest(hits: float) -> float:
    return round(0.5 + 0.5 * hits / (hits + 2), 4)
