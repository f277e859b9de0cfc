"""Chooses an executor that a plug-in provides, in place of the one that runs every rule in this process."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, Protocol

from ..core.errors import UsageError
from ..core.interfaces import Executor
from ..core.plugins import blaming, missing, provided, resolved
from .runtime import Runtime


class ExecutorChoice(NamedTuple):
    """Holds the executor that the user has asked for, with its options."""

    name: str
    address: str | None = None
    workers: int | None = None


class RunExecutor(Executor, Protocol):
    """Declares an executor that serves one run."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """Returns a context that lasts as long as the run, and that ends whatever the executor has started."""

    def adopt(self) -> None:
        """Takes up the runtime's program. It is called before the first job, and after each change."""


def take_executor_choice(keywords: dict[str, Any], workers: int | None) -> ExecutorChoice | None:
    """Removes the keywords that name executors, and returns the one that they choose, if any."""
    given = {name: keywords.pop(name.replace("-", "_"), None) for name in provided("executors")}
    chosen = [name for name, value in given.items() if value]
    if len(chosen) > 1:
        raise UsageError(f"--{chosen[0]} and --{chosen[1]} cannot be used together")
    if chosen:
        value = given[chosen[0]]
        return ExecutorChoice(chosen[0], value if isinstance(value, str) else None, workers)
    if workers is not None:
        flags = " or ".join(f"--{name}" for name in given)
        raise UsageError(f"--workers needs {flags}; add it" if flags else missing("workers"))
    return None


def executor_for(runtime: Runtime, choice: ExecutorChoice) -> RunExecutor:
    """Makes the chosen executor, which raises an error if it cannot work with the options."""
    offered = provided("executors")
    with blaming(offered.plugin_of[choice.name]):
        make = resolved(offered[choice.name].make)
    executor: RunExecutor = make(runtime, choice.address, choice.workers)
    return executor
