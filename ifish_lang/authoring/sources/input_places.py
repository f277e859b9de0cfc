"""Chooses the places in a copied request where the input goes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...core.errors import UsageError
from ...core.values import brief
from ...lang.compile.paging_names import counter_role, plain_letters
from .options import TeachOptions
from .request_fields import Expression, Pieces, within_quotes

_OF_THE_LIST = re.compile(r"(?i)limit|size|per_?page|^(?:rows|count|first|max|take|top|v|version|draw)$")
_SHOWN_NAMES = 12


class Field(NamedTuple):
    place: str  # It is path, query, body, header, cookie or referer.
    name: str
    value: str

    @property
    def description(self) -> str:
        if self.place == "path":
            return f"the URL's part after /{brief(self.name, 12).lstrip('/')}"
        if self.place in ("header", "cookie"):
            return f"the {self.place} {self.name}"
        return f"`{brief(self.name, 40)}` in the {self.place}" if self.name else f"the {self.place}"


class InputPlaces:
    """Finds the input in a request. A field that is the value comes before one that holds it, and headers come last."""

    def __init__(self, fields: Sequence[Field], options: TeachOptions) -> None:
        self._value = options.input_value or ""
        self._word = re.compile(rf"(?i)(?<![^\W_]){re.escape(self._value)}(?![^\W_])")
        self.notes: list[str] = []
        self._chosen = self._choose(fields, options.input_type) if options.input_type else []

    def _choose(self, fields: Sequence[Field], kind: str) -> list[Field]:
        holding = [field for field in dict.fromkeys(fields) if self._value and self._word.search(field.value)]
        holding = [field for field in holding if field.place != "referer"]
        if not holding:
            names = dict.fromkeys(
                field.name for field in fields if field.place in ("query", "body") and field.name
            )
            listed = f"; its fields are {brief(', '.join(list(names)[:_SHOWN_NAMES]), 200)}" if names else ""
            raise UsageError(
                f"the value of --input {kind} is not in the request's URL, headers or body; "
                f"give the value that this very request asks for{listed}"
            )

        def rank(field: Field) -> tuple[bool, ...]:
            is_of_the_list = bool(counter_role(field.name) or _OF_THE_LIST.search(field.name))
            return is_of_the_list, field.value != self._value, field.place in ("header", "cookie")

        best = min(map(rank, holding))
        chosen = [field for field in holding if rank(field) == best]
        if len(chosen) == 1:
            return chosen
        if len(self._value) < 4 or self._value.isdigit():  # So short a value is often repeated by chance.
            named = [field for field in chosen if plain_letters(kind) in plain_letters(field.name)]
            in_path = [field for field in chosen if field.place == "path"]
            chosen = (named or in_path[::-1] or chosen)[:1]
        places = " and ".join(field.description for field in chosen)
        self.notes.append(f"The input's value is in the request several times. It goes into {places}.")
        return chosen

    def is_whole(self, field: Field) -> bool:
        return field in self._chosen and field.value == self._value

    def within(self, field: Field, piece: str | Expression) -> Pieces:
        """Returns a piece of the field with the input in the place of its value."""
        if field not in self._chosen or not isinstance(piece, str):
            return [piece]
        found = list(self._word.finditer(piece))
        quoted = [each for each in found if piece.count('"', 0, each.start()) % 2]
        if not found:
            return [piece]
        last = (quoted or found)[-1]
        expression = within_quotes(Expression("input")) if quoted else Expression("input")
        return [each for each in (piece[: last.start()], expression, piece[last.end() :]) if each]
