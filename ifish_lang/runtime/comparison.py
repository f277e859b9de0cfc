"""Compares what one application finds now with what it found before, leaving out what an edit has changed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ..core.clues import clues
from ..core.types import Types
from ..core.values import Json, canonical


class Records:
    """Looks up the values of one type by key, or else by the fields that both sides have."""

    def __init__(self, types: Types, type_name: str, values: Sequence[Json]) -> None:
        self._types = types
        self._type = type_name
        self.values = values
        self._by_fields: dict[frozenset[str], dict[str, list[int]]] = {}

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(name for value in self.values if isinstance(value, dict) for name in value)

    @cached_property
    def filled(self) -> frozenset[str]:
        """Returns the fields that are not null in all."""
        records = (value for value in self.values if isinstance(value, dict))
        return frozenset(name for record in records for name in record if record[name] is not None)

    @cached_property
    def by_key(self) -> dict[bytes, int]:
        return {key: place for place, value in enumerate(self.values) for key in self._keys(value)}

    def _keys(self, value: Json) -> list[bytes]:
        return clues(self._types, self._type, value).surest

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(map(canonical, self.values))

    def has(self, value: Json) -> bool:
        return canonical(value) in self.texts

    def column(self, name: str) -> set[str]:
        return {canonical(value.get(name)) for value in self.values if isinstance(value, dict)}

    def agreeing(self, value: Json, fields: frozenset[str]) -> list[int]:
        """Returns the places of the records that equal the value in these fields, as far as they have them."""
        shared = fields & self.fields
        if shared not in self._by_fields:
            self._by_fields[shared] = {}
            for place, own in enumerate(self.values):
                self._by_fields[shared].setdefault(_text(own, shared), []).append(place)
        return self._by_fields[shared].get(_text(value, shared), [])

    def place_of(self, value: Json, fields: frozenset[str]) -> int | None:
        """Returns where the same record stands. Without a key, it must agree in these fields."""
        if self.by_key and (keys := self._keys(value)):
            return next((self.by_key[key] for key in keys if key in self.by_key), None)
        return next(iter(self.agreeing(value, fields)), None)

    def find(self, value: Json, fields: frozenset[str]) -> Json:
        place = self.place_of(value, fields)
        return None if place is None else self.values[place]


def _text(value: Json, fields: frozenset[str]) -> str:
    if isinstance(value, dict) and fields:
        return canonical([value.get(name) for name in sorted(fields)])
    return canonical(value)


class Comparison:
    """Compares one type. The earlier rule found `stored`, and today's finds `reread` in the same replies."""

    def __init__(
        self,
        stored: Records,
        reread: Records | None,
        current: Records,
        same_request: bool,
        has_fixed_fields: bool,
    ) -> None:
        self._has_fixed_fields = has_fixed_fields
        self._stored = stored
        self._current = current
        self._reread = reread if reread and self._fits(reread) else None
        is_unaffected = reread and reread.texts == stored.texts
        self._is_exact = bool(same_request and is_unaffected)
        has_other_fields = reread and has_fixed_fields and not current.fields <= reread.fields
        # Whether today's rule would not have given the stored values, or some of the current ones.
        self.is_reshaped = bool(has_other_fields or (reread and not stored.texts <= reread.texts))

    def _fits(self, reread: Records) -> bool:
        """Tells whether today's rule can read the old reply, which it cannot after a redesign."""
        if not reread.values:
            return not self._stored.values
        return bool(reread.by_key or not self._current.by_key)

    @cached_property
    def _readable(self) -> frozenset[str]:
        """Returns the fields that today's rule can read in the old reply."""
        return self._reread.filled if self._reread else frozenset()

    @cached_property
    def _shared(self) -> frozenset[str]:
        """Returns the fields that both versions of the rule give."""
        return self._stored.fields & self._current.fields

    @cached_property
    def _unaffected(self) -> frozenset[str]:
        """Returns the fields in which both versions of the rule read the same from the old reply."""
        reread = self._reread
        names = self._readable & self._stored.fields
        return frozenset(
            name for name in names if reread and self._stored.column(name) <= reread.column(name)
        )

    def before(self, value: Json) -> Json:
        """Returns a current value as it was before, in today's shape, or None if it is new."""
        if self._is_exact and not self._stored.by_key:
            return value if self._stored.has(value) else None
        stored = self._stored.find(value, self._shared)
        if self._is_exact:
            return stored
        reread = self._reread and self._reread.find(value, self._readable)
        if stored is None and reread is None:
            return None
        if not (
            self._current.by_key and isinstance(value, dict)
        ):  # Without a key a value cannot change, but only come and go.
            is_new = stored is None and not self._shared <= self._readable
            return None if is_new else value
        earlier = dict(value)
        if isinstance(reread, dict):
            earlier |= {name: reread.get(name) for name in self._readable & self._current.fields}
        if isinstance(stored, dict):
            # Pages that different versions have read may differ in their fields.
            names = stored.keys() & value.keys() if self._has_fixed_fields else self._shared
            read = {name for name, held in (reread or {}).items() if held is not None}
            earlier |= {name: stored.get(name) for name in names - read}
        return {name: held for name, held in earlier.items() if name in value or held is not None}

    def still_has(self, value: Json) -> bool:
        return self._current.find(value, self._shared) is not None

    def is_gone(self, value: Json) -> bool:
        """Tells whether the source has dropped a stored value."""
        if self._is_exact and not self._stored.by_key:
            return not self._current.has(value)
        if self.still_has(value):
            return False
        if not self._reread:
            return True
        if self._reread.find(value, self._readable & self._stored.fields) is not None:
            return True
        # The edit has left the value out, or spells it in another way.
        twins = [self._reread.values[place] for place in self._reread.agreeing(value, self._unaffected)]
        return bool(twins) and all(self._current.find(twin, self._readable) is None for twin in twins)
