"""Finds what has come of one value: the nearest facts of a type that derive from it, or why there are none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...core.goals import ROOT_TYPE
from ...core.infochunk import DEPTH, Fact
from ...core.reasons import REMARKS, sentence
from ...core.reasons import Reason as Outcome
from ...core.tracing import Trace
from ...core.values import Json, brief, decode, growing_batches
from ...core.work import CUT, DOUBTED, FAILED, HELD, OUTDATED, PARTIAL, SLEEPING, UNNEEDED, VOID, Pair
from ..db.database import marks
from ..tables.entities import public_name
from ..tables.responses import url_of
from .findings import Findings
from .nearby import Nearby
from .questions import unanswered
from .reports import OWN_RULES
from .routes import loaded_rules, paths_of, type_graph


class Reason(NamedTuple):
    rule: str | None
    reason: str
    detail: str


class Walk(NamedTuple):
    found: dict[str, list[Fact]]  # It has each wanted type that was reached.
    visited: list[Fact]
    led_on: dict[tuple[int, int], set[str]]  # For each fact and rule, it has the types that were given.
    counts: dict[int, int]  # For each fact that came several times, it says how often.
    links: dict[str, int]  # For each type that was reached, so many links lead there.
    only: Collection[Pair] | None = None  # No other applications are of interest.


# It gets the facts that so many links have led to, and returns those to go on from.
Sieve = Callable[[list[Fact], int], list[Fact]]


class Derivations:
    def __init__(self, findings: Findings, wanted: Sequence[str]) -> None:
        self._findings = findings
        self._db = findings.db
        self._wanted = wanted
        self._max_depth = (self._db.meta("progress") or {}).get("max_depth")
        self._rules = {
            number: about | {"name": name, "version": version, "scanning": range(scanned + 1, scan_end + 1)}
            for number, name, text, version, scanned, scan_end in self._db.all(
                "SELECT id, name, about, version, scanned, scan_end FROM rule ORDER BY name"
            )
            if (about := decode(text)).get("state") != "unloaded" and public_name(name) not in OWN_RULES
        }
        self._graph = graph = type_graph(findings, loaded_rules(findings))
        self._leading = {kind: graph.rules_leading_to(kind) for kind in wanted}
        # Only these can link a value to the wanted type. The others matter while their work is unfinished.
        self._linking = {kind: graph.rules_leading_to(kind, inputs_only=True) for kind in wanted}
        self._families = {kind: findings.types.family(kind) for kind in wanted}
        self._takers = cache(self._rules_taking)
        self.nearby = Nearby(findings)

    def walk(self, start: Fact, sieve: Sieve | None = None) -> Walk:
        """Follows links from the fact, breadth first, until each wanted type is found.

        It passes another value of the start's own type only by a link that adds no depth, since what follows
        from a paper's references is not about that paper.
        """
        types = self._findings.types
        own = types.lineage(start.type) if start.type in types.keys else ()
        return self.follow(start, start.type, {kind: [start] for kind in self._wanted if kind in own}, sieve)

    def follow(
        self, start: Fact, own_type: str, found: dict[str, list[Fact]], sieve: Sieve | None = None
    ) -> Walk:
        """Walks on from a fact, for a value of `own_type` that has led to it, and has `found` some types already."""
        nearby = self.nearby
        steps = 0
        wave = nearby.entities(sieve([start], steps) if sieve else [start])
        walk = Walk(found, [], defaultdict(set), {}, dict.fromkeys(found, steps))
        seen = {fact.id for fact in wave}
        while wave and len(walk.found) < len(self._wanted):
            steps += 1
            walk.visited.extend(wave)
            links = nearby.links_from(wave)
            for _, _, target, _, count, _ in links:
                if count > walk.counts.get(target, 1) and target not in seen:
                    walk.counts[target] = count
            for kind, family in self._families.items():
                hits = {link[2] for link in links if link[5] in family} - seen
                if hits and kind not in walk.found:
                    walk.found[kind] = list(nearby.facts(hits).values())
                    walk.links[kind] = steps
            if len(walk.found) == len(self._wanted):
                break
            onward = {}
            for source, rule, target, step, _, kind in links:
                walk.led_on[source, rule].add(kind)
                if target not in seen and (kind != own_type or step != DEPTH):
                    onward[target] = kind
            facts = nearby.facts(onward)
            wave = [facts[target] for target in onward]
            wave = sieve(wave, steps) if sieve else wave
            wave = [fact for fact in nearby.entities(wave) if fact.id not in seen]
            seen.update(fact.id for fact in wave)
        return walk

    def pass_over_if_dead_end(self, kind: str) -> None:
        """Has later walks leave out a type that is not wanted, and from which nothing follows or is to follow."""
        is_wanted = not {*self._wanted}.isdisjoint(self._findings.types.lineage(kind))
        if is_wanted or any(self._takers(kind, wanted) for wanted in self._wanted):
            return
        sql = "SELECT 1 FROM fact f CROSS JOIN link l WHERE f.type = ? AND f.retired IS NULL AND l.source = f.id"
        if not self._db.one(f"{sql} LIMIT 1", (kind,)):
            self.nearby.dead_ends.add(kind)

    def _rules_taking(self, kind: str, wanted: str) -> list[int]:
        """Returns the rules that take facts of a type, and lead to the wanted one."""
        if kind == ROOT_TYPE:
            return [
                rule
                for rule in self._rules
                if rule in self._leading[wanted] and not self._graph.rules[rule].inputs
            ]
        return [
            rule for rule in self._rules if rule in self._leading[wanted] and self._graph.takes(rule, kind)
        ]

    def can_have_failed(self, wanted: str) -> bool:
        """Tells whether a rule that leads to the type has failed on any input."""
        sql = "SELECT DISTINCT rule FROM application WHERE status <> 'done' AND status = 'failed'"
        return any(rule in self._leading[wanted] for (rule,) in self._db.all(sql))

    def why_not(self, starts: Sequence[Fact], wanted: str) -> list[Reason]:
        """Returns why none of the facts has led to the type, or nothing if one has."""
        walks = [self.walk(start) for start in starts]
        if any(walk.found for walk in walks):
            return []
        reasons = list(dict.fromkeys(reason for walk in walks for reason in self.reasons(walk, wanted)))
        return [reason for reason in reasons if reason.rule] or reasons

    def of_traces(self, traces: Sequence[tuple[Fact, Trace[int]]], wanted: str) -> list[Reason]:
        """Returns why each seed has led to no answer, for only the applications that its want needs."""
        reasons = []
        for seed, found in traces:
            facts = self._findings.by_id({fact for fact, _ in found.needed} - {seed.id})
            walk = Walk({}, [seed, *facts.values()], defaultdict(set), {}, {}, found.needed)
            for link in paths_of(self._findings).links_from([seed.id, *facts]):
                walk.led_on[link.source, link.rule].add(link.type)
            reasons += self.reasons(walk, wanted)
        return [reason for reason in dict.fromkeys(reasons) if reason.rule] or reasons

    def reasons(self, walk: Walk, wanted: str) -> list[Reason]:
        """Returns why the walk did not reach the type."""
        found = list(dict.fromkeys(self.causes(walk, wanted)))
        kinds = " or ".join(sorted({fact.type for fact in walk.visited}))
        joins = [
            f"; {rule['name']} only joins it, so ask about that rule's input, {' or '.join(rule['inputs'])}"
            for number, rule in self._rules.items()
            if number in self._leading[wanted] and self._graph.joins(number, walk.visited[0].type)
        ]
        return found or [
            Reason(None, "no-rule", f"no rule leads from {kinds} to {wanted}{''.join(joins[:1])}")
        ]

    def causes(self, walk: Walk, wanted: str) -> Iterator[Reason]:
        """Yields why the applications on the walk have not led to the type."""
        for some in growing_batches(fact for fact in walk.visited if self._takers(fact.type, wanted)):
            yield from self._reasons(some, walk, wanted)

    def _reasons(self, facts: Sequence[Fact], walk: Walk, wanted: str) -> Iterator[Reason]:
        numbers = [fact.id for fact in facts]

        def by_pair(columns: str, table: str) -> dict[tuple[int, int], tuple[Json, ...]]:
            sql = f"SELECT fact, rule, {columns} FROM {table} WHERE fact IN ({marks(numbers)})"
            return {(row[0], row[1]): row[2:] for row in self._db.all(sql, numbers)}

        rows = by_pair("version, status, detail, evidence, reason", "application")
        tasks = by_pair("state, attempts", "agenda")
        asked = unanswered(self._db, numbers)
        for fact, members in zip(facts, self._findings.members(facts), strict=True):
            is_follower = members.merged and members.merged.leader != fact.id
            for number in self._takers(fact.type, wanted):
                rule = self._rules[number]
                if rule.get("merged") and is_follower:
                    continue
                pair = (fact.id, number)
                if walk.only is not None and pair not in walk.only:
                    continue
                if why := self._unfinished(rule, fact, rows.get(pair), tasks.get(pair), asked.get(pair)):
                    causes = [why]
                elif number in self._linking[wanted]:
                    causes = list(self._fruitless(rows[pair], walk.led_on[pair], wanted, walk))
                else:
                    continue
                for reason, detail in causes:
                    if fact is not walk.visited[0]:
                        detail = f"on the {fact.type} {brief(decode(fact.text), 60)}: {detail}"
                    yield Reason(rule["name"], reason, detail)

    def _unfinished(
        self, rule: Json, fact: Fact, row: Json, task: Json, question: int | None
    ) -> tuple[str, str] | None:
        version, status, detail, _, reason = row or (VOID, None, None, None, None)
        is_unneeded = task[0] == UNNEEDED if task else rule.get("on_demand") and version == VOID
        if is_unneeded and status != FAILED:
            if self._is_searched_from(fact):
                return "waiting", "its turn has not come yet; `ifish run` goes on"
            return "not-needed", "no want has needed it; ask with `ifish get` or `ifish run --want`"
        if is_unneeded:
            return "failed", str(sentence(reason, detail))
        if task and task[0] == HELD and not rule.get("service"):
            return "beyond-depth", "too many local steps lead here; raise --max-steps"
        if task and task[0] == HELD and self._max_depth is not None and fact.depth > self._max_depth:
            return "beyond-depth", f"its input has the depth {fact.depth}; raise --max-depth"
        if task and task[1]:
            return "waiting", "it is to be tried again"
        if task and task[0] != SLEEPING:
            return "waiting", "it has not run yet; `ifish run` goes on"
        is_current = version == rule["version"] and status not in (PARTIAL, OUTDATED)
        if not is_current and (fact.id in rule["scanning"] or version != VOID or not rule.get("when")):
            return "waiting", "it lies dormant" if rule.get("state") == "dormant" else "it has not run yet"
        if not is_current:
            return "when", f"{rule['when']} is false"
        if status == FAILED:
            return "failed", str(sentence(reason, detail))
        if status == DOUBTED:
            return "waiting", "it lacks rows, and has yet to confirm that they are gone; `ifish run` goes on"
        if question is not None:
            return "waiting", f"it needs your answer to question {question}; see `ifish questions`"
        return None

    def _is_searched_from(self, fact: Fact) -> bool:
        """Tells whether the fact lies on the ways of a seed that still looks for its first answer."""
        sql = (
            "SELECT 1 FROM need n JOIN search s ON s.fact = n.seed AND s.type = n.type "
            f"WHERE n.fact = ? AND s.answered = 0 AND n.type IN ({marks(self._wanted)})"
        )
        return self._db.one(sql, (fact.id, *self._wanted)) is not None

    def _fruitless(
        self, row: Json, gave: Collection[str], wanted: str, walk: Walk
    ) -> Iterator[tuple[str, str]]:
        """Yields why an application that has ended led nowhere, or nothing if it is whole and leads on."""
        _, status, detail, evidence, reason = row
        if status == CUT:
            yield (
                "scope" if reason == Outcome.SCOPE else "cut",
                detail or "its list goes on beyond what it read",
            )
            return
        onward = set(gave) - {walk.visited[0].type}
        if any(self._graph.takes(number, kind) for kind in onward for number in self._linking[wanted]):
            return
        if reason in REMARKS and detail:
            yield reason, detail
        else:
            url = evidence and url_of(self._db, decode(evidence)[-1])
            found = f"it gave only: {', '.join(sorted(gave))}" if gave else "nothing matched"
            yield "no-match", found + (f" in the reply of {url}" if url else "")
