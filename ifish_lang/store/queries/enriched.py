"""Gives the user's own list of seeds, with the findings beside each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ...core.columns import TEXT, TOTAL_ROW, Table
from ...core.errors import UsageError
from ...core.infochunk import Fact
from ...core.values import Json, decode, digest, growing_batches
from ..db.database import marks
from ..tables.entities import texts_of
from ..tables.facts import FACT_COLUMNS
from ..tables.seeds import BLANK_ROW, REMOVED
from .derivations import Reason
from .findings import Findings
from .reaches import UNFINISHED, Reach, Reaches

STATUS = "_status"
SEED = "_seed"
FIRST_ROW = 2  # Rows are numbered as in a sheet, whose first is the header.
_BLANK = "it is a blank row"
_IN_SPECS = (
    "SELECT l.target FROM rule r JOIN link l ON l.source = 0 AND l.rule = r.id AND l.retired IS NULL "
    "WHERE r.name LIKE 'seed of %'"
)
# It gives the forms that a value may have, as far as no code is needed.
Spellings = Callable[[Json], Sequence[Json]]
# This has a row's own columns, its seed, the digest of that one's normal form, and why it has none.
_Listed = tuple[dict[str, Json], Json, bytes | None, str | None]
Taking = Callable[[Iterator[dict[str, Json]]], Iterator[dict[str, Json]]]


def _listed(findings: Findings, type_name: str) -> Iterator[_Listed]:
    db = findings.db
    lists = db.all("SELECT first, last, columns FROM seed_list WHERE type = ?", (type_name,))
    headers = [(range(first, last + 1), decode(columns)) for first, last, columns in lists]
    for position, cells, text, normal, problem, unread in db.stream(
        "SELECT r.position, r.cells, s.data, s.normal, s.problem, r.problem FROM seed_row r "
        "LEFT JOIN seed s ON s.type = r.type AND s.digest = r.digest WHERE r.type = ? ORDER BY r.position",
        (type_name,),
    ):
        if unread == REMOVED:
            continue
        value = text and decode(text)
        header = next((columns for span, columns in headers if position in span), None) or [type_name]
        if cells == BLANK_ROW:
            yield dict.fromkeys(header), None, None, _BLANK
            continue
        own = dict(zip(header, decode(cells), strict=False)) if cells else value
        yield (
            own if isinstance(own, dict) else {header[0]: value},
            value,
            normal,
            problem if text else unread or "it is empty",
        )
    for fact in findings.facts(f"+f.type = ? AND f.id IN ({_IN_SPECS}) ORDER BY f.id", type_name):
        value = decode(fact.text)
        yield value if isinstance(value, dict) else {type_name: value}, value, None, None


def own_rows(findings: Findings, seed_type: str) -> Iterator[dict[str, Json]]:
    """Yields the rows of the user's list with their own columns, each with the value that its seed has in the fish."""
    for own, value, normal, problem in _listed(findings, seed_type):
        if problem != _BLANK:
            start = None if problem else _fact_of(findings, seed_type, [normal or digest(value)])
            yield own | {SEED: start and decode(start.text)}


def enriched(
    findings: Findings, seed_type: str, wanted: Sequence[str], spellings: Spellings, span: slice
) -> Iterator[dict[str, Json]]:
    reaches = Reaches(findings, seed_type, wanted)
    seeds: dict[int, Fact] = {}

    @lru_cache(1000)
    def outcome(seed: int) -> dict[str, Json]:
        reach = reaches.of_seed(seeds[seed])
        cells: dict[str, Json] = {}
        for kind, nearest in reach.found.items():
            cells |= _columns(findings, kind, reaches.rows_of(nearest.facts), nearest.counts)
        return cells | {STATUS: _status(reach)}

    taken = {STATUS, *wanted}
    for some in growing_batches(islice(_listed(findings, seed_type), span.start, span.stop)):
        starts = _starts(findings, seed_type, some, spellings)
        seeds = {start.id: start for start in starts if start}
        reaches.read_ahead(list(seeds.values()))
        for (own, _, _, problem), start in zip(some, starts, strict=True):
            if not taken.isdisjoint(own):
                own = {f"{name} (list)" if name in taken else name: cell for name, cell in own.items()}
            yield own | (
                outcome(start.id)
                if start
                else {STATUS: None if problem in (_BLANK, TOTAL_ROW) else "invalid"}
            )


def _starts(
    findings: Findings, seed_type: str, rows: Sequence[_Listed], spellings: Spellings
) -> list[Fact | None]:
    """Returns the fact that the seed of each row has become."""
    digests = [None if problem else bytes(normal or digest(value)) for _, value, normal, problem in rows]
    facts = _facts_of(findings, seed_type, list(filter(None, digests)))
    # A fish of format 1 has noted no normal forms until it runs again.
    return [
        (facts.get(own) or _fact_of(findings, seed_type, list(map(digest, spellings(row[1])))))
        if own
        else None
        for own, row in zip(digests, rows, strict=True)
    ]


def _status(reach: Reach) -> str:
    reasons = {reason for some in reach.reasons.values() for reason in some}
    if "failed" in reasons:
        return "failed"
    if reasons & UNFINISHED:
        return "waiting"
    if reach.found:
        return "partial" if reach.reasons else "found"
    return "cut" if "cut" in reasons else "nothing"


