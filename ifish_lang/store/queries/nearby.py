"""Reads what a walk along links asks for. For many walks, it can read that ahead with one query for each step."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...core.infochunk import Fact
from ...core.storage import Membership
from ...core.values import batches
from ..db.database import Row, marks
from ..tables.entities import own_memberships
from .findings import Findings

_MOST_LINKS = 5000  # No more are read ahead, however far a few of the starts lead.


class Nearby:
    """Reads facts and links ahead. That changes no answer, provided that all reads are in one snapshot."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.dead_ends: set[str] = set()  # Links to facts of these types are left out.
        self._facts: dict[int, Fact] = {}
        self._links: dict[int, list[Row]] = {}
        self._memberships: dict[int, Membership] = {}

    def read_ahead(self, starts: Sequence[Fact], steps: int) -> None:
        """Reads what lies within so many links of the facts, in place of what it has read ahead before."""
        self._facts = {}
        self._links = {}
        self._memberships = {}
        wave = self._keep(starts)
        room = _MOST_LINKS
        for _ in range(steps):
            links = self._read_links(sorted(wave), room)
            room -= len(links)
            # If there was no room for all links, only the sources before the last one have theirs whole.
            self._links |= {source: [] for source in wave if room or source < links[-1][0]}
            links = [link for link in links if link[0] in self._links]
            for link in links:
                self._links[link[0]].append(link)
            targets = {link[2] for link in links} - self._facts.keys()
            wave = self._keep(list(self._findings.by_id(targets).values()))
            if not room:
                break

    def _keep(self, facts: Sequence[Fact]) -> set[int]:
        self._memberships |= {row.fact: row for row in self.memberships(facts)}
        self._facts |= {fact.id: fact for fact in facts}
        return {fact.id for fact in facts}

    def facts(self, numbers: Collection[int]) -> dict[int, Fact]:
        try:
            return {number: self._facts[number] for number in sorted(numbers)}
        except KeyError:
            return self._findings.by_id(numbers)

    def memberships(self, facts: Sequence[Fact]) -> list[Membership]:
        """Returns those of the facts that are records of an entity with several."""
        keys = self._findings.types.keys
        keyed = [fact.id for fact in facts if fact.type in keys]
        if not all(map(self._facts.__contains__, keyed)):
            return own_memberships(self._findings.db, keyed)
        return [self._memberships[fact] for fact in keyed if fact in self._memberships]

    def entities(self, facts: Sequence[Fact]) -> list[Fact]:
        """Returns the facts, each followed by the other records of its entity."""
        alone = {
            fact.id: fact for fact in facts if fact.id in self._facts and fact.id not in self._memberships
        }
        return list(facts) if len(alone) == len(facts) else self._findings.entities(facts)

    def links_from(self, facts: Sequence[Fact]) -> list[Row]:
        """Returns each link's source, rule, target, stride and count, and the type of its target."""
        sources = [fact.id for fact in facts]
        try:
            return [link for source in sorted(sources) for link in self._links[source]]
        except KeyError:
            return self._read_links(sources)

    def _read_links(self, sources: Sequence[int], limit: int = 2**62) -> list[Row]:
        passed_over = sorted(self.dead_ends) or [""]
        links: list[Row] = []
        for some in batches(sources):
            links += self._findings.db.all(
                "SELECT l.source, l.rule, l.target, l.stride, l.count, t.type FROM link l CROSS JOIN fact t "
                f"WHERE l.source IN ({marks(some)}) AND l.retired IS NULL AND t.id = l.target "
                f"AND +t.type NOT IN ({marks(passed_over)}) ORDER BY l.source, l.rule, l.target LIMIT ?",
                (*some, *passed_over, limit - len(links)),
            )
        return links
