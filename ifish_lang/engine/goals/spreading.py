"""Passes needs along the links, from a seed to each fact that lies on a way to what it wants."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from ...core.goals import RESTRICTED, Need, Planner, Purpose
from ...core.infochunk import DEPTH, ROOT, UNREACHED, Fact
from ...core.storage import NeedStore, Store
from ...core.tracing import links_of_seeds
from ...core.work import Changes


class NeedsInMemory:
    """Holds needs that last for one run."""

    def __init__(self) -> None:
        self._needs: dict[int, set[Need]] = defaultdict(set)

    def of(self, fact: int) -> Collection[Need]:
        return self._needs.get(fact, ())

    def add(self, fact: int, need: Need) -> bool:
        is_new = need not in self._needs[fact]
        self._needs[fact].add(need)
        return is_new


class Spreading:
    """Calls `on_need` whenever a fact gains a need."""

    def __init__(
        self,
        store: Store,
        needs: NeedStore,
        planner: Planner[int],
        seed_rule: int,
        on_need: Callable[[Fact, Need], None],
    ) -> None:
        self._store = store
        self.needs = needs
        self._planner = planner
        self._seed_rule = seed_rule  # This rule links the seeds that the user has given.
        self._on_need = on_need
        self._records: set[int] = set()  # These may have become one entity with others.

    def rules_for(self, fact: Fact, need: Need) -> list[int]:
        return [] if need == RESTRICTED else self._planner.needed(fact.type, need.trail, need.type)

    def start(self, fact: Fact, wanted: str, purpose: Purpose) -> None:
        """Spreads the want of a seed."""
        self._spread([(fact, self._at_seed(fact, wanted, purpose))])

    def _at_seed(self, fact: Fact, wanted: str, purpose: Purpose) -> Need:
        seed = fact.id if purpose == Purpose.FIRST else ROOT
        return Need(wanted, purpose, seed, self._planner.start(fact.type, wanted))

    def update(self, changes: Changes) -> None:
        """Spreads needs along the new links, and through entities once those are up to date."""
        facts = self._store.facts
        keyed = self._planner.graph.types.keys
        for source, rule, target, step in changes.links:
            fact = facts.get(target)
            if fact.type in keyed:
                self._records.add(target)
            if needs := self.needs.of(source):
                self._spread(list(self._passed_on(needs, source, rule, fact, step)))
        if not changes.unsettled:
            self.share_in_entities()

    def share_in_entities(self) -> None:
        """Gives each record the needs of the others in its entity, since any of them may stand for it."""
        while records := self._records:
            self._records = set()
            for members in self._store.paths.entities(records):
                needs = {need for fact, _ in members for need in self.needs.of(fact)}
                self._spread([(self._store.facts.get(fact), need) for fact, _ in members for need in needs])

    def _passed_on(
        self, needs: Iterable[Need], source: int, rule: int | None, target: Fact, step: int
    ) -> Iterator[tuple[Fact, Need]]:
        for need in needs:
            if need == RESTRICTED:
                continue
            if source != ROOT:
                if trail := need.trail.to(target.type, step == DEPTH):
                    yield target, need._replace(trail=trail)
            elif (
                rule != self._seed_rule or need.purpose == Purpose.JOIN
            ):  # The user's seeds have their own wants.
                yield target, self._at_seed(target, need.type, need.purpose)

    def _spread(self, waiting: list[tuple[Fact, Need]]) -> None:
        facts = self._store.facts
        planner = self._planner
        while waiting:
            fact, need = waiting.pop()
            rules = self.rules_for(fact, need)
            if not ((rules or fact.id == ROOT) and need != RESTRICTED and self.needs.add(fact.id, need)):
                continue
            self._on_need(fact, need)
            if fact.type in planner.graph.types.keys:
                self._records.add(fact.id)
            for name in {name for rule in rules for name in planner.joined(rule)}:
                waiting.append((facts.get(ROOT), Need(name, Purpose.JOIN)))
            if fact.id == ROOT:
                for link in reversed(links_of_seeds(self._store.paths, planner, need.type)):
                    waiting += self._passed_on([need], ROOT, link.rule, facts.get(link.target), 0)
            elif fact.distance != UNREACHED or fact.retired is not None:  # A new seed has no links yet.
                for out in self._store.links.out_of(fact.id):
                    waiting += self._passed_on(
                        [need], fact.id, None, facts.get(out.target), out.distance_step
                    )
