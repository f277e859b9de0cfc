"""Shows a stored response as an inert page, with its text and structure and nothing that could act or load."""

from __future__ import annotations

import contextlib
import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from pathlib import Path

from selectolax.lexbor import LexborNode

from ..content import markup, media, urls
from ..content.plain_html import DROPPED, KEPT
from ..content.response import Response
from ..core.errors import Failure

MAX_CHARACTERS = 2_000_000
_PIECE = 1000  # A long text is cut into pieces, so that the limit can fall inside it.
_STYLE = (Path(__file__).parent / "static/stored.css").read_text()
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; "
    f"style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_VOID = ("br", "hr")
_HEAD = f'<!doctype html><meta charset="utf-8"><style>{_STYLE}</style>'


def inert_page(response: Response) -> str:
    pieces = [_HEAD]
    size = 0
    for piece in _copy(response) if response.format == "html" else [f"<pre>{escape(_text(response))}</pre>"]:
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_CHARACTERS:
            pieces.append(f"<p>… This view ends after {MAX_CHARACTERS:,} characters.</p>")
            break
    return "".join(pieces)


def _text(response: Response) -> str:
    text = response.text
    with contextlib.suppress(Failure):
        if response.format == "json":
            text = json.dumps(response.json(), indent=2, ensure_ascii=False)
        elif response.media_type == "application/pdf" and (page := media.read(response, {})):
            text = page.text
    return text[:MAX_CHARACTERS]


def _copy(response: Response) -> Iterator[str]:
    tree = response.html
    base = markup.base_url(tree, response.url) or response.url
    stack: list[LexborNode | str] = [tree.body or tree.root or ""]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            text = node.text_content or ""
            yield from (escape(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
        elif node.is_element_node and node.tag not in DROPPED and "hidden" not in node.attributes:
            opening, closing = _tags(node, base)
            yield opening
            stack += [closing, *reversed(list(node.iter(include_text=True)))]


def _tags(node: LexborNode, base: str) -> tuple[str, str]:
    tag = node.tag
    attributes = node.attributes
    if tag == "img":
        label = attributes.get("alt")
        return f'<span class="image">{escape(label)}</span>' if label else "", ""
    reference = attributes.get("href" if tag == "a" else "src") if tag in ("a", "frame", "iframe") else None
    if reference is not None and (url := urls.resolve(reference, base)) and urls.is_web(url):
        shown = "" if tag == "a" else escape(url)
        return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">{shown}', "</a>"
    if tag not in KEPT:
        return "", ""
    spans = "".join(
        f' {name}="{value}"'
        for name in ("colspan", "rowspan")
        if (value := attributes.get(name) or "").isascii() and value.isdigit()
    )
    return f"<{tag}{spans}>", "" if tag in _VOID else f"</{tag}>"
