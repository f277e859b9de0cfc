"""Chooses the reader of a citation file by its content."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from . import columns, medline, ris
from .papers import Record

_OPENING = 2**16  # The first record must begin within so many characters.
_FIRST_RECORD = re.compile(
    r"^(?:(?P<ris>TY[ \t]+-)|(?P<medline>PMID- *\d)|(?P<bibtex>[ \t]*@[A-Za-z]+\s*[{(])|(?P<endnote>%0 \w)"
    r"|(?P<wos>(?:FN .*\nVR .*\n+)?PT [A-Z] *\n)|(?P<wos_table>\APT\tAU\t))",
    re.MULTILINE,
)
# Files that were joined may lack the line break between them, and each may begin with a byte order mark.
_NEXT_RECORD = re.compile(
    r"(?P<ris>TY  - +[A-Z]{3,7} *$|^TY[ \t]+-)|(?P<medline>PMID- *\d+ *$)"
    r"|(?P<bibtex>^@[A-Za-z]+ *[{(]|@[A-Za-z]+\{ ?[^\s,{}]+,|@(?i:string)\{)|(?P<json>(?:^|(?<=^ER  - ))\[\s*\{\s*\")"
    r"|(?P<endnote>%0 [A-Z][A-Za-z ]+$)|(?P<wos>FN .*\nVR .*\n+PT [A-Z] *$)",
    re.MULTILINE,
)
_NEXT_RECORD_BEGINS = re.compile(r"TY[ \t]|PMID-|@|\[|%0 |FN ")  # This is found far more quickly.
_RIS_BOUNDARY = re.compile(r"(?:TY|^(ER))[ \t]+-", re.MULTILINE)


def read_text(text: str) -> Iterator[Record] | None:
    """Returns the records, or None if it is no citation file. A few lines may come before the first record."""
    opening = text[:_OPENING].lstrip()
    found = _FIRST_RECORD.search(opening)
    if not found or _ends_in_cell(opening[: found.start()]):
        return None
    return _read_joined(text, found.lastgroup or "")


def _read_joined(text: str, first_format: str) -> Iterator[Record]:
    lines_before = 0
    for format, part in _parts(text, first_format):
        for record in _reader(format)(part):
            yield record._replace(line=record.line + lines_before) if lines_before else record
        lines_before += part.count("\n")


def _parts(text: str, format: str) -> Iterator[tuple[str, str]]:
    """Yields the files that were joined to make the text, each with its format."""
    start = 0
    for found in _record_starts(text) if format != "wos_table" else ():
        at = found.start()
        goes_on = found.lastgroup == format and (format == "bibtex" or text[at - 1 : at] in ("", "\n"))
        if not goes_on and not _is_in_record(text, at, format):
            yield format, text[start:at]
            format = found.lastgroup or ""
            start = at
    yield format, text[start:]


def _record_starts(text: str) -> Iterator[re.Match[str]]:
    end = 0
    for hint in _NEXT_RECORD_BEGINS.finditer(text):
        if hint.start() >= end and (found := _NEXT_RECORD.match(text, hint.start())):
            end = found.end()
            yield found


def _is_in_record(text: str, at: int, format: str) -> bool:
    """Tells whether the place lies within a record, whose note may quote a record of another format."""
    if format == "ris":
        boundary = _RIS_BOUNDARY.search(text, at)
        is_open = text.rfind("\nER ", 0, at) < text.rfind("TY ", 0, at)
        return is_open and bool(boundary and boundary[1]) and not text.startswith("TY", at)
    if format == "bibtex":
        entry = text[text.rfind("\n@", 0, at) + 1 : at]
        return entry.count("{") > entry.count("}") and not text.startswith("TY", at)
    return text[text.rfind("\n", 0, at) + 1 : at].isspace()


def _reader(format: str) -> Callable[[str], Iterable[Record]]:
    if format == "bibtex":
        from . import bibtex

        return bibtex.read
    readers: dict[str, Callable[[str], Iterable[Record]]] = {
        "ris": ris.read,
        "medline": medline.read,
        "endnote": ris.read_endnote,
        "wos": columns.read_web_of_science,
        "wos_table": columns.read_web_of_science_table,
        "json": lambda _: [Record(1, None, "JSON begins here; give it as a file of its own")],
    }
    return readers[format]


def _ends_in_cell(text: str) -> bool:
    """Tells whether the text ends within a cell, since a table may have a column that holds each row's BibTeX."""
    return text.count('"') % 2 == 1 and text.replace('""', "").rpartition('"')[0][-1:] in (",", ";", "\t")
