"""Holds an application against its earlier self: what it read then and now, and what it found."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from ..core.infochunk import Fact
from ..core.values import Json, decode
from ..core.work import DONE, FAILED, ApplicationRow
from ..lang.compile.rules import Definition
from ..store.queries import past
from ..store.store import Store
from .comparison import Comparison, Records
from .environment import Environment
from .quiet import FILLING, Quiet
from .rereading import reread


class Cause(Enum):
    EDIT = auto()  # An edit or a first fill has brought it, so it is no news.
    SOURCE = auto()  # It is news as it stands.
    BOTH = auto()  # Only a comparison with the earlier value tells what is news.


@dataclass(frozen=True)
class Verdict:
    """Says why a live fact is as it is."""

    cause: Cause
    earlier: Fact | None = None  # The fact that it stands in for, which may be itself.
    before: Json = None  # Under BOTH, its earlier value in today's shape.


@dataclass(frozen=True)
class Period:
    """Stands for the time since changes were last reported."""

    store: Store
    environment: Environment
    quiet: Quiet
    since: float


class Reading:
    """Judges one rule's work on one live fact, whose own verdict is given."""

    def __init__(self, period: Period, definition: Definition, fact: Fact, verdict: Verdict) -> None:
        self._period = period
        self._db = period.store.db
        self._definition = definition
        self._rule = definition.rule
        self._fact = fact
        self._input = verdict
        self._comparisons: dict[str, Comparison] = {}
        self._records: dict[tuple[str, bool], tuple[list[Fact], Records]] = {}
        self._is_readable: dict[int, bool] = {}  # Whether today's rule finds anything in each old response.
        self.row = self._row_of(fact)

    def _row_of(self, fact: Fact) -> ApplicationRow | None:
        return self._period.store.applications.get(fact.id, self._rule.id)

    @cached_property
    def cause(self) -> Cause:
        """Returns the cause of all that the rule newly finds, and of all that it no longer finds."""
        quiet = self._period.quiet
        earlier = self._input.earlier
        if self._input.cause is Cause.SOURCE:
            return Cause.SOURCE
        if earlier and (earlier.id, self._rule.id) in quiet.awaited:
            return Cause.BOTH if self._found_then else Cause.SOURCE
        input_differs = self._input.cause is Cause.BOTH
        if not self._ran_before():
            return Cause.SOURCE if input_differs and self._rule.name in quiet.rules else Cause.EDIT
        if quiet.stage == FILLING and self._is_refreshed() and not self._may_be_edited():
            return Cause.SOURCE
        return Cause.BOTH if input_differs or self._replies_differ() else Cause.EDIT

    def _ran_before(self) -> bool:
        row = self._input.earlier and self._row_of(self._input.earlier)
        if not row:
            return False
        has_completed = row.since is not None or (row.asked is not None and row.asked <= self._period.since)
        return has_completed or bool(self._found_then)

    def _is_refreshed(self) -> bool:
        """Tells whether a refresh has moved the time at which it asked. A run for an edit keeps that time."""
        row = self.row
        if not row or row.since is None:
            return False
        return (row.asked if row.status == DONE and row.asked else row.started) > self._period.since

    def _may_be_edited(self) -> bool:
        """Tells whether an edit's work may have come in the same period, where a comparison can leave that out."""
        earlier = self._input.earlier
        is_replaced = earlier is None or earlier.id != self._fact.id
        if is_replaced or self._noted:
            return True
        return not self._rule.keep and self._replies_differ() and self._reread is not None

    @property
    def is_restoring(self) -> bool:
        """Tells whether an edit has replaced its input, and so retired findings that it has yet to give again."""
        return self.row is None and self._input.cause is Cause.EDIT and bool(self._found_then)

    @property
    def is_half_edited(self) -> bool:
        """Tells whether it has stopped between two pages, with findings of two versions of the rule."""
        kinds = {fact.type for fact, _ in self._found_then}
        return not self._rule.keep and any(self._comparison(kind).is_reshaped for kind in kinds)

    def _replies_differ(self) -> bool:
        """Tells whether the server has said something new. Merely more or fewer pages come from an edit."""
        old = set(self._old_replies)
        new = set(self._new_replies)
        if not old:  # If the rule had never found anything, its request was wrong and this is its first fill.
            return bool(new and self._period.quiet.rules.get(self._rule.name))
        if old <= new:
            return self._rule.keep and old != new
        has_failed = self.row and self.row.status == FAILED  # Its row may then lack pages that it has read.
        if new <= old and not (has_failed or self._noted):
            return not {fetch.request for fetch in old - new}.isdisjoint(fetch.request for fetch in new)
        return True

    def _replies_of(self, fact: Fact) -> list[past.Fetch]:
        if self._rule.service:
            row = self._row_of(fact)
            return past.fetches(self._db, row.evidence if row else ())
        is_document = fact.type in self._period.environment.types.documents
        return past.fetches(self._db, [fact.evidence] if is_document and fact.evidence else ())

    @cached_property
    def _new_replies(self) -> list[past.Fetch]:
        return self._replies_of(self._fact)

    @cached_property
    def _noted(self) -> list[int]:
        """Returns the responses that its findings rested on, if it was unfinished when the period began."""
        earlier = self._input.earlier
        return self._period.quiet.evidence.get((earlier.id, self._rule.id), []) if earlier else []

    @cached_property
    def _old_replies(self) -> list[past.Fetch]:
        """Returns the earlier replies, oldest first. Old links name theirs, and the rest are found by request."""
        earlier = self._input.earlier
        since = self._period.since
        assert earlier
        linked = self._noted or {response for _, response in self._found_then if response}
        old = past.fetches(self._db, linked)
        known = {fetch.request for fetch in old}
        for fetch in self._replies_of(earlier):
            if fetch.request not in known and not (self._noted and fetch.fetched <= since):
                then = fetch if fetch.fetched <= since else past.fetch_then(self._db, fetch.request, since)
                old += [then] if then else []
        if not old and self._rule.service:  # The request was edited, and all links were renewed.
            first_read = past.fetches(self._db, {fact.evidence or 0 for fact, _ in self._found_then})
            latest = first_read and past.fetch_then(self._db, max(first_read).request, since)
            old = [latest] if latest else []
        return sorted(old)

    @cached_property
    def _found_then(self) -> list[tuple[Fact, int | None]]:
        earlier = self._input.earlier
        return past.found_then(self._db, (earlier.id, self._rule.id), self._period.since) if earlier else []

    @cached_property
    def _reread(self) -> list[tuple[str, Json]] | None:
        return self._reread_from(sorted(self._noted or (fetch.id for fetch in self._old_replies)))

    def _reread_from(self, responses: list[int]) -> list[tuple[str, Json]] | None:
        value = self._input.before if self._input.cause is Cause.BOTH else decode(self._fact.text)
        return reread(self._period.environment, self._definition, self._fact, self.row, value, responses)

    def _found(self, type_name: str, now: bool) -> tuple[list[Fact], Records]:
        """Returns the facts of a type that it finds now, or else found then, and their values."""
        if (type_name, now) not in self._records:
            if now:
                facts = past.found_now(self._db, (self._fact.id, self._rule.id))
            else:
                facts = [fact for fact, _ in self._found_then]
            facts = [fact for fact in facts if fact.type == type_name]
            values = [decode(fact.text) for fact in facts]
            self._records[type_name, now] = facts, Records(self._period.environment.types, type_name, values)
        return self._records[type_name, now]

    def _comparison(self, type_name: str) -> Comparison:
        if type_name not in self._comparisons:
            again = None
            if self._reread is not None:
                values = [value for kind, value in self._reread if kind == type_name]
                again = Records(self._period.environment.types, type_name, values)
            requests = {fetch.request for fetch in self._new_replies}
            same_request = all(fetch.request in requests for fetch in self._old_replies[:1])
            stored = self._found(type_name, now=False)[1]
            current = self._found(type_name, now=True)[1]
            is_fixed = any(output.fields for output in self._definition.outputs if output.type == type_name)
            self._comparisons[type_name] = Comparison(stored, again, current, same_request, is_fixed)
        return self._comparisons[type_name]

    def counterpart(self, fact: Fact, now: bool) -> Fact | None:
        """Returns the same record among its findings of now, or else of then."""
        facts, records = self._found(fact.type, now)
        if not facts:
            return None
        place = records.place_of(decode(fact.text), self._found(fact.type, not now)[1].fields)
        return None if place is None else facts[place]

    def verdict(self, fact: Fact) -> Verdict:
        """Judges a fact that it has found in this period."""
        if self.cause is Cause.SOURCE:
            return Verdict(Cause.SOURCE)
        earlier = self.counterpart(fact, now=False)
        if self.cause is Cause.EDIT:
            return Verdict(Cause.EDIT, earlier)
        value = decode(fact.text)
        before = self._comparison(fact.type).before(value)
        if before is None:
            return Verdict(Cause.SOURCE)
        return Verdict(Cause.EDIT, earlier) if before == value else Verdict(Cause.BOTH, earlier, before)

    def has_lost(self, fact: Fact) -> bool:
        """Tells whether it is the source's doing that it no longer finds the fact."""
        if self.cause is Cause.BOTH:
            comparison = self._comparison(fact.type)
            value = decode(fact.text)
            return comparison.is_gone(value) or (
                not comparison.still_has(value) and self._is_beyond_edit(fact)
            )
        return self.cause is Cause.SOURCE

    def _is_beyond_edit(self, fact: Fact) -> bool:
        """Tells whether today's rule has itself found the fact, or cannot read the page that had it.

        The old replies of a list that was left unfinished may be of several requests, or of two designs.
        """
        response = self._responses_then.get(fact.id)
        if response is None:
            return self._rule.service and fact.id in self._responses_then
        if response not in self._is_readable:
            self._is_readable[response] = bool(self._reread_from([response]))
        return not self._is_readable[response]

    @cached_property
    def _responses_then(self) -> dict[int, int | None]:
        return {fact.id: response for fact, response in self._found_then}
