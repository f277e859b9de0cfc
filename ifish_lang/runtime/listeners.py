"""Calls listeners after each commit, within a timeout. A listener's error is recorded, and stops nothing."""

from __future__ import annotations

import inspect
import time

from ..core.context import RuleContext
from ..core.errors import Failure, Overrun, StoreError, describe
from ..core.infochunk import Infochunk
from ..core.interfaces import Hook
from ..core.units import timestamp
from ..core.values import brief, decode
from ..engine.execute.timeouts import TICK
from ..engine.record.events import Events, Failed, Listener
from ..store.tables.catalog import Catalog
from .environment import Environment

_FAILURES = "listener failures"


def _where(listener: Listener) -> str:
    code = getattr(listener, "__code__", None)
    return f"{code.co_filename.rsplit('#', 1)[0]}:{code.co_firstlineno}" if code else type(listener).__name__


def _name(kind: str, listener: Listener) -> str:
    return f"listener for {kind} at {_where(listener)}"


class Listeners(Hook):
    def __init__(self, events: Events, environment: Environment, catalog: Catalog) -> None:
        self._events = events
        self._environment = environment
        self._catalog = catalog
        self.context = RuleContext.outside_rules(environment)
        self._kinds_sent: set[str] = set()
        self._overran: set[int] = set()  # These are the ids of the listeners that have timed out.
        self.failures: dict[str, int] = {}  # This counts each listener's failures in this run.

    def after_commit(self) -> None:
        while self._events.uncommitted:
            kind, fact, details = self._events.uncommitted.popleft()
            chunk = self._environment.chunk(fact)
            self._events.send(kind, Failed(details[0], chunk, details[1]) if details else chunk)

    def call(self, kind: str, listener: Listener, subject: object) -> None:
        """Calls one listener with the subject of an event, and records any error."""
        if not self._environment.is_here:  # It is a warning, on the thread of whoever made a change.
            self._events.call_directly(kind, listener, subject)
            return
        self._kinds_sent.add(kind)
        # A listener that has timed out must not hold up each later event for as long.
        timeout = TICK if id(listener) in self._overran else None
        try:
            with self.context.activated():
                given = self._environment.timeouts.limit(timeout, listener, subject)
            if inspect.iscoroutine(given):
                given.close()
                raise Failure("a listener cannot be async; make it a plain function")
        except StoreError:
            raise
        except (Exception, SystemExit) as error:
            self._fail(kind, listener, subject, error)

    def _fail(self, kind: str, listener: Listener, subject: object, error: BaseException) -> None:
        name = _name(kind, listener)
        message = describe(error, _where(listener))
        if isinstance(error, Overrun):
            self._overran.add(id(listener))
            message = message.partition(";")[0]
        count = self.failures.get(name, 0) + 1
        self.failures[name] = count
        about = decode(subject._fact.text) if isinstance(subject, Infochunk) else brief(str(subject), 200)
        row = {
            "type": kind,
            "input": about,
            "error": brief(message, 2000),
            "count": count,
            "time": timestamp(time.time()),
        }
        self._catalog[_FAILURES] |= {name: row}
        if count == 1:
            self._events.notice(f"the {name} failed: {message}")

    def forget_mended(self) -> None:
        """Drops the failures of listeners that are gone, or that this run has called without an error."""
        kept = set(self.failures)
        for kind, listeners in self._events.listeners.items():
            if kind not in self._kinds_sent:
                kept.update(_name(kind, listener) for listener in listeners)
        self._catalog[_FAILURES] = {
            name: row for name, row in self._catalog[_FAILURES].items() if name in kept
        }
