"""Fills the tables that format 2 added, from what a fish of format 1 has."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...core.clues import all_key_digests
from ...core.entities import merge
from ...core.grouping import groups
from ...core.types import TypeInfo, Types
from ...core.values import Json, batches, decode, digest, encode

_SHARED_KEYS = "SELECT digest FROM entity_key GROUP BY digest HAVING count(*) > 1"


class _Record(NamedTuple):
    fact: int
    chunk: int
    data: Json
    distance: int
    born: float
    keys: list[bytes]


def to_format_2(db: Any) -> None:
    _record_reads(db)
    declared = {name: decode(text) for name, text in db.all("SELECT name, definition FROM type")}
    keys = Types(
        {name: TypeInfo(info.get("is"), key=info.get("key", ())) for name, info in declared.items()}
    ).keys
    if keys:
        db.set_meta("entities", {name: [key, []] for name, key in sorted(keys.items())})
    for name, key in keys.items():
        _key_numbers_as_text(db, name, key)
        _merge_records(db, name, key)
    _let_the_newest_win(db)
    if seeds := db.meta("seeds"):  # The seeds are normalised again, and their forms noted.
        db.set_meta("seed edition", db.meta("seed edition", 0) + 1)
        db.set_meta("unlisted seeds", seeds)


def _record_reads(db: Any) -> None:
    """Moves what format 1 kept elsewhere: a rule's reading of the seeds, and the askers of each question."""
    for rule, signature in db.all("SELECT id, signature FROM rule WHERE signature <> ''"):
        version, seeds, types = ast.literal_eval(signature)
        settings = encode([{}, {"seeds": seeds} if seeds else {}])
        db.write(
            "UPDATE rule SET signature = ?, settings = ? WHERE id = ?",
            (repr((version, types)), settings, rule),
        )
    askers = db.all(
        "SELECT c.data, l.source, l.rule FROM fact f JOIN chunk c ON c.id = f.chunk JOIN link l ON l.target = f.id "
        "WHERE f.type = 'question' AND l.retired IS NULL"
    )
    db.insert("read", [(f"answer {digest(decode(text)).hex()}", fact, rule) for text, fact, rule in askers])


def _key_numbers_as_text(db: Any, type_name: str, key: Sequence[str]) -> None:
    sql = "SELECT f.id, c.data FROM fact f JOIN chunk c ON c.id = f.chunk WHERE f.type = ?"
    for rows in batches(db.stream(sql, (type_name,)), 5000):
        keys = [
            (hashed, fact) for fact, text in rows for hashed in all_key_digests(type_name, key, decode(text))
        ]
        db.insert("entity_key", keys, "ON CONFLICT DO NOTHING")


def _merge_records(db: Any, type_name: str, key: Sequence[str]) -> None:
    related = f"f.id IN (SELECT fact FROM entity_key WHERE digest IN ({_SHARED_KEYS}))"
    columns = "INSERT INTO history (at, chunk, type, live, fact)"
    alone = f"f.type = ? AND NOT {related}"
    db.write(f"{columns} SELECT born, chunk, type, 1, id FROM fact f WHERE {alone}", (type_name,))
    db.write(
        f"{columns} SELECT l.at, f.chunk, f.type, l.live, f.id FROM liveness l JOIN fact f ON f.id = l.fact "
        f"WHERE {alone} ON CONFLICT DO NOTHING",
        (type_name,),
    )
    records = (
        _Record(fact, chunk, data := decode(text), distance, born, all_key_digests(type_name, key, data))
        for fact, chunk, text, distance, born in db.all(
            "SELECT f.id, f.chunk, c.data, f.distance, f.born FROM fact f JOIN chunk c ON c.id = f.chunk "
            f"WHERE f.type = ? AND {related}",
            (type_name,),
        )
    )
    runs = [started for (started,) in db.all("SELECT started FROM run ORDER BY started")]
    for versions in groups(records, lambda record: record.keys):
        _replay(db, type_name, versions, runs)


def _replay(db: Any, type_name: str, records: Sequence[_Record], runs: Sequence[float]) -> None:
    """Works out the rows that related records made at the end of each run."""
    events = [(record.born, 1, record.fact) for record in records]
    for record in records:
        events += db.all("SELECT at, live, fact FROM liveness WHERE fact = ?", (record.fact,))
    periods = [list(some) for _, some in groupby(sorted(events), lambda event: bisect_left(runs, event[0]))]
    live: dict[int, int] = {}
    before: dict[int, tuple[Any, ...]] = {}
    for period in periods:
        at = period[-1][0]
        is_last = period is periods[-1]
        after = {}
        live |= {fact: state for _, state, fact in period}
        for members in groups(
            (record for record in records if live.get(record.fact)), lambda record: record.keys
        ):
            leader = min(members, key=lambda record: (record.distance, record.fact))
            merged = merge([(m.data, _support(db, m.fact, 1e98 if is_last else at)) for m in members])
            chunk = _chunk(db, merged.data) if len(members) > 1 else leader.chunk
            after[chunk] = (leader.fact, next(iter(leader.keys), None), encode(merged.sources))
            if is_last and len(members) > 1:
                rows = [
                    (m.fact, leader.fact, type_name, chunk, encode(merged.conflicts) if m is leader else None)
                    for m in members
                ]
                db.insert("entity", rows)
        both = before | after
        db.insert(
            "history", [(at, n, type_name, int(n in after), *both[n]) for n in before.keys() ^ after.keys()]
        )
        before = after


def _support(db: Any, fact: int, at: float) -> Counter[str]:
    rules = db.all(
        "SELECT r.name FROM link l JOIN fact s ON s.id = l.source JOIN rule r ON r.id = l.rule "
        "WHERE l.target = ?1 AND l.first_seen <= ?2 AND coalesce(l.retired, s.retired, 1e99) > ?2",
        (fact, at),
    )
    return Counter(name.split()[0] for (name,) in rules)


def _chunk(db: Any, data: Json) -> int:
    if (number := db.value("SELECT id FROM chunk WHERE digest = ?", (digest(data),))) is None:
        db.insert("chunk", [(number := db.next_id("chunk"), digest(data), encode(data))])
    return int(number)


def _let_the_newest_win(db: Any) -> None:
    """Has each YAML service that kept several versions of an entity go over its stored responses again."""
    inert = {name for (name,) in db.all("SELECT name FROM spec WHERE language IN ('yaml', 'data')")}
    rules = {
        number for number, about in db.all("SELECT id, about FROM rule") if decode(about).get("spec") in inert
    }
    for source, rule in db.all(
        "SELECT DISTINCT l.source, l.rule FROM entity e JOIN link l ON l.target = e.fact WHERE l.retired IS NULL "
        "GROUP BY e.leader, l.source, l.rule HAVING count(DISTINCT l.evidence) > 1"
    ):
        outdated = (
            "UPDATE application SET version = 'format 1' WHERE fact = ? AND rule = ? AND status = 'done'"
        )
        if rule in rules and db.write(outdated, (source, rule)):
            db.write(
                "INSERT INTO agenda VALUES (?, ?, '', 1, 1, -2, 0, 0) ON CONFLICT DO NOTHING", (source, rule)
            )
