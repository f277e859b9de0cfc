"""Answers a route in a process of its own, which ends as soon as nobody waits for the answer."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping

from aiohttp import web

from ..core.threads import in_thread
from ..core.values import Json
from .children import Child

_GLANCE_SECONDS = 0.1


async def answer_apart(location: str, route: str, values: Mapping[str, Json], request: web.Request) -> Json:
    from ..runtime.control import result_of

    child = Child({"do": "answer", "fish": location, "route": route, "values": values})
    reply = asyncio.ensure_future(in_thread(child.report))
    try:
        while not (await asyncio.wait([reply], timeout=_GLANCE_SECONDS))[0]:
            if request.transport is None or request.transport.is_closing():
                return None
    finally:
        await in_thread(child.end)
    return result_of(reply.result() or {"error": "the work ended without an answer"})
