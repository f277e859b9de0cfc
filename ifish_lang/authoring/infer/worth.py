"""Weighs a group of like elements: a main list has many records, each with the same several values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from math import prod
from statistics import mean, median

from ...content.markup import Element
from .columns import spread
from .names import markup_name
from .repeats import Group, Repeats
from .slots import IMAGE, LINK, Slot, label_of, slots_of
from .tables import is_bold, is_header_of

_SAMPLE = 20
_WEIGHTS: dict[object, float] = {LINK: 0.5, IMAGE: 0.3}  # A text weighs 1.


@dataclass
class Candidate:
    group: Group
    worth: float
    values: float  # A record has so many values that vary.
    prominence: float
    has_parts: bool  # A record goes on in the siblings of its row.
    is_labelled: bool  # Each row is a label and its value, so that together they are one record.
    has_links_or_items: bool  # The rows are more than paragraphs.

    def elements(self, repeats: Repeats) -> list[Element]:
        """Gives the rows and their parts."""
        members = frozenset(self.group.rows)
        parts = [part for row in members for part in repeats.parts(row, members)] if self.has_parts else []
        return [repeats.document.elements[number] for number in (*self.group.rows, *parts)]


def _weight(slot: Slot, values: list[str], count: int) -> float:
    if len(values) < 0.3 * count:
        return 0.0
    counts = Counter(values)
    if len(values) > 1 and max(counts.values()) > 0.85 * len(values):
        variety = 0.1
    else:
        variety = 1.0 if len(counts) > 0.4 * len(values) else 0.5
    return variety * _WEIGHTS.get(slot[-1], 1.0)


def _are_cells(repeats: Repeats, group: Group, values: float) -> bool:
    """Tells whether the rows are only the cells of records: each parent has equally many."""
    document = repeats.document
    sizes = Counter(Counter(document.parents[row] for row in group.rows).values())
    size, parents = sizes.most_common(1)[0]
    if document.elements[group.rows[0]].tag == "td" and (values < 2.5 or size == 1):
        return True
    if size == 1 or parents < 3 or parents <= 0.6 * sizes.total():
        return False
    # Cards in a grid are alike, whereas each cell of a row is of the same sort as the one above it.
    sorts: dict[int, Counter[object]] = defaultdict(Counter)
    for row in group.rows[:200]:
        element = document.elements[row]
        opening = tuple(child.tag for child in element[:1])
        sorts[document.positions[row]][markup_name(element), opening, element.find(".//a") is None] += 1
    usual = {counts.most_common(1)[0][0] for counts in sorts.values() if counts.total() > 2}
    return values < 1.7 or len(usual) > 1


def _has_parts(repeats: Repeats, group: Group, parts: list[list[int]]) -> bool:
    """Tells whether most rows are followed by siblings that belong to them, as `dd` follows `dt`."""
    document = repeats.document
    first = document.elements[group.rows[0]]
    filled = [[part for part in each if repeats.piece_counts[part]] for each in parts]
    if first.tag in ("td", "dd") or sum(map(bool, filled)) < max(2, 0.5 * len(parts)):
        return False
    if len({document.parents[row] for row in group.rows}) == len(group.rows):
        return False  # Each has a parent of its own, which is the record.
    if _resembles(repeats, group.rows[0], [part for each in filled for part in each[:1]]):
        return False
    if re.fullmatch(r"h\d|dt", first.tag) or len(filled[-1]) >= max(len(filled[0]), 1):
        return True
    # If the list opens with what seems to close a record, then that is what starts one.
    before = document.previous[group.rows[0]]
    while before >= 0 and not repeats.piece_counts[before]:
        before = document.previous[before]
    closing = {_sort(document.elements[each[-1]]) for each in filled if each}
    return before < 0 or _sort(document.elements[before]) not in closing


def _resembles(repeats: Repeats, row: int, others: list[int]) -> bool:
    """Tells whether these elements are records like the row, which only lack an optional value."""
    elements = repeats.document.elements
    own = set(slots_of(repeats, row, []))
    links = {slot for slot in own if slot[-1] == LINK}
    name = markup_name(elements[row])

    def is_alike(other: int) -> bool:
        shape = set(slots_of(repeats, other, []))
        # A record with a sale or a badge may have twice the values of its plain namesakes.
        is_namesake = bool(name) and markup_name(elements[other]) == name and len(shape) > 1
        size = min(len(own), len(shape)) if is_namesake else len(own)
        return 2 * len(shape & own) >= size and (not links or bool(links & shape))

    alike = [other for other in others if elements[other].tag == elements[row].tag and is_alike(other)]
    return 2 * len(alike) > len(others)


def _sort(element: Element) -> object:
    return element.tag, element.get("class"), tuple(child.tag for child in element[:3])


def weigh(repeats: Repeats, group: Group) -> Candidate:
    document = repeats.document
    sample = spread(group.rows, _SAMPLE)
    members = frozenset(group.rows)
    parts = [repeats.parts(row, members) for row in sample]
    has_parts = _has_parts(repeats, group, parts)
    records = [
        slots_of(repeats, row, each if has_parts else []) for row, each in zip(sample, parts, strict=True)
    ]
    first = document.elements[group.rows[0]]
    table = repeats.tables.get(first)
    has_headers = bool(table and len(table.headers) > 1)
    labelled = sum(bool(label_of(document.elements[row])) for row in sample) > 0.7 * len(sample)
    if labelled and has_headers:
        records = [{slot[1:]: value for slot, value in record.items()} for record in records]
    columns = defaultdict(list)
    for record in records:
        for slot, value in record.items():
            columns[slot].append(value)
    weights = {slot: _weight(slot, values, len(records)) for slot, values in columns.items()}
    usual = sum(weight * len(columns[slot]) / len(records) for slot, weight in weights.items())
    widths = Counter(len(document.elements[row].findall("*")) for row in sample)
    width = table.width if table and table.headers else widths.most_common(1)[0][0]
    worths = []
    for row, record in zip(sample, records, strict=True):
        is_row = table and not has_parts and _is_full_row(repeats, row, width)
        is_heading = table and not has_parts and _is_heading(repeats, row)
        worths.append(
            _worth({} if is_heading else record, weights, 0 if is_row and not is_heading else usual)
        )
    prominence = mean(repeats.prominence[row] for row in sample)
    has_links = any(slot[-1] == LINK and len(values) > 0.7 * len(records) for slot, values in columns.items())
    is_listed = has_links or first.tag in ("li", "tr") or bool(markup_name(first))
    is_term = first.tag == "dt" and usual < 2.3 and len(group.rows) < 25 and not _are_defined(repeats, parts)
    is_labelled = (labelled and not has_headers) or is_term
    worth = len(group.rows) * mean(worths) * prominence * (1.5 if has_headers else 1.1 if table else 1)
    candidate = Candidate(group, worth, usual, prominence, has_parts, is_labelled, is_listed)
    candidate.worth *= prod(_doubts(repeats, candidate, columns))
    return candidate


def _doubts(repeats: Repeats, candidate: Candidate, columns: Mapping[Slot, list[str]]) -> Iterator[float]:
    """Yields a factor for each sign that the rows are no records."""
    document = repeats.document
    group = candidate.group
    sample = spread(group.rows, _SAMPLE)
    first = document.elements[group.rows[0]]
    prominences = [repeats.prominence[row] for row in sample]
    before = [_tag_before(repeats, row) for row in sample]
    if sum(each < 0.2 * max(prominences) for each in prominences) > 0.2 * len(sample):
        yield 0.3  # The items of a menu or a filter only happen to be built like those of the content.
    if group.test:
        yield 0.98
    if len({document.elements[row] in repeats.tables for row in sample}) > 1 and not candidate.has_parts:
        yield 0.3  # Headers or headings are among the rows of a table.
    if is_header_of(first, [document.elements[row] for row in group.rows[1:9]]):
        yield 0.5
    if len(group.rows) < 6 and _is_lopsided([document.length(row) for row in group.rows]):
        yield 0.2
    if first not in repeats.tables and len(group.rows) < 9 and _are_unlike(columns, len(sample)):
        yield 0.1
    if first not in repeats.tables and _holds_a_list(repeats, first):
        yield 0.4
    if _are_cells(repeats, group, candidate.values):
        yield 0.2
    if any(map(document.holds, group.rows, group.rows[1:])):
        yield 0.4
    if first.tag == "dd" and candidate.values < 2 and set(before) == {"dt"}:
        yield 0.0  # Each would lose its term.
    are_under_headings = sum(bool(re.fullmatch(r"h\d", tag)) for tag in before) > 0.7 * len(before)
    if candidate.has_parts and first.tag in ("ul", "ol", "dl") and are_under_headings:
        yield 0.3  # The heading starts the record.
    if first.tag == "p" and not candidate.has_links_or_items:
        yield 0.3


def _are_defined(repeats: Repeats, parts: list[list[int]]) -> bool:
    """Tells whether terms are followed by sentences, as in a glossary, and not by short values, as in a record."""
    lengths = [sum(map(repeats.document.length, each)) for each in parts]
    return len(lengths) >= 5 and median(lengths) > 40


def _tag_before(repeats: Repeats, row: int) -> str:
    before = repeats.document.previous[row]
    return str(repeats.document.elements[before].tag) if before >= 0 else ""


def _holds_a_list(repeats: Repeats, element: Element) -> bool:
    """Tells whether an element has several rows under headers, and so is likely a section of the page and no record."""
    tables = (repeats.tables.get(row) for row in islice(element.iter("tr"), 5))
    return any(table and len(table.headers) > 1 and len(table.rows) > 1 for table in tables)


def _is_lopsided(lengths: list[int]) -> bool:
    """Tells whether the blocks are few and one has most of the text, as in a page's layout."""
    return max(lengths) > max(1000, 0.8 * sum(lengths)) and len(lengths) > 1


