"""Reads and writes BibTeX, and knows BibLaTeX's names for its fields."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock, String
from bibtexparser.splitter import Splitter

from . import names, tex
from .details import keywords_as_text, keywords_in
from .entries import genre_of, imprint_of, keywords_of, kind_of, remarks_on, url_of
from .keys import keys_of
from .names import Name
from .papers import (
    PREPRINT,
    PUBLISHED_ALONE,
    Paper,
    Record,
    authors_of,
    editors_of,
    kind_in,
    record,
    text_of,
    without_markup,
)
from .placeholders import is_placeholder

# An entry that it cannot read becomes a refused record, which says the same.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())

_ENTRIES = {  # It has, for each kind, the type of its entry and the field for its venue.
    "article-journal": ("article", "journal"),
    "paper-conference": ("inproceedings", "booktitle"),
    "book": ("book", "publisher"),
    "chapter": ("incollection", "booktitle"),
    "thesis": ("phdthesis", "school"),
    "report": ("techreport", "institution"),
}
_KINDS = {entry: kind for kind, (entry, _) in _ENTRIES.items()} | {
    "conference": "paper-conference",
    "inbook": "chapter",
    "proceedings": "book",
    "collection": "book",
    "mastersthesis": "thesis",
    "thesis": "thesis",
    "report": "report",
    "dataset": "dataset",
}
_MISCELLANEOUS = {"article": "Preprint", "dataset": "Dataset", "document": "Document"}
_MASTERS = "Master's thesis"
_DOCTORS = "PhD thesis"
_GENRES = {"mastersthesis": _MASTERS, "mathesis": _MASTERS, "phdthesis": _DOCTORS}
_KEYWORDS = ("author_keywords", "keywords", "keyword", "keywords-plus")
_OF_A_MASTER = re.compile(r"(?i)\bm(aster|agist|\.? ?(sc?|a|phil|eng|ed)\b)")
_VERBATIM_ESCAPES = str.maketrans({"{": "%7B", "}": "%7D", "\\": "%5C"})
# Also where the brace is missing, and where IEEE puts an entry straight after the last.
_ENTRY_START = re.compile(r"^[ \t\ufeff]*(?=@\w+(?:\s*[{(]| +[^\s,]+,$))|(?<=,\})(?=@\w+\{)", re.MULTILINE)


def read(text: str) -> Iterator[Record]:
    """Yields the records.

    Each entry is parsed by itself, so that a brace left open cannot take the next one with it.
    """
    strings: dict[str, str] = {}
    line = 1
    for number, piece in enumerate(_ENTRY_START.split(text)):
        source = re.sub(r"(?m)^[ \t]*%(?:[ \t]*(?:@.*|[\w-]+ *=.*|[^{}\n]*)|[ %].*[^,}\n])$", "", piece)
        source = re.sub(r"^(@\w+)\s+(?=[{(])", r"\1", source)
        source = re.sub(
            r"^(@(?!string)\w+\{)(?=\s*\w+\s*=)", r"\1,", source, flags=re.I
        )  # EndNote omits keys
        blocks = Splitter(source).split().blocks
        if number and not re.match(r"@\w+[{(]", source):
            yield Record(line, None, "it is not valid BibTeX: no brace follows its type")
        for block in blocks:
            at = line + (block.start_line or 0)
            # A repeated field or key is no reason to refuse an entry.
            whole = getattr(block, "ignore_error_block", None) or block
            if isinstance(whole, String):
                strings[whole.key.lower()] = _value(whole.value, strings)
            elif isinstance(whole, Entry):
                yield _record(at, whole, strings)
            elif isinstance(whole, ParsingFailedBlock) and not source.lower().startswith("@comment"):
                reason = text_of(getattr(whole.error, "abort_reason", ""))[:200]
                reason = "a brace or quote is left open" if "end of file" in reason else reason
                yield Record(at, None, f"it is not valid BibTeX: {reason}")
        line += piece.count("\n")


def _split(text: str, separator: str) -> list[str]:
    """Splits the text at the separators outside braces and quotes."""
    parts = []
    start = 0
    depth = 0
    is_quoted = False
    for mark in re.finditer(rf'\\.|[{{}}"{separator}]', text):
        depth += (mark[0] == "{") - (mark[0] == "}")
        is_quoted ^= mark[0] == '"' and not depth and separator == "#"
        if mark[0] == separator and not (depth or is_quoted):
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]


def _value(written: str, strings: Mapping[str, str]) -> str:
    return "".join(
        part[1:-1] if part[:1] in ("{", '"') else strings.get(part.lower(), part)
        for part in _split(written, "#")
    )


def _record(line: int, entry: Entry, strings: Mapping[str, str]) -> Record:
    for field in entry.fields:
        if field.value[:1] == "{" and (run_on := re.match(r"\{[^{}]*\}\s*([\w-]+)\s*=", field.value)):
            return Record(line, None, f"it is not valid BibTeX: a comma is missing before `{run_on[1]}`")
    fields = {field.key.lower(): _value(field.value, strings) for field in reversed(entry.fields)}

    def raw(*keys: str) -> str:
        filled = (key for key in keys if fields.get(key, "").strip("{} "))
        return next((fields[key] for key in filled if not is_placeholder(fields[key].strip("{} "))), "")

    def text(*keys: str) -> str:
        return tex.decode(without_markup(raw(*keys)))

    def verbatim(*keys: str) -> str:
        bare = tex.decode_verbatim(raw(*keys))
        return re.sub(r"%(7B|7D|5C)", lambda escape: unquote(escape[0]), bare).strip()

    archive = text("archiveprefix", "eprinttype").lower()
    kind = (
        _KINDS.get(entry.entry_type)
        or kind_in(text("type"))
        or ("article" if archive == "arxiv" else "document")
    )
    genre = text("type") or _GENRES.get(entry.entry_type, "")
    published = text("howpublished")
    stated = {
        "doi": verbatim("doi"),
        "arxiv": verbatim("eprint") if archive == "arxiv" else verbatim("arxiv", "arxivid"),
        "pmid": verbatim("eprint") if archive == "pubmed" else verbatim("pmid", "pubmed_id", "pubmed-id"),
        "title": ": ".join(filter(None, (text("title"), text("subtitle")))),
        "year": text("year", "date", "issue_date", "earlyaccessdate"),
        "venue": (text("school", "institution", "publisher") if kind in PUBLISHED_ALONE else "")
        or text("journal", "journaltitle", "booktitle")
        or ("" if published.startswith("http") else published)
        or (text("publisher") if kind == PREPRINT else ""),
        "volume": text("volume"),
        "issue": text("number", "issue"),
        "pages": text("pages", "eid", "articleno", "article-number", "art_number"),
        "genre": _GENRES.get(genre, genre),
        "kind": kind,
        "abstract": text("abstract", "abstractnote"),
        "open_access": verbatim("openaccess"),
        "citations": text("citations", "times-cited"),
        "publisher": text("publisher"),
        # Web of Science gives the publisher's postal address.
        "place": "" if "unique-id" in fields else text("address", "location"),
        "edition": text("edition"),
        "url": verbatim("url"),
    }
    authors = split_multiple_persons_names(without_markup(raw("author", "authors")))
    if len(authors) == 1 and " and " in authors[0] and authors[0].count(",") > 1 and "unique-id" in fields:
        authors = split_multiple_persons_names(authors[0][1:-1])  # Web of Science doubles the braces
    links = [verbatim(key) for key in ("url", "howpublished", "ee", "link", "unique-id")]
    notes = [tex.decode(part) for key in ("note", "type") for part in re.split("\n|; ", raw(key))]
    editors = _read_names(split_multiple_persons_names(without_markup(raw("editor"))))
    keywords = keywords_in(map(text, _KEYWORDS), by_commas=True)
    return record(line, stated, _read_names(authors), links, notes, keywords=keywords, editors=editors)


def _read_names(written: Sequence[str]) -> list[Name]:
    return [_read_name(name) for name in written if name != "others"]


def _read_name(written: str) -> Name:
    parts = [text_of(tex.decode(part)) for part in _split(written, ",")]
    if len(parts) in (2, 3):
        suffix, given = ["", *parts[1:]][-2:]
        if names.is_suffix(given) and suffix:  # Scopus puts it last
            suffix, given = given, suffix
        return names.from_parts(parts[0], given, suffix)
    if len(parts) > 3 or (written[0] + written[-1] == "{}" and tex.is_balanced(written[1:-1])):
        return Name(literal=", ".join(parts))
    *words, last = _split(written, " ")
    if " " in last and last.startswith("{"):  # Gabriel {García Márquez}
        return Name(tex.decode(last), tex.decode(" ".join(words)))
    return names.parse(parts[0])


def write(papers: Sequence[Paper]) -> Iterator[str]:
    return map(_entry, keys_of(papers), papers)


def _entry(key: str, paper: Paper) -> str:
    def text(name: str) -> str:
        return tex.encode(text_of(paper.get(name)))

    def verbatim(value: object) -> str:
        """Styles set identifiers as URLs, where a backslash would show."""
        return text_of(value).translate(_VERBATIM_ESCAPES)

    entry_type, venue = _ENTRIES.get(kind_of(paper), ("misc", "howpublished"))
    genre = genre_of(paper)
    if _OF_A_MASTER.search(genre):
        entry_type = "mastersthesis"
    imprint = {name: tex.encode(value) for name, value in imprint_of(paper).items()}
    fields = {
        "author": " and ".join(map(_written_name, authors_of(paper))),
        "editor": " and ".join(map(_written_name, editors_of(paper))),
        "title": text("title") and f"{{{text('title')}}}",  # The inner braces keep its capitals.
        venue: text("venue"),
        **{"address" if name == "place" else name: value for name, value in imprint.items()},
        "year": text("year"),
        "volume": text("volume"),
        "number": text("issue"),
        "pages": re.sub(r"(?<=\w)-(?=\w)", "--", text("pages")),
        "type": _MISCELLANEOUS.get(
            kind_of(paper), "" if genre in (_MASTERS, _DOCTORS) else tex.encode(genre)
        ),
        "doi": verbatim(paper.get("doi")),
        "eprint": verbatim(paper.get("arxiv")),
        "archiveprefix": "arXiv" if paper.get("arxiv") else "",
        "pmid": verbatim(paper.get("pmid")),
        "url": verbatim(url_of(paper)),
        "openaccess": verbatim(paper.get("open_access")),
        "citations": text("citations"),
        "note": tex.encode("; ".join(remarks_on(paper))),
        "keywords": tex.encode(keywords_as_text(keywords_of(paper))),
        "abstract": text("abstract"),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{entry_type}{{{key},\n{lines}}}\n\n"


def _written_name(name: Name) -> str:
    """Braces keep BibTeX from splitting an organisation's name, or a part of a person's."""
    if name.literal:
        return f"{{{tex.encode(name.literal)}}}"
    if (
        name.shown and not name.suffix and " " not in name.family and "," not in name.shown
    ):  # BibTeX guesses alike
        return tex.encode(name.shown)
    family, suffix, given = (
        f"{{{part}}}" if re.search(r"(?i),|(^| )and( |$)", part) else part
        for part in map(tex.encode, (name.family, name.suffix, name.given))
    )
    if not (given or suffix) and family.isalpha() and family != "others":
        return family
    return ", ".join(filter(None, (family, suffix, given or "{}")))
