"""Reads the columns of the databases' tables, and Web of Science's plain text, whose tags are those of its tables."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from ....plugin.formats import Json
from . import identifiers, names
from .details import keywords_in
from .names import Name
from .papers import (
    FIELDS,
    IDENTIFIERS,
    Record,
    authors_of,
    editors_of,
    kind_in,
    page_range,
    record,
    text_of,
    without_markup,
)
from .placeholders import is_placeholder
from .tagged import records

_COLUMNS = {  # Columns are known by their letters alone, and the first that is filled counts.
    "doi": "doi dois di doilink doiurl itemdoi digitalobjectidentifier",
    "arxiv": "arxiv arxivid",
    "pmid": "pmid pubmedid pm medlinepmid pubmed idspmid",
    "title": "title articletitle documenttitle primarytitle titleprimary itemtitle papertitle ti displayname",
    "year": "year publicationyear py pubyear yearpublished publishedyear date publicationdate pubdate "
    "dateofpublication coverdate earlyaccessdate ea",
    "authors": "authorfullnames af authors author authorsprimary primaryauthors authornames firstauthors "
    "au authorshipsauthordisplayname authorshipsrawauthorname",
    "venue": "venue sourcetitle journal publicationtitle journalbook journalname journaltitle secondarytitle "
    "periodicalfull periodical titlesecondary periodicalabbrev containertitle pubtitle publication so source "
    "primarylocationsourcedisplayname",
    "volume": "volume vl journalvolume bibliovolume",
    "issue": "issue is journalissue biblioissue",
    "pages": "pages pagerange",
    "first page": "pagestart startpage firstpage bp bibliofirstpage",
    "last page": "pageend endpage lastpage ep bibliolastpage otherpages",
    "article number": "artno articlenumber ar",
    "kind": "kind itemtype documenttype dt publicationtype contenttype doctype typecrossref referencetype reftype",
    "abstract": "abstract abstractnote ab notesabstract",
    "open_access": "openaccess openaccessoaurl",
    "citations": "citations citedby timescitedwoscore timescited tc citedbycount "
    "citationcount articlecitationcount cites",
    "retracted": "retracted isretracted",
    "citation": "citation",
    "link": "url link urls articleurl links",
    "notes": "extra",
    "editors": "editors editor bookeditors be",
    "publisher": "publisher pu",
    "place": "place publishercity placeofpublication pi",
    "edition": "edition",
    "genre": "genre",
}
# The keywords of all these columns count. ID is one only among the tags of Web of Science.
_KEYWORDS = (
    "keywords keyword authorkeywords de indexkeywords keywordsplus manualtags automatictags meshterms "
    "ieeeterms keywordsdisplayname"
).split()
_FIELD_OF = {column: field for field, columns in _COLUMNS.items() for column in columns.split()}
# A paper takes a part of these at most, so their columns stay with it.
_ALSO_KEPT = ("citation", "link", "notes", "article number", *"editors publisher place edition genre".split())
_ADDED_BY_SHOW = frozenset({"id", "interest", "depth", "sources"})
# Some databases call the journal its source. Others, and many reviewers, name the database there.
_DATABASE = re.compile(
    r"(?i)scopus|pubmed|medline|embase|wos|web of science|cinahl|psycinfo|cochrane|google scholar"
)
_AS_FORMULA = re.compile(r'^="([^"]*)"$')  # EBSCO keeps Excel from making a date of it
_NUMBERS = ("volume", "issue", "pages", "first page", "last page", "article number", "citations")
_PUBMED_CITATION = re.compile(
    r"\d{4}[^;.]{0,20};(?P<volume>\w+)(?:\((?P<issue>[^()]+)\))?(?::(?P<pages>[\w-]+))?"
)
_WEB_OF_SCIENCE_LINE = re.compile(r"(?!FN |VR |EF\s*$)([A-Z][A-Z0-9])(?: |$)(.*)")


@lru_cache(1024)
def _letters(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())


def identifies_paper(column: str) -> bool:
    """Tells whether a row with this cell can be a table's header."""
    return _FIELD_OF.get(_letters(column)) in ("title", *IDENTIFIERS)


def _is_filled(cell: Json) -> bool:
    return cell not in (None, "", []) and not (isinstance(cell, str) and is_placeholder(cell.strip()))


def _chosen(row: Mapping[str, Json]) -> dict[str, str]:
    """Returns the column that counts for each field that the row fills."""
    filled = {_letters(name): name for name, cell in reversed([*row.items()]) if _is_filled(cell)}
    if _DATABASE.fullmatch(text_of(row.get(filled.get("source", "")))):
        del filled["source"]
    return {field: filled[column] for column, field in reversed(_FIELD_OF.items()) if column in filled}


