"""Holds what a search may still try, so that a plain miss does not make it follow all its links again."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping

from ...core.tracing import Place
from ...core.work import Pair


class Choices:
    def __init__(
        self, untried: Iterable[Pair], places: Mapping[Pair, Place], ways: int, missed: set[str]
    ) -> None:
        self.places = places
        self.ways = ways  # The search knows of so many applications of services.
        self.missed = missed  # These services have had no answer.
        self._alike: dict[object, deque[Pair]] = {}
        for pair in untried:
            self._alike.setdefault(self._prospects(pair), deque()).append(pair)

    def __len__(self) -> int:
        return sum(map(len, self._alike.values()))

    def _prospects(self, pair: Pair) -> object:
        return pair[1], self.places[pair][1:]

    def candidates(self) -> list[Pair]:
        """Of the inputs that have the same prospects, the one that was found first stands for all."""
        return [pairs[0] for pairs in self._alike.values() if pairs]

    def take(self, candidate: Pair) -> None:
        self._alike[self._prospects(candidate)].popleft()
