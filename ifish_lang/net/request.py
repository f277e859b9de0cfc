"""Describes what is asked of a server, and how its reply is classified."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol
from urllib.parse import parse_qsl, quote, unquote, urlencode

from ..content import urls
from ..content.response import Response
from ..core.context import RuleContext
from ..core.errors import Failure, Retry
from ..core.values import Json, as_text, brief, canonical, encode, plain
from .guard import Reach

if TYPE_CHECKING:
    from ..content.forms import Submission

OK = "ok"
SKIP = "skip"
RETRY = "retry"
FAIL = "fail"
UNSAFE = ("POST", "PATCH")  # To send one twice may do its work twice.
NOT_REPEATED = "It may have taken effect, so it is not sent again unless the service is `idempotent`"
HAS_MORE = "x-ifish-has-more"  # This header marks a rendered page whose clicks did not reach its end.
MAX_URL = 32_000
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
# The only headers that follow a redirect to another origin: any other might be a credential.
_HARMLESS = ("accept", "accept-language", "content-type", "user-agent", "range")


def default_verdict(response: Response) -> str:
    if 200 <= response.status < 300:
        return OK
    if response.status in (404, 410):
        return SKIP
    if response.status in (408, 429, 503) or (response.status == 403 and is_throttled(response)):
        return RETRY
    return RETRY if response.status >= 500 and response.method not in UNSAFE else FAIL


def is_throttled(response: Response) -> bool:
    return "retry-after" in response.headers or response.headers.get("x-ratelimit-remaining") == "0"


# It gives the most bytes to read, from the headers. None drops the body.
SizeFor = Callable[[Response], int | None]


class Checks:
    """Says what the maker of a request wants of its reply. The functions are a rule's own code."""

    def __init__(
        self, classify: Callable[[Response], str] = default_verdict, size_for: SizeFor | None = None
    ) -> None:
        self.classify = classify
        self.size_for = size_for
        self._last: tuple[Response, str] | None = None

    async def verdict(self, response: Response, context: RuleContext) -> str:
        if self.classify is default_verdict:
            return default_verdict(response)
        if not (self._last and self._last[0] is response):
            self._last = response, context.call_back(self.classify, response)
        return self._last[1]

    async def wants_body(self, head: Response, context: RuleContext) -> bool:
        return self.size_for is None or context.call_back(self.size_for, head) is not None

    def size(self, head: Response, most: int, context: RuleContext) -> int | None:
        wanted = context.call_back(self.size_for, head) if self.size_for else most
        return wanted and min(wanted, most)


class Wire(NamedTuple):
    """Holds a request as it leaves, with the client's own headers and the values of secrets."""

    url: str
    headers: dict[str, str]
    body: bytes | None


class Transport(Protocol):
    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response: ...


class TokenSource(NamedTuple):
    request: Request
    read: Callable[[Response], Json]


class Login(NamedTuple):
    """Says how to log in. Its texts hold the placeholders of secrets."""

    page: Request  # It has the form, or the JSON is posted to it.
    form: Mapping[str, Json] | None
    expired: Callable[[Response], bool] | None
    finds_fields: bool = False  # `form` has a user and a password, and the page tells the fields for them.

    def name(self) -> str:
        """Returns a name that is the same for all services that share the login."""
        return self.page.key(after=canonical(self.form).encode()).hex()


class Filling(NamedTuple):
    """Describes a form that is to be filled in and sent. Its texts hold the placeholders of secrets."""

    page: str
    fields: Mapping[str, Json]
    anchor: str = ""  # It is the form's id, name or action, where several forms have the fields.
    more_fields: Mapping[str, Json] | None = None  # Paging adds these, which the form need not have.
    more_query: Mapping[str, Json] | None = None
    is_sent: bool = False  # The request is for a further page of the answer.

    def name(self) -> str:
        return canonical([self.page, self.fields, self.anchor, self.more_fields, self.more_query])


class Quota(NamedTuple):
    """Names a kind of request that a host limits apart from the others."""

    name: str
    interval: float | None

    def at(self, endpoint: str) -> str:
        """Returns the name under which politeness and the agenda treat the quota as a host."""
        return f"{endpoint} ({self.name})"


class Rendering(NamedTuple):
    wait: str | None = None
    click: str | None = None
    max_clicks: int = 100
    scroll: int | bool = 0  # True goes on until the page stops growing.
    fragment: str = ""  # Many an application takes its view from this part of the URL.

    def at(self, url: str) -> Rendering:
        return self._replace(fragment=url.partition("#")[2])


