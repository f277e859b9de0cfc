"""Lists the files that a fish is made of, which an export must not replace."""

from __future__ import annotations

from pathlib import Path

from ..db.database import Database
from ..db.places import Place, home_of
from ..db.sqlite import is_fish


def role_of(file: Path, db: Database, place: Place) -> str | None:
    """Says in words what the file is to this fish. It gives None for a file that may be replaced."""
    if not file.is_file():
        return None
    home = home_of(place, db)
    roles = {home / name: "a seed file of this fish" for (name,) in db.all("SELECT name FROM seed_list")}
    roles |= {home / name: "a spec of this fish" for (name,) in db.all("SELECT name FROM spec")}
    if isinstance(place, Path):
        for ending in ("wal", "shm", "lock", "search"):
            roles[Path(f"{place.resolve()}-{ending}")] = "a part of the fish itself"
        roles[place] = "the fish itself"
    for path, role in roles.items():
        if path.is_file() and path.samefile(file):
            return role
    return "another fish" if is_fish(file) else None
