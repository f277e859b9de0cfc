"""Reports what a service in code has read, and finds the signs of a broken source in its replies.

Code cannot be run on the old reply, so its findings are held against those that it had.
"""

from __future__ import annotations

import contextlib
import inspect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from ...content import media
from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Skip
from ...core.infochunk import Infochunk
from ...core.listing import MANY, ListRead
from ...core.values import Json
from ..api.rules import environment
from ..api.sdks import surfacing
from ..templates.selectors import Reply
from .empty_pages import has_end, oddity
from .next_pages import next_page
from .stand_ins import disarm
from .suspects import check_count, null_field, require_field, suspect
from .totals import stated_total

_MOST_LINKS_OF_NOTICE = 10
_TEMPORARY = (302, 303, 307)
NOT_FOUND = (404, 410)


def checked(
    function: Callable[[Infochunk], Any], least: int | None, gives_pages: bool
) -> Callable[[Infochunk], Any]:
    def transducer(chunk: Infochunk) -> None:
        with _checking(chunk, least, gives_pages):
            function(chunk)

    async def asynchronous(chunk: Infochunk) -> None:
        with _checking(chunk, least, gives_pages):
            await function(chunk)

    return asynchronous if inspect.iscoroutinefunction(function) else transducer


@contextlib.contextmanager
def _checking(chunk: Infochunk, least: int | None, gives_pages: bool) -> Iterator[None]:
    context = current()
    disarm(chunk, context.rule.origins)
    try:
        with surfacing(context):
            yield
    except Skip as skip:
        read = _read_so_far(context, least)
        read.is_missing = skip.status in NOT_FOUND and not read.rows
        if skip.status in NOT_FOUND and read.rows and _is_news(context, least) and _has_lost_pages(context):
            raise suspect(f"{skip.cause}, after other pages of the list") from None
        context.report(read)
        raise
    if context.result.unchanged:
        return
    check_count(sum(map(len, context.result.emissions.values())), least)
    read = _read_so_far(context, least)
    if _is_news(context, least):
        _check_reply(chunk, context, read, gives_pages)
        if read.rows and not gives_pages:
            _check_early_end(context, read)
        _check_fields(chunk, context)
    context.report(read)


def _read_so_far(context: RuleContext, least: int | None) -> ListRead:
    rows = Counter(emission[0] for emission in context.result.emissions.get(context.fact.id, ()))
    read = ListRead(dict(rows), matches=list(rows.values()), believes_all=least == 0)
    is_list = rows.total() >= MANY or (context.listing and context.listing.total_is_exact)
    if is_list and context.responses and isinstance(context.job.response, Response):
        read.total = stated_total(Reply(context.job.response))
    return read


def _is_news(context: RuleContext, least: int | None) -> bool:
    if not (context.baseline and context.responses) or least == 0 or context.is_accepted:
        return False
    return context.is_refresh and not {*context.responses} <= {*context.baseline}


def _has_lost_pages(context: RuleContext) -> bool:
    """Tells whether a 404 means lost pages.

    Code may page until it gets one, which ends the list if it did so before.
    """
    return environment().stored_response(context.baseline[-1]).status not in NOT_FOUND


def _check_reply(chunk: Infochunk, context: RuleContext, read: ListRead, gives_pages: bool) -> None:
    old = environment().stored_response(context.baseline[-1])
    new = environment().stored_response(context.responses[-1])
    if old.status >= 300 or new.id in context.baseline or (read.rows and not gives_pages):
        return
    if new.status in NOT_FOUND:
        read.is_missing = not read.rows
        return
    cause = _page_oddity(old, new) if gives_pages else None
    if not (gives_pages or cause):
        first = environment().stored_response(context.baseline[0])
        cause = oddity(first, new, context.asked_url) or _lost_key(first, new)
    had = sum(link.rule == context.rule.name for link in chunk.links_out) if cause or not read.rows else 0
    if had and cause:
        raise suspect(cause)
    if had >= MANY and new.format == "html" and not context.keeps:
        raise suspect(f"it found {had:,} things at {new.url}, and now finds none")


