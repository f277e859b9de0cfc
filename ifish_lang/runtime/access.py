"""Gets a request to the owner of a fish: this process if nobody else has it, or else whoever does."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from ..core.context import active
from ..core.errors import FishError, UsageError
from ..core.threads import outside_event_loop
from ..core.units import timestamp
from ..core.values import Json
from ..engine.record.events import Events
from ..lang.compile.program import Program
from ..lang.spec.limits import overridden
from ..store.db.database import Database
from ..store.db.gc import Garbage, collect
from ..store.db.locks import holder_of
from ..store.db.places import Place, home_of, open_database
from ..store.tables.catalog import Catalog
from ..store.tables.inbox import Inbox
from . import control
from .asker import Asker
from .gets import Get
from .loader import Loader
from .messages import with_rows_as
from .options import Options
from .ownership import FOR_GETS, FOR_RUN, Ownership
from .progress import Summary
from .run import Run
from .runtime import Runtime

_RETRY_SECONDS = 0.01
_REPLY_SECONDS = 300.0


class OwnerConnection:
    def __init__(self, place: Place, reader: Database, events: Events) -> None:
        self._place = place
        self._reader = reader
        self._events = events
        self.loader = Loader(home_of(place, reader))
        self.run: Run | None = None  # This is the run in this process, if there is one.
        ownership = Ownership(place, self.loader, events)
        self._owning = ownership.owning
        self.asker = Asker(place, ownership, events, lambda: self.run)

    def _calling_run(self) -> Run | None:
        """Returns the run whose rule or listener is calling, if any."""
        context = active.get()
        runs = filter(None, (self.run, self.asker.run))
        return next((run for run in runs if context and context.environment is run.runtime.environment), None)

    def _held(self) -> str:
        """Returns the start of a message that says which process runs the fish."""
        holder = holder_of(self._place, self._reader)
        who = "another process"
        if holder:
            who = f"process {holder['pid']} on {holder['host']}, since {timestamp(holder['since'])}"
        return f"{self._place.name} is already being run by {who}"

    def execute(self, change: Json, options: Options) -> Summary:
        """Makes a change, and then runs the fish in this process."""
        return outside_event_loop(partial(self._execute, change, options), on_interrupt=self.stop)

    def ask(self, get: Get) -> None:
        """Has a run answer the get, and returns at once."""
        if self._calling_run():
            raise UsageError("a rule or listener cannot wait for its own fish; emit the value, or use a join")
        self.asker.ask(get)

    def _execute(self, change: Json, options: Options) -> Summary:
        with self._owning(FOR_RUN) as runtime:
            if runtime is None:
                raise FishError(
                    f"{self._held()}. Change it with `ifish load` or `ifish add`, or end it with `ifish stop`"
                )
            overridden(runtime.scheduler.limits, options.limits)  # A wrong flag must fail before any change.
            started = runtime.store.now()
            control.apply(runtime, change)
            runtime.commit()
            self.run = Run(runtime, options, started, self.asker.queue)
            try:
                return self.run.execute()
            finally:
                self.run = None

    def program_after(self, change: Json) -> Program:
        """Returns the program that a change would give, without making the change."""
        catalog = Catalog(self._reader)
        sources = control.sources_of(self.loader, change)
        return self.loader.build(
            catalog.specs(), catalog["vars"] | change["vars"], sources, (), catalog["disabled"]
        ).program

    def call(self, function: Callable[[Runtime], Any], message: Json = None) -> Any:
        """Has the owner call the function. `message` is the same request as JSON, for an owner in another process.

        If a run ends before it has answered, this tries again.
        """
        while True:
            if run := self.run or self._calling_run():
                future = run.requests.submit(partial(function, run.runtime))
                if run.runtime.environment.is_here:
                    return None  # A call from a rule or a listener takes effect after this turn.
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
        """Has the owner handle a request, and returns the result."""
        return self.call(lambda runtime: control.handle(runtime, message), message)

    def send_and_catch_up(self, message: Json) -> bool:
        """Sends a request. Outside a run, it then runs the `at-once` rules, and returns whether any had work."""
        caught_up = False

        def handle(runtime: Runtime) -> None:
            nonlocal caught_up
            control.handle(runtime, message)
            caught_up = not (self.run or self.asker.run) and runtime.catch_up()

        self.call(handle, message)
        return caught_up

    def stop(self) -> bool:
        """Ends the run in any process, and returns whether there was one."""
        if run := self.run:
            run.requests.submit(lambda: run.stop("stopped"))
        elif calling := self._calling_run():
            calling.requests.submit(partial(calling.steer, {"do": "stop"}))
        elif self._is_held_for(FOR_GETS):
            reply = self.post({"do": "stop"}, FOR_GETS)
            return bool(reply and control.result_of(reply))
        elif self.is_running() and self.post({"do": "stop"}):
            deadline = time.monotonic() + _REPLY_SECONDS
            while self.is_running() and time.monotonic() < deadline:
                time.sleep(_RETRY_SECONDS)
        else:
            return False
        return True

    def steer(self, order: Json) -> bool:
        """Gives an order to the run in any process, and returns whether there is one."""
        if run := self.run:
            self.call(lambda _: run.steer(order))
        elif reply := self.is_running() and self.post(order):
            control.result_of(reply)
        else:
            return False
        return True

    def wait_for_owner(self) -> None:
        """Waits until the run in another process has nothing to do."""
        # It must be idle twice in a row, because the turn that takes in a change has not yet worked on it.
        times_idle = 0
        while times_idle < 2 and (reply := self.post({"do": "calm"})):
            times_idle = times_idle + 1 if control.result_of(reply) else 0

    def collect(self, before: float, delete: bool) -> Garbage:
        """Counts or deletes what has been retired or unused since before a time."""
        with self._owning("change") as runtime:
            if runtime is None:
                raise FishError(f"{self._held()}; `ifish stop` it first")
            return collect(runtime.db, runtime.catalog.types().documents, before, delete)

    def is_running(self) -> bool:
        return self._is_held_for(FOR_RUN)

    def _is_held_for(self, purpose: str) -> bool:
        return holder_of(self._place, self._reader).get("purpose") == purpose

    def post(self, message: Json, purpose: str = FOR_RUN) -> Json:
        """Puts a message into the inbox, and returns the owner's reply, or None if its run ended without one."""
        with contextlib.closing(open_database(self._place)) as db:
            inbox = Inbox(db)
            with db.transaction():
                ticket = inbox.post(with_rows_as(list, message))
            deadline = time.monotonic() + _REPLY_SECONDS
            try:
                while inbox.reply_to(ticket) is None and self._is_held_for(purpose):
                    if time.monotonic() > deadline:
                        raise FishError(f"{self._held()}, which has not answered for {_REPLY_SECONDS:g} s")
                    time.sleep(_RETRY_SECONDS)
                return inbox.reply_to(ticket)
            finally:
                with db.transaction():
                    inbox.withdraw(ticket)
