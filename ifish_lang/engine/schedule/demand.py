"""Declares how the scheduler asks which work is needed. A fish without wants has no `Demand`, and needs all."""

from __future__ import annotations

from collections.abc import Collection
from typing import Protocol

from ...core.infochunk import Fact
from ...core.rule import Rule
from ...core.storage import QueueHead
from ...core.work import ApplicationRow, Changes, Job, Result, Task


class Demand(Protocol):
    def needs(self, rule: Rule, fact: Fact, task: Task, row: ApplicationRow | None) -> bool:
        """Tells whether the task is to be done. If not, it is set aside until the demand wakes it."""

    def has_set_aside(self, task: Task) -> None: ...
    def finish(self, job: Job, result: Result) -> None: ...
    def update(self, changes: Changes) -> None:
        """Is told of the changes before the scheduler works out which jobs follow."""

    def find_work(self) -> bool:
        """Is called when no local work is ready. It tells whether it has done anything."""

    def may_fill_batches(self, rules: Collection[int]) -> Collection[int]:
        """Returns those of the rules with short batches that may get more tasks once the others have run."""

    def flush(self) -> None: ...


class TaskSource(Protocol):
    """Gives the agenda its tasks. The store is one, and a `Focus` is another."""

    def best(self, rule: int, host: str, limit: int) -> list[Task]: ...
    def heads(self) -> list[QueueHead]: ...
    def next_due(self, retries: bool) -> float | None: ...


class Focus(TaskSource, Protocol):
    """Limits a run to some tasks. The others stay on the agenda for a later run."""

    def covers(self, rule: Rule, fact: int) -> bool: ...
    def note(self, task: Task) -> None:
        """Is told of each task that goes onto the agenda."""
