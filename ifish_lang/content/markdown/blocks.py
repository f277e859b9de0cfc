"""Writes a tree as CommonMark, with the tables of GitHub's Markdown."""

from __future__ import annotations

import re
from itertools import groupby

from .. import urls
from .inline import (
    BREAK,
    CODE,
    READY,
    Run,
    Style,
    as_paragraph,
    backticks_around,
    code_span,
    destination,
    escaped,
    lines_of,
    visible,
    without_controls,
)
from .nodes import BLOCKS, HEADINGS, Node
from .tables import holds_data, table_text

MAX_NESTING = 9  # Parsers drop lists and quotations that lie much deeper.
_RULE = "***"
_EMPHASIS = {"em": "*", "i": "*", "strong": "**", "b": "**"}
_OTHER_MARKS = {
    **dict.fromkeys(("code", "tt", "kbd", "samp"), CODE),
    **dict.fromkeys(("del", "s", "strike"), "del"),
    "sup": "sup",
    "sub": "sub",
}
_SCHEMES = ("http:", "https:", "file:", "ftp:", "mailto:", "tel:")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#-]+)")
_NO_LANGUAGE = ("default", "none", "plaintext")
_LIST_START = re.compile(r"[-+] |1[.)] ")
_MARKER = re.compile(r"(?:\d+([.)])|([-+])) ")


