"""Tells which facts are seeds, by their links from the root."""

from __future__ import annotations

from collections.abc import Iterable

from ...core.infochunk import ROOT
from ...core.values import batches
from ..db.database import Database, marks
from ..tables.entities import SEED_RULE

_AT_ONCE = 500
_LINKS = "link l JOIN rule r ON r.id = l.rule"


def count_seeds(db: Database, kind: str) -> int:
    """Counts the seeds of a type, be they the user's own or a spec's."""
    [(count,)] = db.all(
        f"SELECT count(DISTINCT l.target) FROM {_LINKS} JOIN fact f ON f.id = l.target "
        "WHERE l.source = ? AND l.retired IS NULL AND f.type = ? AND (r.name = ? OR r.name LIKE ?)",
        (ROOT, kind, SEED_RULE, f"{SEED_RULE} of %"),
    )
    return int(count)


def own_seeds(db: Database, facts: Iterable[int]) -> set[int]:
    """Returns those of the facts that the user has given as seeds, and not only a spec."""
    return {
        target
        for batch in batches(facts, _AT_ONCE)
        for (target,) in db.all(
            f"SELECT l.target FROM {_LINKS} WHERE l.source = ? AND l.retired IS NULL AND r.name = ? "
            f"AND l.target IN ({marks(batch)})",
            (ROOT, SEED_RULE, *batch),
        )
    }
