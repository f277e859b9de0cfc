"""Merges links into the graph, and keeps every fact's distance, support and liveness true.

A fact is live while a path of standing links leads to it from the root. Each fact remembers its
parent on the shortest one, so the loss of any other link costs nothing but support.
"""

from __future__ import annotations

import heapq
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence

from ...core.context import Emission
from ...core.infochunk import ROOT, UNREACHED, Fact, advance
from ...core.storage import LinkRow, OutLink, Store
from ...core.types import Types
from . import interest

NEW, RETURNED, CLOSER, REREAD = "new", "returned", "closer", "reread"
_BATCH = 500


class Graph:
    def __init__(
        self, store: Store, on_interest: Callable[[Fact], None], on_retired: Callable[[Fact], None]
    ) -> None:
        self._store, self._facts, self._links = store, store.facts, store.links
        self._on_interest, self._on_retired = on_interest, on_retired
        self._suspects = array("q")  # facts that have lost the link to their parent
        self.types = Types()
        self.stirred: dict[int, str] = {}  # facts that rules should look at, and why

    def link(
        self,
        source: Fact,
        rule: int,
        emissions: Sequence[Emission],
        boost: float,
        standing: dict[int, OutLink] | None,
        tally: Counter[str],
        replayed: bool = False,
    ) -> None:
        """If the caller knows the source's `standing` links, those that are asserted again are taken out of it.

        A link that is only `replayed` as it was has not been seen anew, and is not written.
        """
        intern, documents = self._facts.intern, self.types.documents
        found: dict[int, tuple[Fact, Emission]] = {}
        for emission in emissions:
            target = intern(emission[0], emission[1])
            found.setdefault(target.id, (target, emission))
        if standing is None:
            standing = self._links.standing(source.id, rule, found)
        inherited = interest.SEED if source.id == ROOT else source.interest * boost * interest.DECAY
        rows: list[LinkRow] = []
        new = 0
        for target, (_, _, note, stated, distance_step, evidence) in found.values():
            arc = standing.pop(target.id, None)
            old_stride = arc.distance_step if arc else None
            if not (replayed and note is None and arc == (target.id, distance_step, evidence, False)):
                rows.append((source.id, rule, target.id, distance_step, evidence, note))
            if old_stride is None and target is not source:
                target.support += 1
            elif old_stride != distance_step and target.parent == source.id:
                self._suspects.append(target.id)
            if target.distance == UNREACHED and target.retired is None:
                new += 1
                self.stirred[target.id] = NEW
            if (
                evidence
                and target is not source
                and (not target.evidence or (target.type in documents and evidence != target.evidence))
            ):
                target.evidence = evidence
                self._facts.touch(target)
                if target.type in documents and self.stirred.get(target.id) != NEW:
                    self.stirred[target.id] = REREAD
            if old_stride is not None:
                if stated is not None or target.tier == interest.STATED:
                    self._weigh(target, inherited, stated, again=True)
            elif stated is None and inherited <= target.base and target.support.bit_count() > 1:
                self._facts.touch(target)  # most links change nothing but the count
            else:
                self._weigh(target, inherited, stated, again=False)
            if (
                source.distance < target.distance
                and (distance := advance(source.distance, distance_step)) < target.distance
            ):
                self._approach([(distance, target.id, source.id)])
        self._links.assert_all(rows, self._store.now())
        tally["new"] += new
        tally["confirmed"] += len(found) - new

    def _weigh(self, fact: Fact, inherited: float, stated: float | None, again: bool) -> None:
        if again and fact.tier == interest.STATED and fact.support == 1:
            fact.tier, fact.base = interest.INHERITED, inherited  # its only source may change its mind
        if stated is not None and fact.tier <= interest.STATED:
            fact.base = max(fact.base, stated) if fact.tier == interest.STATED else stated
            fact.tier = interest.STATED
        elif fact.tier == interest.INHERITED and not again and inherited > fact.base:
            fact.base = inherited
        self._settle(fact)

    def rate(self, fact: Fact, value: float, tier: int) -> None:
        if tier >= fact.tier:
            fact.base, fact.tier = value, tier
            self._settle(fact)

    def unrate(self, fact: Fact) -> None:
        if fact.tier == interest.RATED and fact.retired is None:
            inherited = (
                interest.SEED
                if fact.parent == ROOT
                else self._facts.get(fact.parent).interest * interest.DECAY
            )
            fact.base, fact.tier = inherited, interest.INHERITED
            self._settle(fact)
            self.stirred.setdefault(fact.id, REREAD)  # another interest rule may have had a say

    def _settle(self, fact: Fact) -> None:
        self._facts.touch(fact)
        value = interest.effective(fact)
        if value != fact.interest:
            fact.interest = value
            self._facts.rerank(fact)
            if fact.distance != UNREACHED and self.stirred.get(fact.id) != NEW:
                self._on_interest(fact)

    def _approach(self, offers: list[tuple[int, int, int]], announce: bool = True) -> None:
        """Dijkstra's algorithm from (distance, fact, parent) offers; revives what it reaches."""
        heapq.heapify(offers)
        while offers:
            distance, fact_id, parent = heapq.heappop(offers)
            if not announce:  # in a sweep, nobody holds a fact
                self._store.make_room()
            fact = self._facts.get(fact_id)
            if distance >= fact.distance:
                continue
            returns = fact.retired is not None
            unlinked = fact.distance == UNREACHED and not returns and announce
            fact.distance, fact.parent = distance, parent
            self._facts.touch(fact)
            if unlinked:
                continue
            if returns:
                fact.retired = None
                self._facts.log_liveness(fact, self._store.now())
            if announce:
                self.stirred.setdefault(fact.id, RETURNED if returns else CLOSER)
            for arc in self._links.out_of(fact.id):
                target = self._facts.get(arc.target)
                if returns and target is not fact:
                    target.support += 1
                    self._settle(target)
                if advance(distance, arc.distance_step) < target.distance:
                    heapq.heappush(offers, (advance(distance, arc.distance_step), target.id, fact.id))

    def unlink(self, source: Fact, rule: int, targets: Iterable[int]) -> None:
        """Retires standing links. `sweep` draws the consequences."""
        targets = list(targets)
        if not targets:
            return
        self._links.retire(source.id, rule, targets, self._store.now())
        if source.retired is None:
            for target in map(self._facts.get, targets):
                if target is not source:
                    target.support -= 1
                    self._settle(target)
                    if target.parent == source.id:
                        self._suspects.append(target.id)

    def sweep(self) -> None:
        """Finds new paths for the facts that lost theirs, and retires those that have none.

        They may be millions, so only their ids are held.
        """
        if not self._suspects:
            return
        suspects, self._suspects = self._suspects, array("q")
        orphans = array("q")
        for facts in self._in_batches(suspects):
            self._orphan(facts, orphans)
        for facts in self._in_batches(orphans):  # which grows meanwhile
            self._orphan(
                (child for fact, child in self._arcs_from(facts) if child.parent == fact.id), orphans
            )
        offers = []
        for facts in self._in_batches(orphans):
            ways = self._links.into([fact.id for fact in facts if fact.support])
            offers += [
                (advance(distance, distance_step), target, source)
                for target, source, distance, distance_step in ways
            ]
        self._approach(offers, announce=False)
        for facts in self._in_batches(orphans):
            self._retire([fact for fact in facts if fact.distance == UNREACHED])

    def _in_batches(self, ids: Sequence[int]) -> Iterator[list[Fact]]:
        start = 0
        while batch := ids[start : start + _BATCH]:
            start += len(batch)
            self._store.make_room()
            self._facts.read_ahead(batch)
            yield list(map(self._facts.get, batch))

    def _arcs_from(self, facts: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
        arcs = self._links.out_of_all([fact.id for fact in facts])
        self._facts.read_ahead(arc.target for some in arcs.values() for arc in some)
        return ((fact, self._facts.get(arc.target)) for fact in facts for arc in arcs[fact.id])

    def _orphan(self, facts: Iterable[Fact], orphans: MutableSequence[int]) -> None:
        for fact in facts:
            if fact.distance != UNREACHED:
                fact.distance = UNREACHED
                self._facts.touch(fact)
                orphans.append(fact.id)

    def _retire(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            fact.retired = self._store.now()
            self._facts.log_liveness(fact, fact.retired)
            self.stirred.pop(fact.id, None)
        for fact, target in self._arcs_from(facts):
            if target is not fact:
                target.support -= 1
                self._settle(target)
        for fact in facts:
            self._on_retired(fact)
