"""Bearer tokens that are fetched once, kept in memory only, and renewed when a server refuses them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, Retry
from ..request import OK, RETRY, Request, Send, TokenSource
from .secrets import Secrets


class Tokens:
    def __init__(self, send: Send, fetch: Send, secrets: Secrets) -> None:
        """`fetch` is the whole client, through which a token is asked for."""
        self._send, self._fetch, self._secrets = send, fetch, secrets
        self._known: dict[bytes, str] = {}
        self._fetching: dict[bytes, asyncio.Lock] = {}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        return (
            self._with_token(request, request.token, context)
            if request.token
            else self._send(request, context)
        )

    async def _with_token(self, request: Request, source: TokenSource, context: RuleContext) -> Response:
        for name in source.request.secrets:  # a token is worth as much as the secret that bought it
            self._secrets.pin(f"{name}-token", request)
        token = ""
        for _ in range(2):
            token = await self._token(source, context, refused=token)
            self._secrets.hide(token, "token", request.url)
            request.wire.headers["authorization"] = f"Bearer {token}"
            if (response := await self._send(request, context)).status != 401:
                break
        return response

    async def _token(self, source: TokenSource, context: RuleContext, refused: str) -> str:
        """Several requests may be refused at once; only the first of them renews."""
        key = source.request.key()
        async with self._fetching.setdefault(key, asyncio.Lock()):
            if self._known.get(key, refused) == refused:
                response = await self._fetch(source.request, context)
                if (verdict := await source.request.verdict(response, context)) != OK:
                    raise (Retry if verdict == RETRY else Failure)(f"no token: {response.summary()}")
                try:
                    token = context.call_back(source.read, response)
                except Failure:  # its message would quote the reply
                    token = None
                if not (isinstance(token, str) and token and token.isprintable()):
                    raise Failure(f"no token: the selector found none in the reply of {response.url}")
                self._secrets.hide(token, "token", response.url)
                self._known[key] = token
        return self._known[key]
