"""What a service without code does for one input: it asks, page by page, and emits what its outputs find."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Skip, Suspect
from ...core.work import DONE
from ...net.request import OK, Checks, Rendering, Request, default_verdict
from ..api.ambient import environment, send
from ..templates.expression import Scope
from ..templates.selectors import Reply
from .auth import Authorize
from .outputs import Output, Variables
from .paging import Pager
from .requests import Parts, RequestTemplate
from .suspects import Guard


@dataclass(frozen=True)
class Service:
    template: RequestTemplate
    outputs: Sequence[Output]
    guard: Guard
    format: str | None
    authorize: Authorize | None
    classify: Callable[[Response, Scope], str] | None
    pager: Pager | None
    render: Rendering | None
    is_pure: bool  # the same reply gives the same findings

    async def apply(self, scope: Variables) -> None:
        context = current()
        for number in context.earlier_responses if context.job.edited else ():
            earlier = environment().stored_response(number)
            context.read_response(number, math.inf, earlier)
            with contextlib.suppress(Failure):  # as it may have failed then
                if (self.classify(earlier, scope) if self.classify else default_verdict(earlier)) == OK:
                    self._emit(self._matches(earlier, scope), scope)
        if (parts := self.template.parts(scope)) is None:
            context.detail = "skipped: its URL is null for this input"
            return
        believes = environment().accepts or self._is_mended(context, scope)

        def build(parts: Parts) -> Request:
            request, classify = self.template.build(parts, scope), self.classify
            request.render, request.believes = self.render and self.render.at(parts["url"]), believes
            if classify:
                request.checks = Checks(lambda response: classify(response, scope))
            if self.authorize:
                self.authorize(request, scope)
            return request

        try:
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

    def _is_mended(self, context: RuleContext, scope: Variables) -> bool:
        """An edit after a suspect reply is meant for that reply, if it no longer fits the good one."""
        previous = context.job.previous
        if not (
            context.job.edited
            and previous
            and (previous.detail or "").startswith(Suspect.MARK)
            and context.baseline
        ):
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
        context.detail, context.result.unchanged = previous.detail, True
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
