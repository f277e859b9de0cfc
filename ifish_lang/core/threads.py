"""Moves work between threads and coroutines."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import ctypes
import threading
import time
import types
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

# If a caller of `in_thread` has set this, it is told the CPU seconds that the thread has used.
thread_meter: contextvars.ContextVar[Callable[[float], None]] = contextvars.ContextVar("thread_meter")


class Interrupt(BaseException):
    """Is raised inside code that has overrun, where `except Exception` will not stop it."""


def interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupt))


def fulfil(future: Future[Any], function: Callable[[], Any]) -> None:
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)


@types.coroutine
def stepwise(coroutine: Coroutine[Any, Any, Any], call: Callable[..., Any]) -> Generator[Any, Any, Any]:
    """Awaits a coroutine, and runs each stretch between two of its awaits through `call`."""
    resume: Callable[[Any], Any] = coroutine.send
    argument = None
    while True:
        try:
            awaited = call(resume, argument)
        except StopIteration as end:
            return end.value
        try:
            resume = coroutine.send
            argument = yield awaited
        except GeneratorExit:
            coroutine.close()
            raise
        except BaseException as error:
            resume = coroutine.throw
            argument = error


def outside_event_loop(function: Callable[[], T], on_interrupt: Callable[[], object] | None = None) -> T:
    """Calls a function that starts an event loop. If this thread has one, as in a notebook, it uses another thread.

    A Ctrl-C then calls `on_interrupt`, if it is given, which should make the function end.
    """
    if asyncio._get_running_loop() is None:
        return function()
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(function)
        try:
            return outcome.result()
        except KeyboardInterrupt:
            if on_interrupt is None:
                raise
            on_interrupt()
            return outcome.result()


async def in_thread(function: Callable[[], Any]) -> Any:
    """Runs the function as asyncio.to_thread does, but on a daemon thread, which cannot keep the process alive."""
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def work() -> None:
        with contextlib.suppress(Interrupt, RuntimeError):  # The work was abandoned, or the loop has closed.
            result = None
            error = None
            try:
                result = function()
            except BaseException as raised:
                error = raised
            if meter := thread_meter.get(None):
                meter(time.thread_time())
            loop.call_soon_threadsafe(lambda: None if outcome.done() else outcome.set_result((result, error)))

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    try:
        result, error = await outcome
    except asyncio.CancelledError:
        if thread.ident and thread.is_alive():
            interrupt(thread.ident)
        raise
    if error:
        raise error
    return result
