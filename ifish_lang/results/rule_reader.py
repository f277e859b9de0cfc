"""Gives `Fish` the methods that describe its specs and rules, and say how they have fared."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from ..core.goals import Planner
from ..store.queries import reports, troubles
from ..store.queries.findings import Findings
from ..store.queries.routes import loaded_rules, type_graph
from ..store.queries.sources import described_rules
from ..store.tables.catalog import Catalog
from .base_reader import BaseReader
from .shapes import (
    FailureRow,
    LoadedSpec,
    RuleDescription,
    RuleStats,
    Trouble,
)


class RuleReader(BaseReader):
    def specs(self) -> list[LoadedSpec]:
        return [
            {"name": spec.name, "language": spec.language, "source": spec.source}
            for spec in Catalog(self._db).specs()
        ]

    def rules(self) -> list[RuleDescription]:
        """Returns the rows of `stats`, with each rule's types and source."""
        return cast(list[RuleDescription], described_rules(Findings(self._db)))

    def stats(self) -> list[RuleStats]:
        return cast(list[RuleStats], reports.stats(Findings(self._db)))

    def failures(self, rule: str | None = None) -> Iterator[FailureRow]:
        return cast(Iterator[FailureRow], reports.failures(self._db, rule))

    def troubles(self) -> list[Trouble]:
        """Returns what stands in the way of each rule at present, with the number of inputs that it holds up."""
        return cast(list[Trouble], list(troubles.troubles(self._db, self._lacking)))

    def _lacking(self, secret: str) -> str | None:
        """Returns the variable of a secret that the run lacks, or that a run from this process would."""
        from ..net.middleware.secrets import placeholder, variable_of

        catalog = Catalog(self._db)
        is_running = (catalog["progress"] or {}).get("reason") in reports.UNDER_WAY
        is_unset = secret in catalog["unset secrets"] if is_running else not placeholder(secret)
        return variable_of(secret) if is_unset else None

    def _last_reads(self) -> dict[str, tuple[float | None, int]]:
        return reports.last_reads(self._db)

    def _planner(self) -> Planner[int]:
        findings = Findings(self._db)
        return Planner(type_graph(findings, loaded_rules(findings)))
