"""Handles the fields that only some files give: keywords, and what a bibliography prints of a book."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ....plugin.formats import Json
from . import identifiers, names
from .names import Name
from .placeholders import cleaned, is_nobody, says_nothing

_KINDS_WITH = {  # The venue of a book, thesis or report is its publisher already.
    "editors": ("book", "chapter", "paper-conference"),
    "publisher": ("chapter", "paper-conference"),
    "place": ("book", "chapter", "paper-conference", "thesis", "report"),
    "edition": ("book", "chapter", "report"),
    "genre": ("thesis",),
    "url": ("thesis", "report", "article", "dataset", "document"),
}
KINDS_WITH_DETAILS = {kind for kinds in _KINDS_WITH.values() for kind in kinds}
ANY_THESIS = "Thesis"  # It is written where the kind is not known, lest a style call it a PhD thesis.


def keywords_in(texts: Iterable[str], by_commas: bool = False) -> list[str]:
    """Returns the keywords in the texts. Commas part them only if asked to, and if nothing else does."""
    found: dict[str, str] = {}
    for text in texts:
        text = text.replace("|", ";")
        for part in text.split("," if by_commas and ";" not in text else ";"):
            if word := " ".join(part.split()):
                found.setdefault(word.casefold(), word)
    return [] if all(map(says_nothing, found.values())) else list(found.values())


def keywords_as_text(keywords: Sequence[str]) -> str:
    """Programs part them at commas, so semicolons are used only where a keyword has a comma of its own."""
    if not any("," in word for word in keywords):
        return ", ".join(keywords)
    return "; ".join(keywords) if len(keywords) > 1 else f"{keywords[0]};"


def details_of(
    paper: Mapping[str, Json], texts: Mapping[str, str], editors: Iterable[Name]
) -> dict[str, Json]:
    """Returns those that are filled, and that belong to this kind of paper."""
    details: dict[str, Json] = {name: cleaned(name, text) for name, text in texts.items()}
    details["editors"] = [names.inverted(name) for name in editors if not is_nobody(name)]
    if details["genre"] == ANY_THESIS:
        del details["genre"]
    if not _is_only_address(details["url"], paper):
        del details["url"]
    kept = {name: details.get(name) for name, kinds in _KINDS_WITH.items() if paper["kind"] in kinds}
    return {name: value for name, value in kept.items() if value}


def _is_only_address(url: str, paper: Mapping[str, Json]) -> bool:
    """Tells whether a reader of the bibliography needs this link to find the work."""
    is_known = url == paper["open_access"] or identifiers.linked_arxiv(url) or identifiers.linked_pmid(url)
    return bool(re.fullmatch(r"(?i)https?://\S+", url)) and not (paper["doi"] or is_known)
