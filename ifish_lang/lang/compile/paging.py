"""Paging: where the next page is, and when to stop. Each page commits with the place of the next."""

from __future__ import annotations

import asyncio
import copy
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ...content import urls
from ...content.response import Response
from ...core.context import current
from ...core.errors import Failure, Retry, Skip, Suspect
from ...core.reasons import Reason
from ...core.values import Json, brief, digest, plain
from ...core.work import FAILED
from ...net.middleware.secrets import PLACEHOLDER
from ...net.request import Request
from ..api.ambient import environment, send
from ..spec.model import Code, Node
from ..templates.selectors import Match, Reply, value_of
from ..templates.template import Templates
from .outputs import Extractor, Variables
from .requests import Parts

MAX_EMPTY_PAGES = 100  # in a row, each with a new cursor
_REMEMBERED_PAGES = 50  # across a resumption; within one, all are
_PLACES = {"query": "query", "json": "json", "form": "form", "header": "headers"}
_LINK = re.compile(r'<([^>]*)>((?:[^,"<]|"[^"]*")*)')
_REL = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))', re.I)


@dataclass
class Place:
    """How far paging has come."""

    at: Json
    page: int = 1
    empty: int = 0
    fresh: float = 0.0  # set by starting over, when the stored pages hold a cursor that has expired
    contents: list[str] = field(default_factory=list)  # digests of earlier pages' matches
    matches: int = 0  # so far
    visited: list[str] = field(default_factory=list)  # and of earlier places


@dataclass(frozen=True)
class Stop:
    reason: str
    surprising: bool = False
    cut_short: bool = False  # there may be more


