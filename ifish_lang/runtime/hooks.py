"""Defines the part that a plug-in can have in a fish's edits and runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..core.interfaces import Hook
from ..lang.compile.program import Program
from ..store.tables.outbox import Outbox
from .feed import Subscriber


@dataclass(frozen=True)
class HookContext:
    """This is what a hook may use of its fish. All of it must be used on the thread that calls the hook."""

    name: str  # The fish's name has no ending.
    outbox: Outbox
    now: Callable[[], float]  # Returns the time, which never repeats or goes back within a fish.
    notice: Callable[[str], None]  # Shows the user a warning.
    commit: Callable[[], None]
    call: Callable[..., Any]  # Calls a function of the user's with arguments, within the usual timeout.
    subscribe: Callable[
        [Iterable[Subscriber]], None
    ]  # Replaces the hook's subscribers. Call it in `on_edit`.


class RunHook(Hook):
    """Lets a plug-in take part in runs. One is made whenever a process takes hold of a fish, even for a single change.

    During a run, the loop also calls the methods of `Hook`.
    """

    failures = 0  # The run's summary counts these among its own.

    def __init__(self, context: HookContext) -> None:
        self.context = context

    def on_edit(self, program: Program) -> None:
        """Is called before a program comes into force: first for the stored one, and then for each edit."""

    def on_start(self) -> None:
        """Is called when a run starts."""

    def on_round_end(self) -> None:
        """Is called often while a run stays and is online: when it is idle, and between rounds that overlap."""

    async def on_end(self, is_offline: bool) -> None:
        """Is awaited when a run has stopped, before its summary is made."""
