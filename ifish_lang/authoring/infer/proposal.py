"""Holds what inference proposes for a service, from its replies."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...core.values import Json
from .choice import Selectors


@dataclass
class Proposal:
    """Holds a proposal, whose `output` goes into the spec as it is."""

    output: Json
    is_list: bool
    key: str | None = None  # This field identifies a record.
    links: list[str] = field(default_factory=list)  # These fields hold links, and the row's own is first.
    notes: list[str] = field(default_factory=list)
    selectors: dict[str, Selectors] = field(default_factory=dict)  # These give the example values.
