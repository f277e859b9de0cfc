"""Asks a fish for one type, and says beforehand what that will cost."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.completeness import IncompleteWarning
from ..core.errors import UsageError
from ..core.values import Json
from ..runtime.messages import first_rows, with_wants
from ..store.queries.findings import Finding, Findings
from .base import FishBase, SpecName

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..seeds.frames import GivenSeeds
    from ..store.queries.answers import Answer
    from ..store.queries.plans import Plan


Given = Mapping[str, Json] | Sequence[tuple[str, Json]]


class Asking(FishBase):
    def plan(
        self,
        *specs: SpecName,
        seeds: GivenSeeds = (),
        seed_files: Iterable[tuple[str, SpecName]] = (),
        encoding: str | None = None,
        limit: int | None = None,
        want: str | Sequence[str] = (),
        first: bool = False,
        vars: Mapping[str, Json] | None = None,
        refresh: bool = False,
        only_seeds: bool = False,
    ) -> Plan:
        """Returns the ways, requests and cost that such a `run` expects, or with `only_seeds` such a `get`.

        It asks no server, and changes nothing.
        """
        from ..runtime.planning import plan_of

        change = self._change(specs, seeds, vars)
        change["lists"] += self._read_lists(change, list(seed_files), encoding)
        change = with_wants(first_rows(change, limit), want, first, is_question=only_seeds)
        program = self._access.program_after(change)
        with self._db.snapshot():
            return plan_of(Findings(self._db), self._access.loader, program, change, refresh)

    def get(self, type: str, /, first: bool = False, **given: Json) -> list[Finding]:
        """Runs only what leads from the given values to the type, and returns what followed from them.

        A keyword names the type of its value or list of values, with `_` for `-`.
        It warns if the answer is incomplete.
        """
        return _rows_of(self.ask(type, self._given(given), first=first))

    async def get_async(self, type: str, /, first: bool = False, **given: Json) -> list[Finding]:
        """Works as `get` does, while the caller's event loop goes on. Cancelling it starts no more of its work."""
        return _rows_of(await self.ask_async(type, self._given(given), first=first))

    def _given(self, keywords: Mapping[str, Json]) -> dict[str, Json]:
        return {self._type_of(name): value for name, value in keywords.items()}

    def _type_of(self, keyword: str) -> str:
        hyphenated = keyword.replace("_", "-")
        known = self.types() if hyphenated != keyword else {}
        return hyphenated if hyphenated in known and keyword not in known else keyword

    def ask(self, type: str, given: Given, **options: Any) -> Answer:
        """Works as `get` does, and also returns the completeness of the rows, or why there are none.

        The options are `first`, `use`, `vars`, `allow_hosts`, `offline` and the limits of a run.
        With `by_agent`, the values are not the user's own, and so open no file or private address.
        """
        answer = self._future_answer(type, given, **options)
        try:
            return answer.result()
        finally:
            answer.cancel()  # After a Ctrl-C, nobody waits for it.

    async def ask_async(self, type: str, given: Given, **options: Any) -> Answer:
        import asyncio

        return await asyncio.wrap_future(self._future_answer(type, given, **options))

    def _future_answer(
        self,
        type: str,
        given: Given,
        *,
        first: bool = False,
        use: Sequence[SpecName] = (),
        vars: Mapping[str, Json] | None = None,
        allow_hosts: Sequence[str] = (),
        offline: bool = False,
        by_agent: bool = False,
        **limits: str | float | None,
    ) -> Future[Answer]:
        from ..runtime.gets import Get
        from ..runtime.options import Options

        if not isinstance(first, bool):
            raise UsageError("`first` is true or false; give a value of a type with that name to `ask`")
        change = self._change(use, given, vars, allow_hosts)
        if given and not (change["seeds"] or change["lists"]):
            raise UsageError("the list of values is empty")
        if change["lists"] or (first and not change["seeds"]):
            raise UsageError(f"give a single value to start from, as in: get {type} name=Jane")
        change["by_agent"] = by_agent
        get = Get(with_wants(change, type, first, is_question=True), Options(limits, offline, has_focus=True))
        if not self._stored_answers.give(get):
            self._access.ask(get)
        return get.future


def _rows_of(answer: Answer) -> list[Finding]:
    if not answer.completeness.complete:
        warnings.warn(answer.completeness.sentence(), IncompleteWarning, stacklevel=3)
    return answer.rows
