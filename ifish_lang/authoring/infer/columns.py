"""Turns the columns of a list or a record, however they were found, into a proposal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...content.scales import CURRENCY
from ...core.columns import distinct_names
from ...core.values import Json, as_text
from ...lang.templates.selectors import Match, value_of
from .names import field_name
from .proposal import Proposal
from .row_links import is_lasting
from .selector import Selector, shortest
from .texts import template_for

SAMPLE = 60  # This many rows are searched for fields.
_IDS = ("id", "uuid", "guid", "uid", "pk", "sku", "isbn", "doi", "ean", "gtin", "asin", "slug", "permalink")
_ANCHOR_MARKS = ("¶", "#", "§", "🔗")


@dataclass
class Column:
    name: str
    selector: Selector
    many: bool = False
    is_link: bool = False
    is_typed: bool = False  # Its source tells numbers from text, as JSON does.
    is_unsure: bool = False  # In a row that lacks a value, it may get its neighbour's.
    preferred: Column | None = None  # Where this has a value, that counts.

    def texts(self, rows: Sequence[Any]) -> list[str]:
        return [text for row in rows for text in self.selector.texts(row, self.many)]


@dataclass
class Listing:
    """Holds a list.

    `keys` select its records in a spec, and `rows` are their matches. The own link is the first one.
    """

    keys: dict[str, Json]
    rows: Sequence[Any]
    columns: list[Column]
    is_list: bool = True
    own_link: Column | None = None
    identifier: Column | None = None  # The source says that this identifies a row.
    language: str | None = None


def spread(items: Sequence[Any], count: int = SAMPLE) -> list[Any]:
    """Gives a sample from all over. It takes neighbours too, since rows often alternate."""
    if len(items) <= count:
        return list(items)
    pairs = count // 2
    starts = [number * (len(items) - 2) // (pairs - 1) for number in range(pairs)]
    return [items[place] for place in sorted({*starts, *(start + 1 for start in starts)})]


def _template(column: Column, listing: Listing) -> str | None:
    filters = column.selector.filters()
    texts = column.texts(spread(listing.rows))
    if column.is_link and not all(re.match(r"\w+:", text) for text in texts):
        filters.append("absolute(response.url)")
    plain = template_for(column.name, [], filters, None)
    if (
        column.is_link
        or column.is_typed
        or template_for(column.name, texts, filters, listing.language) == plain
    ):
        return plain
    texts = list(dict.fromkeys(column.texts(listing.rows)))
    if len({sign for text in texts for sign in re.findall(rf"[A-Z]{{0,2}}{CURRENCY}", text)[:1]}) > 1:
        return plain  # As numbers, sums in several currencies would look comparable.
    return template_for(column.name, texts, filters, listing.language)


def _without_anchor_mark(column: Column, rows: Sequence[Any]) -> Selector:
    """Leaves out the link to itself with which a manual ends each heading, and which shows only under the mouse."""
    selector = column.selector
    matches = (match for row in rows[:3] for match in selector.matches(row)[:1] if isinstance(match, Match))
    for match in () if selector.pattern else matches:
        mark = match.element.xpath("normalize-space((.//a[starts-with(@href, '#')])[last()])")
        if mark in _ANCHOR_MARKS and as_text(value_of(match)).endswith(mark):
            return replace(selector, pattern=f"^(.*?) ?{mark}?$")
    return selector


def _field(column: Column, listing: Listing) -> Json:
    if column.preferred:
        fields = {"sale": column.preferred, "usual": replace(column, preferred=None)}
        return {
            "fields": {name: _field(each, listing) for name, each in fields.items()},
            "then": "{{ item.usual if item.sale is none else item.sale }}",
        }
    keys = column.selector.keys()
    if template := _template(column, listing):
        keys["value"] = template
    if column.many:
        keys["all"] = True
    languages = [name for name in ("json", "css", "xpath") if name in listing.keys]
    return shortest(keys, languages[0] if languages else "json")


def key_of(listing: Listing, kind: str) -> str | None:
    """Gives the field that evidently identifies a row. One that merely happens to differ in all rows does not."""
    by_name = {field_name(column.name): column for column in reversed(listing.columns)}
    own = field_name(kind)
    names = [_IDS[0], f"{own}_id", f"{own}id", *_IDS[1:]]
    for column in (listing.identifier, *map(by_name.get, names), listing.own_link):
        if column is None or column.many:
            continue
        texts = column.texts(listing.rows)
        is_unique = len(set(texts)) == len(listing.rows)
        if is_unique and (not column.is_link or all(map(is_lasting, spread(texts)))):
            return column.name
    return None


def proposal_of(listing: Listing, kind: str) -> Proposal:
    names = distinct_names(column.name or "text" for column in listing.columns)
    for column, name in zip(listing.columns, names, strict=True):
        column.name = name
        column.selector = _without_anchor_mark(column, listing.rows)
    fields = {column.name: _field(column, listing) for column in listing.columns}
    links = [column for column in listing.columns if column.is_link and not column.many]
    links.sort(key=lambda column: column is not listing.own_link)
    return Proposal(
        {"type": kind, **listing.keys, "fields": fields},
        listing.is_list,
        key_of(listing, kind),
        [column.name for column in links],
        _doubts(listing.columns),
    )


def _doubts(columns: Sequence[Column]) -> list[str]:
    names = ", ".join(column.name for column in columns if column.is_unsure)
    note = f"Check the columns {names}: their values have no class or label, and some rows lack one of them."
    return [note] if names else []


def renamed(listing: Listing, selectors: dict[str, Selector], rows: Sequence[Any]) -> Listing:
    """Gives the listing with only these fields. One that has the values of a special column takes its role."""
    sample = spread(rows)
    columns = [Column(name, selector) for name, selector in selectors.items()]
    for column in columns:
        column.is_link = all(map(is_url, column.texts(sample) or [""]))

    def twin(special: Column | None) -> Column | None:
        texts = special.texts(sample) if special else None
        return next((column for column in columns if texts and column.texts(sample) == texts), None)

    return replace(
        listing,
        rows=rows,
        columns=columns,
        own_link=twin(listing.own_link),
        identifier=twin(listing.identifier),
    )


def is_url(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text))
