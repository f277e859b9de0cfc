"""Checks what Hy takes from ifish's private modules, and works out where a missing part is now."""

from __future__ import annotations

import ast
import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import hy
from hy import models
from hy.errors import HyLanguageError

from ..api import prelude
from ..spec.model import Position

_PACKAGE = "ifish_lang"
_FOLDER = Path(__file__).parents[2]


class MissingImport(HyLanguageError):  # type: ignore[misc]
    """Reports a missing import. Hy's compiler would report any other kind of error as a bug of its own."""

    def __init__(self, position: Position, message: str, fix: str) -> None:
        super().__init__(message)
        self.position = position
        self.message = message
        self.fix = fix


class _Import(NamedTuple):
    form: Any
    module: str
    names: list[str]


def require_imports(form: Any) -> None:
    """Raises MissingImport if a top-level form names a part of ifish that is not there."""
    for wanted in (*_imports(form), *_inline_imports(form)):
        if not wanted.module.startswith(f"{_PACKAGE}."):
            continue
        module = _module(wanted.module)
        missing = [name for name in wanted.names if not _has(module, name)]
        if module and not missing:
            continue
        shown = hy.unmangle(wanted.module)
        message = f"{shown} has no '{hy.unmangle(missing[0])}'" if module else f"there is no module {shown}"
        position = (wanted.form.start_line, wanted.form.start_column)
        raise MissingImport(position, message, _advice(wanted.module, missing))


def _parts(form: Any) -> list[str]:
    """Returns the parts of a dotted name, which Hy reads as an expression."""
    if not (isinstance(form, models.Expression) and form and form[0] == models.Symbol(".")):
        return []
    if not all(isinstance(part, models.Symbol) for part in form):
        return []
    return [str(part) for part in form[1:]]


def _imports(form: Any) -> Iterator[_Import]:
    if not (isinstance(form, models.Expression) and form and form[0] == models.Symbol("import")):
        return
    for entry, following in zip(form[1:], [*form[2:], None], strict=False):
        if parts := _parts(entry):
            listed = following if isinstance(following, models.List) else []
            names = [
                hy.mangle(name)
                for before, name in zip([None, *listed], listed, strict=False)
                if isinstance(name, models.Symbol) and not isinstance(before, models.Keyword)
            ]
            yield _Import(entry, ".".join(map(hy.mangle, parts)), names)


def _inline_imports(form: Any) -> Iterator[_Import]:
    """Finds each `hy.I.package/module.name`, which would otherwise fail only when its rule runs."""
    match _parts(form):
        case ["hy", "I", path, *names]:
            module = ".".join(hy.mangle(part) for part in path.split("/") if part)
            yield _Import(form, module, [hy.mangle(name) for name in names[:1]])
        case _ if isinstance(form, models.Sequence):
            for child in form:
                yield from _inline_imports(child)


def _module(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith(_PACKAGE):
            return None
        raise


def _has(module: ModuleType | None, name: str) -> bool:
    return module is not None and (hasattr(module, name) or bool(_module(f"{module.__name__}.{name}")))


def _advice(module: str, names: Sequence[str]) -> str:
    if names and names[0] in prelude.__all__:
        return f"'{hy.unmangle(names[0])}' needs no import in a spec, so use it by that name alone"
    places = _defining(names[0]) if names else _named(module.rpartition(".")[2])
    if not places:
        return "ifish's modules are private and may change, so use the functions that the manual lists"
    steps = set(module.split("."))
    nearest = hy.unmangle(max(places, key=lambda place: len(steps.intersection(place.split(".")))))
    return f"'{hy.unmangle(names[0])}' is now in {nearest}" if names else f"it is now {nearest}"


def _files() -> dict[str, Path]:
    """Returns the file of each of ifish's modules."""
    paths = sorted(_FOLDER.rglob("*.py"))
    return {".".join((_PACKAGE, *path.relative_to(_FOLDER).with_suffix("").parts)): path for path in paths}


def _named(last: str) -> list[str]:
    return [module for module, path in _files().items() if path.stem == last]


def _defining(name: str) -> list[str]:
    """Returns the modules that define the name, or that hold a module of this name. It imports none."""
    texts = {module: path.read_text(encoding="utf-8") for module, path in _files().items()}
    found = [module for module, text in texts.items() if name in text and name in _top_level_names(text)]
    return found + [module.rpartition(".")[0] for module in _named(name)]


def _top_level_names(text: str) -> Iterator[str]:
    for statement in ast.parse(text).body:
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield statement.name
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield node.id
