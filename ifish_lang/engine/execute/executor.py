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
_LONGEST_DETAIL = 2000


class LocalExecutor:
    """Runs jobs inline, as coroutines or on threads. A subclass may override `runs_inline` and `apply`."""

    def __init__(self, environment: Environment, timeouts: Timeouts) -> None:
        self._environment = environment
        self._timeouts = timeouts
        # Each job has its context, its asyncio task and the time when it began.
        self._running: dict[Job, tuple[RuleContext, asyncio.Task[None], float]] = {}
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
        """Tests the precondition and finds the host, as the mode asks. Returns None if the rule is to run now."""
        rule = context.rule
        mode = context.job.mode
        result = context.result
        applies = mode != DECLINE
        if applies and rule.precondition and mode not in (LOCATE, APPLY):
            try:
                applies = bool(context.call_back(rule.precondition, context.chunk))
            except Exception as error:
                return _ended_by(error, context)
            result.precondition_reads = result.reads
            result.reads = set()
        if not applies:
            result.status = DECLINED
            return result
        if mode not in (LOCATE, CHECK):
            context.phase = APPLYING
            return None
        result.status = WAITING
        result.host = context.task.host
        if callable(rule.host) and result.host == ANY_HOST:
            try:
                result.host = str(context.call_back(rule.host, context.chunk))
            except Exception:
                result.host = LOCAL  # The application will meet the same error, and report it.
        return result

    def _apply_inline(self, context: RuleContext) -> Result:
        began = time.perf_counter()
        error: BaseException | None = None
        try:
            if not context.rule.asynchronous:
                context.call_back(context.rule.transducer, context.chunk)
            else:
                _replay(context)
        except (Exception, Postponed, SystemExit, asyncio.CancelledError, GeneratorExit) as raised:
            error = raised
        return self._conclude(context, error, began)

    async def apply(self, context: RuleContext) -> Result:
        rule = context.rule
        began = time.perf_counter()
        error = None
        if rule.inline:
            return self._apply_inline(context)
        try:
            if rule.asynchronous:
                await stepwise(rule.transducer(context.chunk), partial(self._timeouts.limit, rule.timeout))
            else:
                await in_thread(lambda: rule.transducer(context.chunk))
        except BaseException as raised:  # A rule can even raise a cancellation of its own.
            if isinstance(raised, KeyboardInterrupt) or context.job not in self._running:
                raise
            timed_out = isinstance(raised, asyncio.CancelledError) and _overdue(context)
            error = overrun(rule.timeout or BACKGROUND_SECONDS) if timed_out else raised
        return self._conclude(context, error, began)

    async def _run(self, context: RuleContext) -> None:
        """Applies the rule. Its result waits a moment for others, since the loop takes several at once much faster."""
        result = await self.apply(context)
        self._ended.append((context, result))
        if 2 * len(self._ended) >= len(self._running):
            self._deliver_ended()
        elif len(self._ended) == 1:
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._deliver_ended)

    def _deliver_ended(self) -> None:
        ended = self._ended
        self._ended = []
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
        """Returns what the rule's error handler makes of the error, or None if the input is to be skipped."""
        try:
            verdict = str(self._timeouts.limit(None, context.rule.error_handler, error, context.chunk))
        except (Postponed, SystemExit) as second:
            return second
        except Exception as second:
            verdict = "retry" if isinstance(second, Retry) else "fail"
            error = second
        if verdict == "skip":
            return None
        if verdict == "retry":
            return error if isinstance(error, Retry) else Retry(describe(error, context.rule.where))
        return FishError(str(error)) if isinstance(error, Retry) else error

    def _next_timer(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(TICK, self._cancel_overdue, self._timeouts.clock)

    def _cancel_overdue(self, before: float) -> None:
        # Time in which the loop was blocked does not count.
        passed = min(self._timeouts.clock - before, 2 * TICK)
        for context, task, began in self._running.values():
            if not context.waiting:
                context.own_seconds += min(passed, time.monotonic() - began)
                if _overdue(context):
                    task.cancel()
        self._timer = self._next_timer() if self._running else None

    def cancel(self, job: Job) -> None:
        if running := self._running.pop(job, None):
            context, task, _ = running
            context.deliver = lambda *_: None
            task.cancel()

    async def close(self) -> None:
        tasks = [task for _, task, _ in self._running.values()]
        for job in list(self._running):
            self.cancel(job)
        if tasks:
            await asyncio.wait(tasks, timeout=1)


class InlineExecutor(LocalExecutor):
    """Runs every rule inline. It is for a fish that is not running, where a thread would gain nothing."""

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
    """Returns the result of an application that has raised this error."""
    result = context.result
    message = describe(error, context.rule.where)
    attempts = context.task.attempts + 1
    if isinstance(error, StoreError):
        return context.finish(STORE_BROKEN, detail=str(error))
    if isinstance(error, Postponed):
        result.host = error.host
        return context.finish(WAITING)
    if isinstance(error, Suspect):
        cause = brief(message, _LONGEST_DETAIL)
        if error.reason in SUSPECT:
            cause = suspect_advice(cause, error.reason)
        return context.finish(FAILED, error.reason, cause)
    if isinstance(error, Retry):
        if attempts < error.attempts:
            result.retry_after = error.after
            return context.finish(RETRYING, detail=message)
        message += f" (tried {attempts} times)"
    result.overran = isinstance(error, Overrun)
    return context.finish(FAILED, detail=brief(message, _LONGEST_DETAIL))
