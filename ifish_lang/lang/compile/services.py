"""What a service without code does for one input: it asks, page by page, and emits what its outputs find."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Skip
from ...core.reasons import SUSPECT, Reason
from ...core.work import DONE
from ...net.client import accepted
from ...net.request import OK, Checks, Quota, Rendering, Request, default_verdict
from ..api.ambient import environment, is_believed, send
from ..templates.expression import Scope
from ..templates.selectors import Reply
from .auth import Authorize
from .batches import Batch
from .outputs import Output, Variables
from .paging import Pager
from .requests import Parts, RequestTemplate
from .suspects import Guard


@dataclass(frozen=True)
class Service:
    template: RequestTemplate | None  # None where all values go in batches
    outputs: Sequence[Output]
    guard: Guard
    format: str | None
    authorize: Authorize | None
    classify: Callable[[Response, Scope], str] | None
    pager: Pager | None
    render: Rendering | None
    is_pure: bool  # the same reply gives the same findings
    batch: Batch | None
    quota: Quota | None
    idempotent: bool
    pauses: tuple[tuple[str, float], ...]

    async def apply(self, scope: Variables) -> None:
        context = current()
        for number in context.earlier_responses if context.job.edited else ():
            self._read_again(environment().stored_response(number), scope, context)
        parts = self.template.parts(scope) if self.template else None
        if self.template and parts is None:
            context.remark = (Reason.SKIPPED, "its URL is null for this input")
            return
        believes = is_believed() or self._is_mended(context, scope)

        def finish(request: Request, scope: Variables) -> Request:
            request.believes, request.quota = believes, self.quota
            request.idempotent, request.pauses = self.idempotent, self.pauses
            if classify := self.classify:
                request.checks = Checks(lambda response: classify(response, scope))
            if self.authorize:
                self.authorize(request, scope)
            return request

        def build(given: Parts) -> Request:
            assert self.template and parts
            request = finish(self.template.build(given, scope), scope)
            request.render = self.render and self.render.at(given["url"])
            return request

        try:
            if self.batch:
                own = None
                if self.template and parts:
                    own = self.pager.first_request(parts, scope, build) if self.pager else build(parts)
                if stored := await self.batch.answer(scope, own, finish):
                    self._read_parts(self.batch, stored, scope, context)
                    return
            assert parts
            if self.pager:
                self.guard.check_count(await self.pager.run(parts, scope, build, self._read_page))
            elif not self._is_unchanged(response := await send(build(parts), context), context):
                self.guard.check_count(max(map(len, self._read(response, scope, 1, True)), default=0))
        except Skip:
            if not self.classify:  # else the spec has said what such a reply means
                self.guard.check_missing(
                    scope, context.job.response if isinstance(context.job.response, Response) else None
                )
            raise

    def _verdict(self, response: Response, scope: Variables) -> str:
        """`errors` sees a part too, where that stands in for the reply to the service's own request."""
        return (
            self.classify(response, scope) if self.classify and self.template else default_verdict(response)
        )

    def _read_again(self, earlier: Response, scope: Variables, context: RuleContext) -> None:
        assert earlier.id
        context.read_response(earlier.id, math.inf, earlier)
        if earlier.batch and not self.batch:  # nothing tells any more which part was its own
            context.responses.pop()
            return
        with contextlib.suppress(Failure):  # as it may have failed then
            for part in self.guard.parts(earlier, context):
                if self._verdict(part, scope) == OK:
                    self._emit(self._matches(part, scope), scope)

    def _read_parts(self, batch: Batch, stored: Response, scope: Variables, context: RuleContext) -> None:
        assert stored.id and stored.batch
        context.job.hops[:] = [stored.id]
        context.read_response(stored.id, stored.checked, stored)
        if self._is_unchanged(stored, context):
            return
        try:
            parts = batch.splitter.parts(stored, context)
        except Failure as error:
            self.guard.check_unreadable(error, stored, 1)
            raise
        if not parts:
            trouble = batch.splitter.split(stored.batch.reply, context).trouble
            self.guard.check_left_out(scope, stored, trouble)
            raise Skip(f"skipped: {trouble or 'the reply to its batch has no part for it'}")
        count = 0
        for part in parts:
            accepted(part, self._verdict(part, scope))
            if part is parts[0]:  # the guard compares one reply with one
                found = self._read(part, scope, 1, True)
            else:
                self._emit(found := self._matches(part, scope), scope)
            count += max(map(len, found), default=0)
        self.guard.check_count(count)

    def _is_mended(self, context: RuleContext, scope: Variables) -> bool:
        """An edit after a suspect reply is meant for that reply, if it no longer fits the good one."""
        previous = context.job.previous
        if not (context.job.edited and previous and previous.reason in SUSPECT and context.baseline):
            return False
        return not self.guard.fits(environment().stored_response(context.baseline[0]), scope)

    def _is_unchanged(self, response: Response, context: RuleContext) -> bool:
        previous = context.job.previous
        if not (self.is_pure and previous and previous.status == DONE and not context.job.edited):
            return False
        if (
            context.document
            or not previous.evidence
            or previous.evidence[-1] != response.id
            or self.guard.least
        ):
            return False
        context.remark = (previous.reason, previous.detail) if previous.reason else None
        context.result.unchanged = True
        return True

    def _matches(self, response: Response, scope: Variables) -> list[list[Any]]:
        scope.reply = reply = Reply(response, self.format)
        if self.format and reply.structured:
            reply.data()  # so that a reply in another format fails, whatever the outputs read
        return [output.matches(reply, scope) for output in self.outputs]

    def _emit(self, found: Sequence[Sequence[Any]], scope: Variables) -> None:
        for output, matches in zip(self.outputs, found, strict=True):
            output.emit(matches, scope, current())

    def _read(self, response: Response, scope: Variables, page: int, expected: bool) -> list[list[Any]]:
        """Gives each output's matches."""
        try:
            found = self._matches(response, scope)
            self.guard.check(Reply(response, self.format), found, scope, page, expected)
            self._emit(found, scope)
        except Failure as error:
            self.guard.check_unreadable(error, response, page)
            raise
        return found

    def _read_page(self, response: Response, scope: Variables, page: int, expected: bool) -> list[Any]:
        return self.outputs[0].page_items(self._read(response, scope, page, expected)[0], scope)
