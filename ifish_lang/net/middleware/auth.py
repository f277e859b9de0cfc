"""Adds bearer tokens, which are fetched once, kept in memory only, and renewed when they are old or refused."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import NamedTuple

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, Retry
from ..request import OK, RETRY, Request, Send, TokenSource
from .secrets import Secrets

_USED_SHARE = 0.9  # The rest of a token's lifetime is for a request that is on its way.


class _Token(NamedTuple):
    text: str
    renew_at: float


class Tokens:
    def __init__(self, send: Send, fetch: Send, secrets: Secrets) -> None:
        """`fetch` is the whole client, through which a token is asked for."""
        self._send = send
        self._fetch = fetch
        self._secrets = secrets
        self._known: dict[bytes, _Token] = {}
        self._fetching: dict[bytes, asyncio.Lock] = {}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        source = request.options.token
        return self._with_token(request, source, context) if source else self._send(request, context)

    async def _with_token(self, request: Request, source: TokenSource, context: RuleContext) -> Response:
        for name in source.request.secrets:  # A token is worth as much as the secret that bought it.
            self._secrets.pin(f"{name}-token", request)
        token = None
        for _ in range(2):
            token = await self._token(source, context, refused=token)
            self._secrets.hide(token.text, "token", request.url)
            request.wire.headers["authorization"] = f"Bearer {token.text}"
            response = await self._send(request, context)
            # A token may grow old while the request waits for its turn.
            if not (response.status == 401 or (response.status == 403 and token.renew_at <= time.time())):
                break
        return response

    async def _token(self, source: TokenSource, context: RuleContext, refused: _Token | None) -> _Token:
        """Returns a valid token. Of several requests that are refused at once, only the first renews it."""
        key = source.request.key()
        async with self._fetching.setdefault(key, asyncio.Lock()):
            known = self._known.get(key)
            if known is None or known is refused or known.renew_at <= time.time():
                response = await self._fetch(source.request, context)
                if (verdict := await source.request.verdict(response, context)) != OK:
                    raise (Retry if verdict == RETRY else Failure)(f"no token: {response.summary()}")
                try:
                    token = context.call_back(source.read, response)
                except Failure:  # Its message would quote the reply.
                    token = None
                if not (isinstance(token, str) and token and token.isprintable()):
                    raise Failure(f"no token: the selector found none in the reply of {response.url}")
                self._secrets.hide(token, "token", response.url)
                self._known[key] = _Token(token, time.time() + _USED_SHARE * _lifetime(response))
        return self._known[key]


def _lifetime(response: Response) -> float:
    """Gives OAuth's `expires_in`, which some servers write as text. Without it, a token lasts until it is refused."""
    try:
        seconds = float(response.json()["expires_in"])
    except (Failure, LookupError, TypeError, ValueError, OverflowError):
        return math.inf
    return seconds if seconds > 0 else math.inf
