"""Decides what becomes of the spec that `teach --export` wrote, when the same command is given again."""

from __future__ import annotations

import re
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
from .row_keys import ROW_KEY

_MARK = "# `ifish teach --export` keeps this file up to date, until you edit it ({}).\n"
_EXAMPLE_FILE = re.compile(r"examples/[\w-]+-\d+\.\w+")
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
    for kind, declaration in old.get("types", {}).items():
        if "key" not in declaration:  # Rows on later pages may have shared it.
            lesson._drop_key(kind)
        elif declaration["key"] == ROW_KEY:
            lesson._widen_key(kind, old["services"][lesson.service]["output"]["fields"][ROW_KEY]["fields"])
    _keep_the_list(old, lesson)
    new = _data(lesson.text)
    if old.get("seeds") == new.get("seeds"):
        had = {*_abilities(old)}
        has = {*_abilities(new)}
        if lost := sorted(had - has):
            return f"{file} has what was not found this time ({', '.join(lost[:5])}), {_KEPT}"
        if has == had and _still_fits(old, lesson):
            return f"{file} still fits."
    rewrite(lesson, file)
    return f"Wrote {file} anew."


def _keep_the_list(old: dict[str, Json], lesson: Lesson) -> None:
    """Keeps the rows that an earlier search has taught, where a search with one result shows no list."""
    draft = lesson._drafts[lesson.service]
    service = old["services"][lesson.service]
    if len(lesson._drafts) > 1 or _has_rows(draft.keys["output"]) or not _has_rows(service["output"]):
        return
    earlier = draft.with_keys({name: service[name] for name in ("paginate", "output") if name in service})
    if _values(lesson, earlier):
        lesson._drafts[lesson.service] = earlier
        lesson._types = old.get("types", {})


def _has_rows(output: Json) -> bool:
    return isinstance(output, dict) and "fields" in output and bool(output.keys() & {"css", "xpath"})


def rewrite(lesson: Lesson, file: Path) -> None:
    """Replaces a spec that has not been edited, and deletes the replies of its examples."""
    old = _data(read_text(file, str(file), MAX_SPEC_BYTES))
    _save(lesson, file, is_new=False)
    # A copy of the spec may name the same files.
    specs = [each.read_bytes() for each in file.parent.glob("*.y*ml") if each.is_file()]
    examples = leaves([service.get("examples", []) for service in old["services"].values()])
    for name in (leaf for leaf in examples if isinstance(leaf, str) and _EXAMPLE_FILE.fullmatch(leaf)):
        if not any(name.encode() in spec for spec in specs):
            (file.parent / name).unlink(missing_ok=True)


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
