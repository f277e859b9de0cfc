"""Finds what each seed of a list has led to. What follows from a large entity is worked out once for all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ...core.infochunk import Fact
from .derivations import Derivations, Walk
from .findings import Findings

LARGE_ENTITY = 20  # It has at least so many records.
_REMEMBERED = 1000
_MANY_FACTS = 500  # After so many of one type, it pays to look whether anything follows from that type.
UNFINISHED = {"waiting", "beyond-depth", "not-needed"}


class Nearest(NamedTuple):
    """Holds the nearest rows of one type."""

    links: int  # So many links lead to them.
    facts: list[Fact]
    counts: dict[int, int]  # For each fact that came several times, it says how often.


class Reach(NamedTuple):
    found: dict[str, Nearest]
    reasons: dict[str, set[str]]  # For each type that was not found, these say why.


class Reaches:
    def __init__(self, findings: Findings, seed_type: str, wanted: Sequence[str]) -> None:
        self._findings = findings
        self._seed_type = seed_type
        self._wanted = wanted
        self._derivations = Derivations(findings, wanted)
        self._is_large = lru_cache(_REMEMBERED)(self._has_many_records)
        self._of_entity = lru_cache(_REMEMBERED)(self._follow_entity)
        self._can_have_failed = cache(self._derivations.can_have_failed)
        self._nearby = self._derivations.nearby
        self._steps = 1  # The longest way from a seed to a finding has had so many links.
        self._visits = Counter[str]()
        # A way back to the seed itself must not count, so such a walk cannot be shared.
        types = findings.types
        self._may_share = seed_type in types.keys or {*wanted}.isdisjoint(types.lineage(seed_type))

    def read_ahead(self, seeds: Sequence[Fact]) -> None:
        """Makes `of_seed` quicker for these seeds."""
        self._nearby.read_ahead(seeds, self._steps)

    def of_seed(self, seed: Fact) -> Reach:
        entered: dict[int, int] = {}  # For the leader of each large entity, so many links lead to it.

        def without_large_entities(facts: list[Fact], links: int) -> list[Fact]:
            large = [row for row in self._nearby.memberships(facts) if self._is_large(row.leader)]
            if not large:
                return facts
            for row in large:
                entered.setdefault(row.leader, links)
            skipped = {row.fact for row in large}
            return [fact for fact in facts if fact.id not in skipped]

        walk = self._derivations.walk(seed, without_large_entities if self._may_share else None)
        self._count_visits(walk)
        self._steps = max([self._steps, *walk.links.values()])
        if not entered:
            return self._reach(walk)
        parts = [(0, self._reach(walk)), *((links, self._of_entity(n)) for n, links in entered.items())]
        found = {kind: nearest for kind in self._wanted if (nearest := _nearest_of(parts, kind))}
        missing = [kind for kind in self._wanted if kind not in found]
        reasons = {kind: {reason for _, part in parts for reason in part.reasons[kind]} for kind in missing}
        return Reach(found, reasons)

    def rows_of(self, facts: Sequence[Fact]) -> dict[int, Fact]:
        """Returns the chunk of each row that the facts are in, with its best fact. The best row is first."""
        merged = {row.fact: row.chunk for row in self._nearby.memberships(facts)}
        rows: dict[int, Fact] = {}
        for fact in sorted(facts, key=lambda fact: (-fact.interest, fact.id)):
            rows.setdefault(merged.get(fact.id, fact.chunk), fact)
        return rows

    def _has_many_records(self, leader: int) -> bool:
        sql = f"SELECT 1 FROM entity WHERE leader = ? LIMIT 1 OFFSET {LARGE_ENTITY - 1}"
        return self._findings.db.one(sql, (leader,)) is not None

    def _follow_entity(self, leader: int) -> Reach:
        start = self._findings.by_id([leader])[leader]
        reach = self._reach(self._derivations.follow(start, self._seed_type, {}))
        for nearest in reach.found.values():
            nearest.facts[:] = self.rows_of(nearest.facts).values()
        return reach

    def _reach(self, walk: Walk) -> Reach:
        found = {
            kind: Nearest(walk.links[kind], list(facts), walk.counts) for kind, facts in walk.found.items()
        }
        return Reach(found, {kind: self._reasons(walk, kind) for kind in self._wanted if kind not in found})

    def _reasons(self, walk: Walk, kind: str) -> set[str]:
        """Returns why the walk has not reached a type. It stops once no further reason could be graver."""
        reasons = set()
        for cause in self._derivations.causes(walk, kind):
            reasons.add(cause.reason)
            if cause.reason == "failed" or (cause.reason in UNFINISHED and not self._can_have_failed(kind)):
                break
        return reasons

    def _count_visits(self, walk: Walk) -> None:
        for fact in walk.visited:
            self._visits[fact.type] += 1
            if self._visits[fact.type] == _MANY_FACTS:
                self._derivations.pass_over_if_dead_end(fact.type)


def _nearest_of(parts: Sequence[tuple[int, Reach]], kind: str) -> Nearest | None:
    """Unites the nearest of what the parts have found. Each part comes with the number of links before it."""
    found = [
        (before + part.found[kind].links, part.found[kind]) for before, part in parts if kind in part.found
    ]
    if not found:
        return None
    fewest = min(links for links, _ in found)
    facts = {}
    counts: dict[int, int] = {}
    for nearest in (nearest for links, nearest in found if links == fewest):
        for fact in nearest.facts:
            facts[fact.id] = fact
            counts[fact.id] = max(counts.get(fact.id, 1), nearest.counts.get(fact.id, 1))
    return Nearest(fewest, list(facts.values()), counts)
