"""What trouble does to a rule's queue at a host: backing off, and resting."""

from __future__ import annotations

import time

from ...core.work import SLEEPING, Job, Result, Task
from .agenda import HostQueue

REST_SECONDS = 300.0
_FIRST_BACKOFF = 0.5
_TROUBLE_TO_REST = 20  # inputs in a row that the server, not the input, is likely to have failed
_SHORT_TIMEOUT = 1.0


def back_off(queue: HostQueue, task: Task, after: float | None, batch: int) -> Task:
    """The task for the next attempt."""
    due = time.time() + (_FIRST_BACKOFF * 2**task.attempts if after is None else after)
    queue.trouble += (task.attempts == 0) / batch
    if queue.trouble >= _TROUBLE_TO_REST and after is None:
        queue.rests_until = max(queue.rests_until, due)  # see how these end before starting more
    return task._replace(state=SLEEPING, due=due, attempts=task.attempts + 1)


def weigh_failure(queue: HostQueue, job: Job, result: Result) -> bool:
    """True if this one puts the queue to rest."""
    rule = job.rule
    if result.overran:
        queue.trouble += 3
        if rule.inline:  # from now on it waits behind the others, and cannot hold them up for long
            rule.overran, rule.timeout = True, min(rule.timeout or _SHORT_TIMEOUT, _SHORT_TIMEOUT)
    elif result.requests and not job.task.attempts:
        queue.trouble += 0.25
    if queue.trouble < _TROUBLE_TO_REST or queue.rests_until > time.time() + REST_SECONDS / 2:
        return False
    queue.rests_until = time.time() + REST_SECONDS
    return True
