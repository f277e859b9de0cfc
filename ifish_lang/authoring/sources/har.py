"""Chooses the request in a HAR file whose reply holds the values, or else the main list."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlencode

from ...content import urls
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.units import counted
from ...core.values import Json
from ...lang.spec.library import read_text
from ...lang.templates.selectors import Reply
from ...net.jar import host_of, site_of
from ...net.masks import SHORTEST_MASKED, Mask, longest_first, mask_response, masked_text
from ..infer import paging
from .captured import Captured
from .captured_draft import draft_of
from .captured_paging import first_of, from_first_page
from .draft import ServiceDraft
from .exchanges import Exchange, data_in
from .fetcher import Fetcher
from .options import TeachOptions
from .tokens import is_credential

MAX_HAR_BYTES = 256 * 2**20
_MOST_COMPARED = 20
_NOT_DATA = re.compile(r"^(?:image|font|audio|video)/|css|javascript|ecmascript|wasm|octet-stream|manifest")
_OF_THE_SITE = re.compile(
    r"(?i)config|setting|i18n|locale|translat|menu|\bnav|countries|consent|flags|suggest|complete"
)
_OF_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding", "set-cookie")


def from_har(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft | None:
    """Returns a draft that sends one request of `--har`. A URL narrows the choice to those that start with it."""
    if options.har is None:
        return None
    if options.render:
        raise UsageError("a HAR file has the replies that the page's scripts got; leave out --render")
    exchanges = [
        each for each in read_har(Path(options.har)) if each.request.url.startswith(options.url or "")
    ]
    chosen = _choose(exchanges, options)
    first, guesses = first_of(chosen, exchanges)
    try:
        draft = from_first_page(first.request, options, fetcher)
        if (data_in(draft.replies[-1]) is None) != (data_in(first.response) is None):
            raise Failure(f"{draft.replies[-1].url} now answers with another kind of reply")
    except Failure as error:
        draft = draft_of(first.request, options)
        draft.replies = [_masked(first, draft)]
        draft.keys |= {"paginate": guesses[0]} if guesses else {}
        draft.notes.append(
            f"This is taught from the recorded reply, since the request fails now: {error}\n"
            "A browser leaves tokens and cookies out of a HAR file unless you save it with its sensitive data."
        )
    draft.paging = draft.paging or guesses
    draft.sample = _masked(chosen, draft)
    draft.notes.insert(
        0, f"Of {counted(len(exchanges), 'request')} with data, this is the one {_reason(options)}."
    )
    return draft


def _reason(options: TeachOptions) -> str:
    return (
        "that holds the values"
        if options.values
        else "with the main list. To take another, give a value from it"
    )


def _choose(exchanges: list[Exchange], options: TeachOptions) -> Exchange:
    if not exchanges:
        which = " whose URL starts with the one that you gave" if options.url else ""
        raise UsageError(
            f"{options.har} has no request{which} with the content of a good reply; "
            "load the page with the network tab open, and save the HAR with content"
        )
    among = counted(len(exchanges), "request")
    asking = [each for each in exchanges if _takes_input(each, options)]
    if not asking:
        raise UsageError(
            f"none of the {among} in {options.har} has the value of --input {options.input_type}"
        )
    if options.values:
        fitting = [each for each in asking if each.holds(options)]
    else:
        fitting = [each for each in asking if each.rows] or (asking if options.input_type else [])
    if not fitting:
        lacking = "holds all the values; give them as the reply has them" if options.values else None
        lacking = lacking or 'has a list; give a value from the one that you want, as in title="Blue kettle"'
        raise UsageError(f"none of the replies to the {among} in {options.har} {lacking}")
    site = site_of(host_of(exchanges[0].request.url))
    likely = sorted(fitting, key=lambda each: -_weight(each, site))[:_MOST_COMPARED]

    def merit(exchange: Exchange) -> tuple[float, bool]:
        is_paged = any(paging.guesses(Reply(exchange.response))) or first_of(exchange, exchanges)[1]
        return _weight(exchange, site) * (3 if is_paged else 1), data_in(exchange.response) is not None

    return max(likely, key=merit)


def _takes_input(exchange: Exchange, options: TeachOptions) -> bool:
    try:
        return not options.input_type or bool(draft_of(exchange.request, options))
    except UsageError:
        return False


def _weight(exchange: Exchange, site: str) -> float:
    """Weighs a reply as the site's main list, which has many fields. A very long list is as often a table of codes."""
    url = exchange.request.url
    weight = float(sum(min(len(row), 12) for row in exchange.rows[:10]))
    if data_in(exchange.response) is None:
        weight /= 2
    if site_of(host_of(url)) != site:
        weight /= 2
    return weight / 4 if _OF_THE_SITE.search(url.partition("?")[0].split("/", 3)[-1]) else weight


def _masked(exchange: Exchange, draft: ServiceDraft) -> Response:
    """Returns the recorded reply without the request's credentials, as the client would have stored it."""
    values = {value: name for name, value in draft.secrets.items()}
    for name, _, value in (
        pair.strip().partition("=") for pair in exchange.request.header("cookie").split(";")
    ):
        if is_credential(name, value):
            values[unquote(value)] = "cookie"
    masks = longest_first(
        Mask(value, name) for value, name in values.items() if len(value) >= SHORTEST_MASKED
    )
    recorded = exchange.response
    url = masked_text(re.sub(r"(?<=://)[^/?#]*@", "", recorded.url, count=1), masks)
    response = Response(url, recorded.status, dict(recorded.headers), recorded.content, recorded.method)
    mask_response(response, masks)
    return response


def read_har(path: Path) -> list[Exchange]:
    """Returns the exchanges that may have data, in their order. Raises UsageError."""
    try:
        entries = json.loads(read_text(path, str(path), MAX_HAR_BYTES))["log"]["entries"]
        return [each for each in _exchanges(entries) if each.only_reads]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UsageError(
            f"{path} is no HAR file, or is cut short; save it from your browser's network tab"
        ) from None


def _exchanges(entries: list[Json]) -> Iterator[Exchange]:
    for entry in entries:
        reply = entry.get("response") or {}
        content = reply.get("content") or {}
        kind = content.get("mimeType") or ""
        text = content.get("text") or ""
        is_data = not _NOT_DATA.search(kind) or ("script" in kind and text.startswith(("{", "[")))
        if not (text and is_data and urls.is_web(entry["request"]["url"])):
            continue
        headers = {name.lower(): value for name, value in _pairs(reply) if name.lower() not in _OF_THE_WIRE}
        headers.setdefault("content-type", kind)
        if content.get("encoding") == "base64":
            body = base64.b64decode(text)
        else:  # The browser has decoded it.
            body = text.encode(errors="replace")
            headers["content-type"] = headers["content-type"].partition(";")[0] + "; charset=utf-8"
        request = _request(entry["request"])
        status = 200 if reply["status"] == 304 else reply["status"]
        yield Exchange(request, Response(request.url, status, headers, body, request.method))


def _pairs(part: Json, key: str = "headers") -> list[tuple[str, str]]:
    return [(str(pair["name"]), str(pair.get("value", ""))) for pair in part.get(key) or ()]


def _request(written: Json) -> Captured:
    request = Captured(written["method"].upper(), written["url"].partition("#")[0], _pairs(written))
    if cookies := _pairs(written, "cookies"):
        request.add_default("Cookie", "; ".join(f"{name}={value}" for name, value in cookies))
    posted = written.get("postData") or {}
    request.body = posted.get("text") or urlencode(_pairs(posted, "params")) or None
    if request.body:
        request.add_default("Content-Type", posted.get("mimeType") or "")
    return request
