"""The paper that every reader gives and every writer takes."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from ....plugin.formats import Json, as_text
from . import identifiers, names
from .details import ANY_THESIS, KINDS_WITH_DETAILS, details_of, keywords_in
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
VERBATIM = (
    "Markup: none"  # As a note, which styles do not print, it says that <i> or &amp; is meant as it stands.
)
PUBLISHED_ALONE = ("book", "thesis", "report")  # Their venue is a publisher, a school or an institution.
PREPRINT = "article"  # This is CSL's word for it.
VENUE_AS_PUBLISHER = (*PUBLISHED_ALONE, PREPRINT)  # Styles take a preprint's server for its publisher.
_KINDS = {  # what a database's words for a kind contain; the first that fits counts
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
    """One record of a file. It has a paper, or a problem, or both if only a field was of no use."""

    line: int  # where it begins, or 0 if that is not known
    paper: dict[str, Json] | None
    problem: str | None = None


def text_of(value: Json) -> str:
    """On one line, so that it cannot begin a tag or an entry."""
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
    for _ in range(3 if "</" in text else 0):  # they may nest
        text = _INLINE.sub(r"\2", text)
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), _BLOCK.sub(" ", text))


@lru_cache(_REMEMBERED_KINDS)
def kind_in(words: str) -> str:
    """Returns the CSL type for a database's own words, such as "Conference Paper"."""
    words = words.lower()
    other = "article-journal" if _JOURNAL_CONTENT.search(words) else words and "document"
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), other)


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
    doi, arxiv, pmid = texts["doi"], texts["arxiv"], texts["pmid"]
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


def notes_on(paper: Paper, *more: str) -> list[str]:
    """Returns notes for the fields that a format has no place for."""
    labels = {"arxiv": "arXiv", "open_access": "Open access", "citations": "Cited by"}
    labels |= {name: name.upper() for name in more}
    notes = [f"{label}: {text}" for name, label in labels.items() if (text := text_of(paper.get(name)))]
    return [*notes, *remarks_on(paper)]


def seems_marked_up(paper: Paper) -> bool:
    """Tells whether a reader would take a part of its text for markup, or a name for a list of names."""
    authors = [str(name) for name in authors_of(paper)]
    texts = [text_of(paper.get(name)) for name in ("title", "venue", "abstract")]
    return ";" in "".join(authors) or any(without_markup(text) != text for text in (*texts, *authors))


def genre_of(paper: Paper) -> str:
    """Returns what a bibliography calls a thesis or a preprint, such as "Master's thesis"."""
    if kind_of(paper) == "thesis":
        return text_of(paper.get("genre")) or ANY_THESIS
    return "Preprint" if kind_of(paper) == PREPRINT else ""


def imprint_of(paper: Paper) -> dict[str, str]:
    """Returns the publisher, place and edition. An article has none, though a table may have such columns."""
    is_in_book = kind_of(paper) in ("chapter", "paper-conference")
    fields = ["place", "edition"] if is_in_book or kind_of(paper) in PUBLISHED_ALONE else []
    return {name: text_of(paper.get(name)) for name in [*fields, *(["publisher"] if is_in_book else [])]}


def keywords_of(paper: Paper) -> list[str]:
    held = paper.get("keywords")
    return keywords_in(map(text_of, held if isinstance(held, list) else [held]))


def editors_of(paper: Paper) -> list[Name]:
    held = paper.get("editors")
    if isinstance(held, list):
        return authors_of({"authors": held})
    return names.parse_list(text_of(held)) if held else []


def remarks_on(paper: Paper) -> list[str]:
    """The notes that every format needs. Few have a word for each of CSL's types."""
    kind = kind_of(paper)
    remarks = [] if kind in ("", "document", *_KINDS) else [f"CSL type: {kind}"]
    return [*remarks, "Retracted"] if paper.get("retracted") else remarks


def name_from(parts: Mapping[str, Json]) -> Name:
    """Reads a name from an item of `author_names`, or of CSL, which keeps particles apart."""
    if literal := text_of(parts.get("literal") or parts.get("name")):
        return Name(literal=literal)
    family = [text_of(parts.get(part)) for part in ("dropping-particle", "non-dropping-particle", "family")]
    joined = "".join(part if part.endswith(("'", "’", "-")) else f"{part} " for part in family[:2] if part)
    return names.from_parts(joined + family[2], text_of(parts.get("given")), text_of(parts.get("suffix")))


def authors_of(paper: Paper) -> list[Name]:
    """In a merged row the two lists may come from different sources, so the parts count only if none is missing."""
    shown = paper.get("authors")
    parted = paper.get("author_names")
    shown = shown if isinstance(shown, list) else [shown] if shown else []
    listed = parted if isinstance(parted, list) and len(parted) >= len(shown) and all(parted) else shown
    found = (name_from(name) if isinstance(name, dict) else names.parse(text_of(name)) for name in listed)
    return [name for name in found if str(name)]


def kind_of(paper: Paper) -> str:
    unstated = "article-journal" if text_of(paper.get("venue")) else PREPRINT if paper.get("arxiv") else ""
    return text_of(paper.get("kind")) or unstated


def url_of(paper: Paper) -> str:
    """A preprint without a DOI is cited by its page at arXiv, since styles do not print an arXiv id."""
    is_at_arxiv = kind_of(paper) == PREPRINT and paper.get("arxiv") and not paper.get("doi")
    page = f"https://arxiv.org/abs/{text_of(paper['arxiv'])}" if is_at_arxiv else ""
    return text_of(paper.get("url") or page or paper.get("open_access"))
