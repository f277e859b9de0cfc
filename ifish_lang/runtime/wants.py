"""Stores what the user wants for seeds, and keeps the scheduler's demand in line with that."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.errors import InvalidValue, UsageError, unknown_type
from ..core.goals import ROOT_TYPE, Planner, SeedWants, Want
from ..core.infochunk import ROOT, UNREACHED, Fact
from ..core.plan import RuleTypes, TypeGraph
from ..core.values import Json
from ..engine.record.recorder import Recorder
from ..engine.schedule.scheduler import Scheduler
from ..lang.compile.program import Program
from ..lang.spec.fingerprint import fingerprint
from ..store.store import Store
from ..store.tables.entities import SEED_RULE
from .seeding import SeedForm, normal_form

if TYPE_CHECKING:
    from ..engine.goals.goals import Goals, Question


@dataclass(frozen=True)
class Wanting:
    """Holds the wants that come with some seeds."""

    types: Sequence[str]
    first: bool = False
    is_question: bool = False  # It comes from `get`, so it adds to what the seeds had and takes nothing away.

    @property
    def wants(self) -> frozenset[Want]:
        return frozenset(Want(name, self.first) for name in self.types)


def require_ways(program: Program, wanting: Wanting, given: Collection[str]) -> None:
    """Raises an error if no rules lead from the given types to one of the wanted ones."""
    types = program.types.types
    graph = TypeGraph.of(program.rules, types)
    planner = Planner(graph)
    for wanted in wanting.types:
        if any(planner.leads(kind, wanted) or wanted in types.lineage(kind)[1:] for kind in given):
            continue
        known = graph.given_types() | {name for rule in graph.rules.values() for name in rule.reads}
        if not program.rules:
            raise UsageError("this fish has no rules yet; name a spec that has some")
        named = {*known, *program.types.definitions, ROOT_TYPE}
        if unknown := [name for name in (wanted, *given) if name not in named]:
            raise UsageError(f"no rule leads to {wanted}: {unknown_type(unknown[0], known)}")
        sources = sorted(name for name in known - {wanted} if planner.leads(name, wanted))
        advice = (
            f"it can be reached from: {', '.join(sources)}" if sources else "no rule gives it from a value"
        )
        if wanting.is_question and ROOT_TYPE in given:
            raise UsageError(f"no rule leads to {wanted} unless it is given a value; {advice}")
        starts = " or ".join(sorted(set(given) - {ROOT_TYPE})) or "the seeds"
        raise UsageError(f"no rule leads from {starts} to {wanted}; {advice}")


class Wants:
    def __init__(self, store: Store, scheduler: Scheduler, recorder: Recorder) -> None:
        self._store = store
        self._scheduler = scheduler
        self._recorder = recorder
        self._goals: Goals | None = None  # It is None while no seed has a want.
        self._plan = ""  # This is a digest of all that the needs depend on, but for the links and the wants.
        self._is_outdated = False
        self._is_running = False
        self._has_focus = False
        self.questions: list[Question] = []
        self._asked = 0  # So many of the questions have been passed on.

    def register(self) -> None:
        """Follows the rules that the scheduler has just put in force."""
        if self._goals or self._store.wants.exist():
            self._renew()

    def _renew(self) -> Goals:
        from ..engine.goals.goals import Goals

        index = self._scheduler.index
        described = {
            number: RuleTypes.of(rule, index.states[number].tally) for number, rule in index.rules.items()
        }
        lineages = [index.types.lineage(name) for rule in described.values() for name in rule.outputs or ()]
        edition = self._store.catalog["seed edition"]
        self._plan = fingerprint([repr(described), repr(lineages), repr(index.types.keys), edition])
        planner = Planner(TypeGraph(described, index.types))
        self._goals = Goals(self._store, self._scheduler, planner, index.named(SEED_RULE).id)
        self._scheduler.pending.demand = self._goals
        self._recorder.report_links()
        self._asked = 0
        if self._is_running:
            self._start(self._goals)
        return self._goals

    def give(self, forms: Sequence[SeedForm], wanting: Wanting | None) -> None:
        """Notes the wants of seeds that are about to be linked. A seed that comes without any loses those it had."""
        if not (wanting or self._goals):
            return
        valid = [(kind, normal, given) for kind, given, normal, problem in forms if not problem]
        seeds = list(zip(self._store.facts.intern(valid), (given for *_, given in valid), strict=True))
        if wanting is None:
            self._is_outdated |= self._store.wants.remove([fact.id for fact, _ in seeds]) > 0
            return
        for fact, given in seeds:
            self._give(fact, given, wanting)
            if wanting.is_question:
                self.questions += [(fact.id, want) for want in wanting.wants]

    def _give(self, fact: Fact, given: Json, wanting: Wanting) -> None:
        goals = self._goals or self._renew()
        before = self._store.wants.of(fact.id)
        has_no_want = before is None and self._is_seed(fact)
        if not wanting.is_question:
            wants = SeedWants(wanting.wants, restricts=True)
            self._is_outdated |= has_no_want or before not in (None, wants)
        elif before:
            wants = before._replace(wants=before.wants | wanting.wants)
        else:
            wants = SeedWants(wanting.wants, restricts=not has_no_want)
        if wants != before:
            self._store.wants.put(fact.id, given, wants)
            goals.add(fact, wants.wants)

    def _is_seed(self, fact: Fact) -> bool:
        if fact.id == ROOT or fact.distance == UNREACHED:
            return fact.id == ROOT
        return bool(self._store.links.standing(ROOT, self._scheduler.index.named(SEED_RULE).id, [fact.id]))

    def name_specs(self, wanting: Wanting | None) -> None:
        """Notes that a run names specs, and so gives again their own seeds and their rules without an input.

        A want for other seeds does not hold those back if an earlier run has set them going.
        """
        store = self._store
        if wanting is None:
            self._is_outdated |= bool(self._goals and store.wants.remove([ROOT]))
        elif store.wants.of(ROOT) or not store.catalog.has_run():
            self._give(store.facts.get(ROOT), None, wanting)
        self.catch_up()

    def give_to_all(self, wanting: Wanting) -> None:
        """Notes the same wants for every seed that the fish has. A question is only for those of the specs."""
        self._give(self._store.facts.get(ROOT), None, wanting)
        if wanting.is_question:
            self.questions += [(ROOT, want) for want in wanting.wants]
            return
        for _, kind, given in list(self._store.seeds.after()):
            if fact := self._fact_of(kind, given):
                self._give(fact, given, wanting)

    def _fact_of(self, kind: str, given: Json) -> Fact | None:
        with contextlib.suppress(InvalidValue):
            fact = self._store.facts.find(kind, normal_form(self._scheduler.index.types, kind, given))
            return fact if fact and self._is_seed(fact) else None
        return None

    def catch_up(self) -> None:
        """Brings the needs up to date, once a change of the specs or the seeds is complete."""
        catalog = self._store.catalog
        if not self._goals:
            return
        if self._is_outdated or catalog["needs"] != self._plan:
            self._rebuild()
        if self._is_running:
            self._goals.ask(self.questions[self._asked :])
            self._asked = len(self.questions)

    def keep_questions(self, questions: list[Question]) -> None:
        """Forgets all other questions, so that a run with a focus does no more for them."""
        self.questions = questions
        self._asked = len(questions)
        if self._has_focus:
            self._renew()
            self.catch_up()

    def _rebuild(self) -> None:
        store = self._store
        wants = dict(self._follow_seeds())
        goals = self._renew()
        goals.rebuild(list(wants.items()))
        store.catalog["needs"] = self._plan
        store.wants.forget_lost_links()
        self._is_outdated = False

    def _follow_seeds(self) -> Iterable[tuple[int, SeedWants]]:
        """Yields each seed with its wants. One that an edit has normalised anew takes them along."""
        store = self._store
        for number, given, wants in store.wants.all():
            fact = store.facts.get(number)
            if self._is_seed(fact):
                yield number, wants
                continue
            store.wants.remove([number])
            if successor := self._fact_of(fact.type, given):
                store.wants.put(successor.id, given, wants)
                yield successor.id, wants

    def start(self, has_focus: bool) -> None:
        """Begins a run. One with a focus does only what the questions of `get` need."""
        self._has_focus = has_focus
        if has_focus and not self._goals:
            self._renew()
        if self._goals and not has_focus and self._store.wants.has_lost_links():
            self._rebuild()
        self._is_running = True
        if self._goals:
            self._start(self._goals)
            self.catch_up()

    def _start(self, goals: Goals) -> None:
        if self._has_focus:
            goals.start_in_focus()
        else:
            goals.start()
