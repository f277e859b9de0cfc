"""What must hold in every fish, whatever happened to it, and its contents in a form that can be compared."""

from collections import defaultdict

from ifish_lang import Fish
from ifish_lang.core.infochunk import ROOT, advance
from ifish_lang.store.db.sqlite import Sqlite

REFERENCES = {
    "fact": {"chunk": "chunk", "evidence": "response"},
    "link": {"source": "fact", "target": "fact", "rule": "rule", "evidence": "response"},
    "application": {"fact": "fact", "rule": "rule"},
    "agenda": {"fact": "fact", "rule": "rule"},
    "response": {"body": "body"},
    "request": {"response": "response"},
    "part": {"response": "response", "batch": "response"},
    "entity_key": {"fact": "fact"},
    "read": {"fact": "fact", "rule": "rule"},
    "entity": {"fact": "fact", "leader": "fact", "chunk": "chunk"},
    "history": {"chunk": "chunk"},
    "join_key": {"fact": "fact", "chunk": "chunk"},
    "liveness": {"fact": "fact"},
}


def problems(fish):
    """Empty for a sound fish."""
    with Fish(fish) as opened, opened._db.snapshot():
        db = opened._db
        checked = db.all("PRAGMA integrity_check") if isinstance(db, Sqlite) else []
        found = [row for (row,) in checked if row != "ok"]
        return [*found, *_dangling(db), *_out_of_step(db)]


def _dangling(db):
    for table, columns in REFERENCES.items():
        for column, other in columns.items():
            count = db.value(
                f"SELECT count(*) FROM {table} t LEFT JOIN {other} o ON o.id = t.{column} "
                f"WHERE t.{column} IS NOT NULL AND o.id IS NULL"
            )
            if count:
                yield f"{count} of {table}.{column} name no {other}"


def _out_of_step(db):
    """Works out support, distance and liveness from the links alone."""
    arcs = defaultdict(list)
    for source, target, stride in db.all("SELECT source, target, stride FROM link WHERE retired IS NULL"):
        arcs[source].append((target, stride))
    distances, wave = {ROOT: 0}, {ROOT}
    while wave:
        sources, wave = wave, set()
        for source in sources:
            for target, stride in arcs[source]:
                offer = advance(distances[source], stride)
                if offer < distances.get(target, offer + 1):
                    distances[target] = offer
                    wave.add(target)
    offers = defaultdict(list)
    for source, distance in distances.items():
        for target, stride in arcs[source]:
            if target != source:
                offers[target].append((source, advance(distance, stride)))
    for fact, distance, parent, support, retired in db.all(
        "SELECT id, distance, parent, support, retired FROM fact WHERE id > 0"
    ):
        if (retired is None) != (fact in distances):
            yield f"fact {fact} is {'retired, but has a' if retired else 'live, but has no'} path from a seed"
        elif support != len(offers[fact]):
            yield f"fact {fact} has the support {support}, but {len(offers[fact])} links"
        elif retired is None and (distance != distances[fact] or (parent, distance) not in offers[fact]):
            yield f"fact {fact} has the distance {distance} through {parent}, but its links give {distances[fact]}"


def contents(fish):
    """The live facts with their distances, and the standing links with their notes, free of ids, times and paths."""
    with Fish(fish) as opened, opened._db.snapshot():
        live = opened._db.all(
            "SELECT f.id, f.type, c.data, f.distance FROM fact f JOIN chunk c ON c.id = f.chunk WHERE f.retired IS NULL"
        )
        links = opened._db.all(
            "SELECT l.source, r.name, l.target, l.note FROM link l JOIN rule r ON r.id = l.rule WHERE l.retired IS NULL"
        )
    facts = {row[0]: row[1:3] for row in live}
    return (
        {row[1:] for row in live},
        {
            (facts[source], rule.split()[0], facts[target], note)
            for source, rule, target, note in links
            if source in facts
        },
    )
