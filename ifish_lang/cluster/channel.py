"""Calls in both directions between the owner and one worker. Ray carries them, in batches."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from typing import Any

from ..core.errors import Failure, Overrun, Postponed, Retry, Skip, StoreError, describe

_RESULT, _ERROR, _CANCEL = "=", "!", "x"


class Lost(BaseException):
    """The other end is gone. Not an Exception, so that no rule takes it for its own failure."""


class OwnerNeeded(Postponed):
    """This application, or with `always` its rule, can run only in the owner."""

    ONCE, ALWAYS = "the owner", "always the owner"  # in place of a host

    def __init__(self, always: bool = True) -> None:
        super().__init__(self.ALWAYS if always else self.ONCE)


def portable(error: BaseException) -> BaseException:
    """The error as a class that both ends have, and that means the same to the executor."""
    if isinstance(error, (Postponed, Lost)):
        return error
    text = describe(error, "")
    if isinstance(error, Retry):
        return Retry(text, error.after, error.attempts)
    return next((kind for kind in (Overrun, StoreError, Skip) if isinstance(error, kind)), Failure)(text)


class Channel:
    """The other end may call the `on_…` coroutines of `served`. They start in the order of the calls."""

    def __init__(self, served: object, post: Callable[[bytes], None]) -> None:
        self._served, self._post, self._loop = served, post, asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._asked: dict[int, Future[Any]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._closed = False

    def _send(self, kind: str, number: int, content: Any) -> None:
        self._post(pickle.dumps((kind, number, content), pickle.HIGHEST_PROTOCOL))

    def tell(self, name: str, *arguments: Any) -> None:
        self._send(name, -1, arguments)

    def begin(self, name: str, *arguments: Any) -> Future[Any]:
        """Any thread may wait for the result. Cancelling it cancels the work at the other end."""
        if self._closed:
            raise Lost
        number, future = next(self._numbers), Future[Any]()
        self._asked[number] = future
        future.add_done_callback(lambda _: self._send(_CANCEL, number, None) if future.cancelled() else None)
        self._send(name, number, arguments)
        return future

    def call(self, name: str, *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.wrap_future(self.begin(name, *arguments))

    def receive(self, batch: Sequence[bytes]) -> None:
        """On any thread, so that an answer arrives even while a rule holds the loop to wait for it."""
        calls = []
        for kind, number, content in map(pickle.loads, batch):
            if kind not in (_RESULT, _ERROR):
                calls.append((kind, number, content))
            elif future := self._asked.pop(number, None):
                with contextlib.suppress(InvalidStateError):
                    (future.set_result if kind == _RESULT else future.set_exception)(content)
        if calls:
            self._loop.call_soon_threadsafe(self._start, calls)

    def _start(self, calls: Sequence[tuple[str, int, Any]]) -> None:
        for name, number, arguments in () if self._closed else calls:
            if name != _CANCEL:
                task = self._loop.create_task(self._serve(name, number, arguments))
                if number >= 0:
                    self._serving[number] = task
            elif number in self._serving:
                self._loop.call_soon(self._serving[number].cancel)  # once it has begun, so that it answers

    async def _serve(self, name: str, number: int, arguments: Any) -> None:
        try:
            result = await getattr(self._served, f"on_{name}")(*arguments)
            if number >= 0:
                self._send(_RESULT, number, result)
        except BaseException as error:
            self._send(_ERROR, number, portable(error))
        finally:
            self._serving.pop(number, None)

    def close(self, error: BaseException | None = None) -> None:
        self._closed = True
        for task in self._serving.values():
            task.cancel()
        while self._asked:
            with contextlib.suppress(InvalidStateError):
                self._asked.popitem()[1].set_exception(error or Lost())
