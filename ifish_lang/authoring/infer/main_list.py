"""Decides what a reply holds: which of its lists is the main one, or that it is one record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...content.markup import Element
from ...core.values import Json
from ...lang.templates.selectors import Reply
from . import details, json_lists
from .columns import Listing
from .html_lists import candidates, html_listing
from .json_lists import JsonList
from .paging_links import goes_on
from .repeats import Repeats
from .search import Search
from .selector import Selector
from .subjects import belongs_to_a_subject, says_it_is_one_thing, shows_one_thing, states_the_count
from .worth import Candidate
from .xml_lists import xml_listing

_WIDE = 4  # A table with so many values in a row is no mere detail of something else.
_CONTENT = 0.1  # A list of less prominence is a menu, a footer or a sidebar.
_RICH = 1.9  # A record with this many values is more than a link or a line of text.
# Sites also mark their lists as one of these.
_ALSO_ON_LISTS = re.compile(r"\w*Article|BlogPosting")


def json_record(pages: Sequence[Reply]) -> Listing:
    records = [page.data() for page in pages]
    path = ""
    while all(isinstance(record, list) and len(record) == 1 for record in records):
        records = [record[0] for record in records]
        path += "[0]"
    return Listing({"json": path or "@"}, records, json_lists.columns_of(records), is_list=False)


def _rows(found: JsonList, selector: Selector, pages: Sequence[Reply]) -> list[Json]:
    rows = [row for page in pages for row in selector.matches(page)]
    if found.is_keyed:
        return [list(pair) for row in rows if isinstance(row, dict) for pair in row.items()]
    return [row for row in rows if isinstance(row, list) == isinstance(found.rows[0], list)]


def _in_json(pages: Sequence[Reply]) -> Listing:
    found = max(json_lists.lists_in(pages[0].data()), key=lambda each: each.worth, default=None)
    if found is None:
        return json_record(pages)
    listing = json_lists.listing_of(found, _rows(found, Selector("json", found.path, 0), pages))
    for column in listing.columns:
        column.is_typed = pages[0].format != "csv"
    return listing


def _embedded(search: Search, pages: Sequence[Reply], least: float) -> Listing | None:
    """Gives the list in a page's scripts, if it is worth more than `least`."""
    lists = [
        (found, data.holder)
        for data in search.data
        for value in data.values
        if not (isinstance(value, dict) and "Breadcrumb" in str(value.get("@type")))
        for found in json_lists.lists_in(value)
        if data.holder and len(found.rows) > 2 and found.worth > max(least, len(found.rows))
    ]
    if not lists:
        return None
    found, holder = max(lists, key=lambda each: each[0].worth)
    selector = replace(holder, json=found.path)
    listing = json_lists.listing_of(found, _rows(found, selector, pages))
    listing.keys = selector.keys() | listing.keys
    return listing


def _lengths(repeats: Repeats, elements: Sequence[Element]) -> tuple[int, int]:
    """Gives the length of the list's text, and that of the rest of the content."""
    document = repeats.document
    numbers = [document.numbers[each] for each in elements]
    inside = {inner for number in numbers for inner in range(number, document.last[number] + 1)}
    content = (piece for piece in document.pieces if repeats.prominence[piece.element] > 0.45)
    return sum(map(document.length, numbers)), sum(
        len(piece.key) for piece in content if piece.element not in inside
    )


def _is_main(repeats: Repeats, candidate: Candidate, page: Reply) -> bool:
    """Tells a page's main list from one on a page about a single thing, such as its reviews or its features."""
    count = len(candidate.group.rows)
    elements = candidate.elements(repeats)
    subject = details.subject_of(page)
    is_table = elements[0].tag == "tr" and count >= 10
    own_text, other_text = _lengths(repeats, elements)
    share = own_text / max(own_text + other_text, 1)
    if not (is_table and share > 0.6) and belongs_to_a_subject(repeats, elements, other_text):
        return False
    if (subject or share < 0.85) and any(map(details.is_comments, elements[0].iterancestors())):
        return False
    if (subject and not _ALSO_ON_LISTS.fullmatch(subject)) or shows_one_thing(repeats):
        return is_table and share > 0.6
    if not subject and states_the_count(repeats, count):
        return True
    # Counting labels is slow, and they decide nothing where the list is most of the page.
    is_described = bool(subject) or (share <= 0.6 and details.labelled_count(page, elements) > 1)
    is_minor = elements[0].tag in ("p", "h1") or (share < 0.5 and elements[0].tag != "tr")
    if is_minor and says_it_is_one_thing(repeats.document.tree.root) and not goes_on(page):
        return False
    if candidate.values < _RICH:
        return count > 2 and candidate.has_links_or_items and share > (0.6 if is_described else 0.25)
    if not subject and _is_index(candidate, elements) and (share > 0.3 or goes_on(page)):
        return True
    if count >= 10:
        return share > (0.05 if is_table else 0.3 if is_described else 0.15)
    return share > (0.55 if is_described else 0.15)


def _is_index(candidate: Candidate, elements: Sequence[Element]) -> bool:
    """Tells whether it is a wide table in which each row leads to a page of its own."""
    if elements[0].tag != "tr" or candidate.values < _WIDE:
        return False
    links = {row.xpath("string(.//a/@href)").partition("#")[0] for row in elements}
    return len(links - {""}) == len(elements) > 1


def _best(found: Sequence[Candidate], is_asked_for: bool) -> Candidate | None:
    """Labels with their values are one record, unless the user asks for rows and the page has no better ones."""
    content = [each for each in found if each.prominence > _CONTENT]
    best = next((each for each in content if not each.is_labelled), None)
    if (
        is_asked_for
        and content
        and (best is None or (best.values < _RICH and len(content[0].group.rows) > 12))
    ):
        return content[0] if content[0].has_parts or len(content[0].group.rows) > 12 else best
    return best


def _in_html(search: Search, repeats: Repeats, pages: Sequence[Reply], is_asked_for: bool) -> Listing:
    best = _best(candidates(repeats), is_asked_for)
    is_evident = best and is_asked_for and best.values >= _RICH
    if best and (is_evident or _is_main(repeats, best, pages[0])):
        in_scripts = _embedded(search, pages, 5 * best.worth) if best.values < _RICH else None
        return in_scripts or html_listing(repeats, best, pages)
    is_about_one = details.subject_of(pages[0]) or details.labelled_count(pages[0]) > 1
    if not is_about_one and (in_scripts := _embedded(search, pages, 0)):
        return in_scripts
    if best and is_asked_for and (not is_about_one or len(best.group.rows) >= 10):
        return html_listing(repeats, best, pages)
    return details.html_record(pages)


def main_listing(search: Search, pages: Sequence[Reply], is_asked_for: bool) -> Listing | None:
    """Returns the main list, or None for a format without records. `is_asked_for` says that the user expects rows."""
    document = search.document
    if document is None:
        return _in_json(pages) if search.data else None
    if not document.tree.is_html:
        return xml_listing(pages, document.tree.root)
    return _in_html(search, Repeats(document), pages, is_asked_for)
