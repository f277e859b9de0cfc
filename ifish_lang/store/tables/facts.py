"""Chunks and facts, behind a bounded write-back cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from operator import attrgetter, not_
from typing import cast

from ...core.clues import filing_digests
from ...core.infochunk import Fact
from ...core.types import Types
from ...core.values import Json, batches, decode, digest, digests, encode
from ..db.database import Database, Row, marks
from .bloom import BloomFilter

FACT_COLUMNS = (
    "f.id, f.chunk, f.type, c.data, f.distance, f.parent, f.base, f.tier, f.interest, f.support, "
    "f.evidence, f.retired"
)
SELECT_FACT = f"SELECT {FACT_COLUMNS} FROM fact f JOIN chunk c ON c.id = f.chunk"
_FIND = f"SELECT {FACT_COLUMNS}, c.id FROM chunk c LEFT JOIN fact f ON f.chunk = c.id AND f.type = ? WHERE c.digest = ?"
_FIND_ALL = (
    f"SELECT c.digest, c.id, {FACT_COLUMNS} FROM chunk c LEFT JOIN fact f ON f.chunk = c.id WHERE c.digest IN"
)
_WRITTEN = "id chunk type distance parent base tier interest support evidence retired".split()
_CACHED_FACTS = 40_000
_CACHED_CHARACTERS = 8 * 2**20
_OWN_NAMES = (str, int)
_Name = tuple[str, str | int | bytes]  # It has a type, and a text, an integer or the digest of another value.


class Facts:
    def __init__(self, db: Database, now: Callable[[], float]) -> None:
        self._db = db
        self._now = now
        self._by_id: dict[int, Fact] = {}
        self._by_value: dict[_Name, Fact] = {}
        self._characters = 0
        self._new: dict[int, Fact] = {}
        self._dirty: dict[int, Fact] = {}
        self._digests = BloomFilter(db, "chunk", "digest")
        self._keys = BloomFilter(db, "entity_key", "digest", sized_like="fact")
        self.first_of_key: set[int] = set()
        self._new_chunks: dict[bytes, Row] = {}
        self._liveness: list[tuple[int, float, int]] = []
        self._new_keys: list[tuple[bytes, int]] = []
        self._reranked: set[int] = set()
        self._next_chunk = db.next_id("chunk")
        self._next_fact = db.next_id("fact")
        self.types = Types()
        self.changes: Counter[str] = Counter(db.meta("changes", {}))

    @property
    def last_id(self) -> int:
        return self._next_fact - 1

    def remember(self, fact: Fact) -> Fact:
        """Gives the one object for this fact, which may know more than its row."""
        if known := self._by_id.get(fact.id):
            return known
        self._by_id[fact.id] = fact
        self._characters += len(fact.text)
        if fact.text[0] == '"' or fact.text.isdigit():
            self._by_value[fact.type, int(fact.text) if fact.text.isdigit() else decode(fact.text)] = fact
        return fact

    def read_ahead(self, ids: Iterable[int]) -> None:
        missing = list({number for number in ids if number not in self._by_id})
        for batch in batches(missing):
            for row in self._db.all(f"{SELECT_FACT} WHERE f.id IN ({marks(batch)})", batch):
                self.remember(Fact(*row))

    def get(self, fact_id: int) -> Fact:
        fact = self._by_id.get(fact_id)
        return fact or self.remember(Fact(*self._db.all(f"{SELECT_FACT} WHERE f.id = ?", (fact_id,))[0]))

    def intern(self, emissions: Sequence[Sequence[Json]]) -> list[Fact]:
        """Returns the fact for each type and value. A new one is unreached until the graph links it."""
        values = [emission[1] for emission in emissions]
        hashed = iter(digests([value for value in values if type(value) not in _OWN_NAMES]))
        names = [
            (emission[0], value if type(value) in _OWN_NAMES else next(hashed))
            for emission, value in zip(emissions, values, strict=True)
        ]
        facts = list(map(self._by_value.get, names))
        if None in facts:
            self._find_or_create(dict(compress(zip(names, values, strict=True), map(not_, facts))))
            return list(map(self._by_value.__getitem__, names))
        return cast(list[Fact], facts)

    def find(self, type_name: str, value: Json) -> Fact | None:
        """Returns the fact with this type and value, if there is one."""
        if type(value) is str and (fact := self._by_value.get((type_name, value))):
            return fact
        if self._new:
            self.flush()
        row = self._db.one(_FIND, (type_name, digest(value)))
        return self.remember(Fact(*row[:-1])) if row and row[0] is not None else None

    def span_of(self, types: Sequence[str]) -> tuple[int, int]:
        """Returns the id before the first live fact of the types, and that of the last."""
        self.flush()
        sql = f"SELECT min(id) - 1, max(id) FROM fact WHERE type IN ({marks(types)}) AND retired IS NULL"
        [(before, last)] = self._db.all(sql, types)
        return (0, 0) if last is None else (before, last)

    def _find_or_create(self, values: Mapping[_Name, Json]) -> None:
        of_own_names = iter(digests([name for _, name in values if type(name) is not bytes]))
        hashes = [name if type(name) is bytes else next(of_own_names) for _, name in values]
        chunks, facts = self._stored(self._digests.add(hashes))
        new_chunks = self._new_chunks
        created: dict[int, Fact] = {}
        records = []
        for (name, value), hashed in zip(values.items(), hashes, strict=True):
            kind = name[0]
            fact = facts.get((kind, hashed)) if facts else None
            if fact is None:
                chunk = chunks.get(hashed) or new_chunks.get(hashed) or self._new_chunk(value, hashed)
                fact = Fact(self._next_fact + len(created), chunk[0], kind, chunk[1])
                created[fact.id] = fact
                if kind in self.types.keys:
                    records.append((fact, value))
            self._by_value[name] = fact
        if created:
            self._add(created)
        if records:
            self.first_of_key |= self._file(self.types, records)

    def _add(self, created: Mapping[int, Fact]) -> None:
        self._db.begin()
        self._next_fact += len(created)
        self._by_id |= created
        self._new |= created
        self._characters += sum([len(fact.text) for fact in created.values()])
        self.changes.update([fact.type for fact in created.values()])

    def _stored(self, hashes: Sequence[bytes]) -> tuple[dict[bytes, Row], dict[tuple[str, bytes], Fact]]:
        """Returns the chunks that have the digests, and their facts."""
        chunks: dict[bytes, Row] = {}
        facts = {}
        for batch in batches(hashes) if hashes else ():
            for hashed, chunk, *columns in self._db.all(f"{_FIND_ALL} ({marks(batch)})", batch):
                chunks[hashed] = (chunk, columns[3])
                if columns[0] is not None:
                    facts[columns[2], hashed] = self.remember(Fact(*columns))
        return chunks, facts

    def _file(self, types: Types, records: Sequence[tuple[Fact, Json]]) -> set[int]:
        """Files the records under their keys, and returns those whose keys no other has had."""
        keys = filing_digests(types, [(fact.type, value) for fact, value in records])
        entries = [(key, fact.id) for (fact, _), own in zip(records, keys, strict=True) for key in own]
        self._new_keys += entries
        first_holders = dict(reversed(entries))
        for key in self._keys.add(first_holders):
            del first_holders[key]
        later = {number for key, number in entries if first_holders.get(key) != number}
        return {fact.id for fact, _ in records} - later

    def _new_chunk(self, value: Json, hashed: bytes) -> Row:
        chunk = self._new_chunks[hashed] = (self._next_chunk, encode(value), hashed)
        self._next_chunk += 1
        return chunk

    def intern_chunk(self, value: Json) -> int:
        """Returns the chunk of a merged record, which is no fact."""
        chunk = self._new_chunks.get(hashed := digest(value))
        if chunk is None and self._digests.add([hashed]):
            chunk = self._db.one("SELECT id FROM chunk WHERE digest = ?", (hashed,))
        return int((chunk or self._new_chunk(value, hashed))[0])

    def reindex(self, type_name: str, types: Types) -> None:
        """Files the type's records under a new key."""
        self._db.write(
            "DELETE FROM entity_key WHERE fact IN (SELECT id FROM fact WHERE type = ?)", (type_name,)
        )
        if type_name not in types.keys:
            return
        for rows in batches(self._db.stream(f"{SELECT_FACT} WHERE f.type = ?", (type_name,))):
            self._file(types, [(Fact(*row), decode(row[3])) for row in rows])
            self.flush()

    def touch(self, fact: Fact) -> None:
        self._dirty[fact.id] = fact

    def rerank_all(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if fact.id not in self._new:
                self.rerank(fact)

    def rerank(self, fact: Fact) -> None:
        self._dirty[fact.id] = fact
        self._reranked.add(fact.id)

    def log_liveness(self, fact: Fact, now: float) -> None:
        self.rerank(fact)
        self.changes[fact.type] += 1
        self._liveness.append((fact.id, now, int(fact.retired is None)))

    def flush_liveness(self, last: int) -> None:
        """Lets SQL see which facts up to this id are live. Their other changes may stay in memory."""
        if self._liveness or next(iter(self._new), last + 1) <= last:
            self.flush()

    def flush(self) -> None:
        if self._new or self._dirty or self._new_chunks or self._new_keys:
            with self._db.writing():
                self._write(self._new, self._dirty, self._reranked)
                self._new = {}
                self._dirty = {}
                self._reranked = set()

    def _write(self, new: dict[int, Fact], dirty: dict[int, Fact], reranked: set[int]) -> None:
        self._db.insert("chunk (id, data, digest)", list(self._new_chunks.values()))
        self._db.insert("entity_key", self._new_keys, "ON CONFLICT DO NOTHING")
        self._db.insert("liveness", self._liveness)
        self._new_chunks = {}
        self._new_keys = []
        self._liveness = []
        born = (self._now(),)
        row_of = attrgetter(*_WRITTEN)
        self._db.insert(f"fact ({', '.join(_WRITTEN)}, born)", [row_of(fact) + born for fact in new.values()])
        changed = [fact for fact in dirty.values() if fact.id not in new]
        changed.sort(key=attrgetter("id"))  # Neighbours share a page.
        setting = "UPDATE fact SET distance = ?, parent = ?, base = ?, tier = ?, support = ?, evidence = ?"
        row_of = attrgetter("distance", "parent", "base", "tier", "support", "evidence")
        self._db.write_many(
            f"{setting} WHERE id = ?", [(*row_of(f), f.id) for f in changed if f.id not in reranked]
        )
        # Apart, because setting these rewrites an index, and most changes are to support alone.
        self._db.write_many(
            f"{setting}, interest = ?, retired = ? WHERE id = ?",
            [(*row_of(f), f.interest, f.retired, f.id) for f in changed if f.id in reranked],
        )

    @property
    def crowded(self) -> bool:
        return len(self._by_id) > _CACHED_FACTS or self._characters > _CACHED_CHARACTERS

    def clear_cache(self) -> None:
        """Empties the cache. It may be called only after a flush, and when nobody is about to change a fact."""
        self._by_id = {}
        self._by_value = {}
        self._characters = 0
