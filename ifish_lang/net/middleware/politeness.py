"""Keeps to each host's connections and pace, and to the run's budget of requests."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Postponed
from ...core.limits import PATIENCE, Limits
from ...core.rule import ANY_HOST, LOCAL, Rule
from ...core.units import spell_duration
from ..guard import is_loopback
from ..request import RETRY, Request, Send

DEFAULT_INTERVAL = 0.2
LONGEST_PARKING = 7 * 86400.0
_SHORT_WAIT = 5.0


@dataclass(slots=True)
class Host:
    loopback: bool
    slots: int
    declared: float | None = None  # It is the strictest interval of the services that use it.
    crawl_delay: float = 0.0
    last_start: float = 0.0
    parked_until: float = 0.0
    closed_until: float = 0.0  # It is like parking, but for this run only.
    active: int = 0
    unsent: int = 0  # These requests have had their turn, and have not left yet.


def retry_after(header: str | None, now: float) -> float | None:
    """Returns the seconds that a Retry-After header asks for, or None where it makes no sense."""
    try:
        seconds = float(header or "")
    except ValueError:
        from email.utils import parsedate_to_datetime  # It is slow to import.

        try:
            seconds = max(0.0, parsedate_to_datetime(header or "").timestamp() - now)
        except (ValueError, OverflowError):
            return None
    return min(seconds, LONGEST_PARKING) if seconds >= 0 else None


class Hosts:
    """Tells the agenda which hosts may get a request, and when."""

    def __init__(self, limits: Limits, offline: bool, parked: dict[str, float]) -> None:
        self.limits = limits
        self.offline = offline
        self.requests = 0
        self.paused = False
        self.deadline = math.inf  # The run ends then.
        self._hosts: dict[str, Host] = {}
        self._active = 0
        self._freed = asyncio.Event()
        for place, until in parked.items():
            self[place].parked_until = until

    def __getitem__(self, place: str) -> Host:
        host = self._hosts.get(place)
        if host is None:
            host = self._hosts[place] = Host(is_loopback(urls.hostname(place)), self.limits.per_host)
        return host

    @property
    def stored_only(self) -> bool:
        return self.offline or self.limits.max_requests == 0

    @property
    def spent(self) -> bool:
        return self.limits.max_requests is not None and self.requests >= self.limits.max_requests

    @property
    def requests_left(self) -> float:
        most = self.limits.max_requests
        return math.inf if most is None or self.stored_only else most - self.requests

    def reopen(self) -> int:
        closed = [host for host in self._hosts.values() if host.closed_until > time.time()]
        for host in closed:
            host.closed_until = 0.0
        return len(closed)

    def parked(self) -> dict[str, float]:
        """Returns the pauses that hosts have asked for, and that the next run must keep too."""
        ends = {place: max(h.parked_until, h.last_start + h.crawl_delay) for place, h in self._hosts.items()}
        return {place: until for place, until in ends.items() if until > time.time()}

    def recent(self) -> dict[str, float]:
        """Returns when each host was last asked, if its interval has not passed since."""
        now = time.time()
        hosts = self._hosts.items()
        return {
            place: host.last_start for place, host in hosts if host.last_start + self.interval(host) > now
        }

    def recall(self, recent: dict[str, float]) -> None:
        for place, asked in recent.items():
            self[place].last_start = asked

    def closed(self) -> dict[str, float]:
        """Returns until when each host gets no request, as it has asked or since its robots.txt cannot be read."""
        now = time.time()
        return {
            p: until for p, h in self._hosts.items() if (until := max(h.parked_until, h.closed_until)) > now
        }

    def forget_rules(self) -> None:
        for host in self._hosts.values():
            host.declared = None
            host.slots = self.limits.per_host

    def expect(self, rule: Rule, host: str, interval: float | None = None) -> None:
        if host != ANY_HOST and (rule.per_host or interval or rule.interval is not None):
            state = self[host]
            if (interval or rule.interval) is not None:
                state.declared = max(state.declared or 0.0, interval or 0.0, rule.interval or 0.0)
            state.slots = min(state.slots, rule.per_host or state.slots)

    def interval(self, host: Host) -> float:
        if host.declared is None and self.limits.interval is None:
            return max(host.crawl_delay, 0.0 if host.loopback else DEFAULT_INTERVAL)
        return max(host.crawl_delay, host.declared or 0.0, self.limits.interval or 0.0)

    def _next_start(self, host: Host) -> float:
        last_start = time.time() if host.unsent else host.last_start
        return max(host.parked_until, host.closed_until, last_start + self.interval(host))

    def opens(self, host: str, running: int) -> float:
        if self.stored_only:
            return 0.0
        if self.spent or time.time() >= self.deadline:
            return math.inf
        if host == ANY_HOST:
            return 0.0
        state = self[host]
        if running >= state.slots:
            return math.inf
        interval = self.interval(state)
        if not interval:
            return max(state.parked_until, state.closed_until)
        if running > state.active:  # One has been started, and is about to take the next turn.
            return max(self._next_start(state), time.time() + min(interval, 0.02))
        return self._next_start(state)

    async def enter(self, places: Sequence[str], free: bool, patience: float | None) -> None:
        """Waits for the turn of a host and any quota at it, and takes it. What should not wait here is postponed."""
        hosts = list(map(self.__getitem__, places))
        while True:
            now = time.time()
            if (self.spent and not free) or self.paused or now >= self.deadline:
                raise Postponed(places[0])
            starts = list(map(self._next_start, hosts))
            wait = max(starts) - now
            if wait <= 0 and self._has_slot(hosts[0]):
                break
            if patience is None or wait > patience:
                _, slowest = max(zip(starts, places, strict=True))
                raise Postponed(slowest)
            if wait > 0:
                await asyncio.sleep(wait + 0.001)
            else:
                self._freed.clear()
                await self._freed.wait()
        for host in hosts:
            host.last_start = now
            host.active += 1
        self._active += 1
        if not free:
            self.requests += 1

    def _has_slot(self, host: Host) -> bool:
        return host.active < host.slots and self._active < self.limits.concurrency

    @contextlib.contextmanager
    def holding_turn(self, place: str) -> Iterator[None]:
        """Makes the host's interval count from the end of the block, for a transport that sends late."""
        host = self[place]
        host.unsent += 1
        try:
            yield
        finally:
            host.unsent -= 1
            host.last_start = time.time()

    def leave(self, places: Sequence[str]) -> None:
        for place in places:
            self[place].active -= 1
        self._active -= 1
        self._freed.set()


