"""Sees to it that a run takes the gets of this process: one that has the fish, or else one that it starts."""

from __future__ import annotations

import atexit
import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from ..core.errors import FishError, UsageError
from ..core.values import Json
from ..engine.record.events import Events
from ..lang.spec.limits import overridden
from ..store.db.database import Database
from ..store.db.locks import holder_of
from ..store.db.places import Place, open_database
from ..store.tables.inbox import Inbox
from . import control
from .gets import GET, MOST_AT_ONCE, Get, GetQueue
from .ownership import FOR_GETS, FOR_RUN, Ownership
from .run import Run

_POLL_SECONDS = 0.003
_YIELDING_SECONDS = 0.05  # Whoever a run has given way to takes the lock within this time.
_JOIN_SECONDS = 3.0


class Asker:
    """Works on one thread, which lasts for as long as any get is open or its own run lingers."""

    def __init__(
        self, place: Place, ownership: Ownership, events: Events, full_run: Callable[[], Run | None]
    ) -> None:
        self._place = place
        self._ownership = ownership
        self._events = events
        self._full_run = full_run
        self.queue = GetQueue()
        self.run: Run | None = None  # This is its own run, which does only what gets need.
        self._open: set[Get] = set()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def ask(self, get: Get) -> None:
        """Returns at once. The get's future will have the answer."""
        with self._lock:
            if self._is_closed:
                raise UsageError("the fish is closed")
            self._open.add(get)
            self.queue.put(get)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="ifish get", daemon=True)
                self._thread.start()
                atexit.register(self.close)
        get.future.add_done_callback(lambda _: self._forget(get))

    def _forget(self, get: Get) -> None:
        with self._lock:
            self._open.discard(get)

    def close(self) -> None:
        """Fails the open gets, and ends its run."""
        with self._lock:
            self._is_closed = True
            thread = self._thread
        self._fail_all(UsageError("the fish was closed before the answer came"))
        if run := self.run:
            run.requests.submit(lambda: run.stop("done" if run.scheduler.idle else "stopped"))
        if thread and thread is not threading.current_thread():
            thread.join(_JOIN_SECONDS)

    def _fail_all(self, error: BaseException) -> None:
        with self._lock:
            gets = list(self._open)
        for get in gets:
            get.fail(error)

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._open:
                    self._thread = None
                    atexit.unregister(self.close)
                    return
            try:
                self._place_gets()
            except BaseException as error:
                self._fail_all(error)

    def _place_gets(self) -> None:
        get = self.queue.first()
        if get is None or (get.is_plain and self._full_run()):  # That run takes them by itself.
            time.sleep(_POLL_SECONDS)
        elif self._run_for(get):
            return
        elif get.is_plain:
            self._post()
        elif get.options.offline:
            get.fail(
                FishError("the fish is running, and would ask the servers; stop it, or leave out --offline")
            )
        else:
            self._events.notice(
                "the fish is running, so the limits of that run hold, and not those given here"
            )
            get.options = replace(get.options, limits={})

    def _run_for(self, get: Get) -> bool:
        """Runs the fish for this get and those that follow. Returns False if another run has it."""
        with self._ownership.owning(FOR_GETS if get.is_plain else "change") as runtime:
            if runtime is None:
                return False
            try:
                overridden(runtime.scheduler.limits, get.options.limits)
                if get.alters_fish:  # The stored specs may not load without this change.
                    control.apply(runtime, get.change)
                    get.change = get.change | {"specs": [], "vars": {}}
                runtime.change()  # This puts the stored rules in force.
            except UsageError as error:
                get.fail(error)
                return True
            run = Run(runtime, get.options, runtime.store.now(), self.queue)
            self.run = run
            try:
                if not self._is_closed:
                    run.execute()
            finally:
                self.run = None
        if run.desk.gives_way:
            time.sleep(_YIELDING_SECONDS)
        return True

    def _post(self) -> None:
        """Has the run of another process answer the gets, for as long as it lasts."""
        posted: dict[str, Get] = {}
        with contextlib.closing(open_database(self._place)) as db:
            try:
                while self._exchange(db, posted) and self._is_run(db):
                    time.sleep(_POLL_SECONDS)
            finally:
                self.queue.put_back(list(posted.values()))
                _withdraw(db, list(posted))

    def _is_run(self, db: Database) -> bool:
        return holder_of(self._place, db).get("purpose") in (FOR_RUN, FOR_GETS)

    def _exchange(self, db: Database, posted: dict[str, Get]) -> bool:
        """Posts new gets and takes in the replies. Tells whether any get is still out."""
        inbox = Inbox(db)
        with db.transaction() if self.queue.first() else contextlib.nullcontext():
            while len(posted) < MOST_AT_ONCE and (get := self.queue.take(lambda get: get.is_plain)):
                posted[inbox.post({"do": GET, "change": get.change})] = get
        for ticket, reply in inbox.replies().items():
            if ticket in posted:
                _give(db, posted[ticket], reply)
        over = [ticket for ticket, get in posted.items() if get.future.done()]
        _withdraw(db, over)
        for ticket in over:
            del posted[ticket]
        return bool(posted)


def _give(db: Database, get: Get, reply: Json) -> None:
    try:
        control.result_of(reply)
    except UsageError as error:
        get.fail(error)
    else:
        with db.snapshot():
            answer = get.inquiry(db).answer()
        get.give(answer)


def _withdraw(db: Database, tickets: list[str]) -> None:
    if tickets:
        with db.transaction():
            for ticket in tickets:
                Inbox(db).withdraw(ticket)
