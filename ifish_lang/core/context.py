"""One rule at work on one fact. It collects; the ledger commits."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextvars import ContextVar

from .errors import Failure, InvalidValue, UsageError
from .infochunk import LOOKUP, Infochunk
from .rule import Rule
from .storage import CUT, DONE, ApplicationRow, Task
from .types import Types
from .values import Json, brief, encode_note

MAX_EMISSIONS = 2_000_000
_EARLIER_KEPT = 1000


Emission = tuple[
    str, Json, str | None, float | None, int, int | None
]  # type, value, note, interest, distance_step, evidence


class Application:
    def __init__(
        self,
        rule: Rule,
        chunk: Infochunk,
        task: Task,
        previous: ApplicationRow | None,
        types: Types,
        now: float,
    ) -> None:
        self.rule, self.chunk, self.task, self.previous, self._types = rule, chunk, task, previous, types
        self.fact = chunk._fact
        self.started = now
        self.asked = now  # moved back by the client when it replays an older response
        self.since = previous.asked if previous else None
        self.cursor: Json = None
        self.evidence: list[int] = []
        self.edited = previous is not None and previous.version != rule.version
        # With `keep`, what earlier runs read still supports findings, and an edit must go over it again.
        self.earlier_evidence = previous.evidence if previous and rule.keep else ()
        if previous and previous.version == rule.version and previous.cursor is not None:
            self.started, self.since, self.cursor = previous.started, previous.since, previous.cursor
            self.evidence = list(previous.evidence)
        elif previous and self.edited:
            self.asked = previous.asked or now
            self.since = previous.since  # an edit asks the same question again, so that it can be replayed
        self.document = self.fact.evidence if self.fact.type in types.documents else None
        self.reading = self.document
        self.emissions: dict[int, list[Emission]] = defaultdict(list)  # by source
        self._emitted = 0
        self.ratings: list[tuple[int, float]] = []
        self.effects: list[Callable[[], None]] = []  # run inside the commit
        self.state: dict[str, Json] = {}
        self.rejects: dict[str, tuple[int, str, str]] = {}  # type: count, example, reason
        self.requests = 0
        self.waiting = 0  # calls to the client under way
        self.seconds = 0.0
        self.own_seconds = 0.0  # roughly, the part of them that it did not wait for the client
        self.detail: str | None = None
        self.paging: str | None = None  # why it stopped
        self.cut_short = False  # then what it did not see again is not retired
        self.error: BaseException | None = None
        self.on_checkpoint: Callable[[Application], None] = lambda application: None
        self._stride = rule.distance_step

    def normalize(self, type_name: str, value: object) -> Json:
        """The value under the type. One that does not fit is counted, and gives null."""
        try:
            return self._types.normalize(type_name, value)
        except InvalidValue as error:
            self.reject(type_name, value, str(error))
            return None

    def reject(self, type_name: str, value: object, reason: str) -> None:
        count, example, reason = self.rejects.get(type_name) or (0, brief(value, 200), reason)
        self.rejects[type_name] = (count + 1, example, reason)

    def emit(
        self,
        type_name: str,
        value: Json,
        note: Json = None,
        interest: float | None = None,
        depth: int | None = None,
        source: Infochunk | None = None,
    ) -> None:
        """Collects a value that has been normalised."""
        if value is None or value == "":
            return
        self._count(1)
        self.emissions[self.fact.id if source is None else source._fact.id].append(
            (
                type_name,
                value,
                None if note is None else encode_note(note),
                None if interest is None else checked_interest(interest),
                LOOKUP if depth == 0 and self.rule.service else self._stride,
                self.reading,
            )
        )

    def emit_noted(self, type_name: str, notes: Mapping[str, Json]) -> None:
        """Normalises and emits each key with its note: `emit`, at the pace of a crawl's links."""
        normalize, distance_step, reading = self.normalize, self._stride, self.reading
        known = self._types.normal_forms[type_name]
        self._count(len(notes))
        self.emissions[self.fact.id] += [
            (type_name, value, encode_note(note), None, distance_step, reading)
            for text, note in notes.items()
            if (value := known.get(text) or normalize(type_name, text))
        ]

    def _count(self, emissions: int) -> None:
        self._emitted += emissions
        if self._emitted > MAX_EMISSIONS:
            raise Failure(f"one application may emit {MAX_EMISSIONS:,} values at most")

    def __enter__(self) -> None:
        """`with application:` surrounds a call to the client, during which the rule's time stands still."""
        self.waiting += 1

    def __exit__(self, *_: object) -> None:
        self.waiting -= 1

    def read(self, evidence: int, checked: float, response: object) -> None:
        """What is emitted from now on comes from this stored response."""
        self.reading = evidence
        self._held = response  # so that the rules which follow find it parsed
        self.asked = min(self.asked, checked)
        self.evidence.append(evidence)

    def checkpoint(self, cursor: Json) -> None:
        """Hands over what was collected. If interrupted, the application resumes with `cursor`."""
        self.cursor, self.own_seconds = cursor, 0.0
        self.on_checkpoint(self)

    def record(self, status: str, detail: str | None) -> ApplicationRow:
        asked = self.asked if status == DONE else self.since
        cursor = None if status in (DONE, CUT) else self.cursor
        evidence = tuple(self.evidence)
        if self.earlier_evidence:
            evidence = tuple(dict.fromkeys((*self.earlier_evidence[-_EARLIER_KEPT:], *evidence)))
        return ApplicationRow(
            self.rule.version, status, self.started, asked, self.since, cursor, detail, evidence
        )

    def discard(self) -> None:
        self.emissions, self.ratings, self.effects, self.state = defaultdict(list), [], [], {}
        self._emitted = 0


def checked_interest(interest: object) -> float:
    if isinstance(interest, (int, float)) and abs(interest) <= sys.float_info.max:
        return float(interest)
    raise Failure(f"interest must be a number, not {brief(interest)!r}")


running: ContextVar[Application | None] = ContextVar("running", default=None)


def current() -> Application:
    application = running.get()
    if application is None:
        raise UsageError("this works only in the body of a rule, while the fish applies it")
    return application
