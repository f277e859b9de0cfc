"""Defines the paper that every reader gives and every writer takes."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from ....plugin.formats import Json, as_text
from . import identifiers, names
from .details import KINDS_WITH_DETAILS, details_of
from .names import Name
from .placeholders import cleaned, is_nobody, says_nothing

Paper = Mapping[str, Json]
FIELDS = (
    "doi arxiv pmid title year authors author_names venue volume issue pages kind abstract open_access "
    "citations retracted"
).split()
IDENTIFIERS = ("doi", "arxiv", "pmid")
_NO_TEXTS = dict.fromkeys(FIELDS, "")
_DETAILS = ("publisher", "place", "edition", "genre", "url")
SOURCE = "ifish"  # The exports of earlier releases name it as their database, and hold no markup.
# As a note, which styles do not print, this says that <i> or &amp; is meant as it stands.
VERBATIM = "Markup: none"
PUBLISHED_ALONE = ("book", "thesis", "report")  # Their venue is a publisher, a school or an institution.
PREPRINT = "article"  # This is CSL's word for it.
VENUE_AS_PUBLISHER = (*PUBLISHED_ALONE, PREPRINT)  # Styles take a preprint's server for its publisher.
WORDS_FOR_KINDS = {  # A database's words for each kind contain these. The first that fits counts.
    "article": "preprint|posted-content",
    "chapter": "chapter|book ?section",
    "article-journal": "journal|^article(?!.*proceedings)",
    "paper-conference": "conference|proceedings",
    "thesis": "thesis|dissertation",
    "dataset": "data ?set",
    "book": "^(edited )?book$",
    "report": "^(technical )?report",
}
_JOURNAL_CONTENT = re.compile("article|review|letter|editorial|note|erratum|correction|survey|abstract|trial")
_DASH = "[-\u2010-\u2015]"
_BETWEEN_PAGES = re.compile(f" ?{_DASH}+ ?")
_HAS_DASH = re.compile(_DASH)
_YEAR = re.compile(r"(?<!\d)(1\d|20)\d\d(?=\D|$|[01]\d[0-3]\d$)")
_WEB_ADDRESS = re.compile(r"(?i)(https?|ftp)://")
_COUNT = re.compile("[0-9]{1,9}")
_REMEMBERED_KINDS = 200
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")
_INLINE = re.compile(
    r"<((?:jats:)?(?:i|b|u|em|strong|su[bp]|inf|scp?|span|italic|bold))(?: [^<>]*)?>(.{0,999}?)</\1>", re.I
)
_BLOCK = re.compile(r"</?(?:p|br|h[1-6]|div|jats:(?:p|sec|title))(?: \w+=[^<>]*)? ?/?>", re.I)
_NOTE = re.compile(
    r"^(doi|pmid|csl type|pubmed id|arxiv|open access|cited by|times cited[\w ]*?) ?: *(\S+)|\b(pmid): NLM(\d+)",
    re.I | re.M,
)


class Record(NamedTuple):
    """Holds one record of a file. It has a paper, or a problem, or both if only a field was of no use."""

    line: int  # It begins there, or this is 0 if that is not known.
    paper: dict[str, Json] | None
    problem: str | None = None

    def lacking_end(self, tag: str) -> Record:
        """Returns the record with a warning, since the download of its file may have broken off."""
        return self._replace(problem=self.problem or f"no {tag} ends it, so it may be cut short")


def text_of(value: Json) -> str:
    """Returns the value on one line, so that it cannot begin a tag or an entry."""
    if value is None or value == "":
        return ""
    text = value if type(value) is str else as_text(value)
    if text.isprintable() and "  " not in text:  # Most texts are, and an abstract is long.
        return text.strip()
    return " ".join(_CONTROLS.sub(" ", text).split())


def without_markup(text: str) -> str:
    text = text_of(text)
    if "<" not in text and "&" not in text:
        return text
    for _ in range(3 if "</" in text else 0):  # They may nest.
        text = _INLINE.sub(r"\2", text)
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), _BLOCK.sub(" ", text))


@lru_cache(_REMEMBERED_KINDS)
def kind_in(words: str) -> str:
    """Returns the CSL type for a database's own words, such as "Conference Paper"."""
    words = words.lower()
    other = "article-journal" if _JOURNAL_CONTENT.search(words) else words and "document"
    return next((kind for kind, pattern in WORDS_FOR_KINDS.items() if re.search(pattern, words)), other)


def page_range(first: str, last: str) -> str:
    last = "" if not last or says_nothing(last) else last
    return f"{first}-{last}" if first and last and last != first and not _HAS_DASH.search(first) else first


