"""Keeps the workers of one run. Ray is started when they are first wanted, while the run goes on."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from ...content.response import Response
from ...core.errors import FishError
from ...version import VERSION
from .connection import LocalInstance, connected
from .environment import KEPT_RESPONSES
from .handle import Services, WorkerHandle
from .messages import Setup
from .transport import Routes
from .worker import Worker

START_SECONDS = 60.0
_GREETING_PAUSE = 0.2


class Pool:
    def __init__(self, address: str | None, size: int | None, notice: Callable[[str], None]) -> None:
        self.workers: list[WorkerHandle] = []
        self._address = address
        self._size = size
        self._notice = notice
        self._is_wanted = asyncio.Event()
        self._setup: Setup | None = None
        self._holders: dict[int | None, WorkerHandle] = {}  # Each has parsed one of the latest responses.

    def start(self) -> None:
        self._is_wanted.set()

    def load(self, setup: Setup) -> None:
        """Gives the specs to every worker, including those that start later."""
        self._setup = setup
        for worker in self.workers:
            worker.channel.tell("load", setup)

    def holder_of(self, response: int | None) -> WorkerHandle | None:
        """Returns the worker that has the response parsed, if there is one."""
        holder = self._holders.get(response)
        return holder if holder in self.workers else None

    def least_busy(self) -> WorkerHandle:
        return min(self.workers, key=lambda worker: len(worker.jobs))

    def _note_holder(self, worker: WorkerHandle, response: Response) -> None:
        if response.id is not None:
            self._holders[response.id] = worker
        if len(self._holders) > KEPT_RESPONSES * len(self.workers) > 0:
            del self._holders[next(iter(self._holders))]

    async def serve(self, services: Services) -> None:
        """Waits for `start`, and then keeps the workers going until it is cancelled."""
        await self._is_wanted.wait()
        try:
            with contextlib.ExitStack() as stack:
                address = self._address
                if address is None:
                    instance = stack.enter_context(contextlib.closing(LocalInstance(self._size)))
                    address = await instance.wait_for_address()
                stack.enter_context(connected(address))
                await self._tend_all(services)
        except FishError as error:
            self._notice(f"{error}. The run goes on without Ray")

    async def _tend_all(self, services: Services) -> None:
        import ray

        size = self._size or max(1, int(ray.cluster_resources().get("CPU", 0)))
        kind: Any = ray.remote(Worker)
        options = kind.options(num_cpus=1, max_restarts=-1, max_concurrency=4, scheduling_strategy="SPREAD")
        routes = Routes(services.client)
        warning = asyncio.get_running_loop().call_later(START_SECONDS, self._warn_if_empty)
        try:
            async with asyncio.TaskGroup() as group:
                tending = [
                    group.create_task(self._tend(options.remote(), services, routes)) for _ in range(size)
                ]
        finally:
            warning.cancel()
        raise FishError(f"no Ray worker has started: {tending[0].result()}")

    def _warn_if_empty(self) -> None:
        if not self.workers:
            self._notice("Ray has no worker yet, so every rule runs here; has the cluster a free CPU?")

    async def _tend(self, actor: Any, services: Services, routes: Routes) -> str:
        """Works with one actor through its restarts. Returns the cause if it cannot be used at all."""
        import ray
        from ray.exceptions import RayError

        node = ray.get_runtime_context().get_node_id()
        has_answered = False
        while True:
            try:
                version, nearby = await actor.greet.remote(node)
            except RayError as error:
                if not has_answered and "creation task" in str(error):
                    cause = str(error).strip().splitlines()[-1]
                    return f"is ifish {VERSION} installed on every node? ({cause})"
                await asyncio.sleep(_GREETING_PAUSE)
                continue
            if version != VERSION:
                mismatch = f"a node has ifish {version}, and this is {VERSION}"
                self._notice(mismatch)
                return mismatch
            has_answered = True
            await self._work_with(actor, WorkerHandle(nearby, services, routes, self._note_holder))
            self._notice("a worker was lost; Ray starts another, and its work is done again")

    async def _work_with(self, actor: Any, worker: WorkerHandle) -> None:
        from ray.exceptions import RayError

        if self._setup:
            worker.channel.tell("load", self._setup)
        self.workers.append(worker)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(worker.deliver_to(actor))
                group.create_task(worker.collect_from(actor))
        except* RayError:
            pass
        finally:
            self.workers.remove(worker)
            worker.channel.close()
