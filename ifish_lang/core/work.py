"""Defines what the loop moves between its roles: jobs, their results, and the changes that those make."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from .infochunk import Fact
from .reasons import Reason, sentence
from .values import Json

if TYPE_CHECKING:  # These are slow to import, and a reader of a fish needs none of them.
    from .effects import Effect
    from .listing import Doubt, Listing, ListRead
    from .rule import Rule


class TaskState(StrEnum):
    """Says what a task on the agenda waits for."""

    READY = "ready"  # It waits only for its turn.
    SLEEPING = "sleeping"  # It waits until it is due, for a refresh or for another attempt.
    HELD = "held"  # It waits for a limit to be lifted, or for the refresh of what its input came from.
    DEFERRED = "deferred"  # It waits for the other local work.
    UNNEEDED = "unneeded"  # It waits for a want that needs it.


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
UNNEEDED = TaskState.UNNEEDED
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

Pair = tuple[int, int]  # This has the ids of a fact and a rule.
# This has a type, a value, a note, a stated interest, a distance step, and the response that it was read from.
Emission = tuple[str, Json, str | None, float | None, int, int | None]


class Task(NamedTuple):
    """Stands for a rule that is still to be applied to a fact, on the agenda."""

    fact: int
    rule: int
    host: str
    priority: float
    boost: float = 1.0  # It comes from the user's likes. The priority is the fact's interest times this.
    due: float = 0.0  # If it sleeps, it wakes at this time.
    attempts: int = 0
    not_before: float = 0.0  # Responses from before this time will not do.
    state: str = READY


class ApplicationRow(NamedTuple):
    """Holds what is stored of an application, which is one rule's work on one fact."""

    version: str
    status: str
    started: float
    asked: float | None  # The last completed run got its data at this time.
    since: float | None  # This run started from that value of `asked`.
    cursor: Json
    detail: str | None  # This is a sentence for the user, which no code looks into.
    evidence: Sequence[int]  # It has read these responses.
    joined: Json = None  # For each name of its `with`, this has the facts that matched.
    baseline: Sequence[int] = ()  # While it is unfinished, these are the responses of its last completed run.
    reason: Reason | None = None
    rated_input: bool = False  # It has set the interest of its input, which may have to be undone.
    listing: Listing | None = None
    doubt: Doubt | None = None
    replied: float | None = None  # The server last confirmed this run's oldest reply at this time.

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
    """Tells the executor to apply a rule to a fact."""

    rule: Rule
    fact: Fact
    task: Task
    previous: ApplicationRow | None = None
    mode: JobMode = RUN
    version: str = ""
    started: float = 0.0
    queued: bool = False  # Its task is in the store.
    response: object = None  # Its last response is held, so that the rules which follow find it parsed.

    hops: list[int] = field(default_factory=list)  # Its latest request went through these responses.
    pair: Pair = field(init=False)

    def __post_init__(self) -> None:
        self.pair = self.task[:2]

    @property
    def edited(self) -> bool:
        """Tells whether it runs again because the rule, or a setting that the rule read, has changed."""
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
    """Holds what came of a job, or of one page of it. It is plain data, so it can come from another process."""

    status: Status = DONE
    row: ApplicationRow | None = None
    # They are listed by the fact that they come from.
    emissions: dict[int, list[Emission]] = field(default_factory=partial(defaultdict, list))
    effects: list[Effect] = field(default_factory=list)
    # For each type, this has the number of values that did not fit, an example and the reason.
    rejects: dict[str, tuple[int, str, str]] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)  # It depends on what these keys stand for.
    precondition_reads: frozenset[str] | set[str] = frozenset()
    responses: Sequence[int] = ()  # This run of it has read these.
    requests: int = 0
    seconds: float = 0.0
    paged: bool = False  # Earlier results have brought a part of it.
    paging: str | None = None  # It says why paging stopped.
    keeps: bool = False  # What it does not find again stays.
    read: ListRead | None = None  # A service that has come to its end reports this.
    host: str | None = None  # It waits for this host, or with None for a later run.
    retry_after: float | None = None
    overran: bool = False
    unchanged: bool = False  # It read the same response as before, so its links stand as they are.
    unchanged_pages: Sequence[
        int
    ] = ()  # The same holds for these of its responses, which it has not emitted.


Ended = tuple[Job, Result]


@dataclass(slots=True)
class Changes:
    """Holds what the recorder has to tell the scheduler."""

    facts: dict[int, FactChange] = field(default_factory=dict)
    retired: dict[str, array[int]] = field(default_factory=dict)  # They are listed by type.
    interests: dict[int, float] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)  # What these keys stand for has changed.
    # Each entry has a fact, and the rule that must run on it again. None stands for all rules.
    outdated: list[tuple[int, int | None]] = field(default_factory=list)
    # Each entry has an observer, and counts by type the facts that it has added or retired.
    by_observers: list[tuple[Rule, Counter[str]]] = field(default_factory=list)
    unsettled: bool = False  # The recorder's `settle` has still to retire facts, or to merge records.
    merges_later: bool = False  # It has only to merge records, and puts that off while the fish is busy.
    spares_rules: bool = False  # No join and no rule with `merged` sees the records that it has put off.
    # Only a fish with wants has these. Each new link has its source, rule, target and distance step.
    links: list[tuple[int, int, int, int]] = field(default_factory=list)
    has_lost_links: bool = False

    def __bool__(self) -> bool:
        return bool(self.facts or self.retired or self.interests or self.keys or self.outdated or self.links)
