"""What the core needs from the outside: somewhere to keep things, and a say on hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from .infochunk import Fact
from .rule import Rule
from .values import Json

READY, HELD = 0.0, -1.0  # a task's `due`, where it is not a time
DONE, PARTIAL, CUT, FAILED = "done", "partial", "cut", "failed"
RATED_INPUT = "set the interest"  # the detail of an application that did, so that it can be undone
VOID = ""  # the version of an application that no longer stands


class Task(NamedTuple):
    """A (fact, rule) pair on the agenda."""

    fact: int
    rule: int
    host: str
    priority: float
    boost: float = 1.0  # from the user's likes; priority is the fact's interest times this
    due: float = READY
    attempts: int = 0
    fresh: float = 0.0  # responses from before this time will not do


class ApplicationRow(NamedTuple):
    """What is kept of an application."""

    version: str
    status: str
    started: float
    asked: float | None  # when the last completed one got its data
    since: float | None  # the `asked` that this one started from
    cursor: Json
    detail: str | None
    evidence: Sequence[int]


class OutLink(NamedTuple):
    """A link as the graph sees it, from a source that the caller knows."""

    target: int
    distance_step: int
    evidence: int | None
    noted: bool


@dataclass(slots=True)
class RuleState:
    """A rule's row in the store."""

    id: int
    tally: Counter[str]
    scanned: int = 0  # back-fill has passed the facts up to this id
    scan_end: int = 0
    fresh: float = 0.0  # when a refresh was last ordered
    mark: int = -1  # for an observer, the count of changes at its last run


LinkRow = tuple[
    int, int, int, int, int | None, str | None
]  # source, rule, target, distance_step, evidence, note


class FactStore(Protocol):
    changes: Counter[str]  # for each type, how often one of its facts came or went

    def get(self, fact_id: int) -> Fact: ...
    def read_ahead(self, ids: Iterable[int]) -> None: ...
    def intern(self, type_name: str, value: Json) -> Fact: ...
    def touch(self, fact: Fact) -> None: ...
    def rerank(self, fact: Fact) -> None: ...  # touch, after a change of interest
    def log_liveness(self, fact: Fact, now: float) -> None: ...


class LinkStore(Protocol):
    def standing(self, source: int, rule: int, targets: Collection[int]) -> dict[int, OutLink]: ...
    def assert_all(self, rows: Sequence[LinkRow], now: float) -> None: ...
    def older(self, source: int, rule: int, than: float) -> list[OutLink]: ...
    def retire(self, source: int, rule: int, targets: Iterable[int], now: float) -> None: ...
    def out_of(self, source: int) -> list[OutLink]: ...
    def out_of_all(self, sources: Collection[int]) -> dict[int, list[OutLink]]: ...
    def into(self, targets: Collection[int]) -> list[tuple[int, int, int, int]]:
        """Target, source, its distance and distance_step, of each link from a source that has a path."""


class TaskStore(Protocol):
    def push(self, task: Task) -> None: ...
    def replace(self, task: Task) -> None: ...
    def remove(self, fact: int, rule: int | None) -> None: ...
    def reprioritize(self, interests: Mapping[int, float]) -> list[tuple[int, str, float]]: ...
    def best(self, rule: int, host: str, limit: int) -> list[Task]: ...
    def lanes(self) -> list[tuple[int, str, float]]: ...
    def wake(self, until: float, retries: bool) -> list[tuple[int, str, float]]: ...
    def next_due(self, retries: bool) -> float | None: ...
    def trim(self, rule: int, size: int) -> tuple[int, int]: ...  # how many are left, and dropped


class RecordStore(Protocol):
    def get(self, fact: int, rule: int) -> ApplicationRow | None: ...
    def all_of(self, fact: int) -> dict[int, ApplicationRow]: ...
    def put(self, fact: int, rule: int, record: ApplicationRow, now: float) -> None: ...
    def reject(self, rule: int, type_name: str, count: int, example: str, reason: str) -> None: ...


class Store(Protocol):
    """Writes join one open transaction, which `commit` ends."""

    @property
    def facts(self) -> FactStore: ...
    @property
    def links(self) -> LinkStore: ...
    @property
    def tasks(self) -> TaskStore: ...
    @property
    def records(self) -> RecordStore: ...
    @property
    def open_since(self) -> float | None: ...
    def now(self) -> float: ...  # never the same twice
    def enrol(self, rule: Rule, types: Sequence[str] | None) -> RuleState: ...
    def scan(
        self, rule: int, types: Collection[str] | None, low: int, high: int
    ) -> list[tuple[Fact, ApplicationRow | None]]: ...
    def rescan(self, state: RuleState) -> None: ...
    def make_room(self) -> None: ...  # afterwards, a fact must be got anew before it is changed
    def commit(self) -> None: ...


class Gate(Protocol):
    def expect(self, rule: Rule, host: str) -> None:
        """`rule` has work for `host`."""

    def opens(self, host: str, running: int) -> float:
        """When one more application may start there. Infinite: not before another ends."""
