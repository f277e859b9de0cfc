"""Carries the messages of other processes to the owner of a fish."""

from __future__ import annotations

import json
import time
import uuid

from ...core.values import Json, encode
from ..db.database import Database


class Inbox:
    """Messages to the owner. Whoever may write the file may send one."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def post(self, message: Json) -> str:
        """Stores a message and returns its ticket. Like `withdraw` and `answer`, it joins the caller's transaction."""
        ticket = uuid.uuid4().hex
        self._db.write("INSERT INTO inbox VALUES (?, ?, ?, NULL)", (ticket, time.time(), encode(message)))
        return ticket

    def reply_to(self, ticket: str) -> Json:
        text = self._db.value("SELECT reply FROM inbox WHERE id = ?", (ticket,))
        return None if text is None else json.loads(text)

    def replies(self) -> dict[str, Json]:
        rows = self._db.all("SELECT id, reply FROM inbox WHERE reply IS NOT NULL")
        return {ticket: json.loads(reply) for ticket, reply in rows}

    def has_unanswered(self) -> bool:
        return self._db.one("SELECT 1 FROM inbox WHERE reply IS NULL LIMIT 1") is not None

    def withdraw(self, ticket: str) -> None:
        self._db.write("DELETE FROM inbox WHERE id = ?", (ticket,))

    def unanswered(self) -> list[tuple[str, float, Json]]:
        rows = self._db.all("SELECT id, at, message FROM inbox WHERE reply IS NULL ORDER BY at")
        return [(ticket, at, json.loads(message)) for ticket, at, message in rows]

    def answer(self, ticket: str, reply: Json) -> None:
        self._db.write("UPDATE inbox SET reply = ? WHERE id = ?", (encode(reply), ticket))
