"""When observers are due: on growth, or when the fish is idle and something has changed."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from ...core.rule import LOCAL, Rule
from ...core.storage import Store
from ...core.work import Job
from .agenda import Agenda
from .rules import RuleIndex


def due_observers(
    store: Store, index: RuleIndex, agenda: Agenda, running: Iterable[Job], idle: bool
) -> Iterator[Rule]:
    """Marks each as run. For one that has an input, it starts a back-fill instead."""
    for rule in index.observers:
        state, growth = index.states[rule.id], rule.growth or 0.0
        count = index.watched(rule, store.facts.changes) if idle or growth else -1
        if count <= state.mark or count < state.mark * (1 + growth):
            continue
        if rule.hold and agenda.holds_requests(time.time(), observers=False):
            continue  # or a rating by the old model could land after those by the new
        busy = {job.rule.id for job in running}
        busy.update(other for other in index.rules if agenda.queue(other, LOCAL).busy)
        if rule.id in busy or any(_feeds(index, index.rules[n], rule) for n in busy if n in index.rules):
            continue
        first, state.mark = state.mark < 0, count
        if rule.inputs != () and not first:  # the back-fill has seen to its first round
            state.not_before = store.now()
            store.rules.rescan(state)
        yield rule


def first_changed(store: Store, index: RuleIndex, rules: Iterable[Rule]) -> Rule | None:
    """The first of them that is an observer and has not seen some change. Marks it as run."""
    for rule in rules:
        if rule.growth is not None and rule.inputs == ():
            state, count = index.states[rule.id], index.watched(rule, store.facts.changes)
            if count > state.mark:
                state.mark = count
                return rule
    return None


def _feeds(index: RuleIndex, rule: Rule, observer: Rule) -> bool:
    """Whether it is local work on a type that the observer watches, such as an interest rule."""
    if rule.service or rule.growth is not None:
        return False
    types = index.types_taken(rule)
    return types is None or any(index.watches(observer, name) for name in types)
