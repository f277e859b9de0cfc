"""Divides a reply into numbered parts to point at, and finds the parts that a selector matches."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...content.markup import Element
from ...content.plain_html import DROPPED, KEPT
from ...core.errors import UsageError
from ...core.values import Json
from ...lang.templates.selectors import Match, Reply
from ..infer.choice import Selectors
from ..infer.document import Document
from ..infer.search import Search
from ..infer.texts import key

MAX_PARTS = 50_000
_OF_ELEMENT = re.compile(r"::(?:text|attr\([^)]*\))$|/(?:text\(\)|@[\w:-]+)(?:\[\d+\])?$")
_SHOWN_AS = {"details": "div", "summary": "div", "main": "div", "mark": "span", "form": "div", "body": "div"}


class _Leaf(str):
    """Holds a value of JSON that knows its number, wherever a selector takes it."""

    number: int


class Outline:
    """Holds a reply's `parts`.

    Each has its `parent`'s place, and is a `text`, or else a `tag` that may have a `url`.
    """

    def __init__(self, reply: Reply) -> None:
        search = Search(reply)
        self._reply = reply
        self._document = search.document
        self.parts: list[dict[str, Json]] = []
        self._places: dict[Element, int] = {}
        self._data: Json = None
        if self._document:
            self._copy_tree(self._document)
        elif search.data:
            self._data = self._copy_data(reply.data(), self._add(None, tag="pre"), "")
        else:
            raise UsageError(
                f"it is {reply.response.media_type or 'of no media type'}; teach reads HTML, JSON and XML"
            )

    def _add(self, parent: int | None, **part: Json) -> int:
        if len(self.parts) == MAX_PARTS:
            raise UsageError(f"the page has over {MAX_PARTS:,} parts, too many to show; use `ifish teach`")
        self.parts.append({"parent": parent, **part})
        return len(self.parts) - 1

    def _copy_tree(self, document: Document) -> None:
        stack: list[tuple[int | None, Any]] = [(None, document.tree.root)]
        while stack:
            parent, node = stack.pop()
            if isinstance(node, str):
                self._add(parent, text=node)
            elif (
                node in document.numbers and (place := self._copy_element(document, node, parent)) is not None
            ):
                inner = [node.text, *(each for child in node for each in (child, child.tail))]
                stack += [(place, each) for each in reversed(inner) if each is not None and each != ""]

    def _copy_element(self, document: Document, element: Element, parent: int | None) -> int | None:
        tag = str(element.tag).rpartition("}")[2]
        number = document.numbers[element]
        if not document.tree.is_html:
            self._add(self._add(parent, tag="dt"), text=tag)
            place = self._add(parent, tag="dd", url=element.get("href"))
        elif tag in DROPPED:
            return None
        else:
            link = {"a": "href", "img": "src"}.get(tag)
            url = link and document.text_at(number, f"::attr({link})")
            place = self._add(parent, tag=_SHOWN_AS.get(tag, tag if tag in KEPT else "span"), url=url or None)
            if tag == "img":
                self._add(place, text=f"▣ {element.get('alt') or ''}")
        self._places[element] = place
        return place

    def _copy_data(self, value: Json, parent: int, margin: str) -> Json:
        """Gives the value, with a `_Leaf` for each text and number."""
        if not isinstance(value, (dict, list)):
            leaf = _Leaf(value if isinstance(value, str) else json.dumps(value))
            leaf.number = self._add(parent, tag="var")
            self._add(leaf.number, text=str(leaf))
            return None if value is None else leaf
        copy = {}
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            self._add(parent, text=f"\n{margin}{'-' if isinstance(name, int) else f'{name}:'} ")
            copy[name] = self._copy_data(inner, parent, margin + "  ")
        return copy if isinstance(value, dict) else list(copy.values())

    def matched_by(self, selectors: Selectors) -> list[int]:
        """Returns the places of the parts that hold the values."""
        rows, selector, many = selectors
        whole = self._reply if self._document else self._data
        holder = replace(selector, expression=_OF_ELEMENT.sub("", selector.expression))
        places: list[int | None] = []
        for subject in rows.matches(whole) if rows else [whole]:
            # The selector reads data within the page.
            if self._document and (selector.json or selector.language == "json"):
                places += self._showing(self._document, selector.texts(subject, many))
                continue
            for match in (holder.matches(subject) if holder.expression else [subject])[: None if many else 1]:
                places.append(
                    self._places.get(match.element)
                    if isinstance(match, Match)
                    else getattr(match, "number", None)
                )
        return sorted({place for place in places if place is not None})

    def _showing(self, document: Document, texts: list[str]) -> Iterator[int | None]:
        for wanted in filter(None, map(key, texts)):
            yield from (
                self._places.get(document.elements[spot.element]) for spot in document.spots(wanted)[:1]
            )
