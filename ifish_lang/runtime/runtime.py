"""Holds a fish's store, and keeps the rules in force equal to what its specs say."""

from __future__ import annotations

import contextlib
import copy
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from ..core.context import HANDLERS, RECORDS, SEEDS, VAR, RuleContext
from ..core.errors import SpecError, UsageError, did_you_mean
from ..core.infochunk import ROOT
from ..core.loop import Loop
from ..core.plan import TypeGraph
from ..core.plugins import provided
from ..core.rule import LOCAL
from ..core.values import Json, batches
from ..core.work import Job, Task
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
from ..store.queries.reports import USER_RULE
from ..store.store import Store
from ..store.tables.entities import SEED_RULE
from . import seeding
from .environment import Environment
from .feed import ChangeFeed
from .hooks import HookContext, RunHook
from .listeners import Listeners
from .loader import Build, Loader
from .opinions import opinion_rule

_ROUNDS_AT_REST = 100  # rules can feed each other for ever; the rest waits for a run


class Runtime:
    def __init__(self, db: Database, loader: Loader, events: Events) -> None:
        self.db, self.loader, self.events = db, loader, events
        self.store, self.timeouts = Store(db), Timeouts()
        self.catalog = self.store.catalog
        self.environment = Environment(self.store, self.timeouts, self._try_install)
        self.scheduler, self.recorder = Scheduler(self.store, events.notice), Recorder(self.store, events)
        self.loop = Loop(self.scheduler, LocalExecutor(self.environment, self.timeouts), self.recorder)
        self.listeners = Listeners(events, self.environment, self.catalog)
        self.feed = ChangeFeed(self.store, self.environment)
        self.hooks: list[RunHook] = [
            make(self._context_of(name)) for name, make in provided("run_hooks").items()
        ]
        self.loop.hooks.append(self.listeners)
        self.build: Build | None = None
        self.on_change: Callable[[], None] = lambda: None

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
        """Surrounds all use of it, since any change may run the user's code."""
        self.events.call = self.listeners.call
        try:
            with self.listeners.context.activated(), self.timeouts.ticking():
                yield
        finally:
            self.events.call = self.events.call_directly
            self.events.uncommitted.clear()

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
        lists: Sequence[Json] = (),
        prune: bool = False,
    ) -> list[str]:
        """Everything is checked before anything is written. Gives what the user should be warned of.

        `lists` are seeds from files, each with its type, name, columns and rows.
        """
        self._carry_over()
        every = seeding.AllSeeds(seeds, lists)
        named_files = seeding.files_named(every)
        overrides = self.catalog["vars"] | dict(variables or {})
        stored = [
            spec._replace(source=(edits or {}).get(spec.name, spec.source)) for spec in self.catalog.specs()
        ]
        build = self.loader.build(stored, overrides, add, drop, {*self.catalog["disabled"], *disable})
        program = build.program
        # A type's `normalize` may read the vars.
        self.environment.vars, before = program.vars, self.environment.vars
        try:
            seeding.require_one_valid(every, program.types.types)
        finally:
            self.environment.vars = before
        if build is not self.build:
            self._install(build)
        warnings = [str(problem) for problem in program.warnings] if add or edits else []
        warnings += filter(None, map(program.var_advice, variables or ()))
        if seeds:
            self.store.seeds.add(list(seeds))
        removed, notices = seeding.save_lists(self.store, program.types.types, lists, prune)
        if removed:
            self.catalog["seed edition"] += 1
            self.register()
            self.loop.settle()
        warnings += notices + (self._add_seeds(every, named_files) if every else [])
        warnings += self._untaken(
            sorted({kind for kind, _ in (program.seeds if add else ())} | every.kinds())
        )
        if every or prune:  # a duplicate or a refused seed changes the counts, but no fact
            for kind in program.types.types.keys:
                self.recorder.invalidate(f"{RECORDS} {kind}")
            self.loop.settle()
        return warnings

    def _carry_over(self) -> None:
        """Notes the stored program after a migration, so that a change in the same command counts as one."""
        if self.build or not self.store.rules.awaits_carry_over():
            return
        with contextlib.suppress(SpecError, UsageError):  # The change may be what mends it.
            program = self.trial().program
            self.store.rules.carry_over(program.rules.values())
            self.catalog["made of"] = _made_of(program)

    def trial(self, add: Sequence[Source] = (), drop: Collection[str] = ()) -> Build:
        """What a change would give, without making it."""
        return self.loader.build(
            self.catalog.specs(), self.catalog["vars"], add, drop, self.catalog["disabled"]
        )

    def _try_install(self, source: Source, names: Collection[str]) -> None:
        """Without the other installed specs where that will do, or a thousand would take the square of the time."""
        assert self.build
        program, own = self.program, [spec for spec in self.build.specs if not spec.origin]
        if not any(name in program.rules or name in program.types.definitions for name in names):
            with contextlib.suppress(SpecError):  # on a copy, so that the loader keeps what it has parsed
                copy.copy(self.loader).build(own, self.build.overrides, [source], (), self.build.disabled)
                return
        self.trial([source])

    def _install(self, build: Build) -> None:
        program, types, catalog = build.program, build.program.types.types, self.catalog
        self.loop.settle()
        self.store.flush()
        made_of = _made_of(program)
        for hook in self.hooks:
            hook.on_edit(program)
        self.feed.adopt(is_edit=made_of != catalog["made of"])
        self.feed.definitions = program.definitions
        catalog["made of"] = made_of
        self.build, self.environment.vars = build, program.vars
        catalog.save_specs(build.specs)
        catalog.save_type_definitions(program.types.definitions)
        catalog["vars"], catalog["disabled"] = build.overrides, build.disabled
        self.store.facts.types = self.environment.types = self.environment.reader.findings.types = types
        if (marks := seeding.type_marks(program, catalog["seeded"])) != catalog["seeded"]:
            catalog["seeded"], catalog["seed edition"] = marks, catalog["seed edition"] + 1
            catalog["origins"] = sorted(
                seeding.origins_of((seed[1:] for seed in self.store.seeds.after()), types)
            )
        self.events.replace_spec_listeners(program.extensions.listeners)
        self.register()
        dormant = {name: {"state": "dormant"} for name in build.dormant}
        own = {name: {"state": "active"} for name in (SEED_RULE, USER_RULE)}
        self.store.rules.describe(dormant | program.about | own)
        self.loop.settle()  # so that a resting fish shows its seeds too

    def register(self) -> None:
        """Puts the program's rules in force, with the settings that they may read."""
        program, environment, files = self.program, self.environment, self.catalog["files"]
        types, extensions = program.types.types, program.extensions
        self.loop.settle()
        origins = sorted({*self.catalog["origins"], *seeding.origins_of(program.seeds, types)})
        environment.seed_origins, environment.named_files = frozenset(origins), frozenset(files)
        environment.media = extensions.media
        environment.settings = extensions.settings
        environment.schemes = Schemes(extensions.schemes, sorted(set(files.values())))
        types.normal_forms.clear()  # a `normalize` that reads a var must do so for a rule
        settings = {f"{VAR} {name}": fingerprint(value) for name, value in program.vars.items()}
        settings |= {VAR: fingerprint(program.vars), SEEDS: fingerprint([origins, files])}
        settings |= {HANDLERS: extensions.version} | extensions.setting_versions
        rules = [seeding.seed_rule(self.store), opinion_rule(self.catalog, types), *program.rules.values()]
        for job in self.scheduler.register(rules, types, settings):
            self.loop.executor.cancel(job)
        self.recorder.register(rules, self.scheduler.index.states, types)
        self.on_change()

    def _add_seeds(self, seeds: seeding.AllSeeds, named_files: dict[str, str]) -> list[str]:
        program, catalog = self.program, self.catalog
        kinds = sorted(seeds.kinds())
        catalog["seeded"] |= seeding.type_marks(program, kinds)
        origins = seeding.origins_of(seeds, program.types.types)
        if not origins <= (known := set(catalog["origins"])) or named_files:
            catalog["origins"], catalog["files"] = sorted(known | origins), catalog["files"] | named_files
            self.register()
        return self._link_seeds(seeds) + seeding.unknown_schemes(seeds, self.program, origins)

    def _untaken(self, kinds: Iterable[str]) -> list[str]:
        """A warning for each of these types of seeds that no rule takes."""
        program, warnings = self.program, []
        taken = {kind for rule in program.rules.values() for kind in rule.inputs or ()}
        graph = TypeGraph.of(program.rules, program.types.types)
        for type_name in kinds:
            in_code = any(
                type_name in definition.templates.words for definition in program.definitions.values()
            )
            if taken and not in_code and not graph.rules_using(type_name):
                hint = did_you_mean(type_name, taken) or f"they take: {', '.join(sorted(taken))}"
                warnings.append(f"no rule takes a seed of type '{type_name}'; {hint}")
        return warnings

    def _link_seeds(self, seeds: seeding.AllSeeds) -> list[str]:
        """Without going over the old ones. Gives what to say of those that do not fit."""
        seed_rule, root = self.scheduler.index.named(SEED_RULE), self.store.facts.get(ROOT)
        rule = seed_rule.id
        self.environment.types.normal_forms.clear()
        job = Job(seed_rule, root, Task(ROOT, rule, LOCAL, 0), started=math.inf)
        context = RuleContext(job, self.environment, lambda *_: None)
        for batch in batches(seeds, seeding.BATCH):
            with context.activated():
                forms = seeding.emit_each(context, batch)
            self.store.seeds.set_forms([form for form in forms if form[1] != form[2] or form[3]])
            self.recorder.link(self.store.facts.get(ROOT), rule, context.result.emissions[ROOT])
            context.discard()
            self.loop.settle()
            self.scheduler.flush()
            self.store.make_room()
        # A seed that is given again may be the user's latest word on something, so observers should look.
        self.store.facts.changes.update(seeds.kinds())
        self.scheduler.note_reads(job, context.result)
        self.recorder.reject(rule, context.result.rejects)
        return [
            f"{count:,} of the seeds left out, such as '{example}': not a valid {type_name} ({reason})"
            for type_name, (count, example, reason) in context.result.rejects.items()
        ]

    def catch_up(self) -> bool:
        """Runs the rules with `at-once`, in a fish that rests. False if they had nothing to do."""
        if not any(rule.at_once for rule in self.program.rules.values()):
            return False
        self.commit()  # what the user has said is safe, whatever becomes of the rules
        self.loop.executor, rounds = InlineExecutor(self.environment, self.timeouts), 0
        while rounds < _ROUNDS_AT_REST and self.scheduler.observers.queue_at_once_rules():
            self.loop.settle()
            rounds += 1
        return rounds > 0

    def commit(self) -> None:
        self.loop.commit()
        self.recorder.commit()  # what the hooks have written since


def _made_of(program: Program) -> str:
    """Returns the digest by which an edit is known."""
    return fingerprint(
        [
            {name: rule.version for name, rule in program.rules.items()},
            program.types.definitions,
            program.vars,
        ]
    )
