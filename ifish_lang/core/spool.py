"""Keeps a long list in a temporary file, so that it takes no memory."""

from __future__ import annotations

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from .values import batches

T = TypeVar("T")


class Spool(Generic[T]):
    """Writes all its items to a file at once, and can then be read any number of times."""

    def __init__(self, items: Iterable[T]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._count = 0
        self._sizes: list[int] = []
        for batch in batches(items):
            self._count += len(batch)
            self._sizes.append(self._file.write(pickle.dumps(batch)))
        self._file.flush()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        offset = 0
        for size in self._sizes:
            yield from pickle.loads(os.pread(self._file.fileno(), size, offset))
            offset += size
