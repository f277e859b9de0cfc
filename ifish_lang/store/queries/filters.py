"""The tests of a field by which `browse` chooses rows."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from ...core.errors import UsageError
from ...core.letters import without_accents
from ...core.values import Json, as_text

Test = Callable[[Json], bool]


def _number(value: Json) -> float | None:
    try:
        return None if isinstance(value, bool) else float(value)
    except (ValueError, TypeError, OverflowError):
        return None


def _contains(text: str) -> Test:
    wanted = without_accents(text)
    return lambda value: wanted in without_accents(as_text(value))


def _equals(text: str) -> Test:
    wanted, number = without_accents(text), _number(text)
    return lambda value: (
        without_accents(as_text(value)) == wanted or (type(value) is float and value == number)
    )


def _compares(compare: Callable[[Json, Json], bool], text: str) -> Test:
    """A number is held against numbers. A text is held against as much of each text, so 2026-12 is a month."""
    wanted, number = without_accents(text), _number(text)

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
    """A list passes if one of its items does."""
    for (own, opposite), make in _TESTS.items():
        if name in (own, opposite):
            return partial(_passes, make(text.strip()), name == opposite)
    known = ", ".join(filter(None, (each for names in _TESTS for each in names)))
    raise UsageError(f"there is no filter '{name}'; use {known}")


def _passes(test: Test, is_opposite: bool, value: Json) -> bool:
    if isinstance(value, list):
        return any(_passes(test, False, item) for item in value) != is_opposite
    return (value not in (None, "") and test(value)) != is_opposite
