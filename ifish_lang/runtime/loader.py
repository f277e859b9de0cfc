"""Builds the program of a fish from its stored specs, with or without a change to them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UsageError
from ..core.values import Json, canonical
from ..lang.compile.program import Program, gather
from ..lang.spec.library import BUNDLED, Library, is_unavailable
from ..lang.spec.model import LIVE, Source, Spec
from ..store.tables.catalog import StoredSpec


@dataclass(frozen=True)
class Build:
    program: Program
    specs: list[StoredSpec]
    overrides: dict[str, Json]
    disabled: list[str]  # rules that were unloaded singly
    dormant: list[str]  # rules made of objects that only an earlier process had


class Loader:
    """Outlives any one ownership, so that a Hy spec runs once in a process and live rules stay alive."""

    def __init__(self, home: Path) -> None:
        self.library = Library(home)
        self._parsed: dict[Source, Spec] = {}
        self._last: Build | None = None

    def _source(self, stored: StoredSpec) -> Source:
        if stored.name.startswith(BUNDLED):
            return self.library.read(stored.name)  # they belong to the installed release
        return Source(
            stored.name, stored.language, stored.source, self.library.shown(stored.name), stored.origin
        )

    def build(
        self,
        stored: Sequence[StoredSpec],
        overrides: Mapping[str, Json],
        add: Sequence[Source | Spec] = (),
        drop: Collection[str] = (),
        disabled: Collection[str] = (),
    ) -> Build:
        last = self._last
        if (
            last
            and not (add or drop)
            and last.specs == stored
            and last.disabled == sorted(disabled)
            and canonical(last.overrides) == canonical(overrides)
        ):
            return last
        parsed = self._parsed | {item.source: item for item in add if isinstance(item, Spec)}
        fresh = {source.name: source for source in (i.source if isinstance(i, Spec) else i for i in add)}
        kept = {spec.name: self._source(spec) for spec in stored if not is_unavailable(spec.name)}
        staying = [spec.name for spec in stored if spec.top and spec.name not in drop]
        # Reading a spec whose plug-in is missing raises the error that says so.
        tops = {name: kept.get(name) or self.library.read(name) for name in staying} | fresh
        specs, problems = gather(list(tops.values()), self.library, kept, fresh, parsed)
        if moved := self._moved(specs, fresh, tops):
            return self.build(
                stored,
                overrides,
                [spec for spec in specs if spec.source.name in fresh],
                {*drop, *moved},
                disabled,
            )
        # Loading a spec again brings back all of its rules.
        disabled = set(disabled).difference(*(_rules_of(spec) for spec in specs if spec.source.name in fresh))
        program = Program(specs, overrides, problems, disabled)
        dormant = {
            spec.source
            for spec in specs
            if spec.source.language == LIVE and not (spec.data or spec.extensions)
        }
        self._parsed = {spec.source: spec for spec in specs}
        to_store = [
            StoredSpec(source.name, source.language, source.text, source.name in tops, source.origin)
            for source in (spec.source for spec in specs)
        ]
        names = sorted(source.name.partition("/")[2] for source in dormant)
        self._last = Build(program, to_store, dict(overrides), sorted(disabled), names)
        return self._last

    def _moved(self, specs: Sequence[Spec], fresh: Collection[str], tops: Collection[str]) -> set[str]:
        """Files that are gone, and whose rules a fresh spec has: they were renamed."""
        arriving = {name for spec in specs if spec.source.name in fresh for name in _rules_of(spec)}
        files = (spec for spec in specs if spec.source.kind == "file" and spec.source.name in tops)
        return {
            spec.source.name
            for spec in files
            if spec.source.name not in fresh
            and arriving & _rules_of(spec)
            and not self.library.path(spec.source.name).exists()
        }

    def check(self, references: Sequence[str], overrides: Mapping[str, Json]) -> Program:
        sources = [self.library.read(self.library.find(reference, Path.cwd())) for reference in references]
        return self.build([], overrides, sources).program

    def stored_name(self, reference: str, names: Collection[str], folder: Path) -> str | None:
        """The stored spec that a user means by a path, a file's stem or a bundled name."""
        for candidate in (
            reference,
            self.library.name_of(folder / reference),
            BUNDLED + reference,
            f"installed:{reference}",
        ):
            if candidate in names:
                return candidate
        alike = [
            name
            for name in names
            if name.startswith((".", "/")) and reference in (Path(name).stem, Path(name).name)
        ]
        if len(alike) > 1:
            raise UsageError(f"'{reference}' could be {' or '.join(alike)}; give the path")
        return alike[0] if alike else None


def _rules_of(spec: Spec) -> set[str]:
    sections = (spec.data.get(section) for section in ("services", "rules"))
    return {name for section in sections if isinstance(section, dict) for name in section}
