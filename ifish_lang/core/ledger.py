"""Writes down what applications found, and works out which should follow."""

from __future__ import annotations

import math
import time
from collections import Counter
from typing import NamedTuple

from ..engine.execute.executor import Watchdog, describe
from ..engine.record import interest
from ..engine.record.events import Events
from ..engine.record.graph import CLOSER, NEW, REREAD, Graph
from ..engine.schedule.agenda import Agenda
from ..engine.schedule.rules import Rulebook
from .context import Application
from .errors import Postponed, Retry, StoreError
from .infochunk import ROOT, Fact, Infochunk, Surroundings
from .limits import Limits
from .rule import ANY_HOST, LOCAL, Rule
from .setbacks import REST_SECONDS, back_off, weigh_failure
from .storage import (
    CUT,
    DONE,
    FAILED,
    HELD,
    PARTIAL,
    RATED_INPUT,
    READY,
    VOID,
    ApplicationRow,
    OutLink,
    Store,
    Task,
)
from .values import brief

_HOUR = 3600
_SCAN_STEP = 400
_STEP_SECONDS = 0.1


class Failed(NamedTuple):
    rule: str
    chunk: Infochunk
    error: str


class Ledger:
    def __init__(self, store: Store, around: Surroundings, events: Events) -> None:
        self.store, self._around, self.events = store, around, events
        self.book = Rulebook(store)
        self.agenda = Agenda(store.tasks, self.book)
        self.graph = Graph(store, self.agenda.reprioritize, self._retired)
        self.watchdog = Watchdog()
        self.limits = Limits()
        self.counts: Counter[str] = Counter()  # of this run
        self.inline_until = 0.0  # local rules run at once until then, and wait on the agenda after
        self.under_way: dict[tuple[int, int], Application] = {}  # by fact and rule
        self.due_by = 0.0  # a refresh that was due by this time belongs to the current run
        self.latest: tuple[str, Infochunk] | None = None  # the last application to end
        self.next_due = 0.0  # no sleeping task is due earlier

    def chunk(self, fact: Fact) -> Infochunk:
        return Infochunk._of(fact, self._around)

    def _retired(self, fact: Fact) -> None:
        if self.book.taking(fact.type):
            self.store.tasks.remove(fact.id, None)
        self.counts["retired"] += 1
        if self.events.listeners["retired"]:
            self.events.send("retired", self.chunk(fact))

    # What should run

    def settle(self, sweep: bool = True) -> None:
        """Offers every stirred fact to its rules. Then the graph is whole again."""
        stirred = self.graph.stirred
        while stirred:
            for fact_id in list(stirred):
                if reason := stirred.pop(fact_id, None):
                    self._consider(self.store.facts.get(fact_id), reason)
        stirred.clear()  # an emptied dict keeps its size, and going over it would stay as slow
        if not sweep:
            return
        self.graph.sweep()  # last, so that a fact which only changed its source is never retired
        for rule, dropped in self.agenda.trim():
            self.counts["dropped"] += dropped
            self.book.states[rule].tally["dropped"] += dropped

    def commit(self) -> None:
        self.inline_until = 0.0
        self.settle()
        self.agenda.catch_up()
        self.store.commit()

    def _consider(self, fact: Fact, reason: str) -> None:
        rules = self.book.taking(fact.type)
        if reason == NEW:
            self.counts["facts"] += 1
            if self.events.listeners["fact"]:
                self.events.send("fact", self.chunk(fact))
            for rule in rules:
                self.offer(rule, fact, None)
        elif rules or reason != CLOSER:
            records = self.store.records.all_of(fact.id)
            for rule in self.book.rules.values():
                if reason == REREAD and rule in rules:
                    self.offer(rule, fact, records.get(rule.id))
                elif rule in rules or rule.id in records:
                    self._review(rule, fact, records.get(rule.id), rearm=reason != CLOSER)

    def backfill(self) -> bool:
        """Goes on over the facts that were there before a rule, for one turn. False when none is left."""
        behind = False
        for rule in self.book.rules.values():
            state = self.book.states[rule.id]
            if state.scanned < state.scan_end:
                behind, high = True, min(state.scan_end, state.scanned + _SCAN_STEP)
                if self.inline_until:  # what a step has read, it should have the time to use
                    self.inline_until = max(self.inline_until, time.monotonic() + _STEP_SECONDS)
                for fact, record in self.store.scan(
                    rule.id, self.book.types_taken(rule), state.scanned, high
                ):
                    self._review(rule, fact, record)
                    if time.monotonic() >= self.inline_until > 0:
                        high = fact.id
                        break
                state.scanned = high
                self.settle()
        return behind

    def _review(self, rule: Rule, fact: Fact, record: ApplicationRow | None, rearm: bool = True) -> None:
        fresh = self.book.states[rule.id].fresh
        if rule not in self.book.taking(fact.type):
            self._void(rule, fact, record)
        elif rule.growth is not None and fact.id == ROOT:
            return  # the loop knows when it is due
        elif (
            not record or record.version != rule.version or record.status == PARTIAL or record.started < fresh
        ):
            self.offer(rule, fact, record, late=rearm)
        elif rearm:
            self._sleep_until_due(rule, fact, record.asked or record.started)

    def offer(
        self, rule: Rule, fact: Fact, record: ApplicationRow | None, fresh: float = 0.0, late: bool = False
    ) -> None:
        """Runs the rule on the fact now, puts the pair on the agenda, or finds that it does not apply."""
        chunk, task = self.chunk(fact), Task(fact.id, rule.id, LOCAL, fact.interest, fresh=fresh)
        if rule.overran:
            self.agenda.push(task)
            return
        if not self.applies(rule, chunk, task, record):
            return
        admitted = self.limits.admit(rule, fact)
        # A service that is edited, or comes late, tries stored responses first, where no host or budget holds it up.
        replays = record.version != rule.version if record else late
        at_once = rule.inline or (replays and rule.replayable and (fact.id, rule.id) not in self.under_way)
        if admitted and at_once and time.monotonic() < self.inline_until:
            if (refreshed := self.book.states[rule.id].fresh) > fresh:
                task = task._replace(fresh=refreshed)
            application = Application(rule, chunk, task, record, self.book.types, self.store.now())
            if rule.inline:
                self.watchdog.apply_inline(application)
            if rule.inline or self.watchdog.replay(application):
                self.finish(application, queued=False)
                return
        host = self._host(rule, chunk) if rule.service and not replays else LOCAL
        self.agenda.push(
            Task(fact.id, rule.id, host, fact.interest, 1.0, READY if admitted else HELD, 0, fresh)
        )

    def redo(self, fact_id: int, rule_id: int) -> None:
        """Applies a rule again: now, or else when the fact returns or the rule is loaded."""
        fact, record = self.store.facts.get(fact_id), self.store.records.get(fact_id, rule_id)
        if record and record.version != VOID:
            record = record._replace(status=PARTIAL)
            self.store.records.put(fact_id, rule_id, record, self.store.now())
            if fact.retired is None and rule_id in self.book.rules:
                self.offer(self.book.rules[rule_id], fact, record)

    def applies(self, rule: Rule, chunk: Infochunk, task: Task, record: ApplicationRow | None) -> bool:
        try:
            if rule.precondition is None or self.watchdog.call(rule.precondition, rule.timeout, chunk):
                return True
        except Exception as error:
            application = Application(rule, chunk, task, record, self.book.types, self.store.now())
            application.error = error
            self.finish(application, queued=False)
        else:
            self._void(rule, chunk._fact, record)
        return False

    def _host(self, rule: Rule, chunk: Infochunk) -> str:
        try:
            return str(self.watchdog.call(rule.host, rule.timeout, chunk)) if rule.host else ANY_HOST
        except Exception:
            return LOCAL  # the application meets the same error, and reports it

    def _void(self, rule: Rule, fact: Fact, record: ApplicationRow | None) -> None:
        if record and record.version != VOID:
            now, kept = self.store.now(), record.evidence if rule.keep else ()
            voided = record._replace(version=VOID, status=DONE, cursor=None, detail=None, evidence=kept)
            if record.detail == RATED_INPUT:
                self.graph.unrate(fact)
            self.graph.unlink(
                fact, rule.id, [arc.target for arc in self.store.links.older(fact.id, rule.id, now)]
            )
            self.store.records.put(fact.id, rule.id, voided, now)
            self.store.tasks.remove(fact.id, rule.id)

    def _sleep_until_due(self, rule: Rule, fact: Fact, asked: float) -> None:
        if rule.every:
            host = self._host(rule, self.chunk(fact)) if rule.service else LOCAL
            # A little early, or a daily cron job would find a daily rule due only every other day.
            due = asked + rule.every * (0.98 if rule.every >= _HOUR else 1)
            self.agenda.push(
                Task(
                    fact.id, rule.id, host, fact.interest, due=READY if due <= self.due_by else due, fresh=due
                )
            )
            self.next_due = min(self.next_due, due)

    # What was found

    def checkpoint(self, application: Application) -> None:
        fact = self.store.facts.get(application.fact.id)
        if fact.retired is None:
            self._write(application, fact, PARTIAL)
            application.discard()
            application.rejects = {}

    def finish(self, application: Application, queued: bool) -> None:
        rule, error, task = application.rule, application.error, application.task
        if isinstance(error, StoreError):
            raise error
        fact = self.store.facts.get(application.fact.id)
        tally = self.book.states[rule.id].tally
        tally["requests"] += application.requests
        tally["microseconds"] += int(application.seconds * 1e6)
        if fact.retired is not None:
            return
        if error:
            task = task._replace(priority=fact.interest * task.boost)
        if isinstance(error, Postponed):
            moved = task._replace(host=error.host) if error.host else task._replace(due=HELD)
            self.agenda.push(moved, replace=True)
            return
        if isinstance(error, Retry) and task.attempts + 1 < error.attempts:
            task = back_off(self.agenda.lane(task.rule, task.host), task, error)
            self.agenda.push(task, replace=True)
            self.next_due = min(self.next_due, task.due)
            return
        if queued or (application.previous and not application.edited):
            self.store.tasks.remove(fact.id, rule.id)
        tally["runs"] += 1
        self.latest = (rule.name, application.chunk)
        if error is None:
            (self._complete if rule.growth is None else self._observed)(application, fact)
        else:
            self._fail(application, fact, error)
        self._sleep_until_due(rule, fact, application.asked if error is None else time.time())
        if application.document not in (None, fact.evidence):  # it changed while the rule ran
            self.graph.stirred[fact.id] = REREAD

    def _observed(self, application: Application, fact: Fact) -> None:
        """An observer's own findings are no reason to run it again."""
        before = self.book.watched_changes(application.rule)
        self._complete(application, fact)
        self.graph.sweep()
        self.book.states[application.rule.id].mark += self.book.watched_changes(application.rule) - before

    def _complete(self, application: Application, fact: Fact) -> None:
        rule = application.rule
        replaces = application.previous and (application.edited or not (application.cut_short or rule.keep))
        unconfirmed = self._write(application, fact, CUT if application.cut_short else DONE)
        if replaces:
            stale = (
                self.store.links.older(fact.id, rule.id, application.started)
                if unconfirmed is None
                else unconfirmed
            )
            if rule.keep:  # except where a response was read again, and no longer gives them
                stale = [arc for arc in stale if arc.evidence in application.evidence]
            self.graph.unlink(fact, rule.id, [arc.target for arc in stale])
        if rule.overran or not rule.inline:
            self.agenda.lane(rule.id, application.task.host).trouble = 0
        if application.paging:
            self.book.states[rule.id].tally[f"paging: {application.paging}"] += 1
        self.counts["served"] += rule.service and bool(application.requests or application.evidence)

    def _write(self, application: Application, fact: Fact, status: str) -> list[OutLink] | None:
        """Where it comes in one piece, this also gives the standing links that it did not assert again."""
        rule, tally = application.rule, self.book.states[application.rule.id].tally
        new_before = tally["new"]
        standing: dict[int, OutLink] | None = None
        if application.cursor is None and not rule.keep:
            arcs = self.store.links.older(fact.id, rule.id, math.inf) if application.previous else ()
            standing = {arc.target: arc for arc in arcs}
        for source_id, emissions in application.emissions.items():
            source = self.store.facts.get(source_id)
            if source.retired is None:
                known = standing if source is fact else None
                replayed = known is not None and application.edited and not application.requests
                self.graph.link(source, rule.id, emissions, application.task.boost, known, tally, replayed)
        tally["fruitful"] += tally["new"] > new_before
        for fact_id, value in application.ratings:
            self.graph.rate(self.store.facts.get(fact_id), value, interest.RATED)
        if application.ratings and any(fact_id == fact.id for fact_id, _ in application.ratings):
            application.detail = RATED_INPUT
        elif application.previous and application.previous.detail == RATED_INPUT:
            self.graph.unrate(fact)
        for effect in application.effects:
            effect()
        for type_name, (count, example, reason) in application.rejects.items():
            self.store.records.reject(rule.id, type_name, count, example, reason)
            self.counts["rejected"] += count
        self._record(application, status, application.detail)
        return None if standing is None else list(standing.values())

    def _record(self, application: Application, status: str, detail: str | None) -> None:
        record = application.record(status, detail)
        self.store.records.put(application.fact.id, application.rule.id, record, self.store.now())
        if status == PARTIAL:
            application.previous = record

    def _fail(self, application: Application, fact: Fact, error: BaseException) -> None:
        rule, host = application.rule, application.task.host
        message = describe(error, rule.where)
        if isinstance(error, Retry):
            message += f" (tried {application.task.attempts + 1} times)"
        self._record(application, FAILED, brief(message, 2000))
        self.book.states[rule.id].tally["errors"] += 1
        self.counts["failed"] += 1
        self.counts["unserved"] += rule.service and bool(application.requests or not application.evidence)
        self.events.send("failure", Failed(rule.name, self.chunk(fact), message))
        if weigh_failure(self.agenda.lane(rule.id, host), application):
            self.book.states[rule.id].tally["rests"] += 1
            at = f" at {host}" if host not in (LOCAL, ANY_HOST) else ""
            self.events.notice(f"{rule.name} keeps failing{at}: resting it for {REST_SECONDS / 60:g} minutes")