async def _pause(request: Request, response: Response, context: RuleContext) -> float | None:
    """Returns how long the reply, or else the spec, asks to leave the host alone."""
    now = time.time()
    headers = response.headers
    status = response.status
    stated = next(
        (s for name, s in request.options.pauses if name in ("", str(status), f"{status // 100}xx")), None
    )
    if status not in (429, 503) and not (
        (stated or status == 403) and await request.verdict(response, context) == RETRY
    ):
        return None
    if (seconds := retry_after(headers.get("retry-after"), now)) is not None:
        return seconds
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and (reset := headers.get("x-ratelimit-reset", "")).isdecimal()
    ):
        # Servers give seconds from now, or seconds or milliseconds since 1970.
        at = now + int(reset) if len(reset) < 10 else int(reset[:10])
        return min(max(at - now, 0) + 1, LONGEST_PARKING)
    return stated


class Politeness:
    def __init__(self, send: Send, hosts: Hosts, notice: Callable[[str], None]) -> None:
        self._send = send
        self._hosts = hosts
        self._notice = notice

    async def send(self, request: Request, context: RuleContext) -> Response:
        place = request.endpoint
        hosts = self._hosts
        hosts.expect(context.rule, place)
        places = [place]
        if request.options.quota:  # A pause that the reply asks for then holds for the quota alone.
            places.append(place := request.options.quota.at(place))
            hosts.expect(context.rule, place, request.options.quota.interval)
        # Work that has begun waits where it is. Any other is better off on the agenda, holding no slot.
        at_home = context.task.host in places or request.free
        if context.requests:
            patience: float | None = PATIENCE
        else:
            patience = _SHORT_WAIT if at_home else None
        await hosts.enter(places, request.free, patience)
        if not request.free:
            context.requests += 1
        try:
            response = await self._send(request, context)
        finally:
            hosts.leave(places)
        if response.status >= 400 and (seconds := await _pause(request, response, context)):
            # It is for the application's own next attempt.
            response.headers["retry-after"] = f"{seconds:.3f}"
            hosts[place].parked_until = max(hosts[place].parked_until, time.time() + seconds)
            if seconds > 5:
                then = "parked, other hosts go on" if seconds > PATIENCE else "waiting"
                self._notice(f"{place} asks for a pause of {spell_duration(seconds)}: {then}")
        return response


def only_online(send: Send, hosts: Hosts) -> Send:
    """Postpones a request under `--offline`, and one of a job that was only to try the stored responses."""

    def send_online(request: Request, context: RuleContext) -> Awaitable[Response]:
        if hosts.stored_only or context.task.host == LOCAL:
            raise Postponed(None if hosts.stored_only else request.endpoint)
        return send(request, context)

    return send_online
