"""The one way from a rule's code to the fish. It collects what the rule finds, and notes what the rule reads."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from .effects import Effect
from .errors import Failure, InvalidValue, UsageError
from .infochunk import DEPTH, LOOKUP, ROOT, Fact, Infochunk
from .interfaces import Deliver
from .reasons import Reason
from .rule import LOCAL, Rule
from .threads import stepwise
from .types import Types
from .values import Json, brief, encode_note
from .work import CUT, DONE, OUTDATED, PARTIAL, ApplicationRow, Job, Result, Task

T = TypeVar("T")
QUESTION_RANKING = "question ranking"  # the name of the state that `rank_questions` sets
MAX_EMISSIONS = 2_000_000
_EARLIER_KEPT = 1000
OUTSIDE, CHECKING, APPLYING = "outside any rule", "in a precondition", "in a body"
# The first words of the keys of reads. A setting is the same for the whole fish.
VAR, HANDLERS, CLASSIFIER, SEEDS = SETTINGS = ("var", "handlers", "classifier", "seeds")
TYPES, ANSWER, MATCH, RANK, RECORDS = "types", "answer", "match", "rank", "records"


class Timeouts(Protocol):
    def limit(self, seconds: float | None, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the user's code, and raises Overrun if it takes too long."""

    def hold(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the engine's code, which no timeout interrupts."""


class Environment(Protocol):
    """What the contexts of one fish share. `lang.api` has the rest of it."""

    types: Types

    @property
    def timeouts(self) -> Timeouts: ...
    def chunk(self, fact: Fact) -> Infochunk: ...


class RuleContext:
    """One rule at work on one fact."""

    phase = CHECKING
    cursor: Json = None
    last_page: ApplicationRow | None = None  # the row that it has resumed from
    secrets: frozenset[str] = frozenset()  # that it has named
    requests = 0
    waiting = 0  # calls to the client under way
    own_seconds = 0.0  # roughly, how long it has run in the background without waiting for the client
    remark: tuple[Reason, str | None] | None = None  # why it may have found less than expected
    cut: tuple[Reason, str] | None = None  # why it has stopped before the end of its list
    joined: dict[str, Json] | None = None  # what templates see as `with`
    joined_facts: dict[str, list[int]] | None = None
    _emitted = _read_count = 0

    def __init__(self, job: Job, environment: Environment, deliver: Deliver) -> None:
        self.job, self.environment, self.deliver = job, environment, deliver
        self.rule, self.fact, self.task, previous = job.rule, job.fact, job.task, job.previous
        self.chunk, self._types = environment.chunk(job.fact), environment.types
        self.result = Result()
        self.started = self.asked = job.started  # the client moves `asked` back when it replays a response
        self.since = previous.asked if previous else None
        self.responses: list[int] = []
        # With `keep`, what earlier runs read still supports findings, and an edit must go over it again.
        self.earlier_responses = previous.evidence if previous and job.rule.keep else ()
        if previous and job.edited:  # it asks the same question again, so that it can be replayed
            self.asked, self.since = previous.asked or job.started, previous.since
        elif previous and previous.cursor is not None:
            self.resume(previous)
        self.now = min(
            self.asked, self.started
        )  # the same again after an edit or a crash, so that a replay fits
        completed = previous.evidence if previous and previous.status in (DONE, CUT, OUTDATED) else ()
        self.baseline = (previous and previous.baseline) or completed  # to hold a refresh's replies against
        self.document = self.reading = job.fact.evidence if job.fact.type in self._types.documents else None
        self.state: dict[str, Json] = {}  # as it has set it

    @classmethod
    def outside_rules(cls, environment: Environment) -> RuleContext:
        """For listeners, and for the types that normalise seeds. They may read, and nothing is noted."""
        job = Job(Rule("", print), Fact(ROOT, ROOT, "", "null"), Task(ROOT, 0, LOCAL, 0))
        context = cls(job, environment, lambda *_: None)
        context.phase = OUTSIDE
        return context

    @contextlib.contextmanager
    def activated(self) -> Iterator[None]:
        token = active.set(self)
        try:
            yield
        finally:
            active.reset(token)

    def resume(self, row: ApplicationRow) -> None:
        self.started, self.since, self.cursor = row.started, row.since, row.cursor
        self.responses, self.last_page = list(row.evidence), row

    # Reading

    def depends_on(self, key: str) -> None:
        """The rule runs again when what the key stands for changes."""
        if self.phase != OUTSIDE:
            self.result.reads.add(key)
            self._read_count += 1

    async def wait_for(self, call: Coroutine[Any, Any, T]) -> T:
        """Awaits the client. Meanwhile the rule's time stands still, and nothing interrupts it."""
        self.waiting += 1
        try:
            outcome: T = await stepwise(call, self.environment.timeouts.hold)
            return outcome
        finally:
            self.waiting -= 1

    def call_back(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls one of the rule's own functions from inside the client."""
        return self.environment.timeouts.limit(self.rule.timeout, function, *arguments)

    def read_response(self, number: int, checked: float, response: object) -> None:
        """What is emitted from now on comes from this stored response."""
        self.reading, self.job.response = number, response
        self.asked = min(self.asked, checked)
        self.responses.append(number)

    # Emitting

    def normalize(self, type_name: str, value: object) -> Json:
        """The value under the type. One that does not fit is counted, and gives null."""
        reads = self._read_count
        try:
            return self._types.normalize(type_name, value)
        except InvalidValue as error:
            self.reject(type_name, value, str(error))
            return None
        finally:
            if self._read_count != reads:  # the next rule must read that too
                self._types.normal_forms[type_name].clear()

    def reject(self, type_name: str, value: object, reason: str) -> None:
        count, example, reason = self.result.rejects.get(type_name) or (0, brief(value, 200), reason)
        self.result.rejects[type_name] = (count + 1, example, reason)
        self.remark = (Reason.INVALID, f"'{example}' is not a valid {type_name}: {reason}")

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
        step = LOOKUP if depth == 0 and self.rule.service else self.rule.distance_step
        step = DEPTH if depth == 1 and not self.rule.service else step
        noted = None if note is None else encode_note(note)
        stated = None if interest is None else checked_interest(interest)
        origin = self.fact if source is None else source._fact
        self.result.emissions[origin.id].append((type_name, value, noted, stated, step, self.reading))

    def emit_noted(self, type_name: str, notes: Mapping[str, Json]) -> None:
        """Normalises and emits each key with its note: `emit`, at the pace of a crawl's links."""
        normalize, step, reading = self.normalize, self.rule.distance_step, self.reading
        known = self._types.normal_forms[type_name]
        self._count(len(notes))
        self.result.emissions[self.fact.id] += [
            (type_name, value, encode_note(note), None, step, reading)
            for text, note in notes.items()
            if (value := known.get(text) or normalize(type_name, text))
        ]

    def _count(self, emissions: int) -> None:
        self._emitted += emissions
        if self._emitted > MAX_EMISSIONS:
            raise Failure(f"one application may emit {MAX_EMISSIONS:,} values at most")

    def effect(self, effect: Effect) -> None:
        """Collects a change that commits with what is emitted."""
        self.result.effects.append(effect)

    def discard(self) -> None:
        self.result.emissions.clear()
        self.result.effects, self.state, self._emitted = [], {}, 0

    # Handing over

    def checkpoint(self, cursor: Json) -> None:
        """Delivers what was collected. If interrupted, the application resumes with `cursor`."""
        self.cursor, self.own_seconds, self._emitted = cursor, 0.0, 0
        result = self.finish(PARTIAL)
        self.result = Result()
        self.environment.timeouts.hold(self.deliver, self.job, result)

    def complete(self) -> Result:
        """Returns the result of a rule that has come to its end without an error."""
        if self.cut:
            return self.finish(CUT, *self.cut)
        return self.finish(DONE, *self.remark or ())

    def finish(self, status: str, reason: Reason | None = None, detail: str | None = None) -> Result:
        result, evidence = self.result, tuple(self.responses)
        result.status, result.responses, result.requests = status, evidence, self.requests
        result.paged = self.cursor is not None
        if self.earlier_responses:
            evidence = tuple(dict.fromkeys((*self.earlier_responses[-_EARLIER_KEPT:], *evidence)))
        asked = self.asked if status == DONE else self.since
        cursor = None if status in (DONE, CUT) else self.cursor
        result.row = ApplicationRow(
            self.job.version,
            status,
            self.started,
            asked,
            self.since,
            cursor,
            detail,
            evidence,
            self.joined_facts,
            () if status in (DONE, CUT) else self.baseline,
            reason,
        )
        return result


def checked_interest(interest: object) -> float:
    if isinstance(interest, (int, float)) and abs(interest) <= sys.float_info.max:
        return float(interest)
    raise Failure(f"interest must be a number, not {brief(interest)!r}")


active: ContextVar[RuleContext | None] = ContextVar("active", default=None)


def applying() -> RuleContext | None:
    """The context of the rule whose body this is, if it is one."""
    context = active.get()
    return context if context and context.phase == APPLYING else None


def current() -> RuleContext:
    context = active.get()
    if context is None or context.phase != APPLYING:
        raise UsageError("this works only in the body of a rule, while the fish applies it")
    return context


def reading_types(fact: Fact) -> tuple[int, int] | None:
    """Notes that the chunk's types are read. Gives the fact and the rule of the reader."""
    if (context := active.get()) is None or context.phase == OUTSIDE:
        return None
    context.depends_on(f"{TYPES} {fact.chunk}")
    return context.fact.id, context.task.rule
