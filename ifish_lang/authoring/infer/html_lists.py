"""Finds the main list of a page, with its rows and a column for each value in them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...content.markup import Element, visible_text
from ...lang.templates.selectors import Match, Reply
from .columns import Column, Listing, spread
from .headings import heading_column
from .leaf_selectors import NAMED, cheap_steps
from .leaves import has_text, is_shortened
from .lineups import line_columns
from .names import field_name
from .repeats import MOST_PARTS, Group, Repeats
from .row_fields import FieldFinder, Found, Part, Record
from .row_ids import id_column
from .row_links import would_act
from .row_selectors import row_selector
from .sale_columns import with_current_price
from .script_links import script_link
from .selector import Selector
from .table_fields import table_fields
from .tables import is_header_of
from .worth import Candidate, weigh
from .xpaths import step_as_xpath, tag_test

_RARE_ROWS = 40  # This many rows of unusual shapes are added to the sample.
_OPENING = "preceding-sibling::node()[1]/self::text()[not(preceding-sibling::*[1][not(self::br)])]"


def candidates(repeats: Repeats, near: Sequence[int] = ()) -> list[Candidate]:
    """Gives the lists of a page, the best first."""
    found = (weigh(repeats, group) for group in repeats.groups(near))
    return sorted((each for each in found if each.worth > 0), key=lambda each: -each.worth)


def _sample(rows: Sequence[Match]) -> list[Match]:
    """Takes rows from all over, and one of each unusual shape, so that a rare field is seen."""
    shapes = {frozenset((each.tag, each.get("class")) for each in row.element.iter("*")): row for row in rows}
    chosen = {row.element for row in (*spread(rows, 40), *spread(list(shapes.values()), _RARE_ROWS))}
    return [row for row in rows if row.element in chosen]


def _start_test(repeats: Repeats, group: Group) -> str:
    """Gives the XPath test for a sibling that starts the next record."""
    elements = [repeats.document.elements[row] for row in group.rows]
    shared = [step for step, _ in cheap_steps(elements[0])[1:] if step[0] == "."]
    shared = [step for step in shared if all(step[1:] in each.get("class", "").split() for each in elements)]
    return (
        f"self::{step_as_xpath(elements[0].tag + shared[0]) if shared else tag_test(elements[0])}{group.test}"
    )


def _parts(row: Element, start: str) -> Iterator[Part]:
    """Yields the siblings that belong to a row. Each step stops at the next record, so a missing part is null."""
    scope = ""
    for sibling in islice(row.itersiblings("*"), MOST_PARTS):
        if sibling.xpath(start):
            return
        is_other_tag = sibling.tag != row.tag
        guard = tag_test(sibling) if is_other_tag else f"*[not({start})]"
        named = [step for step, cost in cheap_steps(sibling)[1:] if cost < NAMED - 1]
        if scope and named:
            own = f"following-sibling::*[{start} or self::{step_as_xpath(named[0])}][1]/self::*[not({start})]"
        elif named:
            own = f"following-sibling::*[1]/self::{step_as_xpath(named[0])}"
        else:
            own = f"{scope}following-sibling::*[1]/self::{guard}"
        scope += f"following-sibling::*[1]/self::{guard}/"
        if (
            has_text(sibling)
            or (sibling.tail or "").strip()
            or sibling.xpath("descendant-or-self::*[self::a or self::img]")
        ):
            yield Part(sibling, own)


def _openings(records: Sequence[Record]) -> list[Column]:
    """Gives the column of the bare text with which a row's line starts, such as a date before a link."""
    column = Column("text", Selector("xpath", _OPENING, 0))
    texts = column.texts([record.row for record in records if len(record.parts) == 1])
    return [column] if len(set(texts)) > 1 and 2 * len(texts) > len(records) else []


def _tails(records: Sequence[Record]) -> list[Column]:
    """Gives columns for the bare texts between rows and their parts, as in a list of links and line breaks."""
    parts = (part for record in records for part in record.parts)
    counts = Counter(part.scope for part in parts if re.search(r"\w", part.root.tail or ""))
    paths = (f"{scope}/".lstrip("/") for scope, count in counts.items() if 2 * count >= len(records))
    return [
        Column("text", Selector("xpath", f"{path}following-sibling::node()[1]/self::text()", 0))
        for path in paths
    ]


def _lines(fields: Sequence[Found], rows: Sequence[Match]) -> list[Column]:
    """Gives columns for the lines of the fields that have breaks, unless labels have parted them already."""
    labelled = {field.leaf.element for field in fields if field.leaf.label}
    columns = []
    for field in fields:
        element = field.leaf.element
        selector = field.column.selector
        if element.find("br") is not None and element not in labelled and not field.leaf.attribute:
            is_step = re.fullmatch(r"[.\w-]+", selector.expression)
            if selector.language == "xpath":
                columns += line_columns(selector.expression, rows)
            elif is_step:
                columns += line_columns(f".//{step_as_xpath(selector.expression)}", rows)
    return columns


