"""Keeps a page while the user shapes its table, and gives the spec that comes of it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import count
from typing import TypedDict

from ...content import urls
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json, as_text, canonical
from ...lang.templates.selectors import Reply
from ..drafts import Drafts
from ..infer.records import DEFAULT_TYPE
from ..sources.options import TeachOptions
from ..sources.table import draft_for
from .following import FIRST_ROWS
from .lesson import Lesson
from .names import list_name
from .outline import Outline
from .sample import stored_draft
from .table_choices import TableChoices
from .table_teacher import RememberingFetcher, TableTeacher

_ROWS_SHOWN = 20


class TableColumn(TypedDict):
    name: str
    is_link: bool
    is_distinct: bool  # Each row has a value of its own there, so it can be the key.
    places: list[int]  # These parts of the page hold its values.


class Table(TypedDict):
    columns: list[TableColumn]
    rows: list[dict[str, Json]]
    count: int
    is_list: bool
    pages: int
    has_more: bool
    key: str | None
    notes: list[str]


@contextlib.contextmanager
def _refusing_failures() -> Iterator[None]:
    try:
        yield
    except Failure as error:
        raise UsageError(str(error)) from None


def free_name(name: str, taken: Container[str], ending: str = "") -> str:
    """Returns the name, with a number before its ending if it is taken."""
    names = (f"{name}{ending}" if number == 1 else f"{name}-{number}{ending}" for number in count(1))
    return next(each for each in names if each not in taken)


class TableSample:
    """Holds a page, whose text and structure are its `parts`. `secrets` has the credentials of a copied request."""

    def __init__(self, options: TeachOptions, allowed: list[str], stored: Response | None = None) -> None:
        fetcher = RememberingFetcher(allowed)
        with _refusing_failures():
            draft = stored_draft(options, fetcher, stored) or draft_for(options, fetcher)
        self._teacher = TableTeacher(draft, fetcher, options)
        self._teaching = threading.Lock()
        self._outline: Outline | None = None
        # A page that is too large to show still has its table.
        with contextlib.suppress(UsageError, Failure):
            self._outline = Outline(Reply(draft.replies[-1]))
        self.parts = self._outline.parts if self._outline else []
        self.name = list_name(draft)
        self.secrets = draft.secrets
        self.input_type = options.input_type

    def table(self, choices: TableChoices) -> Table:
        """Returns all columns under their inferred names, since renaming and dropping need no new look."""
        lesson = self._lesson(replace(choices, names={}, dropped=()), DEFAULT_TYPE)
        rows = lesson.found[DEFAULT_TYPE]
        return Table(
            columns=[self._column(lesson, name) for name in _columns_of(lesson)],
            rows=rows[: FIRST_ROWS if choices.follow else _ROWS_SHOWN],
            count=len(rows),
            is_list=self._teacher.is_list,
            pages=lesson.pages,
            has_more=lesson._has_more,
            key=lesson._types[DEFAULT_TYPE].get("key"),
            notes=lesson.notes,
        )

    def _column(self, lesson: Lesson, name: str) -> TableColumn:
        values = [row.get(name) for row in lesson.found[DEFAULT_TYPE]]
        selectors = lesson._selectors.get(name)
        is_in_list = name in lesson._drafts[lesson.service].keys["output"]["fields"]
        are_plain = all(isinstance(value, str | int) for value in values)
        return TableColumn(
            name=name,
            is_link=is_in_list and any(urls.is_web(as_text(value)) for value in values),
            is_distinct=is_in_list and are_plain and len(set(map(canonical, values))) == len(values),
            places=self._outline.matched_by(selectors) if self._outline and selectors else [],
        )

    def load(self, drafts: Drafts, choices: TableChoices, kind: str, rules: Container[str]) -> str:
        """Saves the spec beside the fish under a new name, loads it, and returns that name."""
        lesson = self._lesson(choices, kind)
        _name_columns(lesson, choices, kind)
        lesson._drafts = {free_name(name, rules): draft for name, draft in lesson._drafts.items()}
        home = drafts.loader.library.home
        file = free_name(kind, {path.name.casefold() for path in home.iterdir()}, ".yaml")
        drafts.open(file, lesson.text).check()
        with self._teaching, _refusing_failures():
            lesson.save(home / file)
        draft = drafts.open(file, None)
        draft.save()
        return draft.name

    def _lesson(self, choices: TableChoices, kind: str) -> Lesson:
        with self._teaching, _refusing_failures():
            return self._teacher.table(choices, kind)


def _columns_of(lesson: Lesson) -> list[str]:
    """Returns the list's columns, and then those that the rows' own pages add."""
    listed = lesson._drafts[lesson.service].keys["output"]["fields"]
    return list(
        dict.fromkeys([*listed, *(name for rows in lesson.found.values() for row in rows for name in row)])
    )


def _name_columns(lesson: Lesson, choices: TableChoices, kind: str) -> None:
    """Gives the list and its type the user's names."""
    names = choices.column_names
    key = lesson._types[kind].pop("key", None)
    choices.check_against(_columns_of(lesson), [key, choices.follow] if choices.follow else [])
    if key and names.keeps(key):
        lesson._types[kind] = {"key": names.of(key)} | lesson._types[kind]
    output = lesson._drafts[lesson.service].keys["output"]
    output["fields"] = names.applied(output["fields"])
