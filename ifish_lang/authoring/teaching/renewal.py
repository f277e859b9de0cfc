"""Decides what becomes of the spec that `teach --export` wrote, when the same command is given again."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UsageError
from ...core.values import Json, digest
from ...lang.compile.parsing import parse
from ...lang.spec.library import MAX_SPEC_BYTES, read_text
from ...lang.spec.model import YAML, Source
from ..writer import save_spec
from .lesson import Lesson

_MARK = "# `ifish teach --export` keeps this file up to date, until you edit it ({}).\n"
_KEPT = "so it is run as it is. Remove it to have it written anew."


def save_or_renew(lesson: Lesson, file: Path) -> str:
    """Saves the lesson, unless that would undo an edit or lose what the file gives. Returns what to tell the user."""
    if not file.exists():
        _save(lesson, file, is_new=True)
        return f"Wrote {file}, with the reply as an example."
    text = read_text(file, str(file), MAX_SPEC_BYTES)
    old = _data(text)
    if not isinstance(old.get("services"), dict) or lesson.service not in old["services"]:
        raise UsageError(
            f"{file} exists, and has no service {lesson.service}; remove it, or name another with -o"
        )
    if text != _marked(text.partition("\n")[2]):
        return f"{file} has been edited, or was saved without --export, {_KEPT}"
    new = _data(lesson.text)
    if _without_examples(old) == new:
        return f"{file} still fits."
    lost = sorted({*_abilities(old)} - {*_abilities(new)})
    if lost and old.get("seeds") == new.get("seeds"):
        return f"{file} has what was not found this time ({', '.join(lost[:5])}), {_KEPT}"
    _save(lesson, file, is_new=False)
    return f"Wrote {file} anew."


def has_seeds(lesson: Lesson, file: Path) -> bool:
    """Tells whether the file has the lesson's seeds. One that was edited may have others."""
    return _data(read_text(file, str(file), MAX_SPEC_BYTES)).get("seeds") == _data(lesson.text).get("seeds")


def _data(text: str) -> dict[str, Json]:
    data = parse(Source("./taught.yaml", YAML, text, "taught.yaml")).data
    return data if isinstance(data, dict) else {}


def _save(lesson: Lesson, file: Path, is_new: bool) -> None:
    text, bodies = lesson._with_examples(file)
    save_spec(file, _marked(text), bodies, must_be_new=is_new)


def _marked(text: str) -> str:
    """Returns the text under a line by which an edit of it can be noticed."""
    return _MARK.format(digest(text.rstrip()).hex()[:8]) + text


def _without_examples(spec: dict[str, Json]) -> dict[str, Json]:
    services = {
        name: {key: value for key, value in service.items() if key != "examples"}
        for name, service in spec["services"].items()
    }
    return spec | {"services": services}


def _abilities(spec: dict[str, Json]) -> Iterator[str]:
    """Yields, in words for the user, what a spec gives. A page that is out of order would lack some of it."""
    for declaration in spec.get("types", {}).values():
        if "key" in declaration:
            yield f"the key {declaration['key']}"
    for service in spec["services"].values():
        if "paginate" in service:
            yield "paging"
        outputs = service["output"]
        for output in outputs if isinstance(outputs, list) else [outputs]:
            yield from output.get("fields") or [output["type"]]
