"""Interrupts the user's code when it overruns, and never the engine's."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ...core.errors import Overrun
from ...core.threads import Interrupt, interrupt

T = TypeVar("T")
INLINE_SECONDS = 10.0
TICK = 0.25


def overrun(seconds: float) -> Overrun:
    return Overrun(f"still running after {seconds:g} s; give the rule a longer timeout if it needs one")


class Timeouts:
    """Times the rules with a clock that advances in ticks, and so stands still while the process is suspended."""

    def __init__(self) -> None:
        self.clock = 0.0
        self._ticked: tuple[float, float] | None = None  # It has the time and the CPU time of the last tick.
        # While the user's code has the loop's thread, this has the seconds that are left and when it began.
        self._limit: list[float] | None = None
        self._held = False
        self._switching = threading.Lock()  # It keeps another thread from interrupting what was just held.

    def limit(self, seconds: float | None, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the user's code, and raises Overrun if it takes longer than so many seconds."""
        seconds = seconds or INLINE_SECONDS
        outer = (self._limit, self._held)
        try:
            try:
                self._limit = [seconds, time.monotonic()]
                self._held = False
                return function(*arguments)
            finally:
                with self._switching:
                    self._limit, self._held = outer
        except Interrupt as raised:
            self._limit, self._held = outer
            raise overrun(seconds).with_traceback(raised.__traceback__) from None

    def hold(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the engine's code, which no timeout interrupts."""
        if self._held or self._limit is None:
            return function(*arguments)
        if self._limit[0] <= 0:  # A tick may never catch a rule that does little but call the engine.
            raise Interrupt
        try:
            with self._switching:
                self._held = True
            return function(*arguments)
        finally:
            self._held = False

    def _tick(self) -> bool:
        """Advances the clock, and tells whether to interrupt. A late tick counts as two, unless the CPU was busy."""
        now = time.monotonic()
        used = time.process_time()
        before, used_before = self._ticked or (now, used)
        if now < before:  # A later tick has interrupted this one, and has counted its time.
            return False
        passed = min(now - before, max(2 * TICK, used - used_before))
        self.clock = self.clock + passed
        self._ticked = (now, used)
        if limit := self._limit:
            limit[0] -= min(passed, now - limit[1])
        return limit is not None and limit[0] <= 0 and not self._held

    @contextlib.contextmanager
    def ticking(self) -> Iterator[None]:
        """Keeps the clock going for the calling thread.

        A signal also breaks into sleeps and regular expressions, but only the main thread gets one.
        """
        if self._ticked:
            yield
            return
        self._tick()
        is_main_thread = threading.current_thread() is threading.main_thread()
        try:
            with self._by_signal() if is_main_thread else self._by_thread():
                yield
        finally:
            self._ticked = None

    @contextlib.contextmanager
    def _by_signal(self) -> Iterator[None]:
        def tick(*_: object) -> None:
            if self._tick():
                raise Interrupt

        handler = signal.signal(signal.SIGALRM, tick)
        timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)

    @contextlib.contextmanager
    def _by_thread(self) -> Iterator[None]:
        watched = threading.get_ident()
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(TICK):
                with self._switching:
                    if self._tick():
                        interrupt(watched)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
