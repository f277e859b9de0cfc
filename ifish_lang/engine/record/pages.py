"""Works out on which pages of a list the rows that it lacks would be, from the places of those that it still has.

A deletion while the pages are read shifts a live row onto a page that has been read already. So only the pages
around a missing row's old neighbours need to be read again.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.infochunk import Fact
from ...core.storage import OutLink
from ...core.work import Emission
from .equal_rows import Counts, counts_of

_PAGE = 2**24  # A position is its page's number times this, plus its place on the page.


class Span(NamedTuple):
    """Holds the lowest and highest old position among the rows of a new page."""

    low: int
    high: int
    page: int


@dataclass
class Pass:
    """Tracks one reading of all pages of a list."""

    started: float
    spans: list[Span] = field(default_factory=list)
    # Its rows come in their old order, each once, and it was seen from its first page.
    is_in_order: bool = True
    is_disjoint: bool = True  # No finding was on two pages, and it was seen from its first page.
    unchanged: set[int] = field(default_factory=set)  # These responses were not emitted again.
    drawn_on: set[int | None] = field(default_factory=set)  # The others have taken over links from these.
    repeats: Counter[str] = field(default_factory=Counter)  # By type, the rows that an earlier page had too.
    counts: Counts = field(default_factory=dict)  # The equal rows had these before this pass.

    @property
    def has_overlap(self) -> bool:
        """Tells whether a changed page has a finding of an unchanged one, so that their links no longer suffice."""
        return not self.unchanged.isdisjoint(self.drawn_on)

    def add_unchanged(self, response: int, page: int) -> None:
        self.unchanged.add(response)
        self.add_span(Span(page * _PAGE, (page + 1) * _PAGE - 1, page))

    def add_span(self, span: Span) -> None:
        if self.spans and self.spans[-1].high >= span.low:
            self.is_in_order = False
        self.spans.append(span)

    def pages_for(self, missing: Sequence[OutLink], last_page: int) -> list[int] | None:
        """Returns None where all pages must be read again."""
        if not self.is_in_order:
            return None
        pages = {1}  # A row that was edited meanwhile may have moved to the front.
        for link in missing:
            if link.position is None:
                return None
            after = bisect_left(self.spans, (link.position,))
            before = self.spans[after - 1] if after else Span(0, 0, 1)
            following = self.spans[after].page if after < len(self.spans) else last_page
            is_inside = link.position < before.high
            pages.update([before.page] if is_inside else range(before.page, following + 1))
        return sorted(pages)

    def has_passed(self, link: OutLink) -> bool:
        """Tells whether a row that came after this one is still in view, so that this one has not slid out."""
        if not (self.is_in_order and self.spans) or link.position is None:
            return False
        return link.position < self.spans[-1].high


class Page(NamedTuple):
    of_pass: Pass
    responses: Collection[int]  # Of the pass so far, with this page's.

    def follows(self, link: OutLink) -> bool:
        """Tells whether an earlier page of this pass has asserted the link."""
        return link.seen >= self.of_pass.started and link.evidence in self.responses

    def place(self, found: Mapping[Fact, Emission], standing: Mapping[int, OutLink]) -> dict[Fact, int]:
        """Returns the position of each of the page's rows, and notes where they were before."""
        number = len(self.responses)
        own = self.of_pass
        kind = next(iter(found)).type if found else None
        rows = [fact for fact in found if fact.type == kind]
        links = [link for fact in rows if (link := standing.get(fact.id))]
        old = [link.position for link in links if link.position is not None]
        if kind and old:
            repeats = sum(map(self.follows, links))
            own.repeats[kind] += repeats
            own.is_in_order &= old == sorted(old) and not repeats
            own.add_span(Span(old[0], old[-1], number))
        own.is_disjoint &= not any(map(self.follows, standing.values()))
        own.counts |= counts_of(
            link for link in standing.values() if link.copies > 1 and not self.follows(link)
        )
        own.drawn_on.update(link.evidence for link in standing.values())
        return {fact: number * _PAGE + place for place, fact in enumerate(rows)}
