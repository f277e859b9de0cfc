"""Weighs all that two records say, to tell whether they are one paper. A contradiction wins."""

from __future__ import annotations

from functools import cached_property

from ....plugin.judges import Verdict
from .authors import Agreement, are_the_same_people, compare_authors, have_other_coauthors, may_be_namesakes
from .places import (
    field_with_other_numbers,
    is_place_of_one_paper,
    may_be_sister_journals,
    same,
    same_issue,
    same_pages,
    same_venue,
)
from .titles import Likeness, compare_titles
from .traits import Paper
from .wording import Difference, difference_in_wording

# These are the strengths of a verdict.
_ALIKE = 1
_IN_ONE_PLACE = 2
_COPY = 3
_NO_EVIDENCE = Verdict()
_TWO_PAPERS = Verdict(contradicts=True)
_SAME_TITLE = (Likeness.EQUAL, Likeness.MISSPELT)
_TELLING = 4  # A title of so many words is rarely that of two papers by one author,
_UNIQUE = 7  # and one of so many is rarely that of any other paper.
_NO_COLUMN = 10  # A recurring column has a shorter title than this.
_FAR_INTO_VOLUME = 100  # From this page on, a journal is likely to count through its whole volume.
_PAGES_OF_LETTERS = 4  # The letters about one paper may fill so many pages, under one title.
_SAME_ABSTRACT = 85
_OTHER_ABSTRACT = 55
_ON_THEIR_OWN = {"book", "thesis", "report", "dataset", "paper-conference"}
_WORDS_FOR_TITLE = {
    Likeness.EQUAL: "title",
    Likeness.MISSPELT: "title but for spelling",
    Likeness.CUT: "part of the title",
    Likeness.SIMILAR: "most of the title",
}


