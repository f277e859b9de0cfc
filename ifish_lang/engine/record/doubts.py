"""Decides about inputs that have lost their rows, once their service has asked about its other inputs too.

One page among many may be deleted. If most of them seem to be, it is the source that is broken.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import suspect_advice
from ...core.infochunk import ROOT, Fact
from ...core.listing import MANY, Doubt
from ...core.reasons import SUSPECT, Reason
from ...core.rule import Rule
from ...core.storage import InputCounts, Store
from ...core.work import DOUBTED, FAILED, ApplicationRow


class Doubted(NamedTuple):
    fact: Fact
    rule: Rule
    row: ApplicationRow
    doubt: Doubt


def decided(store: Store, rules: Mapping[int, Rule], asked_since: float) -> Iterator[Doubted]:
    """Yields each application that can be decided, with its new row. One that is still doubted is to be believed."""
    waiting = _by_rule(store, rules, DOUBTED, (Reason.MISSING, Reason.EMPTIED))
    suspects = _by_rule(store, rules, FAILED, SUSPECT) if waiting else {}
    for rule, doubted in waiting.items():
        since = min(each.doubt.waits_since for each in doubted)
        if store.tasks.has_refreshes(rule, since):
            continue
        store.flush()
        inputs = store.applications.count_inputs(rule, min(since, asked_since))
        missing = [each for each in doubted if each.row.reason == Reason.MISSING]
        all_missing = len(missing) + sum(each.doubt.is_missing for each in suspects.get(rule, ()))
        seeds_missing = sum(each.fact.parent == ROOT for each in missing)
        for each in doubted:
            if each.row.reason == Reason.MISSING and 2 * all_missing > inputs.all:
                yield _suspect(each, Reason.BROKEN, _share(all_missing, inputs), store.now())
            elif _needs_later_read(each, len(doubted), seeds_missing, inputs):
                yield _suspect(each, Reason.SHRUNK, _share(len(doubted), inputs), store.now())
            else:
                yield each._replace(row=each.row._replace(doubt=replace(each.doubt, is_alone=True)))


def _by_rule(
    store: Store, rules: Mapping[int, Rule], status: str, reasons: tuple[Reason, ...]
) -> dict[int, list[Doubted]]:
    found = defaultdict(list)
    for fact_id, rule in store.applications.ended_with(status, reasons):
        fact = store.facts.get(fact_id)
        row = store.applications.get(fact_id, rule)
        if rule in rules and fact.retired is None and row:
            found[rule].append(Doubted(fact, rules[rule], row, row.doubt or Doubt()))
    return found


def _needs_later_read(each: Doubted, doubted: int, seeds_missing: int, inputs: InputCounts) -> bool:
    """Tells whether so many of the inputs that were asked about have lost their rows that one read is too little."""
    if each.doubt.short_rows is not None and (each.row.replied or each.row.started) > each.doubt.short_at:
        return False
    if each.doubt.is_odd:
        return True
    if each.row.reason == Reason.EMPTIED:
        return doubted >= MANY and 2 * doubted > inputs.asked
    # All of a crawl hangs on its first page.
    is_start = each.fact.parent == ROOT and 2 * seeds_missing > inputs.seeds
    return is_start or (doubted > 1 and 2 * doubted > inputs.asked)


def _share(count: int, inputs: InputCounts) -> str:
    return f", as for {count:,} of the {inputs.all:,} inputs that had findings" if count > 1 else ""


def _suspect(each: Doubted, reason: Reason, share: str, now: float) -> Doubted:
    doubt = replace(each.doubt, waits_since=0.0)
    if reason == Reason.SHRUNK:
        doubt = replace(doubt, short_rows={}, short_at=now)
    detail = suspect_advice(f"{each.row.detail}{share}", reason)
    return each._replace(row=each.row._replace(status=FAILED, reason=reason, detail=detail, doubt=doubt))
