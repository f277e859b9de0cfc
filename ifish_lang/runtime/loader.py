"""Builds the program of a fish from its stored specs, with or without a change to them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UsageError
from ..core.values import Json, canonical
from ..lang.compile.gathering import gather
from ..lang.compile.program import Program
from ..lang.spec.library import BUNDLED, Library, is_unavailable, require_available
from ..lang.spec.model import AGENT, LIVE, Source, Spec
from ..store.tables.catalog import StoredSpec


@dataclass(frozen=True)
class Build:
    """Holds a compiled program, with all that the fish must store to build it again."""

    program: Program
    specs: list[StoredSpec]
    overrides: dict[str, Json]  # These are the vars that the user has set.
    disabled: list[str]  # These rules were unloaded singly.
    dormant: list[str]  # These rules cannot run, since only an earlier process had their functions.


class Loader:
    """Keeps what it has parsed for as long as the process lasts, so Hy runs once and Python's rules remain."""

    def __init__(self, home: Path) -> None:
        self.library = Library(home)
        self._parsed: dict[Source, Spec] = {}
        self._last: Build | None = None

    def _source(self, stored: StoredSpec) -> Source:
        if stored.name.startswith(BUNDLED):
            return self.library.read(stored.name)  # A bundled spec comes from the installed release.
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
        """Builds the stored specs with those to add, and without those to drop and the disabled rules."""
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
        added = (item.source if isinstance(item, Spec) else item for item in add)
        fresh = {source.name: source for source in added}
        kept = {spec.name: self._source(spec) for spec in stored if not is_unavailable(spec.name)}
        staying = [spec.name for spec in stored if spec.top and spec.name not in drop]
        require_available(staying)
        tops = {name: kept[name] for name in staying} | fresh
        specs, problems = gather(list(tops.values()), self.library, kept, fresh, parsed)
        fresh_specs = [spec for spec in specs if spec.source.name in fresh]
        if renamed := self._renamed(specs, fresh, tops):
            return self.build(stored, overrides, fresh_specs, {*drop, *renamed}, disabled)
        # Loading a spec again brings back all of its rules.
        disabled = set(disabled).difference(*map(_rules_of, fresh_specs))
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

    def _renamed(self, specs: Sequence[Spec], fresh: Collection[str], tops: Collection[str]) -> set[str]:
        """Returns the names of the spec files that are gone, and whose rules a fresh spec has."""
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
        """Compiles the specs that the user has named, apart from any fish."""
        sources = [self.library.read(self.library.find(reference, Path.cwd())) for reference in references]
        return self.build([], overrides, sources).program

    def stored_name(self, reference: str, names: Collection[str], folder: Path) -> str | None:
        """Returns the name of the stored spec that a user means by a path, a file's stem or a bundled name."""
        as_path = self.library.name_of(folder / reference)
        for candidate in (
            reference,
            as_path,
            BUNDLED + reference,
            f"installed:{reference}",
            f"{AGENT}:{reference}",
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
