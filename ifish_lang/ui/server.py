"""Serves the API and the static files."""

from __future__ import annotations

import asyncio
import contextlib
import queue
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from aiohttp import web

from ..core.errors import FishError, SpecError, UsageError
from ..core.plugins import missing
from ..core.threads import fulfil, in_thread
from ..core.values import Json, encode
from ..operations import registry
from ..operations.model import Effect, Operation, Route
from ..operations.params import values_of
from . import guard, routes, stored, uploads
from .added_views import added_views, address_of, described
from .apart import answer_apart
from .downloads import write_download
from .page_fish import ChildRun, PageFish

MAX_REQUEST_BYTES = 16 * 2**20
_LONGEST_URL = 2**16  # It may hold a query in SQL.
FILES = Path(__file__).parent / "static"
_INDEXING_SECONDS = 0.02  # It indexes so long at a time, which is the most that it delays an answer.

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def _json(value: Json, status: int = 200) -> web.Response:
    return web.Response(text=encode(value), status=status, content_type="application/json")


async def _given(request: web.Request, route: Route) -> Mapping[str, Json]:
    if request.method != "POST" or route.takes_file:
        return request.query
    try:
        given = orjson.loads(await request.read() or b"{}")
    except ValueError as error:
        raise UsageError(f"the request is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise UsageError("the request is not a JSON object")
    return given


class Server:
    """Reads on one thread and changes on another, so that a slow change holds up no view.

    The changes are the main thread's, where a signal can interrupt a runaway rule.
    """

    def __init__(self, location: str, token: str, attached: bool) -> None:
        self._location = location
        self._token = token
        self._attached = attached
        self._operations = registry.routes()
        self._run = ChildRun(location)
        self._reader = PageFish(self._run)
        self._changer = PageFish(self._run)
        self._added_views = added_views()
        self._reading = ThreadPoolExecutor(1)
        self._last_asked = 0.0
        self.changes: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def close(self) -> None:
        for part in self._run, self._changer, self._reader:
            part.close()

    def _read(self, function: Callable[..., Any], *arguments: Any) -> Awaitable[Any]:
        return asyncio.wrap_future(self._reading.submit(function, *arguments))

    @web.middleware
    async def _guarded(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        guard.require_the_user(request, self._token)
        self._last_asked = time.monotonic()
        try:
            return await handler(request)
        except web.HTTPNotFound:
            if not request.path.startswith("/api/"):
                raise
            return _json({"error": f"there is no such route, and {missing('it')}"}, 404)
        except SpecError as error:
            return _json({"error": str(error), "problems": list(map(vars, error.problems))}, 400)
        except FishError as error:
            return _json({"error": str(error)}, 400 if isinstance(error, UsageError) else 503)

    async def _front(self, _: web.Request) -> web.StreamResponse:
        return web.FileResponse(FILES / "index.html")

    async def _serve(self, operation: Operation, route: Route, request: web.Request) -> web.StreamResponse:
        values = values_of(operation, await _given(request, route))
        if route.handler:
            response: web.StreamResponse = await operation.load(route.handler)(self, values)
            return response
        if route.apart:
            return _json(await answer_apart(self._location, operation.route_name or "", values, request))
        if route.takes_file:
            async with uploads.received(request) as content:
                return await self._answer(operation, route, values | {"content": content})
        return await self._answer(operation, route, values)

    async def _answer(self, operation: Operation, route: Route, values: Mapping[str, Json]) -> web.Response:
        answer = partial(routes.answer, operation, route, values=values)
        if route.alone:
            return _json(await in_thread(partial(self._with_own_fish, answer)))
        if operation.effect is Effect.READS:
            return _json(await self._read(answer, self._reader))
        return _json(await self._change(partial(answer, self._changer)))

    def _with_own_fish(self, answer: Callable[[PageFish], Json]) -> Json:
        with PageFish(self._run) as fish:
            return answer(fish)

    def _change(self, change: Callable[[], Json]) -> Awaitable[Json]:
        outcome: Future[Json] = Future()
        outcome.set_running_or_notify_cancel()
        self.changes.put(lambda: fulfil(outcome, change))
        return asyncio.wrap_future(outcome)

    async def about(self, _: Mapping[str, Json]) -> web.Response:
        languages = {
            path.stem: orjson.loads(path.read_bytes())["language"]
            for path in sorted(FILES.glob("messages/*.json"))
        }
        views = [described(name, view) for name, view in self._added_views.items()]
        about = {
            "name": self._reader.name,
            "languages": languages,
            "attached": self._attached,
            "views": views,
        }
        return _json(about | {"upload_bytes": uploads.MAX_UPLOAD_BYTES})

    async def stored(self, values: Mapping[str, Json]) -> web.Response:
        page = await self._read(lambda: stored.inert_page(self._reader.response(values["id"])))
        headers = {"Content-Security-Policy": stored.POLICY}
        return web.Response(body=page.encode(errors="replace"), content_type="text/html", headers=headers)

    async def export(self, values: Mapping[str, Json]) -> web.Response:
        file = tempfile.TemporaryFile()  # noqa: SIM115  the response closes it
        try:
            headers = await asyncio.to_thread(write_download, self._location, values, file)
        except BaseException:
            file.close()
            raise
        file.seek(0)
        return web.Response(body=file, headers=headers)

    def _index_a_little(self) -> bool:
        """Indexes for a moment unless the fish works, and tells whether more is left."""
        try:
            return self._reader.status()["state"] != "running" and self._reader.index(_INDEXING_SECONDS) > 0
        except FishError:  # A view will meet it too, and report it.
            return False

    async def _work_ahead(self) -> None:
        with contextlib.suppress(FishError):
            await self._read(partial(self._reader.counts, subtypes=True))
        while True:
            quiet = time.monotonic() - self._last_asked > 0.2
            if not (quiet and await self._read(self._index_a_little)):
                await asyncio.sleep(2 if quiet else 0.2)

    async def listen(self, listener: socket.socket, ended: asyncio.Event) -> None:
        app = web.Application(middlewares=[self._guarded], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(guard.add_headers)
        app.add_routes(web.static(address_of(name), view.folder) for name, view in self._added_views.items())
        app.add_routes([web.get("/", self._front), web.static(guard.STATIC, FILES)])
        for name, operation in self._operations.items():
            assert operation.route
            add = app.router.add_get if operation.method == "GET" else app.router.add_post
            add(f"/api/{name}", partial(self._serve, operation, operation.route))
        runner = web.AppRunner(app, access_log=None, max_line_size=_LONGEST_URL, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        ahead = asyncio.create_task(self._work_ahead())
        await ended.wait()
        ahead.cancel()
        await runner.cleanup()
        self._reading.shutdown(cancel_futures=True)


def serve(location: str, listener: socket.socket, token: str, attached: bool = False) -> None:
    """Serves until Ctrl-C or SIGTERM. An `attached` page belongs to a run, and ends with it."""
    with contextlib.closing(Server(location, token, attached)) as server:
        ended = asyncio.Event()
        loop = asyncio.new_event_loop()
        thread = threading.Thread(
            target=loop.run_until_complete, args=(server.listen(listener, ended),), daemon=True
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        thread.start()
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                server.changes.get()()
        loop.call_soon_threadsafe(ended.set)
        thread.join()
