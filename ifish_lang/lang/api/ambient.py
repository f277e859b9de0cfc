"""What the body of a rule can do, in Hy and in Python."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

from ...content.media import Handler
from ...content.response import Response
from ...core.context import Application, current
from ...core.errors import Failure, UsageError, did_you_mean
from ...core.infochunk import Infochunk
from ...core.values import Json
from ...net.client import active_client
from ...net.middleware.secrets import placeholder
from ...net.request import OK, build
from ...net.schemes import Schemes

T = TypeVar("T")


class Reader(Protocol):
    """Queries on a fish. Each must be called through `read`."""

    def read(self, function: Callable[..., T], *arguments: Any) -> T: ...
    def ranked(self, type_name: str) -> Iterator[Infochunk]: ...
    def ids(self, type_name: str) -> list[int]: ...
    def find(self, type_name: str, value: Json) -> Infochunk | None: ...
    def by_id(self, fact_id: int) -> Infochunk: ...
    def counts(self) -> dict[str, int]: ...
    def stats(self) -> list[dict[str, Json]]: ...
    def state(self, name: str, default: Json) -> Json: ...


class World(Protocol):
    """The fish, as far as its rules may touch it."""

    @property
    def vars(self) -> Mapping[str, Json]: ...
    @property
    def seed_origins(self) -> frozenset[str]: ...
    @property
    def named_files(self) -> frozenset[str]: ...
    @property
    def media(self) -> Mapping[str, Handler]: ...
    @property
    def classifier(self) -> Callable[..., Any] | None: ...
    @property
    def schemes(self) -> Schemes: ...
    @property
    def thread(self) -> int | None: ...
    @property
    def event_loop(self) -> asyncio.AbstractEventLoop: ...
    @property
    def reader(self) -> Reader: ...
    def stored_response(self, number: int) -> Response: ...
    def set_state(self, name: str, value: Json) -> None: ...
    def rate(self, type_name: str, ratings: Sequence[tuple[Json, float]]) -> None: ...
    def reapply(self, rule_name: str, fact_ids: Sequence[int]) -> None: ...
    def post(self, message: Json) -> None: ...
    def check_install(self, message: Json) -> None: ...
    def question_for(self, application: Application, own: Json) -> tuple[Json, Json]: ...


active_world: ContextVar[World] = ContextVar("active_world")
named_origins: ContextVar[frozenset[str]] = ContextVar("named_origins", default=frozenset())


def world() -> World:
    try:
        return active_world.get()
    except LookupError:
        raise UsageError("this works only inside a rule, while the fish runs") from None


def var(name: str) -> Json:
    """The value of one of the fish's vars."""
    variables = world().vars
    if name not in variables:
        raise Failure(
            f"there is no var '{name}'; {did_you_mean(name, variables) or 'declare it with defvars'}"
        )
    return variables[name]


def emit(
    type: str,
    value: Json,
    *,
    note: Json = None,
    interest: float | None = None,
    depth: int | None = None,
    source: Infochunk | None = None,
) -> None:
    """Asserts that `value` has this type, and follows from `source`, or else the rule's own chunk."""
    if not isinstance(type, str) or not type:
        raise Failure(f"emit takes a type's name first, not {type!r}")
    application, name = current(), str(type)
    application.emit(name, application.normalize(name, value), note, interest, depth, source)


def reject(type: str, value: Json, reason: str) -> None:
    """Counts a value that is left out, for `ifish failures`."""
    current().reject(str(type), value, reason)


_secrets_read: WeakKeyDictionary[Application, frozenset[str]] = WeakKeyDictionary()


def secret(name: str) -> str | None:
    """A stand-in for IFISH_SECRET_<NAME> that `fetch` replaces on the wire; None if it is not set."""
    application = current()
    _secrets_read[application] = _secrets_read.get(application, frozenset()) | {str(name)}
    return placeholder(name)


def fetch(
    url: str,
    *,
    method: str | None = None,
    query: Mapping[str, Json] | None = None,
    headers: Mapping[str, Json] | None = None,
    json: Json = None,
    form: Mapping[str, Json] | None = None,
    body: str | bytes | None = None,
    check: bool = True,
    follow: bool = True,
    robots: bool = False,
    size_for: Callable[[Response], int | None] | None = None,
    keep_body: bool = True,
    store: bool = True,
) -> Any:
    """The response, through the fish's client and store. In an async body, await it."""
    if not current().rule.service:
        raise Failure("only a service may fetch: give the rule `:service True`, or `service=True` in Python")
    request = build(url, method, query, headers, json, form, body)
    request.named, request.follow, request.stored = named_origins.get(), follow, store
    request.robots, request.size_for, request.keep_body = robots, size_for, keep_body
    request.secrets = _secrets_read.get(current(), frozenset())
    if not check:
        judge = request.judge
        request.judge = lambda response: verdict if (verdict := judge(response)) == "retry" else OK
    return wait_if_threaded(active_client.get().fetch(request))


def wait_if_threaded(coroutine: Coroutine[Any, Any, Response]) -> Any:
    """On the loop's own thread the caller awaits; on another, this blocks in its place."""
    if threading.get_ident() == world().thread:
        return coroutine
    result, error = asyncio.run_coroutine_threadsafe(_outcome(coroutine), world().event_loop).result()
    if error:
        raise error
    return result


async def _outcome(coroutine: Coroutine[Any, Any, Response]) -> tuple[Response | None, BaseException | None]:
    try:
        return await coroutine, None
    except BaseException as error:
        return None, error
