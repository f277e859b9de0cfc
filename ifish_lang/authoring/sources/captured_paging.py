"""Learns how a list is paged from two of its requests, and goes back from a later page to the first."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from ...content.urls import resolve_link
from ...core.errors import Failure
from ...core.values import Json, as_text
from ...lang.compile.next_pages import next_page
from ...lang.compile.paging_names import Role, counter_role, may_lead_on, parameter_role
from ...lang.compile.totals import whole_number
from ...lang.templates.selectors import Reply
from ...net.masks import stand_in
from ..infer import paging
from ..infer.selector import Selector
from .captured import FORM_TYPE, Captured
from .captured_draft import draft_of
from .draft import ServiceDraft
from .exchanges import Exchange, Row, data_in
from .fetcher import Fetcher
from .options import TeachOptions
from .request_fields import structure_of
from .tokens import is_credential, may_be_a_credential

Place = tuple[str, str]  # These are `query`, `form` or `json`, and a parameter's name.
_DEEPEST = 6
_MOST_DOUBTFUL = 3
_HIGHEST_COUNT = 1_000_000  # A higher number is a time or an id.
_HIGHEST_UNDER_ANY_NAME = 500  # A `start` of 2020 is a year.
_NAMES_A_ROW = re.compile(r"(?i)after|before|since|last|max|until|cursor|id$")


def from_first_page(given: Captured, options: TeachOptions, fetcher: Fetcher) -> ServiceDraft:
    """Returns a draft with its live replies. If the request is for a later page, the draft asks for the first."""
    draft = draft_of(given, options)
    draft.replies = fetcher.fetch(draft)
    copied = Exchange(given, draft.replies[-1])
    cells = {cell for row in copied.rows for cell in row}
    ids = {value for name, value in draft.secrets.items() if stand_in(name) in cells}
    if ids - given.ids:  # As secrets, they would be masked in every row.
        return from_first_page(replace(given, ids=given.ids | ids), options, fetcher)
    if demanded := _demanded_headers(draft, fetcher) - given.credentials:
        return from_first_page(replace(given, credentials=given.credentials | demanded), options, fetcher)
    earliest = copied
    for request, is_doubtful in _first_pages(given, options.input_value):
        if not copied.rows:
            break
        earlier = draft_of(request, options)
        try:
            earlier.replies = fetcher.fetch(earlier)
        except Failure:
            continue
        page = Exchange(request, earlier.replies[-1])
        earlier.paging = observed_paging(page, earliest.request)
        if _are_two_pages(page.rows, earliest.rows) and (earlier.paging or not is_doubtful):
            earlier.sample = copied.response
            earlier.notes.insert(0, "That request is for a later page, so the spec starts at the first.")
            draft = earlier
            earliest = page
    return draft


def _are_two_pages(earlier: list[Row], later: list[Row]) -> bool:
    return len(earlier) >= len(later) and 2 * len({*earlier} & {*later}) < len(later)


def first_of(chosen: Exchange, exchanges: Sequence[Exchange]) -> tuple[Exchange, list[dict[str, Json]]]:
    """Returns the earliest recorded page of the chosen one's list, and the guesses that its next page suggests."""
    position = next(number for number, each in enumerate(exchanges) if each is chosen)
    guesses: list[dict[str, Json]] = []
    for earlier in reversed(exchanges[:position]):
        leading_on = observed_paging(earlier, chosen.request)
        if leading_on or chosen.request.url in _named_as_next(earlier):
            chosen = earlier
            guesses = leading_on
    later = (observed_paging(chosen, each.request) for each in exchanges[position + 1 :])
    return chosen, guesses or next(filter(None, later), [])


def _named_as_next(exchange: Exchange) -> list[Json]:
    """Returns the addresses that a reply gives for its next page."""
    reply = Reply(exchange.response)
    paths = [guess["json"] for guess in paging.guesses(reply) if guess["by"] == "next" and "json" in guess]
    links = (link for path in paths for link in Selector("json", path, 0).texts(reply, False))
    return [
        next_page(reply, 1, len(exchange.rows)),
        *(resolve_link(link, reply.response.url) for link in links),
    ]


def observed_paging(first: Exchange, second: Captured) -> list[dict[str, Json]]:
    """Returns guesses at the paging, or none if the second request is not for a later page of the same list."""
    if (first.request.method, first.request.url.partition("?")[0]) != (
        second.method,
        second.url.partition("?")[0],
    ):
        return []
    before = _parameters(first.request)
    guesses = []
    for place, value in _parameters(second).items():
        if before.get(place) == value or value in (None, ""):
            continue
        if way := _way_to(place[1], before.get(place), value, first):
            guesses.append({"by": way["by"], "param": place[1]} | _in(place[0]) | way)
        elif whole_number(value) is None and not is_credential(place[1], as_text(value)):
            return []  # It is another search.
    guesses.sort(
        key=lambda guess: guess["by"] != "cursor" and not counter_role(guess["param"].rpartition(".")[2])
    )
    # What the reply says of itself is surer, and may tell where the list ends.
    names = {guess["param"] for guess in guesses if guess["by"] == "cursor"}
    stated = paging.guesses(Reply(first.response)) if guesses else ()
    surer = [way for way in stated if way["by"] in ("next", "link-header") and second.method == "GET"]
    return surer[:1] + [guess | _until(first) if guess["param"] in names else guess for guess in guesses]


