"""Starts the child process that has the fish, and passes calls to it."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping

from ..core.values import Json

_PARTING_SECONDS = 5
_LONGEST_REPLY = 2**28
_ENDED = "the fish's process has ended before it answered; what it had found is kept, so call again"


class Worker:
    """Passes calls to the child process. If that ends, as when a rule makes it crash, the next call starts another."""

    def __init__(self, location: str, has_authors: bool) -> None:
        self._orders = {"fish": location, "has_authors": has_authors}
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._starting = asyncio.Lock()
        self._process: Process | None = None
        self._reading: asyncio.Task[None] | None = None

    async def start(self) -> Process:
        """Returns the child, which it starts if there is none."""
        async with self._starting:
            if self._process is None:
                command = (sys.executable, "-P", "-m", f"{__package__}.child")
                self._process = await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_REPLY, start_new_session=True
                )
                _send(self._process, self._orders)
                self._reading = asyncio.create_task(self._read(self._process))
            return self._process

    async def call(self, tool: str, arguments: Mapping[str, Json]) -> Json:
        """Returns a dict with the `result` of the tool, or with an `error`."""
        process = await self.start()
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            _send(process, {"id": number, "tool": tool, "arguments": arguments})
            return await self._waiting[number]
        except asyncio.CancelledError:
            if process is self._process:
                _send(process, {"cancel": number})
            raise
        finally:
            del self._waiting[number]

    async def _read(self, process: Process) -> None:
        assert process.stdout
        async for line in process.stdout:
            if line.endswith(b"\n"):
                reply = json.loads(line)
                self._give(reply["id"], reply)
        self._process = None
        for number in self._waiting:
            self._give(number, {"error": _ENDED})
        await process.wait()

    def _give(self, number: int, reply: Json) -> None:
        future = self._waiting.get(number)
        if future and not future.done():
            future.set_result(reply)

    async def close(self) -> None:
        """Ends the child. It also ends by itself if this process is killed, since its input then closes."""
        process = self._process
        if process and process.stdin:
            process.stdin.close()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _PARTING_SECONDS)
            if process.returncode is None:
                process.kill()
        if self._reading:
            await self._reading


def _send(process: Process, message: Json) -> None:
    assert process.stdin
    process.stdin.write(json.dumps(message).encode() + b"\n")
