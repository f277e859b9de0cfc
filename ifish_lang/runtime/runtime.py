"""Holds a fish's store, and keeps the rules in force equal to what its specs say."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from ..core.errors import did_you_mean
from ..core.ledger import Ledger
from ..core.values import Json
from ..engine.record.events import Events
from ..lang.compile.program import Program, Seeds
from ..lang.spec.fingerprint import fingerprint
from ..lang.spec.model import Source, Spec
from ..net.schemes import Schemes
from ..store.db.database import Database
from ..store.queries.findings import SEED_RULE, Findings
from ..store.queries.lookups import Surroundings
from ..store.queries.reports import USER_RULE
from ..store.store import Store
from ..store.tables.catalog import Catalog
from . import seeding
from .environment import World
from .loader import Build, Loader
from .opinions import opinion_rule


class Runtime:
    def __init__(self, db: Database, loader: Loader, events: Events) -> None:
        self.db = db
        self.loader, self.events = loader, events
        self.store, self.catalog = Store(self.db), Catalog(self.db)
        self.around = Surroundings(Findings(self.db), self.store.responses, self.store.catch_up)
        self.ledger = Ledger(self.store, self.around, events)
        self.world = World(self.store, self.around, self.ledger, self.trial)
        self.build: Build | None = None
        self.on_change: Callable[[], None] = lambda: None

    @property
    def program(self) -> Program:
        if self.build is None:
            self.change()
        assert self.build is not None
        return self.build.program

    def change(
        self,
        add: Sequence[Source | Spec] = (),
        drop: Collection[str] = (),
        variables: Mapping[str, Json] | None = None,
        seeds: Seeds = (),
        disable: Collection[str] = (),
        edits: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Everything is checked before anything is written. Gives what the user should be warned of."""
        named_files = seeding.files_named(seeds)
        overrides = self.db.meta("vars", {}) | dict(variables or {})
        stored = [
            spec._replace(source=(edits or {}).get(spec.name, spec.source)) for spec in self.catalog.specs()
        ]
        build = self.loader.build(stored, overrides, add, drop, {*self.db.meta("disabled", []), *disable})
        program = build.program
        self.world.vars, before = program.vars, self.world.vars  # a type's `normalize` may read them
        try:
            seeding.insist_on_one_valid(seeds, program.types.types)
        finally:
            self.world.vars = before
        if build is not self.build:
            self._install(build)
        warnings = [str(problem) for problem in program.warnings] if add or edits else []
        warnings += filter(None, map(program.var_advice, variables or ()))
        return warnings + (self._sow(seeds, named_files) if seeds else [])

    def trial(self, add: Sequence[Source] = (), drop: Collection[str] = ()) -> Build:
        """What a change would give, without making it."""
        return self.loader.build(
            self.catalog.specs(), self.db.meta("vars", {}), add, drop, self.db.meta("disabled", [])
        )

    def _install(self, build: Build) -> None:
        program, types = build.program, build.program.types
        self.ledger.settle()
        self.store.flush()
        old_types, seeded = self.catalog.types(), self.db.meta("seeded", {})
        self.build, self.world.vars = build, program.vars
        self.catalog.save_specs(build.specs)
        self.catalog.save_type_definitions(types.definitions)
        self.db.set_meta("vars", build.overrides)
        self.db.set_meta("disabled", build.disabled)
        self.store.facts.types = self.ledger.graph.types = self.around.findings.types = types.types
        for type_name in self.store.facts.changes:
            if list(old_types.key(type_name)) != list(types.types.key(type_name)):
                self.store.facts.reindex(type_name, types.types.key(type_name))
        if (marks := seeding.type_marks(program, seeded)) != seeded:
            self.db.set_meta("seeded", marks)
            self.db.set_meta("seed edition", self.db.meta("seed edition", 0) + 1)
            self.db.set_meta("origins", sorted(seeding.origins_of(self.catalog.seeds(), types.types)))
        self.events.replace_spec_listeners(program.extensions.listeners)
        self.enrol()
        dormant = {name: {"state": "dormant"} for name in build.dormant}
        self.store.describe_rules(
            dormant | program.about | {name: {"state": "active"} for name in (SEED_RULE, USER_RULE)}
        )
        seeding.sow_outdated(self.ledger)

    def enrol(self) -> None:
        program = self.program
        origins = {*self.db.meta("origins", []), *seeding.origins_of(program.seeds, program.types.types)}
        named_files = self.db.meta("files", {})
        self.world.seed_origins, self.world.named_files = frozenset(origins), frozenset(named_files)
        self.world.media, self.world.classifier = program.extensions.media, program.extensions.classifier
        self.world.schemes = Schemes(program.extensions.schemes, sorted(set(named_files.values())))
        for definition in program.definitions.values():
            if definition.templates.words & {"seed-origins", "seed_origins"}:
                definition.rule.outlook = fingerprint([sorted(origins), named_files])
        seed_rule = seeding.seed_rule(self.catalog, self.db.meta("seed edition", 0))
        rules = [seed_rule, opinion_rule(self), *program.rules.values()]
        self.ledger.book.replace(rules, program.types.types)
        self.on_change()

    def _sow(self, seeds: Seeds, named_files: dict[str, str]) -> list[str]:
        program = self.program
        self.catalog.add_seeds(seeds)
        kinds = sorted({kind for kind, _ in seeds})
        self.db.set_meta("seeded", self.db.meta("seeded", {}) | seeding.type_marks(program, kinds))
        origins = seeding.origins_of(seeds, program.types.types)
        if not origins <= (known := set(self.db.meta("origins", []))) or named_files:
            self.db.set_meta("origins", sorted(known | origins))
            self.db.set_meta("files", self.db.meta("files", {}) | named_files)
            self.enrol()
        warnings = seeding.sow_more(self.ledger, seeds)
        taken = {kind for rule in program.rules.values() for kind in rule.inputs or ()}
        for type_name in kinds:
            in_code = any(
                type_name in definition.templates.words for definition in program.definitions.values()
            )
            if taken and not in_code and not self.ledger.book.taking(type_name):
                hint = did_you_mean(type_name, taken) or f"they take: {', '.join(sorted(taken))}"
                warnings.append(f"no rule takes a seed of type '{type_name}'; {hint}")
        return warnings

    def commit(self) -> None:
        self.ledger.commit()
