"""Implements `teach --export`, which saves a lesson, runs it in a fish, and writes its rows to a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from ..authoring.sources.fetcher import holding
from ..authoring.teaching.lesson import Lesson, check_spec_name
from ..authoring.teaching.renewal import has_seeds, rewrite, save_or_renew
from ..core.completeness import Completeness
from ..core.errors import Failure, FishError, UsageError
from ..core.files import replacing
from ..core.units import counted
from ..core.values import Json
from ..engine.record.events import Listener
from ..fish import Fish
from ..results.formats import endings_of, export_format, export_formats, format_of_file
from ..store.db.places import PlaceName, place_of

Tell = Callable[[str], None]


class SheetJob:
    """Checks the names of its files at once, before any server is asked. The spec and the fish go beside the sheet."""

    def __init__(self, sheet: str | os.PathLike[str], spec: str | None, fish: PlaceName | None) -> None:
        self._sheet = Path(sheet)
        formats = export_formats("rows", "records", "tables")
        chosen = format_of_file(self._sheet.name, formats)
        if chosen is None:
            endings = ", ".join(f".{endings_of(name)[0]}" for name in formats)
            raise UsageError(f"--export takes a file that ends in {endings}, and not {sheet}")
        self._format = chosen
        self.spec = Path(spec) if spec else self._sheet.with_suffix(".yaml")
        check_spec_name(self.spec)
        self.place = place_of(fish or self.spec.with_suffix(".fish"))
        self._has_own_fish = fish is None
        for file in (self._sheet, self.spec):
            if not file.parent.is_dir():
                raise UsageError(f"there is no folder {file.parent}")

    def run(
        self, lesson: Lesson, is_seeded: bool, tell: Tell, listeners: Mapping[str, Listener] | None = None
    ) -> Completeness:
        """Writes the sheet, and returns whether its rows are complete. If there are none, it raises Failure."""
        types = list(lesson.found)
        if len(types) > 1 and export_format(self._format).takes == "rows":
            raise UsageError(
                f"{self._sheet} holds one table, but there are the types {', '.join(types)}; "
                "make one record of them with --rows TYPE, or export to .xlsx"
            )
        draft = lesson._drafts[lesson.service]
        seeds = [(draft.keys["input"], draft.input)] if is_seeded else []
        # A seed in the spec is taken back when the spec is written anew for another value.
        lesson._seeds = [{kind: value} for kind, value in seeds]
        is_new = not self.spec.exists()
        tell(save_or_renew(lesson, self.spec))
        with Fish(self.place) as fish, holding(draft.secrets):
            for event, listener in {"notice": tell, **(listeners or {})}.items():
                fish.on(event, listener)
            self._gather(fish, lesson, [] if has_seeds(lesson, self.spec) else seeds)
            if is_new:
                self._part_rows(fish, lesson, tell)
            state = fish.completeness(types)
            rows = sum(finding.count for kind in types for finding in fish.show(kind))
            if not rows:
                cause = "" if state.complete else f" {state.sentence()}"
                raise Failure(f"the run found nothing, so {self._sheet} was not written.{cause}")
            for warning in self._write(fish, types):
                tell(warning)
            tell(f"Wrote {self._sheet}, with {counted(rows, 'row')}.")
            return state

    def _gather(self, fish: Fish, lesson: Lesson, seeds: list[tuple[str, Json]]) -> None:
        """Runs the fish. One that has stored replies for this job asks again, since they may be old."""
        rules = {rule["rule"] for rule in fish.rules()}
        is_again = lesson.service in rules or (self._has_own_fish and bool(rules))
        fish.run(self.spec, seeds=seeds, refresh=is_again, retry_failed=is_again)
        reasons = fish.completeness(list(lesson.found)).reasons
        # A list that has shrunk much is believed when a second read agrees.
        if is_again and any(reason.kind in ("suspect", "doubted") for reason in reasons):
            fish.run(refresh=True)

    def _part_rows(self, fish: Fish, lesson: Lesson, tell: Tell) -> None:
        """Gives up a key that rows on the later pages share. The stored replies are then read again."""
        for kind in lesson.found if self._has_own_fish else ():
            disputes = (pair for row in fish.show(kind) for pair in (row.conflicts or {}).items())
            differing = sorted(
                {name for name, rivals in disputes for rival in rivals if lesson.service in rival["sources"]}
            )
            if not differing:
                continue
            if key := lesson._drop_key(kind):
                outcome = "has no key. Each row is on its own"
            elif key := lesson._widen_key(kind, differing):
                outcome = f"tells the rows apart by {', '.join(differing)} too"
            else:
                continue
            rewrite(lesson, self.spec)
            fish.run(self.spec)
            tell(f"So {key} identifies no row, and {self.spec} now {outcome}.")

    def _write(self, fish: Fish, types: list[str]) -> list[str]:
        if role := fish._role_of(self._sheet):
            raise UsageError(f"{self._sheet} is {role}; name another file")
        try:
            with replacing(self._sheet) as draft, draft.open("wb") as stream:
                return fish.export(self._format, stream, types)
        except OSError as error:
            raise FishError(f"cannot write {self._sheet}: {error.strerror or error}") from None
