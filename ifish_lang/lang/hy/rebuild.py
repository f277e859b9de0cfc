"""Writes a form typed at a prompt as a spec that stands alone, with the definitions that it uses."""

from __future__ import annotations

import linecache
import sys
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import hy
from hy.errors import HyLanguageError

from ...core.errors import InvalidValue
from ...core.values import plain
from ..api import prelude
from ..spec.model import Code
from .outline import code_in, defined_names, form_text, outline


@dataclass(frozen=True)
class Rebuilt:
    text: str
    line: int  # The form itself starts here.

    def describe(self, function: Callable[..., Any]) -> Code:
        """Describes a function as reading `text` as a file would, so that a restart changes no version."""
        forms = [outline(form) for form in hy.read_many(self.text)]
        return code_in(forms[-1], forms, function)


class _Unwritable(Exception):
    """The value exists only as an object in this process."""


def rebuildable_source(text: str, namespace: Mapping[str, Any]) -> Rebuilt | None:
    pieces: list[str] = []
    seen: set[str] = set()

    def include(source: str) -> None:
        for name in sorted({name for form in hy.read_many(source) for name in outline(form).symbols} - seen):
            if name not in seen:
                seen.add(name)
                if (
                    macro := namespace.get("_hy_macros", {}).get(name)
                ) and macro.__module__ != "ifish_lang.dsl":
                    include(_macro(name, macro, namespace))
                elif name in namespace and namespace[name] is not getattr(prelude, name, prelude):
                    include(_definition(name, namespace[name], namespace))
        pieces.append(source)

    try:
        include(text)
    except (_Unwritable, HyLanguageError):
        return None
    before = "".join(f"{piece}\n" for piece in pieces[:-1])
    return Rebuilt(f"{before}{text}\n", before.count("\n") + 1)


def _macro(name: str, macro: Any, namespace: Mapping[str, Any]) -> str:
    if macro.__globals__ is namespace:
        return _typed_definition(name, macro)
    return f"(require {macro.__module__} [{hy.unmangle(name)}])"


def _definition(name: str, value: Any, namespace: Mapping[str, Any]) -> str:
    symbol = hy.unmangle(name)
    if isinstance(value, types.ModuleType):
        return f"(import {value.__name__} :as {symbol})"
    if isinstance(value, types.FunctionType) and value.__globals__ is namespace:
        if value.__closure__:
            raise _Unwritable
        return _typed_definition(name, value)
    module = getattr(value, "__module__", None)
    own_name = getattr(value, "__name__", "")
    if (
        module != namespace.get("__name__")
        and getattr(sys.modules.get(module or ""), own_name, None) is value
    ):
        return f"(import {module} [{own_name} :as {symbol}])"
    try:
        plain(sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value)
    except InvalidValue:
        raise _Unwritable from None
    return f"(setv {symbol} {hy.repr(value)})"


def _typed_definition(name: str, function: Any) -> str:
    """Finds a definition in linecache, where the REPL keeps what was typed for its tracebacks."""
    source = "".join(linecache.getlines(function.__code__.co_filename))
    for form in reversed(list(hy.read_many(source, skip_shebang=True))):
        if name in defined_names(form):
            return form_text(source, form)
    raise _Unwritable
