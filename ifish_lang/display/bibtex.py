"""Papers as BibTeX entries."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TextIO

from ..core.errors import UsageError
from ..core.values import Json, as_text
from ..store.queries.findings import Finding

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_"},
        # BibTeX counts a brace even after a backslash, so a lone \{ would swallow the next entry.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
)
_VERBATIM_ESCAPES = str.maketrans({"{": "%7B", "}": "%7D", "\\": "%5C"})
_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for"})


def write_bibtex(findings: Iterable[Finding], stream: TextIO) -> None:
    """Writes an entry for each record, in the order given."""
    papers: list[Mapping[str, Json]] = []
    for finding in findings:
        if not isinstance(finding.data, dict):
            raise UsageError("BibTeX is for records with a title, authors and a year; try `ifish show paper`")
        papers.append(finding.data)
    # Alike keys are numbered by identifier, so that neither a new ranking nor a refresh swaps them.
    keys: dict[int, str] = {}
    taken: set[str] = set()
    for place in sorted(range(len(papers)), key=lambda place: _identity(papers[place])):
        key = stem = _key(papers[place])
        number = 1
        while key in taken:
            number += 1
            key = f"{stem}-{number}"
        taken.add(key)
        keys[place] = key
    for place, paper in enumerate(papers):
        stream.write(_entry(keys[place], paper))


def _identity(paper: Mapping[str, Json]) -> list[str]:
    return [_text(paper.get(name)) for name in ("doi", "arxiv", "title")]


def _entry(key: str, paper: Mapping[str, Json]) -> str:
    title = _latex(paper.get("title"))
    fields = {
        "author": " and ".join(map(_name, _authors(paper))),
        "title": title and f"{{{title}}}",  # the inner braces keep its capitals
        "journal": _latex(paper.get("venue")),
        "year": _latex(paper.get("year")),
        "doi": _verbatim(paper.get("doi")),
        "eprint": _verbatim(paper.get("arxiv")),
        "archiveprefix": "arXiv" if paper.get("arxiv") else "",
        "url": _verbatim(paper.get("url")),
        "note": "Retracted" if paper.get("retracted") else "",
    }
    lines = "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items() if text)
    return f"@{'article' if fields['journal'] else 'misc'}{{{key},\n{lines}}}\n\n"


def _key(paper: Mapping[str, Json]) -> str:
    """Surname, year and first word of the title: marsh2019tides."""
    first_author = next(iter(_authors(paper)), "")
    surname = _ascii_words(first_author.partition(",")[0])[-1:]
    words = [word for word in _ascii_words(paper.get("title")) if word not in _MINOR_WORDS]
    return "".join([*surname, *_ascii_words(paper.get("year")), *words[:1]]) or "paper"


def _authors(paper: Mapping[str, Json]) -> list[str]:
    authors = paper.get("authors")
    return [name for name in map(_text, authors if isinstance(authors, list) else [authors]) if name]


def _name(author: str) -> str:
    """Braces keep BibTeX from splitting an organisation's name."""
    text = _latex(author)
    return f"{{{text}}}" if " and " in text.lower() or text.count(",") > 1 else text


def _text(value: Json) -> str:
    text = "" if value is None else as_text(value)
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _latex(value: Json) -> str:
    return _text(value).translate(_ESCAPES)


def _verbatim(value: Json) -> str:
    """Styles set identifiers as URLs, where a backslash would show."""
    return _text(value).translate(_VERBATIM_ESCAPES)


def _ascii_words(value: Json) -> list[str]:
    folded = unicodedata.normalize("NFKD", _text(value)).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9 ]", "", folded).split()
