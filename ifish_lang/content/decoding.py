"""Turns the bytes of a reply into text. No other place does that."""

from __future__ import annotations

import re

import orjson

from ..core.values import Json

_META = re.compile(rb"<meta\s", re.I)
_OPENS_AS_JSON = re.compile(rb'\s*[{\["]')
_DECLARATION = re.compile(rb"(\s*)<\?xml[^>]*encoding")
_OTHER_CHARSET = re.compile(r'charset(?!="?utf-8"?$)', re.I)
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONG_NUMBER = b"0" * 19


def json_in_utf8(content: bytes, content_type: str) -> Json:
    """Parses strict JSON without making a text of it first. Returns None for all that needs the slower way."""
    # orjson would make a float of an integer that has over 64 bits.
    if _OTHER_CHARSET.search(content_type) or _LONG_NUMBER in content.translate(_DIGITS_AS_ZEROS):
        return None
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        return None


def decoded(content: bytes, content_type: str, url: str, is_html: bool) -> tuple[str, str]:
    """Returns the encoding and the text, as a browser would find them."""
    from w3lib.encoding import html_to_unicode  # A run that reads only JSON never needs it.

    # w3lib takes every body for HTML, but in other formats a <meta> is only quoted, and says nothing.
    is_page = is_html and not _OPENS_AS_JSON.match(content)
    if declaration := _DECLARATION.match(content):
        content = content[declaration.end(1) :]  # A declaration counts only at the very start.
    elif not is_page and _META.search(content):
        content_type += "; charset=utf-8"  # A charset that the header has already comes first.
    # w3lib 2.6.0 panics on a page that ends inside a <meta>; the newline keeps it from that.
    encoding, text = html_to_unicode(content_type, content + b"\n", url=url)
    return encoding, text[:-1]
