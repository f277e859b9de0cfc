"""Removes from around an article, and from within it, what is no part of its text."""

from __future__ import annotations

import re
from collections import Counter

from .furniture import is_comments, signs_of_clutter
from .measures import measure
from .nodes import BLOCKS, HEADINGS, Node
from .tables import holds_data, rows_of

_HOST = re.compile(r"(?:(?:https?:)?//|mailto:)(?:www\.)?([^/?#]*)")
_CAPTIONS = frozenset(["caption", "credit", "credits"])
_LARGEST_ICON = (
    64  # A picture that is no wider or higher than so many pixels is a button, a face or a counter.
)
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.I)
_BOXES = frozenset("div section p ul ol dl header center".split())
_TEXT_BLOCKS = HEADINGS | set("p pre ul ol dl table blockquote figure".split())


def is_data(node: Node) -> bool:
    return node.tag == "pre" or (node.tag == "table" and holds_data(node))


def _add_prose_by_sign(node: Node, outer_signs: frozenset[str], prose: Counter[str]) -> None:
    signs = signs_of_clutter(node)
    for sign in signs - outer_signs:
        prose[sign] += node.prose
    for child in node.elements():
        if child.prose:
            _add_prose_by_sign(child, outer_signs | signs, prose)


def _named_clutter(node: Node, safe: set[Node], harmless: set[str]) -> list[Node]:
    found = []
    for child in node.elements():
        # Within a sentence, a table or code, a date or an author's name is content.
        if node.tag == "p" and node.prose and child.tag not in BLOCKS:
            continue
        if child not in safe and signs_of_clutter(child) - harmless:
            found.append(child)
        elif not is_data(child):
            found += _named_clutter(child, safe, harmless)
    return found


def remove_named_clutter(body: Node, headline: Node | None) -> None:
    """Removes what has a name such as `comments` or `share`, unless the article itself is inside."""
    declared = [node for node in body.walk() if node.get("itemprop") == "articleBody" or node.tag == "main"]
    safe = body.holders_of([*declared, headline] if headline else declared)
    body.prune(lambda node: is_comments(node) and node not in safe and node.prose < 0.95 * body.prose)
    measure(body)
    # A name that most of the running text has is that of the page's layout, as `widget` is for some.
    prose: Counter[str] = Counter()
    for child in body.elements():
        _add_prose_by_sign(child, frozenset(), prose)
    harmless = {sign for sign, amount in prose.items() if amount > 0.7 * body.prose}
    safe.update(node for node in body.walk() if node.prose > body.prose / 2 or node.has_code)
    clutter = _named_clutter(body, safe, harmless)
    is_misled = sum(node.prose for node in clutter) > 0.95 * body.prose  # No article would be left.
    for node in clutter:
        if signs_of_clutter(node) <= _CAPTIONS:
            _keep_pictures(node)
        elif not (is_misled and node.prose):
            node.clear()
    measure(body)


def hosts_of(node: Node) -> list[str]:
    """Returns the host of each link in the element, which is empty for a relative link."""
    references = (part.get("href") for part in node.walk() if part.tag == "a")
    return [host[1] if (host := _HOST.match(reference)) else "" for reference in references]


def own_hosts(body: Node) -> set[str]:
    """Returns how the page's links spell its own site. A saved or mirrored page has not that address."""
    return {"", *(host for host, count in Counter(hosts_of(body)).most_common(2) if count > 5)}


def _is_aside(node: Node, article: Node, site: set[str]) -> bool:
    """Tells whether an element in the article is a caption, an icon, or a group of links to other pages of the site."""
    if node.has_code or node.prose > article.prose / 2:
        return False
    if node.tag in ("object", "figcaption") or _is_icon(node) or _is_picture_link(node):
        return not article.has_code
    if node.tag == "table":  # With one column, it is a menu and has no data.
        return node.linked > 0.8 * node.size and all(len(row) == 1 for row in rows_of(node))
    if not _is_box(node) or any(child.tag == "h1" or is_data(child) for child in node.elements()):
        return False
    if node.tag in ("p", "ul", "ol"):
        is_links = node.linked > 0.8 * node.size and not article.has_code
        return is_links and not site.isdisjoint(hosts_of(node))
    return node.linked > 0.5 * node.size


def _is_box(node: Node) -> bool:
    """Tells whether the element groups blocks. A site's own element, whose name has a hyphen, may do so too."""
    return node.tag in _BOXES or ("-" in node.tag and any(child.tag in BLOCKS for child in node.elements()))


def _is_icon(node: Node) -> bool:
    # A picture that is loaded late has the size of its placeholder.
    sizes = () if node.get("data-src") else (node.get("width"), node.get("height"))
    return node.tag == "img" and any(
        re.fullmatch(r"\d{1,2}", size) and int(size) <= _LARGEST_ICON for size in sizes
    )


def _is_picture_link(node: Node) -> bool:
    """Tells whether it is a link without words, as a banner is. One to a larger picture does not count."""
    return (
        node.tag == "a"
        and not node.size
        and bool(node.get("href"))
        and not _IMAGE_FILE.search(node.get("href"))
    )


def _keep_pictures(node: Node) -> None:
    """Empties the element of all but its pictures."""
    pictures = [part for part in node.walk() if part.tag == "img" and not _is_icon(part)]
    if node.tag != "img":
        node.clear()
        node.children += pictures


def _is_captioned_picture(node: Node, article: Node) -> bool:
    if article.has_code or node.prose > article.prose / 2:
        return False
    if node.tag == "figure":
        return not any(part.tag in ("table", "blockquote") for part in node.walk())
    if node.tag not in _BOXES or not 0 < node.size < 300:
        return False
    tags = {part.tag for part in node.walk()}
    return "img" in tags and tags.isdisjoint(_TEXT_BLOCKS)


def remove_asides(node: Node, article: Node, site: set[str]) -> None:
    for child in node.elements():
        if _is_aside(child, article, site):
            child.clear()
        elif _is_captioned_picture(child, article):
            _keep_pictures(child)
        elif not is_data(child):
            remove_asides(child, article, site)


def trim(node: Node, at_end: bool) -> bool:
    """Removes the labels at one end, and at the last also what only announces something. Tells whether text is left."""
    for child in reversed(node.children) if at_end else node.children:
        if isinstance(child, str):
            if child.strip():
                return True
        elif not child.size:
            if at_end and any(part.tag == "img" for part in child.walk()):
                return True
        elif at_end and (child.tag in HEADINGS or _is_lead_in(child)):
            child.clear()
        elif child.tag in _TEXT_BLOCKS:
            return True
        elif child.tag in BLOCKS and not child.prose and _is_label(child):
            child.clear()
        elif trim(child, at_end):
            return True
    return False


def _is_lead_in(node: Node) -> bool:
    has_picture = any(part.tag == "img" for part in node.walk())
    return node.tag == "p" and not (node.prose or has_picture) and node.text().rstrip().endswith(":")


def _is_label(node: Node) -> bool:
    return node.size < 100 and not any(part.tag in _TEXT_BLOCKS and part.size for part in node.walk())
