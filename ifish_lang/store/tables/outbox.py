"""Messages that were sent, or wait to be."""

from __future__ import annotations

from typing import NamedTuple

from ...core.units import timestamp
from ...core.values import Json, decode, encode
from ..db.database import Database


class Message(NamedTuple):
    id: int
    entry: str
    secret: str
    title: str
    text: str
    reached: list[int]  # These are the places, in the secret, of the URLs that have it.
    parts_sent: dict[int, int]  # It counts by place, for the URLs that have only the message's start.


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, entry: str, secret: str, title: str, text: str, now: float) -> None:
        """Stores a message. Its title gets the message's number, by which a second copy can be known."""
        number = self._db.next_id("outbox")
        self._db.insert(
            "outbox", [(number, entry, secret, f"{title} (#{number})", text, now, None, 0, "[]", None)]
        )

    def waiting(self) -> list[Message]:
        sql = "SELECT id, entry, secret, title, message, reached FROM outbox WHERE sent IS NULL ORDER BY id"
        messages = []
        for *columns, stored in self._db.all(sql):
            progress = decode(stored)
            reached = [item for item in progress if isinstance(item, int)]
            parts_sent = dict(item for item in progress if isinstance(item, list))
            messages.append(Message._make((*columns, reached, parts_sent)))
        return messages

    def note(
        self,
        number: int,
        reached: list[int],
        parts_sent: dict[int, int],
        error: str | None,
        sent: float | None,
    ) -> None:
        """Notes an attempt.

        A message that is sent and has an error was refused: its receiver has only a note of that.
        """
        progress = [*reached, *map(list, parts_sent.items())]
        self._db.write(
            "UPDATE outbox SET sent = ?, attempts = attempts + 1, reached = ?, error = ? WHERE id = ?",
            (sent, encode(progress), error, number),
        )

    def listed(self) -> list[dict[str, Json]]:
        """Returns the messages, the latest first."""
        sql = "SELECT id, entry, created, sent, attempts, title, message, error FROM outbox ORDER BY id DESC"
        return [
            {
                "id": number,
                "entry": entry,
                "status": ("refused" if error else "sent") if sent else "waiting",
                "time": timestamp(created),
            }
            | {
                "sent": sent and timestamp(sent),
                "attempts": attempts,
                "title": title,
                "text": text,
                "error": error,
            }
            for number, entry, created, sent, attempts, title, text, error in self._db.all(sql)
        ]
