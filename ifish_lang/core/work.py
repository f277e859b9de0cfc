"""What the loop moves between its roles: jobs, their results, and the changes that those make."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import partial
from typing import NamedTuple

from .effects import Effect
from .infochunk import Fact
from .listing import Doubt, Listing, ListRead
from .reasons import Reason, sentence
from .rule import Rule
from .values import Json


class TaskState(StrEnum):
    """Says what a task on the agenda waits for."""

    READY = "ready"  # It waits only for its turn.
    SLEEPING = "sleeping"  # It waits until it is due, for a refresh or for another attempt.
    HELD = "held"  # It waits for a limit to be lifted, or for the refresh of what its input came from.
    DEFERRED = "deferred"  # It waits for the other local work.


class Status(StrEnum):
    """Says how far an application has come. The store gives these back as plain strings, so compare with `==`."""

    DONE = "done"
    PARTIAL = "partial"  # It has brought some pages, and more are to come.
    CUT = "cut"  # It stopped before its last page.
    FAILED = "failed"
    DOUBTED = "doubted"  # It lacks rows, and it is not yet decided whether they are gone.
    # Only a stored application has this status.
    OUTDATED = "outdated"  # Something that it read has changed.
    # Only a result has these.
    DECLINED = "declined"  # The rule does not apply to the fact.
    WAITING = "waiting"  # It goes back onto the agenda, to wait for a host or for a later run.
    RETRYING = "retrying"  # It has failed, and will be tried again.
    STORE_BROKEN = "store broken"  # The fish could not be read or written, which ends the run.


class JobMode(Enum):
    """Says how far the executor takes a job."""

    DECLINE = auto()  # It does nothing, since the rule no longer takes the fact's type.
    LOCATE = auto()  # It only finds the job's host.
    CHECK = auto()  # It tests the precondition, and finds the host.
    REPLAY = auto()  # It tests the precondition, and applies the rule if no request is needed.
    RUN = auto()  # It tests the precondition, and applies the rule.
    APPLY = auto()  # It applies the rule, whose precondition an earlier job has tested.


class FactChange(Enum):
    """Says what has happened to a fact."""

    NEW = auto()  # It was found for the first time.
    RETURNED = auto()  # It had been retired, and was found again.
    CLOSER = auto()  # A shorter path from a seed to it was found.


# In Python 3.11 a member is several times slower to reach through its class, so hot paths use these names.
READY = TaskState.READY
SLEEPING = TaskState.SLEEPING
HELD = TaskState.HELD
DEFERRED = TaskState.DEFERRED
DONE = Status.DONE
PARTIAL = Status.PARTIAL
CUT = Status.CUT
FAILED = Status.FAILED
DOUBTED = Status.DOUBTED
OUTDATED = Status.OUTDATED
DECLINED = Status.DECLINED
WAITING = Status.WAITING
RETRYING = Status.RETRYING
STORE_BROKEN = Status.STORE_BROKEN
DECLINE = JobMode.DECLINE
LOCATE = JobMode.LOCATE
CHECK = JobMode.CHECK
REPLAY = JobMode.REPLAY
RUN = JobMode.RUN
APPLY = JobMode.APPLY
NEW = FactChange.NEW
RETURNED = FactChange.RETURNED
CLOSER = FactChange.CLOSER

OVERDUE = 1000  # A task's priority rises by so much for each round of refreshes that did not reach it.
NEVER = math.inf  # A task that is due then only has its precondition tested.
VOID = ""  # This is the version of an application that no longer counts.
# An application that has passed to another record of its entity has this version, and runs as after an edit.
ANOTHER_RECORD = "of another record"

Pair = tuple[int, int]  # a fact and a rule
# Type, value, note, stated interest, distance step, and the response that it was read from.
Emission = tuple[str, Json, str | None, float | None, int, int | None]


class Task(NamedTuple):
    """A (fact, rule) pair on the agenda."""

    fact: int
    rule: int
    host: str
    priority: float
    boost: float = 1.0  # from the user's likes; priority is the fact's interest times this
    due: float = 0.0  # when it wakes, if it sleeps
    attempts: int = 0
    not_before: float = 0.0  # responses from before this time will not do
    state: str = READY


class ApplicationRow(NamedTuple):
    """What is kept of an application: of one rule's work on one fact."""

    version: str
    status: str
    started: float
    asked: float | None  # when the last completed one got its data
    since: float | None  # the `asked` that this one started from
    cursor: Json
    detail: str | None  # a sentence for the user, which no code looks into
    evidence: Sequence[int]  # the responses that it read
    joined: Json = None  # for each name of its `with`, the facts that matched
    baseline: Sequence[int] = ()  # while it is unfinished, the responses of its last completed run
    reason: Reason | None = None
    rated_input: bool = False  # whether it set the interest of its input, so that this can be undone
    listing: Listing | None = None
    doubt: Doubt | None = None
    replied: float | None = None  # when the server last confirmed the oldest reply that this run of it read

    @property
    def last_asked(self) -> float:
        """Returns the time of its oldest reply, which an edit that only replays does not move."""
        if self.status == DONE and self.asked:
            return self.asked
        return min(self.started, self.replied or self.started)

    @property
    def last_good(self) -> Sequence[int]:
        """Returns the responses of its last completed run."""
        return self.baseline or (self.evidence if self.status in (DONE, CUT, OUTDATED) else ())

    @property
    def sentence(self) -> str | None:
        return sentence(self.reason, self.detail)


