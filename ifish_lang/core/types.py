"""Keeps the types: their ancestry, and what a value must go through to have one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .judges import Judge, judge_for
from .plugins import provided
from .values import Json, plain

# ifish itself gives these types, for what the user is asked and for what the user says.
BUILT_IN_TYPES = frozenset({"question", "like", "dislike", "visit"})
_SHORT_TEXT = 300
_REMEMBERED_FORMS = 20_000


@dataclass(frozen=True)
class TypeInfo:
    parent: str | None = None
    refine: Callable[[Json], Json] | None = None  # It normalises a value, or raises InvalidValue.
    key: Sequence[str] = ()
    prefer: Sequence[str] = ()  # The values of these rules win, where the records of an entity disagree.
    document: bool = False  # Rules on it read its response, and run again when that changes.
    # It says how each field is compared, for records that share no key.
    alike: Mapping[str, str] = field(default_factory=dict)
    distinct: Sequence[str] = ()  # These fields keep alike records apart, if they differ.
    known_by: Sequence[str] = ()  # These fields tell a changed row from a new one, and merge nothing.


class Types:
    def __init__(self, declared: Mapping[str, TypeInfo] | None = None) -> None:
        self._declared = dict(declared or {})
        self._lineages = {name: self._trace(name) for name in self._declared}
        self._refiners = {
            name: [refine for info in reversed(self._infos(name)) if (refine := info.refine)]
            for name in self._declared
        }
        # The same identifiers come again and again, so their normal forms are remembered.
        self.normal_forms: dict[str, dict[str, Json]] = defaultdict(dict)
        self.documents = {name for name in self._declared if any(i.document for i in self._infos(name))}
        keys = {name: [info.key for info in self._infos(name) if info.key] for name in self._declared}
        self.keys = {name: own[0] for name, own in keys.items() if own}
        self._alike = {name: next((i.alike for i in self._infos(name) if i.alike), {}) for name in self.keys}

    @cached_property
    def judge_names(self) -> dict[str, str]:
        """Returns the name of the judge of each type that has one."""
        return {name: judge for name, key in self.keys.items() if (judge := judge_for(key, self.alike(name)))}

    @cached_property
    def judges(self) -> dict[str, Judge[Any]]:
        return {name: provided("judges")[judge] for name, judge in self.judge_names.items()}

    @cached_property
    def only_key_fields(self) -> dict[str, str]:
        """Returns the key field of each type whose records nothing but that one field unites."""
        return {
            name: key[0]
            for name, key in self.keys.items()
            if len(key) == 1 and not (self.alike(name) or name in self.judges)
        }

    def _trace(self, name: str | None) -> list[str]:
        lineage: list[str] = []
        while name is not None and name not in lineage:
            lineage.append(name)
            name = self._declared[name].parent if name in self._declared else None
        return lineage

    def _infos(self, name: str) -> list[TypeInfo]:
        return [self._declared[kind] for kind in self.lineage(name) if kind in self._declared]

    def lineage(self, name: str) -> Sequence[str]:
        """Returns the type itself, and then its ancestors."""
        return self._lineages.get(name) or (name,)

    def family(self, name: str) -> list[str]:
        """Returns the type itself, and then its subtypes."""
        return [name, *sorted(kind for kind, line in self._lineages.items() if name in line[1:])]

    def key(self, name: str) -> Sequence[str]:
        return self.keys.get(name, ())

    def prefer(self, name: str) -> Sequence[str]:
        return next((info.prefer for info in self._infos(name) if info.prefer), ())

    def alike(self, name: str) -> Mapping[str, str]:
        return self._alike.get(name, {})

    def distinct(self, name: str) -> Sequence[str]:
        return next((info.distinct for info in self._infos(name) if info.distinct), ())

    def known_by(self, name: str) -> Sequence[str]:
        return next((info.known_by for info in self._infos(name) if info.known_by), ())

    def refines(self, name: str) -> bool:
        """Tells whether the type changes or checks its values in any way of its own."""
        return bool(self._refiners.get(name))

    def normalize(self, name: str, value: object) -> Json:
        """Returns the value in the normal form of the type, or None if nothing is left of it."""
        if type(value) is not str or len(value) > _SHORT_TEXT or not self._refiners.get(name):
            return self._refine(name, value)
        known = self.normal_forms[name]
        if value not in known:
            if len(known) >= _REMEMBERED_FORMS:
                known.clear()
            result = self._refine(name, value)
            known[value] = result
            return result
        return known[value]

    def _refine(self, name: str, value: object) -> Json:
        result = plain(value)
        for refine in self._refiners.get(name, ()):
            if result is None:
                break
            result = refine(result)
        return result
