"""Counts equal records. In a type without a key they are one fact, which stands for several rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...core.infochunk import Fact
from ...core.types import Types
from ...core.values import batches
from ..db.database import Database, marks

_IN_LINKS = (
    "SELECT f.chunk, max(l.count) FROM link l INDEXED BY link_repeated CROSS JOIN fact f CROSS JOIN fact s "
    "WHERE l.count > 1 AND l.retired IS NULL AND f.id = l.target AND s.id = l.source AND +s.retired IS NULL"
)
_IN_LIST = (
    "SELECT c.id, g.n FROM (SELECT coalesce(s.normal, s.digest) AS form, count(*) AS n "
    "FROM seed_row r CROSS JOIN seed s WHERE r.position BETWEEN ? AND ? AND s.type = r.type "
    "AND s.digest = r.digest AND s.problem IS NULL AND s.data LIKE '{%' GROUP BY 1 HAVING count(*) > 1) g "
    "CROSS JOIN chunk c WHERE c.digest = g.form"
)


class Repeats:
    """Counts equal rows. Each count is given by chunk, and only where it is above 1."""

    def __init__(self, db: Database, types: Types) -> None:
        self._db = db
        self._types = types
        self._listed: dict[str, dict[int, int]] = {}

    def applies_to(self, type_name: str, text: str) -> bool:
        """Tells whether equal values count. Plain values are a set, and so are the records of a type with a key."""
        return text.startswith("{") and type_name not in self._types.keys

    def of_facts(self, facts: Iterable[Fact]) -> dict[int, int]:
        records = [fact for fact in facts if self.applies_to(fact.type, fact.text)]
        pairs = [(fact.chunk, self._in_lists(fact.type).get(fact.chunk, 1)) for fact in records]
        for some in batches(fact.id for fact in records):
            pairs += self._db.all(f"{_IN_LINKS} AND l.target IN ({marks(some)}) GROUP BY 1", some)
        return _largest(pairs)

    def of_types(self, names: Sequence[str]) -> dict[int, int]:
        kinds = [kind for kind in names if kind not in self._types.keys]
        if not kinds:
            return {}
        pairs = self._db.all(f"{_IN_LINKS} AND +f.type IN ({marks(kinds)}) GROUP BY 1", kinds)
        return _largest([*pairs, *(pair for kind in kinds for pair in self._in_lists(kind).items())])

    def _in_lists(self, type_name: str) -> dict[int, int]:
        if type_name not in self._listed:
            spans = self._db.all("SELECT first, last FROM seed_list WHERE type = ?", (type_name,))
            self._listed[type_name] = _largest(row for span in spans for row in self._db.all(_IN_LIST, span))
        return self._listed[type_name]


def _largest(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    counts: dict[int, int] = {}
    for chunk, count in pairs:
        if count > counts.get(chunk, 1):
            counts[chunk] = count
    return counts
