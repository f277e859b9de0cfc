"""Implements the ferret advisor, which makes fingerprints, and the pool of ferrets that hunts with them."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

import numpy as np

from ....plugin.learn import Array, best_first
from ....plugin.rules import Json, emit, find_chunk
from ..models.links import LinkScorer
from .filters import Filters
from .fingerprints import Feature
from .lighthouses import merit, representatives

_REPRESENTATIVES = 4  # There are so many at one time.
_ASKED_PER_TRIP = 3
_CAUGHT_PER_TRIP = 100
_TRAIL = 10  # The links of so many of the latest catches are followed too.
_CHECKED_AFTER = 12  # After so many pages, a ferret looks whether its links have redirected or failed.
_PATIENCE = 60  # The fish reads so many pages before a ferret stops waiting for its own.


@dataclass
class Fingerprint:
    seed: str
    lighthouse: str
    feature: Feature
    uses: int = 0
    trail: list[str] = field(default_factory=list)


@dataclass
class Trip:
    fingerprint: str
    asked: list[str]
    began: int  # It is the number of pages then.
    checked: int = 0  # It counts how often it has looked.


class Pool:
    """Holds the state of the ferrets, which is bounded and goes by URL."""

    def __init__(self, stored: Json) -> None:
        self.fingerprints = {
            key: Fingerprint(**kept | {"feature": Feature(*kept["feature"])})
            for key, kept in stored.get("fingerprints", {}).items()
        }
        self.trips = [trip and Trip(**trip) for trip in stored.get("trips", ())]
        self.draws: int = stored.get("draws", 0)
        self.detours: dict[str, str] = {}  # It says where links have led instead, and is empty for nowhere.

    def stored(self) -> Json:
        return {
            "fingerprints": {key: vars(kept) for key, kept in self.fingerprints.items()},
            "trips": [trip and vars(trip) for trip in self.trips],
            "draws": self.draws,
        }

    def asked(self) -> set[str]:
        return {url for trip in self.trips if trip for url in trip.asked}


@dataclass
class Hunt:
    """Moves the pool of ferrets between two reviews of the collection."""

    pool: Pool
    filters: Filters
    scorer: LinkScorer
    served: dict[str, int]  # It counts how often each page has been a representative.
    judged: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._collection = self.filters.collection
        self._traits = self.filters.traits
        self._corpus = self._collection.corpus
        self._taste = self._collection.taste(self.filters.sample)
        for key, kept in list(self.pool.fingerprints.items()):
            if self._corpus.page_at.get(kept.seed) not in self._collection.hittage:
                del self.pool.fingerprints[key]

    def advise(self) -> None:
        """Makes new fingerprints from representatives of each lighthouse's pages of high hittage."""
        collection = self._collection
        groups = []
        home = dict[int, int]()
        cared = collection.hittages(collection.cared_for())
        high = float(np.median(cared)) / 2 if len(cared) else 0
        # When those are worn out, as before any visit, the pages that they have brought in get a turn.
        worn = all(
            self.served.get(collection.url(page)) for page, hits in collection.hittage.items() if hits >= high
        )
        for lighthouse, members in self.filters.members.items():
            pages = [
                page
                for page in members
                if collection.hittage[page] >= high or (worn and not collection.is_passed_over(page))
            ]
            home |= dict.fromkeys(pages, lighthouse)
            groups.append([(self._merit(page), page) for page in pages])
        for page in representatives(groups, max(_REPRESENTATIVES, len(self.pool.trips) // 3)):
            url = collection.url(page)
            self.served[url] = self.served.get(url, 0) + 1
            for feature in self.filters.sample.prominent(page, self._taste):
                made = Fingerprint(url, collection.url(home[page]), feature)
                self.pool.fingerprints.setdefault(f"{feature.name} {url}", made)

    def _merit(self, page: int) -> float:
        entry = self._corpus.pages[page]
        return merit(self._collection.hittage[page], entry.counts, self.served.get(entry.url, 0))

    def turn(self, size: int, most_uses: int, seed: int, at_rest: bool) -> None:
        """Has each ferret that is back hand in its catch and set out again.

        When the fish is idle, nothing more will arrive.
        """
        pool = self.pool
        pages = len(self._traits.links)
        pool.trips = [*pool.trips, *[None] * (size - len(pool.trips))][:size]
        advised = False
        for number, trip in enumerate(pool.trips):
            if trip and (kept := pool.fingerprints.get(trip.fingerprint)):
                if not (self._is_back(trip, pages) or at_rest):
                    continue
                self._examine(kept, trip.asked)
                kept.uses += 1
                if kept.uses >= most_uses:
                    del pool.fingerprints[trip.fingerprint]
            pool.trips[number] = None
            if len(pool.fingerprints) < size and not advised:
                self.advise()
                advised = True
            if pool.fingerprints:
                taken = {other.fingerprint for other in pool.trips if other}
                free = sorted(pool.fingerprints.keys() - taken) or sorted(pool.fingerprints)
                pool.draws += 1
                key = random.Random(f"{seed} {pool.draws}").choice(free)
                pool.trips[number] = Trip(key, self._set_out(pool.fingerprints[key]), pages)

    def _is_back(self, trip: Trip, pages: int) -> bool:
        detours = self.pool.detours
        waited = abs(pages - trip.began)
        missing = [url for url in trip.asked if url not in self._corpus.page_at and url not in detours]
        if missing and waited // _CHECKED_AFTER > trip.checked:
            trip.checked = waited // _CHECKED_AFTER
            for url in missing:
                link = find_chunk("url", url)
                if waited >= _PATIENCE or not link or "web/fetch" in link.applied:
                    page = self._collection.study.page_of(url)
                    if page is not None or trip.checked > 1:  # A redirect may still be under way.
                        detours[url] = "" if page is None else self._collection.url(page)
        return all(url in detours for url in missing)

    def _links(self, kept: Fingerprint) -> Array:
        pages = [self._corpus.page_at.get(url) for url in (kept.seed, *kept.trail)]
        known = [
            self._traits.links[page] for page in pages if page is not None and page < len(self._traits.links)
        ]
        links: Array = np.unique(np.concatenate([np.zeros(0, int), *known]))
        return links

    def _set_out(self, kept: Fingerprint) -> list[str]:
        """Reads what the store has at once, and gives the most promising of the other links."""
        links = self._links(kept)
        names = self._corpus.addresses.names
        page_at = self._corpus.page_at
        urls = [names[address] for address in links[best_first(self.scorer.scores(links))].tolist()]
        self._examine(kept, urls)
        asked = self.pool.asked()
        detours = self.pool.detours
        return [url for url in urls if url not in page_at and url not in asked and url not in detours][
            :_ASKED_PER_TRIP
        ]

    def _examine(self, kept: Fingerprint, urls: list[str]) -> None:
        collection = self._collection
        page_at = self._corpus.page_at
        detours = self.pool.detours
        if (seed := page_at.get(kept.seed)) is None:
            return
        stored = (page_at.get(detours.get(url) or url) for url in urls)
        fresh = [
            page
            for page in dict.fromkeys(stored)
            if page is not None and page < len(self._traits.links)
            if page not in self.judged and page not in collection.hittage and page not in collection.disliked
        ]
        feature = self._traits.spelt(kept.feature)
        for page in [page for page in fresh if self._traits.has(page, kept.feature)][:_CAUGHT_PER_TRIP]:
            self.judged.add(page)
            emit(
                "catch",
                collection.described(page),
                note=f"ferret for {feature}",
                source=collection.fact(seed),
            )
            self.filters.judge(page, seed, feature)
            if page in collection.hittage:
                kept.trail = [*kept.trail, collection.url(page)][-_TRAIL:]

    def show(self) -> None:
        def described(kept: Fingerprint) -> dict[str, Json]:
            return {"feature": self._traits.spelt(kept.feature), "seed": kept.seed}

        for kept in self.pool.fingerprints.values():
            more = {"lighthouse": kept.lighthouse, "threshold": kept.feature.threshold, "uses": kept.uses}
            emit("ferret-fingerprint", described(kept) | more)
        for number, trip in enumerate(self.pool.trips, 1):
            held = self.pool.fingerprints.get(trip.fingerprint) if trip else None
            emit(
                "ferret", {"number": number} | (described(held) if held else {"feature": None, "seed": None})
            )
