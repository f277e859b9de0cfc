"""Where a fish is kept: in a file, or in PostgreSQL."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.cache import cache_folder
from ...core.errors import StoreError
from ...core.values import digest
from .database import Database
from .sqlite import Sqlite, is_protected
from .urls import Url

if TYPE_CHECKING:
    from ...plugins.postgres.database import Postgres

Place = Path | Url
PlaceName = str | os.PathLike[str] | Url
# Also what only looks like a connection string, lest a password become a file's name.
_NO_PATH = re.compile(r"\s*(?:[\w+:.-]+://|postgres\w*:|(?:\w+=\S*\s+)*password=)", re.I)


def place_of(named: PlaceName) -> Place:
    if isinstance(named, Url):
        return named
    return Url(os.fspath(named)) if _NO_PATH.match(os.fspath(named)) else Path(named)


def in_full(place: Place) -> str:
    """For another process to open, and never for the user to see."""
    return place.with_password if isinstance(place, Url) else str(place)


def connect(url: Url, create: bool = True) -> Postgres:
    if not importlib.util.find_spec("psycopg"):
        raise StoreError("a fish in PostgreSQL needs an extra; run `pip install '.[postgres]'` in the clone")
    from ...plugins.postgres.database import Postgres

    return Postgres(url, create)


def open_database(place: Place) -> Database:
    """Creates the fish if it is not there."""
    return connect(place) if isinstance(place, Url) else Sqlite(place)


def exists(place: Place) -> bool:
    if isinstance(place, Path):
        return place.exists()
    with contextlib.closing(connect(place, create=False)) as db:
        return db.format() > 0


def index_of(place: Place) -> tuple[Path, int]:
    """The file of the search index, and its permissions. It is beside the fish wherever that can be written."""
    if isinstance(place, Path) and not is_protected(place):
        return Path(f"{place.resolve()}-search"), place.stat().st_mode & 0o666
    return cache_folder() / f"{digest(str(place)).hex()}-search", 0o600


def remove(place: Place) -> None:
    """Takes back a fish that has just been created."""
    if isinstance(place, Path):
        place.unlink(missing_ok=True)
    else:
        with contextlib.closing(connect(place, create=False)) as db:
            db.drop()


def home_of(place: Place, db: Database) -> Path:
    """The folder that the names of spec files start from. A copy, or a fish in PostgreSQL, has it on record."""
    if (recorded := db.meta("home")) and os.path.isdir(recorded):
        return Path(recorded)
    return place.absolute().parent if isinstance(place, Path) else Path.cwd()
