"""Says whether a type has all its facts, and if not, why. Both classes work by attribute and by key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .values import Json

_TYPES_NAMED = 4
_REASONS_SHOWN = 2


class _Record(dict[str, Json]):
    """Is a dict whose keys are also attributes, so that it is JSON as it stands."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Gap(_Record):
    """Gives one reason why a type is incomplete."""

    rule: str
    kind: str
    count: int
    detail: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.detail}; {self.remedy}"


class Completeness(_Record):
    complete: bool
    reasons: list[Gap]
    types: list[str]  # Of the types that were asked about, these are incomplete.

    def sentence(self, reasons: Sequence[Gap] | None = None) -> str:
        """Returns one line for the user, with the first of its reasons or of the given ones."""
        if self.complete:
            return "It is complete."
        reasons = self.reasons if reasons is None else reasons
        shown = [str(reason) for reason in reasons[:_REASONS_SHOWN]]
        if len(reasons) > _REASONS_SHOWN:
            shown.append(f"`ifish failures` has {len(reasons) - _REASONS_SHOWN:,} more")
        opening = f"{self._subject()} incomplete"
        line = f"{opening}: {'. Also, '.join(shown)}" if shown else opening
        return " ".join(line.split()).removesuffix(".") + "."

    def _subject(self) -> str:
        if not self.types:
            return "The fish is"
        if len(self.types) == 1:
            return f"The type {self.types[0]} is"
        names = self.types
        if len(names) > _TYPES_NAMED + 1:
            names = [*names[:_TYPES_NAMED], f"{len(names) - _TYPES_NAMED:,} more"]
        return f"The types {', '.join(names[:-1])} and {names[-1]} are"


class IncompleteWarning(UserWarning):
    """The rows that were read are not all that there should be."""
