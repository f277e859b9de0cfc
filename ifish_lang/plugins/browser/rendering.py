"""Has a browser run a page's scripts, and gives the HTML that they make in place of what the server sent.

The browser has no network of its own. Each request of the page comes back here, and goes through the whole client.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Awaitable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure
from ...net.jar import Cookie
from ...net.masks import stand_in
from ...net.middleware.plugged import ClientParts, InnerStep
from ...net.request import HAS_MORE, Options, Rendering, Request, Send, checked_url

if TYPE_CHECKING:
    from .chromium import Chromium

_KEPT_BYTES = 64 * 2**20  # So much of the scripts and styles that pages share is kept.
_NOT_PASSED_ON = ("host", "user-agent", "accept-encoding", "content-length", "connection", "cookie")
_OF_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding", "etag", "last-modified")


class Renderer(InnerStep):
    def __init__(self, send: Send, client: ClientParts) -> None:
        super().__init__(send, client)
        self._browser: Chromium | None = None
        self._shared: OrderedDict[tuple[str, str], Response] = OrderedDict()

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        how = request.options.render
        return self._render(request, how, context) if how else self._send(request, context)

    async def _render(self, request: Request, how: Rendering, context: RuleContext) -> Response:
        if not find_spec("playwright"):
            raise Failure(
                "`render` needs a browser; run `pip install '.[browser]' && playwright install chromium` in the clone"
            )
        from .chromium import Chromium
        from .cookies import SharedJar

        page = await self._send(request, context)
        if not (
            200 <= page.status < 300
            and page.format == "html"
            and urls.is_web(page.url)
            and page.content.strip()
        ):
            return page
        login = request.options.login
        jar_name = login.name() if login else request.jar
        secrets = self._client.secrets

        async def fetch(
            url: str, method: str, headers: Mapping[str, str], body: bytes | None, is_shared: bool
        ) -> Response:
            own = {name: value for name, value in headers.items() if name not in _NOT_PASSED_ON}
            part = Request(
                checked_url(url),
                method,
                own,
                body,
                request.named,
                jar=jar_name,
                stored=False,
                options=Options(robots=request.options.robots),
            )
            if "cookie" in request.headers and urls.origin(url) == urls.origin(request.url):
                written = request.headers["cookie"]
                part.headers["cookie"] = written
                part.secrets = frozenset(name for name in request.secrets if stand_in(name) in written)
            part.not_before = context.task.not_before
            return await (
                self._fetch_shared(part, context)
                if is_shared and method == "GET"
                else self._client.fetch(part, context)
            )

        def put(cookie: Cookie) -> None:
            self._client.cookies.put(cookie, jar_name, page.url)

        # Scripts read the cookies, so whatever comes from the browser may hold one.
        self._browser = self._browser or Chromium(lambda text: self._client.notice(secrets.masked(text)))
        limits = self._client.hosts.limits
        jar = SharedJar(self._client.cookies.jars[jar_name], put)
        try:
            url, html, has_more, fetched = await self._browser.render(
                page, how, fetch, jar, limits.timeout, request.wire.headers["user-agent"]
            )
        except Failure as error:
            error.args = (secrets.masked(str(error)),)
            raise
        if len(content := html.encode(errors="replace")) > limits.max_size:
            raise Failure(f"{page.url}, once rendered, is larger than the limit of {limits.max_size:,} bytes")
        headers = {name: value for name, value in page.headers.items() if name not in _OF_THE_WIRE}
        if has_more:
            headers[HAS_MORE] = "true"
        headers["content-type"] = "text/html; charset=utf-8"
        rendered = Response(url if url == page.url else secrets.masked(url), page.status, headers, content)
        secrets.mask(rendered, page.url)
        rendered.fetched_by_scripts = fetched
        return rendered

    async def _fetch_shared(self, request: Request, context: RuleContext) -> Response:
        # A part is shared only between pages for which the guard has passed it.
        key = (request.url, request.jar + " ".join(sorted(request.named)))
        if (kept := self._shared.get(key)) and kept.checked >= request.not_before:
            return kept
        response = await self._client.fetch(request, context)
        if response.status == 200:
            self._shared[key] = response
            while sum(len(held.content) for held in self._shared.values()) > _KEPT_BYTES:
                self._shared.popitem(last=False)
        return response

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