def _in(place: str) -> dict[str, Json]:
    return {} if place == "query" else {"in": place}


def _way_to(name: str, before: Json, value: Json, first: Exchange) -> dict[str, Json] | None:
    role = counter_role(name.rpartition(".")[2])
    number = whole_number(value)
    if role is None or number is None:
        for selector, held in _cursors_in(data_in(first.response)):
            is_apt = (
                number is None
                or may_lead_on([selector])
                or ("[-1]" in selector and _NAMES_A_ROW.search(name))
            )
            if held == as_text(value) and is_apt:
                return {"by": "cursor", "json": selector}
    if number is None or number > _HIGHEST_COUNT:
        return None
    start = whole_number(before)
    if start is not None and number <= start:
        return None
    is_page = role is Role.PAGE if role else number - (1 if start is None else start) == 1
    if not (is_page or role or number - (start or 0) == len(first.rows)):
        return None
    usual = 1 if is_page and number > 1 else 0
    return {"by": "page" if is_page else "offset", "start": usual if start is None else start}


def _cursors_in(data: Json, path: str = "", room: int = _DEEPEST) -> list[tuple[str, str]]:
    """Returns the values outside lists, and then those of each list's last row, with their selectors."""
    if isinstance(data, list):
        return _cursors_in(data[-1], f"{path}[-1]", room - 1) if data and room else []
    if not isinstance(data, dict):
        return [(path, as_text(data))] if data is not None else []
    steps = {
        key: key if key.isascii() and key.isidentifier() else json.dumps(key)
        for key in data
        if "{" not in key
    }
    found = [
        each
        for key, step in (steps.items() if room else ())
        for each in _cursors_in(data[key], f"{path}.{step}".lstrip("."), room - 1)
    ]
    return sorted(found, key=lambda each: "[-1]" in each[0])


def _until(first: Exchange) -> dict[str, Json]:
    """Returns a `while` for a reply that says whether it has more, since some give a cursor on their last page too."""
    for selector, held in _cursors_in(data_in(first.response)):
        is_flag = re.fullmatch(r"(?i)(\w+\.)*has_?(more|next|next_?page)", selector)
        if is_flag and held == "true":
            return {"while": f"{{{{ body.{selector} }}}}"}
    return {}


def _parameters(request: Captured) -> dict[Place, Json]:
    query = parse_qsl(request.url.partition("?")[2], keep_blank_values=True)
    found: dict[Place, Json] = {("query", name): value for name, value in query}
    if (data := structure_of(request.body or "")) is not None:
        found |= {("json", name): value for name, value in _nested(data)}
    elif FORM_TYPE in request.header("content-type"):
        found |= {("form", name): value for name, value in parse_qsl(request.body, keep_blank_values=True)}
    return found


def _nested(data: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Json]]:
    if isinstance(data, dict) and len(path) < _DEEPEST and not any("." in key for key in data):
        for key, value in data.items():
            yield from _nested(value, (*path, key))
    elif path:
        yield ".".join(path), data


def _demanded_headers(draft: ServiceDraft, fetcher: Fetcher) -> set[str]:
    """Asks without each doubtful header, and returns those that are demanded. A password may look like any word."""
    request = draft.keys["request"]
    headers = request.get("headers", {}) if isinstance(request, dict) else {}
    doubtful = [name for name, value in headers.items() if may_be_a_credential(name, value)]
    # A word that the reply shows is no secret, and would be masked in its rows.
    doubtful = [name for name in doubtful if headers[name] not in draft.replies[-1].text]
    demanded = set()
    for name in doubtful[:_MOST_DOUBTFUL]:
        others = {other: value for other, value in headers.items() if other != name}
        if fetcher.is_refused(draft.with_keys({"request": request | {"headers": others}})):
            demanded.add(name)
    return demanded


def _first_pages(request: Captured, input_value: str | None) -> Iterator[tuple[Captured, bool]]:
    """Yields what may be the request for the first page, and whether the value that it drops may be a filter."""
    for place, value in _parameters(request).items():
        name = place[1].rpartition(".")[2]
        number = whole_number(value)
        if value in (None, "", "*") or as_text(value) == input_value:
            continue
        if (role := counter_role(name)) and number:
            if number > _HIGHEST_UNDER_ANY_NAME and not parameter_role(name):
                continue
            for start in (
                (1, 0) if role is Role.PAGE and number > 1 else (0,)
            ):  # Some sites count pages from 0.
                yield _changed(request, place, str(start) if isinstance(value, str) else start), False
        elif parameter_role(name) in (Role.CURSOR, Role.LAST_ID):
            yield _changed(request, place, None), bool(re.fullmatch(r"[\d:.TZ +-]+", as_text(value)))


def _changed(request: Captured, place: Place, value: Json) -> Captured:
    part, name = place
    if part == "json":
        data = structure_of(request.body or "")
        holder = data
        *path, last = name.split(".")
        for key in path:
            holder = holder[key]
        holder[last] = value
        return replace(request, body=json.dumps(data))
    start, _, query = request.url.partition("?")
    pairs = parse_qsl(query if part == "query" else request.body, keep_blank_values=True)
    pairs = [(key, value if key == name else held) for key, held in pairs if key != name or value is not None]
    if part == "form":
        return replace(request, body=urlencode(pairs))
    return replace(request, url=f"{start}?{urlencode(pairs)}")
