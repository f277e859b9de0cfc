"""Finds a paper's identifiers in the fields and links of an export."""

from __future__ import annotations

import re
from urllib.parse import unquote

_DOI = r"10\.\d+(?:\.\d+)*/"
_STATED_DOI = re.compile(rf"(?:doi:? *|(?:https?://)?[\w.-]*doi[.-]org[\w.:-]*/+)*({_DOI}\S+)")
# Only links that are known to end with the DOI. Cochrane's register gives its own to other journals' papers.
_LINKED_DOI = re.compile(
    r"(?:doi[.-]org[\w.:-]*/|/doi/(?:[a-z]+/)?|[?&](?:doi|id)=(?:doi:)?|info:doi/|springer\.com/\w+/)"
    rf"(?!10\.1002/central/)({_DOI}[^\s&?#]+?)(?:/full|/abstract|/e?pdf|\.pdf|/)?(?:[\s&?#]|$)"
)
_ARXIV = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z-]+)?/\d{7})(?!\d)"
_LINKED_ARXIV = re.compile(rf"(?:arxiv\.org/(?:abs|pdf)/|arxiv: ?|10\.48550/arxiv\.){_ARXIV}")
_LINKED_PMID = re.compile(
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov/|nih\.gov/pubmed/|[=:]pmid[:/]|^medline:|^pubmed:? ?)(\d{1,9})\b"
)
# A sheet may show 31234567 as 31,234,567, as 31.234.567 or as 3,12,34,567.
_GROUPED = re.compile(r"(?<![\w.,/])(?:\d{1,3}([,.'’\s])\d{3}(?:\1\d{3})?|\d\d?(?:,\d\d){1,2},\d{3})(?!\d)")


def _found(match: re.Match[str] | None) -> str:
    return match[1] if match else ""


def doi(text: str) -> str:
    """Returns the DOI with which the text begins, or an empty text."""
    text = text.lower()
    return _found(_STATED_DOI.match(unquote(text) if "://" in text[:8] or "%2f" in text[:40] else text))


def linked_doi(link: str) -> str:
    return doi(link) if "://" not in link else _found(_LINKED_DOI.search(unquote(link).lower()))


def arxiv(text: str) -> str:
    return re.sub(r"\.[a-z-]+/", "/", _found(re.match(_ARXIV, text.lower()))) or linked_arxiv(text)


def linked_arxiv(link: str) -> str:
    link = link.lower()
    return re.sub(r"\.[a-z-]+/", "/", _found(_LINKED_ARXIV.search(link))) if "arxiv" in link else ""


def ungrouped(text: str) -> str:
    """Returns the text without the thousands separators of its numbers."""
    return _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), text)


def pmid(text: str) -> str:
    text = ungrouped(text)
    stated = re.match(r"(?:pmid:? *|nlm)*0*([1-9][0-9]{0,8})(?:\.0+)?(?:$|[\s;,])", text.lower())
    return _found(stated) or linked_pmid(text)


def linked_pmid(link: str) -> str:
    return _found(_LINKED_PMID.search(unquote(link).lower()))
