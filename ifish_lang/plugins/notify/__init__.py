"""Sends a message when rows change."""

from ...plugin import (
    ROW_OPTIONS,
    Command,
    Effect,
    Group,
    Operation,
    Parameter,
    Route,
    argument,
    by_name,
    flag,
    hookimpl,
)

_TYPE = argument("type", "the type that is watched")


@hookimpl
def spec_keys() -> dict[str, str]:
    return {"notify": f"{__name__}.entries:Notification"}


@hookimpl
def run_hooks() -> dict[str, str]:
    return {"notifier": f"{__name__}.notifier:Notifier"}


@hookimpl
def views() -> dict[str, str]:
    return {"notifications": f"{__name__}.web_page:NOTIFICATIONS", "watch": f"{__name__}.web_page:WATCH"}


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
        Operation(
            "watch",
            "Give the condition that `set-watch` has set for a type, and the secret that it needs.",
            f"{__name__}.watches:watch",
            (_TYPE,),
            route=Route(),
            group=Group.READING,
        ),
        Operation(
            "set-watch",
            "Write and load a spec that tells of a type's changes.",
            f"{__name__}.watches:set_watch",
            (
                _TYPE,
                Parameter(
                    "condition",
                    "what to tell of; without it, the watch ends",
                    choices=("any", "new", "gone", "changed", "falls", "rises", "below", "above", "contains"),
                ),
                Parameter("field", "the field that the condition is about"),
                Parameter("value", "what the field is compared with"),
            ),
            route=Route(),
            effect=Effect.CHANGES,
            group=Group.CHANGING,
        ),
    )
