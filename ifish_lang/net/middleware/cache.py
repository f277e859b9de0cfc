"""Answers a request from the store where it can, and stores what the server says where that is worth keeping."""

from __future__ import annotations

import asyncio
from typing import Protocol

from ...content.response import InBatch, Response
from ...core.context import RuleContext
from ..request import FAIL, RETRY, Request, Send
from .politeness import Hosts

_CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
# A 304 does not update these. The first describe a body that it lacks, and the others change with every reply.
_NOT_UPDATED = frozenset(
    """content-length content-encoding content-type content-range transfer-encoding
    date expires age connection keep-alive""".split()
)


class ResponseStore(Protocol):
    def latest(self, request: bytes, suspects: bool = False) -> Response | None: ...
    def mark_suspect(self, responses: list[int], suspect: bool = True) -> None: ...
    def confirm(self, request: bytes, response: Response, now: float) -> None: ...
    def put(self, request: bytes, response: Response, keep_body: bool, previous: Response | None) -> None: ...
    def put_part(self, request: bytes, place: InBatch) -> Response: ...


class Cache:
    def __init__(self, send: Send, store: ResponseStore, hosts: Hosts) -> None:
        self._send = send
        self._store = store
        self._hosts = hosts
        self._under_way: dict[bytes, asyncio.Event | None] = {}  # Equal requests are made only once.

    async def send(self, request: Request, context: RuleContext) -> Response:
        if not request.stored:
            return await self._send(request, context)
        key = request.cache_key
        while key in self._under_way:
            done = self._under_way[key] or asyncio.Event()
            self._under_way[key] = done
            await done.wait()
        self._under_way[key] = None
        try:
            response = await self._answer(request, context)
            if response.id is not None and not request.free:
                context.job.hops.append(response.id)
            return response
        finally:
            if awaited := self._under_way.pop(key):
                awaited.set()

    def _latest(self, key: bytes, accepts_suspect: bool) -> Response | None:
        stored = self._store.latest(key, accepts_suspect)
        if stored and stored.suspect and stored.id:
            self._store.mark_suspect([stored.id], suspect=False)
        return stored

    def _is_fresh(self, stored: Response, request: Request, context: RuleContext) -> bool:
        if stored.checked >= max(request.not_before, context.task.not_before):
            return True
        return self._hosts.stored_only and not context.must_ask

    def fresh(self, key: bytes, request: Request, context: RuleContext) -> Response | None:
        """Returns what is stored under the key, if it is recent enough for the request."""
        stored = self._latest(key, request.options.accepts_suspect)
        return stored if stored and self._is_fresh(stored, request, context) else None

    async def _answer(self, request: Request, context: RuleContext) -> Response:
        previous = self._latest(request.cache_key, request.options.accepts_suspect)
        stored = previous
        if stored and (
            await request.checks.wants_body(stored, context) if stored.dropped else not stored.stored_body
        ):
            stored = None
        if stored:
            if self._is_fresh(stored, request, context) and await request.verdict(stored, context) != RETRY:
                return stored
            # A rendered page changes with what its scripts fetch, though its own file stays the same.
            is_same_page = stored.status == 200 and stored.url == request.url and request.method == "GET"
            if is_same_page and not request.options.render:
                for name, condition in _CONDITIONS.items():
                    if (value := stored.headers.get(name)) is not None:
                        request.wire.headers[condition] = value
        response = await self._send(request, context)
        if stored and response.status == 304:
            differing = response.headers.items() - stored.headers.items()
            news = {name: value for name, value in sorted(differing) if name not in _NOT_UPDATED}
            if not news:
                self._store.confirm(request.cache_key, stored, response.checked)
                return stored
            content = b"" if stored.dropped else stored.content
            response = Response(stored.url, stored.status, stored.headers | news, content, stored.method)
            response.dropped = stored.dropped
        if request.body or request.headers:
            response.asked_with = request.headers, request.body or b""
        if _worth_storing(request, response, await request.verdict(response, context), previous):
            self._store.put(request.cache_key, response, request.options.keep_body, previous)
        return response


def _worth_storing(request: Request, response: Response, verdict: str, previous: Response | None) -> bool:
    if request.leads_to(response):  # The next hop may need what this one did on the server.
        return request.method == "GET" and not response.sets_cookie
    if verdict == FAIL:  # It must not hide a good reply, nor outlast a mended secret.
        return previous is None and response.status != 401
    return verdict != RETRY