def fenced(code: str, language: str = "") -> str:
    fence = backticks_around(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def _language_of(node: Node) -> str:
    named = _LANGUAGE.search(node.get("class"))
    language = named[1] if named else node.get("data-language") or node.get("data-lang")
    return language if re.fullmatch(r"[\w+#-]+", language) and language not in _NO_LANGUAGE else ""


def _gather_code(node: Node, parts: list[str]) -> None:
    for child in node.children:
        if isinstance(child, str):
            parts.append(child)
        elif child.tag == "br":
            parts.append("\n")
        else:
            _gather_code(child, parts)
            # Some highlighters make a block of each line.
            if child.tag in BLOCKS and child.children and parts and not parts[-1].endswith("\n"):
                parts.append("\n")


def _code_of(node: Node) -> str:
    parts: list[str] = []
    _gather_code(node, parts)
    return without_controls("".join(parts)).replace("\r", "").lstrip("\n").rstrip()


def _prefixed(text: str, first: str, others: str) -> str:
    head, *rest = text.split("\n")
    return "\n".join([first + head, *(others + line if line else others.rstrip() for line in rest)])


class Writer:
    """Collects the blocks of one container, such as the page or an item of a list.

    In a heading or a cell it `is_flat`: there Markdown allows only lines of text.
    """

    def __init__(self, base: str, nesting: int = 0, is_flat: bool = False) -> None:
        self._base = base
        self._nesting = nesting
        self._is_flat = is_flat
        self._blocks: list[str] = []
        self._runs: list[Run] = []
        self._language = ""

    def blocks_of(self, children: list[Node | str], style: Style) -> list[str]:
        self._add_all(children, style)
        self._end_paragraph()
        while self._blocks and self._blocks[-1] == _RULE:
            self._blocks.pop()
        return self._blocks

    def _add_all(self, children: list[Node | str], style: Style) -> None:
        for child in children:
            if isinstance(child, str):
                self._runs.append((style, child))
            elif child.tag in BLOCKS:
                self._end_paragraph()
                self._add_block(child, style)
                self._end_paragraph()
            else:
                self._add_inline(child, style)

    def _end_paragraph(self) -> None:
        runs = self._runs
        self._runs = []
        if not any(text.strip() for _, text in runs):
            return
        paragraphs = [list(lines) for has_text, lines in groupby(lines_of(runs), bool) if has_text]
        for lines in paragraphs:
            self._blocks += lines if self._is_flat else [as_paragraph(lines)]

    def _address(self, reference: str) -> str:
        url = urls.resolve(reference, self._base) if reference else None
        return url if url and url.startswith(_SCHEMES) else ""

    def _add_inline(self, node: Node, style: Style) -> None:
        tag = node.tag
        if tag == "a":
            style = Style(self._address(node.get("href")), style.mark)
        elif tag == "br":
            self._runs.append((Style("", BREAK), ""))
        elif tag in ("img", "object"):
            self._add_image(node, style)
        elif tag == "math" and node.get("alttext"):
            self._runs.append((Style(style.link, CODE), node.get("alttext")))
            return
        elif tag in _OTHER_MARKS and style.mark != CODE:
            style = Style(style.link, _OTHER_MARKS[tag])
        elif tag in _EMPHASIS and not style.mark:
            style = Style(style.link, _EMPHASIS[tag])
        self._add_all(node.children, style)

    def _add_image(self, node: Node, style: Style) -> None:
        if source := self._address(node.get("data-src") or node.get("src") or node.get("data")):
            image = f"![{escaped(visible(node.get('alt')))}]({destination(source)})"
            self._runs.append((Style(style.link, READY), image))

    def _add_block(self, node: Node, style: Style) -> None:
        tag = node.tag
        may_nest = not self._is_flat and self._nesting < MAX_NESTING
        if tag == "pre":
            self._add_code(node)
        elif tag in ("ul", "ol", "menu") and may_nest:
            self._add_list(node, style)
        elif tag == "blockquote" and may_nest:
            if blocks := Writer(self._base, self._nesting + 1).blocks_of(node.children, style):
                self._blocks.append(_prefixed("\n\n".join(blocks), "> ", "> "))
        elif self._is_flat:
            self._add_all(node.children, style)
        elif tag in HEADINGS:
            if text := " ".join(self._lines(node, style)):
                self._blocks.append("#" * int(tag[1]) + " " + re.sub("#$", r"\\#", text))
        elif tag == "table" and holds_data(node):
            self._add_all([child for child in node.elements() if child.tag == "caption"], style)
            if text := table_text(node, lambda cell: "<br>".join(self._lines(cell, style))):
                self._blocks.append(text)
        elif tag == "hr":
            if self._blocks and self._blocks[-1] != _RULE:
                self._blocks.append(_RULE)
        elif tag in ("dt", "summary"):
            self._add_all(node.children, Style(style.link, style.mark or "**"))
        else:
            outer = self._language
            if node.has_code:
                self._language = _language_of(node) or outer
            self._add_all(node.children, style)
            self._language = outer

    def _lines(self, node: Node, style: Style) -> list[str]:
        return Writer(self._base, is_flat=True).blocks_of(node.children, style)

    def _add_code(self, node: Node) -> None:
        code = _code_of(node)
        if self._is_flat:
            self._blocks += [code_span(line) if line.strip() else "" for line in code.split("\n")]
        elif code:
            named = (_language_of(each) for each in [node, *node.elements()[:2]])
            self._blocks.append(fenced(code, next(filter(None, named), self._language)))

    def _add_list(self, node: Node, style: Style) -> None:
        # What stands between the items, such as a list that should be inside one, goes with the item before it.
        items: list[list[Node | str]] = [[]]
        for child in node.children:
            if not isinstance(child, str) and child.tag == "li":
                items.append([])
            items[-1].append(child)
        # Two lists in a row would be read as one if they had the same sign.
        earlier = _MARKER.match(self._blocks[-1]) if self._blocks else None
        signs = ".)" if node.tag == "ol" else "-+"
        sign = signs[1] if earlier and signs[0] in earlier.groups() else signs[0]
        start = node.get("start")
        first = int(start) if start.isdecimal() and len(start) < 9 else 1
        texts: list[str] = []
        for children in items:
            if blocks := Writer(self._base, self._nesting + 1).blocks_of(children, style):
                marker = f"{first + len(texts)}{sign} " if node.tag == "ol" else f"{sign} "
                is_tight = len(blocks) == 2 and _LIST_START.match(blocks[1]) and blocks[0][0] != "|"
                text = ("\n" if is_tight else "\n\n").join(blocks)
                texts.append(_prefixed(text, marker, " " * len(marker)))
        if texts:
            self._blocks.append(("\n\n" if any("\n\n" in text for text in texts) else "\n").join(texts))


def markdown_text(nodes: list[Node], base: str) -> str:
    """Returns the Markdown of the nodes, whose links are relative to the base."""
    return "\n\n".join(Writer(base).blocks_of([*nodes], Style()))
