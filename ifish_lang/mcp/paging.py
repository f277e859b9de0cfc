"""Cuts an answer to fit a model's context, and says how to ask for the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import UsageError
from ..core.values import Json, encode

PAGE_CHARACTERS = 20_000  # The rows of one answer take so many at most, as JSON.
Path = tuple[str | int, ...]


def page_of_rows(answer: dict[str, Json], start: int, offset: int) -> dict[str, Json]:
    """Returns the answer with the rows that fit. `next` has the arguments to add for those that follow.

    A row that is too large by itself comes in parts, and `offset` says where the next part begins.
    """
    rows = answer["rows"]
    count = _how_many_fit(rows)
    more: dict[str, Json] = {}
    if rows and not count:
        row, part = _part_of(rows[0], offset)
        if part["to"] < part["of"]:
            return answer | {"rows": [row], "part": part, "next": {"start": start, "offset": part["to"]}}
        count = 1
        more = {"rows": [row], "part": part}
    elif offset:
        raise UsageError("this row is not in parts; leave out `offset`, or give all that `next` has")
    following = start + count if count < len(rows) else answer["next"]
    return answer | {"rows": rows[:count], "next": following and {"start": following, "offset": 0}} | more


def page_of_value(answer: dict[str, Json], offset: int) -> dict[str, Json]:
    """Returns an answer that has no rows, or a part of it if it is too large."""
    if _how_many_fit([answer]):
        return answer
    value, part = _part_of(answer, offset)
    return {**value, "part": part, "next": {"offset": part["to"]} if part["to"] < part["of"] else None}


def _how_many_fit(rows: list[Json]) -> int:
    size = 0
    for count, row in enumerate(rows):
        size += len(encode(row)) + 1
        if size > PAGE_CHARACTERS:
            return count
    return len(rows)


def _part_of(record: dict[str, Json], offset: int) -> tuple[dict[str, Json], dict[str, Json]]:
    """Returns the record with a piece of its longest text, and a description of that piece.

    If its bulk is not in one text, the record's JSON is taken as that text.
    """
    path, text = max(_texts(record, ()), key=lambda found: len(found[1]), default=((), ""))
    if not path or len(encode(_with(record, path, ""))) > PAGE_CHARACTERS // 2:
        path = ("json",)
        text = encode(record)
        record = {"json": text}
    if offset >= len(text):
        raise UsageError(f"`offset` is beyond the end, at {len(text)}; give the one that `next` has")
    room = PAGE_CHARACTERS - len(encode(_with(record, path, "")))
    piece = text[offset : offset + room]
    while (size := len(encode(piece))) > room:  # Escapes make it longer.
        piece = piece[: len(piece) * room // size]
    part = {"field": ".".join(map(str, path)), "from": offset, "to": offset + len(piece), "of": len(text)}
    return _with(record, path, piece), part


def _texts(value: Json, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(part, (*path, key))


def _with(value: Json, path: Path, text: str) -> Json:
    """Returns a copy of the value that has the text at the path."""
    if not path:
        return text
    changed = value.copy()
    changed[path[0]] = _with(value[path[0]], path[1:], text)
    return changed
