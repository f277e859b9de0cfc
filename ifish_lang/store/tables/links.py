"""Stores the links between facts. One stands until its rule stops asserting it, even while its source is retired."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from ...core.infochunk import UNREACHED
from ...core.storage import LinkRow, OutLink
from ...core.values import batches
from ..db.database import Database, marks

_OUT_LINK = "target, stride, evidence, note IS NOT NULL, count, position, last_seen"
_MOST_AHEAD = 5000
_RESPONSES_AT_ONCE = 30_000  # Each statement goes over the whole list, and SQLite takes 32,766 parameters.
_MOST_UNWRITTEN = 500  # With so few, a database server can write them while the run goes on.


class Links:
    def __init__(self, db: Database, flush_facts: Callable[[], None]) -> None:
        self._db = db
        self._flush_facts = flush_facts
        self._unwritten: list[tuple[object, ...]] = []
        self._ahead: dict[tuple[int, int], list[OutLink]] = {}
        self._confirmed: list[tuple[float, int, int]] = []
        self._retirements: list[tuple[object, ...]] = []
        self._unwritten_sources: set[int] = set()

    def standing(
        self, source: int, rule: int, targets: Collection[int], seen_before: float = math.inf
    ) -> dict[int, OutLink]:
        """Returns the links that already stand to some of `targets`."""
        return {
            link.target: link
            for batch in batches(targets)
            for link in self._select(
                f"source = ? AND rule = ? AND last_seen < ? AND target IN ({marks(batch)})",
                (source, rule, seen_before, *batch),
            )
        }

    def assert_all(self, rows: Sequence[LinkRow]) -> None:
        """Makes or renews links, which all have one source."""
        self._db.begin()
        self._unwritten += rows
        if rows:
            self._changed(rows[0][0], rows[0][1])
        if len(self._unwritten) > _MOST_UNWRITTEN:
            self.flush()

    def confirm(self, source: int, rule: int, now: float) -> None:
        """Notes that all standing links of an application have been seen again."""
        self._confirmed.append((now, source, rule))

    def confirm_from(self, source: int, rule: int, responses: Collection[int], now: float) -> None:
        """Notes that the standing links which were read from these responses have been seen again."""
        self.flush(source)
        self._ahead.pop((source, rule), None)
        sql = (
            "UPDATE link SET last_seen = ? WHERE source = ? AND rule = ? AND retired IS NULL AND evidence IN"
        )
        for batch in batches(responses, _RESPONSES_AT_ONCE):
            self._db.write(f"{sql} ({marks(batch)})", (now, source, rule, *batch))

    def _changed(self, source: int, rule: int) -> None:
        self._unwritten_sources.add(source)
        self._ahead.pop((source, rule), None)

    def flush(self, source: int | None = None) -> None:
        """Writes the links that are in memory. With a source, it does so only if some of them are that source's."""
        if source is None or source in self._unwritten_sources:
            with self._db.writing():
                rows = self._unwritten
                self._unwritten = []
                self._unwritten_sources = set()
                self._db.insert(
                    "link (source, rule, target, stride, evidence, note, first_seen, last_seen, count, position)",
                    rows,
                    "ON CONFLICT (source, rule, target) DO UPDATE SET stride = excluded.stride, "
                    "evidence = excluded.evidence, note = excluded.note, last_seen = excluded.last_seen, "
                    "count = excluded.count, position = excluded.position, retired = NULL",
                )
                confirmed = self._confirmed
                self._confirmed = []
                sql = (
                    "UPDATE link SET last_seen = ?1 "
                    "WHERE source = ?2 AND rule = ?3 AND retired IS NULL AND last_seen < ?1"
                )
                self._db.write_many(sql, confirmed)
                retirements = self._retirements
                self._retirements = []
                self._db.write_many(
                    "UPDATE link SET retired = ? WHERE source = ? AND rule = ? AND target = ? AND last_seen < ?",
                    retirements,
                )

    def read_ahead(self, rule: int, sources: Sequence[int]) -> list[int]:
        """Reads in one query what an edit of the rule will ask for, source by source. Gives the targets."""
        self.flush()
        rows = self._db.all(
            f"SELECT source, {_OUT_LINK} FROM link WHERE source IN ({marks(sources)}) AND rule = ? "
            "AND retired IS NULL LIMIT ?",
            (*sources, rule, _MOST_AHEAD),
        )
        if len(rows) == _MOST_AHEAD:
            return []
        self._ahead = {(source, rule): [] for source in sources}
        for row in rows:
            self._ahead[row[0], rule].append(OutLink._make(row[1:]))
        return [row[1] for row in rows]

    def older(self, source: int, rule: int, than: float) -> list[OutLink]:
        if than == math.inf and (source, rule) in self._ahead:
            return self._ahead.pop((source, rule))
        return self._select("source = ? AND rule = ? AND last_seen < ?", (source, rule, than))

    def types_at(self, source: int, rule: int, time: float) -> dict[str, int]:
        """Counts the facts of each type that the application had found just before this time."""
        self._flush_facts()
        self.flush()
        rows = self._db.all(
            "SELECT f.type, count(*) FROM link l JOIN fact f ON f.id = l.target WHERE l.source = ?1 "
            "AND l.rule = ?2 AND l.first_seen < ?3 AND (l.retired IS NULL OR l.retired >= ?3) GROUP BY f.type",
            (source, rule, time),
        )
        return dict(rows)

    def out_of_all(self, sources: Collection[int]) -> dict[int, list[OutLink]]:
        self.flush()
        found: dict[int, list[OutLink]] = {source: [] for source in sources}
        for batch in batches(sources):
            sql = f"SELECT source, {_OUT_LINK} FROM link WHERE source IN ({marks(batch)})"
            for source, *link in self._db.all(f"{sql} AND retired IS NULL", batch):
                found[source].append(OutLink(*link))
        return found

    def out_of(self, source: int) -> list[OutLink]:
        return self._select("source = ?", (source,))

    def _select(self, condition: str, parameters: Sequence[Any]) -> list[OutLink]:
        self.flush(parameters[0])
        sql = f"SELECT {_OUT_LINK} FROM link WHERE {condition} AND retired IS NULL"
        return list(map(OutLink._make, self._db.all(sql, parameters)))

    def retire(self, source: int, rule: int, targets: Iterable[int], now: float) -> None:
        self._db.begin()
        for batch in batches(targets):
            self._retirements += [(now, source, rule, target, now) for target in batch]
            self._changed(source, rule)
            if len(self._retirements) > _MOST_UNWRITTEN:
                self.flush()

    def forget_positions(self, source: int, rule: int, targets: Iterable[int]) -> None:
        self.flush()
        sql = "UPDATE link SET position = NULL WHERE source = ? AND rule = ? AND target = ?"
        self._db.write_many(sql, [(source, rule, target) for target in targets])

    def set_counts(self, source: int, rule: int, counts: Mapping[int, int]) -> None:
        if counts:
            self.flush(source)
            self._ahead.pop((source, rule), None)
            sql = "UPDATE link SET count = ? WHERE source = ? AND rule = ? AND target = ?"
            self._db.write_many(sql, [(count, source, rule, target) for target, count in counts.items()])

    def into(self, targets: Collection[int]) -> list[tuple[int, int, int, int]]:
        self._flush_facts()
        self.flush()
        return [
            row
            for batch in batches(targets)
            for row in self._db.all(
                "SELECT l.target, l.source, f.distance, l.stride FROM link l JOIN fact f ON f.id = l.source "
                f"WHERE l.target IN ({marks(batch)}) AND l.retired IS NULL AND f.distance < {UNREACHED}",
                batch,
            )
        ]

    def sources_of_rule(self, rule: int) -> Sequence[int]:
        self.flush()
        rows = self._db.stream("SELECT DISTINCT source FROM link WHERE rule = ? AND retired IS NULL", (rule,))
        return array("q", (source for (source,) in rows))

    def swap_sources(self, rule: int, sources: Collection[int]) -> Sequence[int]:
        """Notes the facts that an observer's run has linked from, and gives those of the run before."""
        before = [fact for (fact,) in self._db.all("SELECT fact FROM rule_source WHERE rule = ?", (rule,))]
        self._db.write("DELETE FROM rule_source WHERE rule = ?", (rule,))
        self._db.insert("rule_source", [(rule, source) for source in sources])
        return before