class Pager:
    def __init__(
        self, node: Node, templates: Templates, variables: Sequence[str], namespaces: Mapping[str, str]
    ) -> None:
        self._function = (
            templates.function(node, ("body", *variables, "page")) if isinstance(node.value, Code) else None
        )
        self._by: str = node["by"].value or "function"
        self._counts = self._by in ("page", "offset")
        self._param: str | None = node["param"].value or (self._by if self._counts else None)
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
        elif has_selector and self._by in ("page", "offset", "link-header"):
            node.complain(
                f"paging by {self._by} takes no selector", "page `by: cursor` or `by: next`", key=True
            )

    def _first(self, scope: Variables, fresh: float = 0.0) -> Place:
        start = plain(self._start(scope))
        if self._counts:
            start = _whole(int(self._by == "page") if start is None else start, "start")
        return Place(start, fresh=fresh)

    def first_request(self, parts: Parts, scope: Variables, build: Callable[[Parts], Request]) -> Request:
        return self._request(parts, self._first(scope), build)

    async def run(
        self,
        parts: Parts,
        scope: Variables,
        build: Callable[[Parts], Request],
        read: Callable[[Response, Variables, int, bool], list[Any]],
    ) -> int:
        """Gives the number of matches on all pages."""
        context, notice = current(), environment().notice
        place = Place(**context.cursor) if context.cursor else self._first(scope)
        most, restarted = self._most(scope), False
        failed_before = context.job.previous is not None and context.job.previous.status == FAILED
        while True:
            request, asked_before = self._request(parts, place, build), context.requests
            try:
                matches = read(
                    await send(request, context), scope, place.page, place.page == 1 or not self._counts
                )
                place.matches += len(matches)
            except (Skip, Failure) as error:
                if (
                    place.page == 1
                    or isinstance(error, Suspect)
                    or (isinstance(error, Retry) and not failed_before)
                ):
                    raise
                if not (self._counts or asked_before or restarted):  # the cursor is from an earlier day
                    notice(f"{context.rule.name}: a stored cursor has expired, so paging starts over")
                    place, restarted = self._first(scope, fresh=time.time()), True
                    context.checkpoint(asdict(place))
                    continue
                if isinstance(error, Failure):
                    raise
                stop: Stop | None = Stop("the next page is missing", not self._counts, not self._counts)
            else:
                stop = self._advance(place, matches, scope)
                if not stop and most is not None and place.page > _whole(most, "max-pages"):
                    stop = Stop("max-pages is reached", surprising=True, cut_short=True)
            if stop:
                if stop.cut_short:
                    reason = Reason.SCOPE if "max-pages" in stop.reason else Reason.STOPPED
                    context.cut = (reason, f"paging stopped: {stop.reason}")
                context.result.paging = stop.reason
                if stop.surprising:
                    notice(f"{context.rule.name}: paging stopped because {stop.reason}")
                elif 2 * len(context.responses) <= len(context.baseline) and not (
                    context.rule.keep or context.job.edited
                ):
                    pages = f"{len(context.baseline):,} pages now has {len(context.responses):,}"
                    notice(f"{context.rule.name}: a list of {pages}; if that is wrong, check its `paginate`")
                return place.matches
            recent = {
                "contents": place.contents[-_REMEMBERED_PAGES:],
                "visited": place.visited[-_REMEMBERED_PAGES:],
            }
            context.checkpoint(vars(place) | recent)
            await asyncio.sleep(0)  # stored pages come without a pause

    def _request(self, parts: Parts, place: Place, build: Callable[[Parts], Request]) -> Request:
        is_url = self._by in ("next", "link-header") or (self._function and isinstance(place.at, str))
        if is_url and place.page > 1:
            request = _onward(build(parts), place.at)
        else:
            request = build(parts if is_url or place.at is None else self._placed(parts, place.at))
        # Some servers take the same cursor again and again, and answer differently each time.
        request.turn = place.page if digest(place.at).hex()[:16] in place.visited else 0
        request.not_before = place.fresh
        return request

    def _placed(self, parts: Parts, at: Json) -> Parts:
        parts = copy.deepcopy(parts)
        holder = parts[self._in] = parts.get(self._in) or {}
        if self._param is None and not isinstance(at, dict):
            raise Failure(f"the cursor {brief(at, 40)} is no object to merge; name its `param`")
        for name, value in ({self._param: at} if self._param else at).items():
            target, (*path, last) = holder, name.split(".") if self._in == "json" and self._param else [name]
            for step in path:
                target = target.setdefault(step, {}) if isinstance(target, dict) else None
            if not isinstance(target, dict):
                raise Failure(f"the request's {self._in} has no object in which to put '{name}'")
            target[last] = value
        return parts

    def _advance(self, place: Place, matches: list[Any], scope: Variables) -> Stop | None:
        content = digest([_content(match) for match in matches]).hex()[:16]
        scope["page"] = place.page
        place.visited.append(digest(place.at).hex()[:16])
        following = self._following(place, len(matches), scope)
        if self._while and not self._while(scope):
            return Stop("`while` is false")
        if not following and type(following) is not int:
            return Stop("there is no next page")
        if matches and content in place.contents:
            return Stop("a page repeats an earlier one", surprising=True, cut_short=not self._counts)
        if not matches and (self._counts or digest(following).hex()[:16] in place.visited):
            return Stop("a page is empty")
        place.empty = 0 if matches else place.empty + 1
        if place.empty >= MAX_EMPTY_PAGES:
            return Stop(f"{MAX_EMPTY_PAGES} pages in a row are empty", surprising=True, cut_short=True)
        place.contents.append(content)
        place.at, place.page = following, place.page + 1
        return None

    def _following(self, place: Place, count: int, scope: Variables) -> Json:
        assert scope.reply
        response = scope.reply.response
        if self._counts:
            return place.at + (1 if self._by == "page" else count)
        if self._function:
            found = plain(self._function(scope))
        elif self._by == "link-header":
            found = next_in_link_header(response.headers.get("link", ""))
        else:
            assert self._next
            found = plain(self._next.first(scope.reply, scope, link=self._by == "next"))
        if self._by == "cursor" or not found or (self._function and isinstance(found, dict)):
            return found
        url = urls.resolve_link(found, response.url) if isinstance(found, str) else None
        if not (url and urls.is_web(url)):
            raise Failure(f"the next page is given as '{brief(found)}', which is no web address")
        return url


def _onward(first: Request, url: str) -> Request:
    """The URL goes as it is, but for a key in the first page's query that the server has left out of it."""
    request = first.moved_to(url)
    given = {part.partition("=")[0] for part in request.url.partition("?")[2].split("&")}
    for part in first.url.partition("?")[2].split("&") if request.secrets else ():
        if PLACEHOLDER.search(part) and part.partition("=")[0] not in given:
            request.url += ("&" if "?" in request.url else "?") + part
    return request


def next_in_link_header(header: str) -> str | None:
    for target, parameters in _LINK.findall(header):
        relation = _REL.search(parameters)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(target)
    return None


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
