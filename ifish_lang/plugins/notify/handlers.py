"""Implements the command `notify` and the trial messages."""

from __future__ import annotations

from argparse import Namespace

from ...plugin import UsageError
from ...plugin.operations import Fish, Notification, say, stored_entries, write_rows

_COLUMNS = ("id", "entry", "status", "time", "text", "error")
_TRIAL = "This is a trial. The messages of this entry will arrive here."


def notifications(fish: Fish) -> list[Notification]:
    return fish.notifications()


def send_trials(fish: Fish) -> dict[str, str | None]:
    """Sends a trial for each entry, and returns what went wrong with each, or None."""
    from .delivery import deliver

    problems = {}
    for name, entry in stored_entries(fish, "notify").items():
        trial = deliver(entry["secret"], f"{fish.name}/{name}: a trial", _TRIAL)
        problems[name] = "; ".join(trial.problems + trial.refusals) or None
    return problems


def print_or_test(fish: Fish, messages: list[Notification], arguments: Namespace) -> int:
    """Prints the messages, or with --test sends the trials. It returns the exit status."""
    if not arguments.test:
        write_rows(messages, arguments, "No message has been sent, and none waits.", _COLUMNS)
        return 0
    if not (problems := send_trials(fish)):
        raise UsageError(f"{fish.path} has no `notify`; load a spec that has")
    for name, problem in problems.items():
        say(f"{name}: {problem or 'a trial was sent'}.")
    return 1 if any(problems.values()) else 0
