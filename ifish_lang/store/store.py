"""The store as the owner of a fish writes it."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Collection, Sequence

from ..core.infochunk import Fact
from ..core.rule import Rule
from ..core.storage import ApplicationRow, RuleState
from ..core.values import Json, encode
from .db.database import Database, marks
from .tables.applications import RECORD_COLUMNS, Applications, record_of
from .tables.facts import FACT_COLUMNS, Facts
from .tables.links import Links
from .tables.responses import Responses
from .tables.tasks import Tasks


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.facts = Facts(db)
        self.links = Links(db, lambda: self.facts.flush(self.now()))
        self.tasks = Tasks(db)
        self.records = Applications(db)
        self.responses = Responses(db)
        self.states: dict[str, RuleState] = {}
        self._saved: dict[int, tuple[object, ...]] = {}
        self._clock: float = db.meta("clock", 0.0)

    @property
    def open_since(self) -> float | None:
        return self.db.open_since

    def now(self) -> float:
        now = time.time()
        self._clock = now if now > self._clock else self._clock + 1e-6
        return self._clock

    def enrol(self, rule: Rule, types: Sequence[str] | None) -> RuleState:
        """Starts a back-fill whenever the rule, or what it takes, differs from what is stored."""
        signature = repr((rule.version, rule.outlook, types))
        row = self.db.one(
            "SELECT id, version, signature, tally, scanned, scan_end, fresh, mark FROM rule WHERE name = ?",
            (rule.name,),
        )
        is_new = row is None
        if row is None:
            row = (self.db.next_id("rule"), rule.version, "", "{}", 0, 0, 0.0, -1)
            self.db.write(
                "INSERT INTO rule VALUES (?, ?, '', '', '{}', '{}', 0, 0, 0, -1)", (row[0], rule.name)
            )
        state = self.states.setdefault(rule.name, RuleState(row[0], Counter(json.loads(row[3])), *row[4:]))
        if rule.service:  # also one that was not there at the time
            state.fresh = max(state.fresh, self.db.meta("refreshed", 0.0))
        if row[1] != rule.version:
            state.mark = -1
            self.tasks.remove_rule(
                state.id
            )  # the back-fill makes them anew, for the hosts that they now need
            self.records.forget_rejects(state.id)
        if row[2] != signature:
            self.db.write(
                "UPDATE rule SET version = ?, signature = ? WHERE id = ?", (rule.version, signature, state.id)
            )
            self.rescan(state)
            if is_new and types is not None:  # it has nothing to undo, so only the facts of its types matter
                state.scanned, state.scan_end = self._span_of(types)
        return state

    def _span_of(self, types: Sequence[str]) -> tuple[int, int]:
        self.facts.flush(self.now())
        sql = f"SELECT min(id) - 1, max(id) FROM fact WHERE type IN ({marks(types)}) AND retired IS NULL"
        [(before, last)] = self.db.all(sql, types)
        return (0, 0) if last is None else (before, last)

    def scan(
        self, rule: int, types: Collection[str] | None, low: int, high: int
    ) -> list[tuple[Fact, ApplicationRow | None]]:
        """Live facts in (low, high] that have one of the types, or that the rule was applied to."""
        self.facts.flush(self.now())
        self.records.flush()
        names = list(types or ())
        wanted = "1 = 1" if types is None else f"+f.type IN ({marks(names)})"
        rows = self.db.all(
            f"SELECT {RECORD_COLUMNS}, {FACT_COLUMNS} FROM fact f JOIN chunk c ON c.id = f.chunk "
            "LEFT JOIN application a ON a.fact = f.id AND a.rule = ? "
            f"WHERE f.id > ? AND f.id <= ? AND +f.retired IS NULL AND ({wanted} OR a.rule IS NOT NULL) ORDER BY f.id",
            (rule, low, high, *names),
        )
        found = [(self.facts.remember(Fact(*row[9:])), row[0] and record_of(row[:9])) for row in rows]
        if applied := [(fact, record) for fact, record in found if record]:
            self.facts.read_ahead(self.links.read_ahead(rule, [fact.id for fact, _ in applied]))
            self.responses.read_ahead([record.evidence[0] for _, record in applied if record.evidence])
        return found

    def rescan(self, state: RuleState) -> None:
        self.db.begin()
        state.scanned, state.scan_end = -1, self.facts.last_id

    def describe_rules(self, about: dict[str, Json]) -> None:
        """Keeps what readers need to know of the rules in force. Any other will back-fill when it returns."""
        for rule_id, name, text in self.db.all("SELECT id, name, about FROM rule"):
            old = json.loads(text)
            new = about.get(name) or old | {"state": "unloaded"}
            if new != old:
                self.db.write("UPDATE rule SET about = ? WHERE id = ?", (encode(new), rule_id))
                if new["state"] != "active":
                    self.db.write("UPDATE rule SET signature = '' WHERE id = ?", (rule_id,))
                    self.tasks.remove_rule(rule_id)

    def flush(self) -> None:
        """Lets SQL on this connection see what is still in memory: rows are written in batches."""
        self.facts.flush(self.now())
        self.links.flush()
        self.records.flush()
        self.responses.flush()

    def make_room(self) -> None:
        if self.facts.crowded:
            self.flush()
            self.facts.shed()

    def catch_up(self) -> None:
        """As `flush`, with the rules' figures too."""
        self.flush()
        for state in self.states.values():
            row = (encode(state.tally), state.scanned, state.scan_end, state.fresh, state.mark, state.id)
            if self._saved.get(state.id) != row:
                self._saved[state.id] = row
                self.db.write(
                    "UPDATE rule SET tally = ?, scanned = ?, scan_end = ?, fresh = ?, mark = ? WHERE id = ?",
                    row,
                )

    def commit(self) -> None:
        self.catch_up()
        if self.db.open_since is not None:
            self.db.set_meta("clock", self._clock)
            self.db.set_meta("changes", self.facts.changes)
            self.db.commit()
            self.make_room()
