"""Follows redirects. Each hop goes through all the later steps."""

from __future__ import annotations

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure
from ..request import Request, Send

MAX_REDIRECTS = 20


class Redirects:
    def __init__(self, send: Send) -> None:
        self._send = send

    async def send(self, request: Request, context: RuleContext) -> Response:
        first = request.url
        request.cache_key = request.key()
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._send(request, context)
            if (target := request.leads_to(response)) is None:
                return response
            request = request.redirected(response.status, target)
            # What a target answers may depend on the way there, so each chain has its own keys.
            # A hop that was not stored hands its key on, and a replay skips it.
            if response.id is not None:
                request.cache_key = request.key(after=request.cache_key)
        raise Failure(f"{first} redirects more than {MAX_REDIRECTS} times")
