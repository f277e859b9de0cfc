"""Holds what a fish remembers while it works off an edit or a first fill."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..core.values import Json
from ..core.work import Pair
from ..store.db.database import Database
from ..store.queries import past, reports

EDITED = "edited"  # The fish has not been idle since the edit.
RESTORING = "restoring"  # It has, but the edit has gone over only a part of some rows' sources.
FILLING = "filling"  # Only other work of the edit still waits, as for a budget.


@dataclass(frozen=True)
class Quiet:
    """Describes the fish as it was when changes were last reported, and the stage of the edit's work."""

    stage: str
    rules: dict[str, bool] = field(default_factory=dict)  # For each rule, whether it had found anything.
    awaited: frozenset[Pair] = frozenset()  # The applications whose further findings will be news.
    evidence: dict[Pair, list[int]] = field(default_factory=dict)  # What unfinished ones rested on.

    @classmethod
    def begin(cls, db: Database, stage: str, awaited: Iterable[Pair]) -> Quiet:
        rules = {
            rule["rule"]: bool(rule["tally"]["new"] or rule["tally"]["confirmed"])
            for rule in reports.rules(db).values()
        }
        evidence: dict[Pair, list[int]] = {}
        for fact, rule_id, response in past.unfinished_evidence(db):
            evidence.setdefault((fact, rule_id), []).append(response)
        return cls(stage, rules, frozenset(awaited), evidence)

    @classmethod
    def from_json(cls, stored: Json) -> Quiet | None:
        """Reads the stored state, of which earlier releases kept only the stage."""
        if not isinstance(stored, dict):
            return cls(stored) if stored else None
        awaited = frozenset((fact, rule) for fact, rule in stored["awaited"])
        evidence = {(fact, rule): responses for fact, rule, responses in stored["evidence"]}
        return cls(stored["stage"], stored["rules"], awaited, evidence)

    def as_json(self) -> Json:
        return {
            "stage": self.stage,
            "rules": self.rules,
            "awaited": [list(pair) for pair in sorted(self.awaited)],
            "evidence": [[*pair, responses] for pair, responses in self.evidence.items()],
        }
