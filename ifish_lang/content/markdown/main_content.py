"""Finds a page's main content. A manual's page is kept whole, while an article is cut out of its clutter."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborHTMLParser

from .articles import article_in
from .furniture import is_around_manual, is_control
from .measures import measure
from .nodes import HEADINGS, Node, copy_of

_MANUAL_GENERATORS = re.compile(
    r"doc(?:utils|book|usaurus|fx|sy)|(?:mk|rust|java|ascii|pan|type|ex|p|r)doc|sphinx|doxygen|antora|"
    r"makeinfo|texi|(?:vite|vue)press|(?:git|md)book|starlight|quarto|mintlify|nextra|zensical",
    re.I,
)
_SIGNS_OF_MANUAL = "a.headerlink, script[src*='_static/doctools']"
_PERMALINKS = ":is(h2, h3) a[href^='#']"
_SIGNS_OF_ARTICLE = (
    "meta[property='og:type'][content=article], meta[property^='article:'], "
    "script[type='application/ld+json'], [itemprop=articleBody], .hentry, time, link[type='application/rss+xml']"
)
_SHARING_TAGS = "meta[property^='og:']"  # Nearly all articles have these, but so have many manuals.


def _is_manual(page: LexborHTMLParser, main: Node | None, body: Node) -> bool:
    generators = " ".join(meta.attributes.get("content") or "" for meta in page.css("meta[name=generator i]"))
    if _MANUAL_GENERATORS.search(generators) or page.css_first(_SIGNS_OF_MANUAL):
        return True
    if main and main.has_code and len(page.css(_PERMALINKS)) > 1:
        return True
    if page.css_first(_SIGNS_OF_ARTICLE):
        return False
    if page.css_first(_SHARING_TAGS):
        return body.has_code
    return main is not None or body.has_code or len(page.css("article")) == 1


def _declared_main(body: Node) -> Node | None:
    """Returns the innermost element that the page calls its main content, if all such lie within each other."""
    declared = [
        node for node in body.walk() if node.size and (node.tag == "main" or node.get("role") == "main")
    ]
    if not declared:
        return None
    inner = set(declared[0].walk())
    return declared[-1] if len(declared) <= 2 and declared[-1] in inner else None


def _titled_main(body: Node) -> Node | None:
    """Returns the element that has the only h1 and its sections or code side by side, and nearly all the text."""
    holders = [node for node in body.walk() if node.has_child("h1")]
    if len(holders) != 1 or holders[0] is body or not holders[0].has_child("h2", "section", "pre"):
        return None
    [main] = holders
    has_text = main.size - main.linked > 0.9 * (body.size - body.linked)
    return main if has_text or main.prose > 0.9 * body.prose > 0 else None


def _whole(main: Node | None, body: Node) -> Node:
    root = main or body
    articles = [node for node in root.walk() if node.tag == "article"]
    if len(articles) == 1 and articles[0].size - articles[0].linked > 0.8 * (root.size - root.linked):
        root = articles[0]
    title = next((node for node in root.walk() if node.tag == "h1" and node.linked < node.size), None)
    has_title = root.holders_of([title] if title else [])
    # The header of a section is its own, and not the site's.
    sections = (node for node in root.walk() if node.tag in ("section", "article"))
    in_section = {child for section in sections for child in section.elements()}

    def is_furniture(node: Node) -> bool:
        if node.has_code or not node.size or node.tag in HEADINGS:
            return False
        if not is_around_manual(node, root is not body or node in in_section):
            return False
        # A name may also be that of a layout, as in `menu-open`.
        if node.prose > root.prose / 2 and node.prose > node.size / 2 and node.size > root.size / 2:
            return False
        return node not in has_title

    root.prune(is_furniture)
    return root


def _tidy(root: Node) -> None:
    """Removes buttons, but for those that fold a section, and the links of headings to themselves."""
    for node in root.walk():
        if node.tag in HEADINGS:
            for part in node.walk():
                is_folder = part.tag == "button" and part.size > node.size * 0.9
                if is_folder or (part.tag == "a" and part.get("href").startswith("#")):
                    part.tag = "span"
        elif node.tag == "button":
            node.clear()


def _title_of(page: LexborHTMLParser) -> str:
    title = page.css_first("title")
    return title.text() if title else ""


def main_content(page: LexborHTMLParser) -> list[Node]:
    if page.body is None:
        return []
    body = copy_of(page.body)
    measure(body)
    # A page may forget to close its navigation, which then holds the content.
    body.prune(lambda node: is_control(node) and node.prose <= 0.8 * body.prose)
    measure(body)
    main = _declared_main(body) or _titled_main(body)
    article = None if _is_manual(page, main, body) else article_in(body, _title_of(page))
    nodes = article or [_whole(main, body)]
    for node in nodes:
        _tidy(node)
    return nodes
