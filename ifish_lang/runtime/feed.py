"""Gives subscribers each change that a source has made, once.

Each subscriber has a mark, which is the time up to which it has been given the changes. The history of rows commits
with the facts, and what a subscriber writes commits with its mark, so no crash loses or repeats a change.

What a first run or an edit brings is not reported. Until that work is done the fish is `quiet`, and reports only the
changes that it can trace to a source.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..core.values import Json
from ..lang.compile.rules import Definition
from ..store.queries import past, reports
from ..store.queries.changes import Change, changes
from ..store.queries.findings import Findings
from ..store.queries.history import last_values
from ..store.queries.spans import Span
from ..store.store import Store
from .causes import Causes
from .environment import Environment
from .quiet import EDITED, FILLING, RESTORING, Quiet
from .readings import Period

_MARKS = "notify"  # Stored fish have the marks under this name.


class Update:
    """Holds what has happened since a subscriber's mark."""

    def __init__(self, store: Store, since: float, causes: Causes | None, notes: dict[str, Json]) -> None:
        self._store = store
        self._since = since
        self._causes = causes
        # The subscriber may add keys, which are stored with its mark. `since` and `settled` are the feed's.
        self.notes = notes

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self._store.db)

    def changes(self, type_name: str) -> Iterator[Change]:
        """Yields the changes that sources have made to the rows of a type."""
        if self._causes is None:
            yield from changes(self._findings, Span(self._since), [type_name])
        elif not self._causes.is_first_fill:
            found = changes(self._findings, Span(self._since), [type_name])
            yield from filter(None, map(self._causes.news, found))

    def key(self, type_name: str) -> Sequence[str]:
        """Returns the names of the fields that identify a row of a type."""
        return self._findings.types.key(type_name)

    def last_values(self, change: Change, before: Json) -> Json:
        """Returns the row as it was `before`, but with each field's last value that was not null."""
        return last_values(self._findings, change.type, change.finding.data, before, self._since)

    def failures(self) -> Iterable[dict[str, Json]]:
        """Returns all that is failing now, as `ifish failures` lists it."""
        return reports.failures(self._store.db, None)

    def rules_under_way(self) -> set[str]:
        """Returns the names of the rules that have begun an application and not finished it."""
        return past.rules_under_way(self._store.db)


class Subscriber(NamedTuple):
    name: str  # It must be unique in the fish. A new name is given what happens from then on.
    report: Callable[[Update], None]
    notes: Mapping[str, Json] = {}  # These replace the stored notes of the same names.


class ChangeFeed:
    """Keeps the marks and the quiet state. The latter is kept even without subscribers, since one may come."""

    def __init__(self, store: Store, environment: Environment) -> None:
        self._store = store
        self._catalog = store.catalog
        self._environment = environment
        self._by_hook: dict[str, list[Subscriber]] = {}
        self._subscribers: dict[str, Subscriber] = {}
        self.definitions: Mapping[str, Definition] = {}  # These are of the rules in force.

    @property
    def _quiet(self) -> Quiet | None:
        return Quiet.from_json(self._catalog["quiet"])

    @property
    def is_quiet(self) -> bool:
        """Tells whether refreshes must wait, so that their changes are not taken for an edit's."""
        quiet = self._quiet if self._subscribers else None
        return quiet is not None and quiet.stage == EDITED

    def subscribe(self, hook: str, subscribers: Iterable[Subscriber]) -> None:
        """Sets the subscribers that a hook has from the next call of `adopt`."""
        self._by_hook[hook] = list(subscribers)

    def adopt(self, is_edit: bool) -> None:
        """Gives each new subscriber a mark, and notes an edit. It must be called before the fish is changed."""
        known = self._catalog[_MARKS]
        fresh: dict[str, Json] = {"since": self._store.now()}
        self._subscribers = {each.name: each for group in self._by_hook.values() for each in group}
        self._catalog[_MARKS] = {
            name: known.get(name, fresh) | dict(subscriber.notes)
            for name, subscriber in self._subscribers.items()
        }
        if is_edit:
            self._catalog["quiet"] = self._quiet_for_edit().as_json()

    def _quiet_for_edit(self) -> Quiet:
        if not self._subscribers:
            return Quiet(EDITED)
        db = self._store.db
        # Once they are mended, they may read pages that the source has added meanwhile.
        failed = past.failed_refreshes(db)
        if quiet := self._quiet:
            return replace(quiet, stage=EDITED, awaited=quiet.awaited.union(failed))
        settled = min(state.get("settled", state["since"]) for state in self._catalog[_MARKS].values())
        self._report(None, may_wait=False)  # A run that was killed may have left changes unreported.
        first_reads = past.never_finished(db, past.first_fact_after(db, settled))
        return Quiet.begin(db, EDITED, [*first_reads, *past.half_read(db), *failed])

    def collect(self) -> None:
        """Reports the changes so far. Those that come with an edit wait until the fish is idle."""
        quiet = self._quiet
        if self._subscribers and (quiet is None or quiet.stage == FILLING):
            self._report(quiet, may_wait=True)

    def end_quiet(self, has_work_left: Callable[[], bool]) -> None:
        """Ends the quiet state if the edit's work is done. It is called whenever the fish falls idle."""
        quiet = self._quiet
        if not (quiet or self._subscribers):
            return
        is_unfinished = has_work_left()
        if self._subscribers and quiet and quiet.stage != FILLING:
            self._report(quiet, may_wait=is_unfinished)
        elif quiet:
            self._catalog["quiet"] = replace(quiet, stage=FILLING).as_json()
        if not is_unfinished:
            self._catalog["quiet"] = None
            states = self._catalog[_MARKS].items()
            self._catalog[_MARKS] = {name: state | {"settled": state["since"]} for name, state in states}

    def _report(self, quiet: Quiet | None, may_wait: bool) -> None:
        """Calls the subscribers and moves the marks, unless it is better to wait for the rest of an edit's work."""
        self._store.flush()
        states = self._catalog[_MARKS]
        causes: dict[float, Causes] = {}  # There is one for each time at which a mark stands.
        if quiet:
            for since in {state["since"] for state in states.values()}:
                causes[since] = Causes(Period(self._store, self._environment, quiet, since), self.definitions)
            if may_wait and causes[min(causes)].is_restoring():
                self._catalog["quiet"] = replace(quiet, stage=RESTORING).as_json()
                self._report_failures()
                return
        for name, subscriber in self._subscribers.items():
            since = states[name]["since"]
            subscriber.report(Update(self._store, since, causes.get(since), states[name]))
        if causes:
            awaited = causes[min(causes)].awaited()
            self._catalog["quiet"] = Quiet.begin(self._store.db, FILLING, awaited).as_json()
        now = self._store.now()
        self._catalog[_MARKS] = {name: state | {"since": now} for name, state in states.items()}

    def _report_failures(self) -> None:
        """Gives the subscribers an update without changes. The marks stay, so those are reported later."""
        states = self._catalog[_MARKS]
        for name, subscriber in self._subscribers.items():
            subscriber.report(Update(self._store, self._store.now(), None, states[name]))
        self._catalog[_MARKS] = states
