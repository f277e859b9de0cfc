"""Explains why a fish believes something: the links that lead to it, back to the seeds."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from ...core.infochunk import ROOT, Fact
from ...core.units import timestamp
from ...core.values import Json
from ..tables.responses import url_of
from .findings import Findings
from .reports import abouts

SOURCES_OF_SUBJECT = 10
SOURCES_OF_ANCESTOR = 3
OTHER_PARENTS = 20  # A link shows at most so many.
FACTS_IN_FULL = 40  # Beyond so many, only each fact's shortest path is followed.


@dataclass(frozen=True)
class Explanation:
    """Holds a piece of the graph: `subjects` are ids in `facts`, and `links` lead to them from the seeds."""

    subjects: list[int]
    facts: list[dict[str, Json]]
    links: list[dict[str, Json]]


def explain(
    findings: Findings, subjects: Sequence[Fact], everything: bool, sources: int, within: Collection[int] = ()
) -> Explanation:
    """Returns the subjects' derivations.

    Where a fact has links from the facts `within`, its others are only counted.
    """
    subjects = findings.entities(subjects)
    # Of one chunk's facts, the last to be derived comes first: its derivation has the others in it.
    places = {fact.chunk: place for place, fact in enumerate(subjects)}
    subjects.sort(key=lambda fact: (places[fact.chunk], -fact.distance))
    rules = abouts(findings.db)
    facts: list[dict[str, Json]] = []
    links: list[dict[str, Json]] = []
    queue = deque(subjects)
    seen = {fact.id for fact in subjects}
    while queue:
        fact = queue.popleft()
        width = 1 if len(facts) >= FACTS_IN_FULL else SOURCES_OF_ANCESTOR
        if len(facts) < min(len(subjects), FACTS_IN_FULL):
            width = sources
        incoming, total = _links_into(findings, fact, None if everything else width, within)
        facts.append(_describe(fact) | {"more_sources": total - len(incoming)})
        parents = ([own, *_other_parents(findings, own, rules, everything)] for own in incoming)
        for link in chain.from_iterable(parents):
            ancestors = [link["source"]]
            if origin := "with" not in link and rules.get(link["rule"], {}).get("installed"):
                link["installed_by"] = origin
                ancestors.append(origin["fact"])
            links.append(link)
            for ancestor in ancestors:
                if ancestor and ancestor not in seen:
                    seen.add(ancestor)
                    queue.extend(findings.facts("f.id = ?", ancestor))
    return Explanation([fact.id for fact in subjects], facts, links)


def _other_parents(findings: Findings, link: Json, rules: Json, everything: bool) -> list[dict[str, Json]]:
    """Returns a link for each other record of a merged input, and for each record that a join matched."""
    sql = "SELECT a.joined FROM application a JOIN rule r ON r.id = a.rule WHERE a.fact = ? AND r.name = ?"
    joined = json.loads(findings.db.value(sql, (link["source"] or ROOT, link["rule"])) or "{}")
    if rules.get(link["rule"], {}).get("merged"):
        joined = {"input": [link["source"]]} | joined
    parents = [
        link | {"source": fact.id, "with": name, "response": None, "url": None, "note": None}
        for name, numbers in joined.items()
        for fact in findings.entities(list(findings.by_id(numbers).values()))
        if (name, fact.id) != ("input", link["source"])
    ]
    if not everything and len(parents) > OTHER_PARENTS:
        link["more_parents"] = len(parents) - OTHER_PARENTS
        parents = parents[:OTHER_PARENTS]
    return parents


def _describe(fact: Fact) -> dict[str, Json]:
    return {
        "fact": fact.id,
        "id": fact.chunk,
        "type": fact.type,
        "data": json.loads(fact.text),
        "depth": None if fact.retired else fact.depth,
        "interest": round(fact.interest, 9),
        "retired": fact.retired and timestamp(fact.retired),
    }


def _links_into(
    findings: Findings, fact: Fact, limit: int | None, within: Collection[int]
) -> tuple[list[dict[str, Json]], int]:
    """Returns the links on the shortest path first, then one of each other rule, then the nearest to the seeds."""
    live = "AND l.retired IS NULL AND s.retired IS NULL" if fact.retired is None else ""
    rows = findings.db.all(
        "SELECT l.source, l.rule, l.note, l.first_seen, l.last_seen, l.retired, l.evidence, count(*) OVER () "
        f"FROM link l JOIN fact s ON s.id = l.source WHERE l.target = ? {live} "
        "ORDER BY l.source <> ?, row_number() OVER (PARTITION BY l.rule ORDER BY s.distance, l.source), "
        "s.distance, l.rule LIMIT ?",
        (fact.id, fact.parent, 2**62 if within else limit or 2**62),
    )
    chosen = ([row for row in rows if row[0] in within] or rows)[:limit]
    links = [
        {
            "source": None if source == ROOT else source,
            "rule": findings.rule_name(rule),
            "target": fact.id,
            "response": evidence,
            "url": evidence and url_of(findings.db, evidence),
            "note": note and json.loads(note),
            "first_seen": timestamp(first),
            "last_seen": timestamp(last),
            "retired": retired and timestamp(retired),
        }
        for source, rule, note, first, last, retired, evidence, _ in chosen
    ]
    return links, rows[0][-1] if rows else 0
