"""Builds the client, which is a chain of middleware around one `send`."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from ..content import urls
from ..content.read_ahead import ReadAhead
from ..content.response import Response
from ..core.context import RuleContext
from ..core.errors import Failure, Retry, Skip
from ..core.limits import Limits
from .guard import AddressGuard
from .middleware.addressing import Addressing
from .middleware.auth import Tokens
from .middleware.cache import Cache, ResponseStore
from .middleware.cookies import Cookies
from .middleware.forms import Forms
from .middleware.login import Logins
from .middleware.plugged import ClientParts, PluggedSteps
from .middleware.politeness import Hosts, Politeness, only_online, retry_after
from .middleware.redirects import Redirects
from .middleware.robots import Robots
from .middleware.secrets import Secrets
from .request import NOT_REPEATED, OK, RETRY, SKIP, UNSAFE, Request, Send, Transport, build
from .schemes import Schemes

if TYPE_CHECKING:
    from .transport import HttpTransport


class Client:
    def __init__(
        self,
        store: ResponseStore,
        hosts: Hosts,
        notice: Callable[[str], None],
        pins: dict[str, str],
        on_pin: Callable[[dict[str, str]], None],
        extra: Callable[[Send], Send] = lambda send: send,
    ) -> None:
        """`extra` is one more step, which sees each request that is to leave, before its credentials are added."""
        self.hosts = hosts
        self.notice = notice
        self.read_ahead = ReadAhead()
        self.cookies = Cookies()
        # From the wire outwards: a request passes these from the last to the first.
        secrets = Secrets(Politeness(self._transmit, hosts, notice).send, self.cookies, pins, on_pin)
        tokens = Tokens(secrets.send, self.send, secrets)
        self._onward = Addressing(tokens.send)  # It is for a login's own requests, which are not stored.
        logins = Logins(tokens.send, Redirects(self._onward.send).send)
        self._plugged = PluggedSteps(
            logins.send, ClientParts(self.send, hosts, self.cookies, secrets, notice)
        )
        self._for_forms = Addressing(self._plugged.send)  # It is for a form's page and what it sends.
        forms = Forms(self._plugged.send, Redirects(self._for_forms.send).send)
        self.robots = Robots(only_online(extra(forms.send), hosts), self.send, hosts, notice)
        self.cache = Cache(self.robots.send, store, hosts)
        self.addressing = Addressing(self.cache.send)
        self._redirects = Redirects(self.addressing.send)

    def configure(self, guard: AddressGuard, schemes: Schemes, contact: str) -> None:
        for step in (self.addressing, self._onward, self._for_forms):
            step.configure(guard, schemes, contact)

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        """Gives the reply at the end of any redirects."""
        return self._redirects.send(request, context)

    def _transmit(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        transport = request.transport or (self.http if urls.is_web(request.url) else self.addressing.schemes)
        return _exchange(transport, self.cookies, self.hosts.limits, request, context)

    @cached_property
    def http(self) -> HttpTransport:
        from .transport import HttpTransport  # A replay never needs it.

        return HttpTransport()

    async def aclose(self) -> None:
        await self.read_ahead.close()
        await self._plugged.close()
        if "http" in vars(self):
            await self.http.close()


async def _exchange(
    transport: Transport,
    cookies: Cookies,
    limits: Limits,
    request: Request,
    context: RuleContext,
) -> Response:
    cookies.add_to(request)
    response = await transport.send(
        request, limits.timeout, lambda head: request.checks.size(head, limits.max_size, context)
    )
    return cookies.take_from(response, request)


async def download(url: str, headers: Mapping[str, str], max_size: int) -> Response:
    """Fetches one document outside any fish, by the steps that need none. Only the URL's own host may be private."""
    from .transport import HttpTransport

    request = build(url, headers=headers)
    request.named = frozenset([urls.origin(request.url) or ""])
    transport = HttpTransport()
    addressing = Addressing(partial(_exchange, transport, Cookies(), Limits(max_size=max_size)))
    no_rule = cast(RuleContext, None)  # These steps only hand the context on.
    try:
        response = await Redirects(addressing.send).send(request, no_rule)
    finally:
        await transport.close()
    if response.status != 200:
        raise Failure(response.summary())
    return response


async def fetch(send: Send, request: Request, context: RuleContext) -> Response:
    """Sends a rule's request, and raises Skip, Retry or Failure as its checks say."""
    return accepted(*await judged(send, request, context))


async def judged(send: Send, request: Request, context: RuleContext) -> tuple[Response, str]:
    """Sends a rule's request, and returns the reply with the verdict of its checks."""

    async def exchange() -> tuple[Response, str]:
        context.job.hops.clear()
        response = await send(request, context)
        return response, await request.verdict(response, context)

    context.asked_url = request.url
    if context.doubt and context.doubt.asks_again(len(context.responses) + 1):
        request.not_before = max(request.not_before, context.doubt.ask_after)
    response, verdict = await context.wait_for(exchange())
    if response.id is not None:
        context.read_response(response.id, response.checked, response)
    return response, verdict


def accepted(response: Response, verdict: str) -> Response:
    if verdict == OK:
        return response
    if verdict == SKIP:
        skip = Skip(f"{response.url} answered {response.status}")
        skip.status = response.status
        raise skip
    if verdict == RETRY:
        raise Retry(response.summary(), retry_after(response.headers.get("retry-after"), time.time()))
    if response.location:
        raise Failure(f"{response.url} redirects to {response.location}, which is not a web address")
    if response.status >= 500 and response.method in UNSAFE:
        raise Failure(f"{response.summary()}. {NOT_REPEATED}")
    raise Failure(response.summary())
