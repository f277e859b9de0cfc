"""Lets a rule that runs on a thread use what belongs to the loop's thread."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from ...core.context import Timeouts
from ...core.threads import fulfil

T = TypeVar("T")


class LoopThread:
    """Stands for the thread of the event loop, on which it must be made."""

    event_loop: asyncio.AbstractEventLoop  # It is set while the loop runs.

    def __init__(self, timeouts: Timeouts) -> None:
        self.timeouts = timeouts
        self._thread = threading.get_ident()

    @property
    def is_here(self) -> bool:
        return threading.get_ident() == self._thread

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the function on the loop's thread, which alone may touch the store. No timeout interrupts it."""
        if self.is_here:
            return self.timeouts.hold(function, *arguments)
        result: Future[T] = Future()
        self.event_loop.call_soon_threadsafe(fulfil, result, lambda: function(*arguments))
        return result.result()

    def on_loop(self, coroutine: Coroutine[Any, Any, T]) -> Any:
        """Runs the coroutine on the loop. On the loop's own thread the caller awaits it; on another, this blocks."""
        if self.is_here:
            return coroutine
        result, error = asyncio.run_coroutine_threadsafe(_outcome(coroutine), self.event_loop).result()
        if error:
            raise error
        return result


async def _outcome(coroutine: Coroutine[Any, Any, T]) -> tuple[T | None, BaseException | None]:
    try:
        return await coroutine, None
    except BaseException as error:
        return None, error
