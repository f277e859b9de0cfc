"""Decides who owns a fish, and so may run or change it."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import socket
import time
from pathlib import Path

from ...core.errors import StoreError
from ...core.values import Json, encode
from .database import Database
from .places import DatabaseUrl, Lock, Place
from .sqlite import Sqlite, is_protected, mode_of


def lock_on(place: Place) -> Lock:
    return place.lock() if isinstance(place, DatabaseUrl) else FileLock(place)


def holder_of(place: Place, reader: Database) -> dict[str, Json]:
    """Returns who owns the fish now, and for what purpose. It is empty if nobody does."""
    if isinstance(place, DatabaseUrl):
        return place.holder(reader)
    lock = FileLock(place)
    if is_protected(place):  # No lock can be made, but another user may hold one.
        return lock.holder()
    if lock.acquire("look"):
        lock.release()
        return {}
    return lock.holder()


class FileLock:
    """Locks a file beside the fish. The system lifts the lock when its holder dies, in whatever way."""

    def __init__(self, fish: Path) -> None:
        self._path = Path(f"{fish.resolve()}-lock")
        self._fish = fish
        self._db: Database | None = None
        self._descriptor: int | None = None

    def database(self) -> Database:
        """Returns the holder's connection, which `release` closes."""
        self._db = Sqlite(self._fish)
        return self._db

    def acquire(self, purpose: str) -> bool:
        if is_protected(self._fish):
            raise StoreError(
                f"{self._fish} cannot be written: check the permissions of the file and its folder"
            )
        while self._descriptor is None:
            try:
                descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, mode_of(self._fish))
            except OSError as error:
                raise StoreError(f"cannot create {self._path}: {error.strerror}") from None
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
                return False
            if os.fstat(descriptor).st_nlink:
                self._descriptor = descriptor
            else:
                os.close(descriptor)  # Its last holder deleted it while it was being opened.
        holder = {"pid": os.getpid(), "host": socket.gethostname(), "since": time.time(), "purpose": purpose}
        with contextlib.suppress(OSError):  # On a full disk, the store has the better message.
            os.ftruncate(self._descriptor, 0)
            os.pwrite(self._descriptor, encode(holder).encode(), 0)
        return True

    def holder(self) -> dict[str, Json]:
        """Returns what the last process to acquire the lock said of itself."""
        try:
            return dict(json.loads(self._path.read_text()))
        except (OSError, ValueError):
            return {}

    def release(self) -> None:
        if self._db:
            self._db.close()
        if self._descriptor is not None:
            self._path.unlink(missing_ok=True)
            os.close(self._descriptor)
            self._descriptor = None
