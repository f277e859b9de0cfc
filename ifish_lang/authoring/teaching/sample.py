"""Keeps a page while the user points at its values, one after another."""

from __future__ import annotations

from dataclasses import replace

from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json
from ...lang.templates.selectors import Reply
from ...store.tables.catalog import Catalog
from ..drafts import Drafts
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher
from ..sources.options import TeachOptions, Values, as_texts
from ..sources.page import from_page
from ..sources.table import draft_for
from .lesson import Lesson
from .outline import Outline
from .teacher import Teacher


class Sample:
    """Holds the text and structure of the page at `url` as `parts`. Any source of `teach` can give the page."""

    def __init__(self, drafts: Drafts, options: TeachOptions, stored: Response | None = None) -> None:
        self._drafts = drafts
        self._options = options
        fetcher = Fetcher(Catalog(drafts.db)["allowed"])
        try:
            draft = stored_draft(options, fetcher, stored) or draft_for(options, fetcher)
            self._outline = Outline(Reply(draft.replies[-1]))
        except Failure as error:
            raise UsageError(str(error)) from None
        self._teacher = Teacher(draft, fetcher)
        self.url = options.url or draft.replies[0].url
        self.parts: list[dict[str, Json]] = self._outline.parts

    def lesson(self, values: Values | None = None, rows: str | None = None) -> Lesson:
        """Teaches on this page alone, and asks no server."""
        return self._lesson(replace(self._options, values=as_texts(values), rows=rows), may_ask=False)

    def matches(self, lesson: Lesson) -> dict[str, list[int]]:
        """Returns, for each name, the places in `parts` of all that the lesson finds."""
        return {name: self._outline.matched_by(selectors) for name, selectors in lesson._selectors.items()}

    def load(
        self, name: str, values: Values | None = None, rows: str | None = None, follow: bool | str = False
    ) -> str:
        """Looks for further pages, saves the spec beside the fish, and loads it. Gives its name."""
        draft = self._drafts.open(name, "")
        path = self._drafts.loader.library.path(draft.name)
        if path.exists():
            raise UsageError(f"{path.name} exists; choose another name")
        self._drafts.open(
            name, self.lesson(values, rows).text
        ).check()  # Its service may have the name of another.
        options = replace(self._options, values=as_texts(values), rows=rows, follow=follow)
        self._lesson(options, may_ask=True).save(path)
        self._drafts.open(name, None).save()
        return draft.name

    def _lesson(self, options: TeachOptions, may_ask: bool) -> Lesson:
        try:
            return self._teacher.lesson(options, may_ask)
        except Failure as error:
            raise UsageError(str(error)) from None


def stored_draft(options: TeachOptions, fetcher: Fetcher, stored: Response | None) -> ServiceDraft | None:
    """Returns a draft that has the stored response as its reply, if a plain GET of its URL is what is asked for."""
    if stored is None:
        return None
    if stored.method != "GET":
        raise UsageError(
            f"that is the reply to a {stored.method}, whose request is not stored; "
            "give the page that has its form, or the request as a cURL command"
        )
    draft = from_page(options, fetcher)
    return draft and replace(draft, replies=[stored])
