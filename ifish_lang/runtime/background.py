"""A run on a thread of its own, with the means to pause it, step it and wait for it."""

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
_PARTING_SECONDS = 3.0  # a rule that is stuck cannot keep the process; at worst the end is like a kill
_swimming: dict[str, BackgroundRun] = {}


def background_run_at(place: Place) -> BackgroundRun | None:
    """In this process."""
    return _swimming.get(str(place))


class BackgroundRun:
    def __init__(
        self, place: Place, access: OwnerConnection, events: Events, run: Callable[[], object]
    ) -> None:
        if access.run:
            raise UsageError("the fish is swimming already")
        self._access, self._place = access, str(place)
        errors: list[Exception] = []
        started = False

        def swim() -> None:
            try:
                run()
            except Exception as error:
                errors.append(error)
                if started:
                    events.send("notice", f"the fish has stopped: {error}")

        self._thread = threading.Thread(target=swim, name="ifish", daemon=True)
        self._thread.start()
        while access.run is None and self._thread.is_alive():
            time.sleep(_POLL_SECONDS)
        started = True
        if errors:
            raise errors[0]
        atexit.register(self.end)
        _swimming[self._place] = self

    def _on_loop(self, function: Callable[[Run], Any]) -> Any:
        run = self._access.run
        if run:
            with contextlib.suppress(CancelledError):
                return run.requests.submit(lambda: function(run)).result()
        raise UsageError("the fish has stopped")

    def allow(self, applications: float) -> None:
        self._on_loop(lambda run: run.allow(applications))

    def wait(self) -> None:
        """Twice in a row, because the turn that took in a change has not yet worked on it."""
        calm = 0
        while calm < 2:
            # To ask the loop would cost it a commit.
            while (run := self._access.run) and not run.scheduler.has_nothing_to_do:
                time.sleep(_POLL_SECONDS)
            calm = calm + 1 if self._on_loop(lambda run: run.scheduler.has_nothing_to_do) else 0
            time.sleep(_POLL_SECONDS)

    def step(self) -> Job | None:
        self.allow(0)
        self.wait()
        before = self._on_loop(lambda run: run.scheduler.latest)
        latest: Job | None = before
        unused = 0
        while latest is before and not unused:  # a task that only moves to its host's queue is no step
            self.allow(1)
            try:
                self.wait()
                latest, unused = self._on_loop(lambda run: (run.scheduler.latest, run.scheduler.allowance))
            finally:
                self.allow(0)
        return None if latest is before else latest

    def end(self) -> None:
        atexit.unregister(self.end)
        if _swimming.get(self._place) is self:
            del _swimming[self._place]
        if self._thread.is_alive() and self._access.run:
            self._access.stop()
        if threading.current_thread() is not self._thread:
            self._thread.join(_PARTING_SECONDS)