def record(
    line: int,
    stated: Mapping[str, Json],
    authors: Iterable[Name] = (),
    links: Sequence[str] = (),
    notes: Sequence[str] = (),
    *,
    keywords: Sequence[str] = (),
    editors: Iterable[Name] = (),
) -> Record:
    """Makes a paper of the fields as a file states them. Links and notes supply what these lack."""
    noted = _noted(notes) if notes else {}
    texts = _NO_TEXTS | noted
    for name, value in stated.items():
        if value and name in texts and (text := cleaned(name, text_of(value))):
            texts[name] = text
    citations = text_of(stated.get("citations")) or texts["citations"]  # Here 0 is a value.
    year = _YEAR.search(texts["year"])
    paper: dict[str, Json] = {name: text or None for name, text in texts.items()}
    paper |= names.as_fields(filterfalse(is_nobody, authors))
    paper |= _identifiers(texts, links)
    paper["kind"] = noted.get("kind") or paper["kind"]
    paper["year"] = year and int(year[0])
    paper["pages"] = _BETWEEN_PAGES.sub("-", texts["pages"]) or None
    paper["open_access"] = texts["open_access"] if _WEB_ADDRESS.match(texts["open_access"]) else None
    paper["citations"] = int(citations) if _COUNT.fullmatch(citations) else None
    paper["retracted"] = texts["retracted"].lower() in ("true", "yes", "1") or None
    if keywords:
        paper["keywords"] = list(map(text_of, keywords))
    if paper["kind"] in KINDS_WITH_DETAILS:
        paper |= details_of(paper, {name: text_of(stated.get(name)) for name in _DETAILS}, editors)
    invalid = [
        f"'{texts[name][:60]}' is not a valid {name}"
        for name in IDENTIFIERS
        if texts[name] and not paper[name]
    ]
    if not (paper["title"] or any(map(paper.get, IDENTIFIERS))):
        return Record(line, None, "; ".join(["it has neither a title nor an identifier", *invalid]))
    return Record(line, paper, "; ".join(invalid) or None)


def _identifiers(texts: Mapping[str, str], links: Sequence[str]) -> dict[str, Json]:
    """Returns those that the fields state, or else those that the links have."""
    doi = texts["doi"]
    arxiv = texts["arxiv"]
    pmid = texts["pmid"]
    doi = (doi and (identifiers.doi(doi) or identifiers.linked_doi(doi))) or _first(
        map(identifiers.linked_doi, links)
    )
    arxiv = (arxiv and identifiers.arxiv(arxiv)) or identifiers.linked_arxiv(
        "\n".join([doi, *links, texts["venue"]])
    )
    pmid = (pmid and identifiers.pmid(pmid)) or _first(map(identifiers.linked_pmid, links))
    return {"doi": doi.rstrip(".,;") or None, "arxiv": arxiv or None, "pmid": pmid or None}


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


def _noted(notes: Sequence[str]) -> dict[str, str]:
    """Lines such as "PMID: 17", which Zotero keeps under Extra. A list of references has other papers' ids."""
    text = "\n".join(re.split(r"(?i)\breferences:", note)[0] for note in notes)
    fields = {
        "pubmed": "pmid",
        "csl": "kind",
        "open": "open_access",
        "cited": "citations",
        "times": "citations",
    }
    noted = {"retracted": "true"} if re.search(r"(?im)^retracted$|(^|; )retracted publication", text) else {}
    for match in _NOTE.finditer(text):
        word = (match[1] or match[3]).lower().split()[0]
        value = match[2] or match[4]
        noted.setdefault(fields.get(word, word), value if word == "open" else value.rstrip(".;,"))
    return noted


def editors_of(paper: Paper) -> list[Name]:
    held = paper.get("editors")
    if isinstance(held, list):
        return authors_of({"authors": held})
    return names.parse_list(text_of(held)) if held else []


def name_from(parts: Mapping[str, Json]) -> Name:
    """Reads a name from an item of `author_names`, or of CSL, which keeps particles apart."""
    if literal := text_of(parts.get("literal") or parts.get("name")):
        return Name(literal=literal)
    family = [text_of(parts.get(part)) for part in ("dropping-particle", "non-dropping-particle", "family")]
    joined = "".join(part if part.endswith(("'", "’", "-")) else f"{part} " for part in family[:2] if part)
    return names.from_parts(joined + family[2], text_of(parts.get("given")), text_of(parts.get("suffix")))


def authors_of(paper: Paper) -> list[Name]:
    """Returns the authors.

    A merged row may have two lists from different sources, so parts count only if none is missing.
    """
    shown = paper.get("authors")
    parted = paper.get("author_names")
    shown = shown if isinstance(shown, list) else [shown] if shown else []
    listed = parted if isinstance(parted, list) and len(parted) >= len(shown) and all(parted) else shown
    found = (name_from(name) if isinstance(name, dict) else names.parse(text_of(name)) for name in listed)
    return [name for name in found if str(name)]
