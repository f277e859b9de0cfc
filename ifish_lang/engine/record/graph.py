"""Merges links into the graph, and keeps every fact's distance, support and liveness true.

A fact is live while a path of standing links leads to it from the root. Each fact remembers its
parent on the shortest one, so the loss of any other link costs nothing but support.
"""

from __future__ import annotations

import heapq
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableSequence, Sequence

from ...core.context import TYPES
from ...core.infochunk import INHERITED, RATED, ROOT, STATED, UNREACHED, Fact, advance
from ...core.storage import LinkRow, OutLink, Store
from ...core.types import Types
from ...core.work import CLOSER, NEW, RETURNED, Changes, Emission
from . import interest
from .entities import Entities
from .pages import Page

_BATCH = 500


class Graph:
    def __init__(self, store: Store, entities: Entities, announce: Callable[[str, Fact], None]) -> None:
        self._entities = entities
        self._store = store
        self._facts = store.facts
        self._links = store.links
        self._announce = announce  # It gets the event `fact` or `retired`.
        self.cut_off = array("q")  # These facts have lost the link to their parent.
        self.types = Types()
        self.changes = Changes()

    def link(
        self,
        source: Fact,
        rule: int,
        emissions: Sequence[Emission],
        boost: float,
        standing: dict[int, OutLink] | None,
        tally: Counter[str],
        replayed: bool = False,
        counted: Collection[str] | None = (),
        page: Page | None = None,
    ) -> None:
        """Links the source to what it has emitted. Links that are asserted again are taken out of `standing`.

        A link that is only `replayed` as it was has not been seen anew, and is not written.
        Equal records of the `counted` types are counted, and None stands for all types.
        """
        intern = self._facts.intern
        documents = self.types.documents
        found: dict[Fact, Emission] = {}
        for emission in emissions:
            found.setdefault(intern(emission[0], emission[1]), emission)
        if standing is None:
            standing = self._links.standing(source.id, rule, [target.id for target in found])
        counts = self._counts(emissions, found, standing, counted, page)
        positions = page.place(found, standing) if page else {}
        inherited = interest.SEED if source.id == ROOT else source.interest * boost * interest.DECAY
        rows: list[LinkRow] = []
        new = 0
        changed = self.changes.facts
        now = self._store.now()
        touch = self._facts.touch
        watched = self._entities.watched
        for target, (_, _, note, stated, step, evidence) in found.items():
            link = standing.pop(target.id, None) if standing else None
            old_step = link.distance_step if link else None
            count = counts.get(target, 1) if counts else 1
            is_as_before = replayed and note is None and link and link[1:5] == (step, evidence, False, count)
            if not is_as_before:
                position = positions.get(target) if positions else None
                rows.append((source.id, rule, target.id, step, evidence, note, now, now, count, position))
            if old_step is None and target is not source:
                target.support += 1
                if target.type in watched:
                    self._entities.touched.add(target.id)
            elif old_step != step and target.parent == source.id:
                self.cut_off.append(target.id)
            if target.distance == UNREACHED and target.retired is None:
                new += 1
                changed[target.id] = NEW
                self._came_or_went(target, "fact")
            if (
                evidence
                and target is not source
                and (not target.evidence or (target.type in documents and evidence != target.evidence))
            ):
                if target.evidence and target.type in self.types.keys:  # It is a page, and not its response.
                    self._store.note_revision(now, target.id, target.evidence)
                target.evidence = evidence
                touch(target)
                if target.type in documents and changed.get(target.id) != NEW:
                    self.changes.outdated.append((target.id, None))
            if old_step is not None:
                if stated is not None or target.tier == STATED:
                    self._merge_interest(target, inherited, stated, again=True)
            elif stated is None and inherited <= target.base and target.support.bit_count() > 1:
                touch(target)  # Most links change nothing but the count.
            else:
                self._merge_interest(target, inherited, stated, again=False)
            if source.distance < target.distance:
                distance = advance(source.distance, step)
                if distance < target.distance:
                    self._shorten_paths([(distance, target.id, source.id)])
        self._links.assert_all(rows)
        tally["new"] += new
        tally["confirmed"] += len(found) - new

    def _counts(
        self,
        emissions: Sequence[Emission],
        found: Mapping[Fact, Emission],
        standing: Mapping[int, OutLink],
        counted: Collection[str] | None,
        page: Page | None,
    ) -> Counter[Fact] | None:
        """Returns how often the application has selected each record of a type without a key, on all its pages."""
        if len(found) == len(emissions) and not (page and standing):
            return None
        counts = Counter(
            self._facts.intern(kind, value)
            for kind, value, *_ in emissions
            if type(value) is dict and kind not in self.types.keys and (counted is None or kind in counted)
        )
        for fact in counts:
            if page and (link := standing.get(fact.id)) and page.follows(link):
                counts[fact] += link.copies
        return counts

    def _merge_interest(self, fact: Fact, inherited: float, stated: float | None, again: bool) -> None:
        """Takes the interest that a link brings into account. With `again`, the link was there before."""
        if again and fact.tier == STATED and fact.support == 1:
            fact.tier = INHERITED
            fact.base = inherited  # Its only source may state another interest than before.
        if stated is not None and fact.tier <= STATED:
            fact.base = max(fact.base, stated) if fact.tier == STATED else stated
            fact.tier = STATED
        elif fact.tier == INHERITED and not again and inherited > fact.base:
            fact.base = inherited
        self._update_interest(fact)

    def rate(self, fact: Fact, value: float, tier: int) -> None:
        if tier >= fact.tier:
            fact.base = value
            fact.tier = tier
            self._update_interest(fact)

    def unrate(self, fact: Fact, tier: int = RATED) -> None:
        if fact.tier == tier and fact.retired is None:
            if fact.parent == ROOT:
                inherited = interest.SEED
            else:
                inherited = self._facts.get(fact.parent).interest * interest.DECAY
            fact.base = inherited
            fact.tier = INHERITED
            self._update_interest(fact)
            self.changes.outdated.append((fact.id, None))  # Another interest rule may have rated it too.

    def _update_interest(self, fact: Fact) -> None:
        self._touch(fact)
        value = interest.effective(fact)
        if value != fact.interest:
            fact.interest = value
            self._facts.rerank(fact)
            if fact.distance != UNREACHED and self.changes.facts.get(fact.id) != NEW:
                self.changes.interests[fact.id] = value

    def _shorten_paths(self, paths: list[tuple[int, int, int]], announce: bool = True) -> None:
        """Spreads these (distance, fact, parent) paths by Dijkstra's algorithm, and revives what they reach."""
        heapq.heapify(paths)
        while paths:
            distance, fact_id, parent = heapq.heappop(paths)
            if not announce:  # No caller holds a fact then, so the cache may be emptied.
                self._store.make_room()
            fact = self._facts.get(fact_id)
            if distance >= fact.distance:
                continue
            returns = fact.retired is not None
            unlinked = fact.distance == UNREACHED and not returns and announce
            fact.distance = distance
            fact.parent = parent
            self._touch(fact)
            if unlinked:
                continue
            if returns:
                fact.retired = None
                self._facts.log_liveness(fact, self._store.now())
                self._came_or_went(fact, None)
            if announce:
                self.changes.facts.setdefault(fact.id, RETURNED if returns else CLOSER)
            for link in self._links.out_of(fact.id):
                target = self._facts.get(link.target)
                if returns and target is not fact:
                    target.support += 1
                    self._update_interest(target)
                if advance(distance, link.distance_step) < target.distance:
                    heapq.heappush(paths, (advance(distance, link.distance_step), target.id, fact.id))

    def unlink(self, source: Fact, rule: int, targets: Iterable[int]) -> None:
        """Retires standing links. The facts that this cuts off are left for `retire_unreachable`."""
        targets = list(targets)
        if not targets:
            return
        self._links.retire(source.id, rule, targets, self._store.now())
        if source.retired is None:
            for target in map(self._facts.get, targets):
                if target is not source:
                    target.support -= 1
                    self._update_interest(target)
                    if target.parent == source.id:
                        self.cut_off.append(target.id)

    def retire_unreachable(self) -> None:
        """Finds new paths for the facts that lost theirs, and retires those that have none.

        They may be millions, so only their ids are held.
        """
        if not self.cut_off:
            return
        cut_off = self.cut_off
        self.cut_off = array("q")
        unreached = array("q")
        for facts in self._in_batches(cut_off):
            self._mark_unreached(facts, unreached)
        for facts in self._in_batches(unreached):  # The list grows meanwhile.
            self._mark_unreached(
                (child for fact, child in self._links_from(facts) if child.parent == fact.id), unreached
            )
        paths = []
        for facts in self._in_batches(unreached):
            ways = self._links.into([fact.id for fact in facts if fact.support])
            paths += [(advance(distance, step), target, source) for target, source, distance, step in ways]
        self._shorten_paths(paths, announce=False)
        for facts in self._in_batches(unreached):
            self._retire([fact for fact in facts if fact.distance == UNREACHED])

    def _in_batches(self, ids: Sequence[int]) -> Iterator[list[Fact]]:
        start = 0
        while batch := ids[start : start + _BATCH]:
            start += len(batch)
            self._store.make_room()
            self._facts.read_ahead(batch)
            yield list(map(self._facts.get, batch))

    def _links_from(self, facts: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
        links = self._links.out_of_all([fact.id for fact in facts])
        self._facts.read_ahead(link.target for some in links.values() for link in some)
        return ((fact, self._facts.get(link.target)) for fact in facts for link in links[fact.id])

    def _mark_unreached(self, facts: Iterable[Fact], unreached: MutableSequence[int]) -> None:
        for fact in facts:
            if fact.distance != UNREACHED:
                fact.distance = UNREACHED
                self._facts.touch(fact)
                unreached.append(fact.id)

    def _retire(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            fact.retired = self._store.now()
            self._facts.log_liveness(fact, fact.retired)
            self.changes.facts.pop(fact.id, None)
        for fact, target in self._links_from(facts):
            if target is not fact:
                target.support -= 1
                self._update_interest(target)
        for fact in facts:
            self.changes.retired.setdefault(fact.type, array("q")).append(fact.id)
            self._came_or_went(fact, "retired")

    def _touch(self, fact: Fact) -> None:
        self._facts.touch(fact)
        if fact.type in self._entities.watched:
            self._entities.touched.add(fact.id)

    def _came_or_went(self, fact: Fact, event: str | None) -> None:
        if fact.type in self._entities.watched:
            self._entities.was_live.setdefault(fact.id, fact.retired is not None)
        if TYPES in self._store.reads.kinds:
            self.changes.keys.add(f"{TYPES} {fact.chunk}")
        if event:
            self._announce(event, fact)