class Evidence:
    """Holds how two records compare in each field. None means that it cannot be told."""

    def __init__(self, one: Paper, other: Paper) -> None:
        self.one = one
        self.other = other
        self.title = compare_titles(one.title, other.title)
        self.size = min(one.title.size, other.title.size)
        self.fits_any_paper = one.title.fits_any_paper or other.title.fits_any_paper
        self.years_apart = abs(one.year - other.year) if one.year and other.year else None
        self.volume = same(one.place.volume, other.place.volume)
        self.issue = same_issue(one.place, other.place)
        self.pages = same_pages(one.place, other.place)
        self.venue = same_venue(one.place, other.place)
        self.edition = same(one.edition, other.edition)
        self.same_range = bool(self.pages) and one.place.spans_pages and one.place.pages == other.place.pages
        # Papers count from 1 when they appear online first, and in many proceedings.
        self.counts_from_1 = 1 in (one.place.pages.start, other.place.pages.start)

    @property
    def kinds(self) -> set[str]:
        return {self.one.kind, self.other.kind} - {"", "document"}

    @cached_property
    def authors(self) -> Agreement:
        return compare_authors(self.one.authors, self.other.authors)

    @cached_property
    def same_people(self) -> bool:
        return are_the_same_people(self.one.authors, self.other.authors)

    @cached_property
    def abstract(self) -> bool | None:
        from rapidfuzz.fuzz import ratio

        if not (self.one.abstract and self.other.abstract):
            return None
        length = min(len(self.one.abstract), len(self.other.abstract))
        score = ratio(self.one.abstract[:length], self.other.abstract[:length])
        return True if score >= _SAME_ABSTRACT else False if score < _OTHER_ABSTRACT else None

    @property
    def differs_in_side_note(self) -> bool:
        """Tells whether only one is a correction, say, or one is a letter and the other its reply."""
        one = self.one.title
        other = self.other.title
        return self.title is not None and one.text != other.text and one.side_note != other.side_note

    def difference_in_place(self) -> str | None:
        """Returns the field that shows them to be printed in two places. One difference may be a database's slip."""
        if self.edition is False and self.one.edition[0].isdigit() and self.other.edition[0].isdigit():
            return "edition"
        if self.venue is False and False in (self.volume, self.pages):
            return "venue"
        if self.pages is False:
            is_renumbered = self.counts_from_1 and self.volume and self.issue is not False
            return None if is_renumbered and self.size >= _TELLING and not self.fits_any_paper else "pages"
        if False not in (self.volume, self.issue):
            return None
        if (self.volume, self.issue) != (False, False) and self._has_telling_pages():
            return None
        return "volume" if self.volume is False else "issue"

    def _has_telling_pages(self) -> bool:
        """Tells whether the pages outweigh another issue or volume. A column may have the same in every issue."""
        pages = self.one.place.pages
        if not self.pages or pages != self.other.place.pages or self.counts_from_1 or self.years_apart:
            return False
        if self.title not in _SAME_TITLE or self.fits_any_paper or self.abstract is False:
            return False
        if pages.start > _FAR_INTO_VOLUME:
            return self.size >= (_TELLING if self.same_range else _UNIQUE)
        return self.same_range and (self.size >= _NO_COLUMN or bool(self.abstract))

    def may_differ_in_meaning(self) -> bool:
        """Tells whether the titles differ by more than the rest of the records can show to be a flaw."""
        if self.title is None or (self.pages and is_place_of_one_paper(self.one.place, self.other.place)):
            return False
        difference = difference_in_wording(self.one.title, self.other.title)
        if difference == Difference.SLIP:
            return not (self.pages or self.abstract)
        return not self.abstract if difference == Difference.SUBTITLE else difference == Difference.MEANING

    def verdict(self) -> Verdict:
        found = self._by_likeness()
        is_open = found.strength or (found.is_unsure and not found.contradicts)
        if is_open and self.edition is False:
            return self._unsure("they differ in edition", contradicts=True)
        if is_open and self.title != Likeness.TRANSLATED and self.may_differ_in_meaning():
            # A title that was cut off contradicts nothing, so a third record may still show whose it is.
            is_cut = self.title == Likeness.CUT
            return self._unsure("one title is longer" if is_cut else "their titles differ", not is_cut)
        return found

    def _by_likeness(self) -> Verdict:
        if self.title is None:
            return _TWO_PAPERS if self.difference_in_place() else _NO_EVIDENCE
        if self.differs_in_side_note:
            return _TWO_PAPERS
        if field := self.difference_in_place():
            return self._in_two_places(field)
        if self.one.place.has_updates and self.pages and (self.years_apart or self.issue is False):
            return self._unsure("one may be an update", contradicts=True)
        if (self.years_apart or 0) > 1:
            is_slip = (
                self.title in _SAME_TITLE and self.volume and self.pages and self.authors == Agreement.FIRST
            )
            return self._one(_IN_ONE_PLACE) if is_slip and not self.fits_any_paper else _TWO_PAPERS
        if self.pages and (self.volume or self.venue) and (not self.counts_from_1 or self.same_range):
            return self._in_one_place()
        return self._without_pages()

    def _in_two_places(self, field: str) -> Verdict:
        """Asks only if everything else is the same, so that the one field may be wrong."""
        is_rest_equal = (
            self.title in _SAME_TITLE
            and self.size >= _UNIQUE
            and self.venue
            and (self.years_apart or 0) <= 1
            and [self.volume, self.issue, self.pages].count(False) == 1
            and (self.volume or self.pages)
            and self.authors == Agreement.FIRST
        )
        return Verdict(0, f"they differ in {field}", True, True) if is_rest_equal else _TWO_PAPERS

    def _in_one_place(self) -> Verdict:
        """Letters and the abstracts of a conference share their pages, and longer papers do not."""
        if self.title in _SAME_TITLE:
            if self.one.place.pages != self.other.place.pages and self._is_one_in_supplement():
                return self._unsure("only one is in a supplement")
            if self._may_be_in_two_issues():
                return self._unsure("it may be a recurring column")
            if self.authors == Agreement.FIRST or (
                self.authors == Agreement.SOME and not self.fits_any_paper
            ):
                return self._one(_COPY if self.one.is_copy_of(self.other) else _IN_ONE_PLACE)
            if self.authors == Agreement.UNKNOWN and not self.fits_any_paper:
                return self._one(_IN_ONE_PLACE)
            is_article = self.size >= _UNIQUE and (
                self.authors or self.abstract or len(self.one.place.pages) > _PAGES_OF_LETTERS
            )
            if self.same_range and (is_article or self.authors == Agreement.UNKNOWN):
                return self._one(_IN_ONE_PLACE)
            return (
                self._unsure("no author confirms it") if self.authors or self.size >= _UNIQUE else _TWO_PAPERS
            )
        if self.years_apart and not self.volume:
            return _TWO_PAPERS
        if self.title == Likeness.CUT and self.authors >= Agreement.SOME:
            is_sure = self.same_range or (not self.fits_any_paper and self.same_people and self.size > 2)
            return self._one(_IN_ONE_PLACE) if is_sure else self._unsure("one title is longer")
        if not self.same_range:
            is_close = self.title == Likeness.SIMILAR and self.authors == Agreement.FIRST
            return self._unsure("their titles differ", contradicts=True) if is_close else _TWO_PAPERS
        return self._on_the_same_pages()

    def _may_be_in_two_issues(self) -> bool:
        """Tells whether they may be two instalments of a column, which has much the same pages in every issue."""
        if self.size >= _UNIQUE or (self.volume and self.issue) or self.abstract:
            return False
        if self.abstract is False or (self.years_apart and not self.volume):
            return True
        one = self.one.place
        other = self.other.place
        is_at_front = min(one.pages.start, other.pages.start) <= _FAR_INTO_VOLUME
        is_equal = (one.volume, one.issue, one.pages) == (other.volume, other.issue, other.pages)
        return self.fits_any_paper and is_at_front and (bool(self.years_apart) or not is_equal)

    def _on_the_same_pages(self) -> Verdict:
        """Judges two titles that differ, though they have the same range of several pages."""
        if self.title in (Likeness.CUT, Likeness.SIMILAR):
            is_confirmed = self.authors >= Agreement.SOME or (self.authors and self.volume and self.venue)
            is_sure = is_confirmed and not self.counts_from_1 and self.abstract is not False
            return self._one(_IN_ONE_PLACE) if is_sure else self._unsure("their titles differ")
        if self.title == Likeness.TRANSLATED and self.volume and self.authors:
            is_confirmed = self.authors == Agreement.FIRST and (self.venue or self.issue)
            if is_confirmed and not self.counts_from_1:
                return self._one(_IN_ONE_PLACE)
            if self.venue is not False or self.issue:
                return self._unsure("one may be a translation")
        if self.authors == Agreement.FIRST and not self.counts_from_1:
            return self._unsure("their titles differ", contradicts=True)
        return _TWO_PAPERS

    def _without_pages(self) -> Verdict:
        if self.title == Likeness.TRANSLATED:
            return _NO_EVIDENCE
        if self.title not in (*_SAME_TITLE, Likeness.CUT):
            is_close = self.title == Likeness.SIMILAR and self.authors == Agreement.FIRST
            if is_close and (self.abstract or (self.venue and self.same_people and not self.years_apart)):
                return self._unsure("their titles differ", contradicts=True)
            return _TWO_PAPERS
        if self.authors == Agreement.NONE:
            return (
                self._unsure("their authors differ") if self.size >= _UNIQUE and self.venue else _TWO_PAPERS
            )
        if self.fits_any_paper:
            if self.title == Likeness.EQUAL and self.authors == Agreement.FIRST and not self.years_apart:
                is_sure = self.abstract or (self.venue and self.volume and self.issue and self.same_people)
                return self._one(_ALIKE) if is_sure else self._unsure("many papers have such a title")
            return _NO_EVIDENCE
        if doubt := self._doubt():
            is_worth_asking = self.size >= _TELLING or (
                self.authors == Agreement.FIRST and not self.years_apart
            )
            return (
                self._unsure(doubt) if is_worth_asking or self.one.mark == self.other.mark else _NO_EVIDENCE
            )
        return self._one(_IN_ONE_PLACE if self.one.is_copy_of(self.other) else _ALIKE)

    def _doubt(self) -> str | None:
        """Returns why two records with like titles may be two papers, such as a talk and the article made of it."""
        if doubt := self._doubt_of_place():
            return doubt
        is_confirmed = bool(self.venue or self.volume or self.abstract)
        if (
            self.abstract is False
            and not (self.volume and self.issue)
            and not (self.venue and self.size >= _UNIQUE)
        ):
            return "their abstracts differ"
        if self.years_apart != 0:
            is_recurring = self.size < _UNIQUE and not (self.volume or self.abstract)
            if is_recurring or not is_confirmed or (self.years_apart and not self._may_be_online_first()):
                return "their years differ" if self.years_apart else "a year is missing"
        if self.authors == Agreement.SOME and not (is_confirmed and self.size >= _TELLING):
            return "their first authors differ"
        if self.authors == Agreement.FIRST and may_be_namesakes(self.one.authors, self.other.authors):
            return "their first authors differ"
        if have_other_coauthors(self.one.authors, self.other.authors) and not self.abstract:
            return "their other authors differ"
        if self.authors == Agreement.UNKNOWN and not (
            self.size >= _UNIQUE and is_confirmed and not self.years_apart
        ):
            return "no author confirms it"
        if self.title == Likeness.MISSPELT and self.size < _TELLING and not is_confirmed:
            return "their titles differ"
        if self.title == Likeness.CUT and not self._is_surely_cut():
            return "one title is longer"
        return None

    def _doubt_of_place(self) -> str | None:
        one = self.one.place
        other = self.other.place
        if not (self.volume or self.same_range):
            if self.venue is False or may_be_sister_journals(one, other):
                return "their venues differ"
            is_short = any(place.pages and not place.spans_pages for place in (one, other))
            if len(self.kinds) > 1 and (is_short or not self.venue) and self.kinds & _ON_THEIR_OWN:
                return "they are of two kinds"
        if self._is_one_in_supplement():
            return "only one is in a supplement"
        if not self.pages and (field := field_with_other_numbers(one, other)):
            return f"they differ in {field}"
        return None

    def _may_be_online_first(self) -> bool:
        """Tells whether the earlier may have got its place in print since. A yearly talk or report has not."""
        if self.volume or self.pages:
            return True
        earlier, later = sorted((self.one, self.other), key=lambda paper: paper.year or 0)
        if earlier.place.volume or earlier.place.pages.start > 1:
            return False
        return bool(earlier.place.pages or later.place.volume or later.place.pages)

    def _is_one_in_supplement(self) -> bool:
        """Tells whether one is in a supplement, and the other shows that it is not."""
        regular = [place for place in (self.one.place, self.other.place) if not place.is_supplement]
        if len(regular) != 1:
            return False
        if regular[0].issue or self.years_apart:
            return True
        return not self.pages and bool(regular[0].pages or not self.volume or len(self.kinds) > 1)

    def _is_surely_cut(self) -> bool:
        """Tells whether the shorter title is the longer one without a subtitle or a heading."""
        if self.authors != Agreement.FIRST or self.years_apart:
            return False
        if self.abstract or (self.volume and self.issue and self.size >= _TELLING):
            return True
        return bool(self.venue) and self.same_people and self.size >= _UNIQUE

    def _unsure(self, reason: str, contradicts: bool = False) -> Verdict:
        return Verdict(0, reason, contradicts, is_unsure=True)

    def _one(self, strength: int) -> Verdict:
        agreeing = {
            _WORDS_FOR_TITLE.get(self.title or Likeness.OTHER, "title in another language"): True,
            "year": self.years_apart == 0,
            "year but for one": self.years_apart == 1,
            "authors": self.authors == Agreement.FIRST,
            "some authors": self.authors == Agreement.SOME,
            "venue": self.venue,
            "volume": self.volume,
            "issue": self.issue,
            "pages": self.pages,
            "abstract": self.abstract,
        }
        return Verdict(strength, ", ".join(name for name, agrees in agreeing.items() if agrees))
