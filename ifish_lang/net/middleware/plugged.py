"""Runs the steps that plug-ins add. They stand after the cache and robots.txt, and before any credentials."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple, Protocol

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, FishError, PluginError
from ...core.plugins import missing, provided
from ..request import Request, Send, add_headers
from .cookies import Cookies
from .politeness import Hosts
from .secrets import Secrets

# With these, a server could take the request for another than the one that the guard and robots.txt have passed.
_RESERVED_HEADERS = ("host", "content-length", "transfer-encoding")


class Outgoing(NamedTuple):
    """Describes a request that is about to leave. It has placeholders where secrets will be."""

    url: str
    method: str
    headers: Mapping[str, str]  # The names are in lower case.
    rule: str  # This is the name of the rule that asks.


class SendOn(Protocol):
    def __call__(self, headers: Mapping[str, str] = ...) -> Awaitable[Response]:
        """Sends the request on with these further headers, and returns the reply."""


Step = Callable[[Outgoing, SendOn], Awaitable[Response]]


class ClientParts(NamedTuple):
    """Holds what an inner step may use of the client."""

    fetch: Send  # It sends a new request through the whole client.
    hosts: Hosts
    cookies: Cookies
    secrets: Secrets
    notice: Callable[[str], None]


class InnerStep(ABC):
    """Declares a bundled step that makes requests of its own, and so works with the client's private parts."""

    def __init__(self, send: Send, client: ClientParts) -> None:
        self._send = send
        self._client = client

    @abstractmethod
    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]: ...

    @abstractmethod
    async def close(self) -> None: ...


class PluggedSteps:
    """Chains the steps of all plug-ins. A request passes the inner steps, and then the others in their order."""

    def __init__(self, send: Send, client: ClientParts) -> None:
        steps = provided("client_steps")
        inner = [
            name for name, step in steps.items() if isinstance(step, type) and issubclass(step, InnerStep)
        ]
        for name in reversed([name for name in steps if name not in inner]):
            label = f"the step '{name}' of the plug-in '{steps.plugin_of[name]}'"
            if not callable(steps[name]):
                raise PluginError(f"{label} is not a function")
            send = _Confined(steps[name], label, send, client.secrets).send
        self._inner: list[InnerStep] = []
        for name in reversed(inner):
            self._inner.append(steps[name](send, client))
            send = self._inner[-1].send
        self.send = send if "render" in inner else _without_rendering(send)

    async def close(self) -> None:
        for step in self._inner:
            await step.close()


def _without_rendering(send: Send) -> Send:
    """Fails a request for a rendered page, since the page as it is served would give other rows."""

    def send_unrendered(request: Request, context: RuleContext) -> Awaitable[Response]:
        if request.options.render:
            raise Failure(missing("`render`"))
        return send(request, context)

    return send_unrendered


class _Confined:
    """Runs a step on a view of the request, so that it can neither read secrets nor choose where the request goes."""

    def __init__(self, step: Step, label: str, send: Send, secrets: Secrets) -> None:
        self._step = step
        self._label = label
        self._send = send
        self._secrets = secrets

    async def send(self, request: Request, context: RuleContext) -> Response:
        if request.options.asks_for_token or not urls.is_web(request.url):
            return await self._send(request, context)
        later_errors: list[Exception] = []

        async def send_on(headers: Mapping[str, str] = MappingProxyType({})) -> Response:
            onward = self._with_headers(request, headers)
            try:
                return await self._send(onward, context)
            except Exception as error:
                later_errors.append(error)
                raise

        try:
            response = await self._step(self._view(request, context), send_on)
        except Exception as error:
            if isinstance(error, FishError) or error in later_errors:
                raise
            raise Failure(f"{self._label} failed: {type(error).__name__}: {error}") from error
        if not isinstance(response, Response):
            raise Failure(f"{self._label} gave no response; end it with `return await send()`")
        return response

    def _view(self, request: Request, context: RuleContext) -> Outgoing:
        # The script of a rendered page may have copied a login's cookie into its request.
        masked = self._secrets.masked
        headers = {name: masked(value) for name, value in request.wire.headers.items()}
        return Outgoing(masked(request.url), request.method, MappingProxyType(headers), context.rule.name)

    def _with_headers(self, request: Request, headers: Mapping[str, str]) -> Request:
        """Returns a copy, since later steps write credentials into it, and the step may send more than once."""
        added = Request(request.url)
        add_headers(added, headers)
        for name in _RESERVED_HEADERS:
            if name in added.headers:
                raise Failure(f"{self._label} may not set the header '{name}'")
        return replace(request, wire=request.wire._replace(headers=request.wire.headers | added.headers))
