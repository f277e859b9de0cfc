"""Executes a run on Ray. It runs light rules in this process, and sends heavy ones to workers."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator

from ...core.context import RuleContext
from ...core.errors import FishError
from ...core.rule import Rule
from ...core.work import REPLAY, WAITING, Result
from ...runtime.runtime import Runtime
from .channel import Lost, OwnerNeeded
from .connection import validate_options
from .costs import Costs, MeteredExecutor
from .handle import Services, WorkerHandle
from .messages import Setup
from .placement import is_text, movable_rules
from .pool import Pool

# Joining and leaving Ray costs the owner about half a second, which a short run would not earn back.
HEAVY_SECONDS_BEFORE_STARTING = 3.0
_MOST_LOSSES = 2  # After these, the job itself may be what ends its workers, so the owner runs it.


class RayExecutor(MeteredExecutor):
    """Begins every rule in the owner, and starts Ray only when some have turned out to be heavy."""

    def __init__(self, runtime: Runtime, address: str | None, workers: int | None) -> None:
        validate_options(address, workers)
        super().__init__(runtime.environment, runtime.timeouts)
        self._runtime = runtime
        self._pool = Pool(address, workers, runtime.events.notice)
        self._costs = Costs()
        self._movable: set[Rule] = set()
        self._heavy_seconds = 0.0

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        environment = self._runtime.environment
        assert environment.client
        services = Services(environment.client, environment.reader, self._runtime.store.responses)
        serving = asyncio.create_task(self._pool.serve(services))
        try:
            yield
        finally:
            serving.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await serving

    def adopt(self) -> None:
        program = self._runtime.program
        environment = self._runtime.environment
        build = self._runtime.build
        assert build
        self._movable = set(movable_rules(program))
        setup = Setup(
            sources=[spec.source for spec in program.specs if is_text(spec)],
            overrides=build.overrides,
            disabled=build.disabled,
            seed_origins=environment.seed_origins,
            asked_origins=environment.asked_origins,
            named_files=environment.named_files,
            folders=environment.schemes.folders,
            accepts=environment.accepts,
        )
        self._pool.load(setup)

    def note_cost(self, context: RuleContext, seconds: float) -> None:
        rule = context.rule
        if rule not in self._movable or context.job.mode == REPLAY:  # A replay never leaves the owner.
            return
        self._costs.learn(rule, seconds, len(context.responses))
        if self._costs.is_heavy(rule):
            self._heavy_seconds += seconds
            if self._heavy_seconds >= HEAVY_SECONDS_BEFORE_STARTING:
                self._pool.start()

    def _worker_for(self, context: RuleContext) -> WorkerHandle | None:
        """Returns the worker that should run the job, or None for the owner."""
        if not self._pool.workers or context.rule not in self._movable:
            return None
        # Even a light rule follows its page, which the owner would have to parse again.
        if holder := self._pool.holder_of(context.document):
            return holder
        return self._pool.least_busy() if self._costs.is_heavy(context.rule) else None

    def runs_inline(self, context: RuleContext) -> bool:
        return context.rule.inline and self._worker_for(context) is None

    async def apply(self, context: RuleContext) -> Result:
        for _ in range(_MOST_LOSSES):
            worker = self._worker_for(context)
            if worker is None:
                break
            try:
                result = await self._apply_on(worker, context)
            except Lost:
                continue  # The job goes on from its last page.
            if result is not None:
                return result
            break
        return await super().apply(context)

    async def _apply_on(self, worker: WorkerHandle, context: RuleContext) -> Result | None:
        """Returns the worker's result, or None if only the owner can run the job."""
        context.waiting += 1  # The worker keeps the job's time.
        try:
            result, seconds = await worker.apply(context)
        except FishError:  # The result may be one that cannot travel.
            return None
        finally:
            context.waiting -= 1
        if result.status != WAITING:
            self._costs.learn(context.rule, seconds, len(result.responses))
        elif result.host == OwnerNeeded.ALWAYS:
            self._movable.discard(context.rule)
            return None
        elif result.host == OwnerNeeded.ONCE:
            return None
        return result