@dataclass(slots=True, eq=False)
class Job:
    """A rule to apply to a fact."""

    rule: Rule
    fact: Fact
    task: Task
    previous: ApplicationRow | None = None
    mode: JobMode = RUN
    version: str = ""
    started: float = 0.0
    queued: bool = False  # whether its task is in the store
    response: object = None  # the last that it read, held so that the rules which follow find it parsed

    hops: list[int] = field(default_factory=list)  # the stored responses that its latest request went through
    pair: Pair = field(init=False)

    def __post_init__(self) -> None:
        self.pair = self.task[:2]

    @property
    def edited(self) -> bool:
        """Whether it runs again because the rule, or a setting that the rule read, has changed."""
        return self.previous is not None and self.previous.version != self.version

    @property
    def last_completed(self) -> float | None:
        """Returns when the last completed run of its application got its data."""
        return self.previous.asked if self.previous else None

    @property
    def is_refresh(self) -> bool:
        """Tells whether it is to find out what has changed at the server, and not only what an edit changes."""
        previous = self.previous
        if previous is None:
            return False
        return bool(previous.baseline) or self.task.not_before > previous.last_asked


@dataclass(slots=True)
class Result:
    """What came of a job, or of one page of it. It is plain data, so it can come from another process."""

    status: Status = DONE
    row: ApplicationRow | None = None
    emissions: dict[int, list[Emission]] = field(default_factory=partial(defaultdict, list))  # by source
    effects: list[Effect] = field(default_factory=list)
    rejects: dict[str, tuple[int, str, str]] = field(default_factory=dict)  # type: count, example, reason
    reads: set[str] = field(default_factory=set)  # the keys of what it depends on
    precondition_reads: frozenset[str] | set[str] = frozenset()
    responses: Sequence[int] = ()  # that this run of it has read
    requests: int = 0
    seconds: float = 0.0
    paged: bool = False  # whether earlier results have brought a part of it
    paging: str | None = None  # why that stopped
    keeps: bool = False  # what it does not find again stays
    read: ListRead | None = None  # of a service that has come to its end
    host: str | None = None  # that it waits for; None: for a later run
    retry_after: float | None = None
    overran: bool = False
    unchanged: bool = False  # it read the same response as before, so its links stand as they are


@dataclass(slots=True)
class Changes:
    """What the recorder tells the scheduler."""

    facts: dict[int, FactChange] = field(default_factory=dict)
    retired: dict[str, array[int]] = field(default_factory=dict)  # by type
    interests: dict[int, float] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)  # of what rules may have read
    outdated: list[tuple[int, int | None]] = field(default_factory=list)  # fact, and one rule or all
    by_observer: Counter[str] | None = None  # for each type, the facts that came or went through it
    unsettled: bool = False  # `settle` has still to retire facts, or to merge records

    def __bool__(self) -> bool:
        return bool(self.facts or self.retired or self.interests or self.keys or self.outdated)
