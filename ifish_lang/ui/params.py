"""The parameters of a request, from its query or its JSON."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.errors import InvalidValue, UsageError
from ..core.values import Json, plain

MAX_ROWS = 1000


class Params:
    def __init__(self, given: Mapping[str, Json]) -> None:
        self._given = given

    def value(self, name: str) -> Json:
        try:
            return plain(self._given.get(name))
        except InvalidValue as error:
            raise UsageError(f"`{name}`: {error}") from None

    def text(self, name: str, default: str | None = None) -> str:
        value = default if self.value(name) is None else self.value(name)
        if not isinstance(value, str):
            raise UsageError(f"`{name}` must be given, as text")
        return value

    def number(self, name: str, default: int | None = None) -> int:
        text = str(self._given.get(name, default))
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise UsageError(f"`{name}` must be given, as a whole number")
        return int(text)

    def limit(self) -> int:
        if not 0 < (limit := self.number("limit", 50)) <= MAX_ROWS:
            raise UsageError(f"`limit` is from 1 to {MAX_ROWS}")
        return limit
