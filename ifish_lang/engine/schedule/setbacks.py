"""Makes a rule's queue at a host back off after a failure, and pauses it after many."""

from __future__ import annotations

import time

from ...core.work import SLEEPING, Job, Result, Task
from .agenda import HostQueue

PAUSE_SECONDS = 300.0
_FIRST_BACKOFF = 0.5
_TROUBLE_TO_PAUSE = 20  # When so many inputs fail in a row, the server is the likely cause.
_SHORT_TIMEOUT = 1.0


def back_off(queue: HostQueue, task: Task, after: float | None, batch: int) -> Task:
    """Returns the task for the next attempt, which sleeps until that is due."""
    wait = _FIRST_BACKOFF * 2**task.attempts if after is None else after
    due = time.time() + wait
    if task.attempts == 0:
        queue.trouble += 1 / batch
    if queue.trouble >= _TROUBLE_TO_PAUSE and after is None:
        queue.paused_until = max(queue.paused_until, due)  # No more start until it is known how these end.
    return task._replace(state=SLEEPING, due=due, attempts=task.attempts + 1)


def pauses_after_failure(queue: HostQueue, job: Job, result: Result) -> bool:
    """Counts the failure against the queue, and tells whether the queue is paused because of it."""
    rule = job.rule
    if result.overran:
        queue.trouble += 3
        if rule.inline:  # From now on it waits behind the others, and cannot hold them up for long.
            rule.overran = True
            rule.timeout = min(rule.timeout or _SHORT_TIMEOUT, _SHORT_TIMEOUT)
    elif result.requests and not job.task.attempts:
        queue.trouble += 0.25
    if queue.trouble < _TROUBLE_TO_PAUSE or queue.paused_until > time.time() + PAUSE_SECONDS / 2:
        return False
    queue.paused_until = time.time() + PAUSE_SECONDS
    return True
