"""Collects the spec data that the forms of Hy, and the calls of Python, make."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from ...core.context import applying
from ...core.errors import InvalidValue, UsageError
from ...core.values import plain
from .model import Code, Extension, Position, Spec

# Each has a path, a line, a column, and whether it is that of a key.
Places = Sequence[tuple[Sequence[str | int], int, int, bool]]
_SERVICE_ONLY = ("rate", "per-host", "cost", "depth", "host", "frontier")


@dataclass(frozen=True)
class Form:
    """Holds one definition, as a macro hands it over."""

    section: str
    name: str | None
    value: Any
    places: Places = ()
    text: str | None = None  # It is the source of a form that stands at the top level.
    namespace: Mapping[str, Any] = field(default_factory=dict)


class Stage:
    """Collects a spec. Nothing reaches a fish until all of it has been read and checked."""

    def __init__(self, spec: Spec, describe: Callable[[Callable[..., Any]], Code]) -> None:
        self.spec = spec
        self._describe = describe
        self.position: Position = (1, 1)
        self.has_code = False

    def _data(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(zip(plain(dict.fromkeys(value)), map(self._data, value.values()), strict=True))
        if isinstance(value, (list, tuple)):
            return [self._data(item) for item in value]
        if type(value).__name__ == "Keyword":
            return value.name
        if callable(value):
            self.has_code = True
            return self._describe(value)
        return plain(value)

    def _with_revision(self, keys: dict[str, Any]) -> dict[str, Any]:
        """Lets a bundled type's `revision` stand for the text of its `normalize`, which may then be rewritten."""
        revision = keys.pop("revision", None)
        if revision and self.spec.source.kind == "bundled":
            keys["normalize"] = replace(keys["normalize"], digest=revision)
        return keys

    def add(self, form: Form) -> None:
        spec = self.spec
        section = form.section
        position = next(((line, column) for path, line, column, _ in form.places if not path), self.position)
        try:
            value = self._data(form.value)
        except InvalidValue as error:
            spec.problems.append(spec.problem_at(position, str(error), "use text, numbers, lists and dicts"))
            return
        if section == "rules" and (value.pop("service", False) or any(key in value for key in _SERVICE_ONLY)):
            section = "services"
        if section == "types":
            value = self._with_revision(value)
        path: tuple[str | int, ...] = (section,)
        if section == "extensions":
            kind, key, function = (value.pop(part) for part in ("kind", "key", "function"))
            if isinstance(function, Code):
                spec.extensions.append(Extension(kind, str(key), function, value, position))
            else:
                spec.problems.append(
                    spec.problem_at(position, "this form must end in a function", "add (fn […] …)")
                )
            return
        if form.name is not None:
            name = str(plain(form.name))
            path = (section, name)
            if section in ("rules", "services") and any(
                name in spec.data.get(kind, ()) for kind in ("rules", "services")
            ):
                spec.problems.append(
                    spec.problem_at(position, f"'{name}' is defined twice", "remove or rename one")
                )
            spec.data.setdefault(section, {})[name] = value
        elif isinstance(value, list):
            items = spec.data.setdefault(section, [])
            spec.positions.update({(section, len(items) + i): position for i in range(len(value))})
            items.extend(value)
            return
        elif isinstance(value, dict):
            spec.data.setdefault(section, {}).update(value)
        else:
            spec.data[section] = value
        spec.positions[path] = position
        for inner, line, column, is_key in form.places:
            (spec.key_positions if is_key else spec.positions)[*path, *inner] = (line, column)


active_stage: ContextVar[Stage | None] = ContextVar("active_stage", default=None)
# Takes the definitions that are made outside any spec file, as in a REPL.
fallback: list[Callable[[Form], None]] = []


def define(section: str, name: str | None, value: Any, places: Places = (), text: str | None = None) -> None:
    form = Form(section, name, value, places, text, sys._getframe(1).f_globals)
    if applying():
        raise UsageError("inside a rule, define others with (install NAME SPEC-DATA)")
    if stage := active_stage.get():
        stage.add(form)
    elif fallback:
        fallback[0](form)
    else:
        raise UsageError("outside a spec file, begin with (require ifish-lang.dsl *) (import ifish-lang *)")
