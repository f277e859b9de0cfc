"""Follows the links from a seed, to see what has come of a want so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol

from .goals import ROOT_TYPE, Planner, Trail
from .infochunk import DEPTH, ROOT
from .plan import Key
from .work import Pair


class TypedLink(NamedTuple):
    source: int
    rule: int
    target: int
    type: str  # This is the type of the target.
    distance_step: int
    copies: int


class Paths(Protocol):
    """Reads the standing links between live facts."""

    def links_from(self, sources: Collection[int]) -> list[TypedLink]: ...
    def links_from_root(self, types: Collection[str]) -> list[TypedLink]: ...
    def links_into(self, targets: Collection[int]) -> list[tuple[int, int, int]]: ...
    def types(self) -> Collection[str]: ...
    def entities(self, facts: Collection[int]) -> list[list[tuple[int, str]]]:
        """Returns the id and type of all records of each entity that has several, and one of these among them."""


class Place(NamedTuple):
    """Stands for a fact, as one path has reached it."""

    fact: int
    type: str
    trail: Trail


@dataclass
class Trace(Generic[Key]):
    answers: dict[int, int] = field(default_factory=dict)  # Each fact came so many times.
    needed: dict[tuple[int, Key], Place] = field(default_factory=dict)  # They are by fact and rule.
    places: dict[int, list[Place]] = field(default_factory=dict)  # Each fact was reached in these ways.
    # Each fact was reached through these applications. Those of another record of its entity count too.
    sources: dict[int, list[Pair]] = field(default_factory=lambda: defaultdict(list))

    def reach(self, place: Place) -> bool:
        """Notes the place, and tells whether it is new."""
        known = self.places.setdefault(place.fact, [])
        if place in known:
            return False
        known.append(place)
        return True

    def answering(self) -> set[Pair]:
        """Returns the applications that lie on a path to an answer."""
        found: set[Pair] = set()
        waiting = list(self.answers)
        while waiting:
            new = set(self.sources[waiting.pop()]) - found
            found |= new
            waiting += [fact for fact, _ in new]
        return found

    def depends_on(self, is_one_enough: bool) -> set[tuple[int, Key]]:
        """Returns the applications that matter. Where one answer is enough, it ends the other ways."""
        if is_one_enough and self.answers:
            return self.needed.keys() & self.answering()
        return set(self.needed)


def seed_place(planner: Planner[Key], fact: int, type_name: str, wanted: str) -> Place:
    return Place(fact, type_name, planner.start(type_name, wanted))


def links_of_seeds(paths: Paths, planner: Planner[Key], wanted: str) -> list[TypedLink]:
    """Returns the links from the root to each fact for which a rule is needed."""
    return paths.links_from_root([name for name in paths.types() if name and planner.leads(name, wanted)])


def trace(paths: Paths, planner: Planner[Key], starts: Sequence[Place], wanted: str) -> Trace[Key]:
    """Returns the answers that follow from the starts, and the applications that are needed on the way."""
    found = Trace[Key]()
    extend(found, paths, planner, starts, wanted)
    return found


def extend(
    found: Trace[Key], paths: Paths, planner: Planner[Key], starts: Sequence[Place], wanted: str
) -> list[tuple[int, Key]]:
    """Follows the links from the starts to all that the trace lacks, and returns the applications that it has met."""
    keyed = planner.graph.types.keys
    met = []
    for place in starts:
        found.reach(place)
    wave = list(starts)
    while wave:
        places = defaultdict[int, list[Place]](list)
        for place in wave:
            rules = planner.needed(place.type, place.trail, wanted)
            for rule in rules:
                found.needed.setdefault((place.fact, rule), place)
                met.append((place.fact, rule))
            if rules and place.fact != ROOT:
                places[place.fact].append(place)
        records = [fact for fact, own in places.items() if own[0].type in keyed]
        onward = list(_other_records(paths, found, places, records))
        for link in paths.links_from(places):
            for place in places[link.source]:
                if trail := place.trail.to(link.type, link.distance_step == DEPTH):
                    onward.append(Place(link.target, link.type, trail))
                    found.sources[link.target].append((link.source, link.rule))
                    if planner.is_answer(link.type, wanted):
                        found.answers[link.target] = max(link.copies, found.answers.get(link.target, 1))
        wave = [place for place in onward if found.reach(place)]
    return met


def trace_question(
    paths: Paths, planner: Planner[Key], start: Place, wanted: str, seed_rule: int
) -> Trace[Key]:
    """Traces a given value. The root stands for none, and leads to all that the specs find by themselves."""
    if start.fact != ROOT:
        return trace(paths, planner, [start], wanted)
    kinds = [name for name in paths.types() if name and planner.is_answer(name, wanted)]
    answers = [link for link in paths.links_from_root(kinds) if link.rule != seed_rule]
    links = [link for link in links_of_seeds(paths, planner, wanted) if link.rule != seed_rule]
    starts = [seed_place(planner, link.target, link.type, wanted) for link in links]
    found = trace(paths, planner, [start, *starts], wanted)
    found.answers.update((link.target, link.copies) for link in answers)
    return found


def trace_joins(paths: Paths, planner: Planner[Key], rules: Collection[Key]) -> dict[str, Trace[Key]]:
    """Traces each type that the rules join from all seeds, and in turn those that are joined on the way."""
    traces: dict[str, Trace[Key]] = {}
    waiting = [name for rule in rules for name in planner.joined(rule)]
    while waiting:
        wanted = waiting.pop()
        if wanted not in traces:
            links = links_of_seeds(paths, planner, wanted)
            starts = [seed_place(planner, link.target, link.type, wanted) for link in links]
            traces[wanted] = trace(paths, planner, [Place(ROOT, ROOT_TYPE, Trail()), *starts], wanted)
            waiting += [name for _, rule in traces[wanted].needed for name in planner.joined(rule)]
    return traces


def _other_records(
    paths: Paths, found: Trace[Key], places: dict[int, list[Place]], records: Sequence[int]
) -> Iterator[Place]:
    """Yields the records that are one entity with these, since what follows from one is about them all."""
    for members in paths.entities(records) if records else ():
        reached = [place for fact, _ in members for place in places.get(fact, ())]
        sources = list({pair for place in reached for pair in found.sources[place.fact]})
        for fact, type_name in members:
            found.sources[fact] = list({*sources, *found.sources[fact]})
            yield from (Place(fact, type_name, trail) for trail in {place.trail for place in reached})
