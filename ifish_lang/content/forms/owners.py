"""Finds the form that each control belongs to.

A control belongs to the form that was open in the source, which in a table need not be an ancestor.
The tree does not tell that, so the tags are marked with their places in the source before it is parsed.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..markup import parse_html

_PLACE = "data-ifish-place"
_TAG = re.compile(r"<(?:form|input|select|textarea|button)(?=[\s/>])|</form[\s/]*>", re.I | re.A)
_MARK = re.compile(rf"<template {_PLACE}=\d+></template>| {_PLACE}=\d+ ")


def marked_tree(text: str) -> LexborHTMLParser:
    def mark(tag: re.Match[str]) -> str:
        if tag[0].startswith("</"):  # A template may stand anywhere, and moves nothing else.
            return f"{tag[0]}<template {_PLACE}={tag.start()}></template>"
        return f"{tag[0]} {_PLACE}={tag.start()} "

    return parse_html(_TAG.sub(mark, text))


def unmarked(text: str | None) -> str:
    """Takes the marks out of what only looked like a tag, as in a textarea."""
    return _MARK.sub("", text or "")


def attributes_of(node: LexborNode) -> dict[str, str]:
    return {name: unmarked(value) for name, value in node.attributes.items() if name != _PLACE}


def place_of(node: LexborNode) -> int:
    return int(node.attributes.get(_PLACE) or 0)


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """Gives the element, and then its ancestors from the nearest."""
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def owned_nodes(tree: LexborHTMLParser) -> list[tuple[LexborNode, list[LexborNode]]]:
    """Gives each form of a marked tree with its controls, in the order of the tree."""
    forms = {form.mem_id: (form, list[LexborNode]()) for form in tree.css("form")}
    edges = sorted(tree.css(f"form, template[{_PLACE}]"), key=place_of)
    places = [place_of(edge) for edge in edges]
    by_id = {node.id: node for node in reversed(tree.css("[id]")) if node.id}
    for node in tree.css("input, select, textarea, button"):
        before = bisect(places, place_of(node))
        if "form" in node.attributes:
            owner = by_id.get(node.attributes["form"] or "")
        elif before and edges[before - 1].tag == "form":
            owner = edges[before - 1]
        else:
            owner = next((above for above in lineage(node) if above.tag == "form"), None)
        if owner is not None and owner.mem_id in forms:
            forms[owner.mem_id][1].append(node)
    return list(forms.values())
