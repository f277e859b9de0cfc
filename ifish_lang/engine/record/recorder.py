"""Saves results: their facts and links, their effects, and the row that says that they are done."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, groupby, islice

from ...core.errors import StoreError
from ...core.infochunk import Fact
from ...core.plan import GAVE
from ...core.rule import Rule
from ...core.storage import OutLink, RuleState, Store
from ...core.types import Types
from ...core.values import batches
from ...core.work import (
    CUT,
    DECLINED,
    DONE,
    FAILED,
    PARTIAL,
    RETRYING,
    STORE_BROKEN,
    VOID,
    WAITING,
    ApplicationRow,
    Changes,
    Emission,
    Ended,
    Job,
    Pair,
    Result,
)
from .effects import apply_effects
from .entities import Entities
from .equal_rows import Counts, counts_of
from .events import Events
from .failures import Failures
from .graph import Graph
from .lists import Lists
from .newest import from_first_reply, newest, superseded
from .pages import Page
from .successors import hand_on_findings

COMMIT_SECONDS = 0.05
_LONGEST_GROUP = 0.4  # No group of results stays uncommitted for more seconds.


def _count_outcome(job: Job, result: Result, tally: Counter[str]) -> None:
    """Counts each input once for the share that a service answers. An edit of the service begins the count anew."""
    previous = job.previous
    if previous is None or job.edited or not (previous.asked or previous.status in (DONE, CUT)):
        tally["asked"] += 1
        if any(result.emissions.values()) or (result.paged and result.read and result.read.rows):
            tally["answered"] += 1


class Recorder:
    def __init__(self, store: Store, events: Events) -> None:
        self._store = store
        self._events = events
        self._entities = Entities(store, events.notice)
        self.importing = self._entities.importing
        self._graph = Graph(store, self._entities, self._announce)
        self._lists = Lists(store, self._graph, events.notice)
        self._rules: dict[int, Rule] = {}
        self._states: Mapping[int, RuleState] = {}
        self._rule_ids: dict[str, int] = {}
        self._targets: dict[int, list[Fact]] = {}  # For the lists of emissions at hand, by their `id`.
        self._group_seconds = COMMIT_SECONDS
        self.counts: Counter[str] = Counter()  # They count this run alone.
        self._failures = Failures(store, self._graph, events, self.counts)

    def register(self, rules: Sequence[Rule], states: Mapping[int, RuleState], types: Types) -> None:
        self._rule_ids = {rule.name: rule.id for rule in rules}
        self._states = states
        self._failures.states = states
        self._graph.types = types
        self._rules = {rule.id: rule for rule in rules}
        self._entities.register(rules, types)

    def _announce(self, event: str, facts: Collection[Fact]) -> None:
        self.counts[event] += len(facts)
        self._events.after_commit(event, facts)

    def report_links(self) -> None:
        """Has the changes list each new link from now on."""
        self._graph.reports_links = True

    def save(self, results: Sequence[Ended]) -> Changes | None:
        has_news = False
        # An observer retires facts as it is saved, so nothing may be looked up across it.
        for is_observer, group in groupby(results, lambda ended: ended[0].rule.growth is not None):
            some = list(group)
            self._targets = {} if is_observer or len(some) == 1 else self._intern(some)
            for job, result in some:
                has_news |= self._save_result(job, result)
        return self._take_changes() if has_news else None

    def _intern(self, results: Sequence[Ended]) -> dict[int, list[Fact]]:
        """Finds or makes the facts of all the results at once, as far as they are sure to be linked."""
        facts = self._store.facts
        lists = [
            emissions
            for job, result in results
            if result.status is DONE
            and not (result.keeps or result.unchanged)
            and (emissions := result.emissions.get(job.fact.id))
            and facts.get(job.fact.id).retired is None
        ]
        targets = iter(facts.intern(list(chain.from_iterable(lists))))
        return {id(emissions): list(islice(targets, len(emissions))) for emissions in lists}

    def _save_result(self, job: Job, result: Result) -> bool:
        """Tells whether the result may have changed anything."""
        status = result.status
        row = result.row
        rule = job.rule
        if row is None:
            if status != DECLINED:
                return False
            self._note_rejects(job, result, self._store.now())
            return self._void(job)
        if status == STORE_BROKEN:
            raise StoreError(row.detail)
        fact = self._store.facts.get(job.fact.id)
        tally = self._states[rule.id].tally
        if status != PARTIAL:
            tally["requests"] += result.requests
            tally["microseconds"] += int(result.seconds * 1e6)
        if fact.retired is None and status in (DONE, CUT, PARTIAL, FAILED):
            if status != PARTIAL:
                tally["runs"] += 1
            self._save(job, result, fact)
        if status not in (PARTIAL, WAITING, RETRYING):
            self._lists.forget(job)
        return fact.retired is None and status not in (WAITING, RETRYING)

    def _save(self, job: Job, result: Result, fact: Fact) -> None:
        assert result.row
        rule = job.rule
        if result.unchanged_pages and result.status != PARTIAL:
            self._store.links.confirm_from(fact.id, rule.id, result.unchanged_pages, self._store.now())
        if result.status == FAILED:
            self._failures.judge(job, result)
            self._lists.fail(job, result)
        elif result.unchanged:
            self._store.links.confirm(fact.id, rule.id, self._store.now())
            self.counts["served"] += 1
        elif rule.growth is None:
            self._write(job, result, fact)
        else:  # An observer's own findings are no reason to run it again.
            before = self._store.facts.changes.copy()
            self._write(job, result, fact)
            self._graph.retire_unreachable()
            self._graph.changes.by_observers.append((rule, self._store.facts.changes - before))
        if result.status == FAILED:
            self._failures.announce(fact, rule, result.row)
        self._store.applications.put(fact.id, rule.id, result.row, self._store.now())

    def decide_doubts(self, asked_since: float) -> bool:
        """Decides about the inputs that have lost their rows, where it can. Returns whether there were any."""
        return self._failures.decide_doubts(self._rules, asked_since)

    def _write(self, job: Job, result: Result, fact: Fact) -> None:
        rule = job.rule
        tally = self._states[job.rule.id].tally
        new_before = tally["new"]
        # If the result is not paged, the links that it does not assert again are left over in this.
        standing: dict[int, OutLink] | None = None
        if not (result.paged or result.keeps or result.unchanged_pages):
            standing = self._standing_links(job) if job.previous else {}
        counts = counts_of(standing.values()) if standing and result.read else {}
        page = self._lists.page_of(job, result) if result.paged and not result.keeps else None
        for source_id, emissions in result.emissions.items():
            source = self._store.facts.get(source_id)
            if source is fact:
                self._link(job, result, source, emissions, standing, page)
            elif source.retired is None:
                self._link(job, result, source, emissions, None, None)
        if page and page.of_pass.has_overlap and result.row:  # Another run would not know of it.
            result.row = result.row._replace(cursor=None)

        if rule.service and result.status != PARTIAL:
            _count_outcome(job, result, tally)
        if tally["new"] > new_before:
            tally["fruitful"] += 1
        if result.effects or (job.previous and job.previous.rated_input):
            apply_effects(self._store, self._graph, self._rule_ids, job, result, fact)
        if result.row and (result.rejects or job.previous):
            self._note_rejects(job, result, result.row.started)
        if result.status != PARTIAL:
            if job.previous or result.read or rule.replace:
                self._replace_links(job, result, fact, standing, counts)
            if result.paging:
                tally[f"paging: {result.paging}"] += 1
            if rule.service and (result.requests or result.responses):
                self.counts["served"] += 1

    def _standing_links(self, job: Job) -> dict[int, OutLink]:
        return {link.target: link for link in self._store.links.older(*job.pair, math.inf)}

    def _link(
        self,
        job: Job,
        result: Result,
        source: Fact,
        emissions: list[Emission],
        standing: dict[int, OutLink] | None,
        page: Page | None,
    ) -> None:
        assert result.row
        rule = job.rule
        types = self._graph.types
        tally = self._states[job.rule.id].tally
        if result.keeps and any(emission[0] in types.keys for emission in emissions):
            emissions, older = newest(self._store, types, source, rule.id, emissions, set(result.responses))
            self._graph.unlink(source, rule.id, older)
        if result.keeps and job.edited:
            emissions = from_first_reply(emissions)
        replayed = standing is not None and job.edited and not result.requests and result.status == DONE
        targets = self._targets.pop(id(emissions), None)
        self._graph.link(
            source, rule.id, emissions, job.task.boost, standing, tally, replayed, rule.counted, page, targets
        )
        if job.previous and result.status == PARTIAL and types.keys and not result.keeps:
            links = superseded(self._store, types, source, rule.id, emissions, result.row.started)
            self._graph.unlink(source, rule.id, links)
            if page:
                page.of_pass.drawn_on.update(link.evidence for link in links.values())
        for kind in {emission[0] for emission in emissions}:
            tally[f"{GAVE}{kind}"] = 1

    def _replace_links(
        self, job: Job, result: Result, fact: Fact, left: dict[int, OutLink] | None, counts: Counts
    ) -> None:
        """Retires the links that an earlier run of the application made, and that this one has not made again."""
        rule = job.rule
        links = self._store.links
        assert result.row
        started = result.row.started
        stale: list[OutLink] = []
        if job.previous and (job.edited or not result.keeps):
            stale = links.older(fact.id, rule.id, started) if left is None else list(left.values())
            if result.keeps:  # Only a response that was read again can show that it no longer gives them.
                stale = [link for link in stale if link.evidence in result.responses]
        if result.read:
            self._lists.end(job, result, fact, stale, counts)
        else:
            self._graph.unlink(fact, rule.id, [link.target for link in stale])
        if rule.replace and result.status in (DONE, CUT):
            sources = links.swap_sources(rule.id, result.emissions.keys() - {fact.id})
            are_all_known = not job.previous or (job.previous.status == DONE and not job.edited)
            for source in sources if are_all_known else links.sources_of_rule(rule.id):
                if source != fact.id:
                    self.unlink(self._store.facts.get(source), rule.id, started)

    def _void(self, job: Job) -> bool:
        """Takes back the findings of a rule that no longer applies to the job's fact, and tells whether it had run."""
        row = job.previous
        rule = job.rule
        if row is None or row.version == VOID:
            return False
        fact = self._store.facts.get(job.fact.id)
        if row.rated_input:
            self._graph.unrate(fact)
        for source in {fact.id, *(self._store.links.sources_of_rule(rule.id) if rule.replace else ())}:
            self.unlink(self._store.facts.get(source), rule.id)
        kept = row.evidence if rule.keep else ()
        voided = ApplicationRow(VOID, DONE, row.started, row.asked, row.since, None, None, kept)
        self._store.applications.put(fact.id, rule.id, voided, self._store.now())
        return True

    def _take_changes(self) -> Changes:
        """Returns the changes since the last call, for the scheduler."""
        changes = self._graph.changes
        self._graph.changes = Changes()
        changes.unsettled = bool(self._graph.cut_off) or self._entities.is_behind
        changes.merges_later = not self._graph.cut_off and self._entities.may_wait() > 0
        changes.spares_rules = changes.merges_later and not self._entities.is_behind_for_rules
        return changes

    def settle(self, is_busy: bool = False) -> Changes | None:
        if self._graph.changes:  # The rules go first, so that a fact which only changes its source stays.
            return self._take_changes()
        merges = self._entities.is_behind and not (is_busy and self._entities.may_wait())
        if not (self._graph.cut_off or merges):
            return None
        if self._graph.cut_off:
            first = self._store.facts.first_of_key
            arrived = {
                fact for fact, was_live in self._entities.was_live.items() if not (was_live or fact in first)
            }
            hand_on_findings(self._store, self._graph, list(self._rules.values()), arrived)
        self._graph.retire_unreachable()
        if not (is_busy and self._entities.may_wait()):
            self._entities.update(self._graph.changes)
            self._entities.questions.link(self._graph.link, self._graph.unlink)
            for notice in self._entities.regrouping.take_notices():
                self._events.notice(notice)
        return self._take_changes()

    def commit_in(self) -> float:
        opened = self._store.open_since
        if opened is None:
            return math.inf
        return max(opened + self._group_seconds - time.monotonic(), self._entities.may_wait())

    def commit(self) -> None:
        began = time.monotonic()
        self._store.commit()
        # Groups grow until committing them takes only a small share of the time.
        self._group_seconds = min(_LONGEST_GROUP, max(COMMIT_SECONDS, 25 * (time.monotonic() - began)))

    # The following methods save what the user says. The next `settle` passes on what that changes.

    def link(self, source: Fact, rule: int, emissions: Sequence[Emission]) -> None:
        self._graph.link(source, rule, emissions, 1.0, None, self._states[rule].tally)

    def unlink(self, source: Fact, rule: int, before: float = math.inf, spared: str | None = None) -> None:
        """Retires the rule's links from the source that were last seen before then, but for those to one type."""
        targets = [link.target for link in self._store.links.older(source.id, rule, before)]
        self._graph.unlink(source, rule, [n for n in targets if self._store.facts.get(n).type != spared])

    def regroup(self, facts: Collection[int]) -> None:
        """Has the entities of these records worked out anew, after a ruling about them."""
        for fact in map(self._store.facts.get, facts):
            self._entities.note_liveness(fact, was_live=fact.retired is None)

    def rate(self, fact: Fact, interest: float, tier: int) -> None:
        self._graph.rate(fact, interest, tier)

    def unrate(self, fact: Fact, tier: int) -> None:
        self._graph.unrate(fact, tier)

    def reject(self, pair: Pair, rejects: Mapping[str, tuple[int, str, str]], started: float = 0.0) -> None:
        if rejects:
            self._store.applications.reject(pair, started, rejects)
            self.counts["rejected"] += sum(count for count, _, _ in rejects.values())

    def _note_rejects(self, job: Job, result: Result, started: float) -> None:
        """Stores the invalid values. They replace those of an earlier run, once all has been read again."""
        pair = (job.fact.id, job.rule.id)
        self.reject(pair, result.rejects, started)
        has_read_all = not (result.unchanged_pages or (result.keeps and job.rule.service))
        if result.status != PARTIAL and has_read_all:
            self._store.applications.forget_earlier_rejects(pair, started)

    def invalidate(self, key: str) -> None:
        """Notes that what the key stands for has changed, so that its readers run again."""
        self._graph.changes.keys.add(key)

    def retract(self, rule: int) -> None:
        """Takes back all that a rule has asserted."""
        store = self._store
        for sources in batches(store.links.sources_of_rule(rule), 400):
            store.facts.read_ahead([*sources, *store.links.read_ahead(rule, sources)])
            for source in sources:
                self.unlink(store.facts.get(source), rule)
            store.make_room()
            # They may be millions. As they only fall, the scheduler need not hear of them.
            store.tasks.reprioritize(self._graph.changes.interests)
            self._graph.changes.interests.clear()
        for fact_id in store.applications.rated_by(rule):
            self._graph.unrate(store.facts.get(fact_id))
        store.applications.void_all(rule)
