"""The one place where the bytes of a reply become text."""

from __future__ import annotations

import re

from w3lib.encoding import html_to_unicode

_META = re.compile(rb"<meta\s", re.I)
_OPENS_AS_JSON = re.compile(rb'\s*[{\["]')
_DECLARATION = re.compile(rb"(\s*)<\?xml[^>]*encoding")


def decoded(content: bytes, content_type: str, url: str, is_html: bool) -> tuple[str, str]:
    """Returns the encoding and the text, as a browser would find them."""
    # w3lib takes every body for HTML, but in other formats a <meta> is only quoted, and says nothing.
    is_page = is_html and not _OPENS_AS_JSON.match(content)
    if declaration := _DECLARATION.match(content):
        content = content[declaration.end(1) :]  # A declaration counts only at the very start.
    elif not is_page and _META.search(content):
        content_type += "; charset=utf-8"  # A charset that the header has already comes first.
    # w3lib 2.6.0 panics on a page that ends inside a <meta>; the newline keeps it from that.
    encoding, text = html_to_unicode(content_type, content + b"\n", url=url)
    return encoding, text[:-1]
