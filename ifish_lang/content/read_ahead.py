"""Reads a response off the loop's thread, before its rules ask. Where that fails, they read it themselves."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import marshal
import os
import subprocess
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any, BinaryIO

from ..core.errors import Failure
from ..core.threads import in_thread
from . import documents, html, markup, media
from .page import Anchor, Page
from .reader_protocol import LENGTH_BYTES, command, framed
from .response import Response

_BYTES_BEFORE_STARTING = 300_000  # A short crawl would not earn the process's start-up back.
_MOST_WAITING_BYTES = 2**20  # Beyond these, the loop would only wait, and may as well read a page itself.
_PIPE_BYTES = 2**20
_as_anchor: Any = partial(tuple.__new__, Anchor)  # It needs no call in Python for each anchor.


async def read_pdf_ahead(response: Response, own: Mapping[str, media.Handler]) -> None:
    handler = None if response.dropped else media.handler_for(response, own)
    if handler and handler.read is documents.read_pdf:
        content = response.content  # Only this thread may read the store.
        with contextlib.suppress(Failure):
            await in_thread(lambda: content and media.read(response, own))


def _wide_pipe() -> tuple[BinaryIO, BinaryIO]:
    """Opens a pipe with a large buffer. With a small one, the process would get no work while the loop is busy."""
    reading, writing = os.pipe()
    with contextlib.suppress(AttributeError, OSError):  # Only Linux can.
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return open(reading, "rb", 0), open(writing, "wb", 0)


class ReadAhead:
    def __init__(self) -> None:
        self._bytes = 0
        self._waiting_bytes = 0
        self._pipe: asyncio.WriteTransport | None = None
        self._listening: asyncio.Task[None] | None = None
        self._waiting: deque[asyncio.Future[Any]] = deque()

    async def prepare(self, response: Response, own: Mapping[str, media.Handler]) -> None:
        handler = None if response.dropped else media.handler_for(response, own)
        if not (handler and handler.read is html.read_html):
            await read_pdf_ahead(response, own)
        else:
            self._bytes += len(response.content)
            if self._bytes > _BYTES_BEFORE_STARTING and not self._listening and (os.cpu_count() or 1) > 1:
                self._listening = asyncio.create_task(self._listen())
            # Here a page with many tags would have to be parsed twice.
            is_welcome = self._waiting_bytes < _MOST_WAITING_BYTES or markup.has_many_tags(response.content)
            if self._pipe and is_welcome and (found := await self._ask(self._pipe, response)):
                title, targets, *rest = found
                page = Page(title, *html.readers(response), *rest)
                page.targets = list(map(_as_anchor, targets))
                media.remember(response, handler, page)

    async def _ask(self, pipe: asyncio.WriteTransport, response: Response) -> Any:
        if pipe.is_closing():
            return None
        pipe.write(message := framed((response.url, dict(response.headers), response.content)))
        self._waiting.append(answer := asyncio.get_running_loop().create_future())
        self._waiting_bytes += len(message)
        try:
            return await answer
        finally:
            self._waiting_bytes -= len(message)

    async def _listen(self) -> None:
        loop = asyncio.get_running_loop()
        answers = asyncio.StreamReader(_PIPE_BYTES)
        with contextlib.suppress(OSError, EOFError), contextlib.ExitStack() as ending:
            its_input, to_it = _wide_pipe()
            from_it, its_output = _wide_pipe()
            with its_input, its_output:
                process = subprocess.Popen(
                    command(), stdin=its_input, stdout=its_output, stderr=subprocess.DEVNULL
                )
            ending.callback(process.wait)
            ending.callback(process.kill)
            ending.callback(self._give_up)
            reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(answers), from_it)
            ending.callback(reading.close)
            self._pipe, _ = await loop.connect_write_pipe(asyncio.Protocol, to_it)
            while True:
                length = int.from_bytes(await answers.readexactly(LENGTH_BYTES))
                found = marshal.loads(await answers.readexactly(length))
                if not (asker := self._waiting.popleft()).done():
                    asker.set_result(found)

    def _give_up(self) -> None:
        if self._pipe:
            self._pipe.abort()
        self._pipe = None
        for asker in self._waiting:
            if not asker.done():
                asker.set_result(None)

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])
