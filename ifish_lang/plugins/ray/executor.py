"""The executor of a run on Ray. It tests preconditions itself, and sends the rules that can move to workers."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import Any

from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import FishError
from ...core.rule import Rule
from ...core.work import WAITING, Result
from ...engine.execute.executor import LocalExecutor
from ...runtime.runtime import Runtime
from ...version import VERSION
from .channel import Lost, OwnerNeeded
from .connection import connected, validate_options
from .environment import KEPT_RESPONSES
from .handle import Services, WorkerHandle
from .leases import Leases
from .messages import Setup
from .placement import is_text, movable_rules
from .transport import Routes
from .worker import Worker

START_SECONDS = 60.0
_STRAGGLER_SECONDS = 2.0
# CPU seconds. Heavier jobs gain more from being spread over all workers than from a lease.
_LIGHT, _UNKNOWN = 0.005, 0.02
_LOSSES = 2  # then the application itself may be what ends its workers, and the owner runs it


class RayExecutor(LocalExecutor):
    def __init__(self, runtime: Runtime, address: str | None, size: int | None) -> None:
        validate_options(address, size)
        super().__init__(runtime.environment, runtime.timeouts)
        self._runtime = runtime
        self._address = address
        self._size = size or 0
        self._costs: dict[Rule, float] = {}  # the CPU seconds of a job on a worker
        self._elsewhere: Counter[str] = Counter()  # for each host, the jobs on other workers than its holder
        self._workers: list[WorkerHandle] = []
        self._holders: dict[int | None, WorkerHandle] = {}  # who has each of the latest responses parsed
        self._setup: Setup | None = None
        self._moved: set[Rule] = set()
        self._trouble = "the cluster has no free CPU"

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        runtime = self._runtime
        assert runtime.environment.client
        self._client = runtime.environment.client
        self._services = Services(self._client, runtime.environment.reader, runtime.store.responses)
        self._routes = Routes(self._client)
        with contextlib.ExitStack() as stack:
            # On the main thread, Ray would take over the handler of SIGTERM.
            await asyncio.to_thread(stack.enter_context, connected(self._address, self._size or None))
            async with self._with_workers(lambda: runtime.loop.stopped):
                yield

    @contextlib.asynccontextmanager
    async def _with_workers(self, stopped: Callable[[], object]) -> AsyncIterator[None]:
        import ray

        self._size = self._size or max(1, int(ray.cluster_resources().get("CPU", 0)))
        self._leases = Leases(self._client, self._services.responses, self._routes, self._size)
        kind: Any = ray.remote(Worker)
        options = kind.options(num_cpus=1, max_restarts=-1, max_concurrency=4, scheduling_strategy="SPREAD")
        tending = [asyncio.create_task(self._tend(options.remote())) for _ in range(self._size)]
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (self._workers or stopped()):
                if time.monotonic() > deadline or all(task.done() for task in tending):
                    raise FishError(f"no Ray worker has started: {self._trouble}")
                await asyncio.sleep(0.02)
            deadline = time.monotonic() + _STRAGGLER_SECONDS  # or the first would get all the early work
            while len(self._workers) < self._size and time.monotonic() < deadline and not stopped():
                await asyncio.sleep(0.02)
            yield
        finally:
            for task in tending:
                task.cancel()
            await asyncio.wait(tending)

    async def _tend(self, actor: Any) -> None:
        import ray
        from ray.exceptions import RayError

        node, greeted = ray.get_runtime_context().get_node_id(), False
        while True:
            try:
                version, nearby = await actor.greet.remote(node)
            except RayError as error:
                if not greeted and "creation task" in str(error):
                    cause = str(error).strip().splitlines()[-1]
                    self._trouble = f"is ifish {VERSION} installed on every node? ({cause})"
                    return
                await asyncio.sleep(0.2)
                continue
            if version != VERSION:
                self._trouble = f"a node has ifish {version}, and this is {VERSION}"
                self._client.notice(self._trouble)
                return
            greeted = True
            await self._work_with(actor, nearby)
            self._client.notice("a worker was lost; Ray starts another, and its work is done again")

    async def _work_with(self, actor: Any, nearby: bool) -> None:
        from ray.exceptions import RayError

        worker = WorkerHandle(nearby, self._services, self._routes, self._held_by)
        if self._setup:
            worker.channel.tell("load", self._setup)
        self._workers.append(worker)
        self._leases.join(worker)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(worker.deliver_to(actor))
                group.create_task(worker.collect_from(actor))
        except* RayError:
            pass
        finally:
            self._workers.remove(worker)
            self._leases.leave(worker)
            worker.channel.close()

    def adopt(self) -> None:
        program = self._runtime.program
        environment = self._runtime.environment
        build = self._runtime.build
        assert build
        self._moved = set(movable_rules(program))
        self._setup = Setup(
            sources=[spec.source for spec in program.specs if is_text(spec)],
            overrides=build.overrides,
            disabled=build.disabled,
            seed_origins=environment.seed_origins,
            named_files=environment.named_files,
            folders=environment.schemes.folders,
            accepts=environment.accepts,
        )
        for worker in self._workers:
            worker.channel.tell("load", self._setup)

    def _held_by(self, worker: WorkerHandle, response: Response) -> None:
        self._holders[response.id] = worker
        if len(self._holders) > KEPT_RESPONSES * self._size:
            del self._holders[next(iter(self._holders))]

    async def _choose(self, context: RuleContext) -> WorkerHandle | None:
        deadline = time.monotonic() + START_SECONDS
        while not self._workers and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        holder = self._holders.get(context.document) if context.document else None
        if context.task.host in self._routes.reached and self._costs.get(context.rule, _UNKNOWN) < _LIGHT:
            holder = self._leases.holder_of(context.task.host)
        if holder in self._workers:
            return holder
        return min(self._workers, key=lambda worker: len(worker.jobs), default=None)

    async def _apply_on(self, worker: WorkerHandle, context: RuleContext) -> Result:
        rule, host = context.rule, context.task.host
        is_elsewhere = worker is not self._leases.holder_of(host)
        self._elsewhere[host] += is_elsewhere
        try:
            permit = None if self._elsewhere[host] else self._leases.permit(context, worker)
            result, cost = await worker.apply(context, permit)
        finally:
            self._elsewhere[host] -= is_elsewhere
        self._costs[rule] = 0.9 * self._costs.get(rule, _UNKNOWN) + 0.1 * cost
        return result

    def runs_inline(self, rule: Rule) -> bool:
        return rule.inline and rule not in self._moved

    async def apply(self, context: RuleContext) -> Result:
        context.waiting += 1  # its time is kept by the worker
        for _ in range(_LOSSES):
            if context.rule not in self._moved or not (worker := await self._choose(context)):
                break
            try:
                result = await self._apply_on(worker, context)
            except Lost:
                continue  # from its last page
            except FishError:  # as when its result cannot travel
                break
            if result.status != WAITING or result.host not in (OwnerNeeded.ONCE, OwnerNeeded.ALWAYS):
                return result
            if result.host == OwnerNeeded.ALWAYS:
                self._moved.discard(context.rule)
            break
        context.waiting -= 1
        return await super().apply(context)
