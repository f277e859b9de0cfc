"""Gets a form's page and sends the form. It stands below the cache, so that only the answer is stored."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlsplit

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, Retry
from ..filling import filled_in
from ..request import RETRY, Checks, Filling, Request, Send, default_verdict, pairs
from .login import NewSession
from .politeness import retry_after

ANSWERED_AT = "content-location"  # This header says where the form led, so that an example's links resolve.
_ATTEMPTS = 3  # A login may end between the page and the form.


@dataclass
class _Session:
    """Has the forms of one site take turns, since it may keep only a visitor's latest token and latest search."""

    latest: str = ""  # It names the form that was sent last.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Forms:
    def __init__(self, send: Send, follow: Send) -> None:
        """`follow` is `send` for a new request, with its redirects."""
        self._send = send
        self._follow = follow
        self._sessions: dict[tuple[str | None, str, bool], _Session] = defaultdict(_Session)

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        filling = request.filling
        return self._in_turn(request, filling, context) if filling else self._send(request, context)

    async def _in_turn(self, request: Request, filling: Filling, context: RuleContext) -> Response:
        options = request.options
        plain = replace(request, filling=None)
        if filling.is_sent and _names_the_fields(request.url, filling):
            return await self._send(plain, context)
        login = options.login.name() if options.login else ""
        session = self._sessions[urls.origin(filling.page), login, options.asks_for_token]
        async with session.turn:
            for _ in range(_ATTEMPTS):
                try:
                    return await self._answer(plain, filling, session, context)
                except NewSession:
                    session.latest = ""
        raise Failure(f"the login ends each time before the form of {filling.page} is sent")

    async def _answer(
        self, request: Request, filling: Filling, session: _Session, context: RuleContext
    ) -> Response:
        if not filling.is_sent or session.latest != filling.name():
            session.latest = ""
            response = await self._submit(request, filling, context)
            session.latest = filling.name() if response.status < 400 else ""
        if filling.is_sent:
            if not session.latest:
                raise _refusal("the form was refused before a further page", response)
            response = await self._follow(replace(request, needs_session=True), context)
        if response.url != request.url:
            is_same_origin = urls.origin(response.url) == urls.origin(request.url)
            origin = urls.origin(response.url) if is_same_origin else ""
            response.headers[ANSWERED_AT] = response.url.removeprefix(origin or "")
        return response

    async def _submit(self, request: Request, filling: Filling, context: RuleContext) -> Response:
        # The service's own checks are meant for the answer, and not for the form's page.
        page = await self._follow(replace(request, url=filling.page, checks=Checks(), follow=True), context)
        if page.status >= 300:
            raise _refusal("the form's page is not there", page)
        try:
            sending = filled_in(page, request, filling)
        except ValueError as error:
            raise Failure(str(error)) from None
        sending.needs_session = True
        response = await self._follow(sending, context)
        if response.status >= 500 and await sending.verdict(response, context) == RETRY:
            raise Retry(response.summary(), retry_after(response.headers.get("retry-after"), time.time()))
        return response


def _refusal(cause: str, response: Response) -> Failure:
    message = f"{cause}: {response.summary()}"
    if default_verdict(response) == RETRY:
        return Retry(message, retry_after(response.headers.get("retry-after"), time.time()))
    return Failure(message)


def _names_the_fields(url: str, filling: Filling) -> bool:
    """Tells whether a link says by itself what was searched for, and so needs no session."""
    return set(pairs(filling.fields)) <= set(parse_qsl(urlsplit(url).query))
