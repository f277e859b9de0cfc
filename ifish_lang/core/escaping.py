"""Keeps what users and servers wrote from acting on a terminal or a spreadsheet."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache

from .values import Json

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_CONTROL_IN_FILE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def harmless(text: str) -> str:
    """Spells out control characters, but for line breaks and tabs. Inside JSON that changes no value."""
    if text.isprintable():  # Nearly all text is, and this is much the quicker test.
        return text
    return _CONTROL.sub(_spelt, text)


def _spelt(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def as_json(value: Json, indent: int | None = None) -> str:
    return harmless(_encoder(indent).encode(value))


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, indent=indent, check_circular=False)


def need_no_escaping(texts: Sequence[str]) -> bool:
    """Tells at one go whether `spreadsheet_cell` would leave all of these texts as they are."""
    openings = {text[:1] for text in texts}
    return "".join(texts).isprintable() and not any(
        opening.isspace() or _FORMULA.match(opening) for opening in openings
    )


def spreadsheet_cell(value: Json, verbatim: bool = False, is_printed: bool = True) -> str:
    """Returns a cell's text.

    One that a spreadsheet would take for a formula gets an apostrophe, which keeps it text.
    Unless it `is_printed`, it keeps the marks of direction that Arabic and Hebrew need.
    """
    if type(value) is int or type(value) is float:
        return repr(value)
    if not isinstance(value, str):
        return "" if value is None else as_json(value)
    text = value.replace("\r\n", "\n")
    text = harmless(text) if is_printed else _CONTROL_IN_FILE.sub(_spelt, text)
    return ("'" if _FORMULA.match(value) and not verbatim else "") + text
