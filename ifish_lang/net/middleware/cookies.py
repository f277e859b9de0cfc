"""Sends the cookies that a host has set. They last for one run, and each login has a jar of its own."""

from __future__ import annotations

from collections.abc import Iterable
from http.cookies import Morsel
from typing import TYPE_CHECKING

from ...content import urls
from ...content.response import Response
from ..request import Request

if TYPE_CHECKING:
    from aiohttp import CookieJar


def _site(endpoint: str) -> str:
    return ".".join(urls.hostname(endpoint).split(".")[-2:])


class Cookies:
    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}
        self._sites: set[str] = set()

    def may_go_to(self, endpoint: str) -> bool:
        return bool(self._sites) and _site(endpoint) in self._sites

    def of(self, jar: str) -> Iterable[Morsel[str]]:
        return self._jars.get(jar, ())

    def add_to(self, request: Request) -> None:
        if jar := self._jars.get(request.jar):
            from yarl import URL

            wire = request.wire
            found = jar.filter_cookies(URL(wire.url, encoded=True))
            own = [pair.strip() for pair in wire.headers.get("cookie", "").split(";")]
            pairs = [pair for pair in own if pair and pair.partition("=")[0] not in found]
            if pairs := pairs + [f"{cookie.key}={cookie.coded_value}" for cookie in found.values()]:
                request.wire = wire._replace(headers=wire.headers | {"cookie": "; ".join(pairs)})

    def take_from(self, response: Response, request: Request) -> Response:
        if response.new_cookies:
            from aiohttp import CookieJar  # slow to import, and most services set none
            from yarl import URL

            if request.jar not in self._jars:
                self._jars[request.jar] = CookieJar(unsafe=True, quote_cookie=False)
            url = URL(request.wire.url, encoded=True)
            self._jars[request.jar].update_cookies_from_headers(response.new_cookies, url)
            self._sites.add(_site(request.endpoint))
            response.new_cookies = ()
        return response
