"""Lists what a rule can change besides its findings. Effects commit together with those, in their order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .values import Json


@dataclass(frozen=True, slots=True)
class Rate:
    """Sets the interest of a fact."""

    fact: int
    interest: float
    tier: int


@dataclass(frozen=True, slots=True)
class RateValues:
    """Sets the interest of each of these values that the fish holds."""

    type: str
    ratings: Sequence[tuple[Json, float]]


@dataclass(frozen=True, slots=True)
class SetState:
    name: str
    value: Json


@dataclass(frozen=True, slots=True)
class SetSeedForms:
    """Notes the normal form of each seed, or why it has none."""

    rows: Sequence[Json]


@dataclass(frozen=True, slots=True)
class Reapply:
    """Has a rule run again on these facts."""

    rule: str
    facts: Sequence[int]


@dataclass(frozen=True, slots=True)
class Post:
    """Sends a request to the fish's inbox."""

    message: Json


Effect = Rate | RateValues | SetState | SetSeedForms | Reapply | Post
