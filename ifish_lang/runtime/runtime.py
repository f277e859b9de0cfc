"""Holds a fish's store, and keeps the rules in force equal to what its specs say."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from ..core.context import HANDLERS, RECORDS, SEEDS, VAR
from ..core.errors import SpecError, UsageError
from ..core.goals import ROOT_TYPE
from ..core.loop import Loop
from ..core.plugins import provided
from ..core.values import Json
from ..engine.execute.executor import InlineExecutor, LocalExecutor
from ..engine.execute.timeouts import Timeouts
from ..engine.record.events import Events
from ..engine.record.recorder import Recorder
from ..engine.schedule.scheduler import Scheduler
from ..lang.compile.program import Program, Seeds
from ..lang.spec.fingerprint import fingerprint
from ..lang.spec.model import Source, Spec
from ..net.schemes import Schemes
from ..store.db.database import Database
from ..store.queries.reports import OWN_RULES
from ..store.store import Store
from . import origins, rulings, seeding
from .environment import Environment
from .feed import ChangeFeed
from .hooks import HookContext, RunHook
from .linking import SeedLinker
from .listeners import Listeners
from .loader import Build, Loader
from .opinions import opinion_rule
from .wants import Wanting, Wants, require_ways

# Rules can feed each other for ever. Outside a run, what is left after so many rounds waits for one.
_MOST_CATCH_UP_ROUNDS = 100


class Runtime:
    def __init__(self, db: Database, loader: Loader, events: Events) -> None:
        self.db = db
        self.loader = loader
        self.events = events
        self.store = Store(db)
        self.timeouts = Timeouts()
        self.catalog = self.store.catalog
        self.environment = Environment(self.store, self.timeouts, self._try_install)
        self.scheduler = Scheduler(self.store, events.notice)
        self.recorder = Recorder(self.store, events)
        self.loop = Loop(self.scheduler, LocalExecutor(self.environment, self.timeouts), self.recorder)
        self.wants = Wants(self.store, self.scheduler, self.recorder)
        self.listeners = Listeners(events, self.environment, self.catalog)
        self.feed = ChangeFeed(self.store, self.environment)
        self.hooks: list[RunHook] = [
            make(self._context_of(name)) for name, make in provided("run_hooks").items()
        ]
        self.loop.hooks.append(self.listeners)
        self.build: Build | None = None  # It is None until the specs are first needed.
        self.trusted_origins: frozenset[str] = frozenset()  # The user's own seeds name these.
        self.on_change: Callable[[], None] = lambda: None  # A run sets this, to follow the program.

    def _context_of(self, hook: str) -> HookContext:
        return HookContext(
            name=self.db.name.removesuffix(".fish"),
            outbox=self.store.outbox,
            now=self.store.now,
            notice=self.events.notice,
            commit=self.commit,
            call=partial(self.timeouts.limit, None),
            subscribe=partial(self.feed.subscribe, hook),
        )

    @contextlib.contextmanager
    def at_work(self) -> Iterator[None]:
        """Arms the timeouts and the listeners. It must surround all use, since any change may run the user's code."""
        self.events.call = self.listeners.call
        try:
            with self.listeners.context.activated(), self.timeouts.ticking():
                yield
        finally:
            self.events.call = self.events.call_directly
            self.events.uncommitted.clear()

    @property
    def program(self) -> Program:
        """Returns the program in force. If there is none yet, the stored one is put in force."""
        if self.build is None:
            self.change()
        assert self.build is not None
        return self.build.program

    @property
    def dormant_rules(self) -> list[str]:
        """Returns the names of the rules that cannot run, since only an earlier process had their functions."""
        return self.build.dormant if self.build else []

    def change(
        self,
        add: Sequence[Source | Spec] = (),
        drop: Collection[str] = (),
        variables: Mapping[str, Json] | None = None,
        seeds: Seeds = (),
        disable: Collection[str] = (),
        edits: Mapping[str, str] | None = None,
        lists: Sequence[Json] = (),
        prune: bool = False,
        wanting: Wanting | None = None,
        is_sample: bool = False,
        by_agent: bool = False,
    ) -> list[str]:
        """Changes the specs, vars and seeds, and returns warnings. All is checked before anything is written.

        `add` and `drop` are specs, and `edits` has new texts for stored ones. `disable` names single rules.
        `lists` are seeds from files, each with its type, name, columns and rows. With `prune`, the seeds that their
        files no longer have are removed. `wanting` is for the seeds, or for all of the fish if none are given.
        With `is_sample`, the lists have only their first rows. Seeds `by_agent` open no file or private address.
        """
        self._carry_over()
        all_seeds = seeding.AllSeeds(seeds, lists)
        named_files = {} if by_agent else origins.files_named(all_seeds)
        overrides = self.catalog["vars"] | dict(variables or {})
        edits = edits or {}
        stored = [spec._replace(source=edits.get(spec.name, spec.source)) for spec in self.catalog.specs()]
        build = self.loader.build(stored, overrides, add, drop, {*self.catalog["disabled"], *disable})
        program = build.program
        self._check_seeds(all_seeds, program, by_agent)
        if wanting:
            require_ways(program, wanting, self._types_given(program, all_seeds, wanting))
        if build is not self.build:
            self._install(build)
        warnings = [str(problem) for problem in program.warnings] if add or edits else []
        warnings += filter(None, map(program.var_advice, variables or ()))
        if seeds:
            self.store.seeds.add(list(seeds), by_agent)
        if is_sample:  # A list that the fish has whole stays whole.
            lists = [each for each in lists if not self.store.seeds.has_first_rows(each[0], each[1], each[3])]
        removed, notices = seeding.save_lists(self.store, program.types.types, lists, prune)
        if removed:
            self.catalog["seed edition"] += 1
            self.register()
            self.loop.settle()
        warnings += notices
        if all_seeds:
            warnings += self._add_seeds(all_seeds, named_files, wanting, by_agent)
        elif wanting:
            self.wants.give_to_all(wanting)
        self.wants.catch_up()
        seeded_types = all_seeds.kinds()
        if add:
            seeded_types |= {kind for kind, _ in program.seeds}
        warnings += seeding.untaken(program, seeded_types)
        if all_seeds or prune:  # A duplicate or a refused seed changes the counts, but no fact.
            self.recount_records()
        return warnings

    def _types_given(self, program: Program, seeds: seeding.AllSeeds, wanting: Wanting) -> set[str]:
        """Returns the types of the seeds that the wants are for."""
        if seeds:
            return seeds.kinds()
        stored = () if wanting.is_question else self.catalog["seeded"]
        return {ROOT_TYPE, *stored, *(kind for kind, _ in program.seeds)}

    def _check_seeds(self, seeds: Seeds, program: Program, by_agent: bool) -> None:
        """Checks the seeds under a program that is not yet in force, whose vars a type's `normalize` may read."""
        before = self.environment.vars
        self.environment.vars = program.vars
        try:
            if by_agent:
                origins.require_harmless(seeds, program, self.catalog["files"])
            seeding.require_one_valid(seeds, program.types.types)
        finally:
            self.environment.vars = before

    def recount_records(self) -> None:
        """Has the rules that count the records of entities run again, after the seeds have changed."""
        for kind in self.program.types.types.keys:
            self.recorder.invalidate(f"{RECORDS} {kind}")
        self.loop.settle()

    def _carry_over(self) -> None:
        """Notes the stored program after a migration, so that a change in the same command counts as one."""
        if self.build or not self.store.rules.awaits_carry_over():
            return
        with contextlib.suppress(SpecError, UsageError):  # The change may be what mends it.
            program = self.trial().program
            self.store.rules.carry_over(program.rules.values())
            self.catalog["made of"] = _made_of(program)

    def trial(self, add: Sequence[Source] = (), drop: Collection[str] = ()) -> Build:
        """Returns the build that a change would give, without making the change."""
        return self.loader.build(
            self.catalog.specs(), self.catalog["vars"], add, drop, self.catalog["disabled"]
        )

    def _try_install(self, source: Source, names: Collection[str]) -> None:
        """Raises an error if a spec that a rule installs, which defines these names, would not load.

        It first tries without the other installed specs. Otherwise the time would grow with the square of their number.
        """
        assert self.build
        program = self.program
        own = [spec for spec in self.build.specs if not spec.origin]
        if not any(name in program.rules or name in program.types.definitions for name in names):
            with contextlib.suppress(
                SpecError
            ):  # A copy is used, so that the loader keeps what it has parsed.
                copy.copy(self.loader).build(own, self.build.overrides, [source], (), self.build.disabled)
                return
        self.trial([source])

    def _install(self, build: Build) -> None:
        """Stores a build, and puts it in force."""
        program = build.program
        types = program.types.types
        catalog = self.catalog
        self.loop.settle()
        self.store.flush()
        made_of = _made_of(program)
        for hook in self.hooks:
            hook.on_edit(program)
        self.feed.adopt(is_edit=made_of != catalog["made of"])
        self.feed.definitions = program.definitions
        catalog["made of"] = made_of
        self.build = build
        self.environment.vars = program.vars
        catalog.save_specs(build.specs)
        catalog.save_type_definitions(program.types.definitions)
        catalog["vars"] = build.overrides
        catalog["disabled"] = build.disabled
        self.store.facts.types = types
        self.environment.types = types
        self.environment.reader.findings.types = types
        marks = seeding.type_marks(program, catalog["seeded"])
        if marks != catalog["seeded"]:  # The type of a seed has been edited, so the seed rule must run again.
            catalog["seeded"] = marks
            catalog["seed edition"] += 1
            origins.renew_origins(self.store, types)
        self.events.replace_spec_listeners(program.extensions.listeners)
        self.register()
        dormant = {name: {"state": "dormant"} for name in build.dormant}
        own = {name: {"state": "active"} for name in OWN_RULES}
        self.store.rules.describe(dormant | program.about | own)
        self.loop.settle()  # A fish that is not running then shows its seeds too.

    def register(self) -> None:
        """Puts the program's rules in force, with the settings that they may read."""
        program = self.program
        environment = self.environment
        files = self.catalog["files"]
        types = program.types.types
        extensions = program.extensions
        self.loop.settle()
        in_specs = origins.origins_of(program.seeds, types)
        self.trusted_origins = frozenset({*self.catalog["origins"], *in_specs})
        seed_origins = sorted({*self.trusted_origins, *self.catalog["agent origins"]})
        asked_origins = sorted(set(self.catalog["asked origins"]) - in_specs)
        environment.asked_origins = frozenset(asked_origins)
        environment.seed_origins = frozenset(seed_origins)
        environment.named_files = frozenset(files)
        environment.media = extensions.media
        environment.settings = extensions.settings
        environment.schemes = Schemes(extensions.schemes, sorted(set(files.values())))
        types.normal_forms.clear()  # Each `normalize` must run again, so that the vars it reads are noted.
        settings = {f"{VAR} {name}": fingerprint(value) for name, value in program.vars.items()}
        settings |= {
            VAR: fingerprint(program.vars),
            SEEDS: fingerprint([seed_origins, files, *asked_origins]),
        }
        settings |= {HANDLERS: extensions.version} | extensions.setting_versions
        rules = [seeding.seed_rule(self.store), opinion_rule(self.catalog, types), *program.rules.values()]
        rules += [rulings.asking_rule()] if types.judges else []
        for job in self.scheduler.register(rules, types, settings):
            self.loop.executor.cancel(job)
        self.recorder.register(rules, self.scheduler.index.states, types)
        self.wants.register()
        self.on_change()

    def _add_seeds(
        self, seeds: seeding.AllSeeds, named_files: dict[str, str], wanting: Wanting | None, by_agent: bool
    ) -> list[str]:
        """Makes facts of new seeds, allows the places that they name, and returns warnings."""
        program = self.program
        catalog = self.catalog
        catalog["seeded"] |= seeding.type_marks(program, sorted(seeds.kinds()))
        find = origins.web_origins_of if by_agent else origins.origins_of
        entry = "agent origins" if by_agent else "origins"
        named = find(seeds, program.types.types)
        known = set(catalog[entry])
        was_asked = set(catalog["asked origins"])
        if wanting and wanting.is_question:
            seeded = {*catalog["origins"], *catalog["agent origins"]}
            asked = was_asked | (origins.origins_of_urls(seeds, program.types.types) - seeded)
        else:
            asked = was_asked - named
        if named - known or named_files or asked != was_asked:
            catalog[entry] = sorted(known | named)
            catalog["asked origins"] = sorted(asked)
            catalog["files"] |= named_files
            self.register()
        linker = SeedLinker(
            self.store, self.environment, self.scheduler, self.recorder, self.loop, self.wants
        )
        return linker.link(seeds, wanting) + origins.unknown_schemes(seeds, self.program, named)

    def catch_up(self) -> bool:
        """Runs the rules with `at-once` in a fish that is not running, and returns whether they had work."""
        if not any(rule.at_once for rule in self.program.rules.values()):
            return False
        self.scheduler.review_at_once_rules()
        self.commit()  # The user's change is then safe, whatever becomes of the rules.
        self.loop.executor = InlineExecutor(self.environment, self.timeouts)
        rounds = 0
        while rounds < _MOST_CATCH_UP_ROUNDS and self.scheduler.observers.queue_at_once_rules():
            self.loop.settle()
            rounds += 1
        return rounds > 0

    def commit(self) -> None:
        self.loop.commit()
        self.recorder.commit()  # This commits what the hooks have written after the first commit.


def _made_of(program: Program) -> str:
    """Returns the digest by which an edit is known."""
    return fingerprint(
        [
            {name: rule.version for name, rule in program.rules.items()},
            program.types.definitions,
            program.vars,
        ]
    )
