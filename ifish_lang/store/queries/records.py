"""Says what became of each record that was given as a seed: it was kept, is a duplicate, or was refused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...core.clues import clues
from ...core.values import Json, as_text, decode
from ..tables.entities import data_of
from ..tables.seeds import BLANK_ROW
from .findings import Findings
from .merges import why_merged

KEPT = "kept"
DUPLICATE = "duplicate"
REFUSED = "refused"
COLUMNS = ("file", "record", "title", "status", "duplicate_of", "by", "reason")
SUMMARY_COLUMNS = ("source", "read", "refused", "duplicates", "kept")
NO_FILE = "(seeds)"
EARLIER = "(earlier)"
FOUND = "(found)"
TOTAL = "(total)"

# Each row of a list with its seed, and the live fact that this became.
_ROWS = (
    "seed_row r LEFT JOIN seed s ON s.type = r.type AND s.digest = r.digest "
    "LEFT JOIN chunk c ON c.digest = coalesce(s.normal, s.digest) AND s.problem IS NULL "
    "LEFT JOIN fact f ON f.chunk = c.id AND f.type = r.type AND +f.retired IS NULL LEFT JOIN entity e ON e.fact = f.id"
)
_IS_FILLED = f"coalesce(r.cells, '') <> '{BLANK_ROW}'"
# The seeds that a file no longer has, and that stay until `--prune`.
_DROPPED = (
    "seed s JOIN chunk c ON c.digest = coalesce(s.normal, s.digest) AND s.problem IS NULL "
    "JOIN fact f ON f.chunk = c.id AND f.type = s.type AND +f.retired IS NULL LEFT JOIN entity e ON e.fact = f.id "
    "WHERE +s.type = ? AND NOT EXISTS (SELECT 1 FROM seed_row r WHERE r.position = s.position) "
    "AND NOT EXISTS (SELECT 1 FROM seed_row r WHERE r.digest = s.digest AND r.type = s.type)"
)
_IN_SPECS = (
    "rule r JOIN link l ON l.source = 0 AND l.rule = r.id AND l.retired IS NULL JOIN fact f ON f.id = l.target "
    "LEFT JOIN entity e ON e.fact = f.id WHERE r.name LIKE 'seed of %' AND +f.type = ?"
)


class _Record(NamedTuple):
    file: str
    number: int
    position: int | None  # It is its place in `seed_row`.
    problem: str | None  # It arose in reading it from its file.
    chunk: int | None  # None if it was refused
    original: _Record | None  # It is the first record of its entity, unless it is that one.

    @property
    def status(self) -> str:
        return REFUSED if self.chunk is None else DUPLICATE if self.original else KEPT

    @property
    def name(self) -> str:
        return f"{self.file} #{self.number}"


def _rows(findings: Findings, type_name: str) -> Iterator[tuple[str, Json]]:
    """Yields the records file by file, in the order in which they were given, and then the seeds without a file."""
    db = findings.db
    lists = db.all("SELECT name, first, last FROM seed_list WHERE type = ? ORDER BY added", (type_name,))
    entity = "f.chunk, coalesce(e.leader, f.id)"
    select = f"SELECT r.position, r.problem, {entity} FROM {_ROWS} WHERE r.type = ? AND {_IS_FILLED} AND"
    unlisted = "NOT EXISTS (SELECT 1 FROM seed_list l WHERE l.type = r.type AND r.position BETWEEN l.first AND l.last)"
    queries = [
        (name.removeprefix("./"), f"{select} r.position BETWEEN ? AND ? ORDER BY r.position", span)
        for name, *span in lists
    ]
    queries += [
        (NO_FILE, f"{select} {unlisted} ORDER BY r.position", []),
        (NO_FILE, f"SELECT NULL, NULL, {entity} FROM {_IN_SPECS} ORDER BY f.id", []),
        (EARLIER, f"SELECT NULL, NULL, {entity} FROM {_DROPPED} ORDER BY s.position", []),
    ]
    return ((file, row) for file, sql, span in queries for row in db.stream(sql, (type_name, *span), 5000))


def _records(findings: Findings, type_name: str) -> Iterator[_Record]:
    originals: dict[int, _Record] = {}
    numbers = Counter[str]()
    for file, (position, problem, chunk, leader) in _rows(findings, type_name):
        numbers[file] += 1
        record = _Record(file, numbers[file], position, problem, chunk, originals.get(leader))
        if record.status == KEPT:
            originals[leader] = record
        yield record


def _statuses(findings: Findings, type_name: str) -> Iterator[tuple[str, str]]:
    """Gives the file and status of each record. It keeps one byte for a fact, since a run counts whole files."""
    is_seen = bytearray()
    for file, (_, _, chunk, leader) in _rows(findings, type_name):
        if chunk is None:
            yield file, REFUSED
            continue
        if leader >= len(is_seen):
            is_seen += bytes(leader + 4096 - len(is_seen))
        yield file, DUPLICATE if is_seen[leader] else KEPT
        is_seen[leader] = 1


def listing(findings: Findings, type_name: str) -> Iterator[dict[str, Json]]:
    types = findings.types
    first_alike = dict[bytes, str]()
    for record in _records(findings, type_name):
        by = reason = None
        if record.chunk is None:
            data, reason = _refusal(findings, record)
        else:
            data = data_of(findings.db, record.chunk)
            own = clues(types, type_name, data)
            if record.original:
                by, reason = why_merged(findings, own, record.chunk, record.original.chunk or 0)
            else:
                other = next((first_alike[key] for key in own.alike if key in first_alike), None)
                reason = other and f"it resembles {other}, but may be another {type_name}"
                for key in own.alike:
                    first_alike.setdefault(key, record.name)
        reason = "; ".join(filter(None, (record.problem, reason))) or None
        original = record.original and record.original.name
        cells = (record.file, record.number, _title(data, types.key(type_name)), record.status)
        yield dict(zip(COLUMNS, (*cells, original, by, reason), strict=True))


def _title(data: Json, key: Json) -> str | None:
    if isinstance(data, dict):
        data = next(filter(None, map(data.get, ("title", "name", *key))), None)
    return None if data is None else as_text(data)


def _refusal(findings: Findings, record: _Record) -> tuple[Json, str | None]:
    """Returns the seed as it was given, and why it is no fact."""
    [(text, problem)] = findings.db.all(
        f"SELECT s.data, s.problem FROM {_ROWS} WHERE r.position = ?", (record.position,)
    )
    if text:
        return decode(text), problem or "it waits for the next run"
    return None, None if record.problem else "it is empty"


def summary(findings: Findings, type_name: str) -> list[dict[str, Json]]:
    """Returns a row for each file, one for the entities that only rules have found, and the total."""
    tallies: dict[str, Counter[str]] = {}
    for (file, status), count in Counter(_statuses(findings, type_name)).items():
        tallies.setdefault(file, Counter())[status] = count
    entities = findings.db.value(
        "SELECT count(*) FROM fact f LEFT JOIN entity e ON e.fact = f.id "
        "WHERE f.type = ? AND f.retired IS NULL AND coalesce(e.leader, f.id) = f.id",
        (type_name,),
    )
    tallies[FOUND] = Counter({KEPT: entities - sum(tally[KEPT] for tally in tallies.values())})
    tallies[TOTAL] = sum(tallies.values(), Counter())
    return [
        dict(zip(SUMMARY_COLUMNS, (source, n.total(), n[REFUSED], n[DUPLICATE], n[KEPT]), strict=True))
        for source, n in tallies.items()
    ]


def record_counts(findings: Findings, type_name: str) -> dict[str, int]:
    total = summary(findings, type_name)[-1]
    return {
        "records": total["read"] - total["refused"],
        "duplicates": total["duplicates"],
        "refused": total["refused"],
    }
