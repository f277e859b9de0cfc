"""Handles URL schemes other than http and https."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..content.media import type_by_ending
from ..content.response import Response
from ..core.errors import Failure, Retry
from ..core.threads import in_thread
from .files import read_file
from .request import Request, SizeFor


@dataclass
class Schemes:
    own: Mapping[str, Callable[[str], Any]] = field(default_factory=dict)
    folders: Sequence[str] = ()

    def endpoint(self, url: str) -> str | None:
        """Returns a name in place of a host. It has a limit on connections, and no rate."""
        scheme = url.partition(":")[0]
        return f"localhost:{scheme}" if scheme == "file" or scheme in self.own else None

    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response:
        url = request.url
        opener = self.own.get(url.partition(":")[0]) or (lambda url: read_file(url, self.folders, size_for))
        try:
            async with asyncio.timeout(timeout):
                found = await (
                    opener(url) if inspect.iscoroutinefunction(opener) else in_thread(lambda: opener(url))
                )
        except TimeoutError:
            raise Retry(f"{url} did not finish within {timeout:g} s (timeout)", attempts=2) from None
        if found is None:
            return Response(url, 404, {}, b"")
        if isinstance(found, (str, bytes)):
            kind = (type_by_ending(url) or "text/html") + (
                "; charset=utf-8" if isinstance(found, str) else ""
            )
            found = Response(
                url, 200, {"content-type": kind}, found.encode() if isinstance(found, str) else found
            )
        if not isinstance(found, Response):
            raise Failure(f"the handler for {url} must give a Response, text, bytes or None")
        limit = size_for(found)
        found.dropped = limit is None
        if limit and len(found.content) > limit:
            raise Failure(f"{url} is larger than the limit of {limit:,} bytes")
        return found
