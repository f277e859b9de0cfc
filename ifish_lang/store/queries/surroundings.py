"""Finds what a fish knows about a fact: what it led to, what led to it, and the records that hold it."""

from __future__ import annotations

from collections import Counter

from ...core.infochunk import ROOT, Fact
from .findings import Findings

MOST_STEPS = 3
_MOST_OF_A_TYPE = (
    12  # A fact with more neighbours of one type is a list of them, and says nothing about each.
)
_MOST_SHARING = 3  # So many values may share a source, as a household shares its number.
_MOST_LINKS = 200
_MOST_FACTS = 60
_LINKED = (
    "+f.retired IS NULL AND f.id IN (SELECT {} FROM link WHERE {} = ? AND retired IS NULL "
    f"LIMIT {_MOST_LINKS}) ORDER BY f.id"
)


def surroundings(findings: Findings, fact: Fact) -> list[tuple[Fact, int]]:
    """Returns the live facts near this one, each with the number of links to it, the nearest first."""
    found = {fact.id: (fact, 0)}
    wave = [fact]
    for steps in range(1, MOST_STEPS + 1):
        near = [each for source in wave for each in _neighbours(findings, source, fact)]
        if steps == 1:
            near += [*_holders(findings, fact), *findings.kin([fact])]
        wave = list({each.id: each for each in findings.entities(near) if each.id not in found}.values())
        wave = wave[: _MOST_FACTS - len(found)]
        found |= {each.id: (each, steps) for each in wave}
    return list(found.values())


def _neighbours(findings: Findings, source: Fact, start: Fact) -> list[Fact]:
    targets = findings.facts(_LINKED.format("target", "source"), source.id)
    sources = findings.facts(_LINKED.format("source", "target"), source.id)
    counts = Counter(each.type for each in (*targets, *sources))
    if source.id != start.id and counts[start.type] > _MOST_SHARING:
        return []
    return [
        each
        for each in (*targets, *sources)
        if each.id != ROOT and each.type != start.type and counts[each.type] <= _MOST_OF_A_TYPE
    ]


def _holders(findings: Findings, fact: Fact) -> list[Fact]:
    """Returns the records that were found together with the value, and have it in a field."""
    if not fact.text.startswith('"'):
        return []
    pattern = fact.text[:1000].replace("!", "!!").replace("%", "!%").replace("_", "!_")
    siblings = (
        "SELECT b.target FROM link a JOIN link b ON b.source = a.source AND b.rule = a.rule "
        "WHERE a.target = ? AND a.retired IS NULL AND b.retired IS NULL"
    )
    holding = (
        f"f.id IN ({siblings}) AND +f.retired IS NULL AND c.data LIKE ? ESCAPE '!' LIMIT {_MOST_OF_A_TYPE}"
    )
    return findings.facts(holding, fact.id, f"{{%{pattern}%")
