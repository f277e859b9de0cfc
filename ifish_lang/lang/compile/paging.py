"""Finds where the next page of a list is, and when there is none."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_plus, urlencode

import orjson

from ...content import urls
from ...core.errors import Failure
from ...core.values import Json, as_text, brief, digest, digest_of, identity, plain
from ...net.masks import PLACEHOLDER
from ...net.request import Request
from ..spec.model import Code, Node
from ..templates.selectors import Match, Reply, value_of
from ..templates.template import Templates
from .next_pages import NextPage, next_in_link_header, next_page
from .outputs import Extractor, Variables
from .requests import Parts
from .totals import compile_total

if TYPE_CHECKING:
    from ...content.forms import Submission

MAX_EMPTY_PAGES = 100  # So many may come in a row, each with a new cursor.
AUTO = "auto"
NONE = "none"
_PLACES = {"query": "query", "json": "json", "form": "form", "header": "headers"}
Build = Callable[[Parts], Request]


@dataclass
class Place:
    """Says how far paging has come. It commits with each page."""

    at: Json
    page: int = 1
    empty: int = 0
    fresh: float = 0.0  # It is set by starting over, when the stored pages hold a cursor that has expired.
    contents: list[str] = field(default_factory=list)  # These are digests of earlier pages' matches.
    matches: int = 0  # It counts those of all pages so far.
    visited: list[str] = field(default_factory=list)  # These are digests of earlier places.
    seen: Json = None  # It is what the pages so far have shown, for the service.


class Stop(StrEnum):
    NO_NEXT = "there is no next page"
    WHILE = "`while` is false"
    EMPTY = "a page is empty"
    REPEATS = "a page repeats an earlier one"
    MISSING = "the next page is missing"
    MANY_EMPTY = f"{MAX_EMPTY_PAGES} pages in a row are empty"
    MAX_PAGES = "max-pages is reached"


class Pager:
    def __init__(
        self,
        node: Node,
        templates: Templates,
        variables: Sequence[str],
        namespaces: Mapping[str, str],
        language: str,
        own_vars: frozenset[str],
    ) -> None:
        """`language` is that of the first output, and `own_vars` are those that the user has set."""
        self._function = (
            templates.function(node, ("body", *variables, "page")) if isinstance(node.value, Code) else None
        )
        self._is_auto = AUTO in (node.value, node["by"].value)
        self.total = compile_total(node["total"], templates, variables, namespaces, language)
        self.is_bundled = node.spec.source.kind == "bundled"
        self.cap_vars = re.findall(r"vars\.(\w+)", str(node["max-pages"].value))
        self.has_own_cap = not self.is_bundled or not own_vars.isdisjoint(self.cap_vars)
        self._by: str = node["by"].value or "function"
        self.counts = self._by in ("page", "offset")
        self._param: str | None = node["param"].value or (self._by if self.counts else None)
        self._in = _PLACES[node["in"].value or "query"]
        self._start = templates.value(
            node["start"], [name for name in variables if name not in ("body", "response")]
        )
        self._while = templates.condition(node["while"], ("body", *variables, "page"))
        self._most = templates.value(node["max-pages"], ("vars",))
        self._next = (
            Extractor(node, templates, variables, namespaces, "json")
            if isinstance(node.value, dict)
            else None
        )
        has_selector = bool(self._next and (self._next.language or self._next.has_value))
        if self._by in ("cursor", "next") and not (has_selector or node.damaged):
            node.complain(
                f"paging by {self._by} needs a selector for it", "add one, as in `json: next`", key=True
            )
        elif has_selector and self._by in ("page", "offset", "form", "link-header", AUTO):
            node.complain(
                f"paging by {self._by} takes no selector", "page `by: cursor` or `by: next`", key=True
            )

    @property
    def _takes_any(self) -> bool:
        """Tells whether the next page may be given as a URL, or as a record to merge into the request."""
        return bool(self._function) or self._is_auto

    def first(self, scope: Variables, fresh: float = 0.0) -> Place:
        start = plain(self._start(scope))
        if self.counts:
            start = _whole(int(self._by == "page") if start is None else start, "start")
        return Place(start, fresh=fresh)

    def first_request(self, parts: Parts, scope: Variables, build: Build) -> Request:
        return self.request(parts, self.first(scope), build)

    def request(self, parts: Parts, place: Place, build: Build) -> Request:
        is_url = self._by in ("next", "link-header") or (self._takes_any and isinstance(place.at, str))
        if is_url and place.page > 1:
            request = _onward(build(parts), place.at)
        elif self._by == "form" and place.page > 1:
            request = _sending(build(parts), place.at)
        else:
            request = build(parts if is_url or place.at is None else self._placed(parts, place.at))
        # Some servers take the same cursor again and again, and answer differently each time.
        request.turn = place.page if digest(place.at).hex()[:16] in place.visited else 0
        request.not_before = place.fresh
        return request

    def request_for(self, found: NextPage, parts: Parts, build: Build) -> Request:
        """Returns the request for a next page that was found without the spec's help."""
        if isinstance(found, str):
            return _onward(build(parts), found)
        if self._by == "cursor" and self._param:
            return build(self._placed(parts, next(iter(found.values()))))
        place = _holder("query", parts)
        return build(parts | {place: (parts.get(place) or {}) | found})

    def _placed(self, parts: Parts, at: Json) -> Parts:
        if self._in == "form" and self._param and parts.get("body"):
            return parts | {"body": _with_field(parts["body"], self._param, at)}
        parts = copy.deepcopy(parts)
        place = _holder(self._in, parts)
        holder = parts[place] = parts.get(place) or {}
        if self._param is None and not isinstance(at, dict):
            raise Failure(f"the cursor {brief(at, 40)} is no object to merge; name its `param`")
        for name, value in ({self._param: at} if self._param else at).items():
            target = holder
            (*path, last) = name.split(".") if self._in == "json" and self._param else [name]
            for step in path:
                target = target.setdefault(step, {}) if isinstance(target, dict) else None
            if not isinstance(target, dict):
                raise Failure(f"the request's {self._in} has no object in which to put '{name}'")
            target[last] = value
        return parts

    def repeats(self, place: Place, matches: list[Any]) -> bool:
        """Tells whether an earlier page had the same matches, and remembers this page's."""
        content = digest_of(_spelling(matches)).hex()[:16]
        is_known = bool(matches) and content in place.contents
        place.contents.append(content)
        return is_known

    def advance(self, place: Place, count: int, scope: Variables) -> Stop | None:
        """Moves the place on from a page that has so many matches, or returns why the list ends there."""
        place.matches += count
        place.visited.append(digest(place.at).hex()[:16])
        following = self.following(place, count, scope)
        if self._while and not self._while(scope):
            return Stop.WHILE
        if following is None:
            return Stop.NO_NEXT
        if not count and (self.counts or digest(following).hex()[:16] in place.visited):
            return Stop.EMPTY
        place.empty = 0 if count else place.empty + 1
        if place.empty >= MAX_EMPTY_PAGES:
            return Stop.MANY_EMPTY
        place.at = following
        place.page += 1
        most = self._most(scope)
        return Stop.MAX_PAGES if most is not None and place.page > _whole(most, "max-pages") else None

    def skipped(self, place: Place, pages: int, size: int) -> Place:
        """Returns the place so many pages further on, for a list whose pages are counted."""
        step = 1 if self._by == "page" else size
        return Place(place.at + pages * step, place.page + pages)

    def following(self, place: Place, count: int, scope: Variables) -> Json:
        """Returns the place of the page after the scope's reply, or None."""
        assert scope.reply
        response = scope.reply.response
        scope["page"] = place.page
        if self.counts:
            return place.at + (1 if self._by == "page" else count)
        if self._by == "form":
            from .next_forms import next_turn  # Only pages need it, and it is slow to import.

            turn = next_turn(scope.reply, place.page)
            return _stored(turn.submission) if turn else None
        if self._is_auto:
            found: Json = next_page(scope.reply, place.page, place.matches) if count else None
        elif self._function:
            found = plain(self._function(scope))
        elif self._by == "link-header":
            found = next_in_link_header(response.headers.get("link", ""))
        elif self._by == "next" and place.page > 1 and self._has_dead_link(scope):
            return None
        else:
            assert self._next
            found = plain(self._next.first(scope.reply, scope, link=self._by == "next"))
        if not found and type(found) is not int:
            return None
        if self._by == "cursor" or (self._takes_any and isinstance(found, dict)):
            return found
        url = urls.resolve_link(found, response.url) if isinstance(found, str) else None
        if not (url and urls.is_web(url)):
            raise Failure(f"the next page is given as '{brief(found)}', which is no web address")
        return url

    def _has_dead_link(self, scope: Variables) -> bool:
        assert self._next and scope.reply
        matches = self._next.select(scope.reply, scope)
        if not (isinstance(matches, list) and matches and isinstance(matches[0], Match)):
            return False
        from .next_links import ends_list  # Only pages need it, and it is slow to import.

        element, tree = matches[0]
        url = scope.reply.response.url
        return ends_list(element, urls.resolve_link(element.get("href", ""), tree.base or url), url)


