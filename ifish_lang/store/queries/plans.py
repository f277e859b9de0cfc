"""Estimates the requests and the cost of a want, from what the fish has stored and has seen of each service."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from ...core.goals import ROOT_TYPE, Planner, Step, Trail, Want
from ...core.infochunk import ROOT
from ...core.plan import EVERY_TYPE, RuleTypes, TypeGraph
from ...core.rule import Rule
from ...core.shares import Shares, outcomes_of, price_of_answer, turn_after
from ...core.tracing import Place, Trace, links_of_seeds, seed_place, trace, trace_joins
from ...core.types import Types
from ...core.values import Json, digest
from ...core.work import SLEEPING, VOID
from ..tables.applications import Applications
from ..tables.tasks import Tasks
from ..tables.wants import Searches, Wants
from . import reports
from .findings import Findings
from .routes import paths_of, seed_rule_id

_NOT_STORED = -1  # This stands for the id of a seed or a rule that the fish does not have yet.
EVERYTHING = (Want(EVERY_TYPE),)
Way = tuple[Step[str], ...]


class PlannedWay(TypedDict):
    types: list[
        str
    ]  # They go from the given type to the wanted one. A way without an input has no given type.
    rules: list[str]
    for_join: bool


class PlannedService(TypedDict):
    rule: str
    requests: int
    cost: float
    share: float | None  # It has answered this share of its inputs in this fish, if it has had any.


class Plan(TypedDict):
    ways: list[PlannedWay]
    services: list[PlannedService]
    requests: int
    cost: float
    open_ended: list[
        str
    ]  # What these services find leads back to them, as in a crawl, so there may be many more.


class _Start(NamedTuple):
    """Stands for an application that has still to run, whatever its fact."""

    rule: str
    type: str
    trail: Trail


class Forecast:
    """Plans with rules that need not be loaded yet. With `refresh`, nothing counts as stored.

    `declined` has the type and digest of a seed with each rule whose `when` is false for it.
    """

    def __init__(
        self,
        findings: Findings,
        rules: Mapping[str, Rule],
        types: Types,
        refresh: bool,
        declined: Collection[tuple[str, bytes, str]],
    ) -> None:
        self._declining = defaultdict[tuple[str, bytes], list[str]](list)
        for kind, hashed, name in declined:
            self._declining[kind, hashed].append(name)
        self._declined: set[tuple[int, str]] = set()  # They are by fact and rule.
        self._findings = findings
        self._rules = rules
        self._refresh = refresh
        stored = {rule["rule"]: (number, rule) for number, rule in reports.rules(findings.db).items()}
        self._ids = {name: number for name, (number, rule) in stored.items() if rule.get("state") == "active"}
        self._seed_rule = seed_rule_id(findings.db)
        self._tallies = {
            name: stored[name][1]["tally"] if name in stored else Counter[str]() for name in rules
        }
        described = {name: RuleTypes.of(rule, self._tallies[name]) for name, rule in rules.items()}
        self._planner = Planner(TypeGraph(described, types))
        self._paths = paths_of(findings)
        self._applications = Applications(findings.db)
        self._behind = {rule for (rule,) in findings.db.all("SELECT id FROM rule WHERE scanned < scan_end")}
        self._ways: dict[tuple[str, Way], bool] = {}  # It says of each whether it is only for a join.
        self._seeds: dict[tuple[int, str], Collection[Want]] = {}  # They are by fact and type.
        self._counted: set[tuple[int, str]] = set()
        self._unrestricted: set[str] = set()  # These rules get inputs from seeds that want everything.
        self._inputs = defaultdict[str, float](float)  # Each rule is expected to get so many.

    def add_seeds(self, seeds: Iterable[tuple[str, Json]], wants: Collection[Want] | None) -> None:
        """Takes seeds in their normal form. With None, each has the wants that the fish has stored for it."""
        for kind, hashed in dict.fromkeys((kind, digest(value)) for kind, value in seeds):
            fact = self._id_of(kind, hashed) or _NOT_STORED - len(self._seeds)
            self._seeds[fact, kind] = self._stored_wants(fact) if wants is None else wants
            self._declined.update((fact, name) for name in self._declining.get((kind, hashed), ()))

    def add_specs(self, seeds: Iterable[tuple[str, Json]], wants: Collection[Want] | None) -> None:
        """Takes the specs' own seeds, their rules without an input, and what those have found."""
        wants = self._stored_wants(ROOT) if wants is None else wants
        self._seeds[ROOT, ROOT_TYPE] = wants
        self.add_seeds(seeds, wants)
        for link in links_of_seeds(self._paths, self._planner, EVERY_TYPE):
            if link.rule != self._seed_rule:
                self._seeds.setdefault((link.target, link.type), wants)

    def _stored_wants(self, fact: int) -> Collection[Want]:
        stored = Wants(self._findings.db).of(fact)
        return stored.wants if stored and stored.restricts else EVERYTHING

    def plan(self) -> Plan:
        for want in sorted({want for wants in self._seeds.values() for want in wants}):
            seeds = (seed for seed, wants in self._seeds.items() if want in wants)
            self._add(want, [seed_place(self._planner, *seed, want.type) for seed in seeds])
        used = {step.rule for _, way in self._ways for step in way}
        for joined, found in trace_joins(self._paths, self._planner, used).items():
            new = [seed_place(self._planner, fact, kind, joined) for fact, kind in self._seeds if fact < ROOT]
            roots = [place for place in found.needed.values() if not found.sources.get(place.fact)]
            self._add(Want(joined), [*dict.fromkeys(roots), *new], for_join=True)
        services = [self._service(name) for name in self._inputs if self._rules[name].service]
        return Plan(
            ways=[
                PlannedWay(
                    types=[name for name in (start, *(step.gives for step in way)) if name],
                    rules=[step.rule for step in way],
                    for_join=for_join,
                )
                for (start, way), for_join in self._ways.items()
            ],
            services=services,
            requests=sum(service["requests"] for service in services),
            cost=round(sum(service["cost"] for service in services), 6),
            open_ended=[service["rule"] for service in services if self._is_open_ended(service["rule"])],
        )

    def _is_open_ended(self, name: str) -> bool:
        """Tells whether the service is fed by its own findings. A want goes round no such cycle."""
        graph = self._planner.graph
        is_cycle = any(graph.takes(name, kind) for kind in graph.types_following(name))
        return is_cycle and name in self._unrestricted

    def _id_of(self, type_name: str, hashed: bytes) -> int | None:
        facts = self._findings.facts("c.digest = ? AND f.type = ? AND +f.retired IS NULL", hashed, type_name)
        return facts[0].id if facts else None

    def _add(self, want: Want, places: Sequence[Place], for_join: bool = False) -> None:
        shares = Shares(
            Searches(self._findings.db).shares(want.type), lambda r: outcomes_of(self._tallies[r])
        )
        facts = defaultdict[tuple[str, Trail], list[int]](list)
        for place in places:
            facts[place.type, place.trail].append(place.fact)
        for (kind, trail), alike in facts.items():
            ways = [
                way
                for way in self._planner.ways(kind, trail, want.type)
                if self._is_shown(way, want)
                and any((fact, way[0].rule) not in self._declined for fact in alike)
            ]
            if want.first:
                ways.sort(key=lambda way: self._price(way, shares, len(places)))
            for way in ways:
                self._ways.setdefault((kind, way), for_join)
        groups = Counter(
            self._starts(trace(self._paths, self._planner, [place], want.type), want) for place in places
        )
        for starts, count in groups.items():
            if want.first and all(start.type != ROOT_TYPE for start in starts):
                self._expect_first(starts, want.type, count, shares, len(places))
            else:
                self._expect_all(starts, want.type, count)

    def _is_shown(self, way: Way, want: Want) -> bool:
        return want.type != EVERY_TYPE or self._rules[way[-1].rule].service

    def _starts(self, found: Trace[str], want: Want) -> tuple[_Start, ...]:
        """Returns the applications that have still to run, but for those that an earlier seed has counted."""
        pairs = [pair for pair in found.needed if pair not in self._counted and pair not in self._declined]
        if want.first and found.answers:
            answering = found.answering()
            pairs = [(fact, rule) for fact, rule in pairs if (fact, self._ids.get(rule)) in answering]
        pairs = [pair for pair in pairs if self._is_to_do(*pair)]
        self._counted.update(pairs)
        return tuple(_Start(pair[1], *found.needed[pair][1:]) for pair in pairs)

    def _is_to_do(self, fact: int, name: str) -> bool:
        rule = self._ids.get(name, _NOT_STORED)
        if fact <= _NOT_STORED or rule == _NOT_STORED:
            return True
        row = self._applications.get(fact, rule)
        if row and row.version != VOID and self._refresh:
            return self._rules[name].service
        for task in Tasks(self._findings.db).of_facts([fact]):
            if task.rule == rule:
                return task.state != SLEEPING or task.attempts > 0 or task.due <= time.time()
        return row is None and (rule in self._behind or self._rules[name].on_demand)

    def _ways_from(self, start: _Start, wanted: str) -> list[Way]:
        return [
            way for way in self._planner.ways(start.type, start.trail, wanted) if way[0].rule == start.rule
        ]

    def _expect_all(self, starts: Sequence[_Start], wanted: str, count: int) -> None:
        for start, times in Counter(starts).items():
            ways = self._ways_from(start, wanted)
            if self._refresh and self._ids.get(start.rule) and self._tallies[start.rule]["runs"]:
                ways = [way[:1] for way in ways]  # What follows from it is stored, and is counted by itself.
            for before, rule in dict.fromkeys(
                (way[:n], way[n].rule) for way in ways for n in range(len(way))
            ):
                if wanted == EVERY_TYPE:
                    self._unrestricted.add(rule)
                self._inputs[rule] += count * times * math.prod(self._yield_of(step.rule) for step in before)

    def _yield_of(self, name: str) -> float:
        """Returns how many values the rule is expected to give for one input."""
        tally = self._tallies[name]
        if not tally["runs"]:
            return 1.0
        return (tally["new"] + tally["confirmed"]) / tally["runs"] / len(self._rules[name].outputs or [None])

    def _steps(self, way: Way, shares: Shares, turn: str) -> list[tuple[Rule, float]]:
        rules = (self._rules[step.rule] for step in way)
        return [(rule, shares.expected(rule.name, turn)) for rule in rules if rule.service]

    def _price(self, way: Way, shares: Shares, sharing: int, turn: str = "") -> float:
        steps = self._steps(way, shares, turn)
        return price_of_answer([(rule.cost / min(rule.batch, sharing), share) for rule, share in steps])

    def _expect_first(
        self, starts: Sequence[_Start], wanted: str, count: int, shares: Shares, sharing: int
    ) -> None:
        ways = [way for start in starts for way in self._ways_from(start, wanted)]
        unanswered = float(count)
        asked: set[str] = set()
        while ways:
            turn = turn_after(asked)
            way = min(ways, key=lambda way: self._price(way, shares, sharing, turn))
            ways.remove(way)
            reaching = unanswered
            for rule, share in self._steps(way, shares, turn):
                if rule.name not in asked:
                    self._inputs[rule.name] += reaching
                asked.add(rule.name)
                reaching *= share
            unanswered -= reaching

    def _service(self, name: str) -> PlannedService:
        rule = self._rules[name]
        tally = self._tallies[name]
        pages = max(1.0, tally["requests"] / tally["runs"]) if tally["runs"] else 1.0
        requests = math.ceil(round(self._inputs[name] * pages / rule.batch, 1))
        return PlannedService(
            rule=name, requests=requests, cost=round(requests * rule.cost, 6), share=reports.share_of(tally)
        )
