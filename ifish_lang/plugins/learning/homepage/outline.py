"""Finds what a page shows of whom it is about: its title, its headings, and what stands beside each link."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from ....plugin.rules import Page, Response, markup, urls
from . import cues
from .spelling import keys_of

_TEXT_KEPT = 4000
_LONGEST_RECORD = 400
_LOOK_BACK = 200
_MOST_LINKS = 10_000
_RECORDS = frozenset(["tr", "li", "dd", "article"])
_HEADINGS = frozenset(["h1", "h2", "h3", "h4"])
_MENUS = frozenset(["nav", "footer"])
_SHORTEST_MENU = 8  # A list that is not marked as a menu needs so many links to be one.


class Pointer(NamedTuple):
    """Describes a link, with what stands beside it."""

    url: str
    label: str
    record: str = ""  # It is the row, card or line that holds it.
    before: str = ""  # It is the text since the last link with this label.
    is_frame: bool = False  # It is shown as the body of the page.


class Outline(NamedTuple):
    url: str
    title: str | None
    headings: list[str]
    text: str  # It is the page's beginning, with a line for each block and without menus.
    links: list[Pointer]


@dataclass
class _Span:
    tag: str
    parent: _Span | None
    start: int
    end: int = 0


def outline_of(response: Response, page: Page) -> Outline:
    followed = {link.url: link.text for link in page.links if link.follow and urls.is_web(link.url)}
    followed.pop(response.url, None)
    body = response.html.body if response.format == "html" else None
    text, spans, anchors = _flatten(body) if body else (page.text, [], [])
    resolve = urls.link_resolver((body and markup.base_url(response.html, response.url)) or response.url)
    placed = [
        (url, span, _tidy(text[span.start : span.end])[:_LOOK_BACK] or _label_of_icon(node))
        for node, span in anchors
        if (url := resolve(node.attributes.get("href") or "") or "") in followed
    ][:_MOST_LINKS]
    starts: dict[str, list[int]] = defaultdict(list)
    for _, span, label in placed:
        starts[label].append(span.start)
    links = [Pointer(url, label, *_surroundings(text, span, starts[label])) for url, span, label in placed]
    seen = {link.url for link in links}
    links += [Pointer(url, label) for url, label in followed.items() if url not in seen]
    headings, content = _without_menus(text, spans)
    if response.format == "html" and len(content) < _LONGEST_RECORD:
        frames = {resolve(node.attributes.get("src") or "") for node in response.html.css("frame,iframe")}
        links = [link._replace(is_frame=link.url in frames) for link in links]
    if body and has_no_subject(page.title, headings):  # A banner or a portrait may stand for a heading.
        images = body.css("img[alt]:not(a img, nav img)")[:2]
        headings[:0] = filter(
            None, (markup.fold(image.attributes["alt"] or "")[:_LOOK_BACK] for image in images)
        )
    return Outline(response.url, page.title, headings[:30], content, links[:_MOST_LINKS])


def has_no_subject(title: str | None, headings: list[str]) -> bool:
    """Tells whether the page names no subject, as one called "Home" or "Welcome"."""
    return keys_of(" ".join([re.split(r"\||\s[-–—]\s", title or "")[0], *headings[:1]])) <= cues.ABOUT


def _without_menus(text: str, spans: list[_Span]) -> tuple[list[str], str]:
    """Returns the headings, the highest first, and the text."""
    anchors = [span for span in spans if span.tag == "a"]
    starts = [span.start for span in anchors]
    linked = list(accumulate((span.end - span.start for span in anchors), initial=0))
    headings = []
    kept = []
    end = 0
    for span in spans:
        if span.start < end:
            continue
        first = bisect_left(starts, span.start)
        last = bisect_left(starts, span.end)
        unlinked = span.end - span.start - (linked[last] - linked[first])
        # Some white space goes with each link.
        if span.tag in _MENUS or (span.tag == "ul" and last - first >= max(_SHORTEST_MENU, unlinked / 6)):
            kept.append(text[end : span.start])
            end = span.end
        elif span.tag in _HEADINGS:
            headings.append(span)
    labels = (markup.fold(text[s.start : s.end])[:_LOOK_BACK] for s in sorted(headings, key=lambda s: s.tag))
    return list(filter(None, labels)), _tidy("".join(kept) + text[end:])[:_TEXT_KEPT]


def _flatten(body: LexborNode) -> tuple[str, list[_Span], list[tuple[LexborNode, _Span]]]:
    """Returns the text, where each element lies in it, and the anchors."""
    parts = []
    spans = []
    anchors = []
    length = 0
    stack: list[tuple[LexborNode | None, _Span]] = [(body, _Span("", None, 0))]
    while stack:
        node, span = stack.pop()
        if node is None:
            span.end = length
            part = "\n" if span.tag in markup.BLOCKS else ""
        elif node.is_text_node:
            part = re.sub(r"\s+", " ", node.text_content or "")
        elif node.tag and node.tag not in markup.HIDDEN:
            own = _Span(node.tag, span, length)
            spans.append(own)
            if node.tag == "a":
                anchors.append((node, own))
            stack += [(None, own), *((child, own) for child in reversed(list(node.iter(include_text=True))))]
            if node.tag in markup.BLOCKS:
                part = "\n"
            else:
                part = " " if node.tag in ("a", "span") else ""
        else:
            continue
        parts.append(part)
        length += len(part)
    return "".join(parts), spans, anchors


def _label_of_icon(anchor: LexborNode) -> str:
    nodes = [anchor, *anchor.css("img")]
    labels = (node.attributes.get(name) for node in nodes for name in ("aria-label", "title", "alt"))
    return markup.fold(next(filter(None, labels), ""))[:_LOOK_BACK]


def _surroundings(text: str, anchor: _Span, alike: list[int]) -> tuple[str, str]:
    """Finds a link's record, which ends where it would take in another link with the same label."""
    place = bisect_left(alike, anchor.start)
    previous = alike[place - 1] if place else -1
    following = alike[place + 1] if place + 1 < len(alike) else len(text)
    earliest = max(previous, anchor.start - _LOOK_BACK, 0)
    left = text[earliest : anchor.start].rpartition("\n")[2]
    record = (
        left + text[anchor.start : min(following, anchor.end + _LOOK_BACK)].strip("\n").partition("\n")[0]
    )
    span = anchor.parent
    while (
        span
        and previous < span.start
        and 0 < span.end <= following
        and span.end - span.start <= _LONGEST_RECORD
    ):
        if span.tag in markup.BLOCKS:
            record = text[span.start : span.end]
        span = None if span.tag in _RECORDS else span.parent
    return _tidy(record)[:_LONGEST_RECORD], _tidy(text[earliest : anchor.start])


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(markup.fold, text.split("\n"))))
