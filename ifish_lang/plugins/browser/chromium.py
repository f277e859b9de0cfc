"""Renders many pages in one Chromium, through Playwright. A page that crashes or hangs costs only its own tab."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import shutil
import signal
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import Error, Route, async_playwright

from ...content import urls
from ...content.response import Response, ScriptRequest
from ...core.errors import Failure, Postponed, Retry, Skip, StoreError
from ...net.guard import Refused
from ...net.request import Rendering
from .cookies import SharedJar, TabCookies
from .more_rows import QUIET_SECONDS, load_more

Fetch = Callable[[str, str, Mapping[str, str], bytes | None, bool], Awaitable[Response]]
TABS = 4
MAX_REQUESTS = 2000  # One page may make so many.
_CLOSING_SECONDS = 3.0
_LONGEST = 10  # A page has at most so many times its timeout, however long it waits for a host.
_NOTED_BYTES = 32 * 2**20  # So much of the replies to a page's scripts is kept.
_NOT_LOADED = ("image", "font", "media", "eventsource", "ping", "manifest", "texttrack")
_SANDBOX_ERROR = re.compile("No usable sandbox|sandboxing failed|SUID sandbox|move to new namespace")
_NO_SANDBOX = (
    "this system denies it a sandbox, as Ubuntu does from 23.10 on, and as many containers do. "
    "Install Chrome or Chromium as a system package and name it, as in IFISH_BROWSER=google-chrome, "
    "or allow this browser user namespaces in AppArmor or the container's settings"
)
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Whatever is not routed, such as a socket, gets nowhere.
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
)


class _Visit:
    """Renders one page in one tab."""

    def __init__(
        self,
        document: Response,
        fetch: Fetch,
        cookies: TabCookies,
        deadline: asyncio.Timeout,
        seconds: float,
        notice: Callable[[str], None],
    ) -> None:
        self.document = document
        self._fetch = fetch
        self._deadline = deadline
        self._notice = notice
        self.cookies = cookies
        self._latest = (deadline.when() or 0) + (_LONGEST - 1) * seconds
        self.pending: set[asyncio.Task[Any]] = set()
        self.fetched: list[tuple[ScriptRequest, Response]] = []
        self._fetched_bytes = 0
        self._requests = 0
        self._busy_since = 0.0
        self.quiet_since = time.monotonic()
        self.problem: BaseException | None = None
        self.is_over = False

    def end(self, problem: BaseException) -> None:
        if not (self.problem or self.is_over or self._deadline.expired()):
            self.problem = problem
            self._deadline.reschedule(0)

    async def answer(self, route: Route) -> None:
        request = route.request
        self._requests += 1
        if self._requests == 1:
            await _fulfil(route, self.document)
        elif request.resource_type in _NOT_LOADED or not urls.is_web(request.url):
            await route.abort()
        elif self._requests > MAX_REQUESTS:
            self.end(Failure(f"{self.document.url} makes more than {MAX_REQUESTS:,} requests"))
        else:
            response = await self._fetched(request)
            await (_fulfil(route, response) if response else route.abort())

    async def _fetched(self, request: Any) -> Response | None:
        task = asyncio.current_task()
        is_own = urls.origin(request.url) == urls.origin(self.document.url)
        assert task
        self._busy_since = self._busy_since if self.pending else time.monotonic()
        self.pending.add(task)
        try:
            is_shared = request.resource_type in ("script", "stylesheet")
            await self.cookies.take()
            response = await self._fetch(
                request.url, request.method, request.headers, request.post_data_buffer, is_shared
            )
            await self.cookies.give(response.url)
            self._note(request, response)
            if is_own and (response.status >= 500 or response.status == 429):  # The page would lack a part.
                self.end(Retry(response.summary()))
            return response
        except (Postponed, StoreError) as error:
            self.end(error)
        except (Failure, Skip) as error:
            if is_own and isinstance(error, Retry):
                self.end(error)
            elif isinstance(error, (Refused, Skip)):
                self._notice(f"a rendered page goes without a part from {urls.origin(request.url)}: {error}")
        finally:
            self.pending.discard(task)
            self.quiet_since = time.monotonic()
            # The time that the client takes does not count against the page.
            if not (self.problem or self.is_over or self._deadline.expired()):
                self._deadline.reschedule(
                    min(self._latest, (self._deadline.when() or 0) + self.quiet_since - self._busy_since)
                )
                self._busy_since = self.quiet_since
        return None

    def _note(self, request: Any, response: Response) -> None:
        if request.resource_type in ("fetch", "xhr") and self._fetched_bytes < _NOTED_BYTES:
            asked = ScriptRequest(request.method, request.url, request.headers, request.post_data_buffer)
            self.fetched.append((asked, response))
            self._fetched_bytes += len(response.content)

    async def settle(self, seconds: float) -> None:
        """Waits until the page has made no request for so long. One that never stops asking is taken as it is."""
        began = time.monotonic()
        while self.pending or (
            time.monotonic() < min(max(began, self.quiet_since) + seconds, began + 10 * seconds)
        ):
            await asyncio.sleep(0.01)


async def _fulfil(route: Route, response: Response) -> None:
    headers = {
        name: value
        for name, value in response.headers.items()
        if name not in ("content-encoding", "content-length")
    }
    await route.fulfill(status=response.status, headers=headers, body=response.content)


class _Tab:
    """Gives a tab a context of its own, so that the requests of its workers and pop-ups are known to be its own."""

    visit: _Visit | None = None

    def __init__(self, page: Any) -> None:
        self.page = page
        page.on("crash", self._crashed)
        page.on("popup", lambda popup: popup.close())

    def _crashed(self, _: Any) -> None:
        if self.visit:
            self.visit.end(Failure(f"{self.visit.document.url} crashed its tab"))

    async def route(self, route: Route) -> None:
        with contextlib.suppress(Error):  # The tab has gone meanwhile.
            await (self.visit.answer(route) if self.visit else route.abort())


class Rendered(NamedTuple):
    url: str
    html: str
    has_more: bool  # The page has more than its clicks have loaded.
    fetched: list[tuple[ScriptRequest, Response]]


class Chromium:
    def __init__(self, notice: Callable[[str], None]) -> None:
        self._notice = notice
        self._playwright: Any = None
        self._browser: Any = None
        self._process = 0
        self._free: list[_Tab] = []
        self._slots = asyncio.Semaphore(TABS)
        self._starting = asyncio.Lock()

    async def render(
        self, document: Response, how: Rendering, fetch: Fetch, jar: SharedJar, seconds: float, agent: str
    ) -> Rendered:
        """Gives the page's final URL and its HTML."""
        async with self._slots:
            tab = await self._tab(agent)
            visit = None
            try:
                async with asyncio.timeout(seconds) as deadline:
                    cookies = TabCookies(tab.page.context, jar)
                    await cookies.give(document.url)
                    visit = _Visit(document, fetch, cookies, deadline, seconds, self._notice)
                    tab.visit = visit
                    found = await self._load(tab.page, visit, how)
                    self._leave(tab)
                    await tab.page.goto("about:blank")  # Otherwise its scripts would go on.
                    await cookies.take()
                    await tab.page.context.clear_cookies()  # The next page may have another jar.
                self._free.append(tab)
                return found
            except BaseException as error:
                self._leave(tab)
                is_alive = self._browser is not None and self._browser.is_connected()
                await self._close_tab(tab)
                if not isinstance(error, (TimeoutError, Error)):
                    raise
                if visit and visit.problem:
                    raise visit.problem from None
                if isinstance(error, TimeoutError):
                    awaited = f", or `{how.wait}` did not appear" if how.wait else ""
                    raise Failure(
                        f"{document.url} was not rendered within {seconds:g} s: it hangs{awaited}"
                    ) from None
                reason = f"{document.url} could not be rendered: {error.message.splitlines()[0]}"
                raise (
                    Failure(reason) if is_alive and "closed" not in reason else Retry(reason, attempts=2)
                ) from None

    @staticmethod
    def _leave(tab: _Tab) -> None:
        visit = tab.visit
        tab.visit = None
        if visit:
            visit.is_over = True
            for task in visit.pending:
                task.cancel()

    async def _load(self, page: Any, visit: _Visit, how: Rendering) -> Rendered:
        await page.goto(
            visit.document.url + f"#{how.fragment}".removesuffix("#"), wait_until="domcontentloaded"
        )
        if how.wait:
            await page.locator(f"css={how.wait}").first.wait_for(state="attached")
        await visit.settle(0 if how.wait else QUIET_SECONDS)
        has_more = await load_more(page, how, visit.settle)
        if has_more and how.click:
            self._notice(f"{visit.document.url}: `{how.click}` is still there after max-clicks")
        url = page.url.partition("#")[0] if urls.is_web(page.url) else visit.document.url
        return Rendered(url, await page.content(), has_more, visit.fetched)

    async def _tab(self, agent: str) -> _Tab:
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                await self._launch()
        if self._free:
            return self._free.pop()
        try:
            context = await self._browser.new_context(
                user_agent=agent, service_workers="block", accept_downloads=False
            )
            context.set_default_timeout(0)
            tab = _Tab(await context.new_page())
            await context.route("**/*", tab.route)
        except Error as error:
            raise Retry(f"the browser has gone: {error.message.splitlines()[0]}") from None
        return tab

    async def _launch(self) -> None:
        self._kill()
        self._playwright = self._playwright or await async_playwright().start()
        own = self._playwright.chromium.executable_path
        program = os.environ.get("IFISH_BROWSER") or (own if Path(own).exists() else shutil.which("chromium"))
        if not program:
            raise Failure(
                "`render` needs Chromium; run `playwright install chromium`, or name one in IFISH_BROWSER"
            )
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("IFISH_SECRET_")
        }
        try:
            self._browser = await self._playwright.chromium.launch(
                executable_path=shutil.which(program) or program,
                args=_FLAGS,
                env=environment,
                chromium_sandbox=os.geteuid() != 0,  # As root it would not start.
                handle_sigint=False,
            )
            processes = await (await self._browser.new_browser_cdp_session()).send(
                "SystemInfo.getProcessInfo"
            )
        except Error as error:
            reason = _NO_SANDBOX if _SANDBOX_ERROR.search(error.message) else error.message.splitlines()[0]
            raise Failure(f"the browser {program} did not start: {reason}") from None
        self._process = os.getpgid(next(p["id"] for p in processes["processInfo"] if p["type"] == "browser"))

    async def _close_tab(self, tab: _Tab) -> None:
        try:
            async with asyncio.timeout(_CLOSING_SECONDS):
                await tab.page.context.close()
        except TimeoutError:  # The whole browser hangs.
            self._kill()
        except Error:
            return

    def _kill(self) -> None:
        """Ends the browser, to which Playwright has given a process group of its own."""
        if self._process not in (0, os.getpgrp()):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process, signal.SIGKILL)
        self._process = 0
        self._browser = None
        self._free = []

    async def close(self) -> None:
        self._kill()
        if self._playwright:
            await self._playwright.stop()
