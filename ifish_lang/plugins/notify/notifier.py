"""Tells the user of changes, once.

Each notification remembers how far it has told, and the history of rows commits with the facts. So a message
joins the outbox in the transaction that moves that mark, and no crash loses or repeats a change.
What a first run or an edit brings is no news. Until the fish has worked that off it is `quiet`, and tells only
of the changes that it can trace to a source.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from ...core.threads import in_thread
from ...core.values import Json
from ...lang.compile.rules import Definition
from ...runtime.causes import Causes
from ...runtime.environment import Environment
from ...runtime.quiet import EDITED, FILLING, RESTORING, Quiet
from ...runtime.readings import Period
from ...store.queries import past
from ...store.store import Store
from ...store.tables.outbox import Message
from .delivery import Delivery, deliver
from .entries import Notification
from .messages import compose

_RETRY_SECONDS = 60.0


class Notifier:
    def __init__(
        self, store: Store, environment: Environment, notice: Callable[[str], None], name: str
    ) -> None:
        self._store = store
        self._catalog = store.catalog
        self._environment = environment
        self._notice = notice
        self._name = name
        self._entries: Mapping[str, Notification] = {}
        self.definitions: Mapping[str, Definition] = {}  # of the rules in force
        self._sending: asyncio.Task[None] | None = None
        self._retry_at = 0.0
        self.unsent = 0  # after the last attempt

    @property
    def _quiet(self) -> Quiet | None:
        return Quiet.from_json(self._catalog["quiet"])

    @property
    def is_quiet(self) -> bool:
        quiet = self._quiet if self._entries else None
        return quiet is not None and quiet.stage == EDITED

    def adopt(self, entries: Mapping[str, Notification], is_edit: bool) -> None:
        """Before the fish is changed. A new entry tells of what happens from now on."""
        known = self._catalog["notify"]
        fresh: dict[str, Json] = {"since": self._store.now(), "failing": {}}
        self._entries = entries
        self._catalog["notify"] = {
            name: known.get(name, fresh) | {"secret": entry.secret} for name, entry in entries.items()
        }
        if is_edit:
            self._catalog["quiet"] = self._quiet_for_edit().as_json()

    def _quiet_for_edit(self) -> Quiet:
        if not self._entries:
            return Quiet(EDITED)
        if quiet := self._quiet:
            return replace(quiet, stage=EDITED)
        db = self._store.db
        settled = min(state.get("settled", state["since"]) for state in self._catalog["notify"].values())
        self._tell(None, may_wait=False)  # A run that was killed may have left changes untold.
        first_reads = past.never_finished(db, past.first_fact_after(db, settled))
        return Quiet.begin(db, EDITED, [*first_reads, *past.half_read(db)])

    def collect(self) -> None:
        """Puts the changes so far into the outbox. Those that come with an edit wait until the fish is idle."""
        quiet = self._quiet
        if self._entries and (quiet is None or quiet.stage == FILLING):
            self._tell(quiet, may_wait=True)

    def end_quiet(self, has_work_left: Callable[[], bool]) -> None:
        """Is called whenever the fish falls idle."""
        quiet = self._quiet
        if not (quiet or self._entries):
            return
        is_unfinished = has_work_left()
        if self._entries and quiet and quiet.stage != FILLING:
            self._tell(quiet, may_wait=is_unfinished)
        elif quiet:
            self._catalog["quiet"] = replace(quiet, stage=FILLING).as_json()
        if not is_unfinished:
            self._catalog["quiet"] = None
            states = self._catalog["notify"].items()
            self._catalog["notify"] = {name: state | {"settled": state["since"]} for name, state in states}

    def _tell(self, quiet: Quiet | None, may_wait: bool) -> None:
        """Adds the messages and moves the marks, unless it is better to wait for the rest of an edit's work."""
        self._store.flush()
        states = self._catalog["notify"]
        causes: dict[float, Causes] = {}  # for each time up to which an entry has told
        if quiet:
            for since in {state["since"] for state in states.values()}:
                causes[since] = Causes(Period(self._store, self._environment, quiet, since), self.definitions)
            if may_wait and causes[min(causes)].is_restoring():
                self._catalog["quiet"] = replace(quiet, stage=RESTORING).as_json()
                self._tell_failures()
                return
        for name, entry in self._entries.items():
            self._add_message(entry, states[name], causes.get(states[name]["since"]))
        if causes:
            awaited = causes[min(causes)].awaited()
            self._catalog["quiet"] = Quiet.begin(self._store.db, FILLING, awaited).as_json()
        now = self._store.now()
        self._catalog["notify"] = {name: state | {"since": now} for name, state in states.items()}

    def _tell_failures(self) -> None:
        """The marks stay, so the changes of rows are told later."""
        states = self._catalog["notify"]
        for name, entry in self._entries.items():
            self._add_message(entry, {"since": self._store.now(), "failing": states[name]["failing"]}, None)
        self._catalog["notify"] = states

    def _add_message(self, entry: Notification, state: Json, causes: Causes | None) -> None:
        call = partial(self._environment.timeouts.limit, None)
        if message := compose(self._store, entry, state, causes, call):
            summary, text = message
            title = f"{self._name}/{entry.name}: {summary}"
            self._store.outbox.add(entry.name, entry.secret, title, text, self._store.now())
            self._retry_at = 0.0

    def send_soon(self, commit: Callable[[], None]) -> None:
        if self._sending and self._sending.done():
            self._sending.result()
            self._sending = None
        if self._sending is None and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._sending = asyncio.create_task(self._send(commit))

    async def send_now(self, commit: Callable[[], None]) -> None:
        if self._sending:
            await self._sending
        await self._send(commit)

    async def _send(self, commit: Callable[[], None]) -> None:
        """In order, and no more to a receiver that has just failed."""
        commit()
        down: dict[str, set[int]] = {}
        unsent = 0
        for message in self._store.outbox.waiting():
            progress = (message.reached, message.parts_sent, down.get(message.secret, ()))
            delivery = await in_thread(
                partial(deliver, message.secret, message.title, message.text, *progress)
            )
            down[message.secret] = delivery.down
            if delivery.was_tried or delivery.is_complete:
                self._note(message, delivery)
                commit()
            if delivery.refusals or not delivery.is_complete:
                unsent += 1
        self.unsent = unsent

    def _note(self, message: Message, delivery: Delivery) -> None:
        problem = "; ".join(delivery.problems)
        refusal = "; ".join(dict.fromkeys(delivery.refusals))
        sent = time.time() if delivery.is_complete else None
        error = problem or refusal or None
        self._store.outbox.note(message.id, delivery.reached, delivery.parts_sent, error, sent)
        if problem:
            self._notice(f"the message of {message.entry} was not sent, and waits: {problem}")
        if refusal:
            self._notice(f"the message of {message.entry} is given up: {refusal}; `ifish notify` shows it")
