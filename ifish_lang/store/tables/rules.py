"""What a fish knows of each rule: its version, its figures, and how far its back-fill has come."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from ...core.rule import Rule
from ...core.storage import RuleState
from ...core.values import Json, encode
from ..db.database import Database
from .applications import Applications
from .facts import Facts
from .tasks import Tasks


class Rules:
    def __init__(self, db: Database, facts: Facts, tasks: Tasks, applications: Applications) -> None:
        self._db, self._facts, self._tasks, self._applications = db, facts, tasks, applications
        self._states: dict[str, RuleState] = {}
        self._signatures: dict[str, str] = {}
        self._saved: dict[int, tuple[object, ...]] = {}

    def id_of(self, name: str) -> int:
        return int(self._db.value("SELECT id FROM rule WHERE name = ?", (name,)))

    def _load(self, name: str) -> RuleState:
        columns = "signature, id, tally, settings, scanned, scan_end, fresh, mark, generation, version"
        select = f"SELECT {columns} FROM rule WHERE name = ?"
        if not self._db.one(select, (name,)):
            self._db.write(
                "INSERT INTO rule (id, name, version, signature, about, tally, scanned, scan_end, fresh, mark) "
                "VALUES (?, ?, '', '', '{}', '{}', 0, 0, 0, -1)",
                (self._db.next_id("rule"), name),
            )
        [(self._signatures[name], number, tally, settings, *rest)] = self._db.all(select, (name,))
        reads, precondition_reads = json.loads(settings)
        return RuleState(number, Counter(json.loads(tally)), reads, precondition_reads, *rest)

    def register(self, rule: Rule, types: Sequence[str] | None, settings: Mapping[str, str]) -> RuleState:
        """Starts a back-fill whenever the rule, what it takes, or a setting that it read differs from before."""
        state = self._states[rule.name] = self._states.get(rule.name) or self._load(rule.name)
        if rule.service:  # also one that was not there at the time
            state.not_before = max(state.not_before, self._db.meta("refreshed", 0.0))
        in_body, in_precondition = (
            _update(reads, settings) for reads in (state.reads, state.precondition_reads)
        )
        # While it was unloaded, nobody told it of changes to entities.
        missed = bool((rule.merged or rule.joins) and state.version and not self._signatures[rule.name])
        state.generation += in_body or missed
        is_new, version = not state.version, rule.version + f"+{state.generation}" * bool(state.generation)
        if version != state.version:
            state.version, state.mark = version, -1
            self._tasks.remove_rule(state.id)  # the back-fill makes them anew, for their new hosts
            self._applications.forget_rejects(state.id)
        if (signature := repr((version, types))) != self._signatures[rule.name] or in_precondition:
            self._signatures[rule.name] = signature
            self._db.write(
                "UPDATE rule SET version = ?, signature = ?, generation = ? WHERE id = ?",
                (version, signature, state.generation, state.id),
            )
            self.save_reads(state)
            self.rescan(state)
            state.mark = -1 if in_precondition else state.mark
            if is_new and types is not None:  # it has nothing to undo, so only the facts of its types matter
                state.scanned, state.scan_end = self._facts.span_of(types)
        return state

    def save_reads(self, state: RuleState) -> None:
        settings = encode([state.reads, state.precondition_reads])
        self._db.write("UPDATE rule SET settings = ? WHERE id = ?", (settings, state.id))

    def rescan(self, state: RuleState) -> None:
        self._db.begin()
        state.scanned, state.scan_end = -1, self._facts.last_id

    def order_refresh(self, now: float) -> None:
        self._db.set_meta("refreshed", now)

    def note_refresh(self, now: float) -> None:
        """A fish that was idle has begun on the tasks of `every`."""
        self._db.set_meta("last refresh", now)

    def describe(self, about: dict[str, Json]) -> None:
        """Keeps what readers need to know of the rules in force. Any other will back-fill when it returns."""
        for rule_id, name, text in self._db.all("SELECT id, name, about FROM rule"):
            old = json.loads(text)
            new = about.get(name) or old | {"state": "unloaded"}
            if new != old:
                self._db.write("UPDATE rule SET about = ? WHERE id = ?", (encode(new), rule_id))
                if new["state"] != "active":
                    self._db.write("UPDATE rule SET signature = '' WHERE id = ?", (rule_id,))
                    self._signatures[name] = ""
                    self._tasks.remove_rule(rule_id)

    def flush(self) -> None:
        for state in self._states.values():
            row = (encode(state.tally), state.scanned, state.scan_end, state.not_before, state.mark, state.id)
            if self._saved.get(state.id) != row:
                self._db.write(
                    "UPDATE rule SET tally = ?, scanned = ?, scan_end = ?, fresh = ?, mark = ? WHERE id = ?",
                    row,
                )
                self._saved[state.id] = row


def _update(reads: dict[str, str], settings: Mapping[str, str]) -> bool:
    """Whether any has changed."""
    changed = {key: now for key, seen in reads.items() if (now := settings.get(key, "")) != seen}
    reads.update(changed)
    return bool(changed)
