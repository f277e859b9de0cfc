"""What trouble does to a rule's lane: backing off, and resting."""

from __future__ import annotations

import time

from ..engine.schedule.agenda import HostQueue
from .context import Application
from .errors import Overrun, Retry
from .storage import Task

REST_SECONDS = 300.0
_FIRST_BACKOFF = 0.5
_TROUBLE_TO_REST = 20  # inputs in a row that the server, not the input, is likely to have failed
_SHORT_LEASH = 1.0


def back_off(lane: HostQueue, task: Task, error: Retry) -> Task:
    """The task for the next attempt."""
    due = time.time() + (_FIRST_BACKOFF * 2**task.attempts if error.after is None else error.after)
    lane.trouble += task.attempts == 0
    if lane.trouble >= _TROUBLE_TO_REST and error.after is None:
        lane.rests_until = max(lane.rests_until, due)  # see how these end before starting more
    return task._replace(due=due, attempts=task.attempts + 1)


def weigh_failure(lane: HostQueue, application: Application) -> bool:
    """True if this one puts the lane to rest."""
    rule = application.rule
    if isinstance(application.error, Overrun):
        lane.trouble += 3
        if rule.inline:  # from now on it waits behind the others, and cannot hold them up for long
            rule.overran, rule.timeout = True, min(rule.timeout or _SHORT_LEASH, _SHORT_LEASH)
    elif application.requests and not application.task.attempts:
        lane.trouble += 0.25
    if lane.trouble < _TROUBLE_TO_REST or lane.rests_until > time.time() + REST_SECONDS / 2:
        return False
    lane.rests_until = time.time() + REST_SECONDS
    return True
