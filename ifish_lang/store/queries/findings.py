"""Reads live facts as rows, with the records of one entity merged."""

from __future__ import annotations

import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...core.errors import UsageError
from ...core.infochunk import Fact
from ...core.values import Json, canonical, digest
from ..db.database import Database, marks
from ..tables.catalog import Catalog
from ..tables.facts import SELECT_FACT, key_digests

SEED_RULE = "seed"


@dataclass(frozen=True)
class Finding:
    """A live chunk, or an entity merged from several."""

    id: int
    data: Json
    types: list[str]
    interest: float
    depth: int
    sources: list[str]
    conflicts: dict[str, list[dict[str, Json]]] | None = field(default=None)  # None unless merged


def public_name(rule: str) -> str:
    """Each spec's seeds are a rule of their own, so that an edit replaces them; users see one name."""
    return SEED_RULE if rule.startswith(f"{SEED_RULE} of ") else rule


class Findings:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.types = Catalog(db).types()
        self._rule_names: dict[int, str] = {}

    def rule_name(self, rule_id: int) -> str:
        if rule_id not in self._rule_names:
            self._rule_names = {i: public_name(name) for i, name in self.db.all("SELECT id, name FROM rule")}
        return self._rule_names[rule_id]

    def facts(self, condition: str, *parameters: object) -> list[Fact]:
        return [Fact(*row) for row in self.db.all(f"{SELECT_FACT} WHERE {condition}", parameters)]

    def with_value(self, value: Json) -> list[Fact]:
        return self.facts("c.digest = ? ORDER BY f.id", digest(value))

    def known_types(self) -> set[str]:
        """Every type that has had a fact, is declared, or is named by a rule."""
        names = set(self.db.meta("changes", {})) | set(Catalog(self.db).type_definitions())
        for (about,) in self.db.all("SELECT about FROM rule"):
            rule = json.loads(about)
            names.update(rule.get("inputs") or (), rule.get("outputs") or ())
        names.discard("*")
        return names | {ancestor for name in names for ancestor in self.types.lineage(name)}

    def counts(self, raw: bool = False) -> dict[str, int]:
        counts: Counter[str] = Counter(
            dict(self.db.all("SELECT type, count(*) FROM fact WHERE retired IS NULL GROUP BY type"))
        )
        del counts[""]
        if not raw:
            counts.subtract(self._merges())
        return dict(counts.most_common())

    def _merges(self) -> Counter[str]:
        """For each type, how many fewer entities than records there are."""
        leader: dict[int, int] = {}

        def find(fact: int) -> int:
            while (above := leader.get(fact, fact)) != fact:
                leader[fact] = leader.get(above, above)
                fact = leader[fact]
            return fact

        merges: Counter[str] = Counter()
        last_key, last_fact = None, 0
        for key, fact, type_name in self.db.stream(
            "SELECT k.digest, k.fact, f.type FROM entity_key k JOIN fact f ON f.id = k.fact "
            "WHERE f.retired IS NULL AND k.digest IN "
            "(SELECT digest FROM entity_key GROUP BY digest HAVING count(*) > 1) ORDER BY k.digest"
        ):
            if key == last_key and (one := find(fact)) != (other := find(last_fact)):
                leader[one] = other
                merges[type_name] += 1
            last_key, last_fact = key, fact
        return merges

    def ranked(self, type_name: str) -> Iterator[Fact]:
        """The live facts of a type and its subtypes, most interesting first."""
        sql = f"{SELECT_FACT} WHERE f.type = ? AND f.retired IS NULL ORDER BY f.interest DESC, f.id"
        streams = [
            (Fact(*row) for row in self.db.stream(sql, (kind,))) for kind in self.types.family(type_name)
        ]
        return heapq.merge(*streams, key=lambda fact: -fact.interest)

    def rows(self, type_name: str, raw: bool = False) -> Iterator[Finding]:
        family = self.types.family(type_name)
        merged_ahead: set[int] = set()
        for fact in self.ranked(type_name):
            if fact.id in merged_ahead:
                merged_ahead.remove(fact.id)
                continue
            members = self.members(fact, family, raw)
            merged_ahead.update(member.id for member in members[1:])
            yield self.row(members, merged=not raw and bool(self.types.key(fact.type)))

    def members(self, fact: Fact, family: Sequence[str], raw: bool = False) -> list[Fact]:
        """The facts of one row, this one first."""
        members = [fact] if raw else self.entity(fact)
        if len(family) > 1:  # one chunk under two of these types is one row
            twins = self.facts(
                f"f.chunk = ? AND f.retired IS NULL AND f.type IN ({marks(family)})", fact.chunk, *family
            )
            members += [twin for twin in twins if twin.id != fact.id]
        return members

    def entity(self, fact: Fact, retired_too: bool = False) -> list[Fact]:
        """The fact, then the records that share a key with it, transitively."""
        key = self.types.key(fact.type)
        members, seen_facts, seen_keys = [fact], {fact.id}, set()
        live = "" if retired_too else " AND f.retired IS NULL"
        for member in members if key else ():
            for hashed in key_digests(fact.type, key, json.loads(member.text)):
                if hashed not in seen_keys:
                    seen_keys.add(hashed)
                    for other in self.facts(
                        f"f.id IN (SELECT fact FROM entity_key WHERE digest = ?){live}", hashed
                    ):
                        if other.id not in seen_facts:
                            seen_facts.add(other.id)
                            members.append(other)
        return members

    def targets(self, source: Fact, rule: int, type_name: str) -> list[Fact]:
        linked = "SELECT target FROM link WHERE source = ? AND rule = ? AND retired IS NULL"
        return self.facts(f"f.type = ? AND f.id IN ({linked})", type_name, source.id, rule)

    def with_id(self, chunk: int) -> list[Fact]:
        return self.facts("f.chunk = ? AND f.id > 0", min(max(chunk, 0), 2**62))

    def support_by_rule(self, fact: Fact, at: float | None = None) -> Counter[str]:
        """Of a retired fact, the rules that once asserted it."""
        live = "AND l.retired IS NULL AND s.retired IS NULL" if fact.retired is None else ""
        if at is not None:
            live = f"AND l.first_seen <= {at!r} AND coalesce(l.retired, s.retired, 1e99) > {at!r}"
        support: Counter[str] = Counter()
        for rule, count in self.db.all(
            f"SELECT l.rule, count(*) FROM link l JOIN fact s ON s.id = l.source WHERE l.target = ? {live} "
            "GROUP BY l.rule",
            (fact.id,),
        ):
            support[self.rule_name(rule)] += count
        return support

    def types_of(self, chunk: int) -> list[str]:
        rows = self.db.all(
            "SELECT type FROM fact WHERE chunk = ? AND +retired IS NULL ORDER BY type", (chunk,)
        )
        return [row[0] for row in rows]

    def row(self, members: Sequence[Fact], merged: bool) -> Finding:
        records = [(json.loads(member.text), self.support_by_rule(member)) for member in members]
        data, conflicts = records[0][0], None
        if merged and isinstance(data, dict):
            data, conflicts = merge(records)
        live = [member for member in members if member.retired is None]
        return Finding(
            id=min(member.chunk for member in members),
            data=data,
            types=sorted({kind for m in members for kind in (m.type, *self.types_of(m.chunk))}),
            interest=round(max(member.interest for member in members), 9),
            depth=min((member.depth for member in live), default=0),
            sources=sorted({rule for _, support in records for rule in support}),
            conflicts=conflicts,
        )

    def lookup(self, candidates: Sequence[Json], text: str) -> list[Fact]:
        """The facts that a user means by a value: the chunk, else records keyed by it or holding it."""
        found = [fact for value in candidates for fact in self.with_value(value)]
        if not any(fact.retired is None for fact in found):
            found += self._keyed_by(candidates)
        found = found or self._containing(canonical(text), 50)
        if not found:
            near = "; ".join(
                f"#{fact.chunk} {fact.text[:60]}" for fact in self._containing(canonical(text)[1:-1], 3)
            )
            raise UsageError(f"this fish knows no '{text}'" + (f". Close to it: {near}" if near else ""))
        live = [fact for fact in found if fact.retired is None]
        return list({fact.id: fact for fact in live or found}.values())

    def judgements_of(self, facts: Sequence[Fact]) -> list[Fact]:
        """The live records that these are keys of, and for which a rule has given its reason in words."""
        keys = [json.loads(fact.text) for fact in facts if fact.text.startswith('"')]
        reasoned = "SELECT 1 FROM link WHERE target = ? AND retired IS NULL AND note LIKE '\"%' LIMIT 1"
        return [
            fact
            for fact in sorted(self._keyed_by(keys), key=lambda fact: -fact.id)
            if fact.retired is None and self.db.one(reasoned, (fact.id,))
        ]

    def kin(self, facts: Sequence[Fact]) -> list[Fact]:
        """The live facts with their entities, the entities that they are keys of, and those keys."""
        found = {member.id: member for fact in facts for member in self.entity(fact)}
        for fact in list(found.values()):
            value = json.loads(fact.text)
            if isinstance(value, dict):
                keys = [value[name] for name in self.types.key(fact.type) if isinstance(value.get(name), str)]
                found |= {other.id: other for key in keys for other in self.with_value(key)}
            else:
                found |= {other.id: other for other in self._keyed_by([value])}
        return [fact for fact in found.values() if fact.retired is None]

    def _keyed_by(self, values: Sequence[Json]) -> list[Fact]:
        keyed = [
            hashed
            for kind in sorted(self.known_types())
            for name in self.types.key(kind)
            for value in values
            for hashed in key_digests(kind, [name], {name: value})
        ]
        in_keys = f"f.id IN (SELECT fact FROM entity_key WHERE digest IN ({marks(keyed)}))"
        return self.facts(in_keys, *keyed) if keyed else []

    def _containing(self, fragment: str, limit: int) -> list[Fact]:
        pattern = fragment.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        holding = "SELECT id FROM chunk WHERE id > 0 AND data LIKE ? ESCAPE '!' LIMIT ?"
        return self.facts(f"f.chunk IN ({holding}) ORDER BY f.id", f"%{pattern[:1000]}%", limit)


def merge(records: Sequence[tuple[Json, Counter[str]]]) -> tuple[Json, dict[str, list[dict[str, Json]]]]:
    """For each field the best-supported value, ties going by rule name; and the values that lost."""
    data: dict[str, Json] = {}
    claims: dict[str, dict[str, tuple[Json, Counter[str]]]] = {}
    for record, support in sorted(records, key=lambda pair: (sorted(pair[1]), canonical(pair[0]))):
        for name, value in record.items():
            if data.get(name) is None:
                data[name] = value
            if value is not None and value != []:
                claims.setdefault(name, {}).setdefault(canonical(value), (value, Counter()))[1].update(
                    support
                )
    conflicts = {}
    for name, rivals in claims.items():
        best, *rest = sorted(rivals.values(), key=lambda claim: (-claim[1].total(), sorted(claim[1])))
        data[name] = best[0]
        if rest:
            conflicts[name] = [{"value": value, "sources": sorted(support)} for value, support in rest]
    return data, conflicts
