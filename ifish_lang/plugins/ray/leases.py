"""Leases each host to one worker, which may then make an application's first request without asking.

One worker, so that it can keep the host's pace, and knows which requests have been made.
"""

from __future__ import annotations

import contextlib
import zlib
from typing import TYPE_CHECKING

from ...core.context import RuleContext
from ...net.client import Client
from ...net.request import Request
from ...store.tables.responses import Responses
from .channel import Lost
from .messages import Permit
from .transport import Routes, WorkerTransport

if TYPE_CHECKING:
    from .handle import WorkerHandle


class Leases:
    def __init__(self, client: Client, responses: Responses, routes: Routes, size: int) -> None:
        self._client, self._responses, self._routes = client, responses, routes
        self._holders: list[WorkerHandle | None] = [None] * size
        client.cache.wait_for_others = self._wait_for_holder

    def join(self, worker: WorkerHandle) -> None:
        self._holders[self._holders.index(None)] = worker
        worker.channel.tell("stored", self._responses.requests())

    def leave(self, worker: WorkerHandle) -> None:
        self._holders[self._holders.index(worker)] = None

    def holder_of(self, endpoint: str) -> WorkerHandle | None:
        return self._holders[zlib.crc32(endpoint.encode()) % len(self._holders)]

    async def _wait_for_holder(self, request: Request) -> None:
        """The holder must not make the request from now on, and may be making it already."""
        holder, sender = self.holder_of(request.endpoint), request.transport
        if not holder or (isinstance(sender, WorkerTransport) and sender.channel is holder.channel):
            return
        holder.channel.tell("asked", request.cache_key)
        if holder.has_permit_for(request.endpoint):
            with contextlib.suppress(Lost):
                await holder.channel.call("wait_for", request.cache_key)

    def permit(self, context: RuleContext, worker: WorkerHandle) -> Permit | None:
        """None where the request needs what only the owner has, or the host is not open just now."""
        client, hosts, place = self._client, self._client.hosts, context.task.host
        origin = self._routes.reached.get(place)
        if (
            not origin
            or context.job.previous
            or context.requests
            or self._routes.is_for_owner(origin, worker.nearby)
        ):
            return None
        if client.cookies.may_go_to(place) or client.secrets.has_masks(origin):
            return None
        hosts.expect(context.rule, place)
        if not hosts.enter_now(place):
            return None
        if (rules := client.robots.known(origin)) is not worker.robots.get(origin):
            worker.robots[origin] = rules
            worker.channel.tell("robots", origin, rules)
        reach, limits = client.addressing.guard.reach(place, ()), hosts.limits
        terms = hosts.interval(hosts[place]), client.addressing.headers, limits.timeout, limits.max_size
        return Permit(origin, self._responses.reserve_id(), int(reach), *terms)
