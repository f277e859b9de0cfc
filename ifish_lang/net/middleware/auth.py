"""Bearer tokens that are fetched once, kept in memory only, and renewed when a server refuses them."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from ...core.context import Application
from ...core.errors import Failure, Retry
from ..request import OK, RETRY, Request, TokenSource

if TYPE_CHECKING:
    from ..client import Client


class Tokens:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[bytes, str] = {}
        self._fetching: dict[bytes, asyncio.Lock] = {}

    async def get(
        self, source: TokenSource, user: Request, application: Application, refused: str = ""
    ) -> str:
        """Several requests may be refused at once; only the first of them renews."""
        key, secrets = source.request.key(), self._client.secrets
        for name in source.request.secrets:  # a token is worth as much as the secret that bought it
            secrets.pin(f"{name}-token", user)
        async with self._fetching.setdefault(key, asyncio.Lock()):
            if self._known.get(key, refused) == refused:
                response, verdict = await self._client.follow(source.request, application)
                if verdict != OK:
                    raise (Retry if verdict == RETRY else Failure)(f"no token: {response.summary()}")
                try:
                    token = source.read(response)
                except Failure:  # its message would quote the reply
                    token = None
                if not (isinstance(token, str) and token and token.isprintable()):
                    raise Failure(f"no token: the selector found none in the reply of {response.url}")
                secrets.hide(token, "token")
                self._known[key] = token
        return self._known[key]
