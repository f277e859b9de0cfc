"""Logs in once for all services that share a login, and again when it has expired.

It stands below the cache, and follows redirects itself, so that a login page is never stored.
"""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field, replace

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure, Retry
from ...core.values import Json
from ..filling import filled_in
from ..request import RETRY, Filling, Login, Request, Send, default_verdict
from .secrets import placeholder, variable_of

_FRUITLESS_LOGINS = 2  # So many logins in a row may let no request in.
_PAUSE_SECONDS = 900.0  # It follows a login that the server was too busy for.


class NewSession(Failure):
    """There has been a new login, and the request was of use only in the session before."""


@dataclass
class _Session:
    number: int = 0  # It counts the logins so far.
    fruitless: int = 0
    has_let_in: bool = False
    failure: str = ""
    failed_until: float = 0.0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Logins:
    def __init__(self, send: Send, follow: Send) -> None:
        """`follow` is `send` for a new request, with its redirects."""
        self._send = send
        self._follow = follow
        self._sessions: dict[str, _Session] = {}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        login = request.options.login
        return self._logged_in(request, login, context) if login else self._send(request, context)

    async def _logged_in(self, request: Request, login: Login, context: RuleContext) -> Response:
        if unset := [variable_of(name) for name in sorted(login.page.secrets) if not placeholder(name)]:
            raise Failure(f"the login needs a secret; set {' and '.join(unset)}")
        request.jar = login.name()
        session = self._sessions.setdefault(request.jar, _Session())
        expired = 0
        for _ in range(3):  # Another request's login may have ended the one that this went out with.
            is_repeated = bool(expired)
            expired = await self._session_after(expired, session, login, context)
            if is_repeated and request.needs_session:
                raise NewSession(f"the login ended before {request.url} was asked")
            response = await self._send(request, context)
            if target := request.leads_to(response):
                response = await self._follow(request.redirected(response.status, target), context)
            if not (_is_expired(response, login, context) or _shows_the_form(response, login)):
                session.fruitless = 0
                session.has_let_in = True
                return response
            if login.finds_fields and session.has_let_in:  # A crawl meets pages that this user may not see.
                session.fruitless = 0
        raise Failure(f"{request.url} asks for a login although there has just been one")

    async def _session_after(
        self, expired: int, session: _Session, login: Login, context: RuleContext
    ) -> int:
        """Returns the number of a live session. Of several requests that are refused at once, only one logs in."""
        async with session.turn:
            if session.fruitless >= _FRUITLESS_LOGINS and session.number == expired and not session.failure:
                session.failure = "the site lets nothing in after it; check the user and the password"
                session.failed_until = math.inf
            if session.number == expired and session.failed_until <= time.time():
                await self._log_in(session, login, context)
            if session.failed_until > time.time():
                raise Failure(
                    f"the login at {login.page.url} failed: {session.failure}. "
                    "It is not tried again, so that no account is locked"
                )
            return session.number

    async def _log_in(self, session: _Session, login: Login, context: RuleContext) -> None:
        request = replace(login.page, jar=login.name())
        if login.form is not None:
            page = await self._follow(request, context)
            if default_verdict(page) == RETRY or page.status >= 500:
                raise Retry(f"no login page: {page.summary()}")
            try:
                request = filled_in(page, request, Filling(page.url, _fields(page, login)))
            except ValueError as error:
                session.failure = str(error) if page.status < 400 else page.summary()
                session.failed_until = math.inf
                return
        try:
            answer = await self._follow(replace(request, follow=False), context)
            response = answer
            if target := request.leads_to(answer):
                response = await self._follow(request.redirected(answer.status, target), context)
        except Failure as error:  # The password may have arrived all the same.
            session.failure = str(error)
            session.failed_until = time.time() + _PAUSE_SECONDS
            return
        is_in_doubt = _leads_to_a_broken_page(answer, response)
        if login.finds_fields and _shows_the_form(response, login):
            session.failure = "the site asks for it again; check the user and the password"
            session.failed_until = math.inf
            return
        if not is_in_doubt and (response.status >= 400 or _is_expired(response, login, context)):
            session.failure = f"{response.url} answered {response.status}"
            if response.status < 400:
                session.failure += ", and `expired` is true"
            session.failed_until = time.time() + _PAUSE_SECONDS if response.status >= 500 else math.inf
            return
        session.number += 1
        session.fruitless += 1
        session.failure = ""
        # A login that may have been refused gets no second try.
        if is_in_doubt or _shows_the_form(response, login):
            session.fruitless = _FRUITLESS_LOGINS


def _leads_to_a_broken_page(answer: Response, landing: Response) -> bool:
    """Tells whether the error may be that of the page after the login. The next request must then decide."""
    if landing is answer or landing.method != "GET" or landing.status < 400 or landing.status == 401:
        return False
    return landing.status in (404, 410) or answer.sets_cookie


def _is_expired(response: Response, login: Login, context: RuleContext) -> bool:
    may_tell = response.status not in (304, 429) and response.status < 500
    return response.status == 401 or bool(
        may_tell and login.expired and context.call_back(login.expired, response)
    )


def _shows_the_form(response: Response, login: Login) -> bool:
    """Tells whether the reply is the login page, or redirects there, for a login that has no `expired`."""
    from ...content.forms import forms_of, logins

    if login.expired or not login.form:
        return False
    if response.location:
        return login.finds_fields and logins.leads_to_login(response.location)
    if response.format != "html" or response.dropped:
        return False
    is_there = response.url.partition("?")[0] == login.page.url.partition("?")[0]
    if login.finds_fields:
        found = logins.login_form(response)
        return bool(found and found.user and (is_there or logins.is_login_page(response)))
    if not (is_there or logins.is_login_page(response)):
        return False
    return any(form.names >= set(login.form) for form in forms_of(response))


def _fields(page: Response, login: Login) -> Mapping[str, Json]:
    from ...content.forms.logins import login_form

    given = login.form or {}
    if not login.finds_fields:
        return given
    if not (found := login_form(page)):
        raise ValueError("the page has no form with a password field")
    return ({found.user: given["user"]} if found.user else {}) | {found.password: given["password"]}
