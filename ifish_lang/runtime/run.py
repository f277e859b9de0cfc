"""Runs the loop once, with a client and hooks, and takes orders to stop, pause or refresh."""

from __future__ import annotations

import asyncio
import contextlib
import math
import signal
import threading
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict
from functools import partial

import uvloop

from ..content import urls
from ..core.interfaces import Hook
from ..core.limits import PATIENCE
from ..core.units import timestamp
from ..core.values import Json
from ..net.client import Client
from ..net.guard import AddressGuard
from ..net.middleware.politeness import Hosts
from ..net.middleware.secrets import placeholder, variable_of
from .budgets import Budgets
from .desk import Desk
from .executors import executor_for
from .gets import GetQueue
from .inbox import InboxHook
from .options import Options
from .progress import Progress, Summary
from .refreshing import Refreshing
from .rounds import Rounds
from .runtime import Runtime


class Run(Hook):
    def __init__(self, runtime: Runtime, options: Options, started: float, gets: GetQueue) -> None:
        self.runtime = runtime
        self.scheduler = runtime.scheduler
        self._options = options
        self._started = started
        catalog = runtime.catalog
        hosts = Hosts(self.scheduler.limits, options.offline, catalog["parked"])
        self._hosts = hosts
        if options.has_focus:  # Gets in a row keep to the rates, though each may have a run of its own.
            hosts.recall(catalog["last requests"])
        save_pins = partial(catalog.__setitem__, "pins")
        self._client = Client(
            runtime.store.responses, hosts, runtime.events.notice, catalog["pins"], save_pins
        )
        self.requests = InboxHook(runtime, started, options.stay, self.steer)
        self._gets = gets
        self.desk = Desk(runtime, options, gets, self.allow)
        self._progress = Progress(runtime, hosts, started, options.stay or options.has_focus)
        self._budgets = Budgets(runtime, hosts, options)
        self._refreshing = Refreshing(runtime, options, started)
        self._rounds = Rounds(runtime, options, self._refreshing, started)
        self._executor = executor_for(runtime, options.executor) if options.executor else None

    def execute(self) -> Summary:
        """Runs until nothing is left to do, or until it is stopped."""
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner, self._stopping_on_signals():
            environment = self.runtime.environment
            environment.event_loop = runner.get_loop()
            environment.client = self._client
            self.requests.wake = partial(runner.get_loop().call_soon_threadsafe, self.runtime.loop.wake)
            self._gets.wake = self.requests.wake
            try:
                return runner.run(self._main())
            finally:
                self.desk.close()
                self.requests.close()

    @contextlib.contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """Lets a signal end the run in good order. A second Ctrl-C ends it at once."""

        def stop(number: int, _: object) -> None:
            if self.runtime.loop.stopped and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.runtime.loop.stopped = "interrupted"  # The loop sees this within one poll.
            self._hosts.paused = True

        before = {}
        if threading.current_thread() is threading.main_thread():
            before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def _main(self) -> Summary:
        runtime = self.runtime
        loop = runtime.loop
        number = runtime.catalog.start_run(self._started)
        loop.hooks += [self, self.requests, self.desk, self._progress, *runtime.hooks]
        self.scheduler.agenda.gate = self._hosts
        async with self._using_executor(), contextlib.aclosing(self._client):
            self._start(number)
            await loop.run()
            # After any other end, a row may seem gone only because the next page has not been read.
            if loop.stopped in ("done", "time"):
                runtime.feed.collect()
            for hook in runtime.hooks:
                await hook.on_end(self._options.offline)
        return self._finish(number)

    def _start(self, number: int) -> None:
        now = time.time()
        self._budgets.start(now)
        self._refreshing.prepare(number, now)
        self.runtime.wants.start(self._options.has_focus)
        self.runtime.on_change()
        self.scheduler.allow(math.inf)
        if not self.runtime.feed.is_quiet:
            self._refreshing.start()
        self._warn_at_start()
        for hook in self.runtime.hooks:
            hook.on_start()

    def _finish(self, number: int) -> Summary:
        runtime = self.runtime
        self.scheduler.end()
        runtime.listeners.forget_mended()
        summary = self._progress.record(runtime.loop.stopped or "done")
        runtime.catalog["parked"] = self._hosts.parked()
        runtime.catalog["last requests"] = self._hosts.recent()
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

    def _adopt(self) -> None:
        """Brings the scheduler and the client in line with the program."""
        runtime = self.runtime
        program = runtime.program
        environment = runtime.environment
        hosts = self._hosts
        limits = self._budgets.apply()
        guard = AddressGuard(runtime.catalog["allowed"], runtime.trusted_origins, program.own_links())
        self._client.configure(guard, environment.schemes, str(program.vars.get("contact") or ""))
        hosts.forget_rules()
        for definition in program.definitions.values():
            origin = definition.request.origin if definition.request else None
            if origin and (endpoint := urls.endpoint(origin)):
                hosts.expect(definition.rule, endpoint)
        self.scheduler.set_limits(limits)
        self._refreshing.note_unset_secrets()
        if self._executor:
            self._executor.adopt()

    def _warn_at_start(self) -> None:
        notice = self.runtime.events.notice
        for name in self.runtime.dormant_rules:
            notice(f"{name} cannot run: it was defined with objects of an earlier process. Define it again")
        for name, definition in self.runtime.program.definitions.items():
            if definition.node.spec.source.comes_with_ifish:  # These services work without their keys.
                continue
            for secret in definition.secrets:
                if not placeholder(secret):
                    notice(f"{variable_of(secret)} is not set, so {name} has to do without it")
        for place, until in self._hosts.parked().items():
            if until > time.time() + PATIENCE:
                notice(f"{place} gets no requests until {timestamp(until)}, as it asked")

    def before_turn(self) -> None:
        if time.time() >= self._hosts.deadline:
            self.stop("time")
        elif self._options.watches:
            self._rounds.end_overdue_round()

    def on_idle(self) -> bool:
        return self._rounds.end_idle_round()

    def after_commit(self) -> None:
        self.runtime.store.responses.drop_temporary(self.scheduler.settled_until)
        if self._options.stay and self._hosts.spent and self._hosts.requests:
            self.runtime.events.notice(
                "the budget is spent, so no more requests are made; --max-requests none lifts it"
            )
        elif self._options.stay and self.scheduler.crawl_budget.has_held_work:
            self.runtime.events.notice("the crawl has spent its budget; --max-requests none lifts it")

    def steer(self, order: Json) -> bool:
        """Carries out an order to stop, accept, refresh, pause or resume. False if there was nothing to stop."""
        if order["do"] == "stop":
            was_at_work = not self._options.has_focus or self.desk.give_up()
            self.stop("stopped" if was_at_work else "done")
            return was_at_work
        if order["do"] == "accept":
            self._refreshing.accept(order["rule"])
        elif order["do"] == "refresh":
            self._refreshing.order()
            self.set_paused(
                self.scheduler.allowance < math.inf
            )  # It renews a spent budget, but ends no pause.
        else:
            self.set_paused(order["do"] == "pause")
        return True

    def stop(self, reason: str) -> None:
        self._hosts.paused = True
        self.runtime.loop.stop(reason)

    def allow(self, applications: float) -> None:
        """Lets the run start so many more applications. Zero pauses it."""
        self.scheduler.allow(applications)
        self._hosts.paused = applications == 0

    def set_paused(self, paused: bool) -> None:
        """Pauses or resumes. To resume a run that has only spent its budget grants as many requests again."""
        if not paused and self.scheduler.allowance == math.inf and self._progress.is_budget_spent:
            self._budgets.grant_again()
            self._adopt()
        self.allow(0 if paused else math.inf)
        self._progress.report_soon()
