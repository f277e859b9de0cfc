"""Tells the changes that a source has made from those of an edit or a first fill.

It follows each changed fact back to the first that has stayed, and then judges the applications in between.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..core.entities import differences
from ..core.infochunk import ROOT, Fact
from ..core.values import Json, decode
from ..core.work import Pair
from ..lang.compile.rules import Definition
from ..store.queries import past
from ..store.queries.changes import Change
from ..store.queries.findings import Findings
from .quiet import EDITED, FILLING
from .readings import Cause, Period, Reading, Verdict

_MOST_READINGS = 2000  # So many are kept in memory.


class Causes:
    def __init__(self, period: Period, definitions: Mapping[str, Definition]) -> None:
        self._period = period
        self._db = period.store.db
        self._fact = period.store.facts.get
        self._findings = Findings(self._db)
        self._definitions = {definition.rule.id: definition for definition in definitions.values()}
        self._readings: dict[Pair, Reading] = {}
        self._verdicts = {ROOT: Verdict(Cause.EDIT, self._fact(ROOT))}
        # For a retired fact: the live one that stands in for it, or else whether the source has dropped it.
        self._fates: dict[int, Fact | bool] = {}

    @property
    def is_first_fill(self) -> bool:
        """Tells whether the fish was empty, so that no row need be looked at."""
        quiet = self._period.quiet
        return quiet.stage == EDITED and not (quiet.awaited or any(quiet.rules.values()))

    def news(self, change: Change) -> Change | None:
        """Returns the part of the change that the source has made."""
        facts = [fact for fact in self._findings.with_id(change.finding.id) if fact.type == change.type]
        if change.change == "gone":
            records = [*facts, *self._retired_records(change)]
            return change if any(map(self._is_dropped, records)) else None
        records = self._findings.entities([fact for fact in facts if fact.retired is None])
        verdicts = [(fact, self._best_verdict(fact)) for fact in records if not self._was_live(fact)]
        if change.change == "new" and any(verdict.cause is Cause.SOURCE for _, verdict in verdicts):
            return change
        before = self._before(change, verdicts)
        return replace(change, change="changed", before=before) if before else None

    def awaited(self) -> Iterator[Pair]:
        """Yields the unfinished applications whose further findings will be news."""
        unfinished = [*self._readings_of(past.half_read(self._db)), *self._never_finished()]
        return (pair for pair, reading in unfinished if reading.cause is not Cause.EDIT)

    def is_restoring(self) -> bool:
        """Tells whether an edit has left rows in a state that is neither the old one nor the new."""
        if past.is_confirming(self._db) or any(reading.is_restoring for _, reading in self._never_finished()):
            return True
        return any(reading.is_half_edited for _, reading in self._readings_of(past.half_read(self._db)))

    def _never_finished(self) -> Iterator[tuple[Pair, Reading]]:
        first_facts = [fact for fact, _ in self._period.quiet.awaited]
        first_facts.append(past.first_fact_after(self._db, self._period.since))
        return self._readings_of(
            [] if self.is_first_fill else past.never_finished(self._db, min(first_facts))
        )

    def _readings_of(self, applications: list[Pair]) -> Iterator[tuple[Pair, Reading]]:
        for pair in applications:
            fact = self._fact(pair[0])
            if fact.retired is None and (reading := self._reading(fact, pair[1])):
                yield pair, reading

    def _before(self, change: Change, verdicts: list[tuple[Fact, Verdict]]) -> dict[str, Json]:
        """Returns the earlier values of the fields that the source has changed."""
        row = change.finding.data
        stored = change.before or {}
        before = {"text": stored["text"]} if change.lines else {}
        whole = [fact for fact, verdict in verdicts if verdict.cause is Cause.SOURCE]
        if stored:
            whole += filter(self._is_dropped, self._retired_records(change))
        for fact in whole:
            before |= {name: stored[name] for name in decode(fact.text) if name in stored}
        for fact, verdict in verdicts:
            if verdict.cause is Cause.BOTH:
                own = decode(fact.text)
                shown = (name for name in differences(verdict.before, own) if own.get(name) == row.get(name))
                before |= {name: verdict.before.get(name) for name in shown}
        return before

    def _retired_records(self, change: Change) -> list[Fact]:
        """Returns the records of the row's entity that were retired in this period."""
        keys = self._findings.clues(change.type, change.finding.data).surest
        return [fact for fact in self._findings.sharing(keys) if (fact.retired or 0) > self._period.since]

    def _was_live(self, fact: Fact) -> bool:
        return past.was_live(self._db, fact.id, self._period.since)

    def _reading(self, fact: Fact, rule: int) -> Reading | None:
        """Returns a rule's work on a fact, or None if the rule only links seeds or is no longer loaded."""
        if rule not in self._definitions:
            return None
        if (fact.id, rule) not in self._readings:
            if len(self._readings) >= _MOST_READINGS:
                del self._readings[next(iter(self._readings))]
            definition = self._definitions[rule]
            reading = Reading(self._period, definition, fact, self._verdict(fact))
            self._readings[fact.id, rule] = reading
            if reading.cause is Cause.EDIT and self._has_other_news(definition, fact, reading):
                reading.cause = Cause.BOTH
            return reading
        self._readings[fact.id, rule] = self._readings.pop((fact.id, rule))  # The least used goes first.
        return self._readings[fact.id, rule]

    def _has_other_news(self, definition: Definition, fact: Fact, reading: Reading) -> bool:
        """Tells whether the source has changed a row that the rule joins, or another record that it sees merged."""
        if definition.rule.name not in self._period.quiet.rules or not self._verdict(fact).earlier:
            return False
        joined = (reading.row and reading.row.joined) or {}
        others = list(self._findings.by_id([number for some in joined.values() for number in some]).values())
        others += [fact] if definition.rule.merged else []
        records = (record for record in self._findings.entities(others) if record.retired is None)
        return any(self._verdict(record).cause is not Cause.EDIT for record in records)

    def _verdict(self, fact: Fact) -> Verdict:
        """Judges a fact by its shortest path from a seed, which may be too long for recursion."""
        path = []
        while fact.id not in self._verdicts:
            is_old = self._was_live(fact)
            self._verdicts[fact.id] = Verdict(Cause.EDIT, fact if is_old else None)
            if not is_old:
                path.append(fact)
                fact = self._fact(fact.parent)
        for fact in reversed(path):
            self._verdicts[fact.id] = self._judge(fact, past.finders(self._db, fact.id, fact.parent))
        return self._verdicts[fact.id]

    def _best_verdict(self, fact: Fact) -> Verdict:
        """Judges a fact by all the applications that have found it."""
        return self._judge(fact, past.finders(self._db, fact.id, None))

    def _judge(self, fact: Fact, finders: list[Pair]) -> Verdict:
        """Judges a fact by these applications. It is news if it is news for one of them."""
        best = Verdict(Cause.EDIT)
        for number, rule in finders:
            source = self._fact(number)
            reading = self._reading(source, rule) if source.retired is None else None
            verdict = reading.verdict(fact) if reading else best
            if verdict.cause is not Cause.EDIT:
                return verdict
            best = verdict if verdict.earlier else best
        return best

    def _is_dropped(self, fact: Fact) -> bool:
        return fact.retired is not None and self._fate(fact) is True

    def _fate(self, fact: Fact) -> Fact | bool:
        """Returns the live fact that replaces a retired one, or else whether the source has dropped it."""
        path = []
        while fact.retired is not None and fact.id not in self._fates:
            self._fates[fact.id] = False
            path.append(fact)
            fact = self._fact(fact.parent)
        fate = fact if fact.retired is None else self._fates[fact.id]
        for fact in reversed(path):
            fate = self._fates[fact.id] = fate if isinstance(fate, bool) else self._fate_under(fact, fate)
        return fate

    def _fate_under(self, fact: Fact, source: Fact) -> Fact | bool:
        """Does the same for one step of the path. `source` is the fact's parent, or replaces that."""
        is_dropped = False
        for _, rule in past.finders(self._db, fact.id, fact.parent, self._period.since):
            reading = self._reading(source, rule)
            if reading is None:  # A seed that goes without an edit was removed by the user, as at any time.
                is_dropped |= self._period.quiet.stage == FILLING
            elif reading.cause is not Cause.SOURCE and (successor := reading.counterpart(fact, now=True)):
                return successor
            else:
                is_dropped |= reading.has_lost(fact)
        return is_dropped
