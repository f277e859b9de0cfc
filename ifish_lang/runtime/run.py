"""One run: the loop with its client, its hooks and its limits."""

from __future__ import annotations

import asyncio
import contextlib
import math
import signal
import threading
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import uvloop

from ..content import urls
from ..core.errors import UsageError
from ..core.interfaces import Hook
from ..core.limits import PATIENCE
from ..core.units import timestamp
from ..core.values import Json
from ..core.work import DOUBTED
from ..lang.spec.limits import FOR_ONE_RUN, READERS, flag_name, overridden
from ..net.client import Client
from ..net.guard import AddressGuard
from ..net.middleware.politeness import Hosts
from ..net.middleware.secrets import placeholder, variable_of
from ..store.queries import reports
from . import control
from .executors import ExecutorChoice, executor_for
from .inbox import InboxHook
from .progress import Progress, Summary
from .runtime import Runtime

_SHORTEST_ROUND = 2.0  # seconds


@dataclass(frozen=True)
class Options:
    limits: Mapping[str, object] = field(default_factory=dict)
    offline: bool = False
    refresh: bool = False
    full: bool = False  # in that refresh, mirrors read everything
    retry_failed: bool = False
    accept: bool | str = False  # or the name of one service
    stay: bool = False
    executor: ExecutorChoice | None = None


