"""Runs heavy rules on Ray's workers."""

from ...plugin import hookimpl


@hookimpl
def executors() -> dict[str, str]:
    return {"ray": f"{__name__}.executor:RayExecutor"}