def _name_by_header(fields: Sequence[Found], rows: Sequence[Match]) -> None:
    """Names the fields of a grid that is no table by the header above their cells."""
    elements = [row.element for row in rows]
    before = elements[0].xpath(
        "(preceding-sibling::*[1] | ../preceding-sibling::*[1])/descendant-or-self::*[*[2]]"
    )
    header = next((each for each in before[:5] if is_header_of(each, elements[:8])), None)
    if header is None:
        return
    names = [field_name(visible_text(cell, True)) for cell in header.iterchildren("*")]
    cells = {cell: name for row in elements for cell, name in zip(row.iterchildren("*"), names, strict=False)}
    for field in fields:
        around = (field.leaf.element, *field.leaf.element.iterancestors())
        name = next((cells[each] for each in around if each in cells), "")
        if name and not (field.leaf.attribute or field.leaf.label or field.is_named):
            field.column.name = name


def _own_link(fields: Sequence[Found], rows: Sequence[Match]) -> Column | None:
    """Returns the row's own link, which differs from row to row. It is the one in its heading, or else the first."""

    def rank(field: Found) -> tuple[float, bool, bool]:
        texts = [text for text in field.column.texts(rows) if text.startswith("http")]
        is_heading = field.leaf.element.xpath("ancestor::*[position() < 3] | *")
        is_title = "title" in field.column.name or any(re.fullmatch(r"h\d", each.tag) for each in is_heading)
        return round(len(set(texts)) / len(rows) * 3), is_title, has_text(field.leaf.element)

    links = [field for field in fields if field.column.is_link and not field.column.many]
    best = max((link for link in links if not would_act(link.column.texts(rows))), key=rank, default=None)
    return best.column if best and rank(best)[0] >= 1 else None


def _repeats(mine: list[str], theirs: list[str]) -> bool:
    return mine in ([], theirs) or (len(mine) == len(theirs) == 1 and is_shortened(mine[0], theirs[0]))


def _without_twins(
    fields: Sequence[Found | Column], own: Column | None, rows: Sequence[Match]
) -> list[Column]:
    """Leaves out a field that only repeats another, as the link of a picture repeats that of the title."""
    columns = [field.column if isinstance(field, Found) else field for field in fields]
    values = {id(column): [column.selector.texts(row, column.many) for row in rows] for column in columns}
    optional = [field.column for field in fields if isinstance(field, Found) and not field.leaf.label]
    optional.reverse()  # Of two equal ones, the first stays.
    for column in sorted(optional, key=lambda column: sum(map(bool, values[id(column)]))):
        mine = values.pop(id(column))
        is_twin = any(all(map(_repeats, mine, other)) for other in values.values())
        if column is own or not is_twin or (len(rows) < 4 and not column.is_link):
            values[id(column)] = mine
    return [column for column in columns if id(column) in values]


def html_listing(repeats: Repeats, candidate: Candidate, pages: Sequence[Reply]) -> Listing:
    group = candidate.group
    elements = [repeats.document.elements[row] for row in group.rows]
    if (
        candidate.has_parts
        and not group.test
        and all(each.tag == "tr" and len(each.findall("td")) > 1 for each in elements)
    ):
        group = replace(group, test="[td[2]]")  # A row of one cell goes with the row above it.
    selector = row_selector(repeats, group, candidate.has_parts)
    rows = [row for page in pages for row in selector.matches(page) if has_text(row.element)]
    sample = _sample(rows)
    table = repeats.tables.get(elements[0])
    start = _start_test(repeats, group) if candidate.has_parts else None
    beside = [list(_parts(row.element, start)) if start else [] for row in sample]
    fields: list[Found | Column] = []
    if table and table.width > 1 and (table.headers or not start):
        fields += table_fields(table, sample)
        records = [Record(row, parts) for row, parts in zip(sample, beside, strict=True)]
    else:
        records = [
            Record(row, [Part(row.element), *parts]) for row, parts in zip(sample, beside, strict=True)
        ]
    found = FieldFinder(records).fields()
    _name_by_header(found, sample)
    fields += found
    own = _own_link([field for field in fields if isinstance(field, Found)], sample)
    columns = (
        _openings(records) + _without_twins(fields, own, sample) + _tails(records) + _lines(found, sample)
    )
    if own is None and (own := script_link(sample)):
        columns.append(own)
    columns = columns if table else with_current_price(columns, sample)
    columns += heading_column(rows, candidate.has_parts) + id_column(sample, columns, own)
    if own and not any(column.name == "link" and not column.is_link for column in columns):
        for column in columns:
            column.name = "other_link" if column.name == "link" else column.name
        own.name = "link"
    language = repeats.document.tree.root.get("lang")
    return Listing(selector.keys(), rows, columns, own_link=own, language=language)
