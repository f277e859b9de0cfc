"""Decides what becomes of the spec that `teach --export` wrote, when the same command is given again."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UsageError
from ...core.values import Json, digest, leaves
from ...lang.compile.parsing import parse
from ...lang.spec.library import MAX_SPEC_BYTES, read_text
from ...lang.spec.model import YAML, Source
from ..sources.draft import ServiceDraft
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
    if old.get("seeds") == new.get("seeds"):
        had = {*_abilities(old)}
        has = {*_abilities(new)}
        if lost := sorted(had - has):
            return f"{file} has what was not found this time ({', '.join(lost[:5])}), {_KEPT}"
        if has == had and _still_fits(old, lesson):
            return f"{file} still fits."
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


def _still_fits(spec: dict[str, Json], lesson: Lesson) -> bool:
    """Tells whether a spec asks as the lesson does, and finds the same values in the lesson's replies."""
    for name, draft in lesson._drafts.items():
        service = spec["services"].get(name, {})
        if any(service.get(key) != value for key, value in draft.keys.items() if key != "output"):
            return False
        earlier = draft.with_keys({"output": service["output"]})
        if _values(lesson, earlier) != _values(lesson, draft):
            return False
    return True


def _values(lesson: Lesson, draft: ServiceDraft) -> list[list[Json]]:
    found = lesson._fetcher.attempt(draft, draft.replies, 0).found
    return [
        [leaf for leaf in leaves(value) if leaf is not None] for values in found.values() for value in values
    ]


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
