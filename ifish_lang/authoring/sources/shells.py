"""Recognises a page that is an empty shell, which its scripts would fill."""

from __future__ import annotations

import re

from ...content.html import visible_text
from ...content.response import Response

ADVICE = "It looks like an empty shell that its scripts fill; add --render."
_MOST_TEXT = 1500  # A shell may have a menu and a footer.
_LITTLE_TEXT = 40
_HOLDERS = "main, tbody, app-root, :is(div, ul, ol, table, section):is([id], [class])"
_IN_A_DIALOG = "dialog *, [role=dialog] *, .modal *"  # A search box has an empty place for its results.
_OF_CONTENT = re.compile(
    r"(?i)root|app|next|nuxt|main|content|list|results|rows|items|products|grid|feed|mount"
)
_WAITING = re.compile(r"(?i)|loading\W*|.{,60}\bjavascript\b.{,60}")


def is_empty_shell(page: Response) -> bool:
    """Tells whether a page has scripts, and next to no text or an empty place for its content."""
    if page.format != "html" or page.html.css_first("script:not([type*=json])") is None:
        return False
    length = len(visible_text(page.html))
    if not _LITTLE_TEXT < length < _MOST_TEXT:
        return length <= _LITTLE_TEXT
    in_dialogs = {node.mem_id for node in page.html.css(_IN_A_DIALOG)}
    for node in (each for each in page.html.css(_HOLDERS) if each.mem_id not in in_dialogs):
        is_for_content = node.tag in ("main", "tbody", "app-root") or _OF_CONTENT.search(
            f"{node.attributes.get('id')} {node.attributes.get('class')}"
        )
        if (
            is_for_content
            and node.css_first("img, svg, input") is None
            and _WAITING.fullmatch(node.text().strip())
        ):
            return True
    return False
