"""Cuts an answer to fit a model's context, and says how to ask for the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import UsageError
from ..core.values import Json, digest, encode

PAGE_CHARACTERS = 20_000  # The rows of one answer take so many at most, as JSON.
Path = tuple[str | int, ...]


def page_of_rows(answer: dict[str, Json], start: int, offset: int) -> dict[str, Json]:
    """Returns the answer with the rows that fit. `next` has the arguments to add for those that follow.

    A row that is too large by itself comes in parts, and `offset` says where the next part begins.
    """
    rows = answer["rows"]
    count = _how_many_fit(rows)
    if rows and not count:
        row, part = _part_of(rows[0], offset)
        answer = answer | {"rows": [row], "part": part}
        if part["to"] < part["of"]:
            return answer | {"next": _next(start, part["to"], rows[0])}
        count = 1
    elif offset:
        raise UsageError("this row is not in parts; leave out `offset`, or give all that `next` has")
    has_more = count < len(rows) or answer["next"]
    following = _next(start + count, 0, rows[count - 1]) if has_more else None
    return answer | {"rows": answer["rows"][:count], "next": following}


def _next(start: int, offset: int, last: Json) -> dict[str, Json]:
    return {"start": start, "offset": offset, "after": _mark(last)}


def _mark(row: dict[str, Json]) -> str:
    """Stands for what a row says. The time in its sources moves with each refresh, so those do not count."""
    return digest({name: value for name, value in row.items() if name != "sources"}).hex()[:8]


def check_place(rows: list[Json], after: str) -> None:
    """Refuses to go on unless the rows begin with the last one that was given, since some would be passed over."""
    if not rows or _mark(rows[0]) != after:
        raise UsageError(
            "the rows have changed since the last page; call again without the arguments of `next`"
        )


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
