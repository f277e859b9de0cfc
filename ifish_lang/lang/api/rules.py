"""Holds what the body of a rule can do, in Hy and in Python."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from typing import Any, Protocol, TypeVar

from ...content import urls
from ...content.media import Handler
from ...content.response import InBatch, Response
from ...core.context import VAR, RuleContext, active, current
from ...core.decisions import Decision, Terms
from ...core.errors import Failure, UsageError, did_you_mean
from ...core.infochunk import Infochunk
from ...core.plugins import missing, provided
from ...core.values import Json, plain
from ...net import client
from ...net.jar import host_of, site_of
from ...net.masks import stand_in
from ...net.request import (
    OK,
    RETRY,
    Checks,
    Login,
    Options,
    Request,
    SizeFor,
    build,
    default_verdict,
    rendering,
)
from ...net.schemes import Schemes

T = TypeVar("T")
_LOGIN_VARS = ("login", "user", "password")


class Reader(Protocol):
    """Queries on a fish. Each must be called through `read`."""

    def read(self, function: Callable[..., T], *arguments: Any) -> T: ...
    def ranked(self, type_name: str) -> Iterator[Infochunk]: ...
    def ids(self, type_name: str) -> list[int]: ...
    def find(self, type_name: str, value: Json) -> Infochunk | None: ...
    def by_id(self, fact_id: int) -> Infochunk: ...
    def counts(self) -> dict[str, int]: ...
    def record_counts(self, type_name: str) -> dict[str, int]: ...
    def stats(self) -> list[dict[str, Json]]: ...
    def state(self, name: str, default: Json) -> Json: ...
    def record_sources(self, type_name: str) -> list[dict[str, Json]]: ...
    def asked(self, rule: str, stage: str | None) -> dict[int, Json]: ...
    def paths(self, rule: str, stage: str | None) -> dict[int, list[tuple[str, str]]]: ...
    def decisions(self, rule: str) -> dict[int, Decision]: ...


class Environment(Protocol):
    """Offers the fish to a rule's context, in its owner or on a worker."""

    vars: Mapping[str, Json]
    seed_origins: frozenset[str]
    asked_origins: frozenset[str]  # Only `get` has named these of them.
    named_files: frozenset[str]
    media: Mapping[str, Handler]
    settings: Mapping[str, Callable[..., Any]]
    schemes: Schemes
    reader: Reader
    memory: dict[str, Any]  # Packs keep their models here while the fish runs.

    def on_loop(self, coroutine: Coroutine[Any, Any, T]) -> Any: ...
    def send(self, request: Request, context: RuleContext) -> Awaitable[Response]: ...
    def notice(self, text: str) -> None: ...
    def placeholder(self, secret: str) -> str | None: ...
    def stored_response(self, number: int) -> Response: ...
    def fresh_response(self, key: bytes, request: Request, context: RuleContext) -> Response | None: ...
    def store_part(self, key: bytes, place: InBatch) -> Response: ...
    async def read_ahead(self, response: Response) -> None: ...
    async def sitemaps(self, origin: str, context: RuleContext) -> Iterator[str]: ...
    def merged(self, context: RuleContext) -> Json: ...
    def matches(
        self, context: RuleContext, digests: set[bytes], best_only: bool
    ) -> list[tuple[int, Json]]: ...
    def check_install(self, message: Json) -> None: ...
    def question_for(self, context: RuleContext, own: Json, terms: Terms) -> tuple[Json, Decision]: ...


def environment(key: str | None = None) -> Environment:
    """Returns the fish. If a key is given, the running rule depends from now on on what it stands for."""
    if (context := active.get()) is None:
        raise UsageError("this works only inside a rule, while the fish runs")
    if key:
        context.depends_on(key)
    return context.environment  # type: ignore[return-value]


