"""Reads an HTML page as a browser without scripts would."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from . import markup, urls
from .markup import fold
from .page import Anchor, Page
from .response import Response
from .text import style_hides

NEAR_CHARACTERS = 60  # So many are kept on each side of an anchor.
_ANCHOR_CHARACTERS = 200
_NOFOLLOW = re.compile(r"\b(nofollow|none)\b(?!-)", re.I)
_REFRESH = re.compile(r"""\s*(\d*\.?\d*)[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_BREAK = "\ufdd1"  # No character, and so in no page.
_LINKS = "a[href],area[href],frame[src],iframe[src]"
_LEAVING = _LINKS.replace("a[href]", "a[href]:not([href^='#'])")
_ON_BLOCKS = ",".join(markup.BLOCKS)


def read_html(response: Response) -> Page:
    tree = response.html
    base = markup.base_url(tree, response.url) or response.url
    encoding = response.encoding
    title = tree.css_first("title:not(svg title)")
    language = tree.root and (tree.root.attrs.get("lang") or tree.root.attrs.get("xml:lang"))
    page = Page(
        (" ".join(title.text().split()) or None) if title else None,
        partial(visible_text, tree),
        lambda: _anchors(tree, base, follow, encoding)[0],
        language or None,
    )
    follow = not forbids_following(response.headers.get("x-robots-tag", ""))
    refresh = response.headers.get("refresh")
    for meta in tree.tags("meta"):
        attributes = meta.attributes
        name = (attributes.get("name") or attributes.get("http-equiv") or "").lower()
        content = attributes.get("content")
        if name in ("robots", "ifish") and forbids_following(content or ""):
            follow = False
        elif name == "refresh" and not (meta.parent and meta.parent.tag == "noscript"):
            refresh = refresh or content
        elif name == "content-language":
            page.language = page.language or content
    if match := _REFRESH.match(refresh or ""):
        target = urls.resolve_link(match[2] or match[3] or match[4] or "", base)
        if target and target != response.url and match[1].strip("."):
            page.refresh = (float(match[1]), target)
    page.targets, page.invalid_links = _anchors(tree, base, follow, encoding, apart_from=response.url)
    return page


def forbids_following(directives: str) -> bool:
    """Tells whether a robots meta tag or an X-Robots-Tag header forbids following. `name:` addresses one crawler."""
    ours = True
    for part in directives.lower().split(","):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and not name.startswith(("max-", "unavailable")):
            ours = name == "ifish"
            name = rest
        if ours and _NOFOLLOW.search(name):
            return True
    return False


def _anchors(
    tree: LexborHTMLParser, base: str, follow: bool, encoding: str, apart_from: str | None = None
) -> tuple[list[Anchor], list[str]]:
    """Returns the links and the invalid references. Given the page's own URL, it returns only the few `targets`."""
    anchors = dict[str | int, Anchor]()
    invalid = []
    resolve = urls.link_resolver(base)
    settled = {apart_from}
    for node in tree.css(_LEAVING if apart_from == base else _LINKS):
        attributes = node.attributes
        is_frame = "src" in attributes and node.tag in ("frame", "iframe")
        reference = attributes.get("src" if is_frame else "href") or ""
        if not reference.isascii() and not encoding.startswith("utf"):
            reference = _in_page_encoding(reference, encoding)
        if (url := resolve(reference)) is None:
            invalid.append(reference)
        elif url not in settled:
            relation = attributes.get("rel")
            is_followed = follow and not (relation and "nofollow" in relation.lower())
            if is_followed or not apart_from:
                text = ("" if is_frame else " ".join(node.text()[:_ANCHOR_CHARACTERS].split())) or _label(
                    node
                )
                anchors[url if apart_from else len(anchors)] = Anchor(url, text, _near(node), is_followed)
                if text and apart_from:
                    settled.add(url)
    return list(anchors.values()), invalid


def _label(link: LexborNode) -> str:
    image = link.css_first("img[alt]")
    label = (image and image.attrs["alt"]) or link.attrs.get("title") or link.attrs.get("alt") or ""
    return fold(label[:_ANCHOR_CHARACTERS])


def _in_page_encoding(reference: str, encoding: str) -> str:
    """Browsers send a link's query, though not its path, in the encoding of the page."""
    path, mark, query = reference.partition("?")
    return path + mark + quote(query, bytes(range(32, 127)), encoding, "xmlcharrefreplace")


def _near(node: LexborNode) -> str:
    before = node.prev
    after = node.next
    if before is None and after is None:
        cell = node.parent
        if cell is None or cell.tag not in ("td", "dd", "b", "span"):
            return ""
        before = _solid(cell, "prev")
        after = _solid(cell, "next")
    left = "" if before is None else before.text_content or before.text()
    right = "" if after is None else after.text_content or after.text()
    # Words that the cut has split are left out.
    words = left[-NEAR_CHARACTERS:].split()[len(left) > NEAR_CHARACTERS :]
    more = right[:NEAR_CHARACTERS].split()
    return " ".join(words + (more[:-1] if len(right) > NEAR_CHARACTERS else more))


def _solid(node: LexborNode, direction: str) -> LexborNode | None:
    neighbour: LexborNode | None = getattr(node, direction)
    return getattr(neighbour, direction) if neighbour and neighbour.is_empty_text_node else neighbour


def readers(response: Response) -> tuple[Callable[[], str], Callable[[], Sequence[Anchor]]]:
    """Returns readers of the text and the links. They hold a copy of the response, lest a cycle keep it in memory."""
    copy = Response(response.url, response.status, response.headers, response.content)
    return lambda: visible_text(copy.html), lambda: read_html(copy).links


def visible_lines(tree: LexborHTMLParser) -> list[str]:
    shown = tree.clone()
    for node in reversed(shown.css("body [style]")):
        if style_hides(node.attributes["style"] or ""):
            node.decompose()
    text = visible_text(shown, "noscript", _BREAK)
    return [line for part in text.split(_BREAK) if (line := part.strip())]


def visible_text(tree: LexborHTMLParser, without: str = "", between: str = " ") -> str:
    """Returns the text that a reader sees, less the elements that `without` selects. `between` surrounds each block."""
    body = tree.clone().body
    if body is None:
        return ""
    for node in reversed(body.css(",".join(filter(None, ["script,style,template,[hidden]", without])))):
        if node.tag != "body":
            node.decompose()
    for node in body.css(_ON_BLOCKS):
        node.insert_before(between)
        node.insert_after(between)
    return fold(body.text())
