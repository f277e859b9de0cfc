"""Reads what has followed from some values for one wanted type, and what is still missing from that."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...core.completeness import Completeness
from ...core.goals import Planner, Search, Want
from ...core.infochunk import ROOT, Fact
from ...core.reasons import SUSPECT, Reason
from ...core.tracing import Trace, seed_place, trace_joins, trace_question
from ...core.values import Json, batches, digest
from ...core.work import CUT, DEFERRED, DONE, DOUBTED, FAILED, HELD, READY, SLEEPING, UNNEEDED, Pair, Task
from ..db.database import marks
from ..tables.applications import Applications
from ..tables.tasks import Tasks
from ..tables.wants import Searches, Wants
from . import derivations
from .completeness import Missing, gaps
from .findings import Finding, Findings
from .questions import unanswered
from .routes import loaded_rules, paths_of, seed_rule_id, type_graph


@dataclass(frozen=True)
class Answer:
    """Holds what `get` has found."""

    rows: list[Finding]
    completeness: Completeness  # It covers only the work for these values.
    reasons: list[derivations.Reason]  # If there are no rows, they say why.
    # The rules have been applied to these facts for it.
    inputs: frozenset[int] = field(default=frozenset(), repr=False, compare=False)


def fact_of_seed(findings: Findings, type_name: str, value: Json) -> Fact | None:
    """Returns the live fact that a value has become as a seed."""
    sql = "SELECT coalesce(normal, digest) FROM seed WHERE type = ? AND digest = ?"
    normal = findings.db.value(sql, (type_name, digest(value)))
    facts = normal and findings.facts(
        "c.digest = ? AND f.type = ? AND +f.retired IS NULL", bytes(normal), type_name
    )
    return facts[0] if facts else None


class Inquiry:
    """Holds one question as the fish stands now. Use it within one snapshot."""

    def __init__(self, findings: Findings, want: Want, given: Sequence[tuple[str, Json]]) -> None:
        self._findings = findings
        self._db = findings.db
        self._want = want
        self._rules = loaded_rules(findings)
        self._planner = Planner(type_graph(findings, self._rules, assumes_more=True))
        self._paths = paths_of(findings)
        facts = [fact_of_seed(findings, *seed) for seed in given] or [findings.by_id([ROOT])[ROOT]]
        self._has_all_seeds = all(facts)
        self._seeds = list({fact.id: fact for fact in facts if fact}.values())
        self._traces = [self._trace(seed) for seed in self._seeds]

    def _trace(self, seed: Fact) -> Trace[int]:
        start = seed_place(self._planner, seed.id, seed.type, self._want.type)
        return trace_question(self._paths, self._planner, start, self._want.type, seed_rule_id(self._db))

    @cached_property
    def _pairs(self) -> set[Pair]:
        """Returns the applications that the answer depends on."""
        pairs = {pair for found in self._traces for pair in found.depends_on(self._want.first)}
        for joined in trace_joins(self._paths, self._planner, {rule for _, rule in pairs}).values():
            pairs.update(joined.needed)
        return pairs

    @cached_property
    def _tasks(self) -> dict[Pair, Task]:
        tasks = Tasks(self._db).of_facts({fact for fact, _ in self._pairs})
        return {task[:2]: task for task in tasks if task[:2] in self._pairs}

    @cached_property
    def _applications(self) -> dict[Pair, tuple[str, str, str | None, str | None]]:
        """Returns the version, status, reason and detail of each application that has run."""
        sql = "SELECT fact, rule, version, status, reason, detail FROM application WHERE fact IN ({})"
        facts = {fact for fact, _ in self._pairs}
        rows = (row for some in batches(facts) for row in self._db.all(sql.format(marks(some)), some))
        return {row[:2]: row[2:] for row in rows if row[:2] in self._pairs and row[2]}

    @property
    def tasks(self) -> Collection[Task]:
        return self._tasks.values()

    @property
    def outstanding(self) -> list[Task]:
        """Returns the tasks that a run which has been asked is still to do."""
        return [task for task in self.tasks if task.state in (READY, DEFERRED) or task.attempts]

    @property
    def is_in_doubt(self) -> bool:
        return any(status == DOUBTED for _, status, _, _ in self._applications.values())

    @property
    def is_under_way(self) -> bool:
        """Tells whether a run that has been asked has still to do something for the answer."""
        if self.outstanding:
            return True
        searches = [Search(seed.id, self._want.type) for seed in self._seeds if self._want.first]
        return any(Searches(self._db).is_answered(search) is False for search in searches)

    @property
    def is_stored(self) -> bool:
        """Tells whether the question was asked before, and asking again would do nothing."""
        wants = (Wants(self._db).of(seed.id) for seed in self._seeds)
        if not (self._has_all_seeds and all(own and self._want in own.wants for own in wants)):
            return False
        if self.is_under_way or any(
            task.state != SLEEPING or task.due <= time.time() for task in self._tasks.values()
        ):
            return False
        if self._awaits_backfill():
            return False
        is_answered = all(found.answers for found in self._traces)
        failures = (reason for _, status, reason, _ in self._applications.values() if status == FAILED)
        return all(is_answered and reason in SUSPECT for reason in failures)

    def _awaits_backfill(self) -> bool:
        """Tells whether an edit or a refresh has still to reach one of the applications."""
        sql = "SELECT id, scanned, scan_end, version, fresh FROM rule WHERE scanned < scan_end"
        for rule, scanned, scan_end, version, fresh in self._db.all(sql):
            for pair in self._pairs:
                if pair[1] == rule and scanned < pair[0] <= scan_end:
                    row = Applications(self._db).get(*pair)
                    if not row or row.version != version or min(row.started, row.last_asked) < fresh:
                        return True
        return False

    def answer(self) -> Answer:
        rows = self._rows()
        reasons = (
            []
            if rows
            else derivations.Derivations(self._findings, [self._want.type]).of_traces(
                list(zip(self._seeds, self._traces, strict=True)), self._want.type
            )
        )
        return Answer(rows, self._completeness(), reasons, frozenset(fact for fact, _ in self._pairs))

    def _rows(self) -> list[Finding]:
        findings = self._findings
        wanted = self._want.type
        copies = {fact: count for found in self._traces for fact, count in found.answers.items()}
        for seed in (
            self._seeds
        ):  # A record that was given may have gained fields, and a subtype is an answer itself.
            if self._planner.is_answer(seed.type, wanted) and (
                seed.type != wanted or seed.type in findings.types.keys
            ):
                copies.setdefault(seed.id, 1)
        facts = sorted(findings.by_id(copies).values(), key=lambda fact: (-fact.interest, fact.id))
        members = findings.members(facts, findings.types.family(wanted))
        rows: dict[int, Finding] = {}
        for fact, row in zip(facts, findings.findings(members), strict=True):
            rows.setdefault(row.id, replace(row, count=min(row.count, copies[fact.id])))
        return list(rows.values())

    def _completeness(self) -> Completeness:
        amounts = Counter[tuple[int, str]]()
        examples: dict[tuple[int, str], str | None] = {}
        for (_, rule), kind, example in self._missing():
            amounts[rule, kind] += 1
            examples[rule, kind] = example
        missing = [
            Missing(rule, kind, count, examples[rule, kind]) for (rule, kind), count in amounts.items()
        ]
        reasons = gaps(self._rules, missing)
        return Completeness(complete=not reasons, reasons=reasons, types=[self._want.type] if reasons else [])

    def _missing(self) -> Iterator[tuple[Pair, str, str | None]]:
        questions = self._open_questions({fact for fact, _ in self._pairs})
        for pair in sorted(self._pairs):
            _, status, reason, detail = self._applications.get(pair, (None, DONE, None, None))
            task = self._tasks.get(pair)
            if self._rules[pair[1]].get("state") == "dormant":
                yield pair, "dormant", None
            elif status == FAILED:
                yield pair, "suspect" if reason in SUSPECT else "failed", None
            elif task and (task.state in (READY, DEFERRED, HELD, UNNEEDED) or task.attempts):
                yield pair, "waiting", None
            elif status == CUT and reason != Reason.SCOPE:
                yield pair, reason if reason in (Reason.CAPPED, Reason.UNPAGED) else "stopped", detail
            elif status not in (DONE, CUT):
                yield pair, "doubted" if status == DOUBTED else "waiting", None
            elif pair in questions:
                yield pair, "questions", None

    def _open_questions(self, facts: Collection[int]) -> set[Pair]:
        pairs = {pair for some in batches(facts) for pair in unanswered(self._db, some)}
        return {pair for pair in pairs if not self._rules.get(pair[1], {}).get("optional")}
