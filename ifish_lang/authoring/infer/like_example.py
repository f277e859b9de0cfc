"""Chooses, of the lists that inference finds by itself, the best that has the example values in one record."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ...lang.templates.selectors import Match, Reply, json_selector
from .columns import Listing, spread
from .html_lists import candidates, html_listing
from .main_list import main_listing
from .repeats import Repeats
from .search import Search
from .selector import Rows, Selector
from .texts import key, patterns_for

_LISTS = 3
_SPOTS = 60
_INFERRED = 2.0  # This is the cost of a column that inference found by itself.


def listings_with(search: Search, reply: Reply, record: Mapping[str, Sequence[str]]) -> Iterator[Listing]:
    document = search.document
    if not (document and document.tree.is_html):
        yield from filter(None, [main_listing(search, [reply], True)])
        return
    holders = [
        {
            each
            for spot in search.spots(keys[0])[:_SPOTS]
            for each in (spot.element, *document.ancestors(spot.element))
        }
        for keys in record.values()
    ]
    repeats = Repeats(document)

    def holds_all(row: int, members: frozenset[int], has_parts: bool) -> bool:
        own = [row, *(repeats.parts(row, members) if has_parts else ())]
        return all(not each.isdisjoint(own) for each in holders)

    near = set().union(*holders)
    near |= {document.previous[number] for number in near}
    fitting = (
        candidate
        for candidate in candidates(repeats, sorted(near))
        for members in [frozenset(candidate.group.rows)]
        if any(holds_all(row, members, candidate.has_parts) for row in members & near)
    )
    for candidate in islice(fitting, _LISTS):
        yield html_listing(repeats, candidate, [reply])


def _shape(text: str) -> str:
    """Gives a pattern for texts of the same build, whatever their digits and letters."""
    runs = re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d]+|\s+|.", text)
    patterns = {r"\d+": r"\d+", "[A-Z]+": "[A-Z]+", r"[^\W\d]+": r"\w+", r"\s+": r"\s+"}
    return "".join(
        next((own for test, own in patterns.items() if re.fullmatch(test, run)), re.escape(run))
        for run in runs
    )


def _partial(selector: Selector, row: Any, wanted: str, sample: Sequence[Any]) -> Iterator[Selector]:
    """Yields ways to take the value out of a longer text that name none of this row's words."""
    for text in selector.texts(row, False):
        patterns = patterns_for(text, wanted)[1]
        found = re.search(patterns[0], text) if patterns and not selector.pattern else None
        if not found:
            continue
        before = text[: found.start(1)]
        opened = sum(each.startswith(before) for other in sample for each in selector.texts(other, False))
        if (
            not text[found.end(1) :]
            and re.fullmatch(r"\D{1,12}", before)
            and opened > max(2, len(sample) / 5)
        ):
            yield replace(selector, cost=0, pattern=f"^(?:{re.escape(before.strip())})?\\s*(.+)")
        if re.search(r"\d", found[1]):
            separators = "".join(dict.fromkeys(re.findall(r"[^\w\s]", found[1])))
            code = rf"(?=\S*\d)(\w+(?:[{re.escape(separators)}]\w+)+)" if separators else r"(\w*\d\w*)"
            start = "" if before else "^"
            yield from (
                replace(selector, cost=3, pattern=start + each) for each in (code, f"({_shape(found[1])})")
            )


def _lines(selector: Selector, row: Any) -> Iterator[Selector]:
    """Yields selectors for the bare texts in an element, such as the lines between its breaks."""
    if selector.language == "xpath" and not selector.pattern:
        lines = replace(selector, expression=f"{selector.expression}/text()[normalize-space()]")
        count = len(lines.matches(row))
        yield from (
            replace(lines, expression=f"{lines.expression}[{line + 1}]") for line in range(min(count, 6))
        )


def _fields(
    search: Search, listing: Listing, row: Any, record: Mapping[str, Sequence[str]]
) -> dict[str, list[Selector]]:
    sample = spread(listing.rows, 40)
    columns = [replace(column.selector, current=False, or_sale=False) for column in listing.columns]
    fields = {}
    for name, keys in record.items():
        many = len(keys) > 1
        choices = search.fields_like(row, sample, keys) if isinstance(row, Match) else []
        inferred = [(selector, _INFERRED) for selector in columns]
        inferred += [(line, _INFERRED + 2) for selector in columns for line in _lines(selector, row)]
        inferred += [
            (part, _INFERRED + part.cost)
            for selector in columns
            for part in _partial(selector, row, keys[0], sample)
        ]
        for selector, cost in inferred:
            is_array = isinstance(row, dict | list) and isinstance(
                json_selector(selector.expression)(row), list
            )
            if set(keys) <= set(map(key, selector.texts(row, many))) and is_array <= many:
                gaps = sum(not selector.texts(each, many) for each in sample) / len(sample)
                # A position would fill the gaps of a lineup with other values.
                if selector.expression.startswith("nth-value"):
                    gaps = 0.0
                choices.append(replace(selector, cost=cost + 8 * gaps))
        fields[name] = sorted(choices, key=lambda choice: choice.cost)
    return fields


def rows_like(
    search: Search, reply: Reply, record: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Rows, Listing]]:
    """Yields the lists in which one record has values with these keys, the best first."""
    for listing in listings_with(search, reply, record):
        if not listing.is_list or "value" in listing.keys:
            continue
        language, expression = next(iter(listing.keys.items()))
        for row in islice(_holding(search, listing, record), 3):
            fields = _fields(search, listing, row, record)
            if all(fields.values()):
                yield Rows(Selector(language, expression, 0), fields, 0), listing
                break


def _holding(search: Search, listing: Listing, record: Mapping[str, Sequence[str]]) -> Iterator[Any]:
    """Yields the rows that may hold the example."""
    document = search.document
    if document is None:
        wanted = {keys[0] for keys in record.values()}
        for row in listing.rows:
            if wanted <= {
                key(text) for column in listing.columns for text in column.selector.texts(row, True)
            }:
                yield row
        return
    numbers = [document.numbers[row.element] for row in listing.rows]
    ends = [*numbers[1:], len(document.elements)]
    places = [[spot.element for spot in search.spots(keys[0])[:_SPOTS]] for keys in record.values()]
    for row, start, end in zip(listing.rows, numbers, ends, strict=True):
        if all(any(start <= place < end for place in found) for found in places):
            yield row
