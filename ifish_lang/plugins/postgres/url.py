"""Defines the place of a fish in PostgreSQL, and the lock on it."""

from __future__ import annotations

import contextlib
import importlib.util
from typing import TYPE_CHECKING, cast

from ...core.errors import StoreError
from ...core.values import Json
from ...store.db.database import Database
from ...store.db.places import DatabaseUrl
from .options import Settings

if TYPE_CHECKING:
    from .database import Postgres


class PostgresUrl(DatabaseUrl):
    def __init__(self, text: str) -> None:
        self._settings = Settings(text)
        super().__init__(text, name=self._settings.name, stem=self._settings.stem)

    def _connect(self, create: bool) -> Postgres:
        if not importlib.util.find_spec("psycopg"):
            raise StoreError(
                "a fish in PostgreSQL needs an extra; run `pip install '.[postgres]'` in the clone"
            )
        from .database import Postgres

        return Postgres(self._settings, create)

    def open(self) -> Database:
        return self._connect(create=True)

    def exists(self) -> bool:
        with contextlib.closing(self._connect(create=False)) as db:
            return db.format() > 0

    def remove(self) -> None:
        with contextlib.closing(self._connect(create=False)) as db:
            db.drop()

    def lock(self) -> SessionLock:
        return SessionLock(self._connect(create=True))

    def holder(self, reader: Database) -> dict[str, Json]:
        return cast("Postgres", reader).holder()


class SessionLock:
    """Takes an advisory lock on the very connection that writes, so an owner that has lost it can write no more."""

    def __init__(self, db: Postgres) -> None:
        self._db = db

    def acquire(self, purpose: str) -> bool:
        return self._db.acquire(purpose)

    def holder(self) -> dict[str, Json]:
        return self._db.holder()

    def database(self) -> Database:
        return self._db

    def release(self) -> None:
        self._db.close()
