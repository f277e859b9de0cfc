"""Sends a message when rows change."""

from ...plugin import ROW_OPTIONS, Command, Effect, Group, Operation, Route, by_name, flag, hookimpl


@hookimpl
def spec_keys() -> dict[str, str]:
    return {"notify": f"{__name__}.entries:Notification"}


@hookimpl
def run_hooks() -> dict[str, str]:
    return {"notifier": f"{__name__}.notifier:Notifier"}


@hookimpl
def views() -> dict[str, str]:
    return {"notifications": f"{__name__}.web_page:NOTIFICATIONS"}


@hookimpl
def operations() -> dict[str, Operation]:
    return by_name(
        Operation(
            "notifications",
            "List the messages that were sent or wait.",
            f"{__name__}.handlers:notifications",
            command=Command(
                "notify",
                (flag("test", "send a trial message for each entry of `notify`"), *ROW_OPTIONS),
                printer=f"{__name__}.handlers:print_or_test",
            ),
            route=Route(paged=True),
            group=Group.READING,
        ),
        Operation(
            "test-notifications",
            "Send a trial message for each entry.",
            f"{__name__}.handlers:send_trials",
            effect=Effect.RUNS,
        ),
    )
