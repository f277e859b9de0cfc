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
    def __init__(
        self, store: Store, entities: Entities, announce: Callable[[str, Collection[Fact]], None]
    ) -> None:
        self._entities = entities
        self._store = store
        self._facts = store.facts
        self._links = store.links
        self._announce = announce  # It gets the event `fact` or `retired`.
        self.cut_off = array("q")  # These facts have lost the link to their parent.
        self.types = Types()
        self.changes = Changes()
        self.reports_links = False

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
        targets: Sequence[Fact] | None = None,
    ) -> None:
        """Links the source to what it has emitted. Links that are asserted again are taken out of `standing`.

        A link that is only `replayed` as it was has not been seen anew, and is not written.
        Equal records of the `counted` types are counted, and None stands for all types.
        The `targets` are the facts of the emissions, if they have been looked up already.
        """
        targets = targets or self._facts.intern(emissions)
        found: dict[Fact, Emission] = {}
        new = {}
        known = []
        for number, fact in enumerate(targets):
            if fact not in found:  # The first of equal emissions counts.
                found[fact] = emissions[number]
                if fact.distance == UNREACHED and fact.retired is None:
                    new[fact] = emissions[number]
                else:
                    known.append(fact)
        if standing is None:
            standing = self._links.standing(source.id, rule, [fact.id for fact in known]) if known else {}
        counts = self._counts(emissions, targets, len(found), standing, counted, page)
        positions = page.place(found, standing) if page else {}
        if self.reports_links:
            self._report(source, rule, found, standing)
        inherited = interest.SEED if source.id == ROOT else source.interest * boost * interest.DECAY
        now = self._store.now()
        rows: list[LinkRow] = [
            (
                source.id,
                rule,
                fact.id,
                step,
                evidence,
                note,
                now,
                now,
                counts.get(fact, 1),
                positions.get(fact),
            )
            for fact, (_, _, note, _, step, evidence) in found.items()
        ]
        if replayed and standing:
            rows = [row for row in rows if not _is_as_before(row, standing.get(row[2]))]
        if new:
            self._reach(source, new, inherited)
        for fact in known:
            self._link_known(source, fact, found[fact], standing.pop(fact.id, None), inherited, now)
        self._links.assert_all(rows)
        tally["new"] += len(new)
        tally["confirmed"] += len(known)

    def _reach(self, source: Fact, new: Mapping[Fact, Emission], inherited: float) -> None:
        """Gives new facts their first link. Nothing depends on them yet, so there is nothing to pass on."""
        changed = self.changes.facts
        for fact, (_, _, _, stated, step, evidence) in new.items():
            fact.distance = advance(source.distance, step)
            fact.parent = source.id
            fact.support = 1
            fact.evidence = evidence
            fact.tier = INHERITED if stated is None else STATED
            fact.base = fact.interest = max(inherited, 0.0) if stated is None else stated
            changed[fact.id] = NEW
        self._facts.rerank_all(new)
        self._note_liveness(new)
        self._announce("fact", new)

    def _link_known(
        self,
        source: Fact,
        target: Fact,
        emission: Emission,
        link: OutLink | None,
        inherited: float,
        now: float,
    ) -> None:
        """Passes on what a link means for a fact that was there before. `link` is its earlier state, if it stood."""
        _, _, _, stated, step, evidence = emission
        if link is None and target is not source:
            target.support += 1
            if target.type in self._entities.watched:
                self._entities.touch(target)
        elif (link is None or link.distance_step != step) and target.parent == source.id:
            self.cut_off.append(target.id)
        takes_evidence = not target.evidence or target.type in self.types.documents
        if takes_evidence and evidence and evidence != target.evidence and target is not source:
            self._update_evidence(target, evidence, now)
        if link is not None:
            if stated is not None or target.tier == STATED:
                self._merge_interest(target, inherited, stated, again=True)
        elif stated is None and inherited <= target.base and target.support.bit_count() > 1:
            self._facts.touch(target)  # Most links change nothing but the count.
        else:
            self._merge_interest(target, inherited, stated, again=False)
        if (
            source.distance < target.distance
            and (distance := advance(source.distance, step)) < target.distance
        ):
            self._shorten_paths([(distance, target.id, source.id)])

    def _update_evidence(self, fact: Fact, evidence: int, now: float) -> None:
        """Gives the fact its first response. Only a document moves on to a later one."""
        is_document = fact.type in self.types.documents
        if fact.evidence and fact.type in self.types.keys:  # It is a page, and not its response.
            self._store.note_revision(now, fact.id, fact.evidence)
        fact.evidence = evidence
        self._facts.touch(fact)
        if is_document and self.changes.facts.get(fact.id) != NEW:
            self.changes.outdated.append((fact.id, None))

    def _report(
        self, source: Fact, rule: int, found: Mapping[Fact, Emission], standing: Collection[int]
    ) -> None:
        new = (
            (source.id, rule, fact.id, emission[4])
            for fact, emission in found.items()
            if fact.id not in standing
        )
        self.changes.links += new

    def _counts(
        self,
        emissions: Sequence[Emission],
        targets: Sequence[Fact],
        distinct: int,
        standing: Mapping[int, OutLink],
        counted: Collection[str] | None,
        page: Page | None,
    ) -> Mapping[Fact, int]:
        """Returns how often the application has selected each record of a type without a key, on all its pages."""
        if distinct == len(targets) and not (page and standing):
            return {}
        counts = Counter(
            fact
            for fact, emission in zip(targets, emissions, strict=True)
            if type(emission[1]) is dict
            and fact.type not in self.types.keys
            and (counted is None or fact.type in counted)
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
            fact.distance = distance
            fact.parent = parent
            self._touch(fact)
            if returns:
                fact.retired = None
                self._facts.log_liveness(fact, self._store.now())
                self._note_liveness([fact])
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
        self.changes.has_lost_links = True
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
        self._note_liveness(facts)
        self._announce("retired", facts)

    def _touch(self, fact: Fact) -> None:
        self._facts.touch(fact)
        if fact.type in self._entities.watched:
            self._entities.touch(fact)

    def _note_liveness(self, facts: Collection[Fact]) -> None:
        """Notes that the facts have come or gone, for their entities and for the rules that read their types."""
        if watched := self._entities.watched:
            for fact in facts:
                if fact.type in watched:
                    self._entities.note_liveness(fact, was_live=fact.retired is not None)
        if TYPES in self._store.reads.kinds:
            self.changes.keys.update(f"{TYPES} {fact.chunk}" for fact in facts)


def _is_as_before(row: LinkRow, link: OutLink | None) -> bool:
    _, _, _, step, evidence, note, _, _, count, _ = row
    return link is not None and note is None and link[1:5] == (step, evidence, False, count)
