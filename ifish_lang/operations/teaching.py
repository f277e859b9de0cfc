"""Implements `teach`: from a page or a request to a spec, and on to a spreadsheet."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from ..authoring.sources.options import TeachOptions, Values, as_texts
from ..authoring.teaching.lesson import Lesson
from ..authoring.teaching.teacher import lesson_for
from ..core.completeness import IncompleteWarning
from ..core.errors import UsageError
from ..core.values import as_text
from .first_sheet import SheetJob
from .lessons import Taught, as_data


def teach(
    url: str | None = None,
    values: Values | None = None,
    *,
    rows: str | None = None,
    follow: bool | str = False,
    input: Sequence[str] | str | None = None,
    form: int | None = None,
    curl: str | None = None,
    har: str | PathLike[str] | None = None,
    render: bool = False,
    login: str | None = None,
    user: str | None = None,
    password: str | None = None,
    fish: str | PathLike[str] | None = None,
    export: str | PathLike[str] | None = None,
) -> Lesson:
    """Writes a service for a page or a request. The keywords are the flags of `ifish teach`."""
    input_type, input_value = input_of(input)
    options = TeachOptions(
        url=url,
        values=as_texts(values),
        rows=rows,
        follow=follow,
        input_type=input_type,
        input_value=input_value,
        form=form,
        curl=curl,
        har=har,
        render=render,
        login=login,
        user=user,
        password=password,
        fish=fish,
    )
    job = None if export is None else SheetJob(export, None, fish)
    lesson = lesson_for(options)
    if job:
        state = job.run(lesson, input_value is not None, lesson.notes.append)
        if not state.complete:
            warnings.warn(state.sentence(), IncompleteWarning, stacklevel=2)
    return lesson


def input_of(given: Sequence[str] | str | None) -> tuple[str | None, str | None]:
    """Returns the input's type and value, of which either may be missing."""
    if isinstance(given, str):
        kind, equals, value = given.partition("=")
        return kind.strip(), value if equals else None
    if not given:
        return None, None
    if len(given) != 2:
        raise UsageError("`input` is a type and a value")
    return given[0], as_text(given[1])


def teach_spec(values: Values | Sequence[str] = (), **flags: Any) -> Taught:
    """Returns what `teach` gives for these flags, as plain data. It writes no file."""
    named = values if isinstance(values, Mapping) else named_values(values)
    return as_data(teach(values=named, export=None, **flags))


def named_values(words: Sequence[str]) -> dict[str, list[str]]:
    """Returns the values of each name, from words such as `title=Kettle`."""
    values: dict[str, list[str]] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not name.strip() or "://" in name:
            raise UsageError(f"the value '{word}' needs a name and a value, as in title=\"Blue kettle\"")
        values.setdefault(name.strip(), []).append(value)
    return values