def rendering(written: Json) -> Rendering | None:
    """Reads the value of a service's `render`."""
    if not isinstance(written, dict):
        return Rendering() if written else None
    return Rendering(
        **{name: written[key] for name in Rendering._fields if (key := name.replace("_", "-")) in written}
    )


class Options(NamedTuple):
    """Holds what a request asks of single steps of the client.

    Requests share it, so it is replaced and never changed.
    """

    # These are for the cache.
    incidental: tuple[tuple[str, str], ...] = ()  # These headers are sent, but do not tell requests apart.
    accepts_suspect: bool = False  # A stored reply that was suspect will do.
    keep_body: bool = True
    # This says whether robots.txt is checked.
    robots: bool = False
    # These are for the steps of plug-ins.
    render: Rendering | None = None
    asks_for_token: bool = False  # The reply holds a credential, so they do not see it.
    # These are for logins, tokens and secrets.
    login: Login | None = None
    token: TokenSource | None = None
    basic: str | None = None  # It is written as user:password.
    keys: tuple[tuple[str, str], ...] = ()  # These secrets, by name, came with the request itself.
    encodes_basic: bool = False  # OAuth wants both parts URL-encoded.
    # These are for politeness.
    quota: Quota | None = None
    pauses: tuple[tuple[str, float], ...] = ()  # Each is a status such as 406 or 5xx, with its seconds.


_NO_OPTIONS = Options()


@dataclass(slots=True)
class Request:
    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    named: frozenset[str] = frozenset()  # The service names these origins itself, so they may be private.
    secrets: frozenset[str] = frozenset()  # Only the placeholders of these are replaced.
    options: Options = _NO_OPTIONS
    jar: str = ""  # Each login has cookies of its own.
    idempotent: bool = False  # It may be repeated, whatever its method.
    turn: int = 0  # This tells equal requests apart.
    checks: Checks = field(default_factory=Checks)
    transport: Transport | None = None  # It stands in place of the client's own.
    follow: bool = True
    stored: bool = True
    free: bool = False  # It does not count against the budget.
    not_before: float = 0.0  # A stored response from before this time will not do.
    submission: Submission | None = None  # The body stands for this form; see `submitting`.
    filling: Filling | None = None  # The reply is the answer to this form.
    needs_session: bool = False  # It is of no use after a new login, as with a form's token.
    # The client sets these for each hop.
    cache_key: bytes = b""
    endpoint: str = ""
    reach: Reach = Reach.PUBLIC
    wire: Wire = field(default=Wire("", {}, None), repr=False)

    def submitting(self, submission: Submission) -> Request:
        """Gives a request like this one that sends a filled-in form.

        Its body stays URL-encoded UTF-8, in which secrets can be put, until `outgoing` encodes it as the form asks.
        """
        request = replace(self, url=checked_url(submission.url), method=submission.method)
        request.body = None
        request.submission = None
        if submission.method == "POST":
            request.submission = submission
            request.body = urlencode([(entry.name, entry.value) for entry in submission.entries]).encode()
            request.headers = self.headers | {"content-type": "application/x-www-form-urlencoded"}
        return request

    def outgoing(self) -> Wire:
        if not (self.submission and self.wire.body is not None):
            return self.wire
        revealed = parse_qsl(self.wire.body.decode(), keep_blank_values=True)
        entries = [
            entry._replace(name=name, value=value)
            for entry, (name, value) in zip(self.submission.entries, revealed, strict=True)
        ]
        form = self.submission._replace(entries=entries)
        return Wire(self.wire.url, self.wire.headers | {"content-type": form.content_type or ""}, form.body)

    def leads_to(self, response: Response) -> str | None:
        target = response.location if self.follow else None
        return target if target and urls.is_web(target) else None

    async def verdict(self, response: Response, context: RuleContext) -> str:
        if response.location and (not self.follow or self.leads_to(response)):
            return OK
        verdict = await self.checks.verdict(response, context)
        return (
            RETRY
            if verdict == FAIL and response.status >= 500 and self.method in UNSAFE and self.is_repeatable
            else verdict
        )

    @property
    def is_repeatable(self) -> bool:
        return self.idempotent or self.method not in UNSAFE or "idempotency-key" in self.headers

    def broken_off(self, message: str, attempts: int = 5) -> Failure:
        """Returns the error for a request that may have reached the server."""
        return (
            Retry(message, attempts=attempts) if self.is_repeatable else Failure(f"{message}. {NOT_REPEATED}")
        )

    def key(self, after: bytes = b"") -> bytes:
        options = self.options
        identity = f"{options.basic} {options.token and options.token.request.key().hex()} {self.turn}"
        if options.login or options.render:
            identity += (
                f" {options.login and options.login.name()} {options.render and tuple(options.render)}"
            )
        if self.filling:
            identity += f" {self.filling.name()} {self.filling.is_sent}"
        headers = canonical(self.headers) if self.headers else ""
        head = f"{self.method} {self.url}\n{headers}\n{identity}\n"
        return hashlib.blake2b(after + head.encode() + (self.body or b""), digest_size=16).digest()

    def secrets_in_it(self) -> frozenset[str]:
        everything = f"{self.url} {self.headers} {self.options.basic} {self.body!r} {self.filling}"
        return frozenset(name for name in self.secrets if f"__secret_{name}__" in everything)

    def moved_to(self, url: str) -> Request:
        moved = replace(self, url=checked_url(url), filling=None)
        if urls.origin(moved.url) != urls.origin(self.url):
            moved.headers = {name: value for name, value in self.headers.items() if name in _HARMLESS}
            moved.secrets = frozenset()
            moved.options = self.options._replace(basic=None, token=None, keys=(), incidental=())
        return moved

    def redirected(self, status: int, url: str) -> Request:
        moved = self.moved_to(url)
        if self.method != "HEAD" and (status == 303 or (status in (301, 302) and self.method == "POST")):
            moved.method = "GET"
            moved.body = None
            moved.headers = {name: value for name, value in moved.headers.items() if name != "content-type"}
        return moved


