"""Obeys robots.txt, as RFC 9309 has it."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Awaitable, Callable

from protego import Protego

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Postponed, Skip
from ...core.limits import PATIENCE
from ...core.units import spell_duration
from ..request import OK, RETRY, Checks, Request, Send, default_verdict
from .politeness import LONGEST_PARKING, Hosts

AGENT = "ifish"
MAX_BYTES = 512 * 1024
_VALID_SECONDS = 86400.0
_CLOSED_SECONDS = 300.0
_RETRY_WAITS = (0.5, 1.0)
_REMEMBERED_ORIGINS = 10_000
_NO_RULES = Protego.parse("")


def _classify(response: Response) -> str:
    return RETRY if default_verdict(response) == RETRY else OK


def _is_robots_txt(url: str) -> bool:
    return url.endswith("/robots.txt") and url == f"{urls.origin(url)}/robots.txt"


def _parsed(text: str) -> Protego:
    """Parses robots.txt, matching the whole product token. Protego would take any part of it, and no version."""

    def named(line: re.Match[str]) -> str:
        return f"{line[1]}{AGENT if line[2].lower() == AGENT.lower() else 'another'}"

    return Protego.parse(
        re.sub(r"(?im)((?:^|\r)[ \t]*user[- ]?agent[ \t]*[: ][ \t]*)([a-z_-]+)[^\r\n]*", named, text)
    )


class Robots:
    def __init__(self, send: Send, fetch: Send, hosts: Hosts, notice: Callable[[str], None]) -> None:
        """`fetch` is the whole client, through which robots.txt itself is read."""
        self._send = send
        self._fetch = fetch
        self._hosts = hosts
        self._notice = notice
        self._rules: dict[str, tuple[Protego, float]] = {}  # Each comes with the time until which it holds.
        self._reading: dict[str, asyncio.Lock] = {}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        is_checked = request.options.robots and urls.is_web(request.url) and not _is_robots_txt(request.url)
        return (self._check if is_checked else self._send)(request, context)

    async def _check(self, request: Request, context: RuleContext) -> Response:
        origin = urls.origin(request.url) or ""
        rules = await self.of(origin, request.named, context)
        if rules is not _NO_RULES and not rules.can_fetch(request.url, AGENT):
            self._notice(f"robots.txt keeps some pages of {origin} from being fetched")
            raise Skip("skipped: robots.txt disallows it")
        return await self._send(request, context)

    async def of(self, origin: str, named: frozenset[str], context: RuleContext) -> Protego:
        if self._rules.get(origin, (None, 0.0))[1] < time.time():
            async with self._reading.setdefault(origin, asyncio.Lock()):
                if self._rules.get(origin, (None, 0.0))[1] < time.time():
                    rules = await self._read(origin, named, context)
                    if len(self._rules) >= _REMEMBERED_ORIGINS:
                        self._rules = {}
                        self._reading = {}
                    self._rules[origin] = (rules, time.time() + _VALID_SECONDS)
        return self._rules[origin][0]

    async def _read(self, origin: str, named: frozenset[str], context: RuleContext) -> Protego:
        place = urls.endpoint(origin) or ""
        host = self._hosts[place]
        if host.closed_until > time.time():
            raise Postponed(place)
        request = Request(f"{origin}/robots.txt", named=named, checks=Checks(_classify), free=True)
        request.not_before = time.time() - _VALID_SECONDS
        for wait in (*_RETRY_WAITS, None):
            response = await self._fetch(request, context)
            if _classify(response) == OK:
                break
            if wait is None:
                host.closed_until = time.time() + _CLOSED_SECONDS
                self._notice(f"{request.url} answers {response.status}: nothing there is fetched for now")
                raise Postponed(place)
            await asyncio.sleep(wait)
        content = response.content[:MAX_BYTES] if response.status < 300 else b""
        rules = _parsed(content.decode("utf-8-sig", "replace")) if content else _NO_RULES
        host.crawl_delay = min(max(0.0, rules.crawl_delay(AGENT) or 0.0), LONGEST_PARKING)
        if host.crawl_delay > 5:
            self._notice(
                f"{origin} asks for a Crawl-delay of {spell_duration(host.crawl_delay)}; other hosts go on"
            )
        if host.crawl_delay > PATIENCE:
            host.last_start = 0.0  # Otherwise reading robots.txt would use up each run's only turn.
        return rules
