"""Writes the export formats for papers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

from ....plugin import UsageError
from ....plugin.formats import VALUE
from . import csl, ris
from .papers import FIELDS, Paper


def _write(format_name: str, records: Iterable[Paper], stream: BinaryIO) -> None:
    stream.writelines(text.encode() for text in written(format_name, records))


write_ris = partial(_write, "ris")
write_bibtex = partial(_write, "bibtex")
write_csl = partial(_write, "csl")


def written(format_name: str, records: Iterable[Paper]) -> Iterator[str]:
    """Yields the text of a file that holds the papers, in the order given."""
    papers = list(records)
    has_plain_value = any(paper.keys() == {VALUE} for paper in papers)
    has_known_field = any(name in paper for paper in papers for name in FIELDS)
    if has_plain_value or (papers and not has_known_field):
        raise UsageError(
            f"{format_name} is for records with a title, authors and a year; try `ifish show paper`"
        )
    if format_name == "bibtex":
        from . import bibtex

        return bibtex.write(papers)
    return ris.write(papers) if format_name == "ris" else csl.write(papers)
