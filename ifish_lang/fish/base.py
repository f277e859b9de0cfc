"""Opens and closes a fish, and builds the messages that its other parts send to the owner."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..core.errors import InvalidValue, UsageError
from ..core.values import Json, plain
from ..engine.record.events import Events, Listener
from ..results.exporter import Exporter
from ..store.db.places import PlaceName, open_database, place_of
from ..store.db.temporary import MEMORY, TemporaryPlace
from ..store.queries.inputs import role_of
from ..store.queries.seed_links import count_seeds
from ..store.tables.catalog import Catalog

if TYPE_CHECKING:
    from ..runtime.access import OwnerConnection
    from ..runtime.background import BackgroundRun
    from ..runtime.gets import StoredAnswers
    from ..seeds.frames import GivenSeeds

SpecName = str | os.PathLike[str]


class FishBase(Exporter):
    def __init__(self, path: PlaceName) -> None:
        self._temporary = TemporaryPlace() if str(path) == MEMORY else None
        self.path = self._temporary.path if self._temporary else place_of(path)
        self._location = self.path.absolute() if isinstance(self.path, Path) else self.path
        self.name = self.path.stem
        super().__init__(open_database(self.path), self._location)
        self._events = Events()
        self._background: BackgroundRun | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Fish {self.path}>"

    def close(self) -> None:
        if self._background:
            self._background.end()
        if "_access" in vars(self):
            self._access.asker.close()
        if "_stored_answers" in vars(self):
            self._stored_answers.close()
        self._browser.close()
        self._db.close()
        if self._temporary:
            self._temporary.remove()

    @cached_property
    def _access(self) -> OwnerConnection:
        from ..runtime.access import (
            OwnerConnection,  # The language is slow to import, and readers never need it.
        )

        return OwnerConnection(self._location, self._db, self._events)

    @cached_property
    def _stored_answers(self) -> StoredAnswers:
        from ..runtime.gets import StoredAnswers

        return StoredAnswers(self._location)

    def _role_of(self, file: Path) -> str | None:
        """Returns what a file is to the fish, if an export must not replace it."""
        return role_of(file, self._db, self.path)

    def _stored_entries(self, key: str) -> dict[str, Json]:
        return dict(Catalog(self._db)[key])

    def _allowed_hosts(self) -> list[str]:
        return list(Catalog(self._db)["allowed"])

    def _count_seeds(self, type: str) -> int:
        return count_seeds(self._db, type)

    def on(self, event: str, listener: Listener) -> None:
        """Calls the listener on each `fact`, `retired`, `failure`, `notice` or `progress` in this process."""
        self._events.on(event, listener)

    def _take_over(self) -> None:
        """Ends a run that this process started before, as when a notebook's cell runs again."""
        from ..runtime.background import background_run_at

        if earlier := background_run_at(self._location):
            earlier.end()
            self._events.send(
                "notice", f"{self.name} was still running in this process, and has been stopped"
            )

    def _change(
        self,
        specs: Iterable[SpecName] = (),
        seeds: GivenSeeds = (),
        variables: Mapping[str, Json] | None = None,
        allow_hosts: Sequence[str] = (),
    ) -> Json:
        """Returns the message that asks the owner for a change."""
        from ..seeds.frames import seeds_and_lists
        from ..seeds.grids import Wanted

        def wanted_as(kind: str) -> Wanted:
            program = self._access.program_after(change)
            return Wanted(kind, program.types.types.key(kind), program.fields_read(kind))

        names = [os.fspath(spec) for spec in specs]
        change: Json = {
            "do": "change",
            "specs": names,
            "folder": os.getcwd(),
            "allow_hosts": list(allow_hosts),
        }
        try:
            change["vars"] = plain(variables or {})
            change["seeds"], change["lists"] = seeds_and_lists(seeds, wanted_as)
        except InvalidValue as error:
            raise UsageError(str(error)) from None
        return change

    def _send_change(self, message: Json) -> None:
        self._warn(self._access.send(message))

    def _warn(self, warnings: Sequence[str] | None) -> None:
        for warning in warnings or ():
            self._events.send("notice", warning)

    def _read_lists(
        self, change: Json, files: Sequence[tuple[str, SpecName]], encoding: str | None, **choices: Json
    ) -> list[Json]:
        """Reads the seed files, as the specs that the fish is about to have want them. `choices` go to `Wanted`."""
        if not files:
            return []
        from ..seeds.files import RowsWithProblems, read_seeds
        from ..seeds.grids import Wanted

        program = self._access.program_after(change)
        lists = []
        for kind, reference in files:
            wanted = Wanted(kind, program.types.types.key(kind), program.fields_read(kind), **choices)
            name, listed = read_seeds(wanted, os.fspath(reference), encoding)
            self._warn([listed.doubt] if listed.doubt else [])
            rows = RowsWithProblems(listed)
            lists.append((kind, self._access.loader.library.name_of(Path(name)), listed.columns, rows))
        return lists