def var(name: str) -> Json:
    """Returns the value of one of the fish's vars."""
    variables = environment(f"{VAR} {name}").vars
    if name not in variables:
        hint = did_you_mean(name, variables) or "declare it with defvars"
        raise Failure(f"there is no var '{name}'; {hint}")
    return variables[name]


def setting(name: str) -> Callable[..., Any] | None:
    """Returns the function that the user has defined for a plug-in's setting, or None."""
    if name not in provided("settings"):
        raise Failure(missing(f"the setting '{name}'"))
    return environment(name).settings.get(name)


def memory() -> dict[str, Any]:
    """Returns a mapping in which packs keep objects while the fish runs. Nothing in it is stored."""
    return environment().memory


def joined(name: str) -> Json:
    """Returns what a join of the rule's `with` has found."""
    found = (context.joined if (context := active.get()) else None) or {}
    if name not in found:
        raise Failure(
            f"there is no join '{name}'; {did_you_mean(name, found) or 'add it to the `with` of the rule'}"
        )
    return found[name]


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
    context = current()
    name = str(type)
    context.emit(name, context.normalize(name, value), note, interest, depth, source)


def reject(type: str, value: Json, reason: str) -> None:
    """Counts a value that is left out, for `ifish failures`."""
    current().reject(str(type), value, reason)


def secret(name: str) -> str | None:
    """Returns a placeholder for IFISH_SECRET_<NAME> that `fetch` replaces on the wire, or None if it is unset."""
    current().secrets |= {str(name)}
    return environment().placeholder(name)


def fetch(
    url: str,
    *,
    method: str | None = None,
    query: Mapping[str, Json] | None = None,
    headers: Mapping[str, Json] | None = None,
    json: Json = None,
    form: Mapping[str, Json] | None = None,
    body: str | bytes | None = None,
    submit: Mapping[str, Json] | None = None,
    check: bool = True,
    follow: bool = True,
    robots: bool = False,
    size_for: SizeFor | None = None,
    keep_body: bool = True,
    store: bool = True,
    render: bool | Mapping[str, Json] = False,
    login: bool = False,
) -> Any:
    """Returns the response, through the fish's client and store. In an async body, await it."""
    context = current()
    require_service(context)
    request = build(url, method, query, headers, json, form, body, submit)
    request.named = context.rule.origins
    request.secrets = context.secrets
    request.follow = follow
    request.stored = store
    how = rendering(plain(render))
    if how and request.filling:
        raise Failure("`submit` and `render` cannot go together")
    request.options = Options(
        accepts_suspect=context.is_accepted, keep_body=keep_body, robots=robots, render=how and how.at(url)
    )
    if login:
        request.options = request.options._replace(login=login_at(request.url))
    request.checks = Checks(default_verdict if check else _retry_or_accept, size_for)
    return environment().on_loop(send(request, context))


def require_service(context: RuleContext) -> None:
    if not context.rule.service:
        raise Failure("only a service may fetch: give the rule `:service True`, or `service=True` in Python")


def send(request: Request, context: RuleContext) -> Coroutine[Any, Any, Response]:
    return client.fetch(environment().send, request, context)


def login_at(url: str) -> Login | None:
    """Returns the login that the vars `login`, `user` and `password` give, if it is for the URL's site."""
    if not environment(f"{VAR} password").vars.get("password"):  # A crawl asks this for each URL.
        return None
    page_url, user, secret = (environment(f"{VAR} {name}").vars.get(name) for name in _LOGIN_VARS)
    if not (isinstance(page_url, str) and urls.is_web(page_url) and urls.is_web(url)):
        return None
    page = build(page_url)
    if site_of(host_of(url)) != site_of(host_of(page.url)):
        return None
    page.named = frozenset([urls.origin(page.url) or ""])
    page.secrets = frozenset([str(secret)])
    return Login(page, {"user": user or "", "password": stand_in(str(secret))}, None, finds_fields=True)


def _retry_or_accept(response: Response) -> str:
    return RETRY if default_verdict(response) == RETRY else OK
