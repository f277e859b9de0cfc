"""Keeps a running fish's corpus in memory. It is made anew from the stored profiles whenever it is missing."""

from __future__ import annotations

import base64
import contextlib
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from ....plugin.learn import Array, Style, best_first, terms_in
from ....plugin.rules import (
    Failure,
    Infochunk,
    chunks,
    find_chunk,
    memory,
    read_page_untracked,
    reject,
    set_interests,
    set_state,
    state,
    states,
    urls,
    var,
)
from ..models.corpus import Corpus
from ..models.profile import Profile, own_text
from .reading import PROFILE, style_from, style_mark, turn

MOST_RATED = 5000  # So much of the frontier is rated at one retraining.
_READ_AT_ONCE = 100
_MOST_HOPS = 45
_ON_THE_WAY = ("web/head", "web/fetch", "web/page")
T = TypeVar("T")
_creating = threading.Lock()


class Study:
    """Holds the corpus and its models. Rules on threads hold `lock` while they use it, but not while they train."""

    def __init__(self, style: Style) -> None:
        self.corpus = Corpus(style)
        self.lock = turn()
        self.profiles: list[Infochunk] = []  # It has the fact of each of the corpus's pages.
        self._models: dict[object, Any] = {}
        self._numbers: dict[int, int] = {}  # They are kept by the profile's chunk.
        self._landings: dict[str, str] = {}
        self._rated: set[int] = set()
        self._all_terms: dict[int, str] = {}

    def model(self, kind: Callable[[], T]) -> T:
        """Returns what a pack keeps in memory. It is made when it is first wanted."""
        model: T = self._models.get(kind) or self._models.setdefault(kind, kind())
        return model

    def number(self, profile: Infochunk) -> int | None:
        """Returns the page's place in the corpus, or None while it waits to be read again in another style."""
        with self.lock:
            if not self.profiles:
                self.catch_up()
            self._take_in([profile])
            return self._numbers.get(profile.id)

    def catch_up(self) -> None:
        """Takes in every live profile, and forgets the retired ones."""
        with self.lock:
            live = sorted(chunks(PROFILE), key=lambda profile: profile.id)
            self._take_in(live)
            self.corpus.page_at = {
                profile.data["url"]: self._numbers[profile.id]
                for profile in live
                if profile.id in self._numbers
            }

    def _take_in(self, profiles: Sequence[Infochunk]) -> None:
        mark = style_mark(self.corpus.style)
        missing = [profile for profile in profiles if profile.id not in self._numbers]
        for start in range(0, len(missing), _READ_AT_ONCE):
            batch = missing[start : start + _READ_AT_ONCE]
            stored = states(f"{PROFILE} {profile.data['url']}" for profile in batch)
            for profile, kept in zip(batch, stored, strict=True):
                if kept and kept[0] == mark:
                    meaning = np.frombuffer(base64.b64decode(kept[1]), "<f2").astype(np.float32)
                    self._numbers[profile.id] = self.corpus.add(Profile(*kept[2]), meaning)
                    self.profiles.append(profile)

    def terms_of(self, page: int) -> list[str]:
        """Returns all terms of a page from its stored response, since a profile keeps only the commonest."""
        if page not in self._all_terms:
            entry = self.corpus.pages[page]
            style = self.corpus.style
            text = ""
            with contextlib.suppress(Failure):  # Its body was not kept.
                for link in self.profiles[page].links_in[:1]:
                    for response in link.source.responses[:1] if link.source else ():
                        read = read_page_untracked(response)
                        text = own_text(response, read, style) if read else ""
            self._all_terms[page] = " ".join(set(terms_in(text, entry.language, style)))
        return self._all_terms[page].split()

    def page_of(self, url: str) -> int | None:
        """Returns the page that a URL leads to, through any redirects."""
        if url not in self.corpus.page_at and url not in self._landings and (landing := _landing(url)):
            self._landings[url] = landing
        return self.corpus.page_at.get(self._landings.get(url, url))

    def steer(
        self, addresses: Array, interests: Array, spared: Collection[str] = (), whole: bool = False
    ) -> None:
        """Rates the addresses that are still to be fetched, but for the `spared`.

        Of the `whole` frontier only the best are rated, and those that were the best before.
        """
        names = self.corpus.addresses.names
        fetched = self.corpus.page_at
        order = best_first(interests)
        waiting = [
            (address, interest)
            for address, interest in zip(addresses[order].tolist(), interests[order].tolist(), strict=True)
            if names[address] not in fetched and names[address] not in spared
        ]
        if whole:
            before = self._rated
            self._rated = set()
            waiting[MOST_RATED:] = [pair for pair in waiting[MOST_RATED:] if pair[0] in before]
        self._rated.update(address for address, _ in waiting[:MOST_RATED])
        set_interests("url", [(names[address], round(interest, 4)) for address, interest in waiting])


def current_study() -> Study:
    style = style_from(var)
    with _creating:
        study: Study | None = memory().get("study")
        if study is None or study.corpus.style != style:
            study = memory()["study"] = Study(style)
        return study


def _landing(url: str) -> str | None:
    chunk = find_chunk("url", url)
    for _ in range(_MOST_HOPS):
        if chunk is None or chunk.type == "page":
            break
        onward = [link.target for link in chunk.links_out if link.rule in _ON_THE_WAY]
        chunk = max(onward, key=lambda target: target.type == "response", default=None)
    return chunk.data["url"] if chunk and chunk.type == "page" else None


def report_dead_starts(study: Study, kind: str) -> None:
    """Reports once each URL of this type that gave no page, as after a 404. The study must have caught up."""
    reported = state(f"dead {kind}s", [])
    with study.lock:
        missing = [
            seed.data
            for seed in chunks(kind)
            if seed.data not in reported and study.page_of(seed.data) is None
        ]
    dead = [url for url in missing if _is_dead_end(url)]
    for url in dead:
        reject(kind, url, "it gave no page to learn from")
    if dead:
        set_state(f"dead {kind}s", reported + dead)


def _is_dead_end(url: str) -> bool:
    chunk = find_chunk("url", url)
    return bool(
        chunk and "web/fetch" in chunk.applied and all(link.target.type != "url" for link in chunk.links_out)
    )


def said_of_pages(*kinds: str) -> Iterator[tuple[str, str, Infochunk]]:
    """Yields the kind, URL and fact of each `like`, `dislike` or `visit` that is about a page, the oldest first."""
    said = [fact for kind in kinds for fact in chunks(kind) if isinstance(fact.data, dict)]
    for fact in sorted(said, key=lambda fact: fact.id):
        value = fact.data.get("value")
        url = value.get("url") if isinstance(value, dict) else value
        if isinstance(url, str) and (urls.is_web(url) or url.startswith("file:")):
            yield fact.type, url, fact
