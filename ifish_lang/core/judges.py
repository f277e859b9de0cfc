"""Defines the judge, by which a plug-in brings what it knows of one kind of record to their merging."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from .plugins import provided
from .values import Json

Traits = TypeVar("Traits", bound=Hashable)


class Verdict(NamedTuple):
    """Says what two records are to each other. By default, nothing speaks for or against their being one."""

    strength: int = 0  # From 1 to 9, they are one. A record goes with the rival that it fits more strongly.
    reason: str = ""  # It says what agrees, or why the judge is unsure.
    contradicts: bool = False  # No third record may unite them either.
    is_unsure: bool = False  # They stay apart, and the user is asked.


class Judge(Generic[Traits]):
    """Compares the records of the types that it takes. Each method must depend on its arguments alone."""

    version = 1  # Raise it when a verdict or a block changes. A fish then compares its records anew.

    def takes(self, key: Sequence[str], alike: Mapping[str, str]) -> bool:
        """Tells whether it judges a type that has this `key` and `alike`."""
        raise NotImplementedError

    def read(self, record: Mapping[str, Json]) -> Traits:
        """Returns what the other methods need of a record. It is called several times for each."""
        raise NotImplementedError

    def mark(self, traits: Traits) -> str:
        """Returns a text by which the user's rulings know the record. It must be the same in every version."""
        raise NotImplementedError

    def blocks(self, traits: Traits) -> Iterable[str]:
        """Returns texts that few records share. Only those that share one, or a key, or are alike, are compared."""
        return ()

    def compare(self, one: Traits, other: Traits, are_alike: bool) -> Verdict:
        """Judges two records, whatever their keys. `are_alike` is what the type's `alike` says of them."""
        raise NotImplementedError

    def outweighs_key(self, one: Traits, other: Traits) -> bool:
        """Tells whether two records must stay apart even if keys connect them."""
        return False


def judge_for(key: Sequence[str], alike: Mapping[str, str]) -> str | None:
    """Returns the name of the judge of such a type. Where several take it, the last plug-in's last one counts."""
    judges = provided("judges")
    return next((name for name in reversed(list(judges)) if judges[name].takes(key, alike)), None)
