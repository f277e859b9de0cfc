"""A page that is kept while the user points at its values, one after another."""

from __future__ import annotations

from dataclasses import replace

from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json
from ...lang.templates.selectors import Reply
from ...store.tables.catalog import Catalog
from ..drafts import Drafts
from ..sources.fetcher import Fetcher
from ..sources.options import TeachOptions, Values, as_texts
from ..sources.page import from_page
from ..sources.table import draft_for
from .lesson import Lesson, Teacher
from .outline import Outline


class Sample:
    """`parts` are the text and structure of the page at `url`."""

    def __init__(
        self, drafts: Drafts, page: str | Response, input: tuple[str, str] | None, render: bool
    ) -> None:
        self._drafts = drafts
        self.url = page if isinstance(page, str) else page.url
        kind, value = input or (None, None)
        self._options = TeachOptions(self.url, input_type=kind, input_value=value, render=render)
        fetcher = Fetcher(Catalog(drafts.db)["allowed"])
        if isinstance(page, Response) and page.method != "GET":
            raise UsageError(f"that is the reply to a {page.method}, and teach writes services that GET")
        try:
            draft = None if isinstance(page, str) else from_page(self._options, fetcher)
            if draft and isinstance(page, Response):
                draft.replies = [page]
            draft = draft or draft_for(self._options, fetcher)
            self._teacher = Teacher(draft, fetcher)
            self._outline = Outline(Reply(draft.replies[-1]))
        except Failure as error:
            raise UsageError(str(error)) from None
        self.parts: list[dict[str, Json]] = self._outline.parts

    def lesson(self, values: Values, rows: str | None = None) -> Lesson:
        """As `teach`, on this page alone. It asks no server."""
        return self._teacher.lesson(
            replace(self._options, values=as_texts(values), rows=rows).values, rows, page_on=False
        )

    def matches(self, lesson: Lesson) -> dict[str, list[int]]:
        """For each name, the places in `parts` of all that the lesson finds."""
        return {name: self._outline.matched_by(selectors) for name, selectors in lesson._selectors.items()}

    def load(self, name: str, values: Values, rows: str | None = None) -> str:
        """Looks for further pages, saves the spec beside the fish, and loads it. Gives its name."""
        draft = self._drafts.open(name, "")
        path, lesson = self._drafts.loader.library.path(draft.name), self.lesson(values, rows)
        if path.exists():
            raise UsageError(f"{path.name} exists; choose another name")
        self._drafts.open(name, lesson.text).check()  # its service may have the name of another
        self._teacher.lesson(replace(self._options, values=as_texts(values), rows=rows).values, rows).save(
            path
        )
        self._drafts.open(name, None).save()
        return draft.name
