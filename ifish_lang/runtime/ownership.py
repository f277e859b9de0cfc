"""Makes this process the owner of a fish for a while."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

from ..engine.record.events import Events
from ..store.db.locks import lock_on
from ..store.db.places import Lock, Place, open_database
from ..store.tables.inbox import Inbox
from .gets import GIVE_WAY
from .loader import Loader
from .runtime import Runtime

# A lock says what it is held for. Any other purpose is short, and is waited for.
FOR_RUN = "run"
FOR_GETS = "get"
_RETRY_SECONDS = 0.005
_PLEA_SECONDS = 0.25


class Ownership:
    def __init__(self, place: Place, loader: Loader, events: Events) -> None:
        self._place = place
        self._loader = loader
        self._events = events

    @contextlib.contextmanager
    def owning(self, purpose: str) -> Iterator[Runtime | None]:
        """Locks the fish and yields its runtime, or None if a run has it that takes such requests."""
        with contextlib.ExitStack() as stack:
            lock = lock_on(self._place)
            stack.callback(lock.release)
            if not self._acquire(lock, purpose):
                yield None
                return
            runtime = Runtime(lock.database(), self._loader, self._events)
            stack.enter_context(runtime.at_work())
            yield runtime
            runtime.commit()

    def _acquire(self, lock: Lock, purpose: str) -> bool:
        """Takes the lock, and tells whether that worked.

        A run that is only for gets gives way to all but other gets.
        """
        next_plea = 0.0  # Another such run may take the lock first, and must be told too.
        while not lock.acquire(purpose):
            held_for = lock.holder().get("purpose")
            if held_for == FOR_RUN or held_for == purpose == FOR_GETS:
                return False
            if held_for == FOR_GETS and time.monotonic() >= next_plea:
                self._ask_to_give_way()
                next_plea = time.monotonic() + _PLEA_SECONDS
            time.sleep(_RETRY_SECONDS)
        return True

    def _ask_to_give_way(self) -> None:
        with contextlib.closing(open_database(self._place)) as db, db.transaction():
            Inbox(db).post({"do": GIVE_WAY})
