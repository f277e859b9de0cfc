"""Gives a place to a fish that is not to be kept."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import weakref
from pathlib import Path

from .sqlite import Sqlite

MEMORY = ":memory:"


class TemporaryPlace:
    """Keeps a fish in a private folder, since in SQLite's own memory nobody could read while the owner writes."""

    def __init__(self) -> None:
        folder = tempfile.mkdtemp(prefix="ifish-")
        self.remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder, "memory.fish")
        with contextlib.closing(Sqlite(self.path)) as db, db.transaction():
            db.set_meta("home", str(Path.cwd()))