def is_own(wanted: Sequence[str], name: str) -> bool:
    """Tells whether the column comes from the user's list, and not from what was found."""
    return not any(name == kind or name.startswith(f"{kind}.") for kind in wanted)


def in_column_order(rows: Table, wanted: Sequence[str]) -> Table:
    """Orders the columns: the list's own, then each type's, also where it has found nothing, and last the status."""

    def place(name: str) -> int:
        of_type = (n for n, kind in enumerate(wanted) if name == kind or name.startswith(f"{kind}."))
        return len(wanted) if name == STATUS else next(of_type, -1)

    empty = [kind for n, kind in enumerate(wanted) if n not in map(place, rows.types)]
    rows.types = {name: rows.types.get(name, TEXT) for name in sorted([*rows.types, *empty], key=place)}
    return rows


def _facts_of(findings: Findings, type_name: str, digests: Sequence[bytes]) -> dict[bytes, Fact]:
    rows = findings.db.all(
        f"SELECT c.digest, {FACT_COLUMNS} FROM chunk c CROSS JOIN fact f WHERE c.digest IN ({marks(digests)}) "
        "AND f.chunk = c.id AND f.type = ? AND +f.retired IS NULL ORDER BY c.digest",
        (*digests, type_name),
    )
    return {bytes(row[0]): Fact(*row[1:]) for row in rows}


def _fact_of(findings: Findings, type_name: str, digests: Sequence[bytes]) -> Fact | None:
    return next(iter(_facts_of(findings, type_name, digests).values()), None)


def _columns(
    findings: Findings, type_name: str, rows: dict[int, Fact], counts: dict[int, int]
) -> dict[str, Json]:
    """Returns the cells of one type for a seed. An equal record is listed as often as it came for this seed."""
    merged = texts_of(findings.db, [chunk for chunk, fact in rows.items() if chunk != fact.chunk])
    values = [
        decode(merged.get(chunk, fact.text))
        for chunk, fact in rows.items()
        for _ in range(counts.get(fact.id, 1) if findings.repeats.applies_to(fact.type, fact.text) else 1)
    ]
    records = [
        {f"{type_name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {type_name: value}
        for value in values
    ]
    if len(records) == 1:
        return records[0]
    # The lists of several records stay in step, so that the second title goes with the second year.
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    return {name: held if any(item is not None for item in held) else None for name, held in columns.items()}


def seeded_types(findings: Findings) -> list[str]:
    in_specs = findings.db.all(
        f"SELECT DISTINCT type FROM fact WHERE retired IS NULL AND id IN ({_IN_SPECS})"
    )
    has_seed = "SELECT 1 FROM seed WHERE type = ? LIMIT 1"
    given = [kind for kind in findings.db.meta("seeded", {}) if findings.db.one(has_seed, (kind,))]
    return sorted({*given, *(kind for (kind,) in in_specs)})


def seeds_awaiting(findings: Findings, rule: str, kinds: Sequence[str]) -> list[tuple[str, Json]]:
    """Returns the seeds of these types that were given after an observer last began, the latest last."""
    began = "SELECT a.started FROM application a JOIN rule r ON r.id = a.rule WHERE a.fact = 0 AND r.name = ?"
    rows = findings.db.all(
        "SELECT f.type, c.data FROM fact f CROSS JOIN link l CROSS JOIN chunk c "
        f"WHERE f.type IN ({marks(kinds)}) AND f.retired IS NULL AND l.target = f.id AND +l.source = 0 "
        "AND l.retired IS NULL AND l.last_seen > ? AND c.id = f.chunk ORDER BY l.last_seen, f.id",
        (*kinds, findings.db.value(began, (rule,)) or 0.0),
    )
    return [(kind, decode(text)) for kind, text in rows]


def refused_seed(findings: Findings, value: Json) -> Reason | None:
    """Returns the reason, if the value was given as a seed and its type did not take it."""
    for (kind,) in findings.db.all("SELECT DISTINCT type FROM reject UNION SELECT name FROM type"):
        if problem := findings.db.value(
            "SELECT problem FROM seed WHERE type = ? AND digest = ?", (kind, digest(value))
        ):
            return Reason("seed", "invalid", f"it is not a valid {kind}: {problem}")
    return None


def seeded_as(findings: Findings, value: Json) -> list[Fact]:
    """Returns the facts that the value became as a seed."""
    kinds = list(findings.db.meta("seeded", {}))
    sql = f"SELECT type, coalesce(normal, digest) FROM seed WHERE type IN ({marks(kinds)}) AND digest = ?"
    rows = findings.db.all(sql, (*kinds, digest(value)))
    return [fact for kind, normal in rows if (fact := _fact_of(findings, kind, [bytes(normal)]))]


def seed_in_row(findings: Findings, type_name: str | None, row: int) -> Json:
    """Returns the seed in a row of the list. Rows are numbered as in a sheet, whose first is the header."""
    kinds = [kind for (kind,) in findings.db.all("SELECT DISTINCT type FROM seed_list")] or list(
        findings.db.meta("seeded", {})
    )
    if type_name is None and len(kinds) != 1:
        raise UsageError(
            f"say which list is meant: put the type of its seeds before --row ({', '.join(kinds)})"
        )
    seeds = (value for _, value, _, _ in _listed(findings, type_name or kinds[0]))
    if not (found := list(islice(seeds, row - 2, row - 1)) if 2 <= row < 2**62 else []):
        raise UsageError(f"there is no seed in row {row}; the header is row 1")
    return found[0]
