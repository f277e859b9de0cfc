"""Runs a fish on a thread of its own, and lets the caller pause it, step it and wait for it."""

from __future__ import annotations

import atexit
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from ..core.errors import UsageError
from ..core.work import Job
from ..engine.record.events import Events
from ..store.db.places import Place
from .access import OwnerConnection
from .run import Run

_POLL_SECONDS = 0.01
# A rule that is stuck must not keep the process alive. At worst, the run ends as if it were killed.
_JOIN_SECONDS = 3.0
_runs: dict[str, BackgroundRun] = {}


def background_run_at(place: Place) -> BackgroundRun | None:
    """Returns the background run that this process has for a fish, if there is one."""
    return _runs.get(str(place))


class BackgroundRun:
    def __init__(
        self, place: Place, access: OwnerConnection, events: Events, run: Callable[[], object]
    ) -> None:
        if access.run:
            raise UsageError("the fish is running already")
        self._access = access
        self._place = str(place)
        errors: list[Exception] = []
        started = False

        def run_and_report() -> None:
            try:
                run()
            except Exception as error:
                errors.append(error)
                if started:
                    events.send("notice", f"the fish has stopped: {error}")

        self._thread = threading.Thread(target=run_and_report, name="ifish", daemon=True)
        self._thread.start()
        while access.run is None and self._thread.is_alive():
            time.sleep(_POLL_SECONDS)
        started = True
        if errors:
            raise errors[0]
        atexit.register(self.end)
        _runs[self._place] = self

    def _on_loop(self, function: Callable[[Run], Any]) -> Any:
        """Calls the function on the run's thread, and returns its result."""
        run = self._access.run
        if run:
            with contextlib.suppress(CancelledError):
                return run.requests.submit(lambda: function(run)).result()
        raise UsageError("the fish has stopped")

    def allow(self, applications: float) -> None:
        """Lets the run start so many more applications. Zero pauses it."""
        self._on_loop(lambda run: run.allow(applications))

    def wait(self) -> None:
        """Waits until the run has nothing to do."""
        # It must be idle twice in a row, because the turn that takes in a change has not yet worked on it.
        times_idle = 0
        while times_idle < 2:
            # This looks from outside first, because each call on the loop costs a commit.
            while (run := self._access.run) and not run.scheduler.has_nothing_to_do:
                time.sleep(_POLL_SECONDS)
            is_idle = self._on_loop(lambda run: run.scheduler.has_nothing_to_do)
            times_idle = times_idle + 1 if is_idle else 0
            time.sleep(_POLL_SECONDS)

    def step(self) -> Job | None:
        """Runs one application and returns its job, or returns None if there is none to run."""
        self.allow(0)
        self.wait()
        before = self._on_loop(lambda run: run.scheduler.latest)
        latest: Job | None = before
        unused = 0
        while latest is before and not unused:  # A task that only moves to its host's queue is no step.
            self.allow(1)
            try:
                self.wait()
                latest, unused = self._on_loop(lambda run: (run.scheduler.latest, run.scheduler.allowance))
            finally:
                self.allow(0)
        return None if latest is before else latest

    def end(self) -> None:
        """Stops the run, and waits a short time for its thread."""
        atexit.unregister(self.end)
        if _runs.get(self._place) is self:
            del _runs[self._place]
        if self._thread.is_alive() and self._access.run:
            self._access.stop()
        if threading.current_thread() is not self._thread:
            self._thread.join(_JOIN_SECONDS)
