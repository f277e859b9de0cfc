"""Turns the texts of a request into templates. A visitor sees each named value, and may put expressions into it.

A value may hold others, as a query may hold JSON. All that the visitor leaves alone stays as it was written.
"""

from __future__ import annotations

import html
import json
import re
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from ...core.values import Json


class Expression(NamedTuple):
    text: str  # It stands between {{ and }}.


Pieces = Sequence[str | Expression]
Visit = Callable[[str, str], Pieces]  # It takes a name and its value.
_PAIRS = re.compile(r"[\w.%\[\]-]+=[^&\s]*(?:&[\w.%\[\]-]+=[^&\s]*)+")
_JSON_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|-?\d[\d.eE+-]*')
_FORM_PART = re.compile(r'(?is)\bname="([^"\r\n]*)"[^\r\n]*\r?\n(?:[^\r\n]+\r?\n)*\r?\n(.*?)(?=\r?\n--)')
_TAG_TEXT = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)[^<>]*>([^<>]+)(?=</)")
_STATEMENT = re.compile(r"\{\{|\{%")


def is_literal(pieces: Pieces) -> bool:
    return all(isinstance(piece, str) for piece in pieces)


def template(pieces: Pieces, keeps_null_out: bool = False) -> str:
    """Joins the pieces. With `keeps_null_out`, a secret that is not set is empty, and the whole is not null."""
    runs: list[str | Expression] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        held = list(run)
        runs += ["".join(map(str, held))] if is_text else held
    if is_literal(runs) and not _STATEMENT.search(text := "".join(map(str, runs))):
        return text
    written = []
    for piece in runs:
        if isinstance(piece, str):
            # Templates would read these braces as their own, and would change a carriage return.
            written.append(re.sub(r"\{(?=[{%#\r]|\Z)|\r|\A\n\Z", _spelt_out, piece))
        elif keeps_null_out and "secrets." in piece.text:
            written.append(f"{{{{ {piece.text} | default('') }}}}")
        else:
            written.append(f"{{{{ {piece.text} }}}}")
    return "".join(written)


def _spelt_out(found: re.Match[str]) -> str:
    return f"{{{{ {found[0]!r} }}}}"


def structure_of(text: str) -> Json:
    """Returns the object or list that the text holds as JSON, or None."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def in_value(name: str, value: str, visit: Visit) -> Pieces:
    """Visits the values within a value, or else that value."""
    if structure_of(value) is not None:
        return in_json_text(value, visit, name)
    return in_pairs(value, visit) if _PAIRS.fullmatch(value) else visit(name, value)


def _spliced(
    text: str, pattern: re.Pattern[str], group: int, change: Callable[[re.Match[str]], Pieces]
) -> Pieces:
    """Replaces that group of each match, unless the change brings no expression."""
    pieces: list[str | Expression] = []
    position = 0
    for found in pattern.finditer(text):
        if not is_literal(changed := change(found)):
            pieces += [text[position : found.start(group)], *changed]
            position = found.end(group)
    return [*pieces, text[position:]]


def _percent_encoded(pieces: Pieces, suffix: str) -> Pieces:
    return [
        quote(piece, "") if isinstance(piece, str) else Expression(piece.text + suffix) for piece in pieces
    ]


def in_pairs(text: str, visit: Visit, is_in_url: bool = False) -> Pieces:
    """Visits a query or a form. A URL's template encodes its values by itself."""

    def change(pair: re.Match[str]) -> Pieces:
        pieces = in_value(unquote_plus(pair[1] or ""), unquote_plus(pair[2]), visit)
        return _percent_encoded(pieces, "" if is_in_url else " | urlencode")

    return _spliced(text, re.compile(r"(?:([^&=]*)=)?([^&]*)"), 2, change)


def in_path(path: str, visit: Visit) -> Pieces:
    """Visits each segment, under the name of the one before it and a slash."""
    pieces: list[str | Expression] = []
    for before, segment in pairwise(path.split("/")):
        changed = visit(f"{unquote(before)}/", unquote(segment))
        pieces += ["/", *([segment] if is_literal(changed) else _percent_encoded(changed, ""))]
    return pieces


def in_json_text(text: str, visit: Visit, outer_name: str = "") -> Pieces:
    names = [outer_name]

    def change(token: re.Match[str]) -> Pieces:
        if token["colon"]:
            names.append(json.loads(token["text"]))
            return []
        if not token["text"]:
            return _as_number(token[0], visit(names[-1], token[0]))
        pieces = in_value(names[-1], json.loads(token["text"]), visit)
        if len(pieces) == 1 and isinstance(pieces[0], Expression):
            return [Expression(f"{pieces[0].text} | string | tojson")]
        return ['"', *map(_in_json_string, pieces), '"']

    return _spliced(text, _JSON_TOKEN, 0, change)


def _in_json_string(piece: str | Expression) -> str | Expression:
    return json.dumps(piece)[1:-1] if isinstance(piece, str) else within_quotes(piece)


def within_quotes(expression: Expression) -> Expression:
    """Escapes a value that stands in double quotes, as JSON and GraphQL do."""
    return Expression(f"({expression.text} | string | tojson)[1:-1]")


def _as_number(written: str, pieces: Pieces) -> Pieces:
    if len(pieces) > 1 or isinstance(pieces[0], str):
        return [written]
    if "secrets." in pieces[0].text:
        return pieces
    return [Expression(pieces[0].text + (" | int" if written.lstrip("-").isdigit() else " | float"))]


def in_json(data: Json, visit: Visit, name: str = "") -> Json:
    """Returns the data with templates for its texts, as the `json` of a request takes it."""
    if isinstance(data, dict):
        return {key: in_json(value, visit, key) for key, value in data.items()}
    if isinstance(data, list):
        return [in_json(item, visit, name) for item in data]
    if isinstance(data, str):
        pieces = in_value(name, data, visit)
        is_id = data.isdigit() and list(pieces) == [Expression("input")]  # The fish may hold it as a number.
        return template([Expression("input | string")] if is_id else pieces)
    if data is None or isinstance(data, bool):
        return data
    pieces = _as_number(str(data), visit(name, str(data)))
    return data if is_literal(pieces) else template(pieces)


def in_multipart(text: str, visit: Visit) -> Pieces:
    return _spliced(text, _FORM_PART, 2, lambda part: in_value(part[1], part[2], visit))


def in_xml(text: str, visit: Visit) -> Pieces:
    escape = " | replace('&', '&amp;') | replace('<', '&lt;')"

    def change(element: re.Match[str]) -> Pieces:
        return [
            html.escape(piece, False) if isinstance(piece, str) else Expression(piece.text + escape)
            for piece in visit(element[1], html.unescape(element[2]))
        ]

    return _spliced(text, _TAG_TEXT, 2, change)
