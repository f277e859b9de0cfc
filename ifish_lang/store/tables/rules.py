"""Stores what a fish knows of each rule: its version, its figures, and how far its back-fill has come.

A rule's applications carry the column `version`. The column `revision` says which definition that stands for: the
rule's revision (0 if it states none), a space, and the version that the rule has in this release. So a release may
work versions out in a new way, and run nothing again. Its migration stores the revision alone, which *carries* the
rule *over*: the first definition that has this revision takes on the stored version.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ...core.rule import Rule
from ...core.storage import RuleState
from ...core.values import Json, encode
from ..db.database import Database
from .applications import Applications
from .catalog import Catalog
from .facts import Facts
from .tasks import Tasks


class Rules:
    def __init__(self, db: Database, facts: Facts, tasks: Tasks, applications: Applications) -> None:
        self._db = db
        self._facts = facts
        self._tasks = tasks
        self._applications = applications
        self._states: dict[str, RuleState] = {}
        self._signatures: dict[str, str] = {}
        self._revisions: dict[str, str | None] = {}
        self._saved: dict[int, tuple[object, ...]] = {}

    def id_of(self, name: str) -> int:
        return int(self._db.value("SELECT id FROM rule WHERE name = ?", (name,)))

    def _load(self, name: str) -> RuleState:
        columns = (
            "signature, revision, id, tally, settings, scanned, scan_end, fresh, mark, generation, version"
        )
        select = f"SELECT {columns} FROM rule WHERE name = ?"
        if not self._db.one(select, (name,)):
            self._db.write(
                "INSERT INTO rule (id, name, version, signature, about, tally, scanned, scan_end, fresh, mark) "
                "VALUES (?, ?, '', '', '{}', '{}', 0, 0, 0, -1)",
                (self._db.next_id("rule"), name),
            )
        [(signature, revision, number, tally, settings, *rest)] = self._db.all(select, (name,))
        self._signatures[name] = signature
        self._revisions[name] = revision
        reads, precondition_reads = json.loads(settings)
        return RuleState(number, Counter(json.loads(tally)), reads, precondition_reads, *rest)

    def awaits_carry_over(self) -> bool:
        """Tells whether a migration has left a rule in force that is not yet carried over."""
        return bool(self._db.one("SELECT 1 FROM rule WHERE revision NOT LIKE '% %' AND signature <> ''"))

    def carry_over(self, rules: Iterable[Rule]) -> None:
        """Notes that these definitions are the ones that the fish was run with before its migration."""
        self._db.write_many(
            "UPDATE rule SET revision = ? WHERE name = ? AND revision = ?",
            [(_identity(rule), rule.name, _revision(rule)) for rule in rules],
        )

    def _version(self, rule: Rule, state: RuleState) -> str:
        """Returns the version for the rule's applications, and stores which definition it stands for."""
        stored = self._revisions[rule.name]
        identity = _identity(rule)
        if stored != identity:
            self._revisions[rule.name] = identity
            self._db.write("UPDATE rule SET revision = ? WHERE id = ?", (identity, state.id))
        is_kept = state.version and stored in (identity, _revision(rule))
        version = state.version.partition("+")[0] if is_kept else rule.version
        return f"{version}+{state.generation}" if state.generation else version

    def register(self, rule: Rule, types: Sequence[str] | None, settings: Mapping[str, str]) -> RuleState:
        """Starts a back-fill whenever the rule, what it takes, or a setting that it read differs from before."""
        state = self._states[rule.name] = self._states.get(rule.name) or self._load(rule.name)
        if rule.service:  # That includes one that was not there at the time.
            state.not_before = max(state.not_before, self._db.meta("refreshed", 0.0))
        if _fill_in(state, settings):
            self.save_reads(state)
        in_body = _update(state.reads, settings)
        in_precondition = _update(state.precondition_reads, settings)
        # While it was unloaded, nobody told it of changes to entities.
        missed = bool((rule.merged or rule.joins) and state.version and not self._signatures[rule.name])
        state.generation += in_body or missed
        is_new = not state.version
        version = self._version(rule, state)
        if version != state.version:
            state.version = version
            state.mark = -1
            self._tasks.remove_rule(state.id)  # The back-fill makes them anew, for their new hosts.
            self._applications.forget_rejects(state.id)
            del state.tally["asked"], state.tally["answered"]
        signature = repr((version, types)) + (" on demand" if rule.on_demand else "")
        if signature != self._signatures[rule.name] or in_precondition:
            self._signatures[rule.name] = signature
            self._db.write(
                "UPDATE rule SET version = ?, signature = ?, generation = ? WHERE id = ?",
                (version, signature, state.generation, state.id),
            )
            self.save_reads(state)
            self.rescan(state)
            state.mark = -1 if in_precondition else state.mark
            if is_new and types is not None:  # It has nothing to undo, so only the facts of its types matter.
                state.scanned, state.scan_end = self._facts.span_of(types)
        return state

    def save_reads(self, state: RuleState) -> None:
        settings = encode([state.reads, state.precondition_reads])
        self._db.write("UPDATE rule SET settings = ? WHERE id = ?", (settings, state.id))

    def rescan(self, state: RuleState) -> None:
        self._db.begin()
        state.scanned = -1
        state.scan_end = self._facts.last_id

    def order_refresh(self, now: float) -> None:
        self._db.set_meta("refreshed", now)

    def note_refresh(self, now: float) -> None:
        """Notes that a fish which was idle has begun on the tasks of `every`."""
        self._db.set_meta("last refresh", now)
        Catalog(self._db).note_round(now, True)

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


def _revision(rule: Rule) -> str:
    return rule.revision or "0"


def _identity(rule: Rule) -> str:
    return f"{_revision(rule)} {rule.version}"


def _fill_in(state: RuleState, settings: Mapping[str, str]) -> bool:
    """Gives today's digest to each read that a migration has left without one. Tells whether there was any."""
    both = (state.reads, state.precondition_reads)
    unknown = [(reads, key) for reads in both for key, seen in reads.items() if seen is None]
    for reads, key in unknown:
        reads[key] = settings.get(key, "")
    return bool(unknown)


def _update(reads: dict[str, str], settings: Mapping[str, str]) -> bool:
    """Brings the digests up to date, and tells whether any has changed."""
    changed = {key: now for key, seen in reads.items() if (now := settings.get(key, "")) != seen}
    reads.update(changed)
    return bool(changed)
