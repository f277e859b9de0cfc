"""Renders pages in Chromium."""

from ...plugin import hookimpl


@hookimpl
def client_steps() -> dict[str, str]:
    return {"render": f"{__name__}.rendering:Renderer"}
