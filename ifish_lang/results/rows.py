"""Holds the rows that `sql` and `table` give."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, BinaryIO

from ..core.columns import TEXT, VALUE, Table
from ..core.errors import UsageError
from ..core.values import Json
from .formats import export_format, export_formats


class Rows(Sequence[dict[str, Json]]):
    """Holds rows as dicts. A loop over them streams, while `len` or an index reads them all into memory."""

    def __init__(
        self,
        name: str,
        read: Callable[[], Iterator[dict[str, Json]]],
        columns: Sequence[str] = (),
        is_own: Callable[[str], bool] | None = None,
    ) -> None:
        self.name = name
        self._read = read
        self._verbatim = False
        self._columns = columns  # A file without rows needs them. They may be known only after reading.
        self._is_own = is_own  # It tells the columns that come from the user's own list.

    def _through(self, step: Callable[[Iterator[dict[str, Json]]], Iterator[dict[str, Json]]]) -> Rows:
        return Rows(self.name, lambda: step(iter(self)), self._columns, self._is_own)

    def _table(self) -> Table:
        table = Table(self.name, iter(self))
        table.types = table.types or dict.fromkeys(self._columns or [VALUE], TEXT)
        return table

    @cached_property
    def _all(self) -> list[dict[str, Json]]:
        return list(self._read())

    def __iter__(self) -> Iterator[dict[str, Json]]:
        # A generator, since list() asks for the length after it has asked for this.
        yield from self._all if "_all" in vars(self) else self._read()

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, index: Any) -> Any:
        return self._all[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._all == list(other)

    def __repr__(self) -> str:
        return repr(self._all)

    def export(self, format: str, stream: BinaryIO, *, verbatim: bool = False) -> list[str]:
        """Writes the rows in a format such as `xlsx` or `csv`, and returns warnings about what was cut.

        With `verbatim`, a CSV file keeps text that a spreadsheet would take for a formula.
        """
        chosen = export_format(format)
        if chosen.takes == "fish":
            names = ", ".join(export_formats("tables", "rows", "records"))
            raise UsageError(f"there is no export '{format}' of rows; use {names}")
        if chosen.takes == "tables":
            return chosen.write([self._table()], stream)
        rows = copy(self)
        rows._verbatim = verbatim
        return chosen.write(rows, stream)
