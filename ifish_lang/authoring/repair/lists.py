"""Keeps a list whole: the lists that inference finds, and selectors that do not single out one of their rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.values import canonical
from ...lang.templates.selectors import Match
from ..infer.json_lists import lists_in
from ..infer.like_example import rows_like
from ..infer.selector import Rows, Selector
from ..infer.texts import key
from .alignment import is_like
from .cases import Case

KEYED_ROWS = "{{ item | items | list }}"  # This template reads an object of records under their ids.
_POSITION = re.compile(r"(?:\[\d+\]|:nth-[a-z-]+\(\d+\)|:(?:first|last)-(?:child|of-type))(?=$|::|/@|/text)")
_LAST_ITEM = re.compile(r"\[(?:-?\d+|\?(?:'[^']*'|[^\[\]'])*)\](?=[^\[]*$)")


class KeyedRows(Selector):
    """Selects records that stand under their ids. Its matches are pairs of an id and a record."""

    def matches(self, subject: Any) -> list[Any]:
        objects = (match for match in super().matches(subject) if isinstance(match, dict))
        return [list(pair) for each in objects for pair in each.items()]


def identity(match: Any) -> Any:
    return match.element if isinstance(match, Match) else canonical(match)


def subjects_of(cases: Sequence[Case], container: Selector | None) -> list[Any]:
    """Gives the new rows, or without a selector for rows the new replies."""
    return [row for case in cases for row in (container.matches(case.new) if container else [case.new])]


def _whole_path(path: str) -> str:
    return _LAST_ITEM.sub("[*]", path.removesuffix(" | [0]"))


def widened(selector: Selector) -> Selector:
    """Gives the selector without the position or the filter of its last step."""
    if selector.json:
        return replace(selector, json=_whole_path(selector.json))
    if selector.language == "json":
        return replace(selector, expression=_whole_path(selector.expression))
    if selector.language == "regex":
        return selector
    return replace(selector, expression=_POSITION.sub("", selector.expression) or selector.expression)


def whole_field(selector: Selector) -> Selector:
    """Widens the selector of a field that holds a list. In a row that is an array, an index names the field."""
    return selector if re.fullmatch(r"\[\d+\]", selector.expression) else widened(selector)


def is_narrowed(selector: Selector, subjects: Sequence[Any]) -> bool:
    """Tells whether a selector picks from a list by a position or a filter."""
    wider = widened(selector)
    return wider != selector and all(
        set(map(identity, selector.matches(subject))) <= set(map(identity, wider.matches(subject)))
        for subject in subjects
    )


def inferred_rows(case: Case, record: Mapping[str, Sequence[str]]) -> Iterator[Rows]:
    """Yields the lists that `teach` would find in the new reply, if one of their rows has these values."""
    for rows, listing in rows_like(case.search, case.new, record):
        # A column may be right although this row's value has changed.
        columns = [replace(column.selector, cost=10.0) for column in listing.columns]
        yield replace(rows, fields={name: found[:6] + columns for name, found in rows.fields.items()})


def keyed_lists(case: Case) -> Iterator[KeyedRows]:
    for found in lists_in(case.new.data()) if case.new.structured else ():
        if found.is_keyed:
            yield KeyedRows("json", found.path, 0)


def whole_column(cases: Sequence[Case], found: Selector, old: Selector, was_array: bool) -> Selector | None:
    """Gives the selector for the list of which `found` takes one value, if the old one took a whole list.

    Markup does not tell a list of one from a single value. So there the others must be new rows of a list.
    """
    replies = [case.new for case in cases]
    if is_narrowed(old, [case.old for case in cases]):
        return None
    wider = widened(found) if is_narrowed(found, replies) else found
    if was_array and (wider.language == "json" or wider.json):
        return wider
    for case in cases:
        values = list(map(key, wider.texts(case.new, True)))
        own = list(map(key, found.texts(case.new, False)))
        others = [value for value in values if value not in own]
        if not (own and others):
            continue
        if any(case.was_there(value, ()) or not is_like(own[0], value) for value in others):
            return None
        # Two numbers side by side are more often two fields than two rows.
        if len(values) < 3 and not any(map(str.isalpha, own[0])):
            return None
        columns = (
            [key(text) for row in rows.selector.matches(case.new) for text in field.texts(row, False)]
            for rows in inferred_rows(case, {"": own})
            for field in rows.fields[""]
        )
        if values not in columns:
            return None
    return wider
