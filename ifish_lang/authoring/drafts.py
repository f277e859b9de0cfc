"""Handles a YAML spec that is being edited, and may be in no file yet."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ..core.errors import UsageError
from ..core.files import write_file
from ..core.values import Json, plain
from ..lang.compile.program import Program
from ..lang.spec.library import MAX_SPEC_BYTES
from ..lang.spec.model import YAML, Source
from ..runtime.loader import Loader
from ..store.db.database import Database
from ..store.tables.catalog import Catalog
from .trial import attempt, diagnosis

_NEW_NAME = re.compile(r"(?:\./)?(\w[\w .-]{0,99}\.ya?ml)", re.I)
_BODY_SHOWN = 4000
_VALUES_SHOWN = 100


class Drafts:
    """Holds what the drafts of one fish share."""

    def __init__(self, db: Database, home: Path, tell: Callable[[Json], None]) -> None:
        self.db = db
        self.loader = Loader(home)
        self.tell = tell

    def open(self, name: str, text: str | None) -> Draft:
        library = self.loader.library
        loaded = {
            s.name: s.source for s in Catalog(self.db).specs() if s.language == YAML and s.name[0] in "./"
        }
        if name not in loaded:
            match = _NEW_NAME.fullmatch(name.strip())
            if not match or (library.home / match[1]).is_symlink():
                raise UsageError(
                    f"'{name}' will not do for a YAML spec; give a file's name such as shop.yaml"
                )
            name = library.name_of(library.home / match[1])
        if text is None:
            text = library.read(name).text if library.path(name).exists() else loaded.get(name, "")
        if len(text) > MAX_SPEC_BYTES:
            raise UsageError(f"{name} is larger than {MAX_SPEC_BYTES // 2**20} MB")
        text = plain(text).removeprefix("\ufeff").replace("\r\n", "\n")
        return Draft(self, Source(name, YAML, text, library.path(name).name))


class Draft:
    def __init__(self, drafts: Drafts, source: Source) -> None:
        self._db = drafts.db
        self._loader = drafts.loader
        self._send_change = drafts.tell
        self._source = source
        self.name = source.name
        self.text = source.text

    def program(self) -> Program:
        return self._loader.build(
            Catalog(self._db).specs(), Catalog(self._db)["vars"], [self._source]
        ).program

    def check(self) -> dict[str, Json]:
        """Returns the draft's rules with their input types, and its warnings. It raises SpecError for a mistake."""
        program = self.program()
        return {
            "rules": {
                rule: about["inputs"]
                for rule, about in program.about.items()
                if about["spec"] == self.name and rule in program.definitions
            },
            "warnings": [vars(warning) for warning in program.warnings if warning.file == self._source.file],
        }

    def attempt(self, rule: str, value: Json = None) -> dict[str, Json]:
        """Tries a rule as `ifish try` does, with the fish's vars, allowed hosts and pinned secrets.

        It changes nothing.
        """
        program = self.program()
        catalog = Catalog(self._db)
        outcome = attempt(
            self._loader, program, catalog["vars"], rule, value, None, catalog["pins"], catalog["allowed"]
        )
        return {
            "exchanges": [
                {
                    "method": request.method,
                    "url": request.url,
                    "status": response.status,
                    "type": response.media_type,
                    "body": "" if response.dropped else response.text[:_BODY_SHOWN],
                }
                for request, response in outcome.exchanges
            ],
            "found": {
                kind: {"count": len(values), "values": values[:_VALUES_SHOWN]}
                for kind, values in outcome.found.items()
            },
            "remarks": diagnosis(outcome, program.vars) + outcome.remarks,
            "error": outcome.error,
        }

    def save(self, replaces: str | None = None) -> None:
        """Loads it, and then writes its file. An existing file must have the text that it `replaces`."""
        self.save_outdating(replaces, {})

    def save_outdating(self, replaces: str | None, outdated: Mapping[str, float]) -> None:
        """Saves the draft, and has some services ask again for what they got before a time."""
        file = self._source.file
        path = self._loader.library.path(self.name)
        if path.exists() and self._loader.library.read(self.name).text not in (replaces, self.text):
            raise UsageError(
                f"{file} exists; choose another name"
                if replaces is None
                else f"{file} has changed since you opened it; copy your text, and open it again"
            )
        self._send_change(
            {"do": "draft", "name": self.name, "text": self.text, "file": file, "outdated": outdated}
        )
        try:
            write_file(path, self.text)
        except OSError as error:
            raise UsageError(f"{file} is loaded, but could not be saved: {error.strerror}") from None
