"""Reads a list page by page, and finds out whether it really ends where its pages do."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...core.context import current
from ...core.errors import Failure, Retry, Skip, Suspect
from ...core.listing import MANY, share_read
from ...core.reasons import Reason
from ...core.values import decode, encode
from ...core.work import FAILED
from ...net.request import Request
from ..api.rules import environment, send
from .list_readers import ListReader, Seen
from .next_pages import next_page
from .paging import Build, Pager, Place, Stop
from .requests import Parts
from .suspects import seeing, spelling

_REMEMBERED_PAGES = 50  # So many outlast a resumption. Within one run, all are remembered.
_SURPRISING = (Stop.REPEATS, Stop.MANY_EMPTY, Stop.MAX_PAGES)


class PagedRead:
    """Reads a list in pages. Each commits with the place of the next, so a later run can go on from there."""

    def __init__(
        self, pager: Pager, reader: ListReader, parts: Parts, build: Build, known: Sequence[int]
    ) -> None:
        """`known` has the response of each page whose findings need not be emitted again, if it is still the same."""
        self._known = known
        self._pager = pager
        self._reader = reader
        self._parts = parts
        self._build = build
        self._context = context = current()
        self._place = Place(**context.cursor) if context.cursor else pager.first(reader.scope)
        if self._place.seen:
            reader.seen = Seen(**self._place.seen)
            context.unchanged_pages = reader.seen.unchanged
        self._has_restarted = False

    async def run(self) -> int:
        """Returns the number of matches on all pages."""
        while not (stop := await self._read_page()):
            self._checkpoint()
            await asyncio.sleep(0)  # Stored pages come without a pause.
        await self._end(stop)
        return self._place.matches

    def _checkpoint(self) -> None:
        place = self._place
        recent = replace(
            place,
            contents=place.contents[-_REMEMBERED_PAGES:],
            visited=place.visited[-_REMEMBERED_PAGES:],
            seen=decode(encode(self._reader.seen)),
        )
        self._context.checkpoint(vars(recent))

    async def _read_page(self) -> Stop | None:
        pager = self._pager
        reader = self._reader
        place = self._place
        requests_before = self._context.requests
        try:
            response = await send(pager.request(self._parts, place, self._build), self._context)
            found = reader.matches(response, place.page)
            items = reader.outputs[0].page_items(found[0], reader.scope)
            if pager.repeats(place, items):
                has_next = pager.counts or pager.following(place, len(items), reader.scope) is not None
                return Stop.REPEATS if has_next else Stop.NO_NEXT
            if items and response.id and response.id in self._known[place.page - 1 : place.page]:
                reader.confirm_page(found, response.id)
            else:
                reader.take_page(found, place.page)
        except (Skip, Failure) as error:
            return self._after_error(error, has_asked=requests_before > 0)
        assert reader.scope.reply
        reader.seen.add_page(place.page, len(items), pager.total(reader.scope.reply, reader.scope))
        return pager.advance(place, len(items), reader.scope)

    def _after_error(self, error: Skip | Failure, has_asked: bool) -> Stop | None:
        context = self._context
        failed_before = context.job.previous is not None and context.job.previous.status == FAILED
        is_passing = isinstance(error, Retry) and not failed_before
        if self._place.page == 1 or isinstance(error, Suspect) or is_passing:
            raise error
        # A cursor from an earlier day may have expired. A stored 404 is only read again.
        if context.requests and not (self._pager.counts or has_asked or self._has_restarted):
            environment().notice(f"{context.rule.name}: a stored cursor has expired, so paging starts over")
            self._place = self._pager.first(self._reader.scope, fresh=time.time())
            self._reader.seen = Seen(matches=[0] * len(self._reader.outputs))
            self._has_restarted = True
            context.responses.clear()
            context.unchanged_pages = ()
            return None
        if isinstance(error, Failure):
            raise error
        return Stop.MISSING

    async def _end(self, stop: Stop) -> None:
        context = self._context
        seen = self._reader.seen
        context.result.paging = self._reader.read.ending = stop.value
        has_all = seen.total is not None and seen.total == max(seen.matches) and seen.total > seen.largest
        if stop in _SURPRISING or (stop == Stop.MISSING and not self._pager.counts):
            environment().notice(f"{context.rule.name}: paging stopped because {stop}")
        self._reader.read.has_shifted = has_all and seen.has_fallen
        if has_all:
            return
        if stop == Stop.MAX_PAGES:
            self._end_at_cap()
            return
        if stop == Stop.WHILE and not self._pager.is_bundled and not self._had_exact_total():
            seen.total = None  # The user may well mean to stop before the end.
        if context.is_accepted or self._reader.read.believes_all:
            return
        listing = context.listing
        if self._is_abrupt(stop):
            self._end_abruptly(f"paging stopped at page {self._place.page} because {stop}")
        elif page := await self._page_beyond(stop):
            self._end_abruptly(f"paging stopped at page {self._place.page}, but page {page} still has rows")
        elif listing and not self._pager.counts and seen.pages < self._place.page:
            self._reader.read.ends_oddly = (
                listing.ending == Stop.NO_NEXT and listing.pages >= self._place.page
            )

    def _had_exact_total(self) -> bool:
        return bool(self._context.listing and self._context.listing.total_is_exact)

    def _end_at_cap(self) -> None:
        pager = self._pager
        seen = self._reader.seen
        if pager.counts and seen.last < seen.largest:
            return
        read = share_read(max(seen.matches), seen.total)
        if pager.has_own_cap:
            self._context.cut = (Reason.SCOPE, f"max-pages is reached after {read}")
            return
        remedy = f"; --var {pager.cap_vars[0]}=N sets the number of pages" if pager.cap_vars else ""
        self._context.cut = (Reason.CAPPED, f"it has read {read}, and its spec stops there{remedy}")

    def _is_abrupt(self, stop: Stop) -> bool:
        """Tells whether the pages have stopped although the list was expected to go on."""
        pager = self._pager
        seen = self._reader.seen
        listing = self._context.listing
        if stop == Stop.MANY_EMPTY:
            return True
        if stop not in (Stop.MISSING, Stop.REPEATS) or seen.last < seen.largest:
            return False
        reply = self._reader.scope.reply
        is_first_again = stop == Stop.REPEATS and self._place.page == 2
        if is_first_again and reply and next_page(reply, 1, self._place.matches) is not None:
            return True  # The server ignores the parameter.
        if listing and listing.ending == stop:
            return False
        if not pager.counts:
            return True
        if not (listing and listing.ending and self._context.is_refresh and seen.pages < listing.pages):
            return False
        # Fewer pages are no loss if they have become larger.
        return not listing.rows or any(seen.rows.get(kind, 0) < had for kind, had in listing.rows.items())

    def _end_abruptly(self, cause: str) -> None:
        context = self._context
        was_whole = context.listing is not None and context.listing.ending is not None
        if was_whole and (context.is_refresh or context.requests):
            context.job.hops.clear()  # No reply is to be set aside, so that `--accept` asks for none.
            raise Suspect(cause)
        remedy = "check its `paginate`, or run with --accept if the list ends there"
        context.cut = (Reason.STOPPED, f"{cause}; {remedy}")

    async def _page_beyond(self, stop: Stop) -> int | None:
        """Asks for the pages that the list seems to have lost, and returns the first that has other rows."""
        context = self._context
        responses = list(context.responses)
        try:
            for page, request in (*self._overlooked(stop), *self._lost_pages()):
                if await self._has_other_rows(request, responses):
                    return page
        finally:
            context.responses = responses
        return None

    def _overlooked(self, stop: Stop) -> Iterator[tuple[int, Request]]:
        """Yields the next page that the last reply plainly has, where the spec has found none."""
        place = self._place
        reply = self._reader.scope.reply
        if stop == Stop.NO_NEXT and reply and (found := next_page(reply, place.page, place.matches)):
            yield place.page + 1, self._pager.request_for(found, self._parts, self._build)

    def _lost_pages(self) -> Iterator[tuple[int, Request]]:
        context = self._context
        if context.is_refresh or (self._pager.counts and context.requests):
            for place in self._lost_places():
                yield place.page, self._pager.request(self._parts, place, self._build)

    def _lost_places(self) -> Iterator[Place]:
        context = self._context
        pager = self._pager
        place = self._place
        reader = self._reader
        listing = context.listing
        had = listing.pages if listing and listing.ending else len(context.baseline) - int(pager.counts)
        if had <= place.page and pager.counts and self._may_have_pushed_rows_on():
            yield pager.skipped(place, 1, reader.seen.largest)
        if had <= place.page or context.rule.keep or place.page > len(context.baseline):
            return
        if not (old := reader.check.reply_of(context.baseline[place.page - 1])):
            return
        size = len(reader.check.matches_in(old, reader.scope)[0])
        if pager.counts:
            for pages in sorted({1, had - place.page}):
                yield pager.skipped(place, pages, size)
            return
        with contextlib.suppress(Failure):
            following = pager.following(place, size, seeing(old, reader.scope))
            if following is not None:
                yield Place(following, place.page + 1)

    def _may_have_pushed_rows_on(self) -> bool:
        """Tells whether it is confirming the loss of rows that new ones may have pushed beyond an empty page."""
        doubt = self._context.doubt
        seen = self._reader.seen
        return bool(doubt and doubt.missing >= MANY and seen.pages and seen.last == seen.largest)

    async def _has_other_rows(self, request: Request, responses: list[int]) -> bool:
        """Tells whether the request gives new rows.

        A server may answer with its last or first page for one that it lacks.
        """
        try:
            response = await send(request, self._context)
        except Retry:
            raise
        except (Skip, Failure):
            return False
        rows = self._rows_in(response.id)
        for number in responses if rows else ():
            rows -= self._rows_in(number)
        return bool(rows)

    def _rows_in(self, number: int | None) -> set[str]:
        reader = self._reader
        reply = reader.check.reply_of(number) if number else None
        if reply is None:
            return set()
        matches: list[Any] = reader.check.matches_in(reply, reader.scope)[0]
        return set(map(spelling, reader.outputs[0].page_items(matches, seeing(reply, reader.scope))))
