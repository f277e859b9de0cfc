"""Declares the four roles that the loop knows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from .work import Changes, Ended, Job, Result

Deliver = Callable[[Job, Result], None]


class Scheduler(Protocol):
    """Decides what runs next: order, hosts, budgets, retries and back-fill."""

    idle: bool  # Nothing runs, and nothing will be ready soon.

    @property
    def is_busy(self) -> bool:
        """Tells whether more results are about to come."""

    def take(self, deadline: float) -> Iterable[Job] | None:
        """Returns the next jobs, none of which needs the result of another.

        After the turn's deadline, it returns only those that are quick to start.
        """

    def take_urgent(self) -> Iterable[Job] | None:
        """Returns the next of the jobs that must end before a commit."""

    def finish(self, results: Sequence[Ended]) -> None:
        """Notes that each job has ended, or has brought a page."""

    def update(self, changes: Changes) -> None:
        """Works out which jobs follow."""

    def delay(self) -> float:
        """Returns the seconds until `take` may have something new."""

    def flush(self) -> None:
        """Writes the work that is only in memory into the open transaction."""


class Executor(Protocol):
    """Runs the user's code: inline, async, on a thread or on Ray, and within its timeout."""

    def start(self, job: Job, deliver: Deliver) -> None:
        """Delivers the job's results on the loop's thread, at once or later."""

    def cancel(self, job: Job) -> None:
        """Ends the job, so that nothing more is delivered for it."""

    async def close(self) -> None:
        """Ends the jobs that still run."""


class Recorder(Protocol):
    """Writes facts and links, which nothing else does."""

    def save(self, results: Sequence[Ended]) -> Changes | None:
        """Stores the results in their order, and returns any changes that the scheduler must know at once."""

    def settle(self, is_busy: bool) -> Changes | None:
        """Makes the changes that follow from what was saved, such as retirements. Returns them, or None.

        While the loop `is_busy`, it may leave costly ones for a later call.
        """

    def commit_in(self) -> float:
        """Returns the seconds until a commit is due, which are infinite if nothing is unsaved."""

    def commit(self) -> None:
        """Makes all that was saved durable."""


class Hook:
    """Takes any other part in a run, as the inbox, progress and listeners do."""

    def before_turn(self) -> None:
        """Is called before each turn of the loop. It may change the fish, or stop the loop."""

    def after_commit(self) -> None:
        """Is called when all that was saved has become durable."""

    def on_idle(self) -> bool:
        """Is called when there is nothing to do. It returns True to keep the loop from ending."""
        return False
