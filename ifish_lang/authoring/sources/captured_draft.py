"""Turns a request that a browser or curl has made into a draft that makes it again."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import groupby
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ...core.errors import UsageError
from ...core.values import Json
from . import request_fields as fields
from .captured import FORM_TYPE, Captured
from .draft import ServiceDraft
from .input_places import Field, InputPlaces
from .options import TeachOptions
from .request_fields import Expression, Pieces, Visit, template
from .tokens import Tokens, is_credential, names_a_credential

MAX_NESTING = 30
# These describe the connection, the browser or its cache. ifish sets those that it needs.
_NOT_KEPT = re.compile(
    r":.*|sec-.*|content-length|transfer-encoding|connection|keep-alive|proxy-.*|accept-encoding|te|expect|upgrade.*"
    r"|priority|pragma|cache-control|dnt|if-none-match|if-modified-since|alt-used|traceparent|sentry-trace|baggage"
)
_SCHEME = re.compile(r"(?:[A-Za-z][\w-]{,19} +|(?i:token|key)=)?")


def draft_of(request: Captured, options: TeachOptions) -> ServiceDraft:
    """Returns a draft in which the input and secrets stand for their values. Raises UsageError."""
    tokens = Tokens(request.address(), request.secrets)
    tokens.note_cookies(request.header("cookie"))
    seen: list[Field] = []

    def survey(found: Field) -> Pieces:
        is_header = found.place == "header"
        is_id = found.value in request.ids and not (is_header or names_a_credential(found.name))
        is_data = is_id or found.value == options.input_value
        is_demanded = is_header and found.name in request.credentials
        if (is_demanded or is_credential(found.name, found.value, is_header)) and not is_data:
            tokens.secret("key" if found.name.endswith("/") else found.name, found.value, found.description)
        else:
            seen.append(found)
        return [found.value]

    # The first pass finds the credentials, so that the second knows each wherever it is repeated.
    _Writer(request, tokens, survey, options.input_value).keys()
    places = InputPlaces(seen, options)
    tokens.used.clear()

    def replace(found: Field) -> Pieces:
        pieces = [Expression("input")] if places.is_whole(found) else tokens.within(found.value)
        return [each for piece in pieces for each in places.within(found, piece)]

    keys = _Writer(request, tokens, replace, options.input_value).keys()
    secrets = {name: value for name, value in tokens.values.items() if name in tokens.used}
    return ServiceDraft(
        ({"input": options.input_type} if options.input_type else {}) | keys,
        options.input_value,
        secrets,
        [*request.notes, *places.notes, *tokens.advice()],
    )


class _Writer:
    """Writes the keys of a service, and shows each value of the request to a function on the way."""

    def __init__(
        self, request: Captured, tokens: Tokens, see: Callable[[Field], Pieces], input_value: str | None
    ) -> None:
        self._request = request
        self._tokens = tokens
        self._see = see
        self._input = input_value
        self._url = urlsplit(request.address())

    def _visit(self, place: str) -> Visit:
        return lambda name, value: self._see(Field(place, name, value))

    def keys(self) -> dict[str, Json]:
        auth = self._auth()
        headers = self._headers()
        body = self._body()
        implied = {"json": "application/json", "form": FORM_TYPE}.get(next(iter(body), ""))
        headers = {
            name: text for name, text in headers.items() if (name.lower(), text) != ("content-type", implied)
        }
        request = self._target()
        if self._request.method.upper() != ("POST" if body else "GET"):
            request["method"] = self._request.method.upper()
        request |= ({"headers": headers} if headers else {}) | body
        return {"request": request if len(request) > 1 else request["url"], **auth}

    def _target(self) -> dict[str, Json]:
        url = self._url
        origin = f"{url.scheme}://{url.netloc}"
        path = [origin, *self._path()]
        query = fields.in_pairs(url.query, self._visit("query"), is_in_url=True)
        if "secrets." in template(query) and (table := _table(url.query, self._visit("query"))):
            return {"url": template(path, keeps_null_out=True), "query": table}
        return {"url": template([*path, "?" if url.query else "", *query], keeps_null_out=True)}

    def _path(self) -> Pieces:
        """Returns the pieces of the path. An input such as `owner/name` takes several segments."""
        visit = self._visit("path")
        spanning = self._input if "/" in (self._input or "").strip("/") else None
        found = spanning and re.search(rf"/{re.escape(quote(spanning))}(?![^/])", self._url.path)
        if not (found and spanning):
            return fields.in_path(self._url.path, visit)
        visit("/", spanning)
        before = fields.in_path(self._url.path[: found.start()], visit)
        return [
            *before,
            "/",
            Expression("input | path"),
            *fields.in_path(self._url.path[found.end() :], visit),
        ]

    def _auth(self) -> dict[str, Json]:
        in_url = re.match(r"[^/]*//([^/?#]*)@", self._request.url)
        written = self._request.user
        if written is None and in_url:
            written = ":".join(map(unquote, in_url[1].partition(":")[::2]))
        if not written or self._request.header("authorization"):
            return {}
        if ":" not in written:
            raise UsageError("curl would ask for the password of -u; give it as USER:PASSWORD")
        user, _, password = written.partition(":")
        # Many an API takes its key as the user's name, beside an empty or a fixed password.
        is_key = len(password) < 2 or password in ("api_token", "x-oauth-basic") or is_credential("", user)
        pair = [self._tokens.within(user), [password]]
        if user and is_key:
            pair[0] = [self._tokens.secret("user", user, "the user's name, before the colon")]
        if password and not (is_key and len(password) < 2):
            pair[1] = [self._tokens.secret("password", password, "the password, after the colon")]
        return {"auth": {"basic": [template(pieces) for pieces in pair]}}

    def _headers(self) -> dict[str, str]:
        written = {}
        for lower, name in {name.lower(): name for name, _ in self._request.headers}.items():
            value = self._request.header(lower)
            is_default = (lower, value) in (("accept", "*/*"), ("host", self._url.netloc))
            if value and not (is_default or _NOT_KEPT.fullmatch(lower)):
                written[name] = template(self._header(name, value))
        return written

    def _header(self, name: str, value: str) -> Pieces:
        lower = name.lower()
        if lower == "cookie":
            return self._cookies(value)
        if lower in ("content-type", "accept", "user-agent", "origin", "host"):
            return [value]
        if lower == "referer":
            parts = urlsplit(value)
            visit = self._visit("referer")
            query = fields.in_pairs(parts.query, visit)
            origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else ""
            return [origin, *fields.in_path(parts.path, visit), "?" if parts.query else "", *query]
        if lower.endswith("authorization") and (token := _SCHEME.sub("", value, count=1)):
            scheme = value.removesuffix(token)
            place = f"the header {name}" + (f", after `{scheme.strip()}`" if scheme else "")
            return [scheme, self._tokens.secret("token", token, place)]
        return fields.in_value(name, value, self._visit("header"))

    def _cookies(self, header: str) -> Pieces:
        """Returns the pieces of the cookies, which are all one secret but for one that holds the input."""
        pairs = [pair.strip() for pair in header.split(";")]
        for pair in pairs if self._input else ():
            name, _, value = pair.partition("=")
            cookie = Field("cookie", name, unquote(value))
            if cookie.value == self._input and Expression("input") in self._see(cookie):
                others = "; ".join(other for other in pairs if other != pair)
                own: Pieces = [f"{name}=", Expression("input | urlencode")]
                place = f"the header Cookie, without {name}"
                return [*own, "; ", self._tokens.secret("cookie", others, place)] if others else own
        return [self._tokens.secret("cookie", header, "the whole header Cookie")]

    def _body(self) -> dict[str, Json]:
        text = self._request.body
        if text is None:
            return {}
        kind = self._request.header("content-type").lower()
        visit = self._visit("body")
        data = fields.structure_of(text)
        if data is not None and _depth(data) <= MAX_NESTING:
            return {"json": fields.in_json(data, visit)}
        if data is not None:
            pieces = fields.in_json_text(text, visit)
        elif "multipart" in kind:
            pieces = fields.in_multipart(text, visit)
        elif text.lstrip().startswith("<"):
            pieces = fields.in_xml(text, visit)
        elif FORM_TYPE in kind and "=" in text:
            if table := _table(text, visit):
                return {"form": table}
            pieces = fields.in_pairs(text, visit)
        else:
            pieces = visit("", text)
        return {"body": template(pieces, keeps_null_out=True)}


def _depth(data: Json) -> int:
    depth = 0
    level = [data]
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth


def _table(text: str, visit: Visit) -> dict[str, Json] | None:
    """Returns a query or form as a mapping, or None if that would send something else, as it drops empty values."""
    try:
        pairs = parse_qsl(text, keep_blank_values=True, strict_parsing=True, errors="strict")
    except ValueError:
        return None
    runs = [(name, [value for _, value in run]) for name, run in groupby(pairs, lambda pair: pair[0])]
    if len(dict(runs)) < len(runs) or not all(name and value for name, value in pairs):
        return None
    table: dict[str, Json] = {}
    for name, values in runs:
        written = [template(fields.in_value(name, value, visit)) for value in values]
        table[name] = written if len(written) > 1 else written[0]
    return table
