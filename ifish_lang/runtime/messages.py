"""Adds to the message that asks the owner for a change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..core.errors import UsageError
from ..core.spool import Spool
from ..core.values import Json


def with_wants(change: Json, want: str | Sequence[str], first: bool, is_question: bool = False) -> Json:
    """Returns the change with the types that its seeds want. One text may name several, with commas between."""
    written = [want] if isinstance(want, str) else list(want)
    if not all(isinstance(text, str) for text in written):
        raise UsageError("a want is the name of a type")
    types = written if is_question else [name.strip() for text in written for name in text.split(",")]
    if not all(types):
        raise UsageError("a want needs the name of a type")
    if first and not types:
        raise UsageError("--first needs to know which answer is meant; add --want TYPE")
    if not types:
        return change
    return change | {"wanting": {"types": types, "first": bool(first), "is_question": is_question}}


def with_rows_as(kind: Callable[[Iterable[Json]], Json], message: Json) -> Json:
    """Returns the message with the rows of its lists in another form. The inbox takes only JSON, and no `Spool`."""
    if not message.get("lists"):
        return message
    return message | {"lists": [(*about, kind(map(tuple, rows))) for *about, rows in message["lists"]]}


def first_rows(change: Json, limit: int | None) -> Json:
    """Returns the change with only so many seeds of each list."""
    if limit is None:
        return change
    if limit < 1:
        raise UsageError("--limit is a number of rows, from 1")
    if not change["lists"]:
        raise UsageError("--limit takes the first rows of a list; give one with --seeds TYPE=FILE")
    if change.get("prune"):
        raise UsageError("--prune would remove the seeds that --limit leaves out; choose one")
    lists = [(*about, Spool(_until(limit, rows))) for *about, rows in change["lists"]]
    return change | {"lists": lists, "is_sample": True}


def _until(limit: int, rows: Iterable[Json]) -> Iterator[Json]:
    """Yields the rows up to so many seeds. A blank row is no seed."""
    for row in rows:
        yield row
        if row[0] is not None:
            limit -= 1
        if not limit:
            return
