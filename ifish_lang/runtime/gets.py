"""Holds the calls of `get` that wait for a run, and answers those that need none."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field

from ..core.errors import UsageError
from ..core.goals import Want
from ..core.values import Json
from ..store.db.database import Database
from ..store.db.places import Place, open_database
from ..store.queries.answers import Answer, Inquiry
from ..store.queries.findings import Findings
from .options import Options

MOST_AT_ONCE = 1000  # A run works on so many gets at a time. The others wait their turn.
# These messages of the inbox are for gets.
GET = "get"
GIVE_WAY = "give way"


@dataclass(eq=False)
class Get:
    """Stands for one call. Its caller may cancel the future at any time."""

    change: Json  # It adds the given values as seeds, with the want.
    options: Options
    future: Future[Answer] = field(default_factory=Future)

    @property
    def want(self) -> Want:
        wanting = self.change["wanting"]
        return Want(wanting["types"][0], wanting["first"])

    @property
    def is_plain(self) -> bool:
        """Tells whether it has no options of its own, so that any run may answer it."""
        return not (self.options.offline or self.options.limits)

    @property
    def alters_fish(self) -> bool:
        """Tells whether it brings specs, vars or allowed hosts."""
        return any(self.change[part] for part in ("specs", "vars", "allow_hosts"))

    def inquiry(self, db: Database) -> Inquiry:
        return Inquiry(Findings(db), self.want, self.change["seeds"])

    def give(self, answer: Answer) -> None:
        with contextlib.suppress(InvalidStateError):
            self.future.set_result(answer)

    def raise_if_failed(self) -> None:
        self.future.result()

    def fail(self, error: BaseException) -> None:
        with contextlib.suppress(InvalidStateError):
            self.future.set_exception(error)


class GetQueue:
    """Keeps the gets of one process until a run takes them. Any thread may use it."""

    def __init__(self) -> None:
        self._gets: deque[Get] = deque()
        self._lock = threading.Lock()
        self.wake: Callable[[], object] = lambda: None  # The run that takes from it sets this.

    def put(self, get: Get) -> None:
        with self._lock:
            self._gets.append(get)
        with contextlib.suppress(RuntimeError):  # That run has ended.
            self.wake()

    def put_back(self, gets: Sequence[Get]) -> None:
        with self._lock:
            self._gets.extendleft(reversed(gets))

    def first(self) -> Get | None:
        with self._lock:
            return self._first()

    def _first(self) -> Get | None:
        while self._gets and self._gets[0].future.done():
            self._gets.popleft()
        return self._gets[0] if self._gets else None

    def take(self, suits: Callable[[Get], bool] = lambda _: True) -> Get | None:
        """Removes and returns the first get, if it suits the taker."""
        with self._lock:
            get = self._first()
            return self._gets.popleft() if get and suits(get) else None


class StoredAnswers:
    """Reads through a connection of its own, since an open loop over `show` would hide what is new."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._db: Database | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def give(self, get: Get) -> bool:
        """Answers the get if asking again would do nothing, and tells whether it has."""
        with self._lock:
            if self._is_closed:
                raise UsageError("the fish is closed")
            if get.alters_fish or get.options.limits:
                return False
            self._db = self._db or open_database(self._place)
            with self._db.snapshot():
                inquiry = get.inquiry(self._db)
                answer = inquiry.answer() if inquiry.is_stored else None
        if answer:
            get.give(answer)
        return answer is not None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._db:
                self._db.close()
