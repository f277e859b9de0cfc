"""Decides whether the links of a list's rows identify a row, and whether they are safe to open."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import parse_qsl, urlsplit

# A link with such a part changes with the visit, or with the row's place in the list.
_PASSING = re.compile(
    r"(?i)[?&;]_*(?:pos(?:ition)?|rank|index|idx|row|sr|qid|sid|\w*sess\w*|\w*token|sig(?:nature)?|expires)=|/ref="
)
_ACTION = re.compile(
    r"(?i)[/?&=](?:delete|destroy|remove|cancel|approve|reject|toggle|(?:up|down)?vote|hide|unsubscribe|log-?out"
    r"|buy|add[-_]?to[-_]?\w+|(?:cart|basket)/add)(?:_\w+)?(?:\.\w+)?(?:$|[/?&=])"
)


def is_lasting(link: str) -> bool:
    return not _PASSING.search(link)


def would_act(links: Sequence[str]) -> bool:
    """Tells whether the links of a column delete, vote or buy, so that they are no pages of their rows."""
    return bool(links) and all(map(_ACTION.search, links))


def lasting_part(pages: Sequence[Sequence[str]]) -> str | None:
    """Gives the pattern for what stands before the passing parts in the links of these pages, if they have any."""
    marks = {re.escape(found[0]) for links in pages for link in links if (found := _PASSING.search(link))}
    marks |= {f"[?&]{name}=" for name in _about_the_page(pages)}
    return f"^(.*?)(?:{'|'.join(sorted(marks))}|$)" if marks else None


def _about_the_page(pages: Sequence[Sequence[str]]) -> Iterable[str]:
    """Gives the parameters that lead back to the list: all links of one page share a value that the next has not."""
    values: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for number, links in enumerate(pages):
        queries = [set(parse_qsl(urlsplit(link).query)) for link in links]
        for name, value in set.intersection(*queries) if len(queries) > 1 else ():
            values[name].add((number, value))
    worded = {name: shared for name, shared in values.items() if re.fullmatch(r"[\w-]+", name)}
    return [
        name
        for name, shared in worded.items()
        if len(shared) < len(pages) or len({value for _, value in shared}) > 1
    ]
