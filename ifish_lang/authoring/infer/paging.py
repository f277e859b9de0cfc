"""Guesses how a list goes on. Each guess is a `paginate` for a spec."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from ...core.errors import Failure
from ...core.values import Json
from ...lang.compile.next_pages import next_in_link_header, next_page
from ...lang.compile.paging_names import (
    FIELD_ROLES,
    Role,
    counter_role,
    is_url,
    may_lead_on,
    parameter_role,
    parameters_for,
    plain_letters,
)
from ...lang.compile.totals import list_facts, stated_total, whole_number
from ...lang.templates.selectors import Reply
from .paging_buttons import form_guesses
from .paging_links import AUTO, targets_of, ways_to

Guess = dict[str, Json]
Parameter = tuple[str, str, Json]  # These are its place in the request, its name and its value.
_COUNTERS = {Role.PAGE: "page", Role.OFFSET: "offset"}
_DEEPEST = 4
_MOST_TARGETS = 3
_LIMIT = re.compile(r"(?i)limit|size|per_?page|rows|count|max|take|top")


def guesses(reply: Reply, fixed: str | None = None) -> Iterator[Guess]:
    """Yields guesses, the likeliest first. The next page must keep the `fixed` part of the URL."""
    return (way for ways in grouped_guesses(reply, fixed) for way in ways)


def grouped_guesses(
    reply: Reply, fixed: str | None = None, request: Json = None, rows: int = 0
) -> Iterator[list[Guess]]:
    """Yields the guesses in groups that ask for the same second page. `rows` are those of the first page."""
    url = reply.response.url
    parameters = _parameters(url, request)
    if next_in_link_header(reply.response.headers.get("link", "")):
        yield [{"by": "link-header"}]
    targets = [each for each in targets_of(reply, 1) if _keeps(fixed, url, each.url)]
    yield from filter(None, (ways_to(target, reply) for target in targets[:_MOST_TARGETS]))
    data = _data_of(reply)
    others = [*_pointers(data, parameters), *form_guesses(reply), *_counted(parameters, fixed)]
    if data is not None:
        others += _by_envelope(reply, parameters, rows)
    yield from ([guess] for place, guess in enumerate(others) if guess not in others[:place])


def _keeps(fixed: str | None, url: str, following: str) -> bool:
    def has_it(address: str) -> bool:
        parts = urlsplit(address)
        text = unquote_plus(f"{parts.path}?{parts.query}")
        return bool(fixed and re.search(rf"(?i)(?<![^\W_]){re.escape(fixed)}(?![^\W_])", text))

    return has_it(following) or not has_it(url)


def _data_of(reply: Reply) -> Json:
    try:
        return reply.data() if reply.format == "json" else None
    except Failure:
        return None


def _leaves(data: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Yields the values that stand in no list, with their keys."""
    if not isinstance(data, Mapping):
        yield path, data
    elif len(path) < _DEEPEST:
        for name, value in data.items():
            yield from _leaves(value, (*path, name))


def _parameters(url: str, request: Json) -> list[Parameter]:
    found: list[Parameter] = [("query", name, value) for name, value in parse_qsl(urlsplit(url).query, True)]
    for place in ("json", "form") if isinstance(request, dict) else ():
        found += [(place, ".".join(path), value) for path, value in _leaves(request.get(place)) if path]
    if isinstance(request, dict) and "urlencoded" in str(request.get("headers")):
        found += [("form", name, value) for name, value in parse_qsl(request.get("body"), True)]
    return found


def _in(place: str) -> Guess:
    return {} if place == "query" else {"in": place}


def _counted(parameters: list[Parameter], fixed: str | None) -> Iterator[Guess]:
    """Yields a guess for each page number or offset that the request has already."""
    for place, name, value in parameters:
        role = counter_role(name.rpartition(".")[2])
        start = whole_number(value)
        if role and start is not None and value != fixed:
            yield {"by": _COUNTERS[role], "param": name, **_in(place), "start": start}


