"""Lets a vendor's SDK send its requests through the fish's client."""

from __future__ import annotations

import contextlib
import inspect
import time
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, Self

from ...content.response import Response
from ...core.context import RuleContext, applying, current
from ...core.errors import Failure, FishError, Postponed, UsageError
from ...net.client import accepted, judged
from ...net.foreign import adopted
from ...net.request import OK, RETRY, SKIP, Request, default_verdict
from .rules import environment, require_service

_PACKAGES = ("httpx", "httpx2")
_REFUSALS = (
    401,
    402,
    403,
    407,
)  # These say nothing about the input, just as an error of the server does not.
_OF_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding")  # The body is already unpacked.
_HALT = "halt"


class _Halt(BaseException):
    """Ends the application. It is no Exception, so that an SDK neither wraps it nor tries again."""


def http_client(package: str = "httpx", *, store: bool = True) -> Any:
    """Returns an `httpx.Client` that sends through the fish's client. Some SDKs need that of `"httpx2"`."""
    if str(package) not in _PACKAGES:
        raise UsageError(f"http_client takes 'httpx' or 'httpx2', not {package!r}")
    httpx = import_module(package)
    client = httpx.Client(transport=_Transport(httpx, store), trust_env=False)
    del client.headers["user-agent"]  # The fish names itself, unless the SDK does.
    return client


class _Transport:
    """Sends an SDK's requests through the fish. It serves either package, and so inherits from neither."""

    def __init__(self, httpx: ModuleType, store: bool) -> None:
        self._httpx = httpx
        self._store = store
        self._maker = applying()  # An SDK may send from threads of its own, which know no rule.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Does nothing, since the connections belong to the fish."""

    def handle_request(self, outgoing: Any) -> Any:
        context = applying() or self._maker or current()
        if _HALT in context.unresolved:
            raise _Halt
        try:
            with context.activated():
                response = self._exchange(outgoing, context)
        except (FishError, Postponed) as error:
            context.unresolved = {_HALT: error}
            if context.rule.service:
                raise _Halt from None
            raise
        headers = [
            (name, text.encode(errors="replace"))
            for name, text in response.headers.items()
            if name not in _OF_THE_WIRE
        ]
        stream = self._httpx.ByteStream(response.content)
        return self._httpx.Response(response.status, headers=headers, stream=stream)

    def _exchange(self, outgoing: Any, context: RuleContext) -> Response:
        require_service(context)
        request = adopted(outgoing.method, str(outgoing.url), outgoing.headers, outgoing.read())
        request.named = context.rule.origins
        request.secrets |= context.secrets
        request.stored = request.stored and self._store
        request.options = request.options._replace(accepts_suspect=context.is_accepted)
        # Its headers are left out, since an SDK may try again with another key.
        question = Request(request.url, request.method, body=request.body).key().hex()
        if question in context.unresolved:
            request.not_before = time.time()
        response: Response = environment().on_loop(_reply_to(request, context))
        if inspect.iscoroutine(response):
            response.close()
            raise Failure(
                "http_client would block the fish here; use it in a rule's body that has no `await`"
            )
        _note_outcome(question, response, context)
        return response


async def _reply_to(request: Request, context: RuleContext) -> Response:
    """Returns any reply but one that calls for a later attempt, since the fish does the waiting."""
    response, verdict = await judged(environment().send, request, context)
    return accepted(response, RETRY if verdict == RETRY else OK)


def _is_trouble(response: Response) -> bool:
    return response.status >= 500 or response.status in _REFUSALS


def _note_outcome(question: str, response: Response, context: RuleContext) -> None:
    """Keeps a refusal or an error of the server until the same question gets a better reply."""
    unresolved = {key: error for key, error in context.unresolved.items() if key != question}
    if _is_trouble(response):
        unresolved[question] = Failure(response.summary())
    context.unresolved = unresolved


@contextlib.contextmanager
def surfacing(context: RuleContext) -> Iterator[None]:
    """Ends a service with what has really happened to its SDK's requests, whatever the SDK has made of that."""
    try:
        yield
    except (Exception, _Halt) as error:
        if not context.unresolved:
            _skip_if_missing(error, context)
            raise
    for cause in context.unresolved.values():
        raise cause from None


def _skip_if_missing(error: BaseException, context: RuleContext) -> None:
    """Takes an SDK's error for a 404 as `fetch` takes that reply."""
    response = context.job.response
    if isinstance(error, FishError) or not isinstance(response, Response) or response.method != "GET":
        return
    stated = getattr(getattr(error, "response", None), "status_code", None) or getattr(error, "status", None)
    if stated == response.status and default_verdict(response) == SKIP:
        accepted(response, SKIP)
