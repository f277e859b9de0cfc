"""Takes in the requests of other threads and processes, between two turns of the loop."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import groupby
from typing import Any

from ..core.errors import StoreError
from ..core.interfaces import Hook
from ..core.loop import POLL_SECONDS
from ..core.threads import fulfil
from ..core.values import Json, halves
from . import control
from .gets import GET, GIVE_WAY
from .runtime import Runtime
from .watcher import Watcher

Posted = tuple[str, float, Json]  # It has a message's ticket, the time when it was posted, and the message.
_PAUSE_PER_SECOND = 5  # After a second of installing, the requests of rules wait for so many seconds.
_ORDERS = ("stop", "pause", "resume", "refresh", "accept")  # These steer the run, and change no spec.


class InboxHook(Hook):
    def __init__(self, runtime: Runtime, started: float, stay: bool, steer: Callable[[Json], bool]) -> None:
        self._runtime = runtime
        self._started = started
        self._stay = stay
        self._steer = steer
        self._watcher = Watcher(runtime) if stay else None
        self._calls: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._calls_lock = threading.Lock()
        self._is_closed = False
        self._polled = 0.0
        self._rules_wait_until = 0.0
        self.wake: Callable[[], object] = lambda: None  # Any thread may call this to wake the loop.

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        """Has the loop call the function and then commit. The future is cancelled if the run ends first."""
        future: Future[Any] = Future()
        with self._calls_lock:
            if self._is_closed:
                future.cancel()
            else:
                self._calls.append((future, function))
                self.wake()
        return future

    def close(self) -> None:
        """Cancels the calls that wait, and any that are submitted later."""
        with self._calls_lock:
            self._is_closed = True
        for future, _ in self._calls:
            future.cancel()

    def before_turn(self) -> None:
        if self._calls or time.monotonic() - self._polled >= POLL_SECONDS:
            self._poll()

    def on_idle(self) -> bool:
        self._rules_wait_until = 0.0
        return self._poll() or self._stay  # The specs that rules install wait in the inbox too.

    def _poll(self) -> bool:
        """Handles the calls, messages and saved files that wait. Returns whether there was a call or a message."""
        runtime = self._runtime
        self._polled = time.monotonic()
        messages = [each for each in runtime.store.inbox.unanswered() if each[2]["do"] not in (GET, GIVE_WAY)]
        if self._polled < self._rules_wait_until:
            messages = [(ticket, at, message) for ticket, at, message in messages if not message.get("own")]
        has_requests = bool(self._calls or messages)
        self._make_calls()
        self._handle(messages)
        has_reloaded = self._watcher is not None and self._watcher.poll()
        if has_reloaded or has_requests:
            runtime.commit()
            runtime.scheduler.reset_round_counts()
        return has_requests

    def _make_calls(self) -> None:
        while self._calls:
            future, function = self._calls.popleft()
            fulfil(future, partial(self._committed, function))
            if isinstance(error := future.exception(), StoreError):
                raise error

    def _handle(self, messages: list[Posted]) -> None:
        for are_installs, group in groupby(messages, lambda message: message[2]["do"] == "install"):
            if are_installs:
                self._install(list(group))
                # Each change goes over all specs, so a busy rule's installs are left to pile up for a while.
                now = time.monotonic()
                self._rules_wait_until = now + _PAUSE_PER_SECOND * (now - self._polled)
            else:
                for message in group:
                    self._answer(*message)

    def _committed(self, function: Callable[[], Any]) -> Any:
        result = function()
        self._runtime.commit()
        return result

    def _install(self, messages: list[Posted]) -> None:
        """Installs all the specs in one change. If that is refused, it tries each half, to find those at fault."""
        first, *more = (message for _, _, message in messages)
        if not more:
            self._answer(*messages[0])
        elif "result" in control.reply_to(self._runtime, first | {"more": more}):
            for ticket, _, _ in messages:
                self._runtime.store.inbox.withdraw(ticket)
        else:
            for half in halves(messages):
                self._install(half)

    def _answer(self, ticket: str, posted: float, message: Json) -> None:
        runtime = self._runtime
        inbox = runtime.store.inbox
        if message["do"] in _ORDERS:
            is_current = posted >= self._started  # An older order was meant for a run that has ended.
            inbox.answer(ticket, control.reply_of(lambda: self._steer(message) if is_current else None))
        elif message.get("own"):  # A rule has posted it, and nobody waits for the reply.
            reply = control.reply_to(runtime, message)
            if "result" not in reply:
                reason = reply.get("error") or reply["problems"][0]["message"]
                runtime.events.notice(f"a rule could not {message['do']}: {reason}")
            inbox.withdraw(ticket)
        else:
            inbox.answer(ticket, control.reply_to(runtime, message))
