"""Defines the two judges of papers. One only keeps papers apart, and the other also finds those that are one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ....plugin.judges import Json, Judge, Verdict
from .authors import Agreement
from .evidence import Evidence
from .places import same
from .titles import Likeness
from .traits import Paper, blocks_of, read_paper

_ALIKE_OF_PAPERS = {"title": "text", "year": "year", "authors": "author"}
_OTHER_TITLES = (Likeness.SIBLING, Likeness.TRANSLATED, Likeness.OTHER)


class IdentifierJudge(Judge[Paper]):
    """Lets a type's own `key` and `alike` unite its papers, unless the rest of the records speaks against it."""

    version = 4

    def takes(self, key: Sequence[str], alike: Mapping[str, str]) -> bool:
        return "doi" in key and ("pmid" in key or "title" in alike)

    def read(self, record: Mapping[str, Json]) -> Paper:
        return read_paper(record)

    def mark(self, traits: Paper) -> str:
        return traits.mark

    def compare(self, one: Paper, other: Paper, are_alike: bool) -> Verdict:
        if Evidence(one, other).difference_in_place():
            return Verdict(contradicts=True)
        return Verdict(strength=int(are_alike))

    def outweighs_key(self, one: Paper, other: Paper) -> bool:
        """Tells whether more speaks against their being one than for it, as for chapters with their book's DOI."""
        if one.place.spans_pages and one.place.pages == other.place.pages:
            return False
        evidence = Evidence(one, other)
        if evidence.differs_in_side_note and evidence.title != Likeness.TRANSLATED:
            return True
        if _may_share_doi(evidence) and evidence.may_differ_in_meaning():
            return True
        authors = None if evidence.authors == Agreement.UNKNOWN else evidence.authors >= Agreement.SOME
        title = None if evidence.title is None else evidence.title not in _OTHER_TITLES
        if title and evidence.fits_any_paper:
            title = None
        if one.arxiv or other.arxiv:  # A preprint often has another title than its published form.
            title = title or None
        pages = evidence.pages
        if pages and (authors is False or _are_neighbours(evidence)):
            pages = None  # Letters and abstracts share their pages.
        votes = [title, authors, pages, same(one.pmid, other.pmid), same(one.arxiv, other.arxiv)]
        if _are_neighbours(evidence):
            return votes.count(False) >= votes.count(True)
        return votes.count(False) > votes.count(True)


def _may_share_doi(evidence: Evidence) -> bool:
    """Tells whether they may be two chapters with their book's DOI, or two abstracts with their supplement's."""
    one = evidence.one
    other = evidence.other
    if same(one.pmid, other.pmid) or same(one.arxiv, other.arxiv) or evidence.title == Likeness.TRANSLATED:
        return False
    are_elsewhere = evidence.pages is False and not evidence.counts_from_1
    return are_elsewhere or (one.place.is_supplement and other.place.is_supplement)


def _are_neighbours(evidence: Evidence) -> bool:
    """Tells whether they look like two abstracts on one page of a supplement, which one author may well have."""
    is_short = not (evidence.one.place.spans_pages or evidence.other.place.spans_pages)
    return bool(evidence.pages) and is_short and evidence.title in (Likeness.SIBLING, Likeness.OTHER)


class PaperJudge(IdentifierJudge):
    """Weighs all the fields of a type that is declared as the bundled `paper` is."""

    def takes(self, key: Sequence[str], alike: Mapping[str, str]) -> bool:
        return "doi" in key and alike == _ALIKE_OF_PAPERS

    def blocks(self, traits: Paper) -> Iterable[str]:
        return blocks_of(traits)

    def compare(self, one: Paper, other: Paper, are_alike: bool) -> Verdict:
        return Evidence(one, other).verdict()


IDENTIFIERS = IdentifierJudge()
PAPERS = PaperJudge()
