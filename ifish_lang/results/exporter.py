"""Gives `Fish` the methods that write its rows, its pages or all of it to files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ..core.columns import Table, as_record
from ..core.errors import UsageError
from ..core.values import Json, batches, decode, decode_all
from ..store.queries.findings import Findings
from .formats import export_format
from .reader import Reader
from .rows import Rows
from .shapes import FolderReport
from .views import names_in


class Exporter(Reader):
    def export(
        self,
        format: str,
        stream: BinaryIO,
        type: str | Sequence[str] | None = None,
        *,
        verbatim: bool = False,
    ) -> list[str]:
        """Writes the fish, or some of its types, in any format of `ifish export`. Returns what was cut.

        With `verbatim`, a CSV file keeps text that a spreadsheet would take for a formula.
        """
        chosen = export_format(format)
        names = list(dict.fromkeys(names_in(type) or names_in(chosen.default_type)))
        findings = self._knowing(*names)
        if chosen.takes == "tables":
            return chosen.write(self._tables(findings, names), stream)
        if chosen.takes == "fish":
            if names:
                raise UsageError(f"--type chooses a table, but {format} holds the whole fish")
            with self._db.snapshot():
                return chosen.write(self, stream)
        names = names or self._public_types()
        if chosen.takes == "rows" and len(names) != 1:
            raise UsageError(f"a .{format} file holds one table; name its type with --type")

        def read() -> Iterator[dict[str, Json]]:
            for name in names:
                yield from map(as_record, findings.values(name, with_repeats=chosen.takes == "rows"))

        header = [field for name in names[:1] for field in findings.types.key(name)]
        with self._db.snapshot():
            return Rows(", ".join(names), read, header).export(format, stream, verbatim=verbatim)

    def export_folder(self, folder: str | Path, type: str = "markdown") -> FolderReport:
        """Writes the `text` of each row to a file that is named after its `url`.

        A later export to the folder brings it up to date, and leaves every file alone that it did not write.
        """
        from .page_files import write_pages

        findings = self._knowing(type)
        with self._db.snapshot():
            return write_pages(Path(folder), type, lambda: map(decode, findings.texts(type)), self._place)

    def _public_types(self) -> list[str]:
        """Returns the types that have rows and are not internal."""
        types = self.types()
        return [name for name in self.counts() if not types[name]["internal"]]

    def _tables(self, findings: Findings, names: list[str]) -> list[Table]:
        names = names or self._public_types()
        with self._db.snapshot():
            return [Table.of_values(name, _values_of(findings, name)) for name in names]


def _values_of(findings: Findings, type_name: str) -> Iterator[Json]:
    return chain.from_iterable(map(decode_all, batches(findings.texts(type_name))))
