"""A page that is kept while the user points at its values, one after another."""

from __future__ import annotations

from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json
from ...lang.templates.selectors import Reply
from ...store.tables.catalog import Catalog
from ..drafts import Drafts
from .lesson import Lesson, Teacher, Values, checked
from .outline import Outline


class Sample:
    """`parts` are the text and structure of the page at `url`."""

    def __init__(
        self, drafts: Drafts, page: str | Response, input: tuple[str, str] | None, render: bool
    ) -> None:
        self._drafts = drafts
        self.url = page if isinstance(page, str) else page.url
        self._teacher = Teacher(self.url, input, render, Catalog(drafts.db)["allowed"])
        if isinstance(page, Response) and page.method != "GET":
            raise UsageError(f"that is the reply to a {page.method}, and teach writes services that GET")
        try:
            self._replies = self._teacher.fetch() if isinstance(page, str) else [page]
            self._outline = Outline(Reply(self._replies[-1]))
        except Failure as error:
            raise UsageError(str(error)) from None
        self.parts: list[dict[str, Json]] = self._outline.parts

    def lesson(self, values: Values, rows: str | None = None) -> Lesson:
        """As `teach`, on this page alone. It asks no server."""
        return self._teacher.lesson(self._replies, checked(values, rows), rows, page_on=False)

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
        self._teacher.lesson(self._replies, checked(values, rows), rows).save(path)
        self._drafts.open(name, None).save()
        return draft.name
