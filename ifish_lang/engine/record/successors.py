"""Hands what services have found for a record on to its next version, until they have been asked about that one.

Otherwise a new price would retire a product's details, and a spent budget or a failed request would leave them so.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence

from ...core.clues import key_digests
from ...core.infochunk import Fact
from ...core.rule import Rule
from ...core.storage import Store
from ...core.values import batches, decode
from ...core.work import ANOTHER_RECORD, VOID
from .graph import Graph


def hand_on_findings(store: Store, graph: Graph, rules: Sequence[Rule], arrived: Collection[int]) -> None:
    """Gives the records that have just been found, or have returned, the findings of their earlier versions."""
    services = [rule for rule in rules if rule.service]
    takers = {
        kind: [rule for rule in services if not {*(rule.inputs or ())}.isdisjoint(graph.types.lineage(kind))]
        for kind in graph.types.keys
    }
    if not any(takers.values()):
        return
    for numbers in batches(arrived):
        store.facts.flush()
        store.facts.read_ahead(numbers)
        for fact in map(store.facts.get, numbers):
            if not takers.get(fact.type) or fact.retired is not None:
                continue
            if older := _versions(store, graph, fact, arrived):
                for rule in takers[fact.type]:
                    _hand_on(store, graph, rule, older, fact)


def _versions(store: Store, graph: Graph, fact: Fact, arrived: Collection[int]) -> list[int]:
    """Returns the other live records of the entity that one of this record's rules has given."""
    keys = key_digests(fact.type, graph.types.key(fact.type), decode(fact.text))
    others = [number for number in set(store.entities.sharing(keys, math.inf)) if number not in arrived]
    if not others:
        return []
    rules_of = store.entities.supports([fact.id, *others], ever=True)
    return [number for number in others if rules_of[number].keys() & rules_of[fact.id].keys()]


def _hand_on(store: Store, graph: Graph, rule: Rule, older: Sequence[int], fact: Fact) -> None:
    rows = {number: store.applications.get(number, rule.id) for number in (fact.id, *sorted(older))}
    applied = {number: row for number, row in rows.items() if row and row.version != VOID}
    owner = max(applied, key=lambda number: applied[number].started, default=fact.id)
    if owner == fact.id:
        return
    links = store.links.older(owner, rule.id, math.inf)
    targets = [store.facts.get(link.target) for link in links]
    emissions = [
        (target.type, decode(target.text), None, None, link.distance_step, link.evidence)
        for link, target in zip(links, targets, strict=True)
        for _ in range(link.copies)
    ]
    standing = {link.target: link for link in store.links.older(fact.id, rule.id, math.inf)}
    graph.link(fact, rule.id, emissions, 1.0, standing, Counter(), counted=None)
    graph.unlink(fact, rule.id, standing)
    store.applications.put(fact.id, rule.id, applied[owner]._replace(version=ANOTHER_RECORD), store.now())
    graph.changes.outdated.append((fact.id, rule.id))
