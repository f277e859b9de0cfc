"""Gives the Markdown of a page of any media type."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .. import markup, media
from ..response import Response
from .blocks import fenced, markdown_text
from .inline import as_paragraph, escaped, visible, without_controls
from .main_content import main_content

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_ALIGNED = re.compile(r"\S(?: {3}|\t)|^(?: {2}|\t)[ \t]*+\S", re.M)


def html_as_markdown(response: Response) -> str:
    page = response.html
    return markdown_text(main_content(page), markup.base_url(page, response.url) or response.url)


def text_as_markdown(text: str) -> str:
    """Keeps the lines of each paragraph. One that is indented or has columns becomes a block of code."""
    blocks = []
    for paragraph in _BLANK_LINES.split("\n".join(visible(text).splitlines())):
        if not paragraph.strip():
            continue
        if _ALIGNED.search(paragraph):
            blocks.append(fenced(paragraph.strip("\n")))
        else:
            blocks.append(as_paragraph([escaped(line.strip()) for line in paragraph.strip().split("\n")]))
    return "\n\n".join(blocks)


def page_as_markdown(response: Response, own_handlers: Mapping[str, media.Handler]) -> str:
    handler = media.handler_for(response, own_handlers)
    if handler == media.BUILT_IN["text/html"]:
        return html_as_markdown(response)
    page = media.read(response, own_handlers)
    text = page.text if page else ""
    if response.media_type == "text/markdown" or response.url.partition("?")[0].endswith(".md"):
        return without_controls(text).strip()
    return text_as_markdown(text)
