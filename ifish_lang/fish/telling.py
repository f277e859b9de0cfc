"""Tells a fish things: specs, seeds, answers and opinions. It also tidies and copies a fish."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..core.infochunk import Infochunk
from ..core.values import Json, decode, plain
from ..results.shapes import AnswersRead
from ..store.db.places import PlaceName, home_of, open_database, place_of
from .base import SpecName
from .running import Running

if TYPE_CHECKING:
    from ..store.db.gc import Garbage


class Telling(Running):
    def load(
        self, *specs: SpecName, vars: Mapping[str, Json] | None = None, allow_hosts: Sequence[str] = ()
    ) -> None:
        """Loads or updates specs, by path or bundled name. Raises SpecError, and then changes nothing."""
        self._send_change(self._change(specs, variables=vars, allow_hosts=allow_hosts))

    def add(self, type: str, *values: Json) -> None:
        """Adds seeds. A DataFrame, a Series or an array gives one for each row."""
        self._send_change(self._change(seeds=[(type, value) for value in values]))

    def remove(self, type: str, *values: Json, id: int | None = None) -> int:
        """Takes back seeds, or those of the row with this id, and retires what only they led to. Gives their number."""
        findings = self._reader().findings
        facts = [] if id is None else findings.entities(self._find(findings, None, id))
        seeds = [(type, value) for value in values] + [(fact.type, decode(fact.text)) for fact in facts]
        change = self._change(seeds=seeds)
        listed = [(kind, row[0]) for kind, *_, rows in change["lists"] for row in rows if row[0] is not None]
        return int(self._access.send({"do": "remove", "seeds": change["seeds"] + listed}) or 0)

    def unload(self, *names: SpecName, retract: bool = False) -> list[str]:
        """Removes specs or single rules, and gives the rules' names. `retract` also retires what they found."""
        message = {
            "do": "unload",
            "names": [os.fspath(name) for name in names],
            "retract": retract,
            "folder": os.getcwd(),
        }
        return list(self._access.send(message) or ())

    def answer(
        self,
        id: int,
        value: Json,
        *,
        by: str | None = None,
        reason: str | None = None,
        note: str | None = None,
        final: bool = False,
        replace: bool = True,
        wait: bool = True,
    ) -> bool:
        """Gives or corrects an answer. True if the fish is not running, and its rules with `at-once` have run.

        A `final` answer ends a conflict. Without `replace`, it is an error if the same person has answered
        differently. Without `wait`, the rules are left for later. In a fish that runs, it never waits for them.
        """
        reply = {"id": id, "value": value, "by": by, "reason": reason, "note": note}
        message = {"do": "answer", **plain(reply), "final": final, "replace": replace}
        try:
            return self._respond(message, wait)
        except UsageError:
            # The question may be that of an earlier release, and gain the choice once its rule has run.
            if not self._access.send_and_catch_up({"do": "catch-up"}):
                raise
        return self._respond(message, wait)

    def unanswer(self, id: int, *, by: str | None = None, final: bool = False, wait: bool = True) -> bool:
        """Takes an answer back, so that the question is open again. Otherwise as `answer`."""
        return self._respond({"do": "unanswer", "id": id, "by": by, "final": final}, wait)

    def answer_from(
        self,
        source: SpecName | Iterable[Mapping[str, Json]],
        *,
        by: str | None = None,
        encoding: str | None = None,
    ) -> AnswersRead:
        """Stores the answers in a file, or in rows such as `answers` gives. They may come from another fish.

        `by` is the name for rows that have none.
        """
        from ..seeds.answer_files import answers_in, rows_in_file
        from ..seeds.answer_matching import AnswerImport

        def send(message: Json) -> Json:
            result = self._access.send(message)
            self._access.send_and_catch_up({"do": "catch-up"})
            return result

        rows = rows_in_file(os.fspath(source), encoding) if isinstance(source, str | os.PathLike) else source
        done = AnswerImport(self._db, send)
        done.store(answers_in(rows), by)
        return {
            "stored": done.stored,
            "unchanged": done.unchanged,
            "replaced": done.replaced,
            "unmatched": done.unmatched,
            "refused": done.refused,
        }

    def merge(self, *ids: int, apart: bool = False, wait: bool = True) -> bool:
        """Decides that the records with these ids are one entity, or with `apart` that they are not.

        One id with `apart` takes that record out of its entity. The ruling lasts. Otherwise as `answer`.
        """
        return self._respond({"do": "merge", "ids": list(map(int, ids)), "apart": apart}, wait)

    def _respond(self, message: Json, wait: bool) -> bool:
        if wait:
            return self._access.send_and_catch_up(message)
        self._access.send(message)
        return False

    def like(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Puts a fact, and the work that waits under it, first. Gives the chunks that it took you to mean."""
        return self._send_opinion({"do": "opinion", "opinion": "like"}, value, id)

    def dislike(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        return self._send_opinion({"do": "opinion", "opinion": "dislike"}, value, id)

    def unlike(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Takes back a like or a dislike."""
        return self._send_opinion({"do": "opinion", "opinion": None}, value, id)

    def retry(self, rule: str | None = None, *, run: bool = True) -> int:
        """Asks again for what has failed or was skipped, and returns how much. A stopped fish is `run`."""
        count = int(self._access.send({"do": "retry", "rule": rule}) or 0)
        if count and run and not self.running:
            self.run()
        return count

    def visit(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Records that you opened it. That changes no interest."""
        return self._send_opinion({"do": "visit"}, value, id)

    def _send_opinion(self, message: dict[str, Json], value: Json, chunk: int | None) -> list[Infochunk]:
        reader = self._reader()
        facts = reader.findings.kin(self._find(reader.findings, value, chunk))
        if not facts:
            raise UsageError("that fact is retired")
        self._access.send(message | {"facts": [fact.id for fact in facts]})
        return list(map(reader.chunk, facts))

    def test_notifications(self) -> dict[str, str | None]:
        """Sends a trial message for each entry of `notify`. Gives what went wrong with each, or None."""
        problems: dict[str, str | None] = self._from_plugin("test-notifications", "notifications")
        return problems

    def gc(self, older_than: float = 0, delete: bool = False) -> Garbage:
        """Counts, or deletes, what has been retired or unused for so many seconds."""
        return self._access.collect(time.time() - older_than, delete)

    def copy(self, to: PlaceName) -> None:
        """Copies the fish as it is at this moment, even while it runs, to a place that holds nothing."""
        from ..store.db.copying import copy

        with contextlib.closing(open_database(self._location)) as source:
            copy(source, home_of(self._location, source), place_of(to))
