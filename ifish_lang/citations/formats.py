"""Chooses the reader by a file's content, and the writer by its name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from ..core.errors import UsageError
from ..core.values import Json
from . import columns, csl, medline, ris
from .papers import FIELDS, Record

_OPENING = 2**16  # characters in which the first record must begin
_FIRST_RECORD = re.compile(
    r"^(?:(?P<ris>TY[ \t]+-)|(?P<medline>PMID- *\d)|(?P<bibtex>[ \t]*@[A-Za-z]+\s*[{(])|(?P<endnote>%0 \w)"
    r"|(?P<wos>(?:FN .*\nVR .*\n+)?PT [A-Z] *\n)|(?P<wos_table>\APT\tAU\t))",
    re.MULTILINE,
)


def read_text(text: str) -> Iterator[Record] | None:
    """None if it is no citation file. Some databases write a few lines before the first record."""
    opening = text[:_OPENING].lstrip()
    found = _FIRST_RECORD.search(opening)
    if not found or _ends_in_cell(opening[: found.start()]):
        return None
    if found["bibtex"]:
        from . import bibtex

        return bibtex.read(text)
    return {
        "ris": ris.read,
        "medline": medline.read,
        "endnote": ris.read_endnote,
        "wos": columns.read_web_of_science,
        "wos_table": columns.read_web_of_science_table,
    }[found.lastgroup or ""](text)


def _ends_in_cell(text: str) -> bool:
    """A table may have a column that holds each row's BibTeX."""
    return text.count('"') % 2 == 1 and text.replace('""', "").rpartition('"')[0][-1:] in (",", ";", "\t")


def write(format: str, rows: Iterable[Json], stream: BinaryIO) -> None:
    stream.writelines(text.encode() for text in written(format, rows))


def written(format: str, rows: Iterable[Json]) -> Iterator[str]:
    """The text of a file that holds the papers, in the order given."""
    papers = list(rows)
    if not all(isinstance(paper, dict) for paper in papers) or (
        papers and not any(name in paper for paper in papers for name in FIELDS)
    ):
        raise UsageError(f"{format} is for records with a title, authors and a year; try `ifish show paper`")
    if format == "bibtex":
        from . import bibtex

        return bibtex.write(papers)
    return ris.write(papers) if format == "ris" else csl.write(papers)