def _check_early_end(context: RuleContext, read: ListRead) -> None:
    """Checks the last reply of code that has made fewer requests than before, as when its paging stops early."""
    page = len(context.responses)
    if page >= len(context.baseline) or context.keeps:
        return
    stored = environment().stored_response
    old = stored(context.baseline[page - 1])
    old_end = stored(context.baseline[-1])
    new = stored(context.responses[-1])
    if old.url != context.asked_url or new.url == old_end.url or max(old.status, new.status) >= 300:
        return
    # A sign counts only if the end of the list did not show it before.
    cause = oddity(old, new, context.asked_url) or _lost_key(old, new)
    if cause and not (oddity(old, old_end, "") or _lost_key(old, old_end)):
        raise suspect(cause)
    rows = max(read.matches)
    had = context.listing.rows if context.listing else None
    rows_before = max(had.values()) if had else rows
    if next_page(Reply(new), page, rows) and not next_page(
        Reply(old_end), len(context.baseline), rows_before
    ):
        raise suspect(f"it has stopped at {new.url}, which has a next page")


def _lost_key(old: Response, new: Response) -> str | None:
    """Returns the cause, if a key of the old reply held a list and the new reply has no such key."""
    with contextlib.suppress(Failure):
        before, now = (old.json(), new.json()) if old.format == new.format == "json" else (None, None)
        if isinstance(before, list) and before and not isinstance(now, list):
            return f"the reply of {new.url} is no longer a list"
        for key, value in before.items() if isinstance(before, dict) else ():
            if isinstance(value, list) and value and not (isinstance(now, dict) and now.get(key) is not None):
                return f"the reply of {new.url} lacks the JSON path `{key}`"
    return None


def _check_fields(chunk: Infochunk, context: RuleContext) -> None:
    records: dict[str, list[Json]] = defaultdict(list)
    for type_name, value, *_ in context.result.emissions.get(context.fact.id, ()):
        if isinstance(value, dict):
            records[type_name].append(value)
    for type_name, new in records.items():
        if len(new) < MANY:
            continue
        names = [name for name in new[0] if all(record.get(name) is None for record in new)]
        links = chunk.links_out if names else ()
        old = [
            link.target.data
            for link in links
            if (link.rule, link.target.type) == (context.rule.name, type_name)
        ]
        for name in names:
            filled = sum(isinstance(record, dict) and record.get(name) is not None for record in old)
            if 2 * filled > len(old):
                require_field(null_field(name, type_name), len(new))


def _page_oddity(old: Response, new: Response) -> str | None:
    """Says what is odd about a page's new reply, if anything. In a crawl, all that a page links to hangs on it."""
    if new.status in _TEMPORARY and new.location:
        return f"{old.url} now redirects to {new.location}"
    if new.status == 200 and old.format == "html" and new.format != "html" and not old.dropped:
        return oddity(old, new, "")
    if new.status != 200 or new.dropped or old.dropped:
        return None
    if not new.content.strip():
        return f"{new.url} answered with zero bytes" if not old.stored_body or old.content.strip() else None
    if not (old.stored_body and old.format == "html"):
        return None
    if new.format == "html" and has_end(old) and not has_end(new):
        return f"{new.url} breaks off before its end"
    return _lost_links(old, new)


def _lost_links(old: Response, new: Response) -> str | None:
    """Returns the cause, if a notice such as one of maintenance seems to stand in for the page."""
    now = media.read(new, environment().media)
    if now is None or len(now.links) > _MOST_LINKS_OF_NOTICE:
        return None
    before = media.read(old, environment().media)
    if before is None or len(before.links) < max(MANY, 2 * len(now.links)):
        return None
    if not now.links:
        return f"{new.url} had {len(before.links):,} links, and now has none"
    had = {link.url for link in before.links}
    kept = had & {link.url for link in now.links}
    if now.title != before.title and 3 * len(kept) <= len(had):
        return f"{new.url} has another title, and only {len(kept)} of its {len(had):,} links"
    return None
