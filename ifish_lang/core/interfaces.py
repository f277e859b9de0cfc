"""The four roles that the loop knows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from .work import Changes, Job, Result

Deliver = Callable[[Job, Result], None]


class Scheduler(Protocol):
    """Decides what runs next: order, hosts, budgets, retries and back-fill."""

    idle: bool  # nothing runs, and nothing will be ready soon

    def take(self, deadline: float) -> Job | None:
        """The next job. After the turn's deadline, only one that is quick to start."""

    def take_urgent(self) -> Job | None:
        """The next of the jobs that must end before a commit."""

    def finish(self, job: Job, result: Result) -> None:
        """The job has ended, or has brought a page."""

    def update(self, changes: Changes) -> None:
        """Works out which jobs follow."""

    def delay(self) -> float:
        """Seconds until `take` may have something new."""

    def flush(self) -> None:
        """Writes the work that is only in memory into the open transaction."""


class Executor(Protocol):
    """Runs the user's code: inline, async, on a thread or on Ray, and within its timeout."""

    def start(self, job: Job, deliver: Deliver) -> None:
        """Delivers the job's results on the loop's thread, at once or later."""

    def cancel(self, job: Job) -> None:
        """Nothing more is delivered for it."""

    async def close(self) -> None: ...


class Recorder(Protocol):
    """The only writer of facts and links."""

    def save(self, job: Job, result: Result) -> Changes | None: ...

    def settle(self) -> Changes | None:
        """Draws the consequences of all that was saved, such as retirements. None if there are none."""

    def commit_in(self) -> float:
        """Seconds until a commit is due; infinite if nothing is unsaved."""

    def commit(self) -> None: ...


class Hook:
    """Anything else that has a part in a run: the inbox, progress and listeners."""

    def before_turn(self) -> None:
        """May change the fish, or stop the loop."""

    def after_commit(self) -> None:
        """All that was saved is now durable."""

    def on_idle(self) -> bool:
        """True keeps the loop from ending."""
        return False
