"""Reads the standing links with the types that they lead to, so that a want can be followed from its seed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection

from ...core.tracing import TypedLink
from ...core.values import batches
from ..db.database import Database, marks
from .entities import memberships

_LINK = "SELECT l.source, l.rule, l.target, f.type, l.stride, l.count"


class Paths:
    def __init__(self, db: Database, types: Callable[[], Collection[str]], flush: Callable[[], None]) -> None:
        self._db = db
        self._types = types
        self._flush = flush  # It writes the facts and links that the owner still has in memory.

    def types(self) -> Collection[str]:
        return self._types()

    def links_from(self, sources: Collection[int]) -> list[TypedLink]:
        self._flush()
        return [
            TypedLink(*row)
            for some in batches(sources)
            for row in self._db.all(
                f"{_LINK} FROM link l CROSS JOIN fact f WHERE l.source IN ({marks(some)}) AND l.retired IS NULL "
                "AND f.id = l.target AND +f.retired IS NULL ORDER BY l.source, l.rule, l.target",
                some,
            )
        ]

    def links_from_root(self, types: Collection[str]) -> list[TypedLink]:
        self._flush()
        names = list(types)
        rows = self._db.all(
            f"{_LINK} FROM fact f CROSS JOIN link l WHERE f.type IN ({marks(names)}) AND f.retired IS NULL "
            "AND l.target = f.id AND +l.source = 0 AND l.retired IS NULL ORDER BY f.id",
            names,
        )
        return list(map(TypedLink._make, rows))

    def links_into(self, targets: Collection[int]) -> list[tuple[int, int, int]]:
        """Returns the source, rule and target of each standing link from a live fact."""
        self._flush()
        return [
            row
            for some in batches(targets)
            for row in self._db.all(
                f"SELECT l.source, l.rule, l.target FROM link l CROSS JOIN fact f WHERE l.target IN ({marks(some)}) "
                "AND l.retired IS NULL AND f.id = l.source AND +f.retired IS NULL",
                some,
            )
        ]

    def entities(self, facts: Collection[int]) -> list[list[tuple[int, str]]]:
        self._flush()
        members = defaultdict(list)
        for row in memberships(self._db, facts):
            members[row.leader].append((row.fact, row.type))
        return list(members.values())
