"""Is the one way from a rule's code to the fish. It collects what the rule finds, and notes what it reads."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from itertools import repeat
from typing import Any, Protocol, TypeVar

from .effects import Effect
from .errors import Failure, InvalidValue, UsageError
from .infochunk import DEPTH, LOOKUP, ROOT, Fact, Infochunk
from .interfaces import Deliver
from .listing import Doubt, Listing, ListRead
from .reasons import Reason
from .rule import LOCAL, Rule
from .threads import stepwise
from .types import Types
from .values import Json, brief, encode_note
from .work import CUT, DONE, FAILED, PARTIAL, ApplicationRow, Job, Result, Status, Task

T = TypeVar("T")
MAX_EMISSIONS = 2_000_000
# A context is in one of these phases.
OUTSIDE = "outside any rule"
CHECKING = "in a precondition"
APPLYING = "in a body"
# The keys of reads begin with these words. A setting is the same for the whole fish.
VAR = "var"
HANDLERS = "handlers"
SEEDS = "seeds"
SETTINGS = (VAR, HANDLERS, SEEDS)
TYPES = "types"
ANSWER = "answer"
MATCH = "match"
RANK = "rank"
RECORDS = "records"


class Timeouts(Protocol):
    def limit(self, seconds: float | None, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the user's code, and raises Overrun if it takes too long."""

    def hold(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the engine's code, which no timeout interrupts."""


class Environment(Protocol):
    """Holds what the contexts of one fish share. `lang.api` has the rest of it."""

    types: Types
    accepts: bool | str  # This run accepts the suspect replies of all services, or of the one named.

    @property
    def timeouts(self) -> Timeouts: ...
    def chunk(self, fact: Fact) -> Infochunk: ...


class RuleContext:
    """Holds the state of one rule at work on one fact."""

    phase = CHECKING
    cursor: Json = None
    last_page: ApplicationRow | None = None  # It has resumed from this row.
    secrets: frozenset[str] = frozenset()  # It has named these.
    requests = 0
    waiting = 0  # So many calls to the client are under way.
    own_seconds = 0.0  # It has run about so long in the background, without waiting for the client.
    remark: tuple[Reason, str | None] | None = None  # It says why less may have been found than expected.
    cut: tuple[Reason, str] | None = None  # It says why the rule stopped before the end of its list.
    joined: dict[str, Json] | None = None  # Templates see this as `with`.
    joined_facts: dict[str, list[int]] | None = None
    asked_url = ""  # This is the URL of its latest request, before any redirect.
    oldest = math.inf  # The server last confirmed the oldest response that it has read at this time.
    is_refresh = False
    is_full = False  # A mirror reads everything this time.
    baseline: Sequence[int] = ()  # New replies are compared with these, which its last completed run read.
    earlier_responses: Sequence[int] = ()  # With `keep`, these still support findings.
    unchanged_pages: Sequence[int] = ()  # These responses give what they gave before, so it emits nothing.
    listing: Listing | None = None
    doubt: Doubt | None = None
    unresolved: Mapping[str, BaseException] = {}  # These errors end it, even if its code has caught them.
    _emitted = 0
    _read_count = 0

    def __init__(self, job: Job, environment: Environment, deliver: Deliver) -> None:
        self.job = job
        self.environment = environment
        self.deliver = deliver
        self.rule = job.rule
        self.fact = job.fact
        self.task = job.task
        previous = job.previous
        self.chunk = environment.chunk(job.fact)
        self._types = environment.types
        self.result = Result()
        self.started = job.started
        self.asked = job.started  # The client moves it back when it replays a response.
        self.since = previous.asked if previous else None
        self.responses: list[int] = []
        self.keeps = job.rule.keep
        if previous:
            self._go_on_from(previous)
        # This is the same again after an edit or a crash, so that a replay fits.
        self.now = min(self.asked, self.started)
        self.document = job.fact.evidence if job.fact.type in self._types.documents else None
        self.reading = self.document  # What is emitted comes from this response.
        self.state: dict[str, Json] = {}  # This has what the rule has set.

    def _go_on_from(self, previous: ApplicationRow) -> None:
        job = self.job
        if job.edited:  # It asks the same question again, so that it can be replayed.
            self.asked = previous.asked or job.started
            self.since = previous.since
        elif previous.cursor is not None:
            self.resume(previous)
        self.baseline = previous.last_good
        self.is_refresh = job.is_refresh
        if self.is_refresh and not (self.baseline or self.last_page):
            # A first read that did not end has shown what its pages look like.
            self.baseline = previous.evidence
        self.listing = previous.listing
        self.doubt = previous.doubt
        if self.doubt and (job.edited or job.task.not_before > previous.started):
            self.doubt = self.doubt.for_new_read()
        if self.rule.service and (job.edited or not self.is_refresh):
            # Other selectors, or another request, may rightly give other numbers.
            rows = self.listing.rows if self.listing and self.is_refresh else None
            listing = self.listing or Listing()
            self.listing = replace(listing, rows=rows if self.is_refresh else {}, total_is_exact=False)
        if self.rule.resync is not None:
            self._plan_mirror(previous, self.rule.resync)
        if self.keeps:
            self.earlier_responses = previous.evidence

    def _plan_mirror(self, previous: ApplicationRow, resync: float) -> None:
        listing = self.listing or Listing()
        if listing.synced is None:
            listing = replace(listing, synced=previous.started)
            self.listing = listing
        if self.is_refresh:
            self.is_full = self.started - (listing.synced or 0.0) >= resync
            self.keeps = not self.is_full
        else:
            self.is_full = self.job.edited and listing.is_full

    @property
    def last_run(self) -> float | None:
        return None if self.is_full else self.since

    @property
    def is_accepted(self) -> bool:
        """Tells whether the user has accepted the suspect replies of this rule."""
        return self.environment.accepts in (True, self.rule.name)

    @property
    def must_ask(self) -> bool:
        """Tells whether an old stored reply is of no use, even in a run that makes no requests."""
        return self.is_refresh and not self.job.edited

    @classmethod
    def outside_rules(cls, environment: Environment) -> RuleContext:
        """Returns a context for listeners and for normalising seeds. They may read, and nothing is noted."""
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
        self.started = row.started
        self.since = row.since
        self.cursor = row.cursor
        self.responses = list(row.evidence)
        self.last_page = row
        self.oldest = row.replied or math.inf
        self.asked = min(self.asked, row.started, self.oldest)

    # Reading

    def depends_on(self, key: str) -> None:
        """Notes a read, so that the rule runs again when what the key stands for changes."""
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
        """Notes that what is emitted from now on comes from this stored response."""
        self.reading = number
        self.job.response = response
        self.asked = min(self.asked, checked)
        self.oldest = min(self.oldest, checked)
        self.responses.append(number)

    @property
    def last_result(self) -> ApplicationRow | None:
        """Returns the application's last result, if it was complete and neither the rule nor its input has changed."""
        previous = self.job.previous
        if not (previous and previous.status == DONE and previous.listing):
            return None
        # A service that keeps its findings has some that its last reply no longer gave.
        return None if self.job.edited or self.document or self.keeps else previous

    def keep_last_result(self, response: int | None) -> bool:
        """Lets the last result stand if it ended with this same response, and tells whether it does.

        The caller knows that its findings depend on nothing else, and then emits nothing.
        """
        last = self.last_result
        if not (last and response in last.evidence[-1:]):
            return False
        self.remark = (last.reason, last.detail) if last.reason else None
        self.listing = last.listing
        self.result.unchanged = True
        return True

    def report(self, read: ListRead) -> None:
        """Hands over what a service has seen of its list, for the recorder to judge."""
        read.is_accepted = self.is_accepted
        read.is_refresh = self.is_refresh
        read.is_full = self.is_full
        read.oldest = self.oldest
        read.cut = self.cut[0] if self.cut else None
        self.result.read = read

    # Emitting

    def normalize(self, type_name: str, value: object) -> Json:
        """Returns the value in the normal form of the type. One that does not fit is counted, and gives None."""
        reads = self._read_count
        try:
            return self._types.normalize(type_name, value)
        except InvalidValue as error:
            self.reject(type_name, value, str(error))
            return None
        finally:
            if self._read_count != reads:  # The next rule must make that read too.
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
        if depth == 0 and self.rule.service:
            step = LOOKUP
        elif depth == 1 and not self.rule.service:
            step = DEPTH
        else:
            step = self.rule.distance_step
        noted = None if note is None else encode_note(note)
        stated = None if interest is None else checked_interest(interest)
        origin = self.fact if source is None else source._fact
        self.result.emissions[origin.id].append((type_name, value, noted, stated, step, self.reading))

    def emit_all(self, type_name: str, values: Iterable[Json]) -> int:
        """Normalises and collects values that have no note, and returns how many were valid."""
        step = self.rule.distance_step
        reading = self.reading
        valid = [value for value in map(self.normalize, repeat(type_name), values) if value is not None]
        if emissions := [(type_name, value, None, None, step, reading) for value in valid if value != ""]:
            self._count(len(emissions))
            self.result.emissions[self.fact.id] += emissions
        return len(valid)

    def emit_noted(self, type_name: str, notes: Mapping[str, Json]) -> None:
        """Normalises and emits each key with its note. It is quicker than `emit`, for a crawl's many links."""
        normalize = self.normalize
        step = self.rule.distance_step
        reading = self.reading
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
        self.result.effects = []
        self.state = {}
        self._emitted = 0

    # Handing over

    def checkpoint(self, cursor: Json) -> None:
        """Delivers what was collected. If interrupted, the application resumes with `cursor`."""
        self.cursor = cursor
        self.own_seconds = 0.0
        self._emitted = 0
        result = self.finish(PARTIAL)
        self.result = Result()
        self.environment.timeouts.hold(self.deliver, self.job, result)

    def complete(self) -> Result:
        """Returns the result of a rule that has come to its end without an error."""
        if self.cut:
            return self.finish(CUT, *self.cut)
        return self.finish(DONE, *self.remark or ())

    def finish(self, status: Status, reason: Reason | None = None, detail: str | None = None) -> Result:
        result = self.result
        evidence = tuple(self.responses)
        result.status = status
        result.responses = evidence
        result.requests = self.requests
        result.paged = self.cursor is not None
        result.unchanged_pages = tuple(self.unchanged_pages)
        result.keeps = self.keeps
        if self.earlier_responses:
            evidence = tuple(dict.fromkeys((*self.earlier_responses, *evidence)))
        asked = self.asked if status == DONE else self.job.last_completed
        cursor = None if status in (DONE, CUT) or reason else self.cursor  # A suspect list is read anew.
        listing = self.listing
        doubt = self.doubt
        if status == FAILED and self.job.previous:
            listing = self.job.previous.listing
            doubt = doubt and doubt.for_new_read()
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
            False,
            listing,
            doubt,
            self.oldest if self.oldest < math.inf else None,
        )
        return result


def checked_interest(interest: object) -> float:
    if isinstance(interest, (int, float)) and abs(interest) <= sys.float_info.max:
        return float(interest)
    raise Failure(f"interest must be a number, not {brief(interest)!r}")


active: ContextVar[RuleContext | None] = ContextVar("active", default=None)


def applying() -> RuleContext | None:
    """Returns the context of the rule whose body is running, or None outside a body."""
    context = active.get()
    return context if context and context.phase == APPLYING else None


def current() -> RuleContext:
    context = active.get()
    if context is None or context.phase != APPLYING:
        raise UsageError("this works only in the body of a rule, while the fish applies it")
    return context


def reading_types(fact: Fact) -> tuple[int, int] | None:
    """Notes that the chunk's types are read, and returns the fact and the rule of the reader."""
    if (context := active.get()) is None or context.phase == OUTSIDE:
        return None
    context.depends_on(f"{TYPES} {fact.chunk}")
    return context.fact.id, context.task.rule
