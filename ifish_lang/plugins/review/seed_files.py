"""Reads seeds that are papers, from a citation file or from the rows of a table or of JSON."""

from __future__ import annotations

from collections.abc import Iterable

from ...plugin import UsageError
from ...plugin.formats import Json, Listed, Seed, SeedReader, Spool, Text, Wanted, as_text
from .citations import columns, csl, formats, identifiers
from .citations.papers import FIELDS, IDENTIFIERS, Record


class PaperReader(SeedReader):
    def prepare(self, wanted: Wanted) -> Wanted:
        if not _is_paper(wanted):
            return wanted
        return wanted._replace(
            identifies_record=columns.identifies_paper, usual_column="title", finds_json_by_content=True
        )

    def read_text(self, text: Text, wanted: Wanted) -> Listed | None:
        if formats.read_text(text.opening) is None:
            return None
        return _from_citations(text.lines().read(), wanted)

    def refine(self, listed: Listed, wanted: Wanted) -> Listed:
        if wanted.type == "pmid":
            return listed._replace(rows=Spool(_with_whole_pmid(*row) for row in listed.rows))
        # Papers are read in memory, so a list that cannot hold any does not go that way.
        return _as_papers(listed, wanted) if wanted.type == "paper" or "doi" in wanted.key else listed


READER = PaperReader()


def _is_paper(wanted: Wanted) -> bool:
    """Tells whether the type is the bundled `paper`, or has the same key."""
    return {"doi", "pmid"} <= {*wanted.key}


def _with_whole_pmid(seed: Json, cells: list[Json] | None) -> Seed:
    """Takes the thousands separators out of a seed. Its row keeps the cell as it was typed."""
    if not isinstance(seed, str) or identifiers.ungrouped(seed) == seed:
        return seed, cells
    bare = identifiers.ungrouped(seed)
    return bare.removesuffix(".00"), cells or [seed]


def _from_citations(text: str, wanted: Wanted) -> Listed | None:
    """Reads a citation file. A type such as `doi`, or a column that is named, takes that one field."""
    field = (wanted.column or wanted.type).lower()
    takes_field = bool(wanted.column) or field in IDENTIFIERS
    if not (takes_field or wanted.key or field == "paper") or (found := formats.read_text(text)) is None:
        return None
    if not takes_field:
        return _listed(["title"], ((record, None) for record in found), wanted)
    if field not in FIELDS:
        raise UsageError(
            f"{wanted.file} holds papers, which have no field '{field}'; they have: {', '.join(FIELDS)}"
        )
    papers = [record.paper or {} for record in found]
    rows: list[Seed] = [(p.get(field), [p.get("title"), p.get(field)]) for p in papers]
    lacking = sum(value is None for value, _ in rows)
    doubt = f"{wanted.file}: {lacking:,} of its {len(rows):,} records give no {field}" if lacking else None
    return Listed(["title", field], rows, doubt)


def _as_papers(listed: Listed, wanted: Wanted) -> Listed:
    """Makes papers of the rows for `paper`, and of CSL-JSON. Another type keeps a table's own columns."""
    values = [value for value, _ in listed.rows if value is not None]
    is_csl = any(isinstance(value, dict) and "issued" in value and "title" in value for value in values)
    if not (_is_paper(wanted) or (is_csl and (wanted.type == "paper" or "doi" in wanted.key))):
        return listed
    found = [(_record(value, listed.columns, cells, wanted), cells) for value, cells in listed.rows]
    # Else any line with a number on it would pass for a PMID.
    strays = [
        r
        for (r, _), (value, _) in zip(found, listed.rows, strict=True)
        if isinstance(value, str) and not r.paper
    ]
    if len(strays) > len(values) / 2:
        raise UsageError(
            f"{wanted.file} is not RIS, BibTeX, PubMed's format or CSL-JSON, nor a table with a title or DOI column, "
            f"nor a list of identifiers ({strays[0].problem}); export it again as RIS"
        )
    papers = _listed(listed.columns, found, wanted)
    return papers._replace(doubt="\n".join(filter(None, (listed.doubt, papers.doubt))) or None)


def _record(value: Json, header: list[str], cells: list[Json] | None, wanted: Wanted) -> Record:
    if value is None:
        return Record(0, None)
    if not isinstance(value, dict):
        return columns.read_identifier(as_text(value))
    # `show` writes its rows in this way.
    if cells is None and isinstance(value.get("data"), dict) and "interest" in value:
        value = value["data"]
    if cells is None and csl.is_item(value):
        return csl.read_item(value)
    # The cells are as they were typed, while the value may have made a number of the volume 1.10.
    row = dict(zip(value, cells, strict=True)) if cells and len(cells) == len(value) == len(header) else value
    record = columns.read_row(0, row)
    kept = {*columns.other_columns(row), *wanted.fields} - {*FIELDS, "keywords"}
    own = {name: cell for name, cell in value.items() if name in kept}
    if record.paper is None:
        return record
    lists = {name: record.paper[name] for name in ("keywords", "editors") if name in record.paper}
    return record._replace(paper=record.paper | own | lists)


def _listed(header: list[str], found: Iterable[tuple[Record, list[Json] | None]], wanted: Wanted) -> Listed:
    rows: list[Seed] = []
    problems: list[str | None] = []
    for (line, paper, problem), cells in found:
        rows.append((paper, cells))
        problems.append(f"line {line}: {problem}" if line and problem else problem)
    flawed = [problem for (paper, _), problem in zip(rows, problems, strict=True) if paper and problem]
    doubt = flawed and (
        f"{wanted.file}: {len(flawed):,} of its records could be read only in part ({flawed[0]}). "
        f"`ifish records {wanted.type}` says which."
    )
    return Listed(header, rows, doubt or None, problems)
