"""Gives what a service's outputs find in a reply."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from ...core.errors import Failure, InvalidValue
from ...core.values import Json, canonical
from ...lang.compile.outputs import Extractor, Field, Output, Variables
from ...lang.templates.selectors import Reply
from .cases import finished

Address = tuple[str | int, ...]  # This is an output's number, and the names of fields.


def is_many(extractor: Extractor) -> bool:
    if isinstance(extractor, Field):
        return extractor.all or extractor.language == "json"
    return isinstance(extractor, Output) and not extractor.first_only


def matches_of(extractor: Extractor, subject: Any, scope: Variables) -> list[Any]:
    with contextlib.suppress(Failure):
        found = extractor.select(subject, scope)
        found = found if isinstance(found, list) else [found]
        return [match for match in found[: None if is_many(extractor) else 1] if match not in (None, "")]
    return []


def selects_array(extractor: Extractor, subject: Any, scope: Variables) -> bool:
    """Tells whether a JSON path gives an array, be it of one item."""
    with contextlib.suppress(Failure):
        return extractor.language == "json" and isinstance(extractor.select(subject, scope), list)
    return False


def rows_of(output: Extractor, reply: Reply, scope: Variables) -> list[Any]:
    """Gives what the output's fields are read from. Its template may turn one match into many."""
    matches = matches_of(output, reply, scope)
    if not output.has_value:
        return matches
    results = (finished(output, match, scope) for match in matches)
    return [row for result in results for row in (result if isinstance(result, list) else [result])]


def findings(outputs: Sequence[Output], reply: Reply, scope: Variables) -> dict[Address, set[str]]:
    """Gives the finished values of each output or field that a selector leads to."""
    found: dict[Address, set[str]] = {}

    def walk(extractor: Extractor, subject: Any, address: Address, is_selected: bool) -> None:
        is_selected = bool(extractor.language) or (is_selected and not extractor.has_value)
        for row in rows_of(extractor, subject, scope) if extractor.fields else ():
            for name, field in extractor.fields.items():
                walk(field, row, (*address, name), is_selected)
        for match in matches_of(extractor, subject, scope) if is_selected and not extractor.fields else ():
            if (value := finished(extractor, match, scope)) not in (None, "", []):
                found.setdefault(address, set()).add(canonical(value))

    for number, output in enumerate(outputs):
        walk(output, reply, (number,), False)
    return found


def table_of(outputs: Sequence[Output], reply: Reply, scope: Variables, most: int) -> list[dict[str, Json]]:
    """Gives the first rows of these outputs side by side. An output of plain values is one column."""

    def rows(output: Output) -> list[dict[str, Json]]:
        with contextlib.suppress(Failure, InvalidValue):
            matches = rows_of(output, reply, scope)[:most]
            values = (output.finish(match, scope, None, []) for match in matches)
            return [each if output.fields else {output.type: each} for each in values if each is not None]
        return []

    lines = zip_longest(*map(rows, outputs), fillvalue={})
    return [{name: cell for part in line for name, cell in part.items()} for line in lines]
