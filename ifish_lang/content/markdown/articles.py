"""Cuts an article out of its page: it is the element that has the most running text and the least else."""

from __future__ import annotations

import re

from .clutter import own_hosts, remove_asides, remove_named_clutter, trim
from .furniture import is_summary
from .measures import measure
from .nodes import BLOCKS, Node
from .tables import holds_data
from .teasers import remove_teasers

_LEAST_PROSE = 200  # A page with less is no article, but perhaps a list or a table.
_LEAST_LEAD = 150  # A shorter text under the headline is a subtitle, or a date or a byline.
_LEAST_SUMMARY = 40  # These hold for a text that the page names as a summary.
_LONGEST_SUMMARY = 1000
_MOST_OF_IT = 0.8
_PARTS = frozenset("p pre li ul ol blockquote dl dd dt".split())  # These are never a whole article.


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _headline(body: Node, title: str) -> Node | None:
    """Returns the h1 that is most like the page's title. Others name the site, or another article."""
    words = _words(title)
    headings = (node for node in body.walk() if node.tag == "h1" and 0 < node.size < 500)
    return max(headings, key=lambda node: len(words & _words(node.text())), default=None)


def _scope(body: Node, headline: Node | None) -> Node:
    """Returns the innermost element that the page declares to be its article, if that is credible."""
    has_headline = body.holders_of([headline] if headline else [])
    scope = body
    bodies = [node for node in body.walk() if node.get("itemprop") == "articleBody" and node.prose]
    for node in body.walk():
        is_declared = node.tag in ("article", "main") or node.get("role") == "main"
        if is_declared and node in has_headline and node.prose > max(2 * _LEAST_PROSE, scope.prose / 4):
            scope = node
    if len(bodies) == 1 and bodies[0].prose > scope.prose / 2:
        return bodies[0]
    return scope


def _is_list_or_table(node: Node) -> bool:
    """Tells whether the element has data or items of its own, and not links to other pages."""
    if node.tag == "table":
        return node.linked < node.size / 2 and holds_data(node)
    return node.tag in ("ul", "ol", "dl") and node.linked < node.size / 4 and len(node.elements()) > 2


def _belongs_with(other: Node, inner: Node) -> bool:
    """Tells whether an element looks like a part of the same text as its neighbour."""
    is_twin = other.prose and (other.tag, other.get("class")) == (inner.tag, inner.get("class"))
    is_section = other.tag == inner.tag == "section" and other.size and not other.linked
    if is_twin or is_section or other.has_code or (other.tag == "p" and other.prose):
        return True
    return any(map(_is_list_or_table, other.walk()))


def _may_stand_for(inner: Node, outer: Node) -> bool:
    if inner.tag in _PARTS or (inner.tag == "table" and holds_data(inner)):
        return False
    if outer.has_child("h1") and outer.has_child("h2"):
        return False
    return not any(_belongs_with(other, inner) for other in outer.elements() if other is not inner)


def _core(scope: Node) -> Node:
    best = max(
        (node for node in scope.walk() if node.tag in BLOCKS), key=lambda node: node.worth, default=scope
    )
    holders = scope.holders_of([best])
    core = [scope, *(node for node in scope.walk() if node in holders and node.tag not in _PARTS)][-1]
    while True:
        inner = max(core.elements(), key=lambda node: node.prose, default=None)
        if inner is None or inner.prose < _MOST_OF_IT * core.prose or not _may_stand_for(inner, core):
            return core
        core = inner


def _is_lead(node: Node) -> bool:
    if is_summary(node) and _LEAST_SUMMARY <= node.size - node.linked <= _LONGEST_SUMMARY:
        return True
    is_paragraph = node.tag in ("p", "div") and not any(part.prose for part in node.elements())
    return is_paragraph and node.prose >= _LEAST_LEAD


def _lead(body: Node, headline: Node, core: Node) -> list[Node]:
    """Returns the paragraphs between the headline and the article, if they are few."""
    nodes = list(body.walk())
    if headline not in nodes:
        return []
    between = nodes[nodes.index(headline) : nodes.index(core)]
    has_core = body.holders_of([core])
    paragraphs = []
    taken: set[Node] = set()
    for node in between[1:]:
        if node not in has_core and node not in taken and _is_lead(node):
            paragraphs.append(node)
            taken.update(node.walk())
    return paragraphs if len(paragraphs) <= 3 else []


def article_in(body: Node, title: str) -> list[Node] | None:
    """Returns the article with its headline, or None if the page has too little running text to have one."""
    if body.prose < _LEAST_PROSE or body.prose < (body.size - body.linked) / 10:
        return None
    headline = _headline(body, title)
    site = own_hosts(body)
    remove_named_clutter(body, headline)
    scope = _scope(body, headline)
    remove_teasers(scope, headline, site)
    core = _core(scope)
    remove_asides(core, core, site)
    measure(core)
    trim(core, at_end=False)
    trim(core, at_end=True)
    if headline is None or any(node.tag == "h1" for node in core.walk()):
        return [core]
    return [headline, *_lead(body, headline, core), core]
