"""Reads pubMed's own format, which it saves as .nbib or .txt."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import names
from .details import keywords_in
from .names import Name
from .papers import Record, kind_in, record, text_of, without_markup
from .tagged import Tags, records

_LINE = re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(.*)")


def read(text: str) -> Iterator[Record]:
    """Yields the records.

    PubMed ends that of an article with SO, and other programs that write the format leave it out.
    """
    has_endings = False
    for line, tags in _tagged(text):
        found = _record(line, tags)
        is_cut_short = has_endings and not tags.first("SO", "BTI")
        yield found.lacking_end("SO") if is_cut_short else found
        has_endings |= tags.last == "SO"


def _tagged(text: str) -> Iterator[tuple[int, Tags]]:
    """Yields the tags of each record. An empty line ends one, so one that lacks its PMID is not joined to the last."""
    line = 0
    for piece in re.split(r"(?<=\n)(?=[ \t]*\n(?:PMID|OWN |STAT|TI  )-)", text):
        yield from ((line + at, tags) for at, tags in records(piece, _LINE, "PMID"))
        line += piece.count("\n")


def _record(line: int, tags: Tags) -> Record:
    kinds = tags.every("PT")
    if tags.first("BTI"):
        kind = "chapter" if tags.first("TI") else "book"
    else:
        kind = next((k for k in map(kind_in, kinds) if k in ("article", "dataset")), "article-journal")
    stated = {
        "doi": next(
            ("".join(id.split()[:-1]) for id in tags.every("LID", "AID") if id.endswith("[doi]")), ""
        ),
        "pmid": tags.first("PMID"),
        "title": without_markup(tags.first("TI", "BTI", "TT")),
        "year": tags.first("DP", "DEP"),
        "venue": tags.first("PB") if kind == "book" else tags.first("JT", "TA", "BTI"),
        "volume": tags.first("VI"),
        "issue": tags.first("IP"),
        "pages": tags.first("PG"),
        "kind": kind,
        "abstract": without_markup(" ".join(tags.of_first("AB")) or tags.first("OAB")),
        "retracted": "Retracted Publication" in kinds,
        "publisher": tags.first("PB"),
        "place": tags.first("PL") if tags.first("BTI") else "",
        "edition": tags.first("EN"),
    }
    person = "FAU" if tags.first("FAU") else "AU"
    authors = [
        Name(literal=text_of(value)) if tag == "CN" else names.parse(text_of(value))
        for tag, value in tags.fields
        if tag in (person, "CN")
    ]
    editors = [names.parse(text_of(value)) for value in tags.of_first("FED", "ED")]
    # A star marks a main subject among the MeSH headings.
    keywords = keywords_in(without_markup(value).replace("*", "") for value in tags.every("OT", "MH"))
    return record(line, stated, authors, keywords=keywords, editors=editors)