Send = Callable[[Request, RuleContext], Awaitable[Response]]


def checked_url(text: str) -> str:
    url = urls.resolve(text)
    if url is None:
        raise Failure(
            f"'{brief(text, 200)}' is not a URL; it needs a scheme and a host, as in https://example.org/"
        )
    if len(url) > MAX_URL:
        raise Failure(f"a URL may have {MAX_URL:,} characters at most: {brief(url)}")
    return url.partition("#")[0]


def pairs(values: Mapping[str, Json]) -> list[tuple[str, str]]:
    """Returns names with their texts. A list repeats its name. Null and empty values are left out."""
    return [
        (name, as_text(item))
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and item != ""
    ]


def with_query(url: str, query: Mapping[str, Json]) -> str:
    """Returns the URL with the query. Its own goes out byte for byte, but for the names that are given again."""
    if not (added := pairs(plain(query))):
        return url
    path, _, written = url.partition("?")
    names = {quote(name, safe="") for name, _ in added} | {name for name, _ in added}
    kept = [part for part in written.split("&") if part and part.partition("=")[0] not in names]
    return checked_url(f"{path}?{'&'.join([*kept, urlencode(added, quote_via=quote)])}")


def build(
    url: str,
    method: str | None = None,
    query: Mapping[str, Json] | None = None,
    headers: Mapping[str, Json] | None = None,
    json: Json = None,
    form: Mapping[str, Json] | None = None,
    body: str | bytes | None = None,
    submit: Mapping[str, Json] | None = None,
    sent_query: Mapping[str, Json] | None = None,
) -> Request:
    """Builds a request. With `submit`, paging gives `form` and `sent_query`, which are added to what the form sends."""
    request = Request(checked_url(url))
    if query:
        request.url = with_query(request.url, query)
    if submit is not None:
        fields = plain(submit)
        if not (isinstance(fields, dict) and fields):
            raise Failure(f"`submit` takes the form's fields and their values, not {brief(fields)}")
        if method or json is not None or body is not None:
            raise Failure("with `submit`, the form decides the method and the body; leave those out")
        request.filling = Filling(request.url, fields, unquote(url.partition("#")[2]), form, sent_query)
    elif json is not None:
        request.body = encode(plain(json)).encode()
        request.headers["content-type"] = "application/json"
    elif form is not None:
        request.body = urlencode(pairs(plain(form))).encode()
        request.headers["content-type"] = "application/x-www-form-urlencoded"
    elif body is not None:
        request.body = body.encode() if isinstance(body, str) else body
        request.headers["content-type"] = "text/plain; charset=utf-8"
    if headers:
        add_headers(request, headers)
    request.method = (method or ("GET" if request.body is None else "POST")).upper()
    return request


def add_headers(request: Request, headers: Mapping[str, Json]) -> None:
    for name, value in plain(headers).items():
        text = ", ".join(item for _, item in pairs({name: value}))
        if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(text):
            raise Failure(
                f"the header {name!r} cannot be sent: it has a line break or another forbidden character"
            )
        if text:
            request.headers[name.lower()] = text
