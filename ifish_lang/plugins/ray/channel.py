"""Calls in both directions between the owner and one worker. Ray carries them, in batches."""

from __future__ import annotations

import asyncio
import itertools
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from inspect import iscoroutinefunction
from typing import Any

from ...core.errors import Failure, Overrun, Postponed, Retry, Skip, StoreError, describe

_RESULT = "="
_ERROR = "!"
_CANCEL = "x"


class Lost(BaseException):
    """The other end is gone. This is not an Exception, so that no rule takes it for its own failure."""


class OwnerNeeded(Postponed):
    """This application, or with `always` its rule, can run only in the owner."""

    # These stand in place of a host.
    ONCE = "the owner"
    ALWAYS = "always the owner"

    def __init__(self, always: bool = True) -> None:
        super().__init__(self.ALWAYS if always else self.ONCE)


def portable(error: BaseException) -> BaseException:
    """Returns the error as a class that both ends have, and that means the same to the executor."""
    if isinstance(error, (Postponed, Lost)):
        return error
    text = describe(error, "")
    if isinstance(error, Retry):
        return Retry(text, error.after, error.attempts)
    return next((kind for kind in (Overrun, StoreError, Skip) if isinstance(error, kind)), Failure)(text)


def _settle(future: Future[Any] | asyncio.Future[Any], kind: str, content: Any) -> None:
    if kind == _RESULT:
        future.set_result(content)
    else:
        future.set_exception(content)


class _Call(asyncio.Future[Any]):
    on_cancel: Callable[[], None]

    def cancel(self, msg: Any = None) -> bool:
        if not self.done():
            self.on_cancel()
        return super().cancel(msg)


class Channel:
    """Carries calls both ways.

    The other end may call the `on_…` methods of `served`, which start in the order of the calls.
    """

    def __init__(self, served: object, post: Callable[[bytes], None]) -> None:
        self._served = served
        self._post = post
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._asked: dict[int, Future[Any]] = {}
        self._awaited: dict[int, asyncio.Future[Any]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._closed = False

    def _send(self, kind: str, number: int, content: Any) -> None:
        self._post(pickle.dumps((kind, number, content), pickle.HIGHEST_PROTOCOL))

    def tell(self, name: str, *arguments: Any) -> None:
        self._send(name, -1, arguments)

    def begin(self, name: str, *arguments: Any) -> Future[Any]:
        """Starts a call, for whose result any thread may wait."""
        if self._closed:
            raise Lost
        number = next(self._numbers)
        future = Future[Any]()
        self._asked[number] = future
        self._send(name, number, arguments)
        return future

    def call(self, name: str, *arguments: Any) -> asyncio.Future[Any]:
        """Starts a call. Cancelling its future cancels the work at the other end."""
        if self._closed:
            raise Lost
        number = next(self._numbers)
        self._send(name, number, arguments)
        future = self._awaited[number] = _Call(loop=self._loop)
        future.on_cancel = partial(self._send, _CANCEL, number, None)
        return future

    def receive(self, batch: Sequence[bytes]) -> None:
        """Takes a batch on any thread, so that an answer arrives even while a rule holds the loop for it."""
        calls = []
        for kind, number, content in map(pickle.loads, batch):
            if kind in (_RESULT, _ERROR) and (future := self._asked.pop(number, None)):
                _settle(future, kind, content)
            else:
                calls.append((kind, number, content))
        if calls:
            self._loop.call_soon_threadsafe(self._start, calls)

    def _start(self, calls: Sequence[tuple[str, int, Any]]) -> None:
        if self._closed:
            return
        for name, number, arguments in calls:
            if name in (_RESULT, _ERROR):
                if (future := self._awaited.pop(number, None)) and not future.done():
                    _settle(future, name, arguments)
            elif name == _CANCEL:
                if task := self._serving.get(number):
                    self._loop.call_soon(task.cancel)  # It must have begun, or it would not answer.
            elif not iscoroutinefunction(method := getattr(self._served, f"on_{name}")):
                method(*arguments)
            else:
                task = self._loop.create_task(self._serve(method, number, arguments))
                if number >= 0:
                    self._serving[number] = task

    async def _serve(self, method: Callable[..., Any], number: int, arguments: Any) -> None:
        try:
            result = await method(*arguments)
            if number >= 0:
                self._send(_RESULT, number, result)
        except BaseException as error:
            self._send(_ERROR, number, portable(error))
        finally:
            self._serving.pop(number, None)

    def close(self) -> None:
        self._closed = True
        for task in self._serving.values():
            task.cancel()
        for waiting in (self._asked, self._awaited):
            while waiting:
                if not (future := waiting.popitem()[1]).done():
                    future.set_exception(Lost())
