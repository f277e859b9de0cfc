"""The fish as its rules see it, from whichever thread they run in."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from ..content.media import Handler
from ..content.response import Response
from ..core.context import Application
from ..core.ledger import Ledger
from ..core.values import Json, encode
from ..engine.record.interest import RATED
from ..lang.spec.model import DATA, Source
from ..net.schemes import Schemes
from ..store.db.locks import Inbox
from ..store.queries.lookups import Surroundings
from ..store.store import Store
from ..store.tables.catalog import Catalog
from . import questions


class World:
    event_loop: asyncio.AbstractEventLoop

    def __init__(
        self, store: Store, reader: Surroundings, ledger: Ledger, trial: Callable[[list[Source]], object]
    ) -> None:
        self._store, self.reader, self._ledger, self._trial = store, reader, ledger, trial
        self.vars: Mapping[str, Json] = {}
        self.seed_origins: frozenset[str] = frozenset()
        self.named_files: frozenset[str] = frozenset()
        self.media: Mapping[str, Handler] = {}
        self.classifier: Callable[..., Any] | None = None
        self.schemes = Schemes()
        self.thread: int | None = None  # the loop's, while it runs
        store.responses.on_owner = self.on_owner

    def on_owner(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Only the loop's thread may touch the store."""
        if self.thread in (None, threading.get_ident()):
            return function(*arguments)
        result: Future[Any] = Future()
        self.event_loop.call_soon_threadsafe(fulfil, result, lambda: function(*arguments))
        return result.result()

    def stored_response(self, number: int) -> Response:
        return self._store.responses.get(number)

    def set_state(self, name: str, value: Json) -> None:
        Catalog(self._store.db).set_state(name, value)

    def rate(self, type_name: str, ratings: Sequence[tuple[Json, float]]) -> None:
        self._store.facts.flush(self._store.now())
        for value, interest in ratings:
            if fact := self._store.facts.find(type_name, value):
                self._ledger.graph.rate(fact, interest, RATED)

    def reapply(self, rule_name: str, fact_ids: Sequence[int]) -> None:
        for rule in self._ledger.book.rules.values():
            for fact_id in fact_ids if rule.name == rule_name else ():
                self._ledger.redo(fact_id, rule.id)

    def post(self, message: Json) -> None:
        """Through the inbox, so that it commits with the application and takes effect between two turns."""
        Inbox(self._store.db).post(message | {"own": True})

    def check_install(self, message: Json) -> None:
        self.on_owner(self._trial, [installed_source(message)])

    def question_for(self, application: Application, own: Json) -> tuple[Json, Json]:
        return self.reader.read(questions.question_for, self._ledger, self.reader.findings, application, own)


def installed_source(message: Json) -> Source:
    name = f"installed:{message['name']}"
    return Source(name, DATA, encode(message["spec"]), name, message["origin"])


def fulfil(future: Future[Any], function: Callable[[], Any]) -> None:
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)
