"""Runs heavy rules on Ray's workers."""

from ...plugin import ExecutorOption, hookimpl


@hookimpl
def executors() -> dict[str, ExecutorOption]:
    description = "work on Ray: in a local instance, or in the cluster at HOST:PORT"
    return {"ray": ExecutorOption(f"{__name__}.executor:RayExecutor", description)}
