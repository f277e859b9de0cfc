"""Holds the selectors that the search gives, with their costs and their form in a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...content.tags import strip_tags
from ...core.errors import Failure
from ...core.values import Json, as_text
from ...lang.compile.current import with_current_prices
from ...lang.templates.selectors import Select, chained, compile_selector, json_selector, value_of
from .texts import quoted


@dataclass(frozen=True)
class Selector:
    language: str
    expression: str
    # The lower it is, the likelier the selector is to be meant and to last.
    cost: float = field(compare=False)
    # It has the key of each match on the taught page.
    found: tuple[str, ...] = field(default=(), compare=False)
    json: str | None = None  # It is a path in each match.
    pattern: str | None = None  # It takes the value out of each match.
    has_markup: bool = False
    # It selects in a menu, the page's title or the like.
    is_aside: bool = field(default=False, compare=False)
    current: bool = False
    or_sale: bool = False

    def keys(self) -> dict[str, Json]:
        keys: dict[str, Json] = {self.language: self.expression} | ({"json": self.json} if self.json else {})
        if self.current:
            keys["or-sale" if self.or_sale else "current"] = True
        return keys

    def filters(self) -> list[str]:
        return ["striptags"] * self.has_markup + ([f"regex({quoted(self.pattern)})"] if self.pattern else [])

    def matches(self, subject: Any) -> list[Any]:
        """Returns the matches as a spec with this selector would find them."""
        try:
            select = _compiled(self.language, self.expression, self.json)
            found = (with_current_prices(select, self.or_sale) if self.current else select)(subject)
        except (Failure, ValueError):
            return []
        return [match for match in (found if isinstance(found, list) else [found]) if match is not None]

    def texts(self, subject: Any, many: bool) -> list[str]:
        texts = [as_text(value_of(match)) for match in self.matches(subject)[: None if many else 1]]
        if self.has_markup:
            texts = list(map(strip_tags, texts))
        if self.pattern:
            texts = [found[1] for text in texts if (found := re.search(self.pattern, text))]
        return list(filter(None, texts))


@lru_cache(1000)
def _compiled(language: str, expression: str, json: str | None) -> Select:
    select = compile_selector(language, expression, {})
    return chained(select, json_selector(json)) if json else select


def shortest(keys: Mapping[str, Json], inherited: str) -> Json:
    """Returns the shortest form of a field. One in its parent's language needs no mapping."""
    return keys[inherited] if list(keys) == [inherited] and "{{" not in keys[inherited] else dict(keys)


@dataclass
class Rows:
    """Holds a selector for records, and for each field the selectors within a record, the best first."""

    selector: Selector
    fields: dict[str, list[Selector]]
    cost: float
