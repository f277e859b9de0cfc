"""Defines facts, which the loop keeps, and infochunks, which rules see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .values import Json, brief, decode

# A fact's distance from the seeds packs (depth, look-ups, local steps) into one integer. It grows
# along every link, so the shortest paths form a tree even where links that add no depth form cycles.
STEP = 1
LOOKUP = 2**20
DEPTH = 2**40
UNREACHED = 2**62
ROOT = 0  # Seeds, and the findings of rules without an input, are linked from this fact.
# These tiers say who has set an interest. A higher one overrides a lower one.
INHERITED = 0  # It comes from the fact's source.
STATED = 1  # An output has stated it.
RATED = 2  # A rule has set it.
USER_RATED = 3  # The user has set it.


def advance(distance: int, distance_step: int) -> int:
    """Returns the distance after one more link. A step of a larger unit starts the smaller units anew."""
    if distance_step == STEP:
        return distance + 1
    return (distance // distance_step + 1) * distance_step + 1


@dataclass(slots=True, eq=False)
class Fact:
    """Stands for a chunk under one type."""

    id: int
    chunk: int
    type: str
    text: str
    distance: int = UNREACHED
    parent: int = ROOT  # This is the source of the link that gave the distance.
    base: float = 0.0  # This is its interest before its support is counted.
    tier: int = INHERITED  # It says who has set the base.
    interest: float = 0.0
    support: int = 0
    evidence: int | None = None  # It was read from this response. For a document, this is the latest one.
    retired: float | None = None

    @property
    def depth(self) -> int:
        return self.distance // DEPTH

    @property
    def steps(self) -> int:
        return max(0, self.distance % LOOKUP - 1)


class Link(NamedTuple):
    """Says that `rule` found `target` from `source`. A seed has no source."""

    source: Infochunk | None
    rule: str
    target: Infochunk
    first: float
    last: float
    note: Json


class ChunkReader(Protocol):
    """Looks up what an infochunk can find out about itself."""

    def types_of(self, fact: Fact) -> Sequence[str]: ...
    def links_into(self, fact: Fact) -> Sequence[Link]: ...
    def links_out_of(self, fact: Fact) -> Sequence[Link]: ...
    def applied_to(self, fact: Fact) -> dict[str, float]: ...
    def responses_of(self, fact: Fact) -> Sequence[Any]: ...


class Infochunk:
    """Holds a piece of information. One that a fish holds is seen under one of its types, `type`."""

    __slots__ = ("_fact", "_reader", "_types", "data")

    def __init__(self, data: Json, types: Sequence[str] = ()) -> None:
        self.data = data
        self._types = tuple(types)
        self._fact = Fact(ROOT, ROOT, self._types[0] if types else "", "null", distance=0)
        self._reader: ChunkReader | None = None

    @classmethod
    def _of(cls, fact: Fact, reader: ChunkReader) -> Infochunk:
        chunk = cls.__new__(cls)
        chunk.data = decode(fact.text)  # It is a copy, so a rule that changes it harms no other.
        chunk._fact = fact
        chunk._reader = reader
        return chunk

    @property
    def id(self) -> int:
        return self._fact.chunk

    @property
    def type(self) -> str:
        return self._fact.type

    @property
    def types(self) -> Sequence[str]:
        return self._reader.types_of(self._fact) if self._reader else self._types

    @property
    def interest(self) -> float:
        return self._fact.interest

    @property
    def depth(self) -> int:
        return self._fact.depth

    @property
    def lookups(self) -> int:
        """Returns how many requests that added no depth led here, since the last one that did."""
        return self._fact.distance % DEPTH // LOOKUP

    @property
    def links_in(self) -> Sequence[Link]:
        return self._reader.links_into(self._fact) if self._reader else ()

    @property
    def links_out(self) -> Sequence[Link]:
        return self._reader.links_out_of(self._fact) if self._reader else ()

    @property
    def applied(self) -> dict[str, float]:
        """Returns when each rule was last applied to the chunk."""
        return self._reader.applied_to(self._fact) if self._reader else {}

    @property
    def responses(self) -> Sequence[Any]:
        """Returns the stored responses that the chunk was read from, the latest first."""
        return self._reader.responses_of(self._fact) if self._reader else ()

    def __repr__(self) -> str:
        number = f"#{self.id} " if self._reader else ""
        return f"<{number}{self.type} {repr(brief(self.data, 70))[1:-1]}>"
