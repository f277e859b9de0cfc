"""Renders a page that scripts build. It gives the API that they ask if that will do, or else the rendered page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...content.html import visible_text
from ...content.response import Response, ScriptRequest
from ...core.errors import Failure, UsageError
from ...core.values import Json
from ...lang.templates.selectors import Reply
from ..infer import paging
from ..infer.paging_buttons import more_button
from ..infer.records import propose
from .captured import Captured
from .captured_draft import draft_of
from .captured_paging import first_of, from_first_page
from .draft import ServiceDraft
from .exchanges import Exchange, Row, data_in, rows_in, texts_in
from .fetcher import Fetcher
from .options import TeachOptions
from .page import from_page

_OF_THE_BROWSER = ("user-agent", "cookie", "accept-language")
_MOST_GUESSES = 4
_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d]")


def from_rendered_page(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft | None:
    """Returns a draft for the URL, if it is to be rendered."""
    page = from_page(options, fetcher) if options.render else None
    return page and from_scripts(page, options, fetcher)


def from_scripts(page: ServiceDraft, options: TeachOptions, fetcher: Fetcher) -> ServiceDraft:
    """Renders the page as it opens, and again with one step towards more rows, to see what its scripts ask."""
    page.replies = fetcher.fetch(page)
    opened = page.replies[-1]
    if opened.format != "html":
        return replace(page, keys={name: value for name, value in page.keys.items() if name != "render"})
    button = more_button(Reply(opened))
    step: dict[str, Json] = {"click": button, "max-clicks": 1} if button else {"scroll": 1}
    further = fetcher.fetch(page.with_keys({"render": step}))[-1]
    rows = rows_in(opened, options)
    later_rows = rows_in(further, options)
    has_more = bool(rows) and _count_shown(later_rows, rows) < _count_shown(later_rows, later_rows)
    keeps_rows = 2 * _count_shown(rows, later_rows) >= _count_shown(rows, rows)
    try:
        return _api(further, rows, later_rows if has_more else [], options, fetcher)
    except _Unfit as reason:
        page.notes.append(f"This needs a browser, since {reason}.")
    if keeps_rows and (has_more or len(later_rows) > len(rows)):
        page.keys["render"] = {"click": button} if button else {"scroll": True}
        page.replies = fetcher.fetch(page)
        page.notes.append(f"It {'clicks' if button else 'scrolls'} until all rows are there.")
    elif has_more:
        page.notes.append(
            "This reads only the first rows, but there is more: later rows take their place in the page."
        )
    return page


class _Unfit(Exception):
    """Says why no request of the scripts can stand in for the page."""


def _api(
    page: Response, rows: list[Row], later_rows: list[Row], options: TeachOptions, fetcher: Fetcher
) -> ServiceDraft:
    exchanges = [Exchange(_captured(request), reply) for request, reply in page.fetched_by_scripts]
    exchanges = [each for each in exchanges if each.only_reads]
    first, guesses = first_of(_behind(page, rows + later_rows, exchanges, options), exchanges)
    try:
        request = _without_credentials(first.request, options)
        draft = from_first_page(request, options, fetcher)
    except UsageError:
        raise _Unfit("the request of its scripts does not have the input's value") from None
    except Failure:
        raise _Unfit(
            "the request of its scripts fails outside the page. If it wants a token, give that request to --curl"
        ) from None
    live = Exchange(request, draft.replies[-1])
    if not (_gives(live, rows, page) if rows or not options.values else live.holds(options)):
        raise _Unfit("the request of its scripts does not give its first rows")
    draft.paging = draft.paging or guesses
    has_later_rows = _count_shown(live.rows, later_rows) >= _count_shown(later_rows, later_rows)
    if not (has_later_rows or _can_be_paged(draft, options, fetcher)):
        raise _Unfit("its scripts ask for more rows in a way that a spec cannot")
    draft.notes = ["The page's scripts fetch its data, so the spec asks for that and needs no browser."]
    return draft


def _can_be_paged(draft: ServiceDraft, options: TeachOptions, fetcher: Fetcher) -> bool:
    """Tells whether one of the likeliest guesses gives a second page."""
    reply = Reply(draft.replies[-1])
    try:
        listing = draft.with_keys({"output": propose([reply], options.rows, options.values).output})
    except UsageError:
        return False

    def count(paginate: Json, replies: list[Response] | None) -> int:
        outcome = fetcher.attempt(listing.with_keys({"paginate": paginate}), replies, 2 * len(draft.replies))
        return sum(map(len, outcome.found.values()))

    first = count("none", draft.replies)
    return any(
        count(guess, None) > first for guess in [*draft.paging, *paging.guesses(reply)][:_MOST_GUESSES]
    )


def _captured(request: ScriptRequest) -> Captured:
    method, url, headers, body = request
    kept = [(name, value) for name, value in headers.items() if name not in _OF_THE_BROWSER]
    return Captured(method, url, kept, None if body is None else body.decode(errors="replace"))


def _without_credentials(request: Captured, options: TeachOptions) -> Captured:
    """Returns the request without the page's tokens, which the user lacks, or raises Failure if they are needed."""
    secrets = draft_of(request, options).secrets.values()
    headers = [
        (name, value)
        for name, value in request.headers
        if "__secret_" not in value and not any(secret in value for secret in secrets)
    ]
    bare = replace(request, headers=headers)
    if draft_of(bare, options).secrets or "__secret_" in f"{bare.url}{bare.body}":
        raise Failure("it has a token")
    return bare


def _behind(page: Response, rows: list[Row], exchanges: list[Exchange], options: TeachOptions) -> Exchange:
    """Returns the exchange from which the page has most of its rows, or else its text."""
    fitting = [each for each in exchanges if each.holds(options)] if options.values else exchanges
    if not fitting:
        raise _Unfit(
            "its scripts fetch no reply " + ("with these values" if options.values else "with its data")
        )
    shown = rows or [(visible_text(page.html),)]
    best = max(
        fitting,
        key=lambda each: (_count_shown(_rows_or_values(each, rows), shown), len(each.response.content)),
    )
    if not _count_shown(_rows_or_values(best, rows), shown):
        raise _Unfit("its scripts fetch no reply with its data")
    return best


def _rows_or_values(exchange: Exchange, rows: Sequence[Row]) -> list[Row]:
    return exchange.rows if rows else [(text,) for text in texts_in(data_in(exchange.response))]


def _gives(exchange: Exchange, rows: list[Row], page: Response) -> bool:
    """Tells whether the reply has the rows with which the page opens, or a good part of a page without rows."""
    if rows:
        # The page may have asked for several pages at once.
        return 2 * _count_shown(exchange.rows, rows) >= max(min(len(rows), len(exchange.rows)), len(rows) / 4)
    text = _plain(visible_text(page.html))
    shown = {value for value in map(_plain, texts_in(data_in(exchange.response))) if value in text}
    return 5 * sum(map(len, shown)) >= len(text)


def _count_shown(rows: Sequence[Row], shown: Sequence[Row]) -> int:
    """Counts the rows that have a text of their own which the shown rows have too."""
    text = _plain(" ".join(value for row in shown for value in row))
    words = set(_WORD.findall(text))
    own = [{_plain(value) for value in row if _LETTERS.search(value)} for row in rows]
    counts = Counter(value for row in own for value in row)

    def is_shown(value: str) -> bool:
        return counts[value] == 1 and words.issuperset(_WORD.findall(value)) and value in text

    return sum(any(map(is_shown, row)) for row in own)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
