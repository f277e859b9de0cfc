"""Decides what becomes of the task of a job that has ended: it goes, waits, or sleeps until its next refresh."""

from __future__ import annotations

from collections.abc import Callable

from ...core.infochunk import Fact
from ...core.reasons import Reason
from ...core.rule import ANY_HOST, LOCAL
from ...core.storage import Store
from ...core.work import (
    APPLY,
    CUT,
    DECLINED,
    DONE,
    FAILED,
    HELD,
    NEVER,
    RETRYING,
    RUN,
    WAITING,
    ApplicationRow,
    Job,
    Result,
    Task,
)
from .agenda import Agenda
from .pending import PendingJobs
from .rules import RuleIndex
from .setbacks import PAUSE_SECONDS, back_off, pauses_after_failure


class FollowUps:
    def __init__(
        self,
        store: Store,
        index: RuleIndex,
        agenda: Agenda,
        pending: PendingJobs,
        notice: Callable[[str], None],
    ) -> None:
        self._store = store
        self._index = index
        self._agenda = agenda
        self._pending = pending
        self._notice = notice

    def follow_up(self, job: Job, result: Result, fact: Fact) -> bool:
        """Removes the job's task or queues it again. Tells whether the rule was applied, with success or not."""
        rule = job.rule
        status = result.status
        row = result.row
        if status in (WAITING, RETRYING):
            self._requeue(job, result, job.task._replace(priority=fact.interest * job.task.boost))
            return False
        if job.queued or (job.previous and job.previous.version == job.version):
            self._store.tasks.remove(fact.id, rule.id)
        if status == DECLINED or row is None:
            return False
        if status == FAILED:
            self._count_failure(job, result)
        elif job.queued:
            self._agenda.queue(rule.id, job.task.host).trouble = 0
        if not self._asks_again(job, result, row) and rule.every:
            self._pending.sleep(rule, fact, row, row.last_asked)
        return True

    def _count_failure(self, job: Job, result: Result) -> None:
        rule = job.rule
        host = job.task.host
        if pauses_after_failure(self._agenda.queue(rule.id, host), job, result):
            self._index.states[rule.id].tally["rests"] += 1
            place = "" if host in (LOCAL, ANY_HOST) else f" at {host}"
            self._notice(f"{rule.name} keeps failing{place}: it is paused for {PAUSE_SECONDS / 60:g} minutes")

    def _asks_again(self, job: Job, result: Result, row: ApplicationRow) -> bool:
        """Queues the application again if it must confirm a loss, or if an edit has only gone over old replies."""
        previous = job.previous
        read = result.read
        if not read:
            return False
        if row.reason == Reason.CONFIRMING:
            # The other pages of this pass can be used again, but none from before it.
            self._pending.ask_again(job, min(read.oldest, row.started))
            return True
        if not (previous and job.edited) or row.status not in (DONE, CUT):
            return False
        if read.oldest < job.task.not_before:  # A run without requests has used what was stored.
            self._pending.ask_again(job, job.task.not_before, HELD)
            return True
        if (
            previous.baseline
            and read.oldest < previous.started
            and {*result.responses} <= {*previous.baseline}
        ):
            self._pending.ask_again(job, previous.started)
            return True
        return False

    def _requeue(self, job: Job, result: Result, task: Task) -> None:
        if result.status == RETRYING:
            task = back_off(
                self._agenda.queue(task.rule, task.host), task, result.retry_after, job.rule.batch
            )
            self._agenda.push(task, replace=True)
            self._pending.next_due = min(self._pending.next_due, task.due)
        elif job.rule.eager:  # It has paused between two batches, so that memory can be freed.
            self._pending.flush()
            self._store.make_room()
            self._pending.offer(job.rule, job.fact, self._store.applications.get(task.fact, task.rule))
        elif task.due != NEVER:
            if result.host is None:
                task = task._replace(state=HELD, due=0.0)
            elif result.host != task.host:
                task = task._replace(host=result.host)
            self._agenda.push(task, replace=job.mode in (RUN, APPLY))
