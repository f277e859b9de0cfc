"""Gets a request to the owner of a fish: this process if nobody else has it, or else whoever does."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any

from ..core.errors import FishError, UsageError
from ..core.units import timestamp
from ..core.values import Json
from ..engine.record.events import Events
from ..lang.compile.program import Program
from ..lang.spec.limits import overridden
from ..store.db.database import Database
from ..store.db.gc import Garbage, collect
from ..store.db.locks import holder_of, lock_on
from ..store.db.places import Place, home_of, open_database
from ..store.tables.catalog import Catalog
from ..store.tables.inbox import Inbox
from . import control
from .loader import Loader
from .progress import Summary
from .run import Options, Run
from .runtime import Runtime

_RETRY_SECONDS = 0.01
_REPLY_SECONDS = 300.0


class OwnerConnection:
    def __init__(self, place: Place, reader: Database, events: Events) -> None:
        self._place, self._reader, self._events = place, reader, events
        self.loader = Loader(home_of(place, reader))
        self.run: Run | None = None  # in this process

    @contextlib.contextmanager
    def _owning(self, purpose: str) -> Iterator[Runtime | None]:
        """None where another holds the fish for a run. A shorter hold is waited out."""
        lock = lock_on(self._place)
        with contextlib.ExitStack() as stack:
            stack.callback(lock.release)
            while not lock.acquire(purpose):
                if lock.holder().get("purpose") == "run":
                    yield None
                    return
                time.sleep(_RETRY_SECONDS)
            runtime = Runtime(lock.database(), self.loader, self._events)
            stack.enter_context(runtime.at_work())
            yield runtime
            runtime.commit()

    def _held(self) -> str:
        holder = holder_of(self._place, self._reader)
        who = (
            f"process {holder['pid']} on {holder['host']}, since {timestamp(holder['since'])}"
            if holder
            else "another process"
        )
        return f"{self._place.name} is already being run by {who}"

    def execute(self, change: Json, options: Options) -> Summary:
        if asyncio._get_running_loop() is None:
            return self._execute(change, options)
        with ThreadPoolExecutor(1) as thread:  # as in a notebook: one thread cannot have two event loops
            outcome = thread.submit(self._execute, change, options)
            try:
                return outcome.result()
            except KeyboardInterrupt:
                self.stop()
                return outcome.result()

    def _execute(self, change: Json, options: Options) -> Summary:
        with self._owning("run") as runtime:
            if runtime is None:
                raise FishError(
                    f"{self._held()}. Change it with `ifish load` or `ifish add`, or end it with `ifish stop`"
                )
            overridden(runtime.scheduler.limits, options.limits)  # a wrong flag changes nothing
            started = runtime.store.now()
            for warning in control.handle(runtime, change):
                self._events.notice(warning)
            runtime.commit()
            self.run = Run(runtime, options, started)
            try:
                return self.run.execute()
            finally:
                self.run = None

    def program_after(self, change: Json) -> Program:
        """What the specs would be, without changing anything."""
        catalog, sources = Catalog(self._reader), control.sources_of(self.loader, change)
        return self.loader.build(
            catalog.specs(), catalog["vars"] | change["vars"], sources, (), catalog["disabled"]
        ).program

    def call(self, function: Callable[[Runtime], Any], message: Json = None) -> Any:
        """`message` is the same request as JSON, for an owner in another process."""
        while True:
            if run := self.run:
                future = run.requests.submit(partial(function, run.runtime))
                if run.runtime.environment.is_here:
                    return None  # from a rule or listener, it takes effect after this turn
                with contextlib.suppress(CancelledError):
                    return future.result()
                continue
            with self._owning("change") as runtime:
                if runtime:
                    return function(runtime)
            if self.run is None:
                if message is None:
                    raise UsageError(
                        f"{self._held()}, which cannot take objects from this one; load a spec file instead"
                    )
                if (reply := self.post(message)) is not None:
                    return control.result_of(reply)

    def send(self, message: Json) -> Any:
        return self.call(lambda runtime: control.handle(runtime, message), message)

    def send_and_catch_up(self, message: Json) -> bool:
        """Whether the fish was resting, and rules with `at-once` have drawn the consequences."""
        caught_up = False

        def handle(runtime: Runtime) -> None:
            nonlocal caught_up
            control.handle(runtime, message)
            caught_up = self.run is None and runtime.catch_up()

        self.call(handle, message)
        return caught_up

    def stop(self) -> bool:
        """Ends the run, wherever it is. False if there was none."""
        if run := self.run:
            run.requests.submit(lambda: run.stop("stopped"))
        elif self.is_running() and self.post({"do": "stop"}):
            deadline = time.monotonic() + _REPLY_SECONDS
            while self.is_running() and time.monotonic() < deadline:
                time.sleep(_RETRY_SECONDS)
        else:
            return False
        return True

    def steer(self, order: Json) -> bool:
        """Gives the run an order, wherever it is. False if there is none."""
        if run := self.run:
            self.call(lambda _: run.steer(order))
        elif reply := self.is_running() and self.post(order):
            control.result_of(reply)
        else:
            return False
        return True

    def wait_for_owner(self) -> None:
        """Until the run in another process is calm. Twice in a row, as a change is taken in before it is worked on."""
        calm = 0
        while calm < 2 and (reply := self.post({"do": "calm"})):
            calm = calm + 1 if control.result_of(reply) else 0

    def collect(self, before: float, delete: bool) -> Garbage:
        with self._owning("change") as runtime:
            if runtime is None:
                raise FishError(f"{self._held()}; `ifish stop` it first")
            return collect(runtime.db, runtime.catalog.types().documents, before, delete)

    def is_running(self) -> bool:
        return holder_of(self._place, self._reader).get("purpose") == "run"

    def post(self, message: Json) -> Json:
        """The owner's reply; None if it ended without one."""
        with contextlib.closing(open_database(self._place)) as db:
            inbox = Inbox(db)
            with db.transaction():
                ticket, deadline = inbox.post(message), time.monotonic() + _REPLY_SECONDS
            try:
                while inbox.reply_to(ticket) is None and self.is_running():
                    if time.monotonic() > deadline:
                        raise FishError(f"{self._held()}, which has not answered for {_REPLY_SECONDS:g} s")
                    time.sleep(_RETRY_SECONDS)
                return inbox.reply_to(ticket)
            finally:
                with db.transaction():
                    inbox.withdraw(ticket)
