"""Reads live facts as rows, with the records of one entity merged."""

from __future__ import annotations

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, repeat, starmap

from ...core.clues import Clues, all_key_digests, clues
from ...core.entities import entities
from ...core.errors import UsageError
from ...core.grouping import groups
from ...core.infochunk import Fact
from ...core.rulings import Ruling
from ...core.storage import Membership
from ...core.values import Json, batches, canonical, decode, decode_all, digest, growing_batches
from ..db.database import Database, marks
from ..tables.catalog import Catalog
from ..tables.entities import IS_ROW, SHOWN, link_counts, memberships, public_name, rulings, texts_of
from ..tables.facts import SELECT_FACT
from .repeats import Repeats

_LARGE = 20  # An entity of so many records is not read again for each of them.
MAX_HOLDERS = 1000  # A value may stand for so many records that hold it.
_PATTERN_LENGTH = 1000
DataTest = Callable[[Json], bool]


@dataclass(frozen=True)
class Finding:
    """Holds a live chunk, or an entity merged from several."""

    id: int
    data: Json
    types: list[str]
    interest: float
    depth: int
    sources: list[str]
    conflicts: dict[str, list[dict[str, Json]]] | None = field(default=None)  # None unless merged
    count: int = 1  # It stands for so many equal records.


def repeated(rows: Iterable[Finding]) -> Iterator[Finding]:
    """Gives each row once for every record that it stands for, so that sums are right."""
    for row in rows:
        if row.count > 1:
            yield from repeat(replace(row, count=1), row.count)
        else:
            yield row


@dataclass(slots=True)
class Members:
    """Holds the facts of one row."""

    facts: list[Fact]
    merged: Membership | None = None  # An entity of several records has that of its leader.


def _most_interesting(facts: list[Fact]) -> Fact:
    return facts[0] if len(facts) == 1 else min(facts, key=lambda fact: (-fact.interest, fact.id))


