"""Finds a secret value in a reply, however it is escaped, and puts a placeholder there."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable
from functools import cache, cached_property
from html.entities import html5
from urllib.parse import quote, quote_plus, unquote

from ..content.decoding import decoded
from ..content.response import Response

PLACEHOLDER = re.compile(r"__secret_([\w-]+?)__")
SHORTEST_MASKED = 4  # Anything shorter turns up by chance.
_SHORTEST_WITHIN_WORDS = 12
_SHORTEST_BARE_NUMBER = 8  # Shorter ones are years, prices and counts.
# An escape such as %20 or \n ends in a letter or digit, but is no part of the next word.
_WORD_START = r"(?:(?<![A-Za-z0-9])(?<!__)|(?<=%\w\w)|(?<=%25\w\w)|(?<=\\[a-z])|(?<=\\u\w{4}))"
_NUMBER_START = r"""(?:(?<=["'=/>])|(?<=[A-Za-z] )|(?<=[A-Za-z]: )|^)"""


def stand_in(name: str) -> str:
    return f"__secret_{name}__"


def names_a_secret(text: str) -> bool:
    """Tells whether a text has a placeholder, or would have one after a template's usual changes of spelling."""
    return bool(PLACEHOLDER.search(html.unescape(unquote(text)).lower()))


def in_url(value: str) -> str:
    return quote(value, safe="", errors="surrogateescape")


def in_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@cache
def _spellings(character: str) -> str:
    """Returns a pattern for the character, plain or escaped for a URL, JSON or HTML. Servers mix these."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    percent = "".join(f"%{byte:02x}" for byte in _bytes(character))
    written = {
        character,
        in_json(character),
        f"\\{character}",
        html.escape(character),
        quote_plus(_bytes(character)),
    }
    written |= {percent, percent.replace("%", "%25"), f"\\u{code:04x}", f"\\x{code:02x}"}
    written |= {f"&{name}" for name, meant in html5.items() if meant == character and name.endswith(";")}
    if character == "+":  # A server may have decoded it as part of a form.
        written |= {" ", "%20"}
    if 0x80 <= code <= 0xFF:  # A page may be in Latin-1.
        written |= {bytes([code]).decode(errors="surrogateescape"), f"%{code:02x}"}
    literals = "|".join(map(re.escape, sorted(written, key=len, reverse=True)))
    return f"(?i:&#0*{code};|&#x0*{code:x};|{literals})"


class Mask:
    def __init__(self, value: str, name: str, label: str = "") -> None:
        """With a label, the value is masked only where it is written as `label=value`."""
        self.value = value
        self._label = label
        self._placeholder = stand_in(name).encode()
        # No escape changes this part, and to look for it is much faster than the pattern.
        self._plain_part = max(re.findall(rb"[A-Za-z0-9]*", _bytes(value)), key=len)

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        pattern = "".join(map(_spellings, self.value))
        if self._label:
            pattern = rf"(?<=\b(?i:{re.escape(self._label)})=){pattern}(?![\w-])"
        elif self.value.isdigit() and len(self.value) >= _SHORTEST_BARE_NUMBER:
            pattern = rf"""(?P<bare>(?<=[^\\]":)\s*{pattern}(?=\s*[,}}]))|{_NUMBER_START}{pattern}(?!\d)"""
        elif self.value.isdigit():
            # It is not masked inside another number, nor as a bare one, which would break JSON.
            pattern = rf"""(?<=["'=/>]){pattern}(?!\d)"""
        elif len(self.value) < _SHORTEST_WITHIN_WORDS:
            pattern = rf"{_WORD_START}{pattern}(?![A-Za-z0-9])"
        return re.compile(_bytes(pattern))

    def _replacement(self, match: re.Match[bytes]) -> bytes:
        """Returns the placeholder, in quotes where it replaces a number in JSON."""
        return b'"%s"' % self._placeholder if match.lastgroup == "bare" else self._placeholder

    def apply(self, content: bytes) -> bytes:
        return self._pattern.sub(self._replacement, content) if self._plain_part in content else content


def longest_first(masks: Iterable[Mask]) -> list[Mask]:
    """Sorts masks so that a value is masked before a shorter one that it holds."""
    return sorted(masks, key=lambda mask: -len(mask.value))


def _masked(content: bytes, masks: list[Mask]) -> bytes:
    for mask in masks:
        content = mask.apply(content)
    return content


def masked_text(text: str, masks: list[Mask]) -> str:
    return _masked(text.encode(errors="replace"), masks).decode(errors="replace")


def mask_response(response: Response, masks: list[Mask]) -> None:
    response.headers.update({name: masked_text(value, masks) for name, value in response.headers.items()})
    response.content = _masked(response.content, masks)
    if b"\0" in response.content[:8]:
        _mask_wide_text(response, masks)


def _mask_wide_text(response: Response, masks: list[Mask]) -> None:
    """Masks a body in UTF-16, whose bytes spell no secret as UTF-8 does."""
    encoding, text = decoded(response.content, response.headers.get("content-type", ""), response.url, False)
    if encoding.lower().startswith("utf-16") and (masked := masked_text(text, masks)) != text:
        response.content = masked.encode("utf-16")
