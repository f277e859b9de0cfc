"""What a worker knows of the hosts that are leased to it: their robots.txt, their pace, and what has been asked."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict

from protego import Protego

from ...content import urls
from ...net import guard
from ...net.guard import AddressGuard, Reach
from ...net.middleware.robots import AGENT
from ...net.request import Request, Wire
from ...store.tables.bloom import Bits
from .messages import Permit


class Leased:
    def __init__(self) -> None:
        self.robots: dict[str, Protego | None] = {}
        self._asked: Bits | None = None
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_sent: dict[str, float] = {}
        self._guard = AddressGuard()

    def adopt(self, stored: Bits) -> None:
        self._asked = stored

    def note(self, key: bytes) -> None:
        if self._asked is not None:
            self._asked.add(key)

    def admit(self, request: Request, permit: Permit) -> bool:
        """Whether the permit covers a request that has its key. If so, it is made ready for the wire."""
        if self._asked is None or self._asked.may_have(request.cache_key) or request.quota or request.free:
            return False
        if not (request.stored and request.url.startswith(f"{permit.origin}/")):
            return False
        rules = self.robots.get(permit.origin)
        if request.robots and not (rules and rules.can_fetch(request.url, AGENT)):
            return False
        request.endpoint = place = urls.endpoint(permit.origin) or ""
        request.reach = Reach(permit.reach or self._guard.reach(place, request.named))
        if not guard.may_connect(urls.hostname(place), request.reach):
            return False
        request.wire = Wire(request.url, permit.headers | request.headers, request.body)
        self._asked.add(request.cache_key)
        return True

    async def keep_pace(self, place: str, interval: float) -> None:
        """A busy worker gets to several requests at once, though the owner gave them out in turn."""
        async with self._turns[place]:
            if (wait := self._last_sent.get(place, 0.0) + interval - time.time()) > 0:
                await asyncio.sleep(wait)
            self._last_sent[place] = time.time()