def other_columns(row: Mapping[str, Json]) -> list[str]:
    """Returns the columns that are filled, and for which the paper has no field of its own."""
    used = {name for field, name in _chosen(row).items() if field not in _ALSO_KEPT}
    used |= {name for name, cell in row.items() if _letters(name) in _FIELD_OF and not _is_filled(cell)}
    if {*row} >= _ADDED_BY_SHOW:
        used |= _ADDED_BY_SHOW
    return [
        name for name, cell in row.items() if not (cell is None or name in used or name.lower() in FIELDS)
    ]


def read_row(line: int, row: Mapping[str, Json]) -> Record:
    chosen = _chosen(row)
    held = {field: row[chosen[field]] if field in chosen else None for field in _COLUMNS}
    texts = {field: _AS_FORMULA.sub(r"\1", text_of(value)) for field, value in held.items()}
    if "author_names" not in row:  # Our own exports hold no markup.
        texts |= {field: without_markup(texts[field]) for field in ("title", "abstract", "venue")}
    # pandas writes 12 as 12.0 in a column that has gaps.
    texts |= {field: texts[field].removesuffix(".0") for field in _NUMBERS}
    texts["pages"] = texts["pages"] or page_range(texts["first page"], texts["last page"])
    texts["pages"] = texts["pages"] or texts["article number"]
    notes = [str(held["notes"] or ""), texts["kind"]]
    if not (chosen.get("kind") == "kind" and re.fullmatch("[a-z_-]+", texts["kind"])):
        texts["kind"] = kind_in(texts["kind"])
    if cited := _PUBMED_CITATION.search(texts["citation"]):
        texts |= {name: texts[name] or text for name, text in cited.groupdict("").items()}
    authors = _authors(held["authors"], row.get("author_names"))
    links = texts["link"].split()
    editors = editors_of(held)
    return record(line, texts, authors, links, notes, keywords=_keywords(row), editors=editors)


def _keywords(row: Mapping[str, Json]) -> list[str]:
    cells = {_letters(name): _as_list(cell) for name, cell in row.items() if _letters(name) in _KEYWORDS}
    if "PT" in row and isinstance(row.get("ID"), str):
        cells["keywordsplus"] = row["ID"]
    found: list[str] = []
    for cell in filter(None, map(cells.get, _KEYWORDS)):
        is_list = isinstance(cell, list)
        by_commas = not is_list and "author_names" not in row  # Our own exports have semicolons.
        found += keywords_in(map(text_of, cell if is_list else [cell]), by_commas)
    return keywords_in(found)


def _as_list(cell: Json) -> Json:
    """Reads a cell that holds a list as Python or JSON writes it, as in ASReview's tables."""
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
            return [text_of(item) if isinstance(item, str) else "" for item in ast.literal_eval(cell)]
    return cell


def _authors(shown: Json, parted: Json) -> list[Name]:
    """Returns the authors of a row. `parted` is the column `author_names` of our own exports."""
    shown = _as_list(shown)
    if isinstance(parted, str) and parted and not parted.startswith(("[", "{")):
        whole = text_of(shown).split("; ")
        return [_unjoined(name, name in whole) for name in text_of(parted).split("; ")]
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parted, str):
            parted = json.loads(parted if parted.startswith("[") else f"[{parted.replace('}; {', '}, {')}]")
    if isinstance(shown, list) or isinstance(parted, list):
        return authors_of({"authors": shown, "author_names": parted})
    return [] if text_of(shown).startswith("[No author") else names.parse_list(text_of(shown))


def _unjoined(text: str, is_shown_alike: bool) -> Name:
    """Reads "Marsh, Ada" from our own sheets. An organisation has the same name in `authors`."""
    if is_shown_alike:
        return Name(text) if text.isalpha() and not text.isupper() else Name(literal=text)
    return names.from_parts(*text.split(", ", 2))


def read_identifier(text: str) -> Record:
    """Reads a line of a plain list of DOIs, arXiv ids, PMIDs or their links."""
    stated = {"doi": identifiers.doi(text), "arxiv": identifiers.arxiv(text)}
    found = record(0, stated | {"pmid": "" if " " in text[6:] else identifiers.pmid(text)}, links=[text])
    return found if found.paper else Record(0, None, f"'{text_of(text)[:60]}' is no DOI, arXiv id or PMID")


def read_web_of_science(text: str) -> Iterator[Record]:
    for line, tags in records(text, _WEB_OF_SCIENCE_LINE, "PT"):
        row = {tag: value.split("\n") if tag in ("AU", "AF") else value for tag, value in tags.fields}
        found = read_row(line, row)
        yield found if tags.last == "ER" else found.lacking_end("ER")


def read_web_of_science_table(text: str) -> Iterator[Record]:
    """Reads a table of Web of Science. It is no CSV, since a quote is a character like any other."""
    header, *rows = (row.split("\t") for row in text.split("\n"))
    for line, row in enumerate(rows, 2):
        if any(map(str.strip, row)) and row[:2] != header[:2]:
            yield read_row(line, dict(zip(header, row, strict=False)))