def _holder(place: str, parts: Parts) -> str:
    """Returns the part of a request that paging changes. A form's answer is turned where the form is sent."""
    return "sent_query" if place == "query" and parts.get("submit") else place


def _onward(first: Request, url: str) -> Request:
    """Returns the request for a next URL, with any key of the first page's query that the server has left out."""
    request = first.moved_to(url)
    if first.filling and urls.origin(url) == urls.origin(first.url):
        request.filling = first.filling._replace(is_sent=True)
    given = {part.partition("=")[0] for part in request.url.partition("?")[2].split("&")}
    for part in first.url.partition("?")[2].split("&") if request.secrets else ():
        if PLACEHOLDER.search(part) and part.partition("=")[0] not in given:
            request.url += ("&" if "?" in request.url else "?") + part
    return request


def _stored(submission: Submission) -> Json:
    return submission._asdict() | {"entries": [list(entry) for entry in submission.entries]}


def _sending(first: Request, stored: Json) -> Request:
    """Returns the request for a pager's form. It only reads, so it may be sent again."""
    from ...content.forms import Entry, Submission

    submission = Submission(**stored | {"entries": [Entry(*entry) for entry in stored["entries"]]})
    request = first.moved_to(submission.url).submitting(submission)
    request.headers = {
        "referer": submission.action,
        "origin": urls.origin(submission.url) or "",
    } | request.headers
    request.idempotent = True
    return request


def _spelling(matches: list[Any]) -> bytes:
    """Returns bytes that are equal for equal pages. Records of JSON, which may be many, need no converting."""
    try:
        return orjson.dumps(matches, _content, orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS)
    except TypeError:  # orjson takes no integer of over 64 bits, and no half of a surrogate pair.
        return identity([_content(match) for match in matches])


def _with_field(form: str, name: str, value: Json) -> str:
    """Sets a field of a form that is written as a `body`, as one with empty fields must be."""
    fields = form.split("&")
    names = [unquote_plus(field.partition("=")[0]) for field in fields]
    position = names.index(name) if name in names else len(fields)
    fields[position : position + 1] = [urlencode({name: as_text(value)})]
    return "&".join(fields)


def _content(match: Any) -> Json:
    if isinstance(match, Match):
        from lxml.etree import tostring

        return tostring(match.element, encoding="unicode", with_tail=False)
    return plain(match.response.text if isinstance(match, Reply) else value_of(match))


def _whole(value: Json, name: str) -> int:
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError):
        raise Failure(f"`{name}` must be a whole number, not '{brief(value)}'") from None