def _pointers(data: Json, parameters: list[Parameter]) -> Iterator[Guess]:
    """Yields guesses for the fields that may give the next page. A URL is surer than a cursor."""
    if not isinstance(data, dict):
        return
    fields = [(path, value) for path, value in _leaves(data) if value and type(value) in (str, int)]
    fields = [(path, value) for path, value in fields if may_lead_on(path)]
    fields.sort(key=lambda field: (not is_url(field[1]), "next" not in "".join(field[0]).lower()))
    flags = [path for path, value in _leaves(data) if value is True and _role(path) is Role.HAS_MORE]
    # Some servers give a cursor on their last page too.
    until = {"while": "{{ body." + ".".join(flags[0]) + " }}"} if flags and _is_plain(flags[0]) else {}
    if any(isinstance(link, dict) and link.get("rel") == "next" for link in _listed(data.get("links"))):
        yield {"by": "next", "json": "links[?rel=='next'].href"}
    for path, value in fields:
        selector = ".".join(key if _is_plain([key]) else json.dumps(key) for key in path)
        if "{{" in selector:
            continue
        if is_url(value):
            yield {"by": "next", "json": selector}
            continue
        for place, name in _places_for(path[-1], value, parameters):
            yield {"by": "cursor", "param": name, **_in(place), "json": selector, **until}


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _is_plain(path: tuple[str, ...] | list[str]) -> bool:
    return all(key.isascii() and key.isidentifier() for key in path)


def _role(path: tuple[str, ...]) -> Role | None:
    return FIELD_ROLES.get(plain_letters(path[-1]))


def _places_for(key: str, value: Json, parameters: list[Parameter]) -> Iterator[tuple[str, str]]:
    """Yields where a cursor may go: in a parameter that the request has, or in a new one beside the others."""
    for place, name, _ in parameters:
        if parameter_role(name.rpartition(".")[2]) is Role.CURSOR:
            yield place, name
    place = parameters[-1][0] if parameters else "query"
    prefix = "variables." * any(name.startswith("variables.") for _, name, _ in parameters)
    names = parameters_for(key)
    if whole_number(value) is None:
        names = [name for name in names if not counter_role(name)] or names
    yield from ((place, prefix + name) for name in names)


def _by_envelope(reply: Reply, parameters: list[Parameter], rows: int) -> Iterator[Guess]:
    """Yields guesses that count, for JSON that says which page it is, or that there is more."""
    place = _in(parameters[-1][0] if parameters else "query")
    facts = {FIELD_ROLES.get(name): (key, value) for name, key, value in reversed(list_facts(reply))}
    total = stated_total(reply)
    has_more = facts.get(Role.HAS_MORE, ("", None))[1]
    if has_more is False or (total is not None and 0 < total == rows and not has_more):
        return
    for role, by in _COUNTERS.items():
        key, value = facts.get(role, ("", None))
        if (start := whole_number(value)) is not None:
            names = dict.fromkeys([key, by] if role is Role.OFFSET else [by, key])
            yield from ({"by": by, "param": name, **place, "start": start} for name in names)
    has_limit = any(_LIMIT.search(name) and whole_number(value) == rows for _, name, value in parameters)
    is_round = total is None and rows >= 10 and rows % 5 == 0
    if not (has_more or Role.PAGE_COUNT in facts or (total or 0) > rows or has_limit or is_round):
        return
    if isinstance(next_page(reply, 1, rows), str):
        yield AUTO
    yield {"by": "page", **place}
    yield {"by": "offset", **place}
    if has_more or total:
        lists = [key for key, value in _leaves(_data_of(reply)) if isinstance(value, list) and _is_plain(key)]
        for path in lists[:1] if has_more else ():
            yield {"by": "cursor", "param": "starting_after", "json": ".".join(path) + "[-1].id"}
        yield {"by": "page", **place, "start": 0}
        yield from ({"by": "offset", "param": name, **place} for name in ("skip", "start"))
