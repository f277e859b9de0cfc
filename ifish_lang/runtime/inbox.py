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
from .runtime import Runtime
from .watcher import Watcher

Message = tuple[str, float, Json]  # with its ticket, and when it was posted
_PAUSE_PER_SECOND = 5
_ORDERS = ("stop", "pause", "resume", "refresh", "accept")  # for the run, and not for the fish


class InboxHook(Hook):
    def __init__(self, runtime: Runtime, started: float, stay: bool, steer: Callable[[Json], None]) -> None:
        self._runtime, self._started, self._stay, self._steer = runtime, started, stay, steer
        self._watcher = Watcher(runtime) if stay else None
        self._calls: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._calls_lock = threading.Lock()
        self._over, self._polled = False, 0.0
        self._rules_wait_until = 0.0
        self.wake: Callable[[], object] = lambda: None  # from any thread

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        """Has the loop call the function, and commit. Cancelled if the run ends first."""
        future: Future[Any] = Future()
        with self._calls_lock:
            if self._over:
                future.cancel()
            else:
                self._calls.append((future, function))
                self.wake()
        return future

    def close(self) -> None:
        with self._calls_lock:
            self._over = True
        for future, _ in self._calls:
            future.cancel()

    def before_turn(self) -> None:
        if self._calls or time.monotonic() - self._polled >= POLL_SECONDS:
            self._poll()

    def on_idle(self) -> bool:
        self._rules_wait_until = 0.0
        return self._poll() or self._stay  # a meta-rule's installs wait in the inbox too

    def _poll(self) -> bool:
        """True if anything came."""
        runtime, self._polled = self._runtime, time.monotonic()
        messages = runtime.store.inbox.unanswered()
        if self._polled < self._rules_wait_until:
            messages = [message for message in messages if not message[2].get("own")]
        heard = bool(self._calls or messages)
        while self._calls:
            future, function = self._calls.popleft()
            fulfil(future, partial(self._committed, function))
            if isinstance(error := future.exception(), StoreError):
                raise error
        for are_installs, group in groupby(messages, lambda message: message[2]["do"] == "install"):
            if are_installs:
                self._install(list(group))
                # Each change goes over all specs, so the installs of a busy rule gather meanwhile.
                now = time.monotonic()
                self._rules_wait_until = now + _PAUSE_PER_SECOND * (now - self._polled)
            else:
                for message in group:
                    self._answer(*message)
        if (self._watcher and self._watcher.poll()) or heard:
            runtime.commit()
            runtime.scheduler.reset_round_counts()
        return heard

    def _committed(self, function: Callable[[], Any]) -> Any:
        result = function()
        self._runtime.commit()
        return result

    def _install(self, messages: list[Message]) -> None:
        """All in one change. If that is refused, it halves them, down to those that are at fault."""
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
        runtime, inbox = self._runtime, self._runtime.store.inbox
        if message["do"] in _ORDERS:
            is_current = posted >= self._started  # an older one was meant for a run that has ended
            inbox.answer(ticket, control.reply_of(lambda: self._steer(message) if is_current else None))
        elif message.get("own"):
            if "result" not in (reply := control.reply_to(runtime, message)):
                reason = reply.get("error") or reply["problems"][0]["message"]
                runtime.events.notice(f"a rule could not {message['do']}: {reason}")
            inbox.withdraw(ticket)
        else:
            inbox.answer(ticket, control.reply_to(runtime, message))
