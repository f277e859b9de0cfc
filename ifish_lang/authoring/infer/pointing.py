"""Infers from what the user has pointed at in a page: another list, one more column, or the next link."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...content import urls
from ...content.markup import Element
from ...core.errors import UsageError
from ...core.values import Json, brief
from ...lang.compile.link_signs import TEXT, Sign
from ...lang.compile.next_links import Link, Target
from ...lang.templates.selectors import Match, Reply
from .choice import Outputs, Record, Selectors
from .columns import proposal_of, spread
from .like_example import listings_with
from .names import markup_name
from .paging_links import targets_of, ways_to
from .proposal import Proposal
from .records import DEFAULT_TYPE, propose
from .search import Search
from .selector import Rows, Selector
from .texts import key

_LANGUAGES = ("css", "xpath", "json")
_ROWS_TRIED = 3


def selector_in(keys: Json, inherited: str = "json") -> Selector | None:
    """Returns the selector of an output or a field as a spec has it, or None if it has only a template."""
    if isinstance(keys, str):
        return None if "{{" in keys else Selector(inherited, keys, 0)
    language = next((name for name in _LANGUAGES if name in keys), None)
    if language is None:
        return None
    inner = None if language == "json" else keys.get("json")
    return Selector(language, keys[language], 0, json=inner)


def selectors_of(output: Json) -> dict[str, Selectors]:
    """Returns the selectors of each field of an output."""
    rows = selector_in(output)
    inherited = "json" if rows is None or rows.json else rows.language
    return {
        name: (rows, selector, isinstance(field, dict) and "all" in field)
        for name, field in output["fields"].items()
        if (selector := selector_in(field, inherited))
    }


def list_with(search: Search, pages: Sequence[Reply], value: str) -> Proposal:
    """Proposes the list that has this value, with all its columns. Raises UsageError."""
    wanted = search.find(value)
    listings = listings_with(search, pages[0], {"": [wanted]}) if wanted and search.document else ()
    listing = next((each for each in listings if each.is_list and each.columns), None)
    rows = listing and selector_in(listing.keys)
    if not (listing and rows):
        return propose(pages, DEFAULT_TYPE, {name_for(search, value): [value]}, search=search)
    # A later page may show that a column is no number after all.
    return proposal_of(
        replace(listing, rows=[row for page in pages for row in rows.matches(page)]), DEFAULT_TYPE
    )


def name_for(search: Search, value: str) -> str:
    """Returns what the markup calls this value, or else a plain word."""
    if urls.is_web(value):
        return "link"
    document = search.document
    spots = search.spots(key(value)) if document else []
    names = (markup_name(document.elements[spot.element]) for spot in spots[:3] if document)
    return next(filter(None, names), "column")


def field_for(search: Search, pages: Sequence[Reply], proposal: Proposal, name: str, value: str) -> Json:
    """Returns the field that gives this value in its row, and its like in the others. Raises UsageError."""
    outputs = Outputs(search, pages[0], False, pages[1:])
    rows = selector_in(proposal.output)
    if not (proposal.is_list and rows):
        return {
            part: text
            for part, text in outputs.of_values(name, [value]).items()
            if part not in ("type", "first")
        }
    matches = rows.matches(pages[0])

    def within_rows(record: Record) -> Iterator[Rows]:
        for row in _holding(search, matches, record[name][0])[:_ROWS_TRIED]:
            yield Rows(rows, {name: search.fields_like(row, spread(matches, 40), record[name])}, 0)

    outside = UsageError(
        f"'{brief(value, 80)}' is in no row of this table; choose the list that has it instead"
    )
    try:
        written = outputs.of_rows(DEFAULT_TYPE, {name: [value]}, within_rows)
    except UsageError:
        if search.find(value) is None:
            raise
        raise outside from None
    if outputs.chosen[name][0] != rows:
        raise outside
    return written["fields"][name]


def _holding(search: Search, rows: Sequence[object], wanted: str) -> list[Match]:
    """Returns the rows of markup that begin last before the places of a value."""
    document = search.document
    elements = [row for row in rows if isinstance(row, Match)]
    if document is None or not elements:
        return []
    starts = [document.numbers[row.element] for row in elements]
    places = dict.fromkeys(bisect_right(starts, spot.element) - 1 for spot in search.spots(wanted))
    return [elements[place] for place in places if place >= 0]


def ways_to_link(search: Search, reply: Reply, url: str) -> list[dict[str, Json]]:
    """Returns each `paginate` that leads to this link of the first page, the likeliest to last first."""
    tree = reply.tree() if reply.format == "html" else None
    if tree is None:
        return [{"by": "next", **selector.keys()} for selector in search.selectors([key(url)], False)[:1]]
    base = tree.base or reply.response.url
    wanted = urls.resolve_link(url, base)
    anchors = [
        each for each in tree.root.iter("a") if urls.resolve_link(each.get("href", ""), base) == wanted
    ]
    known = [target for target in targets_of(reply, 1) if target.url == wanted]
    pointed = Target(wanted or url, [Link(anchor, "href", _signs(anchor)) for anchor in anchors])
    return [way for target in (*known, pointed) for way in ways_to(target, reply)]


def _signs(anchor: Element) -> list[Sign]:
    """Returns all that may mark a link as the next one, although none of its words is known."""
    holders = [each for each in (anchor, anchor.getparent()) if each is not None]
    return [
        Sign(3, TEXT, "", anchor),
        *(
            Sign(3, name, anchor.get(name, ""), anchor)
            for name in ("id", "aria-label", "title")
            if anchor.get(name)
        ),
        *(Sign(2.5, "class", name, each) for each in holders for name in each.get("class", "").split()),
    ]