class Run(Hook):
    def __init__(self, runtime: Runtime, options: Options, started: float) -> None:
        self.runtime, self.scheduler, self._options, self._started = (
            runtime,
            runtime.scheduler,
            options,
            started,
        )
        catalog = runtime.catalog
        self._hosts = hosts = Hosts(self.scheduler.limits, options.offline, catalog["parked"])
        save_pins = partial(catalog.__setitem__, "pins")
        self._client = Client(
            runtime.store.responses, hosts, runtime.events.notice, catalog["pins"], save_pins
        )
        self.requests = InboxHook(runtime, started, options.stay, self.steer)
        self._progress = Progress(runtime, hosts, started, options.stay)
        self._budgets = 1  # resuming a run that has spent its requests grants as many again
        self._began, self._has_asked_again = math.inf, False
        self._activity_when_idle: object = None
        self._refresh_from = started
        self._round_began = started  # when it last told of changes
        self._accepted = (
            control.rule_named(runtime, options.accept) if isinstance(options.accept, str) else None
        )
        runtime.environment.accepts = options.accept
        self._executor = executor_for(runtime, options.executor) if options.executor else None

    def execute(self) -> Summary:
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner, self._stopping_on_signals():
            environment = self.runtime.environment
            environment.event_loop, environment.client = runner.get_loop(), self._client
            self.requests.wake = partial(runner.get_loop().call_soon_threadsafe, self.runtime.loop.wake)
            try:
                return runner.run(self._main())
            finally:
                self.requests.close()

    @contextlib.contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        def stop(number: int, _: object) -> None:
            if self.runtime.loop.stopped and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.runtime.loop.stopped, self._hosts.paused = "interrupted", True  # seen within one poll

        in_main = threading.current_thread() is threading.main_thread()
        before = {
            number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM) if in_main
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def _main(self) -> Summary:
        runtime, loop, options = self.runtime, self.runtime.loop, self._options
        number = runtime.catalog.start_run(self._started)
        loop.hooks += [self, self.requests, self._progress, *runtime.hooks]
        self.scheduler.agenda.gate = self._hosts
        async with self._using_executor(), contextlib.aclosing(self._client):
            self._began = time.time()
            self._remember_limits()
            runtime.on_change()
            self._note_start_of_changes(number)
            runtime.catalog["refresh ordered"] |= options.refresh
            runtime.catalog["full read ordered"] |= options.full
            self.scheduler.allow(math.inf)
            if not runtime.feed.is_quiet:
                self._ask_again()
            self._warn_at_start()
            await loop.run()
            if loop.stopped in ("done", "time"):  # else a page may be gone only until the next is read
                runtime.feed.collect()
            for hook in runtime.hooks:
                await hook.on_end(options.offline)
        self.scheduler.end()
        runtime.listeners.forget_mended()
        summary = self._progress.record(loop.stopped or "done")
        runtime.catalog["parked"] = self._hosts.parked()
        runtime.catalog.end_run(number, time.time(), asdict(summary))
        runtime.commit()
        return summary

    @contextlib.asynccontextmanager
    async def _using_executor(self) -> AsyncIterator[None]:
        """Gives the loop the executor that the user has chosen, if any, for the length of the run."""
        self.runtime.on_change = self._adopt
        if self._executor is None:
            yield
            return
        local = self.runtime.loop.executor
        self.runtime.loop.executor = self._executor
        async with self._executor.running():
            yield
        self.runtime.loop.executor = local

    def _remember_limits(self) -> None:
        given = {flag_name(name): value for name, value in self._options.limits.items()}
        lasting = {name: str(value) for name, value in given.items() if name not in FOR_ONE_RUN}
        self.runtime.catalog["limits"] |= lasting

    def _note_start_of_changes(self, run: int) -> None:
        """`changes` counts from the start of this run, unless it goes on with one that was cut short."""
        catalog = self.runtime.catalog
        if not (catalog["changes since"] and (catalog.was_killed(run - 1) or self._is_refreshing())):
            catalog["changes since"] = self._started

    def _is_refreshing(self) -> bool:
        rules, states = self.scheduler.index.rules.values(), self.scheduler.index.states
        services = [states[rule.id] for rule in rules if rule.service]
        if self.runtime.catalog["refresh ordered"] or self.runtime.store.applications.ended_with(DOUBTED):
            return True
        return any(
            (state.not_before and state.scanned < state.scan_end)
            or self.runtime.store.tasks.has_refreshes(state.id, time.time())
            for state in services
        )

    def _adopt(self) -> None:
        """Brings the scheduler and the client in line with the program."""
        runtime, hosts = self.runtime, self._hosts
        program, environment = runtime.program, runtime.environment
        given = runtime.catalog["limits"] | {
            flag_name(name): value for name, value in self._options.limits.items()
        }
        limits = overridden(program.limits, given)
        runtime.catalog["own vars"] = sorted(program.own_vars)
        runtime.catalog["own limits"] = sorted(READERS[name][0] for name in {*given, *program.own_limits})
        if limits.max_requests is not None:
            limits = replace(limits, max_requests=limits.max_requests * self._budgets)
        if limits.crawl_budget is not None:
            limits = replace(limits, crawl_budget=limits.crawl_budget * self._budgets)
        hosts.limits, hosts.deadline = (
            limits,
            math.inf if limits.duration is None else self._began + limits.duration,
        )
        guard = AddressGuard(runtime.catalog["allowed"], environment.seed_origins)
        self._client.configure(guard, environment.schemes, str(program.vars.get("contact") or ""))
        hosts.forget_rules()
        for definition in program.definitions.values():
            if endpoint := definition.request and urls.endpoint(definition.request.origin or ""):
                hosts.expect(definition.rule, endpoint)
        self.scheduler.set_limits(limits)
        if self._executor:
            self._executor.adopt()

    def _ask_again(self) -> None:
        """While the fish is quiet this waits, so that what a refresh brings is not taken for the work of an edit."""
        options, catalog, self._has_asked_again = self._options, self.runtime.catalog, True
        if catalog["refresh ordered"] and not options.offline:
            self._refresh()
        self.scheduler.refreshes.take_up(
            0.0 if options.offline else self._began, options.stay and not options.offline
        )
        if options.retry_failed:
            self.scheduler.retries.retry_failed()
        elif options.accept:
            self.scheduler.retries.accept_suspect(self._accepted)
        if not options.offline:
            self._retry_with_new_secrets()

    def _retry_with_new_secrets(self) -> None:
        """What has failed while its secret was not set deserves another try."""
        catalog, definitions = self.runtime.catalog, self.runtime.program.definitions.values()
        unset = {name for definition in definitions for name in definition.secrets if not placeholder(name)}
        given = set(catalog["unset secrets"]) - unset
        for definition in definitions:
            if given.intersection(definition.secrets):
                self.scheduler.retries.retry_failed(only=definition.rule)
        catalog["unset secrets"] = sorted(unset)

    def _refresh(self) -> None:
        catalog = self.runtime.catalog
        self.scheduler.refreshes.order(self._refresh_from, catalog["full read ordered"])
        catalog["refresh ordered"] = catalog["full read ordered"] = False

    def _activity(self) -> object:
        return self.scheduler.latest, self.runtime.store.facts.changes.total(), self.runtime.build

    def _has_work_left(self) -> bool:
        """A first run that failed, as for a wrong password, leaves the first fill to a later one."""
        db = self.runtime.db
        self.runtime.store.flush()
        return reports.waiting(db, self.scheduler.limits)["ready"] > 0 or reports.has_a_rule_only_failed(db)

    def on_idle(self) -> bool:
        runtime, feed = self.runtime, self.runtime.feed
        if self._decide_doubts():
            return True
        self._round_began = time.time()
        if (
            self._activity() != self._activity_when_idle or feed.is_quiet
        ) and not runtime.store.inbox.unanswered():
            feed.collect()
            feed.end_quiet(self._has_work_left)
            self._activity_when_idle = self._activity()
            if not self._has_asked_again:
                self._ask_again()
                return True
        if runtime.environment.accepts:  # It was meant for the replies that the user saw.
            self._accept(False)
        if self._options.stay and not self._options.offline:
            self._end_round()
        return False

    def _decide_doubts(self) -> bool:
        if not self.runtime.recorder.decide_doubts(self._round_began):
            return False
        self.runtime.loop.settle()
        self.scheduler.reset_round_counts()
        self.runtime.loop.wake()
        return True

    def _end_busy_round(self) -> None:
        """A watch whose rounds overlap never falls idle, and must tell of its changes all the same."""
        shortest = min(
            (rule.every for rule in self.scheduler.index.rules.values() if rule.every), default=math.inf
        )
        if time.time() < self._round_began + max(shortest, _SHORTEST_ROUND) or self.runtime.feed.is_quiet:
            return
        self.runtime.loop.settle()
        self._decide_doubts()
        self._round_began = time.time()
        self.runtime.feed.collect()
        self._end_round()

    def _end_round(self) -> None:
        for hook in self.runtime.hooks:
            hook.on_round_end()

    def _warn_at_start(self) -> None:
        notice = self.runtime.events.notice
        for name in self.runtime.build.dormant if self.runtime.build else ():
            notice(
                f"{name} lies dormant: it was made of objects in an earlier process. Define it again to wake it"
            )
        for hook in self.runtime.hooks:
            hook.on_start()
        for name, definition in self.runtime.program.definitions.items():
            # The bundled services work without their keys.
            for secret in () if definition.node.spec.source.comes_with_ifish else definition.secrets:
                if not placeholder(secret):
                    notice(f"{variable_of(secret)} is not set, so {name} has to do without it")
        for place, until in self._hosts.parked().items():
            if until > time.time() + PATIENCE:
                notice(f"{place} is parked until {timestamp(until)}, as it asked")

    def before_turn(self) -> None:
        if time.time() >= self._hosts.deadline:
            self.stop("time")
        elif self._options.stay and not self._options.offline:
            self._end_busy_round()

    def after_commit(self) -> None:
        self.runtime.store.responses.drop_temporary(self.scheduler.settled_until)
        if self._options.stay and self._hosts.spent and self._hosts.requests:
            self.runtime.events.notice(
                "the budget is spent, so no more requests are made; --max-requests none lifts it"
            )
        elif self._options.stay and self.scheduler.crawl_budget.has_held_work:
            self.runtime.events.notice("the crawl has spent its budget; --max-requests none lifts it")

    def steer(self, order: Json) -> None:
        runtime = self.runtime
        if order["do"] == "stop":
            self.stop("stopped")
        elif order["do"] == "accept":
            rule = control.rule_named(runtime, order["rule"])
            self._accept(runtime.environment.accepts is True or rule.name)
            self.scheduler.retries.accept_suspect(rule)
        elif order["do"] == "refresh":
            if self._options.offline:
                raise UsageError("this run is offline, so it cannot refresh")
            self._refresh_from = runtime.store.now()
            if not self._is_refreshing():
                runtime.store.rules.note_refresh(self._refresh_from)
            runtime.catalog["refresh ordered"] = True
            if self._has_asked_again:
                self._refresh()
            self.set_paused(False)
        else:
            self.set_paused(order["do"] == "pause")

    def _accept(self, which: bool | str) -> None:
        self.runtime.environment.accepts = which
        self.runtime.on_change()

    def stop(self, reason: str) -> None:
        self._hosts.paused = True
        self.runtime.loop.stop(reason)

    def allow(self, applications: float) -> None:
        self.scheduler.allow(applications)
        self._hosts.paused = applications == 0

    def set_paused(self, paused: bool) -> None:
        if not paused and self.scheduler.allowance == math.inf and self._progress.is_budget_spent:
            self._budgets += 1
            self._adopt()
        self.allow(0 if paused else math.inf)
        self._progress.report_soon()
