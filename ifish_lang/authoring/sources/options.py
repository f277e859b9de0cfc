"""Holds what the user has told `teach`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike

from ...core.errors import UsageError
from ...core.values import Json, as_text, brief
from ..infer.texts import key

MAX_VALUES = 100
_LONGEST_VALUE = 10_000
_LONGEST_NAME = 100
_NAME = re.compile(r"[^\W\d][\w-]*")
Values = Mapping[str, Json]


@dataclass(frozen=True)
class TeachOptions:
    """Holds the checked flags of `ifish teach`. `--input TYPE` alone leaves `input_value` None."""

    url: str | None = None
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rows: str | None = None
    follow: bool | str = False  # A text names the field that holds the link.
    input_type: str | None = None
    input_value: str | None = None
    form: int | None = None
    curl: str | None = None  # It is the command's text, also if that came from standard input.
    har: str | PathLike[str] | None = None
    render: bool = False
    login: str | None = None
    user: str | None = None
    password: str | None = None  # It is the name of a secret.
    fish: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        self._check_values()
        # With `rows`, the values are named as fields, which may be called anything. Otherwise they are types.
        for name in [*(() if self.rows else self.values), self.rows, self.input_type]:
            if name is not None and not _NAME.fullmatch(name):
                raise UsageError(f"'{name}' will not do as a name; use letters, digits, - and _")
        if self.url is None and self.curl is None and self.har is None:
            raise UsageError("give the URL of a page, or a request with --curl or --har")
        if self.input_type and self.input_value is None and self.fish is None:
            raise UsageError(
                f"--input '{self.input_type}' needs a name and a value, as in --input item=17, or else a --fish"
            )

    def _check_values(self) -> None:
        texts = [text for each in self.values.values() for text in each]
        if len(texts) > MAX_VALUES or any(len(text) > _LONGEST_VALUE for text in texts):
            raise UsageError(
                f"teach takes {MAX_VALUES} values at most, each of up to {_LONGEST_VALUE:,} characters"
            )
        for name, each in self.values.items():
            check_column_name(name)
            if not (each and all(map(key, each))):
                raise UsageError(f"the value of {name} is empty")


def check_column_name(name: str) -> None:
    if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise UsageError(
            f"'{brief(name)}' will not do as a name; give a line of 1 to {_LONGEST_NAME} characters"
        )


def as_texts(values: Values | None) -> dict[str, list[str]]:
    """Returns a list of texts for each name, which may have been given one value or several."""
    return {
        name: [as_text(each) for each in (value if isinstance(value, list | tuple) else [value])]
        for name, value in (values or {}).items()
    }
