"""Runs a rule's code in this process, so that whatever it raises, and however long it takes, harms no other."""

from __future__ import annotations

import asyncio
import time
from functools import partial

from ...core.context import APPLYING, Environment, RuleContext, active
from ...core.errors import (
    FishError,
    Overrun,
    Postponed,
    Retry,
    Skip,
    StoreError,
    Suspect,
    describe,
    suspect_advice,
)
from ...core.interfaces import Deliver
from ...core.reasons import SUSPECT, Reason
from ...core.rule import ANY_HOST, LOCAL
from ...core.threads import in_thread, stepwise
from ...core.values import brief
from ...core.work import (
    APPLY,
    CHECK,
    DECLINE,
    DECLINED,
    FAILED,
    LOCATE,
    REPLAY,
    RETRYING,
    STORE_BROKEN,
    WAITING,
    Job,
    Result,
)
from .timeouts import TICK, Timeouts, overrun

BACKGROUND_SECONDS = 30.0
_GATHERING_SECONDS = 0.002


class LocalExecutor:
    """`runs_inline` and `apply` are for a subclass that runs some rules elsewhere."""

    def __init__(self, environment: Environment, timeouts: Timeouts) -> None:
        self._environment, self._timeouts = environment, timeouts
        self._running: dict[Job, tuple[RuleContext, asyncio.Task[None], float]] = {}  # and since when
        self._ended: list[tuple[RuleContext, Result]] = []
        self._timer: asyncio.TimerHandle | None = None

    def start(self, job: Job, deliver: Deliver) -> None:
        context = RuleContext(job, self._environment, deliver)
        token = active.set(context)
        try:
            result = self._check(context)
            if result is None and (job.mode == REPLAY or self.runs_inline(context)):
                result = self._apply_inline(context)
            elif result is None:
                self._running[job] = context, asyncio.create_task(self._run(context)), time.monotonic()
                self._timer = self._timer or self._next_timer()
                return
        finally:
            active.reset(token)
        deliver(job, result)

    def runs_inline(self, context: RuleContext) -> bool:
        return context.rule.inline

    def _check(self, context: RuleContext) -> Result | None:
        """None if the rule is to be applied now."""
        rule, mode, result = context.rule, context.job.mode, context.result
        applies = mode != DECLINE
        if applies and rule.precondition and mode not in (LOCATE, APPLY):
            try:
                applies = bool(context.call_back(rule.precondition, context.chunk))
            except Exception as error:
                return _ended_by(error, context)
            result.precondition_reads, result.reads = result.reads, set()
        if not applies:
            result.status = DECLINED
            return result
        if mode not in (LOCATE, CHECK):
            context.phase = APPLYING
            return None
        result.status, result.host = WAITING, context.task.host
        if callable(rule.host) and result.host == ANY_HOST:
            try:
                result.host = str(context.call_back(rule.host, context.chunk))
            except Exception:
                result.host = LOCAL  # the application meets the same error, and reports it
        return result

    def _apply_inline(self, context: RuleContext) -> Result:
        began, error = time.perf_counter(), None
        try:
            if not context.rule.asynchronous:
                context.call_back(context.rule.transducer, context.chunk)
            else:
                _replay(context)
        except (Exception, Postponed, SystemExit, asyncio.CancelledError, GeneratorExit) as raised:
            error = raised
        return self._conclude(context, error, began)

    async def apply(self, context: RuleContext) -> Result:
        rule, began, error = context.rule, time.perf_counter(), None
        if rule.inline:
            return self._apply_inline(context)
        try:
            if rule.asynchronous:
                await stepwise(rule.transducer(context.chunk), partial(self._timeouts.limit, rule.timeout))
            else:
                await in_thread(lambda: rule.transducer(context.chunk))
        except BaseException as raised:  # a rule can raise even a cancellation of its own
            if isinstance(raised, KeyboardInterrupt) or context.job not in self._running:
                raise
            timed_out = isinstance(raised, asyncio.CancelledError) and _overdue(context)
            error = overrun(rule.timeout or BACKGROUND_SECONDS) if timed_out else raised
        return self._conclude(context, error, began)

    async def _run(self, context: RuleContext) -> None:
        """The loop takes several results in one turn much faster than one by one, so they wait a moment."""
        result = await self.apply(context)
        self._ended.append((context, result))
        if 2 * len(self._ended) >= len(self._running):
            self._deliver_ended()
        elif len(self._ended) == 1:
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._deliver_ended)

    def _deliver_ended(self) -> None:
        ended, self._ended = self._ended, []
        for context, result in ended:
            if self._running.pop(context.job, None):
                context.deliver(context.job, result)

    def _conclude(self, context: RuleContext, error: BaseException | None, began: float) -> Result:
        if isinstance(error, Skip):
            context.remark = (Reason.SKIPPED, error.cause)
            error = None
        elif isinstance(error, Exception) and not isinstance(error, StoreError):
            context.discard()
            error = self._handle(context, error)
        context.result.seconds = time.perf_counter() - began
        if error is None:
            return context.complete()
        return _ended_by(error, context)

    def _handle(self, context: RuleContext, error: BaseException) -> BaseException | None:
        """What the rule's error handler makes of the error."""
        try:
            verdict = str(self._timeouts.limit(None, context.rule.error_handler, error, context.chunk))
        except (Postponed, SystemExit) as second:
            return second
        except Exception as second:
            verdict, error = "retry" if isinstance(second, Retry) else "fail", second
        if verdict == "skip":
            return None
        if verdict == "retry":
            return error if isinstance(error, Retry) else Retry(describe(error, context.rule.where))
        return FishError(str(error)) if isinstance(error, Retry) else error

    def _next_timer(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(TICK, self._cancel_overdue, self._timeouts.clock)

    def _cancel_overdue(self, before: float) -> None:
        passed = min(self._timeouts.clock - before, 2 * TICK)  # a held-up loop is not their fault
        for context, task, began in self._running.values():
            if not context.waiting:
                context.own_seconds += min(passed, time.monotonic() - began)
                if _overdue(context):
                    task.cancel()
        self._timer = self._next_timer() if self._running else None

    def cancel(self, job: Job) -> None:
        if running := self._running.pop(job, None):
            running[0].deliver = lambda *_: None
            running[1].cancel()

    async def close(self) -> None:
        tasks = [task for _, task, _ in self._running.values()]
        for job in list(self._running):
            self.cancel(job)
        if tasks:
            await asyncio.wait(tasks, timeout=1)


class InlineExecutor(LocalExecutor):
    """For a fish that rests, where there is no loop that a thread would leave free."""

    def runs_inline(self, context: RuleContext) -> bool:
        return True


def _replay(context: RuleContext) -> None:
    """Runs an async rule inline, as long as it need not wait."""
    steps = context.rule.transducer(context.chunk)
    try:
        context.call_back(steps.send, None)
    except StopIteration:
        return
    steps.close()
    raise Postponed(LOCAL)


def _overdue(context: RuleContext) -> bool:
    return context.own_seconds >= (context.rule.timeout or BACKGROUND_SECONDS)


def _ended_by(error: BaseException, context: RuleContext) -> Result:
    result, message, attempts = context.result, describe(error, context.rule.where), context.task.attempts + 1
    if isinstance(error, StoreError):
        return context.finish(STORE_BROKEN, detail=str(error))
    if isinstance(error, Postponed):
        result.host = error.host
        return context.finish(WAITING)
    if isinstance(error, Suspect):
        cause = brief(message, 2000)
        is_decided = error.reason in SUSPECT
        return context.finish(
            FAILED, error.reason, suspect_advice(cause, error.reason) if is_decided else cause
        )
    if isinstance(error, Retry):
        if attempts < error.attempts:
            result.retry_after = error.after
            return context.finish(RETRYING, detail=message)
        message += f" (tried {attempts} times)"
    result.overran = isinstance(error, Overrun)
    return context.finish(FAILED, detail=brief(message, 2000))
