"""Declares a connection to a fish, wherever it is kept. Its SQL is SQLite's, which other databases translate."""

from __future__ import annotations

import contextlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...core.errors import StoreError
from ...core.values import Json, encode
from . import schema

Row = tuple[Any, ...]
LOCK_PATIENCE = 60.0


def marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


class Database(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.open_since: float | None = None
        self._broken: StoreError | None = None

    @staticmethod
    def _known(place: object, version: int) -> int:
        if version > len(schema.MIGRATIONS):
            raise StoreError(
                f"{place} has format {version}, newer than this ifish knows ({len(schema.MIGRATIONS)}); "
                "it was left untouched. Upgrade ifish to open it"
            )
        return version

    @staticmethod
    def _in_older_hands(place: object) -> StoreError:
        return StoreError(
            f"{place} is being run by an older ifish, and was left untouched; end that run first"
        )

    def _migrate_from(self, version: int, translate: Callable[[str], str] = str) -> None:
        for sql, convert in schema.MIGRATIONS[version:]:
            for statement in translate(sql).split(";"):
                self.write(statement)
            if convert:
                convert(self)

    @property
    @abstractmethod
    def writes(self) -> int:
        """Returns the number of rows changed through this connection so far."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def all(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]: ...

    @abstractmethod
    def stream(self, sql: str, parameters: Sequence[object] = (), at_once: int = 256) -> Iterator[Row]: ...

    @abstractmethod
    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Runs inside the open transaction, starting one if need be. Gives the number of rows changed."""

    @abstractmethod
    def write_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """Runs the statement for each row. If two address the same row of the table, either may win."""

    @abstractmethod
    def insert(self, into: str, rows: Sequence[Sequence[object]], otherwise: str = "") -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def snapshot(self) -> contextlib.AbstractContextManager[None]:
        """Returns a context in which all reads see one state, though the loop goes on writing."""

    @abstractmethod
    def used_bytes(self) -> int: ...

    @abstractmethod
    def vacuum(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def one(self, sql: str, parameters: Sequence[object] = ()) -> Row | None:
        rows = self.all(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        rows = self.all(sql, parameters)
        return rows[0][0] if rows else None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.begin()
        try:
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Surrounds the writing of rows that have left memory. If that fails, nothing can be committed."""
        try:
            yield
        except BaseException as error:
            self._broken = self._broken or StoreError(
                f"{self.name} could not be written ({type(error).__name__}). What was committed is safe"
            )
            raise

    def meta(self, name: str, default: Json = None) -> Json:
        text = self.value("SELECT value FROM meta WHERE name = ?", (name,))
        return default if text is None else json.loads(text)

    def set_meta(self, name: str, value: Json) -> None:
        self.write(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            (name, encode(value)),
        )

    def next_id(self, table: str) -> int:
        """Returns an id above every one ever given in the table, even where gc has deleted the last rows."""
        return int(max(self.value(f"SELECT max(id) FROM {table}") or 0, self.meta(f"last {table}", 0))) + 1
