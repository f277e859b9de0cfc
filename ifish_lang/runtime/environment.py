"""Gives rules what they can reach of their fish, in the process that owns it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from ..content.media import Handler
from ..content.response import InBatch, Response
from ..core.context import RuleContext, Timeouts
from ..core.decisions import Decision, Terms
from ..core.types import Types
from ..core.values import Json, encode
from ..lang.api.threaded import LoopThread
from ..lang.spec.model import DATA, Source
from ..net.client import Client
from ..net.middleware.secrets import placeholder
from ..net.request import Request
from ..net.schemes import Schemes
from ..store.queries.findings import Findings
from ..store.queries.lookups import Lookups
from ..store.store import Store
from . import joins, questions


class Environment(LoopThread):
    """Offers the fish to rules on any thread. Whatever touches the store goes through `call` to the loop's thread."""

    client: Client  # It is there only while the loop runs.
    accepts: bool | str = False  # Suspect replies are accepted from all services, or from the one named.

    def __init__(self, store: Store, timeouts: Timeouts, trial: Callable[[Source, list[str]], None]) -> None:
        super().__init__(timeouts)
        self._store = store
        self._trial = trial
        self.reader = Lookups(Findings(store.db), store.responses, store.flush, store.reads.kinds)
        self.chunk = self.reader.chunk
        self.placeholder = placeholder
        store.responses.call = self.call
        self.types = Types()
        self.schemes = Schemes()
        self.vars: Mapping[str, Json] = {}
        self.seed_origins: frozenset[str] = frozenset()
        self.asked_origins: frozenset[str] = frozenset()
        self.named_files: frozenset[str] = frozenset()
        self.media: Mapping[str, Handler] = {}
        self.settings: Mapping[str, Callable[..., Any]] = {}
        self.memory: dict[str, Any] = {}

    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]:
        return self.client.send(request, context)

    def notice(self, text: str) -> None:
        self.call(self.client.notice, text)

    def stored_response(self, number: int) -> Response:
        return self.call(self._store.responses.get, number)

    def fresh_response(self, key: bytes, request: Request, context: RuleContext) -> Response | None:
        return self.call(self.client.cache.fresh, key, request, context)

    def store_part(self, key: bytes, place: InBatch) -> Response:
        return self.call(self._store.responses.put_part, key, place)

    async def read_ahead(self, response: Response) -> None:
        await self.client.read_ahead.prepare(response, self.media)

    async def sitemaps(self, origin: str, context: RuleContext) -> Iterator[str]:
        return (await self.client.robots.of(origin, frozenset(), context)).sitemaps

    def merged(self, context: RuleContext) -> Json:
        return self.call(joins.merged, self._store, context)

    def matches(self, context: RuleContext, digests: set[bytes], best_only: bool) -> list[tuple[int, Json]]:
        return self.call(joins.matches, self._store, context, digests, best_only)

    def check_install(self, message: Json) -> None:
        """Raises an error if the spec that a rule wants to install would not load."""
        sections = (section for section in message["spec"].values() if isinstance(section, dict))
        self.call(self._trial, installed_source(message), [name for section in sections for name in section])

    def question_for(self, context: RuleContext, own: Json, terms: Terms) -> tuple[Json, Decision]:
        find = questions.question_of_entity if terms.each else questions.question_for
        return self.reader.read(find, self._store, self.reader.findings, context, own, terms)


def installed_source(message: Json) -> Source:
    """Returns the source of the spec in a rule's request to install one."""
    name = f"installed:{message['name']}"
    return Source(name, DATA, encode(message["spec"]), name, message["origin"])
