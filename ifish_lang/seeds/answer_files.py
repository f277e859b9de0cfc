"""Reads a file of answers, as `ifish questions` writes it and a spreadsheet saves it again."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..core.errors import UsageError
from ..core.values import Json, as_text, brief
from .files import read_seeds
from .grids import Wanted

_ANSWER = "answer"
_OWN_COLUMNS = frozenset("id text answer by reason note final stage sources records answers about".split())


class AnswerRow(NamedTuple):
    """Holds one answer, with all that its row says of the question. The row's id means nothing to another fish."""

    label: str  # A message calls the row so.
    value: Json
    by: str | None
    reason: str | None
    note: str | None
    final: bool
    text: str
    stage: str | None
    rules: list[str]
    marks: list[str]
    about: Mapping[str, Json]


def rows_in_file(file: str, encoding: str | None) -> list[dict[str, Json]]:
    try:
        _, listed = read_seeds(Wanted(_ANSWER), f"{file}:{_ANSWER}", encoding)
    except UsageError as error:
        # The reader's remedies speak of seeds.
        cause = (
            str(error).partition("; name one as in --seeds")[0].replace("holds no seeds", "holds no answers")
        )
        raise UsageError(cause) from None
    return [dict(zip(listed.columns, cells or [value], strict=False)) for value, cells in listed.rows]


def _text(cell: Json) -> str | None:
    return None if cell is None else as_text(cell).strip() or None


def _folded(cell: Json) -> str:
    return (_text(cell) or "").casefold()


def _structure(cell: Json, kind: type) -> Json:
    """Returns the list or record that a cell spells, or else an empty one."""
    with contextlib.suppress(ValueError, RecursionError):
        cell = json.loads(cell) if isinstance(cell, str) else cell
    return cell if isinstance(cell, kind) else kind()


def _given_in(row: Mapping[str, Json]) -> list[Json]:
    """Returns a row's answers. A row of several people has them in the column `answers`."""
    several = [each for each in _structure(row.get("answers"), list) if isinstance(each, dict)]
    note = None if _structure(row.get("note"), list) else row.get("note")  # A list is the ranking's note.
    own = {"value": row.get(_ANSWER), "reason": row.get("reason"), "note": note}
    if _text(row.get("by")):
        return [own | {"by": row["by"]}]
    if len(several) > 1:
        return _with_final(several, own)
    return [(several[0] if several else {"final": _folded(row.get("final")) == "true"}) | own]


def _with_final(several: list[Json], filled_in: dict[str, Json]) -> list[Json]:
    """Takes the row's own answer for the final one, unless it only repeats what the others come to."""
    finals = [each for each in several if each.get("final")]
    standing = {_folded(each.get("value")) for each in finals or several}
    if not _text(filled_in["value"]) or standing == {_folded(filled_in["value"])}:
        return several
    return [*(each for each in several if each not in finals), filled_in | {"final": True}]


def answers_in(rows: Iterable[Mapping[str, Json]]) -> Iterator[AnswerRow]:
    """Yields the answers of the rows. A row without one is passed over."""
    for number, typed in enumerate(rows, 1):
        if not isinstance(typed, Mapping):
            raise UsageError(f"row {number} is no record; give rows such as those of `questions`")
        row = {name.strip().casefold(): cell for name, cell in typed.items()}
        fields = {name: cell for name, cell in row.items() if name not in _OWN_COLUMNS and _text(cell)}
        text = _text(row.get("text")) or ""
        for given in _given_in(row):
            if _text(given.get("value")):
                yield AnswerRow(
                    label=f"row {number} ({brief(text, 80)})" if text else f"row {number}",
                    value=given["value"],
                    by=_text(given.get("by")),
                    reason=_text(given.get("reason")),
                    note=_text(given.get("note")),
                    final=given.get("final") is True,
                    text=text,
                    stage=_text(row.get("stage")),
                    rules=list(map(as_text, _structure(row.get("sources"), list))),
                    marks=(_text(row.get("records")) or "").lower().split(),
                    about=_structure(row.get("about"), dict) | fields,
                )
