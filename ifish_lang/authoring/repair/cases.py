"""Compares an old and a new reply to one request, and finds what has become of the old values."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from ...core.errors import Failure, InvalidValue
from ...core.values import Json, as_text, canonical
from ...lang.compile.outputs import Extractor, Variables
from ...lang.templates.selectors import Match, Reply, value_of
from ..infer.document import Spot
from ..infer.search import Search
from ..infer.texts import differs_in_case, key
from .alignment import Alignment, Counterpart

_PASSAGE = 40  # A passage has so many characters.


class Unsure(Exception):
    """Says why no repair is offered."""


@dataclass
class Case:
    """Holds two replies to one request. The service's selectors work on the old one."""

    old: Reply
    new: Reply
    variables: Mapping[str, Json]

    def scope(self, reply: Reply) -> Variables:
        scope = Variables(self.variables)
        scope.reply = reply
        return scope

    @cached_property
    def search(self) -> Search:
        return Search(self.new, math.inf)  # Here the old values decide, and not the costs.

    @cached_property
    def old_search(self) -> Search:
        return Search(self.old)

    @cached_property
    def _old_texts(self) -> set[str]:
        document = self.old_search.document
        if not document:
            return {text for data in self.old_search.data for text in data.leaves}
        spans = set(zip(document.starts, document.ends, strict=True))
        return {document.flat[start:end] for start, end in spans if end - start < 5000}

    def had(self, text: str) -> bool:
        return text in self._old_texts

    def was_there(self, text: str, missing: Iterable[str]) -> bool:
        """Tells whether the old page had it, or a long part of it that is not from a missing value."""
        if text in self._old_texts:
            return len(text) > 5 or not any(map(str.isdigit, text))  # A short number may be there by chance.
        document = self.old_search.document
        parts = (text[start : start + _PASSAGE] for start in range(0, len(text) - _PASSAGE, _PASSAGE))
        return any(
            document and part in document.flat and not any(part in old for old in missing)
            for part in islice(parts, 20)
        )

    def is_at(self, match: Any, spots: Sequence[Spot]) -> bool:
        document = self.search.document
        if not (document and isinstance(match, Match)):
            return False
        return any(document.holds(document.numbers[match.element], spot.element) for spot in spots)

    @cached_property
    def _alignment(self) -> tuple[Alignment, Mapping[Any, int]] | None:
        old = self.old_search.document
        new = self.search.document
        return (Alignment(old, new), old.numbers) if old and new else None

    def _is_old_copy(self, spot: Spot, match: Match) -> bool:
        """Tells whether the spot has the text in other capitals, as the old page had it in some other place."""
        document = self.search.document
        if not document or spot.suffix or spot.pattern:
            return False
        text = as_text(value_of(Match(document.elements[spot.element], document.tree)))
        return differs_in_case(text, as_text(value_of(match))) and text in self._old_text

    @cached_property
    def _old_text(self) -> str:
        tree = self.old.tree()
        return as_text(value_of(Match(tree.root, tree))) if tree else ""

    def counterpart(self, match: Any, extractor: Extractor) -> Counterpart:
        """Returns what has become of an old match."""
        text = key(as_text(value_of(match)))
        found = Counterpart(text, [])
        if isinstance(match, Match) and self._alignment and match.element.tag != "script":
            alignment, numbers = self._alignment
            if match.element in numbers:
                same = [spot for spot in self.search.spots(text) if not self._is_old_copy(spot, match)]
                found = alignment.counterpart(numbers[match.element], same)
                found = found if found.has_changed else found._replace(key=text)
        if extractor.has_value and not (found.has_changed or self.search.spots(text)):
            value = canonical(finished(extractor, match, self.scope(self.old)))
            return Counterpart(self._spellings(extractor).get(value, text), [])
        return found

    @cached_property
    def _known_spellings(self) -> dict[Extractor, dict[str, str]]:
        return {}

    def _spellings(self, extractor: Extractor) -> dict[str, str]:
        """Returns the new page's short texts, by what the template makes of them.

        A price may be written another way.
        """
        document = self.search.document
        known = self._known_spellings
        if extractor not in known:
            known[extractor] = {}
            scope = self.scope(self.new)
            for piece in document.pieces[::-1] if document else ():
                if document and len(piece.key) < 60 and any(map(str.isdigit, piece.key)):
                    value = finished(extractor, document.text_at(piece.element)[:100], scope)
                    if value is not None:
                        known[extractor][canonical(value)] = document.key_at(piece.element)
        return known[extractor]


def finished(extractor: Extractor, match: Any, scope: Variables) -> Json:
    with contextlib.suppress(Failure, InvalidValue):
        return value_of(extractor.transform(match, scope))
    return None