class Findings:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.types = Catalog(db).types()
        self.repeats = Repeats(db, self.types)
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
        """Returns every type that has had a fact, is declared, or is named by a rule."""
        names = set(self.db.meta("changes", {})) | set(Catalog(self.db).type_definitions())
        for (about,) in self.db.all("SELECT about FROM rule"):
            rule = json.loads(about)
            names.update(rule.get("inputs") or (), rule.get("outputs") or ())
        names.discard("*")
        return names | {ancestor for name in names for ancestor in self.types.lineage(name)}

    def counts(self, raw: bool = False) -> dict[str, int]:
        counts = Counter[str](
            dict(self.db.all("SELECT type, count(*) FROM fact WHERE retired IS NULL GROUP BY type"))
        )
        del counts[""]
        if not raw:
            counts.subtract(
                dict(self.db.all("SELECT type, count(*) FROM entity WHERE fact <> leader GROUP BY type"))
            )
        return dict(counts.most_common())

    def with_subtypes(self, counts: Mapping[str, int]) -> dict[str, int]:
        """Adds up the counts of rows, so that each type has as many as `rows` gives for it."""
        parents = {parent for kind in counts for parent in self.types.lineage(kind)[1:]}
        sql = "SELECT count(DISTINCT coalesce(e.chunk, f.chunk)) FROM fact f LEFT JOIN entity e ON e.fact = f.id"
        return dict(counts) | {
            parent: self.db.value(f"{sql} WHERE f.type IN ({marks(family)}) AND {IS_ROW}", family)
            for parent in sorted(parents)
            for family in [self.types.family(parent)]
        }

    def ranked(self, type_name: str) -> Iterator[Fact]:
        """Returns the live facts of a type and its subtypes, most interesting first."""
        sql = f"{SELECT_FACT} WHERE f.type = ? AND f.retired IS NULL ORDER BY f.interest DESC, f.id"
        streams = [starmap(Fact, self.db.stream(sql, (kind,))) for kind in self.types.family(type_name)]
        return streams[0] if len(streams) == 1 else heapq.merge(*streams, key=lambda fact: -fact.interest)

    def rows(self, type_name: str, raw: bool = False, passes: DataTest | None = None) -> Iterator[Finding]:
        """Yields the rows whose data passes, or else all. The sources of the others are not looked up."""
        for some in self._ranked_members(type_name, raw):
            chosen = []
            try:
                for row, data in zip(some, self._data(some), strict=True):
                    if passes is None or passes(data):
                        chosen.append((row, data))
            finally:  # If the test fails on a row, the reader still gets those before it, and may want no more.
                yield from self._findings(chosen, raw)

    def values(self, type_name: str, with_repeats: bool) -> Iterator[Json]:
        """Yields only the data of `rows`, which is much quicker. `with_repeats`, each comes as often as its count."""
        for some in self._ranked_members(type_name, False):
            counts = self.repeats.of_facts(row.facts[0] for row in some) if with_repeats else {}
            for row, data in zip(some, self._data(some), strict=True):
                yield from repeat(data, counts.get(row.facts[0].chunk, 1))

    def _ranked_members(self, type_name: str, raw: bool) -> Iterator[list[Members]]:
        """Yields the rows in batches. Each row comes where its most interesting fact does."""
        family = self.types.family(type_name)
        passed: set[int] = set()
        for batch in growing_batches(self.ranked(type_name)):
            chosen = []
            facts = [fact for fact in batch if fact.id not in passed]
            for fact, members in zip(facts, self.members(facts, family, raw), strict=True):
                if len(members.facts) > _LARGE:
                    chosen += [] if fact.id in passed else [members]
                    passed.update(member.id for member in members.facts)
                elif fact.id == _most_interesting(members.facts).id:
                    chosen.append(members)
            yield chosen

    def _data(self, rows: Sequence[Members]) -> list[Json]:
        merged = texts_of(self.db, [row.merged.chunk for row in rows if row.merged])
        return decode_all([merged[row.merged.chunk] if row.merged else row.facts[0].text for row in rows])

    def texts(self, type_name: str) -> Iterator[str]:
        """Yields the data of each row, as JSON and as often as its count says. It is much quicker than `rows`."""
        family = self.types.family(type_name)
        counts = self.repeats.of_types(family)
        for number, kind in enumerate(family):
            earlier = family[:number]
            twin = "SELECT 1 FROM fact t WHERE t.chunk = f.chunk AND +t.retired IS NULL "
            twin += f"AND t.type IN ({marks(earlier)})"
            sql = f"SELECT c.id, c.data FROM {SHOWN} WHERE f.type = ? AND {IS_ROW}"
            if earlier:
                sql += f" AND NOT EXISTS ({twin})"
            for chunk, text in self.db.stream(
                f"{sql} ORDER BY f.interest DESC, f.id", (kind, *earlier), 5000
            ):
                yield text
                if chunk in counts and self.repeats.applies_to(kind, text):
                    yield from repeat(text, counts[chunk] - 1)

    def by_id(self, numbers: Collection[int]) -> dict[int, Fact]:
        return {
            fact.id: fact
            for some in batches(numbers)
            for fact in self.facts(f"f.id IN ({marks(some)})", *some)
        }

    def members(self, facts: Sequence[Fact], family: Sequence[str] = (), raw: bool = False) -> list[Members]:
        """Returns, for each fact, those of its row."""
        rows = (
            [] if raw else memberships(self.db, [fact.id for fact in facts if fact.type in self.types.keys])
        )
        records = self.by_id([row.fact for row in rows])
        entities = {row.leader: Members([], row) for row in rows if row.fact == row.leader}
        for row in rows:
            entities[row.leader].facts.append(records[row.fact])
        entity_of = {row.fact: entities[row.leader] for row in rows}
        twins: dict[int, list[Fact]] = defaultdict(list)  # One chunk under two of these types is one row.
        for some in batches({fact.chunk for fact in facts} if len(family) > 1 else ()):
            for twin in self.facts(f"f.chunk IN ({marks(some)}) AND +f.retired IS NULL", *some):
                twins[twin.chunk] += [twin] if twin.type in family and twin.id not in entity_of else []
        return [entity_of.get(fact.id) or Members(twins.get(fact.chunk) or [fact]) for fact in facts]

    def entities(self, facts: Sequence[Fact]) -> list[Fact]:
        """Returns the facts, each followed by the other records of its entity."""
        if not any(fact.type in self.types.keys for fact in facts):
            return list({fact.id: fact for fact in facts}.values())
        found: dict[int, Fact] = {}
        for fact, members in zip(facts, self.members(facts), strict=True):
            if fact.id not in found:
                found |= {member.id: member for member in (fact, *members.facts)}
        return list(found.values())

    def sharing(self, keys: Collection[bytes], live: bool | None = None) -> list[Fact]:
        """Returns the records that are filed under a key: all of them, or only the live or the retired ones."""
        state = {None: "", True: "+f.retired IS NULL AND ", False: "+f.retired IS NOT NULL AND "}[live]
        having = state + "f.id IN (SELECT fact FROM entity_key WHERE digest IN ({}))"
        return [fact for some in batches(keys) for fact in self.facts(having.format(marks(some)), *some)]

    def clues(self, type_name: str, data: Json) -> Clues:
        return clues(self.types, type_name, data)

    def versions(self, facts: Iterable[Fact]) -> tuple[list[Fact], set[bytes]]:
        """Returns all live and retired records of the facts' entities, and the keys that those are known by."""
        found = {fact.id: fact for fact in facts}
        told = dict[int, Clues]()
        keys = set[bytes]()
        given = wave = list(found.values())
        decided: set[Ruling] = set()
        stored: dict[int, int] = {}  # This has the leader of each record that a judge has merged.
        while wave:
            told |= {fact.id: self.clues(fact.type, decode(fact.text)) for fact in wave}
            decided.update(rulings(self.db, {told[fact.id].mark for fact in wave}))
            new = {key for fact in wave for key in told[fact.id].digests}
            new.update(mark for ruling in decided for mark in (ruling.one, ruling.other))
            new -= keys
            keys |= new
            # Many live records may share a judge's block. The entity table says which of them belong here.
            judged = {fact.id: own for fact in wave if (own := told[fact.id].judged)}
            blocks = new.intersection(block for own in judged.values() for block in own.blocks)
            stored |= {row.fact: row.leader for row in memberships(self.db, judged)}
            near = [*self.sharing(new - blocks), *self.sharing(blocks, live=False)]
            near += self.by_id(stored.keys() - found.keys()).values()
            wave = list({fact.id: fact for fact in near if fact.id not in found}.values())
            found |= {fact.id: fact for fact in wave}
        # A retired record must not keep apart those that are one entity now.
        live = {number: own for number, own in told.items() if found[number].retired is None}
        parts = [[fact.id for fact in given], *map(list, stored.items()), *entities(told, decided)]
        parts += entities(live, decided) if len(live) < len(told) else ()
        numbers = {number for part in next(groups(parts, iter)) for number in part}
        versions = [fact for fact in found.values() if fact.id in numbers]
        return versions, {key for number in numbers for key in told[number].surest}

    def targets(self, source: Fact, rule: int, type_name: str) -> list[Fact]:
        linked = "SELECT target FROM link WHERE source = ? AND rule = ? AND retired IS NULL"
        return self.facts(f"f.type = ? AND f.id IN ({linked})", type_name, source.id, rule)

    def rules_between(self, source: int, target: int) -> list[int]:
        sql = "SELECT rule FROM link WHERE source = ? AND target = ? AND retired IS NULL"
        return [rule for (rule,) in self.db.all(sql, (source, target))]

    def with_id(self, chunk: int) -> list[Fact]:
        return self.facts("f.chunk = ? AND f.id > 0", min(max(chunk, 0), 2**62))

    def types_of(self, chunk: int) -> list[str]:
        rows = self.db.all(
            "SELECT type FROM fact WHERE chunk = ? AND +retired IS NULL ORDER BY type", (chunk,)
        )
        return [row[0] for row in rows]

    def findings(self, rows: Sequence[Members], raw: bool = False) -> list[Finding]:
        """Returns a finding for each row. A retired fact has the sources that it once had."""
        return self._findings(list(zip(rows, self._data(rows), strict=True)), raw)

    def _findings(self, rows: Sequence[tuple[Members, Json]], raw: bool) -> list[Finding]:
        facts = [fact for row, _ in rows for fact in row.facts]
        sources = self._sources(facts)
        further_types = self._further_types(facts)
        counts = self.repeats.of_facts(facts)
        found = []
        for row, data in rows:
            first = row.facts[0]
            chunk = first.chunk
            interest = first.interest
            types: set[str] = set()
            rules: set[str] = set()
            depths = []
            # Most rows have one fact, and then one loop is much quicker than a comprehension for each part.
            for fact in row.facts:
                chunk = min(chunk, fact.chunk)
                interest = max(interest, fact.interest)
                types.add(fact.type)
                types.update(further_types.get(fact.chunk, ()))
                rules.update(sources.get(fact.id, ()))
                if fact.retired is None:
                    depths.append(fact.depth)
            is_entity = not raw and first.type in self.types.keys and isinstance(data, dict)
            conflicts = decode(row.merged.conflicts or "{}") if row.merged else {} if is_entity else None
            depth = min(depths) if depths else 0
            count = counts.get(first.chunk, 1)
            found.append(
                Finding(
                    chunk, data, sorted(types), round(interest, 9), depth, sorted(rules), conflicts, count
                )
            )
        return found

    def _sources(self, facts: Sequence[Fact]) -> dict[int, list[str]]:
        live = link_counts(self.db, [fact.id for fact in facts if fact.retired is None])
        retired = link_counts(self.db, [fact.id for fact in facts if fact.retired is not None], ever=True)
        name_of = cache(public_name)
        sources = defaultdict(list)
        for fact, rule, _ in chain(live, retired):
            sources[fact].append(name_of(rule))
        return sources

    def _further_types(self, facts: Sequence[Fact]) -> dict[int, list[str]]:
        """Returns the other types under which the chunks of the facts are live, by chunk."""
        chunks: dict[str, list[int]] = defaultdict(list)
        for fact in facts:
            chunks[fact.type].append(fact.chunk)
        sql = "SELECT chunk, type FROM fact WHERE +type <> ? AND +retired IS NULL AND chunk IN"
        types = defaultdict(list)
        for own, numbers in chunks.items():
            for some in batches(numbers):
                for chunk, kind in self.db.all(f"{sql} ({marks(some)})", (own, *some)):
                    types[chunk].append(kind)
        return types

    def lookup(self, candidates: Sequence[Json], text: str) -> list[Fact]:
        """Returns the facts that a user means by a value: the chunk, else records keyed by it or holding it."""
        found = [fact for value in candidates for fact in self.with_value(value)]
        if not any(fact.retired is None for fact in found):
            found += self._keyed_by(candidates)
        if not found:
            found = self._containing(canonical(text), MAX_HOLDERS + 1)
            if len({fact.chunk for fact in found}) > MAX_HOLDERS:
                raise UsageError(
                    f"more than {MAX_HOLDERS:,} records hold '{text}', which is the limit for one value; "
                    "name one by the --id that `ifish show` gives"
                )
        if not found:
            near = "; ".join(
                f"#{fact.chunk} {fact.text[:60]}" for fact in self._containing(canonical(text)[1:-1], 3)
            )
            raise UsageError(f"this fish knows no '{text}'" + (f". Close to it: {near}" if near else ""))
        live = [fact for fact in found if fact.retired is None]
        return list({fact.id: fact for fact in live or found}.values())

    def judgements_of(self, facts: Sequence[Fact]) -> list[Fact]:
        """Returns the live records that these are keys of, and for which a rule has given its reason in words."""
        keys = [json.loads(fact.text) for fact in facts if fact.text.startswith('"')]
        reasoned = "SELECT 1 FROM link WHERE target = ? AND retired IS NULL AND note LIKE '\"%' LIMIT 1"
        return [
            fact
            for fact in sorted(self._keyed_by(keys), key=lambda fact: -fact.id)
            if fact.retired is None and self.db.one(reasoned, (fact.id,))
        ]

    def kin(self, facts: Sequence[Fact], retired_too: bool = False) -> list[Fact]:
        """Returns the live facts with their entities, the entities that they are keys of, and those keys."""
        found = {member.id: member for member in self.entities(facts)}
        for fact in list(found.values()):
            value = json.loads(fact.text)
            if isinstance(value, dict):
                keys = [value[name] for name in self.types.key(fact.type) if isinstance(value.get(name), str)]
                found |= {other.id: other for key in keys for other in self.with_value(key)}
            else:
                found |= {other.id: other for other in self._keyed_by([value])}
        return [fact for fact in found.values() if retired_too or fact.retired is None]

    def _keyed_by(self, values: Sequence[Json]) -> list[Fact]:
        keyed = [
            hashed
            for kind in sorted(self.known_types())
            for name in self.types.key(kind)
            for value in values
            for hashed in all_key_digests(kind, [name], {name: value})
        ]
        return self.sharing(keyed)

    def _containing(self, fragment: str, limit: int) -> list[Fact]:
        pattern = fragment[:_PATTERN_LENGTH].replace("!", "!!").replace("%", "!%").replace("_", "!_")
        holding = "SELECT id FROM chunk WHERE id > 0 AND data LIKE ? ESCAPE '!' LIMIT ?"
        facts = self.facts(f"f.chunk IN ({holding}) ORDER BY f.id", f"%{pattern}%", limit)
        return [fact for fact in facts if len(fragment) <= _PATTERN_LENGTH or fragment in fact.text]
