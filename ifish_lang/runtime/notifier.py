"""Tells the user of changes, once.

Each notification remembers how far it has told, and the history of rows commits with the facts. So a message
joins the outbox in the transaction that moves that mark, and no crash loses or repeats a change.
What a first run or an edit brings is no news: the fish is `quiet` until it has worked that off.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial

from ..core.context import Timeouts
from ..core.threads import in_thread
from ..lang.compile.notifications import Notification
from ..net.messaging import deliver
from ..store.store import Store
from .messages import compose

EDITED, FILLING = "edited", "filling"  # the second: work of the edit is still waiting, as for a budget
_RETRY_SECONDS = 60.0


class Notifier:
    def __init__(self, store: Store, timeouts: Timeouts, notice: Callable[[str], None], name: str) -> None:
        self._store, self._catalog, self._timeouts, self._notice, self._name = (
            store,
            store.catalog,
            timeouts,
            notice,
            name,
        )
        self._entries: Mapping[str, Notification] = {}
        self._sending: asyncio.Task[None] | None = None
        self._retry_at = 0.0
        self.unsent = 0  # after the last attempt

    @property
    def is_quiet(self) -> bool:
        return bool(self._entries) and self._catalog["quiet"] == EDITED

    def adopt(self, entries: Mapping[str, Notification], is_edit: bool) -> None:
        """Before the fish is changed. A new entry tells of what happens from now on."""
        known, now = self._catalog["notify"], self._store.now()
        self._entries = entries
        self._catalog["notify"] = {
            name: known.get(name, {"since": now, "failing": {}}) | {"secret": entry.secret}
            for name, entry in entries.items()
        }
        if is_edit:
            self.collect()  # what a run that was killed has left untold
            self._catalog["quiet"] = EDITED

    def end_quiet(self, has_work_left: Callable[[], bool]) -> None:
        quiet = self._catalog["quiet"]
        if quiet == EDITED:
            self._catalog["notify"] = {
                name: state | {"since": self._store.now()} for name, state in self._catalog["notify"].items()
            }
        self._catalog["quiet"] = FILLING if quiet and has_work_left() else None

    def collect(self) -> None:
        """Puts the changes so far into the outbox."""
        states, quiet = self._catalog["notify"], self._catalog["quiet"]
        if quiet == EDITED or not self._entries:
            return
        self._store.flush()
        for name, entry in self._entries.items():
            if message := compose(
                self._store, entry, states[name], quiet == FILLING, partial(self._timeouts.limit, None)
            ):
                title = f"{self._name}/{name}: {message[0]}"
                self._store.outbox.add(name, entry.secret, title, message[1], self._store.now())
                self._retry_at = 0.0
            states[name]["since"] = self._store.now()
        self._catalog["notify"] = states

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
        failed, unsent = set(), 0
        for message in self._store.outbox.waiting():
            if message.secret not in failed:
                reached, error = await in_thread(
                    partial(deliver, message.secret, message.title, message.text, message.reached)
                )
                self._store.outbox.note(message.id, reached, error, time.time())
                commit()
                if error:
                    failed.add(message.secret)
                    self._notice(f"the message of {message.entry} was not sent, and waits: {error}")
            unsent += message.secret in failed
        self.unsent = unsent
