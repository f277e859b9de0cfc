"""Removes the teasers of other pages, whose lines would pass for an article's running text."""

from __future__ import annotations

from collections.abc import Iterator

from .clutter import hosts_of, is_data
from .measures import measure
from .nodes import HEADINGS, Node

_LONGEST_TEASER = 1000


def _is_teaser(node: Node, scope: Node, site: set[str]) -> bool:
    """Tells whether the element is a small article, or a few lines under a link to another page of the site."""
    if node.has_code or not node.linked or node.prose > scope.prose / 5:
        return False
    if node.tag == "article":
        return True
    if node.tag not in ("div", "section", "ul") or not node.prose or node.size > _LONGEST_TEASER:
        return False
    heading = next((part for part in node.walk() if part.tag in HEADINGS and part.size), None)
    if heading is None or heading.linked < heading.size:
        return False
    is_permalink = any("#" in part.get("href") for part in heading.walk())
    return not is_permalink and not site.isdisjoint(hosts_of(heading))


def _teasers(node: Node, scope: Node, site: set[str]) -> Iterator[Node]:
    for child in node.elements():
        if _is_teaser(child, scope, site):
            yield child
        elif child.linked and not is_data(child):
            yield from _teasers(child, scope, site)


def remove_teasers(scope: Node, headline: Node | None, site: set[str]) -> None:
    """Leaves them all if they have most of the text, as in a live blog, since they are then the article."""
    teasers = [node for node in _teasers(scope, scope, site) if headline not in set(node.walk())]
    if teasers and sum(node.prose for node in teasers) < scope.prose / 2:
        for node in teasers:
            node.clear()
        measure(scope)
