"""Answers a request from the store where it can, and stores what the server says where that is worth keeping."""

from __future__ import annotations

import asyncio
from typing import Protocol

from ...content.response import Response
from ...core.context import RuleContext
from ..request import FAIL, RETRY, Request, Send
from .politeness import Hosts

_CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}


class ResponseStore(Protocol):
    def latest(self, request: bytes) -> Response | None: ...
    def confirm(self, response: Response, now: float) -> None: ...
    def put(self, request: bytes, response: Response, keep_body: bool, previous: Response | None) -> None: ...


class Cache:
    def __init__(self, send: Send, store: ResponseStore, hosts: Hosts) -> None:
        self._send, self._store, self._hosts = send, store, hosts
        self._under_way: dict[bytes, asyncio.Event | None] = {}  # so that equal requests are made once

    async def send(self, request: Request, context: RuleContext) -> Response:
        key = request.cache_key
        while key in self._under_way:
            done = self._under_way[key] = self._under_way[key] or asyncio.Event()
            await done.wait()
        self._under_way[key] = None
        try:
            return await self._answer(request, context)
        finally:
            if awaited := self._under_way.pop(key):
                awaited.set()

    async def _answer(self, request: Request, context: RuleContext) -> Response:
        stored = previous = self._store.latest(request.cache_key) if request.stored else None
        if stored and (
            await request.checks.wants_body(stored, context) if stored.dropped else not stored.stored_body
        ):
            stored = None
        if stored:
            not_before = 0.0 if self._hosts.stored_only else max(request.not_before, context.task.not_before)
            if stored.checked >= not_before and await request.verdict(stored, context) != RETRY:
                return stored
            if (stored.status, stored.url, request.method) == (200, request.url, "GET"):
                headers = stored.headers
                request.wire.headers.update(
                    {_CONDITIONS[name]: headers[name] for name in _CONDITIONS if name in headers}
                )
        response = await self._send(request, context)
        if stored and response.status == 304:
            self._store.confirm(stored, response.checked)
            return stored
        if request.stored and _worth_storing(
            request, response, await request.verdict(response, context), previous
        ):
            self._store.put(request.cache_key, response, request.keep_body, previous)
        return response


def _worth_storing(request: Request, response: Response, verdict: str, previous: Response | None) -> bool:
    if request.leads_to(response):  # the next hop may need what this one did on the server
        return request.method == "GET" and not response.sets_cookie
    if verdict == FAIL:  # it must not hide a good reply, nor outlast a mended secret
        return previous is None and response.status != 401
    return verdict != RETRY
