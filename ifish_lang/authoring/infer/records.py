"""Makes a proposal from replies, and perhaps from example values. Inference starts here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...core.errors import UsageError
from ...core.values import brief
from ...lang.templates.selectors import Reply
from ..diagnosis import is_mostly_script
from .choice import Outputs
from .columns import Listing, key_of, proposal_of, renamed
from .details import html_record
from .like_example import rows_like
from .main_list import json_record, main_listing
from .proposal import Proposal
from .search import Search
from .selector import Rows
from .xml_lists import xml_listing

DEFAULT_TYPE = "row"


def propose(
    pages: Sequence[Reply],
    kind: str | None = None,
    wanted: Mapping[str, Sequence[str]] | None = None,
    is_rendered: bool = False,
    search: Search | None = None,
) -> Proposal:
    """Proposes the main list of the first page, or else one record. Later pages of the list refine its fields.

    Example values without a `kind` are outputs of their own. Give the first page's `search` if you have it.
    Raises UsageError, which says what was seen and what to give.
    """
    search = search or Search(pages[0])
    if wanted:
        return _by_example(pages, kind, wanted, is_rendered, search)
    listing = main_listing(search, pages, is_asked_for=kind is not None)
    is_list = listing is not None and listing.is_list and bool(listing.columns)
    may_be_shell = not (is_list or is_rendered) and pages[0].format == "html"
    is_shell = may_be_shell and is_mostly_script(pages[0].response)
    if (
        listing is None
        or not listing.columns
        or (is_shell and not listing.is_list and _has_only_metas(listing))
    ):
        raise UsageError(_nothing_in(pages[0], is_shell))
    proposal = proposal_of(listing, kind or DEFAULT_TYPE)
    if not listing.is_list:
        proposal.notes.append(
            "It found no list, so the page gives one record. For a list, give --rows TYPE and a value of one row."
        )
    return proposal


def propose_record(pages: Sequence[Reply], kind: str) -> Proposal:
    """Proposes one record for each of these pages, with the fields that any of them has. Raises UsageError."""
    alike = [page for page in pages if page.format == pages[0].format]
    tree = pages[0].tree()
    if pages[0].structured:
        listing = json_record(alike)
    elif tree and not tree.is_html:
        listing = xml_listing(alike, tree.root, as_list=False)
    else:
        listing = html_record(alike)
    if not listing.columns:
        raise UsageError(_nothing_in(pages[0], False))
    return proposal_of(listing, kind)


def _has_only_metas(listing: Listing) -> bool:
    return all(column.selector.expression.startswith(("meta", "title")) for column in listing.columns)


def _nothing_in(page: Reply, is_shell: bool) -> str:
    response = page.response
    if is_shell:
        advice = "It is mostly scripts; if they add its content, try --render."
    elif page.format in ("html", "xml") or page.structured:
        advice = f'Give a value that you can see there, as in title="Kettle". It begins: {brief(response.text, 200)}'
    else:
        advice = f"It is {response.media_type or 'of no media type'}; teach reads HTML, JSON, XML and CSV."
    return f"found neither a list nor a record in {response.url}. {advice}"


def _by_example(
    pages: Sequence[Reply],
    kind: str | None,
    wanted: Mapping[str, Sequence[str]],
    is_rendered: bool,
    search: Search,
) -> Proposal:
    """Makes a proposal whose fields are those that the user named."""
    outputs = Outputs(search, pages[0], is_rendered, pages[1:])
    if kind is None:
        output = outputs.written(wanted, None)
        is_list = any(len(values) > 1 for values in wanted.values())
        return Proposal(output, is_list, notes=outputs.notes, selectors=outputs.chosen)
    listings: list[Listing] = []

    def inferred(record: Mapping[str, Sequence[str]]) -> Iterator[Rows]:
        for rows, listing in rows_like(search, pages[0], record):
            listings.append(listing)
            yield rows

    output = outputs.of_rows(kind, wanted, inferred)
    proposal = Proposal(output, True, notes=outputs.notes, selectors=outputs.chosen)
    selector = next(rows for rows, _, _ in outputs.chosen.values() if rows)
    rows = [row for page in pages for row in selector.matches(page)]
    fields = {name: field for name, (_, field, many) in outputs.chosen.items() if not many}
    listing = renamed(listings[-1] if listings else Listing({}, [], []), fields, rows)
    proposal.key = key_of(listing, kind)
    links = sorted(
        (column for column in listing.columns if column.is_link),
        key=lambda column: column is not listing.own_link,
    )
    proposal.links = [column.name for column in links]
    return proposal
