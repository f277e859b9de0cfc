"""Asks for many values in one request. The scheduler starts their applications together, and the first asks for all."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from operator import itemgetter

from ...content import urls
from ...content.response import InBatch, Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Postponed, Retry, Skip
from ...core.limits import PATIENCE
from ...core.rule import LOCAL
from ...core.values import Json, canonical, halves
from ...net.client import accepted
from ...net.request import OK, RETRY, SKIP, Checks, Request
from ..api.rules import environment
from ..spec import limits
from ..spec.model import Node
from ..templates.template import Templates
from .outputs import Variables
from .parts import Splitter
from .requests import RequestTemplate, compile_quota

MAX_BATCH = 10_000
VARIABLES = ("inputs", "vars", "now", "secrets")
_REFUSED = (400, 413, 414)  # A server answers so for the sake of one value, or of their number.
_CRASHED = 500  # Some servers answer so to one odd value.
_NOT_OFFERED = (404, 405, 410)
Finish = Callable[[Request, Variables], Request]  # It adds the service's own checks and credentials.


@dataclass(eq=False)
class _Value:
    context: RuleContext
    key: bytes  # It is the key of its part.
    entry: Json  # It is the value's entry in `inputs`.
    # Its part, what went wrong, or None if it is to use its own request.
    outcome: asyncio.Future[Response | BaseException | None] = field(default_factory=asyncio.Future)


def _settle(values: list[_Value], outcome: Response | BaseException | None) -> None:
    for value in values:
        if not value.outcome.done():
            value.outcome.set_result(outcome)


def _size(written: object) -> int:
    if not 1 <= (size := limits.count(written) or 0) <= MAX_BATCH:
        raise ValueError(f"a batch cannot have {written} values; write a number from 1 to {MAX_BATCH}")
    return size


class Batch:
    def __init__(
        self, service: Node, templates: Templates, variables: tuple[str, ...], namespaces: Mapping[str, str]
    ) -> None:
        node = service["batch"]
        self.size = templates.setting(node["size"]).parse(_size) or 1
        self.template = RequestTemplate(node["request"], templates, VARIABLES)
        self.entry = templates.value(node["each"], variables) if node["each"] else itemgetter("input")
        self.splitter = Splitter(node, templates, namespaces, service["format"].value)
        self._when = templates.condition(node["when"], variables)
        self._asks_missing = node["missing"].value == "ask"
        self._quota = compile_quota(node["quota"] or service["quota"], templates)
        self._has_own_quota = bool(node["quota"])
        self._has_request = bool(service["request"])
        self._gathering: list[_Value] = []
        if service["paginate"].value not in (None, "none") and not (self._asks_missing and self._has_request):
            service["paginate"].complain(
                "a batch is not paged, so a part might hold only a first page",
                "give the service a `request` and the batch `missing: ask`, and make the incomplete parts null",
                key=True,
            )

    def _request(self, inputs: list[Json], scope: Variables, finish: Finish) -> Request:
        shared = Variables(inputs=inputs, vars=scope["vars"], secrets=scope["secrets"])
        shared.now = scope.now
        if (parts := self.template.parts(shared)) is None:
            raise Failure("the URL of the batch is null; set the vars that it reads")
        request = finish(self.template.build(parts, shared), shared)
        classify = request.checks.classify
        knows_none = self.splitter.knows_none
        request.checks = Checks(lambda response: OK if knows_none(response) else classify(response))
        request.options = request.options._replace(quota=self._quota)
        request.idempotent = True
        return request

    async def answer(self, scope: Variables, own: Request | None, finish: Finish) -> Response | None:
        """Returns the stored response for this value of a batch, or None if it is to use its `own` request."""
        context = current()
        fresh = environment().fresh_response
        lone = self._request([entry := self.entry(scope)], scope, finish)
        # Whichever values it travelled with, its part is filed under the batch that it would be by itself.
        key = lone.key(after=canonical(scope["input"]).encode())
        part = fresh(key, lone, context)
        single = fresh((own or lone).key(), lone, context)
        if not part or (single and single.checked > part.checked):
            alone = bool(single or context.cursor or (self._when and not self._when(scope)))
            if alone and own:
                return None
            if context.task.host == LOCAL:  # It was only to try the stored responses.
                raise Postponed(urls.endpoint(lone.url))
            part = await self._travel(_Value(context, key, entry), alone, scope, finish)
        if part and part.batch and self._asks_missing and self._is_missing(part, context):
            if own:
                return None
            if part.batch.size > 1:
                if context.task.host == LOCAL:
                    raise Postponed(urls.endpoint(lone.url))
                return await self._travel(_Value(context, key, entry), True, scope, finish)
        return part

    def _is_missing(self, part: Response, context: RuleContext) -> bool:
        with contextlib.suppress(Failure):  # The service reports that.
            return not self.splitter.parts(part, context)
        return False

    async def _travel(self, value: _Value, alone: bool, scope: Variables, finish: Finish) -> Response | None:
        if not alone and 0 < len(self._gathering) < self.size:
            self._gathering.append(value)
        else:
            values = [value]
            try:
                if not alone:
                    await self._gather(values)
                await self._ask(values, scope, finish)
            except (Exception, Postponed) as error:
                _settle(values, error)
            finally:  # If this one is cancelled, the others go back onto the agenda.
                _settle(values, Postponed(value.context.task.host))
        outcome = await value.context.wait_for(asyncio.wait_for(value.outcome, None))
        if isinstance(outcome, BaseException):
            raise outcome.with_traceback(None)
        return outcome

    async def _gather(self, values: list[_Value]) -> None:
        """Waits for more values. Jobs that were started with the first all take their first step before its second."""
        self._gathering = values
        try:
            await asyncio.sleep(0)
        finally:
            if self._gathering is values:
                self._gathering = []

    async def _ask(self, values: list[_Value], scope: Variables, finish: Finish) -> None:
        status = await self._try(values, scope, finish)
        if status == _CRASHED:
            await self._find_culprit(values, scope, finish)
        elif status:
            for half in halves(values):
                await self._ask(half, scope, finish)

    async def _find_culprit(self, values: list[_Value], scope: Variables, finish: Finish) -> None:
        """Follows the half that the server fails on. If it fails on both, the fault is likely its own."""
        failed = [half for half in halves(values) if await self._try(half, scope, finish)]
        if len(failed) == 1:
            await self._find_culprit(failed[0], scope, finish)
        else:
            _settle(values, Retry(f"the server answers {_CRASHED} to the batch, and to both its halves"))

    async def _try(self, values: list[_Value], scope: Variables, finish: Finish) -> int | None:
        """Settles the values, or gives the status for which they are to be halved."""
        if len(values) == 1 and self._has_request:
            _settle(values, None)
            return None
        try:
            return await self._send(values, scope, finish)
        except (Failure, Skip, Postponed) as error:
            _settle(values, None if self._has_request and self._is_quota_spent(error) else error)
            return None

    def _is_quota_spent(self, error: BaseException) -> bool:
        """Tells whether the error says that the quota of batches is spent. Single values may be free of it."""
        if not (self._has_own_quota and self._quota):
            return False
        if isinstance(error, Postponed):
            return (error.host or "").endswith(self._quota.at(""))
        return isinstance(error, Retry) and (error.after or 0) > PATIENCE

    async def _send(self, values: list[_Value], scope: Variables, finish: Finish) -> int | None:
        context = current()
        contexts = [value.context for value in values]
        try:
            request = self._request([value.entry for value in values], scope, finish)
        except Failure:  # Its URL may be too long.
            if len(values) > 1:
                return HTTPStatus.REQUEST_URI_TOO_LONG
            raise
        request.not_before = max(each.task.not_before for each in contexts)
        whole = await context.wait_for(_sent(request, context))
        verdict = await request.verdict(whole, context)
        if verdict not in (OK, RETRY) and self._has_request and whole.status in _NOT_OFFERED:
            _settle(values, None)
            return None
        if verdict not in (OK, RETRY) and len(values) > 1 and (verdict == SKIP or whole.status in _REFUSED):
            return whole.status
        is_last_try = max(each.task.attempts for each in contexts) + 1 >= Retry().attempts
        if verdict == RETRY and whole.status == _CRASHED and len(values) > 1 and is_last_try:
            return _CRASHED
        accepted(whole, verdict)
        for position, value in enumerate(values):
            _settle([value], environment().store_part(value.key, InBatch(whole, position, len(values))))
        with contextlib.suppress(Failure):  # Each value reports that.
            if stray := self.splitter.stray(whole, contexts):
                environment().notice(
                    f"{context.rule.name}: no part of a batch's reply matches a value; `match` gives '{stray[:80]}'"
                )
        return None


async def _sent(request: Request, context: RuleContext) -> Response:
    return await environment().send(request, context)
