"""Keeps a tab's cookies equal to those of the client's jar, so that scripts can read and set them."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from playwright.async_api import Error

from ...net.jar import Cookie, Jar, Key, host_of, site_of

_LONG_AGO = 1.0


class SharedJar(NamedTuple):
    jar: Jar
    put: Callable[[Cookie], None]  # It is called for what a script has set or deleted.


def _from_browser(written: dict[str, Any]) -> Cookie:
    return Cookie(
        written["name"],
        written["value"],
        written["domain"].strip("[]"),
        written["path"],
        math.inf if written["expires"] < 0 else written["expires"],
        written["secure"],
        written["httpOnly"],
    )


def _for_browser(cookie: Cookie) -> dict[str, Any]:
    return {
        "name": cookie.name,
        "value": cookie.value,
        "domain": f"[{cookie.domain}]" if ":" in cookie.domain else cookie.domain,
        "path": cookie.path,
        "expires": -1 if cookie.expires == math.inf else cookie.expires,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
    }


class TabCookies:
    """Holds the cookies of one page, in a tab that begins with no cookies."""

    def __init__(self, context: Any, shared: SharedJar) -> None:
        self._context = context
        self._shared = shared
        self._sites: set[str] = set()  # The page has asked these.
        self._in_tab: dict[Key, Cookie] = {}
        self._turn = asyncio.Lock()

    async def take(self) -> None:
        """Puts into the jar what scripts have changed."""
        async with self._turn:
            now = {cookie.key: cookie for cookie in map(_from_browser, await self._context.cookies())}
            for cookie in _changes(self._in_tab, now):
                self._shared.put(cookie)
            self._in_tab = now

    async def give(self, url: str) -> None:
        """Puts into the tab what servers have changed, up to the reply from this URL."""
        self._sites.add(site_of(host_of(url)))
        async with self._turn:
            for cookie in _changes(self._in_tab, self._in_jar()):
                with contextlib.suppress(Error):  # One that Chromium refuses still goes to the server.
                    await self._context.add_cookies([_for_browser(cookie)])
                    self._in_tab[cookie.key] = cookie
                    if cookie.expires == _LONG_AGO:
                        del self._in_tab[cookie.key]

    def _in_jar(self) -> dict[Key, Cookie]:
        sites = self._sites | {site_of(cookie.domain) for cookie in self._in_tab.values()}
        cookies = (cookie for site in sites for cookie in self._shared.jar.of_site(site))
        # Bytes that are not UTF-8 would come back changed.
        return {cookie.key: cookie for cookie in cookies if cookie.pair.isprintable()}


def _changes(old: dict[Key, Cookie], new: dict[Key, Cookie]) -> list[Cookie]:
    """Returns the cookies that have changed. A deleted one is given as one that has expired."""
    deleted = [cookie._replace(expires=_LONG_AGO) for key, cookie in old.items() if key not in new]
    return deleted + [new[key] for key in new if key not in old or old[key].value != new[key].value]
