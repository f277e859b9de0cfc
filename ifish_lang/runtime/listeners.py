"""Calls listeners: after the commit, within a timeout, and so that an error is kept and harms nothing."""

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

_KEPT = "listener failures"


def _where(listener: Listener) -> str:
    code = getattr(listener, "__code__", None)
    return f"{code.co_filename.rsplit('#', 1)[0]}:{code.co_firstlineno}" if code else type(listener).__name__


def _name(kind: str, listener: Listener) -> str:
    return f"listener for {kind} at {_where(listener)}"


class Listeners(Hook):
    def __init__(self, events: Events, environment: Environment, catalog: Catalog) -> None:
        self._events, self._environment, self._catalog = events, environment, catalog
        self.context = RuleContext.outside_rules(environment)
        self._kinds_sent: set[str] = set()
        self._overran: set[int] = set()
        self.failures: dict[str, int] = {}  # in this run, by listener

    def after_commit(self) -> None:
        while self._events.uncommitted:
            kind, fact, details = self._events.uncommitted.popleft()
            chunk = self._environment.chunk(fact)
            self._events.send(kind, Failed(details[0], chunk, details[1]) if details else chunk)

    def call(self, kind: str, listener: Listener, subject: object) -> None:
        if not self._environment.is_here:  # a warning, on the thread of whoever made a change
            self._events.call_directly(kind, listener, subject)
            return
        self._kinds_sent.add(kind)
        try:
            with self.context.activated():
                given = self._environment.timeouts.limit(
                    TICK if id(listener) in self._overran else None, listener, subject
                )
            if inspect.iscoroutine(given):
                given.close()
                raise Failure("a listener cannot be async; make it a plain function")
        except StoreError:
            raise
        except (Exception, SystemExit) as error:
            self._fail(kind, listener, subject, error)

    def _fail(self, kind: str, listener: Listener, subject: object, error: BaseException) -> None:
        name, message = _name(kind, listener), describe(error, _where(listener))
        if isinstance(error, Overrun):  # it must not hold up each later event for as long
            self._overran.add(id(listener))
            message = message.partition(";")[0]
        self.failures[name] = count = self.failures.get(name, 0) + 1
        about = decode(subject._fact.text) if isinstance(subject, Infochunk) else brief(str(subject), 200)
        row = {
            "type": kind,
            "input": about,
            "error": brief(message, 2000),
            "count": count,
            "time": timestamp(time.time()),
        }
        self._catalog[_KEPT] |= {name: row}
        if count == 1:
            self._events.notice(f"the {name} failed: {message}")

    def forget_mended(self) -> None:
        """Drops the failures of listeners that are gone, or that this run has called without an error."""
        silent = {
            kind: listeners
            for kind, listeners in self._events.listeners.items()
            if kind not in self._kinds_sent
        }
        kept = {*self.failures, *(_name(kind, listener) for kind in silent for listener in silent[kind])}
        self._catalog[_KEPT] = {name: row for name, row in self._catalog[_KEPT].items() if name in kept}
