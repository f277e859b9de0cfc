"""Finds the character encoding in which a form is sent."""

from __future__ import annotations

import re
from urllib.parse import quote_from_bytes

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, resolve_encoding

from ..response import Response

_NEVER_SENT = ("utf-16", "utf-32", "utf-8", "replacement")
# Browsers read the extensions that start with these bytes, but never write them.
_UNWRITTEN = {"euc_jp": re.compile(rb"\x8f"), "big5hkscs": re.compile(rb"[\x81-\xa0]")}
_NAMES = {
    "cp932": "Shift_JIS",
    "cp949": "EUC-KR",
    "cp866": "IBM866",
    "big5hkscs": "Big5",
    "gb18030": "gb18030",
    "mac-roman": "macintosh",
    "mac-cyrillic": "x-mac-cyrillic",
}


def page_charset(page: Response) -> str:
    """Returns the page's encoding. A browser takes a page of plain ASCII that declares nothing for Windows-1252."""
    is_declared = http_content_type_encoding(page.headers.get("content-type"))
    if not is_declared and page.content.isascii() and not html_body_declared_encoding(page.content):
        return "cp1252"
    return _for_sending(page.encoding)


def form_charset(accepted: str, of_page: str) -> str:
    """Takes the first known label of `accept-charset`."""
    known = filter(None, map(resolve_encoding, accepted.replace(",", " ").split()))
    return _for_sending(next(known, of_page))


def _for_sending(charset: str) -> str:
    if charset == "x-user-defined":
        return "cp1252"
    return "utf-8" if charset.startswith(_NEVER_SENT) else charset


def web_name(charset: str) -> str:
    """Gives the web's name for one of Python's codecs."""
    if charset in _NAMES:
        return _NAMES[charset]
    if charset.startswith("cp"):
        return f"windows-{charset[2:]}"
    return re.sub("^ISO(?=[0-9])", "ISO-", charset.upper().replace("_", "-"))


def encoded(text: str, charset: str) -> bytes:
    if unwritten := _UNWRITTEN.get(charset):
        text = "".join(
            f"&#{ord(letter)};" if unwritten.match(letter.encode(charset, "ignore")) else letter
            for letter in text
        )
    return text.encode(charset, "xmlcharrefreplace")


def with_encoded_query(reference: str, charset: str) -> str:
    """Returns the URL with its query in the page's encoding. Its path stays in UTF-8."""

    def escape(match: re.Match[str]) -> str:
        return quote_from_bytes(encoded(match[0], charset))

    path, mark, query = reference.partition("?")
    return path + mark + re.sub(r"[^\x00-\x7f]+", escape, query)
