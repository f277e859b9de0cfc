"""Sends the cookies that a host has set. They last for one run, and each login has a jar of its own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable

from ...content import urls
from ...content.response import Response
from ..jar import Cookie, Jar, host_of, parse, site_of, split_pair
from ..login_cookies import LoginCookies
from ..masks import PLACEHOLDER, Mask, in_json, in_url
from ..request import Request, Wire


def _has_password(request: Request) -> bool:
    return bool(
        request.body and re.search(rb'(?i)(pass(word|wd)?|pwd)"?[=:]|__secret_(?!cookie)', request.body)
    )


def _has_credentials(request: Request) -> bool:
    has_header = "authorization" in request.wire.headers or "cookie" in request.headers
    return bool(request.jar or request.secrets or has_header or _has_password(request))


def _fill(text: str, values: dict[str, str], spell: Callable[[str], str] = str) -> str:
    def replace(match: re.Match[str]) -> str:
        value = values.get(match[1])
        return spell(value) if value and value.isprintable() else match[0]

    return PLACEHOLDER.sub(replace, text)


def _filled(wire: Wire, logins: LoginCookies, sent: set[str]) -> Wire:
    """Puts back the values of cookies where a link, form or script hands back their masks.

    Anyone can write a link or a form, so those get only the values of the cookies that are `sent` anyway.
    """
    values = logins.values(sent)
    kind = wire.headers.get("content-type", "")
    body = wire.body
    if body and b"__secret_" in body:
        spell = in_json if "json" in kind else in_url if "urlencoded" in kind else str
        body = _fill(body.decode(errors="surrogateescape"), values, spell).encode(errors="surrogateescape")
    headers = {
        name: _fill(text, values if name == "referer" else logins.values())
        for name, text in wire.headers.items()
    }
    return Wire(_fill(wire.url, values, in_url), headers, body)


class Cookies:
    def __init__(self) -> None:
        self.jars: dict[str, Jar] = defaultdict(Jar)
        self._logins: dict[str, dict[str, LoginCookies]] = {}  # They are kept by site and jar.

    def masks(self, url: str | None) -> list[Mask]:
        """Returns the masks of the cookies that carry a login at the URL's site, or at any."""
        if not self._logins:
            return []
        sites = self._logins.values() if url is None else [self._logins.get(site_of(host_of(url)), {})]
        return [mask for jars in sites for logins in jars.values() for mask in logins.masks]

    def add_to(self, request: Request) -> None:
        wire = request.wire
        jar = self.jars.get(request.jar)
        has_credentials = _has_credentials(request)
        if not ((jar or has_credentials) and urls.is_web(wire.url)):
            return
        host = host_of(wire.url)
        found = jar.for_url(wire.url) if jar else []
        names = {cookie.name for cookie in found}
        written = [pair.strip() for pair in wire.headers.get("cookie", "").split(";")]
        own = {pair: Cookie(*split_pair(pair), host) for pair in written if pair}
        own = {pair: cookie for pair, cookie in own.items() if cookie.name not in names}
        if has_credentials:
            self._logins.setdefault(site_of(host), {}).setdefault(request.jar, LoginCookies())
        if logins := self._logins_at(host, request.jar):
            if request.body and _has_password(request):
                logins.note_login(request.body.decode(errors="replace"))
            for cookie in own.values():
                logins.judge(cookie, "", is_from_login=True)
            for cookie in found:  # A session may have begun before its login.
                logins.judge(cookie, request.url, is_from_login=False)
            if logins.masks:
                wire = _filled(wire, logins, names | {cookie.name for cookie in own.values()})
        if found:
            pairs = [*own, *(cookie.pair for cookie in found)]
            wire = wire._replace(headers=wire.headers | {"cookie": "; ".join(pairs)})
        request.wire = wire

    def take_from(self, response: Response, request: Request) -> Response:
        for header in response.new_cookies:
            if cookie := parse(header, request.wire.url):
                is_from_login = not request.options.login and _has_credentials(request)
                self.put(cookie, request.jar, request.url, is_from_login)
        response.new_cookies = ()
        return response

    def put(self, cookie: Cookie, jar: str, url: str, is_from_login: bool = False) -> None:
        """Keeps a cookie that the server has set, or a script of the page at the URL."""
        if logins := self._logins_at(cookie.domain, jar):
            # A script may have copied the value from a page in which it was masked.
            cookie = cookie._replace(value=_fill(cookie.value, logins.values()))
            logins.judge(cookie, url, is_from_login)
        self.jars[jar].put(cookie)

    def _logins_at(self, domain: str, jar: str) -> LoginCookies | None:
        return self._logins.get(site_of(domain), {}).get(jar)
