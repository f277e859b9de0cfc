"""Reads the replies of one application of a YAML service: emits their rows, and notes what they show of the list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...content.response import Response
from ...core.context import current
from ...core.errors import Failure
from ...core.listing import MANY, ListRead
from ..templates.selectors import Reply
from . import record_keys
from .outputs import Output, Variables
from .suspects import Found, SuspectCheck, null_field, require_field
from .unmended import UnmendedFields


@dataclass
class Seen:
    """Holds what the pages of a list have shown so far. It commits with each page."""

    rows: dict[str, int] = field(default_factory=dict)
    matches: list[int] = field(default_factory=list)
    total: int | None = None
    has_fallen: bool = False  # The total has, from one page to the next.
    has_risen: bool = False
    pages: int = 0  # The number of the last page that has rows.
    largest: int = 0  # The most rows on one page.
    last: int = 0  # The rows of the last page that has any.
    is_even: bool = True
    nulls: dict[str, str] = field(default_factory=dict)  # Each field that has turned null, with the cause.
    null_pages: list[int] = field(default_factory=list)
    filled: list[str] = field(default_factory=list)
    is_one_to_one: bool = True  # Each match has given one row.
    unchanged: list[int] = field(default_factory=list)  # The findings of these responses stand as they are.

    def add_page(self, page: int, size: int, total: int | None) -> None:
        if total is not None and (size or page == 1):
            self.has_fallen |= self.total is not None and total < self.total
            self.has_risen |= self.total is not None and total > self.total
            # Rows come and go while the pages are read, so only the lowest total must be met.
            self.total = total if self.total is None else min(total, self.total)
        if size:
            is_full = self.last == self.largest and (page == 1 or size <= self.largest)
            self.is_even = self.is_even and is_full and self.pages == page - 1
            self.pages = page
            self.last = size
            self.largest = max(self.largest, size)


class ListReader:
    def __init__(
        self, outputs: Sequence[Output], format_name: str | None, check: SuspectCheck, scope: Variables
    ) -> None:
        self.outputs = outputs
        self.check = check
        self.scope = scope
        self.read = ListRead(believes_all=check.least == 0)
        self.seen = Seen(matches=[0] * len(outputs))
        self._format = format_name
        self._unmended = UnmendedFields(check, scope)

    def matches(self, response: Response, page: int = 1) -> list[list[Any]]:
        """Returns the matches of each output, and lets templates see this reply."""
        self.scope.reply = reply = Reply(response, self._format)
        try:
            if self._format and reply.structured:
                reply.data()  # A reply in another format fails, whatever the outputs read.
            return [output.matches(reply, self.scope) for output in self.outputs]
        except Failure as error:
            self.check.check_unreadable(error, response, page)
            raise

    def emit(self, found: Found) -> None:
        context = current()
        for number, output in enumerate(self.outputs):
            self._count(number, len(found[number]), output.emit(found[number], self.scope, context))

    def confirm_page(self, found: Found, response: int) -> None:
        """Counts the rows of a page that is the same as in the last read, without emitting them again."""
        self._note_filled(found)
        for number, matches in enumerate(found):
            self._count(number, len(matches), len(matches))
        self.seen.unchanged.append(response)
        current().unchanged_pages = self.seen.unchanged

    def _count(self, output: int, matches: int, rows: int) -> None:
        seen = self.seen
        type_name = self.outputs[output].type
        seen.rows[type_name] = seen.rows.get(type_name, 0) + rows
        seen.matches[output] += matches
        if rows != matches:
            seen.is_one_to_one = False

    def take(self, found: Found) -> None:
        """Checks and emits the only page of a list."""
        rows = max(map(len, found))
        nulls = self._checked(found, 1)
        if rows >= MANY:
            nulls |= self._lost_keys(found, 1)
        for cause in nulls.values():
            require_field(cause, rows)
        self._emit_checked(found, 1)

    def take_page(self, found: Found, page: int) -> None:
        """Checks one page of several. It is held back if a field has turned null, until the others tell why."""
        context = current()
        seen = self.seen
        nulls = self._checked(found, page)
        if context.baseline:
            self._note_filled(found)
        is_small = max(map(len, found)) < MANY
        if page == 1 or seen.nulls:  # A key that the first page has kept is not lost.
            nulls |= self._lost_keys(found, page)
        if nulls and not (is_small and all(name in seen.filled for name in nulls)):
            seen.nulls |= nulls
            if not self._is_null_again(page):
                seen.null_pages.append(page)
                seen.matches = [
                    count + len(matches) for count, matches in zip(seen.matches, found, strict=True)
                ]
                return
        self._emit_checked(found, page)

    def _checked(self, found: Found, page: int) -> dict[str, str]:
        assert self.scope.reply
        nulls = self.check.check(self.scope.reply, found, self.scope, page, self.read)
        return nulls | self._unmended.among(self.scope.reply.response, found)

    def _lost_keys(self, found: Found, page: int) -> dict[str, str]:
        """Returns each key that most whole records of this page had, and that none in this read has, with the cause."""
        assert self.scope.reply
        context = current()
        if context.keeps or not (
            context.is_refresh and any(each.takes_whole_records for each in self.outputs)
        ):
            return {}
        old = self.check.before(self.scope.reply.response, page)
        if old is None:
            return {}
        lost: dict[str, str] = {}
        for output, had, matches in zip(
            self.outputs, self.check.matches_in(old, self.scope), found, strict=True
        ):
            if output.takes_whole_records and matches and (page > 1 or len(matches) >= MANY):
                names = record_keys.lost(had, matches, self.seen.filled)
                lost |= {name: null_field(name, output.type) for name in names}
        return lost

    def _emit_checked(self, found: Found, page: int) -> None:
        assert self.scope.reply
        rows = sum(self.seen.rows.values())
        try:
            self.emit(found)
        except Failure as error:
            self.check.check_unreadable(error, self.scope.reply.response, page)
            raise
        if sum(self.seen.rows.values()) == rows:
            self.check.check_refusal(self.scope.reply.response)

    def _note_filled(self, found: Found) -> None:
        for output, matches in zip(self.outputs, found, strict=True):
            if self.seen.nulls and output.takes_whole_records:
                self.seen.filled += record_keys.filled(matches, self.seen.filled)
            elif matches and (unseen := [name for name in output.fields if name not in self.seen.filled]):
                nulls = self.check.null_fields(output, matches, self.scope)
                self.seen.filled += [name for name in unseen if name not in nulls]

    def _is_null_again(self, page: int) -> bool:
        context = current()
        doubt = context.doubt
        if doubt is None:
            return False
        return doubt.is_alone or (page in doubt.null_pages and context.oldest > doubt.short_at)

    def finish(self) -> ListRead:
        """Returns what was read, or raises Suspect if a field is null on every page."""
        read = self.read
        seen = self.seen
        for name, cause in seen.nulls.items():
            if name not in seen.filled:
                require_field(cause, max(seen.matches))
        read.rows = seen.rows
        read.matches = seen.matches
        read.total = seen.total
        read.has_steady_total = not (seen.has_fallen or seen.has_risen)
        read.pages = seen.pages
        read.is_even = seen.is_even and seen.pages > 1
        read.has_plain_pages = seen.is_one_to_one and read.ending is not None
        read.last_page_is_full = seen.last == seen.largest
        read.null_pages = seen.null_pages
        if seen.null_pages:
            read.null_cause = (
                f"the field {min(seen.nulls)} is now null in all rows of page {seen.null_pages[0]}"
            )
        return read
