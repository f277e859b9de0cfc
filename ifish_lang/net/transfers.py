"""Runs libcurl's transfers on the event loop.

pycurl's own driver gives the loop a callback for each socket, each timer and each end. Here all sockets stand behind
one selector, so that one callback starts all new transfers and takes all replies that have come.
"""

from __future__ import annotations

import asyncio
import math
import selectors
import time
from contextlib import suppress

import pycurl

_KEPT_CONNECTIONS = 100
_BOTH = selectors.EVENT_READ | selectors.EVENT_WRITE
_WANTED = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: _BOTH,
}
_READY = {
    selectors.EVENT_READ: pycurl.CSELECT_IN,
    selectors.EVENT_WRITE: pycurl.CSELECT_OUT,
    _BOTH: pycurl.CSELECT_IN | pycurl.CSELECT_OUT,
}


class Transfers:
    """Runs the transfers that share their connections."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _KEPT_CONNECTIONS)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._selector = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._ends: dict[pycurl.Curl, asyncio.Future[None]] = {}
        self._timer: asyncio.Handle | None = None
        self._timer_due = math.inf
        self._descriptor: int = self._selector.fileno()  # type: ignore[attr-defined,unused-ignore]
        self._loop.add_reader(self._descriptor, self._advance)

    def start(self, handle: pycurl.Curl) -> asyncio.Future[None]:
        """Returns the transfer's end, which may be a pycurl.error. Whoever stops waiting for it must `abandon` it."""
        self._multi.add_handle(handle)
        end = self._ends[handle] = self._loop.create_future()
        self._advance_in(0)
        return end

    def abandon(self, handle: pycurl.Curl) -> None:
        if self._ends.pop(handle, None):
            with suppress(pycurl.error):
                self._multi.remove_handle(handle)

    def _watch(self, wanted: int, socket: int, *_: object) -> None:
        if socket in self._watched:
            self._watched.remove(socket)
            self._selector.unregister(socket)
        if wanted in _WANTED:
            self._selector.register(socket, _WANTED[wanted])
            self._watched.add(socket)

    def _advance_in(self, milliseconds: int) -> None:
        """Sets the timer, unless it comes earlier anyway. To advance too early does no harm."""
        due = time.monotonic() + milliseconds / 1000 if milliseconds else 0.0
        if due >= self._timer_due:
            return
        if self._timer:
            self._timer.cancel()
        self._timer_due = due
        if milliseconds:
            self._timer = self._loop.call_later(milliseconds / 1000, self._on_timer)
        else:
            self._timer = self._loop.call_soon(self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._timer_due = math.inf
        self._advance()

    def _advance(self) -> None:
        try:
            for key, events in self._selector.select(0):
                self._multi.socket_action(key.fd, _READY[events])
            self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
            _, ended, failed = self._multi.info_read()
        except pycurl.error as error:  # libcurl would never report their ends.
            ended = []
            failed = [(handle, pycurl.E_FAILED_INIT, str(error)) for handle in self._ends]
        for handle in ended:
            self._end(handle, None)
        for handle, code, message in failed:
            self._end(handle, pycurl.error(code, message))
        if (milliseconds := self._multi.timeout()) >= 0:
            self._advance_in(milliseconds)

    def _end(self, handle: pycurl.Curl, error: pycurl.error | None) -> None:
        end = self._ends[handle]
        self.abandon(handle)
        if end.cancelled():
            return
        if error:
            end.set_exception(error)
        else:
            end.set_result(None)

    def close(self) -> None:
        for handle, end in list(self._ends.items()):
            self.abandon(handle)
            end.cancel()
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self._descriptor)
        self._multi.close()
        self._selector.close()
