"""Sends a message when rows change."""

from ...plugin import hookimpl


@hookimpl
def spec_keys() -> dict[str, str]:
    return {"notify": f"{__name__}.entries:Notification"}


@hookimpl
def run_hooks() -> dict[str, str]:
    return {"notifier": f"{__name__}.notifier:Notifier"}


@hookimpl
def views() -> dict[str, str]:
    return {"notifications": f"{__name__}.web_page:NOTIFICATIONS"}
