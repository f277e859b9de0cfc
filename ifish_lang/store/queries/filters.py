"""Makes the tests of a field by which `browse` chooses rows."""

from __future__ import annotations

import contextlib
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial

from ...content.numbers import read_number
from ...content.scales import CURRENCY
from ...core.errors import UsageError
from ...core.letters import without_accents
from ...core.values import Json, as_text
from .row_query import Test

_PLAIN_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?\s*")
_WRITTEN_NUMBER = re.compile(rf"[-+−]?(?:{CURRENCY}\s?)?\d[\d.,'’\s]*{CURRENCY}?")


def _number(value: Json) -> float | None:
    """Returns the number in a field. A whole one is an int, since a float would round its last digits."""
    if not isinstance(value, str):
        return value if type(value) in (int, float) else None
    if not _PLAIN_NUMBER.fullmatch(value) or math.isinf(float(value)):
        return None
    exact = Decimal(value)
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def _typed_number(text: str) -> float | None:
    """Returns the number that a user has typed. In doubt it is read as English, so 1,000 is a thousand."""
    number = _number(text)
    if number is None and _WRITTEN_NUMBER.fullmatch(text):
        for locale in ("en", None):
            with contextlib.suppress(ValueError):
                return read_number(text, locale)
    return number


def _contains(text: str) -> Test:
    wanted = without_accents(text)
    return lambda value: wanted in without_accents(as_text(value))


def _equals(text: str) -> Test:
    wanted = without_accents(text)
    number = _typed_number(text)
    return lambda value: (
        without_accents(as_text(value)) == wanted or (type(value) in (int, float) and value == number)
    )


def _compares(compare: Callable[[Json, Json], bool], text: str) -> Test:
    """Returns a test that compares numbers, or else as much of each text as is given, so 2026-12 is a month."""
    wanted = without_accents(text)
    number = _typed_number(text)

    def test(value: Json) -> bool:
        if number is not None and (own := _number(value)) is not None:
            return compare(own, number)
        is_comparable = isinstance(value, str) and (number is None or value[4:5] == "-")
        return is_comparable and compare(without_accents(value)[: len(wanted)], wanted)

    return test


# Each makes a test from the user's text. It comes with the name of its opposite, if it has one.
_TESTS: dict[tuple[str, str | None], Callable[[str], Test]] = {
    ("contains", "lacks"): _contains,
    ("is", "is-not"): _equals,
    ("at-least", None): partial(_compares, operator.ge),
    ("at-most", None): partial(_compares, operator.le),
    ("filled", "empty"): lambda _: lambda value: True,
}


def test_of(name: str, text: str) -> Test:
    """Returns the test with this name for a user's text. A list passes it if one of its items does."""
    for (own, opposite), make in _TESTS.items():
        if name in (own, opposite):
            return partial(_passes, make(text.strip()), name == opposite)
    known = ", ".join(filter(None, (each for names in _TESTS for each in names)))
    raise UsageError(f"there is no filter '{name}'; use {known}")


def _passes(test: Test, is_opposite: bool, value: Json) -> bool:
    if isinstance(value, list):
        return any(_passes(test, False, item) for item in value) != is_opposite
    return (value not in (None, "") and test(value)) != is_opposite
