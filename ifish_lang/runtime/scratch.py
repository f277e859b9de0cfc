"""Gives an empty fish that lasts for one trial."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..engine.record.events import Events
from ..store.db.sqlite import Sqlite
from .loader import Loader
from .runtime import Runtime


@contextlib.contextmanager
def scratch_runtime(loader: Loader, events: Events | None = None) -> Iterator[Runtime]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trial.fish")
        path.write_bytes(_empty_fish())
        with contextlib.closing(Sqlite(path)) as db:
            runtime = Runtime(db, loader, events or Events())
            with runtime.at_work():
                yield runtime


@cache
def _empty_fish() -> bytes:
    """Returns the bytes of an empty fish. Copying them is quicker than making a fish for each example."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "empty.fish")
        Sqlite(path).close()
        return path.read_bytes()
