"""Says where a fish is kept: in a file, or in a database that a plug-in provides."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Protocol

from ...core.cache import cache_folder
from ...core.errors import UsageError
from ...core.plugins import missing, provided, switched_off
from ...core.values import Json, digest
from .database import Database
from .sqlite import Sqlite, is_protected
from .urls import is_connection_string, scheme_of


class Lock(Protocol):
    """Gives the right to run or change a fish. It must end when its holder dies, in whatever way."""

    def acquire(self, purpose: str) -> bool:
        """Takes the lock if it is free, and tells whether it was. It does not wait."""

    def holder(self) -> dict[str, Json]:
        """Returns the holder's `purpose`, `pid`, `host` and `since`, or an empty mapping if they are unknown."""

    def database(self) -> Database:
        """Returns the connection through which the holder writes."""

    def release(self) -> None:
        """Closes that connection, and frees the lock. It is also called where the lock was not acquired."""


class DatabaseUrl(ABC):
    """Names a fish in a database. `name` is its URL without the password, and `stem` is the fish's name."""

    def __init__(self, with_password: str, name: str, stem: str) -> None:
        self.with_password = with_password
        self.name = name
        self.stem = stem

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Url {self}>"

    @abstractmethod
    def open(self) -> Database:
        """Connects to the fish, and creates or migrates it if need be."""

    @abstractmethod
    def exists(self) -> bool:
        """Tells whether there is a fish here, without creating one."""

    @abstractmethod
    def remove(self) -> None:
        """Deletes the fish, and nothing else in its database."""

    @abstractmethod
    def lock(self) -> Lock:
        """Returns a lock on the fish that has not been acquired yet."""

    @abstractmethod
    def holder(self, reader: Database) -> dict[str, Json]:
        """Returns what `Lock.holder` would, through a connection from `open`. It is empty if the fish is free."""


Place = Path | DatabaseUrl
PlaceName = str | os.PathLike[str] | DatabaseUrl


def place_of(named: PlaceName) -> Place:
    if isinstance(named, DatabaseUrl):
        return named
    text = os.fspath(named)
    return _url_of(text.strip()) if is_connection_string(text) else Path(named)


def _url_of(text: str) -> DatabaseUrl:
    """Has a plug-in read the URL. No error quotes the text, which may hold a password."""
    kinds = provided("databases")
    scheme = scheme_of(text)
    if scheme and scheme in kinds:
        url: DatabaseUrl = kinds[scheme](text)
        return url
    if switched_off() or not kinds:
        raise UsageError(missing("a database for the fish's URL"))
    schemes = " or ".join(f"{name}://" for name in kinds)
    raise UsageError(f"a fish is a file, or a URL that begins with {schemes}")


def in_full(place: Place) -> str:
    """Returns the place with its password, for another process to open and never for the user to see."""
    return str(place) if isinstance(place, Path) else place.with_password


def open_database(place: Place) -> Database:
    """Connects to the fish, and creates it if it is not there."""
    return Sqlite(place) if isinstance(place, Path) else place.open()


def exists(place: Place) -> bool:
    return place.exists()


def index_of(place: Place) -> tuple[Path, int]:
    """Returns the search index's file and permissions. It is beside the fish wherever that can be written."""
    if isinstance(place, Path) and not is_protected(place):
        return Path(f"{place.resolve()}-search"), place.stat().st_mode & 0o666
    return cache_folder() / f"{digest(str(place)).hex()}-search", 0o600


def remove(place: Place) -> None:
    """Takes back a fish that has just been created."""
    if isinstance(place, Path):
        place.unlink(missing_ok=True)
    else:
        place.remove()


def home_of(place: Place, db: Database) -> Path:
    """Returns the folder that the names of spec files start from. A copy, or a fish at a URL, has it on record."""
    if (recorded := db.meta("home")) and os.path.isdir(recorded):
        return Path(recorded)
    return place.absolute().parent if isinstance(place, Path) else Path.cwd()
