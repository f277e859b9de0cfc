"""Counts and announces failed applications, and sets their suspect replies aside."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.infochunk import Fact
from ...core.listing import Doubt
from ...core.reasons import SUSPECT, Reason
from ...core.rule import Rule
from ...core.storage import RuleState, Store
from ...core.work import DOUBTED, ApplicationRow, Job, Result
from . import doubts
from .events import Events
from .graph import Graph


class Failures:
    def __init__(self, store: Store, graph: Graph, events: Events, counts: Counter[str]) -> None:
        self._store = store
        self._graph = graph
        self._events = events
        self._counts = counts
        self.states: Mapping[int, RuleState] = {}

    def judge(self, job: Job, result: Result) -> None:
        """Turns a failed result whose rows are missing into a doubt, and marks the replies of a suspect one."""
        row = result.row
        assert row
        if row.reason == Reason.MISSING:
            doubt = row.doubt or Doubt()
            doubt = replace(doubt, is_missing=True, is_odd=True)
            doubt.waits_since = doubt.waits_since or row.started
            result.status = DOUBTED
            result.row = row._replace(status=DOUBTED, doubt=doubt)
        elif row.reason in SUSPECT:
            self._mark_suspect(job.hops, row)
        if row.reason or result.paged:
            self._counts["served"] += 1
        if not row.reason and job.rule.service and (result.requests or not result.responses):
            self._counts["unserved"] += 1

    def _mark_suspect(self, responses: Sequence[int], row: ApplicationRow) -> None:
        self._store.mark_suspect([number for number in responses if number > max(row.baseline, default=0)])

    def announce(self, fact: Fact, rule: Rule, row: ApplicationRow) -> None:
        self.states[rule.id].tally["errors"] += 1
        self._counts["failed"] += 1
        self._events.after_commit("failure", [fact], rule.name, row.sentence or "")

    def decide_doubts(self, rules: Mapping[int, Rule], asked_since: float) -> bool:
        """Decides about the inputs that have lost their rows, where it can. Returns whether there were any."""
        decided = list(doubts.decided(self._store, rules, asked_since))
        for fact, rule, row, _ in decided:
            self._store.applications.put(fact.id, rule.id, row, self._store.now())
            if row.status == DOUBTED:  # It goes over its reply again, and this time that is believed.
                self._graph.changes.outdated.append((fact.id, rule.id))
                continue
            if row.reason == Reason.BROKEN:
                self._mark_suspect(row.evidence, row)
            self.announce(fact, rule, row)
        return bool(decided)
