"""Tries the guesses at a list's paging on its server, and says so if there is more that none of them reaches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from ...content.response import Response
from ...core.values import Json, brief, canonical, leaves
from ...lang.compile.next_pages import is_record, next_page
from ...lang.compile.totals import stated_total
from ...lang.templates.selectors import Reply
from ..infer import paging
from ..infer.paging_buttons import obstacle
from ..infer.paging_links import AUTO, holds_on
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher
from ..trial import Outcome

MOST_GUESSES = 7
_BY_HAND = "write its `paginate` by hand, as the manual's Paging shows"


@dataclass
class Paging:
    """Holds the paging that was found. `replies` lead to the first page, and to the second if `paginate` is set."""

    paginate: Json
    replies: list[Response]
    notes: list[str] = field(default_factory=list)
    rows: str | None = (
        None  # If set, the rows need this CSS selector, as later pages are only a part of a page.
    )

    def fitted(self, output: Json) -> Json:
        """Returns the output with a selector that finds the rows of later pages too."""
        return output | {"css": self.rows} if self.rows and "css" in output else output


def find_paging(
    draft: ServiceDraft,
    fetcher: Fetcher,
    output: Json,
    guesses: int = MOST_GUESSES,
    pointed: list[paging.Guess] | None = None,
) -> Paging:
    """Returns the first paging by which this output finds more. A guess costs twice the first page's requests.

    The ways to a page that the user has `pointed` at are tried first.
    """
    reply = Reply(draft.replies[-1])
    unpaged = draft.with_keys({"paginate": "none", "output": output})
    first = _values(fetcher.attempt(unpaged, draft.replies, 0))
    fixed = draft.input if isinstance(draft.input, str) else None
    groups = paging.grouped_guesses(reply, fixed, draft.keys.get("request"), len(first))
    failure = None
    for ways in islice(chain(filter(None, [pointed]), ([guess] for guess in draft.paging), groups), guesses):
        paged = unpaged.with_keys({"paginate": ways[0]})
        outcome = fetcher.attempt(paged, None, 2 * len(draft.replies))
        replies = [response for _, response in outcome.exchanges]
        if _finds_more(outcome, first):
            return Paging(_lasting(ways, reply, replies), replies)
        for rows in _looser_rows(output) if len(replies) > len(draft.replies) else ():
            looser = {"output": output | {"css": rows}}
            is_same = _values(fetcher.attempt(unpaged.with_keys(looser), draft.replies, 0)) == first
            if is_same and _finds_more(fetcher.attempt(paged.with_keys(looser), replies, 0), first):
                return Paging(_lasting(ways, reply, replies), replies, rows=rows)
        if ways[0]["by"] in ("next", "form", "link-header", "auto") and not _leads_to_a_row(outcome):
            failure = failure or _why_not(outcome, len(draft.replies))
    cause = failure or obstacle(reply, "render" in draft.keys) or _unreached(reply, len(first))
    notes = [f"This reads only the first page, but there is more: {cause}."] if cause else []
    return Paging(None, draft.replies, notes)


def _values(outcome: Outcome) -> set[tuple[str, str]]:
    return {(kind, canonical(value)) for kind, values in outcome.found.items() for value in values}


def _finds_more(outcome: Outcome, first: set[tuple[str, str]]) -> bool:
    """Tells whether paging finds more. A count that starts at the wrong number loses the rows of the first page."""
    found = _values(outcome)
    paginate = outcome.definition.node["paginate"]
    is_counted = paginate["by"].value in ("page", "offset")
    keeps_first = not is_counted or 2 * len(found & first) >= len(first)
    return not outcome.error and len(found) > len(first) and keeps_first


def _leads_to_a_row(outcome: Outcome) -> bool:
    """Tells whether the next page is a row's own, as that after a manual's table of contents is."""
    return len(outcome.exchanges) > 1 and outcome.exchanges[-1][1].url in leaves(outcome.found)


def _lasting(ways: list[paging.Guess], first: Reply, replies: list[Response]) -> Json:
    """Chooses among the ways to the second page the first that leads on from there too."""
    second = Reply(replies[-1])
    holding = (way for way in ways if len(ways) > 1 and holds_on(way, second, first.response.url))
    way = next(holding, ways[0])
    return "auto" if way == AUTO else way


def _looser_rows(output: Json) -> Iterator[str]:
    """Yields the rows' selector without its outer steps, which the reply to a "load more" does not have."""
    steps = output.get("css", "").split() if isinstance(output, dict) else []
    for start in range(1, len(steps)):
        rest = " ".join(steps[start:])
        if rest[0] not in ">+~" and not any(rest.count(quote) % 2 for quote in "'\""):
            yield rest


def _why_not(outcome: Outcome, requests_before: int) -> str:
    if len(outcome.exchanges) <= requests_before:
        return f"its next page could not be asked for ({outcome.error or 'no answer'}); try again later"
    second = outcome.exchanges[-1][1]
    if outcome.error or second.status >= 300:
        return f"its next page failed ({second.summary()}); try again later, or {_BY_HAND}"
    return f"its next page, {brief(second.url, 200)}, gave no new rows of this shape; try --render, or {_BY_HAND}"


def _unreached(reply: Reply, rows: int) -> str | None:
    total = None if is_record(reply) or rows < 2 else stated_total(reply)
    if total is not None and total > rows:
        return f"it has {rows:,} of {total:,} rows, and no usual parameter gave the others; {_BY_HAND}"
    if reply.format == "json" and next_page(reply, 1, rows) is not None:
        return f"it names a next page, which no usual parameter gave; {_BY_HAND}"
    return None
