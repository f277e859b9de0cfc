"""Finds a lasting selector for the rows of a list."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from ...content.markup import visible_text
from ...lang.templates.selectors import Match
from .document import Document, Path
from .elements import paths_to
from .repeats import Group, Repeats
from .selector import Selector
from .tables import Table
from .xpaths import CLASS_TEST, literal, path_as_xpath, tag_test, text_test

_PATHS = 250
_IS_DATA = "[column(1)]"
_MISSED = 200.0  # This is the cost of missing all rows.
_ADDED = 60.0  # This is the cost of taking as many strangers.


def _numbers_of(selector: Selector, document: Document) -> list[int]:
    matches = selector.matches(Match(document.tree.root, document.tree))
    return [document.numbers[match.element] for match in matches]


def _by_tags(document: Document, group: Group, test: str) -> Iterator[tuple[str, float]]:
    """Yields XPaths for where nothing has a name: the tags down from the root, and then the parent's place."""
    element = document.elements[group.rows[0]]
    chain = [element, *element.iterancestors()][::-1]
    for length in (3, 5, len(chain)):
        yield "//" + "/".join(map(tag_test, chain[-length:])) + test, 7.0 + length / 10
    places = [
        f"{tag_test(each)}[{1 + sum(1 for _ in each.itersiblings(each.tag, preceding=True))}]"
        for each in chain
    ]
    yield "//" + "/".join([*places[:-1], tag_test(element)]) + test, 14.0


def _of_tables(table: Table | None, test: str) -> Iterator[tuple[str, float]]:
    if table is None:
        return
    if table.header_cell is not None:
        header = f"{tag_test(table.header_cell)}[{text_test(table.header_cell)}]"
        is_plain = re.fullmatch(r"(?:[^\W\d]|[ \t\r\n.#])+", "".join(table.header_cell.itertext()))
        words = visible_text(table.header_cell, True)
        if is_plain and test.startswith(_IS_DATA) and table.grid.column_under(words):
            # This holds even when the header gets an arrow.
            yield f"//tr[column({literal(words)})]{test.removeprefix(_IS_DATA)}", 1.9
        yield f"//table[*/tr/{header}]/tbody/tr{test}", 2.0 if is_plain else 4.5
    yield f"//tbody/tr[td[{table.width}]][not(td[{table.width + 1}])]{test}", 6.5


def _width_test(repeats: Repeats, group: Group, table: Table) -> str:
    """Gives a predicate for the number of cells, if that leaves out a title above the header."""
    titles = [
        row for row in table.grid.rows if row not in repeats.tables and len(row.findall("*")) < table.width
    ]
    is_full = titles and all(
        len(repeats.document.elements[row].findall("*")) >= table.width for row in group.rows
    )
    return f"[*[{table.width}]]" if is_full else ""


def _flaws(repeats: Repeats, wanted: set[int], numbers: list[int]) -> float:
    missed = len(wanted.difference(numbers))
    added = sum(number not in wanted and repeats.piece_counts[number] > 0 for number in numbers)
    return 4 * bool(missed) + 3 * bool(added) + (_MISSED * missed + _ADDED * added) / len(wanted)


def _shortened(selector: Selector, document: Document) -> Selector:
    """Tests the class of what holds the rows in fewer words, if no other class of the page has it as a part."""
    classes = {word for text in set(document.tree.root.xpath("//@class")) for word in text.split()}

    def shorter(test: re.Match[str]) -> str:
        is_unique = sum(test[1] in word for word in classes) == 1
        return f"contains(@class, '{test[1]}')" if is_unique else test[0]

    return replace(selector, expression=CLASS_TEST.sub(shorter, selector.expression))


def row_selector(repeats: Repeats, group: Group, has_parts: bool) -> Selector:
    document = repeats.document
    wanted = set(group.rows)
    first = document.elements[group.rows[0]]
    table = repeats.tables.get(first)
    test = group.test
    if table and not has_parts:
        # On another page, a heading or a note may stand among the rows.
        if table.width > 1:
            test = _IS_DATA + test
        test += table.row_test()
        test += _width_test(repeats, group, table)
    best = Selector("xpath", "", math.inf)
    xpaths = [*_of_tables(table, test), *_by_tags(document, group, test)]
    paths = sorted(paths_to(document, group.rows[0]), key=itemgetter(1))[:_PATHS]
    passing = None
    ways: list[tuple[str | Path, float]] = [*xpaths, *paths]
    for way, cost in sorted(ways, key=itemgetter(1)):
        if cost >= best.cost:
            break
        if isinstance(way, str):
            selector = Selector("xpath", way, cost)
            numbers = _numbers_of(selector, document)
        elif ":nth-child" in way[-1]:
            continue
        else:
            cost += 1.5 * (way == (first.tag,)) + 3 * (" + " in way)
            selector = Selector("css", "".join(way), cost)
            numbers = document.matches(way)
            if test:
                passing = passing or set(
                    _numbers_of(Selector("xpath", f"//{tag_test(first)}{test}", 0), document)
                )
                selector = Selector("xpath", path_as_xpath(way) + test, cost)
                numbers = [number for number in numbers if number in passing]
        cost += _flaws(repeats, wanted, numbers)
        if cost < best.cost:
            best = replace(selector, cost=cost)
    return _shortened(best, document) if best.language == "xpath" else best
