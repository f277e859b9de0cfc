"""Runs a rule's code so that whatever it raises, and however long it takes, harms no other."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import ctypes
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from ...core.context import Application, running
from ...core.errors import FishError, Overrun, Postponed, Retry, Skip, StoreError

INLINE_SECONDS = 10.0
BACKGROUND_SECONDS = 30.0
_TICK = 0.25


class _Interrupt(BaseException):
    """Raised inside code that has overrun, where `except Exception` will not stop it."""


def _interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))


class Watchdog:
    """Interrupts inline code at its deadline."""

    def __init__(self) -> None:
        self._deadline: float | None = None

    def _overdue(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def call(self, function: Callable[..., Any], seconds: float | None, *arguments: Any) -> Any:
        seconds = seconds or INLINE_SECONDS
        outer, self._deadline = self._deadline, time.monotonic() + seconds
        try:
            try:
                return function(*arguments)
            finally:
                self._deadline = outer
        except _Interrupt as interrupt:
            self._deadline = outer
            raise _overrun(seconds).with_traceback(interrupt.__traceback__) from None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        # A signal also breaks into sleeps and regular expressions, but only the main thread gets one.
        in_main = threading.current_thread() is threading.main_thread()
        with self._by_signal() if in_main else self._by_thread():
            yield

    @contextlib.contextmanager
    def _by_signal(self) -> Iterator[None]:
        def check(*_: object) -> None:
            if self._overdue():
                raise _Interrupt

        handler = signal.signal(signal.SIGALRM, check)
        timer = signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)

    @contextlib.contextmanager
    def _by_thread(self) -> Iterator[None]:
        watched, ended = threading.get_ident(), threading.Event()

        def watch() -> None:
            while not ended.wait(_TICK):
                if self._overdue():
                    _interrupt(watched)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def apply_inline(self, application: Application) -> None:
        with self._protected(application):
            try:
                self.call(application.rule.transducer, application.rule.timeout, application.chunk)
            except (asyncio.CancelledError, GeneratorExit) as error:  # here these can only be its own
                application.error = error

    def replay(self, application: Application) -> bool:
        """Runs an async rule inline, as long as it need not wait. False if it must."""
        steps = application.rule.transducer(application.chunk)
        with self._protected(application):
            try:
                self.call(steps.send, application.rule.timeout, None)
            except StopIteration:
                return True
            steps.close()
            return False
        return True

    async def apply_in_background(self, application: Application) -> None:
        """The loop cancels it once it is `overdue`."""
        rule = application.rule
        with self._protected(application):
            try:
                if rule.asynchronous:
                    await _Watched(rule.transducer(application.chunk), self, rule.timeout)
                else:
                    await in_thread(lambda: rule.transducer(application.chunk))
            except asyncio.CancelledError:
                if not overdue(application):
                    raise
                raise _overrun(rule.timeout or BACKGROUND_SECONDS) from None

    @contextlib.contextmanager
    def _protected(self, application: Application) -> Iterator[None]:
        token, began = running.set(application), time.perf_counter()
        try:
            yield
        except Skip as skip:
            application.detail = str(skip) or None
        except (Postponed, StoreError, SystemExit) as error:
            application.error = error
        except Exception as error:
            application.discard()
            application.error = self._handle(application, error)
        finally:
            application.seconds += time.perf_counter() - began
            running.reset(token)

    def _handle(self, application: Application, error: Exception) -> Exception | None:
        try:
            verdict = self.call(application.rule.error_handler, None, error, application.chunk)
        except Exception as second:
            verdict, error = "retry" if isinstance(second, Retry) else "fail", second
        if str(verdict) == "skip":
            return None
        if str(verdict) == "retry":
            return error if isinstance(error, Retry) else Retry(describe(error, application.rule.where))
        return FishError(str(error)) if isinstance(error, Retry) else error


class _Watched:
    """Awaits a coroutine with the watchdog set for each stretch between two of its awaits."""

    def __init__(self, coroutine: Any, watchdog: Watchdog, seconds: float | None) -> None:
        self._coroutine, self._watchdog, self._seconds = coroutine, watchdog, seconds

    def __await__(self) -> Any:
        resume, argument = self._coroutine.send, None
        while True:
            try:
                awaited = self._watchdog.call(resume, self._seconds, argument)
            except StopIteration:
                return
            try:
                resume, argument = self._coroutine.send, (yield awaited)
            except BaseException as error:
                resume, argument = self._coroutine.throw, error


async def in_thread(function: Callable[[], Any]) -> Any:
    """Like asyncio.to_thread, but on a daemon thread, which cannot keep the process from ending."""
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def work() -> None:
        with contextlib.suppress(_Interrupt, RuntimeError):  # abandoned, or the loop has closed
            result, error = None, None
            try:
                result = function()
            except BaseException as raised:
                error = raised
            loop.call_soon_threadsafe(lambda: None if outcome.done() else outcome.set_result((result, error)))

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    try:
        result, error = await outcome
    except asyncio.CancelledError:
        if thread.ident and thread.is_alive():
            _interrupt(thread.ident)
        raise
    if error:
        raise error
    return result


def overdue(application: Application) -> bool:
    return application.own_seconds >= (application.rule.timeout or BACKGROUND_SECONDS)


def _overrun(seconds: float) -> Overrun:
    return Overrun(f"still running after {seconds:g} s; give the rule a longer timeout if it needs one")


def describe(error: BaseException, where: str) -> str:
    """The error in a line, with the innermost place in the rule's own file."""
    text = str(error) if isinstance(error, FishError) else f"{type(error).__name__}: {error}"
    own_file = where.rpartition(":")[0]
    lines = [
        line
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.rsplit("#", 1)[0] == own_file
    ]
    return f"{own_file}:{lines[-1]}: {text}" if lines else text
