"""Writes a repair's changes into the text of a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ...lang.compile.outputs import Extractor
from ...lang.compile.rules import Definition
from ...lang.spec.model import Node
from ..infer.selector import shortest
from . import edits
from .changes import Change, Mending
from .findings import Address


class Rewriter:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._node = definition.node

    def text(self, mending: Mending) -> str:
        text = self._node.spec.source.text
        for address, change in self._with_bare_fields(mending.changes).items():
            if address not in mending.left:
                text = self._edited(text, address, change, mending.changes)
        for address in mending.left:
            text = self._marked_lost(text, address)
        for address in sorted(mending.removed, reverse=True):
            *outer, last = self._at(address)[0].path
            if isinstance(last, int):
                text = edits.without_item(text, outer, last)
            else:
                text = edits.updated(text, outer, {last: None})
        return text

    def _marked_lost(self, text: str, address: Address) -> str:
        """Marks a field as lost. Its old selector must not run, since it may now find another field's values."""
        node, extractor = self._at(address)
        if isinstance(node.value, dict):
            return edits.updated(text, node.path, {"lost": True})
        return edits.replaced(text, node.path, {str(extractor.language): node.value, "lost": True})

    def _at(self, address: Address) -> tuple[Node, Extractor]:
        node = self._node["output"].each()[int(address[0])]
        output = self._definition.outputs[int(address[0])]
        return (node["fields"][address[1]], output.fields[str(address[1])]) if address[1:] else (node, output)

    def _with_bare_fields(self, changes: Mapping[Address, Change]) -> dict[Address, Change | None]:
        """Adds the bare fields, which are in their output's language and must name their own once that changes."""
        bare: dict[Address, Change | None] = {
            (*address, name): None
            for address in changes
            for name, inner in self._at(address)[1].fields.items()
            if len(address) == 1 and inner.language
        }
        return bare | dict(changes)

    def _edited(
        self, text: str, address: Address, change: Change | None, changes: Mapping[Address, Change]
    ) -> str:
        node, extractor = self._at(address)
        outer = changes[address[:1]].selector if address[:1] in changes else self._at(address[:1])[1]
        inherited = "json" if outer.json else outer.language or "json"
        if change is None:
            is_kept = isinstance(node.value, dict) or extractor.language == inherited
            return text if is_kept else edits.replaced(text, node.path, {extractor.language: node.value})
        selector = replace(change.selector, or_sale=extractor.or_sale)
        keys = (
            {"json": None, "lost": None}
            | selector.keys()
            | ({"first": True} if change.first and not address[1:] else {})
        )
        template = change.template if change.replaces_template else node["value"].value
        if filters := "".join(f" | {each}" for each in selector.filters() if each not in str(template)):
            template = re.sub(r"\bitem\b", lambda _: f"item{filters}", template or "{{ item }}")
        if template != node["value"].value:
            keys["value"] = template
        if isinstance(node.value, dict):
            return edits.updated(text, node.path, keys, (str(extractor.language), selector.language))
        return edits.replaced(text, node.path, shortest({k: v for k, v in keys.items() if v}, inherited))
