"""Reads and writes RIS, in the dialects of the databases, and EndNote's own tags for the same fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse

from . import names
from .details import ANY_THESIS, keywords_in
from .entries import genre_of, imprint_of, keywords_of, kind_of, notes_on, seems_marked_up, url_of
from .names import Name
from .papers import (
    PREPRINT,
    PUBLISHED_ALONE,
    SOURCE,
    VENUE_AS_PUBLISHER,
    VERBATIM,
    Paper,
    Record,
    authors_of,
    editors_of,
    kind_in,
    page_range,
    record,
    text_of,
    without_markup,
)
from .tagged import Tags, records

_LINE = re.compile(r"([A-Z][A-Z0-9](?=[ \t]{1,3}-(?:\s|$)|  -)|[A-Z]{3,5}(?=  - )|PMID)\s*-(.*)")
_TYPES = {  # The first is the one that is written.
    "article-journal": "JOUR EJOUR JFULL INPR ABST MGZN",
    "paper-conference": "CPAPER CONF",
    "book": "BOOK EBOOK EDBOOK",
    "chapter": "CHAP ECHAP",
    "thesis": "THES",
    "report": "RPRT GOVDOC",
    "dataset": "DATA DBASE AGGR",
    "article": "MANSCPT UNPB",
    "document": "GEN",
}
_KINDS = {code: kind for kind, codes in _TYPES.items() for code in codes.split()}
_KINDS["MANSCPT"] = "document"  # It is a preprint only if its M3 says so.
_REFINED = {  # The type of a record, and the more exact kind that its M3 may give.
    ("article-journal", "paper-conference"),
    ("article-journal", "article"),
    ("document", "article"),
}
_PROSE = re.compile(r"(?:\S+ +){4}")
_OF_MEDLINE = re.compile(r"pubmed|medline|\b(nlm|cmedm|mdc|mnh)\b")
_ENDNOTE_LINE = re.compile(r"%(\S)(?: |$)(.*)")
_ENDNOTE_TAGS = dict(
    zip(
        "0ATDJBVNPXRUMIZW~9KEC7",
        "TY AU TI PY JF T2 VL IS SP AB DO UR AN PB N1 DP DB M3 KW ED CY ET".split(),
        strict=True,
    )
)


def read(text: str) -> Iterator[Record]:
    for line, tags in records(text, _LINE, "TY"):
        found = _record(line, tags)
        yield found if tags.last == "ER" else found.lacking_end("ER")


def read_endnote(text: str) -> Iterator[Record]:
    for line, tags in records(text, _ENDNOTE_LINE, "0"):
        yield _record(line, Tags([(_ENDNOTE_TAGS.get(tag, ""), value) for tag, value in tags.fields]))


def _record(line: int, tags: Tags) -> Record:
    database = " ".join(tags.every("DB", "DP")).lower()
    is_verbatim = database == SOURCE or VERBATIM in tags.every("N1")
    plain = text_of if is_verbatim else without_markup
    kind = _KINDS.get(tags.first("TY").upper()) or kind_in(tags.first("TY"))
    work = kind_in(tags.first("M3"))
    if (kind, work) in _REFINED:
        kind = work
    if kind in PUBLISHED_ALONE:
        title = tags.first("TI", "T1", "CT", "BT", "ST")
        venue = tags.first("PB", "JF", "T2", "JO")
    else:
        title = tags.first("TI", "T1", "CT", "ST")
        venue = tags.first("JF", "T2", "JO", "BT", "JA", "J2", "J1", "SO", "C3")
    stated = {
        "doi": tags.first("DO", "DI", "DOI"),
        "pmid": tags.first("PM", "PMID") or _accession_pmid(tags, database),
        "title": plain(title),
        "year": " ".join(tags.every("PY", "Y1", "YR", "DA")),
        "venue": plain(venue or (tags.first("PB") if kind == PREPRINT else "")),
        "volume": tags.first("VL", "VO"),
        "issue": tags.first("IS", "IP"),
        "pages": page_range(tags.first("SP"), tags.first("EP")) or _article_number(tags),
        "genre": tags.first("M3"),
        "kind": kind,
        "abstract": plain(" ".join(tags.of_first("AB", "N2"))),
        "publisher": plain(tags.first("PB")),
        "place": plain(tags.first("CY", "PP")),
        "edition": tags.first("ET"),
        "url": tags.first("UR"),
    }
    authors = _names(tags.of_first("AU", "A1"), plain, is_verbatim)
    edited_by = tags.of_first("ED", "A3", "A2") if kind == "book" else tags.of_first("A2", "ED")
    editors = _names(edited_by, plain, is_verbatim)
    keywords = keywords_in([plain(line) for value in tags.every("KW") for line in value.split("\n")])
    notes = tags.every("N1", "M3", "U1", "U2", "C2")
    return record(line, stated, authors, _own_links(tags), notes, keywords=keywords, editors=editors)


def _names(values: Sequence[str], plain: Callable[[str], str], is_verbatim: bool) -> list[Name]:
    found = []
    for text in map(plain, "\n".join(values).split("\n") if values else ()):
        found += names.parse_list(text) if ";" in text and not is_verbatim else [names.parse(text)]
    return found


def _article_number(tags: Tags) -> str:
    number = tags.first("C7")
    return (
        number
        if number and re.fullmatch(r"[\w.-]*\d[\w.-]*", number) and not number.startswith("PMC")
        else ""
    )


def _own_links(tags: Tags) -> list[str]:
    """Returns the record's own links. Ovid lists the papers that a record cites under M1, each with its links."""
    numbers = tags.every("M1")
    others = [*tags.every("M3"), *(numbers if len(numbers) == 1 else ()), *tags.every("AN", "ID", "C3", "U1")]
    values = [*tags.every("UR", "L3", "L2", "L1", "LK"), *filterfalse(_is_citation, others)]
    return [link for value in values for link in value.replace("; ", "\n").split("\n")]