def _are_unlike(columns: Mapping[Slot, list[str]], count: int) -> bool:
    """Tells whether the blocks have most of their values in places that the others lack, as in a page's layout."""
    shared = sum(len(values) for values in columns.values() if 2 * len(values) > count)
    return shared < 0.35 * sum(map(len, columns.values()))


def _is_heading(repeats: Repeats, row: int) -> bool:
    """Tells whether a row of a wide table has only one text, which is bold and no link."""
    element = repeats.document.elements[row]
    cells = element.findall("*")
    filled = [cell for cell in cells if repeats.piece_counts[repeats.document.numbers[cell]]]
    return (
        len(cells) > 2
        and len(filled) == 1
        and is_bold(filled[0])
        and filled[0].tag == "td"
        and element.find(".//a[@href]") is None
    )


def _is_full_row(repeats: Repeats, row: int, width: int) -> bool:
    """Tells whether a row has all the cells of its table, however many of them are empty."""
    element = repeats.document.elements[row]
    table = repeats.tables.get(element)
    cells = set(table.grid.rows[element].values()) if table else set()
    return len(cells) == width > 2 or bool(table and table.headers and len(cells) == width)


def _worth(record: dict[Slot, str], weights: dict[Slot, float], usual: float) -> float:
    """Returns a record's worth. One that lacks most of the usual values counts against its group."""
    values = sum(weights[slot] for slot in record)
    if values < 0.4 * usual:
        return -0.5 * float(min(usual, 8) ** 0.75)
    length = sum(
        len(text) for slot, text in record.items() if weights[slot] >= 0.5 and slot[-1] not in (LINK, IMAGE)
    )
    shape = max(min(values, 10) - 0.9, 0.1) ** 0.75
    return float(shape * min(max(length, 5), 80) ** 0.5 / 6)
