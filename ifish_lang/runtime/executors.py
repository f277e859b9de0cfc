"""Chooses an executor that a plug-in provides, in place of the one that runs every rule in this process."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from ..core.errors import UsageError
from ..core.interfaces import Executor
from ..core.plugins import missing, provided
from .runtime import Runtime


class ExecutorChoice(NamedTuple):
    """The executor that the user has asked for, with its options."""

    name: str
    address: str | None = None
    workers: int | None = None


class RunExecutor(Executor, Protocol):
    """An executor that serves one run."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """Returns a context that lasts as long as the run, and that ends whatever the executor has started."""

    def adopt(self) -> None:
        """Takes up the runtime's program. It is called before the first job, and after each change."""


def executor_for(runtime: Runtime, choice: ExecutorChoice) -> RunExecutor:
    """Makes the chosen executor, which raises an error if it cannot work with the options."""
    kinds = provided("executors")
    if choice.name not in kinds:
        raise UsageError(missing(f"--{choice.name}"))
    executor: RunExecutor = kinds[choice.name](runtime, choice.address, choice.workers)
    return executor