def _is_citation(value: str) -> bool:
    return bool(_PROSE.match(value)) and not value.upper().startswith("PUBMED")


def _accession_pmid(tags: Tags, database: str) -> str:
    """Returns the PMID under the database's own tag.

    In other databases that tag holds a number that only looks like one.
    """
    if database == SOURCE:
        places = "AN"
    elif "scopus" in database or "scopus.com" in tags.first("UR"):
        places = "C2"
    elif "embase.com" in tags.first("UR") or "embase" in database:
        places = "C5"
    elif _OF_MEDLINE.search(database) and "proquest" not in database:
        places = "AN ID" if "ovid" in database else "AN"
    else:
        return ""
    return next((value for value in tags.every(*places.split()) if value.isdecimal()), "")


def write(papers: Sequence[Paper]) -> Iterator[str]:
    from rispy import RisWriter

    class Writer(RisWriter):  # type: ignore[misc]
        NEWLINE = "\r\n"

        def set_header(self, count: int) -> str:
            """Leaves out the number before each record, since not every program skips it."""
            return ""

    writer = Writer(list_tags=["AU", "A2", "A3", "KW", "N1"], delimiter_tags_mapping={})
    return (writer.formats([_entry(paper)]) + writer.NEWLINE for paper in papers)


def _entry(paper: Paper) -> dict[str, str | list[str]]:
    def text(name: str) -> str:
        return text_of(paper.get(name))

    pages = re.fullmatch(r"(\w+)-(?!\1$)(\w+)", text("pages"))
    imprint = imprint_of(paper)
    # In a book, A2 is the editor of its series.
    editors = "tertiary_authors" if kind_of(paper) == "book" else "secondary_authors"
    fields: dict[str, str | list[str]] = {
        "type_of_reference": _TYPES.get(kind_of(paper), "GEN").split()[0],
        "authors": [names.inverted(name) for name in authors_of(paper)],
        editors: [names.inverted(name) for name in editors_of(paper)],
        "title": text("title"),
        "secondary_title": "" if kind_of(paper) in VENUE_AS_PUBLISHER else text("venue"),
        "publisher": text("venue") if kind_of(paper) in VENUE_AS_PUBLISHER else imprint.get("publisher", ""),
        "place_published": imprint.get("place", ""),
        "edition": imprint.get("edition", ""),
        "type_of_work": "" if genre_of(paper) == ANY_THESIS else genre_of(paper),
        "year": text("year"),
        "volume": text("volume"),
        "number": text("issue"),
        "start_page": pages[1] if pages else text("pages"),
        "end_page": pages[2] if pages else "",
        "doi": text("doi"),
        "urls": url_of(paper),
        "abstract": text("abstract"),
        "keywords": keywords_of(paper),
        "notes": [*notes_on(paper, "pmid"), *([VERBATIM] if seems_marked_up(paper) else ())],
    }
    return {name: value for name, value in fields.items() if value}
