"""Applies a service without code to one input: it asks, and has a list reader emit what its outputs find."""

from __future__ import annotations

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Skip
from ...core.listing import ListRead, has_shrunk, share_read
from ...core.reasons import SUSPECT, Reason
from ...net.client import accepted
from ...net.request import HAS_MORE, OK, Checks, Options, Quota, Rendering, Request, default_verdict
from ..api.rules import environment, send
from ..templates.expression import Scope
from .auth import Authorize
from .batches import Batch
from .coded_services import NOT_FOUND
from .list_readers import ListReader
from .next_pages import is_record, next_page
from .outputs import Output, Variables
from .paged_reads import PagedRead
from .paging import Pager
from .requests import Parts, RequestTemplate
from .suspects import SuspectCheck, check_count, seeing
from .totals import stated_total


@dataclass(frozen=True, kw_only=True)
class Service:
    template: RequestTemplate | None  # None where all values go in batches
    outputs: Sequence[Output]
    check: SuspectCheck
    format: str | None
    authorize: Authorize | None
    classify: Callable[[Response, Scope], str] | None
    pager: Pager | None
    first_page_only: bool  # The spec says so.
    render: Rendering | None
    has_own_clicks: bool  # The spec sets `max-clicks`.
    is_pure: bool  # The same reply gives the same findings.
    batch: Batch | None
    quota: Quota | None
    idempotent: bool
    pauses: tuple[tuple[str, float], ...]

    @cached_property
    def _options(self) -> Options:
        return Options(quota=self.quota, pauses=self.pauses)

    async def apply(self, scope: Variables) -> None:
        context = current()
        for number in context.earlier_responses if context.job.edited else ():
            self._read_again(environment().stored_response(number), scope, context)
        parts = self.template.parts(scope) if self.template else None
        if self.template and parts is None:
            context.remark = (Reason.SKIPPED, "its URL is null for this input")
            return
        reader = ListReader(self.outputs, self.format, self.check, scope)
        try:
            await self._ask(parts, reader, context)
        except Skip as skip:
            check_count(0, self.check.least)
            if skip.status and isinstance(context.job.response, Response):
                self.check.check_left_out(scope, context.job.response)
            reader.read.is_missing = skip.status in NOT_FOUND
            context.report(reader.finish())
            raise
        if context.result.unchanged:
            return
        if self.render and isinstance(last := context.job.response, Response) and HAS_MORE in last.headers:
            reason = Reason.SCOPE if self.has_own_clicks else Reason.CAPPED
            steps = f"{self.render.max_clicks} {'clicks' if self.render.click else 'scrolls'}"
            context.cut = (reason, f"its page has more after {steps}; raise `max-clicks`")
        read = reader.finish()
        if context.job.edited and not context.keeps and not {*context.responses} <= {*context.baseline}:
            self._compare_with_baseline(read, scope, context)
        if context.baseline:
            read.is_new_design = self._is_new_design(read, scope, context)
        context.report(read)

    async def _ask(self, parts: Parts | None, reader: ListReader, context: RuleContext) -> None:
        scope = reader.scope
        accepts_suspect = context.is_accepted or self._is_mended(context, scope)

        def finish(request: Request, scope: Variables) -> Request:
            request.options = (
                self._options._replace(accepts_suspect=True) if accepts_suspect else self._options
            )
            request.idempotent = self.idempotent
            if classify := self.classify:
                request.checks = Checks(lambda response: classify(response, scope))
            if self.authorize:
                self.authorize(request, scope)
            return request

        def build(given: Parts) -> Request:
            assert self.template
            request = finish(self.template.build(given, scope), scope)
            if self.render:
                request.options = request.options._replace(render=self.render.at(given["url"]))
            return request

        if self.batch:
            own = None
            if parts:
                own = self.pager.first_request(parts, scope, build) if self.pager else build(parts)
            if stored := await self.batch.answer(scope, own, finish):
                self._read_parts(self.batch, stored, reader, context)
                return
        assert parts
        if self.pager:
            paged = PagedRead(self.pager, reader, parts, build, self._known_pages(context))
            check_count(await paged.run(), self.check.least)
            if context.unchanged_pages and context.job.previous and context.job.previous.reason:
                context.remark = context.remark or (context.job.previous.reason, context.job.previous.detail)
        elif not self._is_unchanged(response := await send(build(parts), context), context):
            self._read_only_page(response, reader, context)

    def _read_only_page(self, response: Response, reader: ListReader, context: RuleContext) -> None:
        reader.take(reader.matches(response))
        count = max(reader.seen.matches, default=0)
        check_count(count, self.check.least)
        if self._lacks_its_json(response, context):
            raise Failure(
                f"expected JSON, but {response.url} answered 200 with zero bytes; "
                "if that means that nothing is known, set `min-matches: 0`"
            )
        was_exact = bool(context.listing and context.listing.total_is_exact)
        if self.first_page_only or not (count > 1 or was_exact):
            return
        reply = reader.scope.reply
        assert reply
        reader.seen.total = total = None if is_record(reply) else stated_total(reply)
        if self.batch:
            return
        read = share_read(count, total)
        if next_page(reply, 1, count) is not None:
            remedy = "add `paginate: auto` to the service, or `paginate: none` for the first page only"
            context.cut = (Reason.UNPAGED, f"it has read {read}, and the reply has a next page; {remedy}")
        elif total and not was_exact and count % 100 == 0 and has_shrunk(total, count):
            remedy = (
                "narrow the search, or give the service a `paginate`, which is `none` if this reply is enough"
            )
            context.cut = (Reason.CAPPED, f"it has read {read}, and the reply gives no more; {remedy}")

    def _lacks_its_json(self, response: Response, context: RuleContext) -> bool:
        """Tells whether an empty reply is a fault. After a good read, the check for suspect replies decides."""
        if context.baseline or self.check.least == 0 or response.status != 200 or response.dropped:
            return False
        is_json = (self.format or response.format) not in ("csv", "jsonl")
        return is_json and any(each.reads_json for each in self.outputs) and not response.content.strip()

    def _verdict(self, response: Response, scope: Variables) -> str:
        """Classifies a reply.

        `errors` sees a part too, where that stands in for the reply to the service's own request.
        """
        return (
            self.classify(response, scope) if self.classify and self.template else default_verdict(response)
        )

    def _read_again(self, earlier: Response, scope: Variables, context: RuleContext) -> None:
        assert earlier.id
        context.read_response(earlier.id, math.inf, earlier)
        if earlier.batch and not self.batch:  # Nothing tells any more which part was its own.
            context.responses.pop()
            return
        reader = ListReader(self.outputs, self.format, self.check, scope)
        with contextlib.suppress(Failure):  # It may have failed then too.
            for part in self.check.parts(earlier, context):
                if self._verdict(part, scope) == OK:
                    reader.emit(reader.matches(part))

    def _read_parts(self, batch: Batch, stored: Response, reader: ListReader, context: RuleContext) -> None:
        assert stored.id and stored.batch
        context.job.hops[:] = [stored.id]
        context.read_response(stored.id, stored.checked, stored)
        if self._is_unchanged(stored, context):
            return
        try:
            parts = batch.splitter.parts(stored, context)
        except Failure as error:
            self.check.check_unreadable(error, stored, 1)
            raise
        if not parts:
            self.check.check_refusal(stored.batch.reply)
            trouble = batch.splitter.split(stored.batch.reply, context).trouble
            self.check.check_left_out(reader.scope, stored, trouble)
            raise Skip(trouble or "the reply to its batch has no part for it")
        for part in parts:
            accepted(part, self._verdict(part, reader.scope))
            if part is parts[0]:  # The check compares one reply with one.
                reader.take(reader.matches(part))
            else:
                reader.emit(reader.matches(part))
        check_count(max(reader.seen.matches, default=0), self.check.least)

    def _fits_baseline(self, context: RuleContext, scope: Variables) -> bool:
        """Tells whether the rule can still read the first reply of its last good run."""
        good = self.check.reply_of(context.baseline[0])
        return bool(good and self.check.fits(good, scope))

    def _is_mended(self, context: RuleContext, scope: Variables) -> bool:
        """Tells whether an edit is meant for a suspect reply, which it is if it no longer fits the good one."""
        previous = context.job.previous
        if not (context.job.edited and previous and previous.reason in SUSPECT and context.baseline):
            return False
        return not self._fits_baseline(context, scope)

    def _is_new_design(self, read: ListRead, scope: Variables, context: RuleContext) -> bool:
        """Tells whether a list has shrunk under a rule that no longer fits the old reply.

        Only then is that reply parsed.
        """
        before = context.listing.rows if context.listing else None
        if not (before and any(read.rows.values())):
            return False
        if not any(has_shrunk(had, read.rows.get(kind, 0)) for kind, had in before.items()):
            return False
        return not self._fits_baseline(context, scope)

    def _compare_with_baseline(self, read: ListRead, scope: Variables, context: RuleContext) -> None:
        """Counts what the edited rule finds in the old replies, so that like is compared with like."""
        found: Counter[str] = Counter()
        total = None
        for reply in filter(None, map(self.check.reply_of, context.baseline)):
            if not found:
                total = self.pager.total(reply, seeing(reply, scope)) if self.pager else stated_total(reply)
            for output, matches in zip(self.outputs, self.check.matches_in(reply, scope), strict=True):
                found[output.type] += len(matches)
        listing = context.job.previous and context.job.previous.listing
        before = (listing and listing.rows) or found
        # After a redesign it finds nothing there, and the old number holds.
        read.rows_before = {
            kind: min(found[kind] or count, count) for kind, count in before.items() if kind in found
        }
        has_same_selectors = bool(found) and read.rows_before == found == before
        was_exact = bool(listing and listing.total_is_exact)
        read.had_exact_total = (was_exact and has_same_selectors) or bool(total and total in found.values())

    def _known_pages(self, context: RuleContext) -> Sequence[int]:
        last = context.last_result if self.is_pure else None
        if not (
            last and last.listing and last.listing.has_plain_pages and last.reason in (None, Reason.WHEN)
        ):
            return ()
        return () if self.check.least == 0 else last.evidence[: last.listing.pages]

    def _is_unchanged(self, response: Response, context: RuleContext) -> bool:
        return self.is_pure and not (self.pager or self.check.least) and context.keep_last_result(response.id)
