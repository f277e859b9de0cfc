"""Puts a message into the outbox for each entry of `notify` that has news, and sends what waits there."""

from __future__ import annotations

import asyncio
import os
import time
from functools import partial

from ...plugin.runs import HookContext, Message, Program, RunHook, Subscriber, Update, in_thread, variable_of
from .delivery import Delivery, deliver
from .entries import Notification
from .messages import compose

_RETRY_SECONDS = 60.0


class Notifier(RunHook):
    def __init__(self, context: HookContext) -> None:
        super().__init__(context)
        self._entries: list[Notification] = []
        self._sending: asyncio.Task[None] | None = None
        self._retry_at = 0.0

    def on_edit(self, program: Program) -> None:
        self._entries = [entry for entry in program.all_entries() if isinstance(entry, Notification)]
        # The secret's name is stored, so that a trial message can be sent without loading the specs.
        self.context.subscribe(
            Subscriber(entry.name, partial(self._add_message, entry), {"secret": entry.secret})
            for entry in self._entries
        )

    def _add_message(self, entry: Notification, update: Update) -> None:
        if message := compose(update, entry, self.context.call):
            summary, text = message
            title = f"{self.context.name}/{entry.name}: {summary}"
            self.context.outbox.add(entry.name, entry.secret, title, text, self.context.now())
            self._retry_at = 0.0

    def on_start(self) -> None:
        for entry in self._entries:
            variable = variable_of(entry.secret)
            if not os.environ.get(variable):
                self.context.notice(
                    f"{variable} is not set, so the messages of {entry.name} will wait until it is"
                )

    def on_round_end(self) -> None:
        if self._sending and self._sending.done():
            self._sending.result()
            self._sending = None
        if self._sending is None and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._sending = asyncio.create_task(self._send())

    async def on_end(self, is_offline: bool) -> None:
        if is_offline:
            return
        if self._sending:
            await self._sending
        await self._send()

    async def _send(self) -> None:
        """Sends the waiting messages in order, but no more to a receiver that has just failed."""
        self.context.commit()
        down: dict[str, set[int]] = {}
        unsent = 0
        for message in self.context.outbox.waiting():
            progress = (message.reached, message.parts_sent, down.get(message.secret, ()))
            delivery = await in_thread(
                partial(deliver, message.secret, message.title, message.text, *progress)
            )
            down[message.secret] = delivery.down
            if delivery.was_tried or delivery.is_complete:
                self._note(message, delivery)
                self.context.commit()
            if delivery.refusals or not delivery.is_complete:
                unsent += 1
        self.failures = unsent

    def _note(self, message: Message, delivery: Delivery) -> None:
        problem = "; ".join(delivery.problems)
        refusal = "; ".join(dict.fromkeys(delivery.refusals))
        sent = time.time() if delivery.is_complete else None
        error = problem or refusal or None
        self.context.outbox.note(message.id, delivery.reached, delivery.parts_sent, error, sent)
        if problem:
            self.context.notice(f"the message of {message.entry} was not sent, and waits: {problem}")
        if refusal:
            self.context.notice(
                f"the message of {message.entry} is given up: {refusal}; `ifish notify` shows it"
            )
