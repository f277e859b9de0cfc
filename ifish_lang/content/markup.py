"""Parses HTML and XML, and finds the text that a reader would see in them."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from ..core.errors import Failure
from . import urls
from .flawed_xml import mended_xml
from .reader_protocol import PARSING_SECONDS, command, framed
from .text import BLOCKS as BLOCKS
from .text import HIDDEN as HIDDEN
from .text import fold as fold
from .text import visible_text as visible_text

Element = Any  # It is an element of lxml.

_BARE_ROWS = re.compile(r"(?i)\s*<(?:tr|tbody)[\s>]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"""[\s"'&<>/{\x00-\x1f]""")
_TRUSTED_TAGS = 30_000


@dataclass(frozen=True)
class Tree:
    root: Element
    base: str | None
    is_html: bool
    prefixes: dict[str, str] = field(default_factory=dict)
    unprefixed: frozenset[str] = frozenset()  # These default namespaces were taken off the tags.
    flaw: str | None = None  # It is the flaw of XML that had to be mended.


def parse_html(text: str) -> LexborHTMLParser:
    # Parsing takes the square of the nesting, and cannot be interrupted, so another process tries many tags first.
    if has_many_tags(text):
        _require_quick_parse(text)
    # The reply to a "load more" may be bare rows, whose tags the parser drops outside a table.
    return LexborHTMLParser(f"<table>{text}" if _BARE_ROWS.match(text) else text)


def has_many_tags(text: str | bytes) -> bool:
    if len(text) <= _TRUSTED_TAGS * 3:  # A tag has three characters or more.
        return False
    return (text.count("<") if isinstance(text, str) else text.count(b"<")) > _TRUSTED_TAGS


def _require_quick_parse(text: str) -> None:
    # The process has a group of its own, so that Ctrl-C does not pass for an overrun.
    ended = subprocess.run(command(), input=framed(text), capture_output=True, process_group=0)
    if ended.returncode < 0:
        raise Failure(f"the HTML is nested too deeply to be parsed within the limit of {PARSING_SECONDS} s")


def base_url(page: LexborHTMLParser, url: str | None) -> str | None:
    base = page.css_first("base[href]") if page.tags("base") else None
    return (base and urls.resolve(base.attributes["href"] or "", url)) or url


def html_tree(page: LexborHTMLParser, url: str | None) -> Tree:
    """Copies the browser's tree into lxml, for XPath and CSS. The parser of lxml would build another tree."""
    from lxml import etree

    parser = etree.HTMLParser(huge_tree=True)
    builder = etree.TreeBuilder(parser=parser)
    node = page.root
    open_now = []
    start = builder.start
    data = builder.data
    end = builder.end
    while node is not None:
        tag = node.tag or "-"
        if tag == "-text":
            data(_NOT_IN_XML.sub(" ", node.text_content or ""))
        elif tag == "-comment":
            builder.comment(re.sub("--+|-$", " ", _NOT_IN_XML.sub(" ", (node.html or "")[4:-3])))
        elif tag[0] != "-":
            tag = tag.lower()
            attributes = {name.lower(): value or "" for name, value in node.attributes.items()}
            try:
                element = start(tag, attributes)
            except ValueError:  # Lxml takes fewer characters than HTML.
                tag = _NOT_IN_NAME.sub("_", tag)
                legal = {
                    _NOT_IN_NAME.sub("_", name): _NOT_IN_XML.sub(" ", text)
                    for name, text in attributes.items()
                }
                element = start(tag, legal)
            if tag == "template":  # Its content is no part of the tree.
                element.extend(
                    etree.fromstring(_NOT_IN_XML.sub(" ", node.html or ""), parser).find(".//template")
                )
            open_now.append((node, tag))
        following = node.next if tag[0] == "-" else node.child
        while following is None and open_now:
            closed, tag = open_now.pop()
            end(tag)
            following = closed.next if open_now else None
        node = following
    return Tree(builder.close(), base_url(page, url), is_html=True)


def xml_tree(text: str, url: str | None) -> Tree:
    """Raises ValueError for XML that cannot be mended. The parser's own recovery would silently change values."""
    from lxml import etree

    # The text is decoded already, so the parser must ignore the encoding that it declares.
    content = text.encode(errors="replace")
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True)
    flaw = None
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        flaw = error.msg
        try:
            root = etree.fromstring(mended_xml(content), parser)
        except etree.XMLSyntaxError as remaining:
            raise ValueError(remaining.msg) from None
    prefixes = {}
    unprefixed = set()
    for element in root.iter(etree.Element):
        prefixes.update({prefix: uri for prefix, uri in element.nsmap.items() if prefix})
        if element.prefix is None and element.tag.startswith("{"):
            uri, _, element.tag = element.tag[1:].rpartition("}")
            unprefixed.add(uri)
    return Tree(root, url, False, prefixes, frozenset(unprefixed), flaw)


def tree_of_text(text: str, url: str | None) -> Tree:
    """Parses markup inside a value, such as HTML in a JSON string."""
    if not text.lstrip().startswith("<?xml"):
        return html_tree(parse_html(text), url)
    try:
        return xml_tree(text.partition("?>")[2], url)
    except ValueError as error:
        raise Failure(f"the text is not well-formed XML: {error}") from None
