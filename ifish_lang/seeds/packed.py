"""Keeps a long list of rows in a tenth of the memory."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator

from ..core.values import Json, batches


class Packed:
    def __init__(self, rows: Iterable[Json]) -> None:
        sized = [(len(batch), pickle.dumps(batch)) for batch in batches(rows, 5000)]
        self._count, self._batches = sum(size for size, _ in sized), [batch for _, batch in sized]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Json]:
        return (row for batch in self._batches for row in pickle.loads(batch))
