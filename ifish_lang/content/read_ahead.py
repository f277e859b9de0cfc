"""Reads a response off the loop's thread, before its rules ask. Where that fails, they read it themselves."""

from __future__ import annotations

import asyncio
import contextlib
import marshal
import os
import sys
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..core.errors import Failure
from ..core.threads import in_thread
from . import documents, html, media
from .page import Anchor, Page
from .reader_process import LENGTH_BYTES, framed
from .response import Response

_BYTES_BEFORE_STARTING = 300_000  # a short crawl would not earn the process's start-up back
_MOST_WAITING_BYTES = 2**20  # beyond these, the loop would only wait, and may as well read a page itself
_as_anchor: Any = partial(tuple.__new__, Anchor)  # without a call in Python for each


async def read_pdf_ahead(response: Response, own: Mapping[str, media.Handler]) -> None:
    handler = None if response.dropped else media.handler_for(response, own)
    if handler and handler.read is documents.read_pdf:
        content = response.content  # on this thread, which alone may read the store
        with contextlib.suppress(Failure):
            await in_thread(lambda: content and media.read(response, own))


class ReadAhead:
    def __init__(self) -> None:
        self._bytes = self._waiting_bytes = 0
        self._process: asyncio.subprocess.Process | None = None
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
            has_room = self._waiting_bytes < _MOST_WAITING_BYTES
            if self._process and has_room and (found := await self._ask(self._process, response)):
                title, targets, *rest = found
                page = Page(title, *html.readers(response), *rest)
                page.targets = list(map(_as_anchor, targets))
                media.remember(response, handler, page)

    async def _ask(self, process: asyncio.subprocess.Process, response: Response) -> Any:
        assert process.stdin
        process.stdin.write(message := framed((response.url, dict(response.headers), response.content)))
        self._waiting.append(answer := asyncio.get_running_loop().create_future())
        self._waiting_bytes += len(message)
        try:
            return await answer
        finally:
            self._waiting_bytes -= len(message)

    async def _listen(self) -> None:
        pipe = asyncio.subprocess.PIPE
        command = (sys.executable, "-P", "-m", f"{__package__}.reader_process")
        with contextlib.suppress(OSError, EOFError):
            process = await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
            )
            try:
                assert process.stdout
                self._process = process
                while True:
                    length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
                    found = marshal.loads(await process.stdout.readexactly(length))
                    if not (asker := self._waiting.popleft()).done():
                        asker.set_result(found)
            finally:
                self._process = None
                for asker in self._waiting:
                    if not asker.done():
                        asker.set_result(None)
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])
