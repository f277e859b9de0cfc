"""Holds the changes that a repair makes to a spec's selectors, and the fields that it leaves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...lang.compile.outputs import Extractor
from ..infer.selector import Selector
from .findings import Address
from .quantities import wants_current


class Change(NamedTuple):
    selector: Selector
    first: bool = False  # It has further matches, which are not wanted.
    replaces_template: bool = False
    template: str | None = None


@dataclass
class Mending:
    changes: dict[Address, Change] = field(default_factory=dict)
    left: dict[Address, str] = field(default_factory=dict)  # Each has the reason why no selector is sure.
    removed: list[Address] = field(default_factory=list)


def as_it_is(extractor: Extractor) -> Selector:
    selector = Selector(str(extractor.language), str(extractor.expression), -10.0, json=extractor.json)
    return replace(selector, current=extractor.current or extractor.or_sale, or_sale=extractor.or_sale)


def kept_current(selector: Selector, olds: Sequence[Any]) -> Selector:
    is_in_page = selector.language in ("css", "xpath") and not selector.json
    return replace(selector, current=True) if is_in_page and wants_current(olds) else selector


def differs(selector: Selector, extractor: Extractor, subjects: Iterable[Any]) -> bool:
    """Tells whether the spec must change. It gains `current` alone only where that gives another value."""
    now = as_it_is(extractor)
    if replace(selector, current=now.current) != now:
        return True
    return any(selector.texts(subject, False) != now.texts(subject, False) for subject in subjects)
