"""Mends the flaws of XML that was pasted together by a program, where there is only one thing that it can mean."""

from __future__ import annotations

import re
from html.entities import html5

_START = re.compile(rb"<\?xml\s|<(?:rss|feed|rdf:RDF|urlset|sitemapindex|opml)[\s>]")
_ROOT = re.compile(rb"(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>|\s)*+<([\w:.-]+)", re.S)
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SIGN = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(#?\w{1,32};)?|<(?=[\s\d=])", re.S)
_OWN = (b"amp;", b"lt;", b"gt;", b"quot;", b"apos;")
_PREAMBLE = 8192  # A server's own warnings may take so many bytes.


def opening_of(content: bytes) -> bytes:
    """Returns the XML without what a server has printed before it, unless that is a web page."""
    found = _START.search(content, 0, _PREAMBLE)
    is_page = found and re.search(rb"(?i)<!doctype html|<html|<body", content[: found.start()])
    return content[found.start() :] if found and not is_page else content.lstrip()


def root_name(content: bytes) -> str:
    root = _ROOT.match(content[: 2 * _PREAMBLE])
    return root[1].decode() if root else ""


def mended_xml(content: bytes) -> bytes:
    """Puts right HTML's entities, a bare & or <, control characters, and text around the document."""
    content = _CONTROL.sub(b"", opening_of(content))
    closing = f"</{root_name(content)}>".encode()
    if (end := content.rfind(closing)) > 0 and not content[end + len(closing) :].lstrip().startswith(
        b"<?xml"
    ):
        content = content[: end + len(closing)]
    declared = re.findall(rb"<!ENTITY\s+(\w+)", content[:_PREAMBLE])

    def escaped(sign: re.Match[bytes]) -> bytes:
        name = sign[1] or b""
        if sign[0].startswith(b"<!") or name in _OWN or name[:-1] in declared:
            return sign[0]
        if number := re.fullmatch(rb"#(?:(\d+)|x([\da-fA-F]+));", name):
            code = int(number[1]) if number[1] else int(number[2], 16)
            return b"" if code < 32 and code not in (9, 10, 13) else sign[0]
        if name and name.decode() in html5:
            return "".join(f"&#{ord(character)};" for character in html5[name.decode()]).encode()
        return b"&lt;" if sign[0] == b"<" else b"&amp;" + name

    return _SIGN.sub(escaped, content)
