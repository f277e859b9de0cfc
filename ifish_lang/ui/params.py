"""The parameters of a request, from its query or its JSON."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

import orjson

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

    def json(self, name: str, kind: type[list[Json]] | type[dict[str, Json]]) -> Json:
        """A list or an object, which a query spells as JSON. It is empty if it is not given."""
        value = self.value(name) or kind()
        with contextlib.suppress(ValueError):
            value = orjson.loads(value) if isinstance(value, str) else value
        if not isinstance(value, kind):
            raise UsageError(f"`{name}` must be a JSON {'list' if kind is list else 'object'}")
        return value

    def texts(self, name: str) -> list[str]:
        if not all(isinstance(item, str) for item in self.json(name, list)):
            raise UsageError(f"`{name}` must be a list of texts")
        return list(self.json(name, list))

    def filters(self) -> list[list[str]]:
        filters: list[list[str]] = self.json("filters", list)
        if not all(isinstance(each, list) and list(map(type, each)) == [str] * 3 for each in filters):
            raise UsageError("each of the `filters` is a list of three texts: a field, a test and a value")
        return filters

    def limit(self) -> int:
        if not 0 < (limit := self.number("limit", 50)) <= MAX_ROWS:
            raise UsageError(f"`limit` is from 1 to {MAX_ROWS}")
        return limit
